"""`lore learn` turns transcripts, exports and memory files into proposals."""

import io
import json
import random
import zipfile

import pytest

from loregate.rules import claude
from loregate.synthesis.learn import transcripts
from loregate.synthesis.learn.proposals import Ledger
from tests.support.lifecycle import add_project, lend_code
from tests.support.models import Raw

UV = "no, use uv not pip"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
DECIDED = "We will keep prices in whole cents, because floats lost money in refunds."


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def write_rows(file, rows):
    return write(file, "".join(json.dumps(row) + "\n" for row in rows))


def claude_row(text, session, day, folder, role="user", **more):
    message = {"role": role, "content": text}
    when = f"2026-03-{day:02}T12:00:00.000Z"
    row = {"type": role, "sessionId": session, "timestamp": when, "cwd": str(folder)}
    return row | {"uuid": f"{session}-{len(text)}", "message": message} | more


@pytest.fixture
def shop(wiki, home):
    folder = add_project(wiki, "shop", home / "code/shop")
    wiki.commit()
    return folder


@pytest.fixture
def session(home, shop):
    """`session(day, *prompts)` writes a transcript of Claude Code."""

    def add(day, *prompts, folder=shop, **more):
        rows = [claude_row(text, f"s{day}", day, folder, **more) for text in prompts]
        return write_rows(home / f".claude/projects/-shop/s{day}.jsonl", rows)

    return add


def learn(lore, *words):
    result = lore("learn", "--no-model", "--json", *words)
    assert result.code == 0, result
    return result.json["proposed"]


def in_review(wiki):
    return "\n".join(file.read_text() for file in wiki.root.glob("review/**/*.md"))


def test_a_repeated_correction_becomes_one_rule_with_its_evidence(wiki, lore, session):
    session(1, "add a cart page", UV, "never use tabs")
    session(2, f"Always use uv instead of pip. My key is {TOKEN}")
    session(3, "I told you, use uv, not pip", "use pip, not uv")
    (rule,) = learn(lore)
    assert rule["title"] == "Use uv not pip"
    draft = wiki.read(rule["path"])
    assert f"2026-03-01: {UV}" in draft
    assert "2026-03-02: Always use uv instead of pip." in draft
    assert "project:shop" in draft
    assert not any(text in in_review(wiki) for text in ("cart page", "tabs", TOKEN))
    assert learn(lore) == []
    assert lore("feedback", "--draft", rule["path"]).code == 0
    (wiki.state / "learned.jsonl").unlink()
    assert learn(lore) == []


def test_no_line_of_a_key_is_taken_for_evidence(wiki, lore, session):
    line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    label = "PRIVATE KEY-----"
    key = f"-----BEGIN {label}\n{line}\n{line}\n-----END {label}"
    for day in (1, 2):
        session(day, f"{key}\nI told you.", "never log keys")
    assert learn(lore)
    assert line not in in_review(wiki)


def test_what_was_rejected_stays_so_on_any_machine(wiki, home, lore, session):
    session(1, UV)
    session(2, UV)
    write(home / ".claude/CLAUDE.md", "- staging: staging.example.com\n")
    proposed = learn(lore)
    assert len(proposed) == 2
    for each in proposed:
        assert lore("review", "reject", each["path"]).code == 0
    (wiki.state / "learned.jsonl").unlink()
    session(3, "uv, never pip, from now on")
    assert learn(lore) == []


def test_only_what_the_user_typed_counts_and_only_once(home, lore, session, shop):
    first = session(1, UV, UV)
    write(first.with_name("resumed.jsonl"), first.read_text().replace('"s1",', '"other",'))
    for day, flag in enumerate(("isSidechain", "isMeta", "isCompactSummary"), start=2):
        session(day, UV, **{flag: True})
    session(5, UV, role="assistant")
    session(6, [{"type": "tool_result", "content": UV}], f"<local-command-stdout>\n{UV}")
    assert learn(lore) == []


def test_codex_and_session_records_are_read(wiki, home, lore, agent):
    content = [{"type": "input_text", "text": UV}]
    payloads = [
        ("session_meta", {"id": "c1", "cwd": "/code/kiln", "source": "cli"}),
        ("response_item", {"type": "message", "role": "user", "content": content}),
        ("event_msg", {"type": "user_message", "message": UV}),
        ("response_item", {"type": "function_call", "name": "shell"}),
    ]
    rows = [{"timestamp": "2026-02-01T09:00:00Z", "type": k, "payload": p} for k, p in payloads]
    write_rows(home / ".codex/sessions/2026/02/01/rollout-c1.jsonl", rows)
    assert learn(lore) == []
    agent.prompt(UV)
    (rule,) = learn(lore)
    assert "Corrected 2 times" in wiki.read(rule["path"])
    assert "scope: global" in wiki.read(rule["path"])
    assert lore("feedback", "--draft", rule["path"]).code == 0


def test_a_folder_that_is_no_project_keeps_its_rule_to_itself(wiki, home, lore, session):
    for day in (1, 2):
        session(day, UV, folder=home / "kiln")
    index = write(claude.memory_dir(home / ".claude", claude.project_id(home / "kiln")) / "x", "")
    assert "lore new project" in lore("learn", "--no-model", "--dry-run").out
    (rule,) = learn(lore)
    assert lore("feedback", "--draft", rule["path"]).code == 0
    lore("feedback-sync", "--write")
    assert "Use uv not pip" in index.with_name("MEMORY.md").read_text()
    assert "unknown-project" in lore("lint").out
    (home / "kiln").mkdir()
    assert lore("new", "project", "Kiln", "--dir", home / "kiln").code == 0
    assert "unknown-project" not in lore("lint").out


def test_exports_are_read_from_their_zips(wiki, tmp_path, lore):
    message = {"author": {"role": "user"}, "content": {"parts": [UV]}, "create_time": 1770033600}
    chatgpt = [{"id": "g", "mapping": {"a": {"message": None}, "b": {"message": message}}}, 7]
    said = {"sender": "human", "text": UV, "created_at": "2026-01-09T10:00:00Z"}
    for name, content in (("gpt", chatgpt), ("claude", [{"uuid": "c", "chat_messages": [said]}])):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr("conversations.json", json.dumps(content))
    report = lore("learn", "--no-model", "--json", *tmp_path.glob("*.zip")).json
    assert (report["sessions"], report["skipped_rows"], len(report["proposed"])) == (2, 1, 1)
    assert "2026-01-09" in in_review(wiki)
    assert "2026-02-0" in in_review(wiki)


def test_an_array_is_read_whatever_the_size_of_a_block(monkeypatch):
    chance = random.Random(14)
    for _ in range(100):
        items = [{"text": '],"é' * chance.randrange(9)} for _ in range(chance.randrange(6))]
        data = json.dumps(items, indent=chance.choice([None, 1]), ensure_ascii=False).encode()
        monkeypatch.setattr(transcripts, "_BLOCK", chance.randrange(1, 40))
        assert list(transcripts._array_items(io.BytesIO(data))) == items


def test_bad_rows_and_files_are_counted_and_the_rest_is_read(tmp_path, lore, session, monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_ROW_BYTES", 5_000)
    good = session(1, UV)
    bad = b'{"type":\n[1]\n\n{"type":"user"}\n\xff\xff\n' + b"[" * 4_000 + b"\n" + b"x" * 12_000
    good.write_bytes(bad + b"\n" + good.read_bytes())
    broken = write(tmp_path / "export.zip", "no zip")
    result = lore("learn", "--no-model", good, session(2, UV, "\ud800 never use tabs"), broken)
    assert result.code == 1
    assert "Skipped 6 malformed" in result.out
    assert "Made 1 proposal" in result.out
    assert "export.zip: File is not a zip file." in result.err
    assert lore("learn", tmp_path / "absent.jsonl").code == 2


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_rules_come_as_rules_and_facts_as_pages(wiki, home, lore, shop, saved):
    instructions = write(
        home / ".claude/CLAUDE.md",
        saved(
            "# Hosts\n- staging: staging.example.com\n- Build: `make all`\n\n# Habits\n"
            "The team is in Lisbon. Always run the tests\nbefore you push.\n\n- Small commits\n"
        ),
    )
    memory = claude.memory_dir(home / ".claude", claude.project_id(shop))
    write(memory / "MEMORY.md", saved("# Memory\n- [Role](user.md) — who the user is\n"))
    for kind, body in {
        "feedback": "Never mock the database.\n\n**Why:** a migration broke.",
        "user": "A data engineer, new to React. See [[nowhere]] and [this](other.md).",
        "project": f"The freeze starts on 5 March. Deploy with {TOKEN}",
        "reference": "Bugs are tracked at https://bugs.example.com/shop",
    }.items():
        front = f"---\nname: About {kind}\ndescription: a note: {kind}\ntype: {kind}\n---\n"
        write(memory / f"{kind}.md", saved(f"{front}\n{body}\n"))
    assert len(learn(lore, "--dry-run")) == 7
    assert in_review(wiki).count("proposal:") == 0
    proposed = learn(lore)
    assert [each["title"] for each in proposed if each["kind"] == "rule"] == [
        "Always run the tests before you push.",
        "Small commits",
        "Never mock the database.",
    ]
    assert TOKEN not in in_review(wiki)
    for each in proposed:
        accept = ("review", "accept") if each["kind"] == "page" else ("feedback", "--draft")
        assert lore(*accept, each["path"]).code == 0
    notes = "pages/notes-from-the-global-claude-md.md"
    assert "staging.example.com\n- Build: `make all`" in wiki.read(notes)
    assert "Lisbon" in wiki.read(notes)
    assert "project: shop" in wiki.read("pages/about-project.md")
    assert "https://bugs.example.com/shop" in wiki.read("pages/about-reference.md")
    assert learn(lore) == []
    write(instructions, "- staging: staging.example.com\n- live: example.org\n")
    (update,) = learn(lore)
    assert lore("review", "accept", update["path"]).code == 0
    assert wiki.read(notes).count("staging.example.com") == 1
    assert "example.org" in wiki.read(notes)


def find(title="Prices are whole cents", quote=DECIDED, kind="decision"):
    text = "Floats lost money."
    return {"kind": kind, "title": title, "text": text, "quote": quote, "cues": ["rounding is off"]}


@pytest.mark.parametrize(
    ("kind", "folder"), [("decision", "projects/shop/decisions"), ("lesson", "pages/learnings")]
)
def test_a_model_adds_what_it_can_quote(wiki, lore, session, model, kind, folder):
    session(1, f"{DECIDED} The key is {TOKEN}")
    model.on("learn", {"items": [find(kind=kind), find("Made up", "We moved to Mars last week.")]})
    result = lore("learn")
    assert "About to send 1 KB" in result.err
    assert "Dropped 1" in result.out
    assert TOKEN not in json.dumps(model.materials("learn"))
    assert "Mars" not in in_review(wiki)
    assert lore("review", "accept", "learn-prices").code == 0
    page = wiki.read(f"{folder}/prices-are-whole-cents.md")
    assert all(text in page for text in (DECIDED, "rounding is off", "2026-03-01"))
    session(1, f"{DECIDED} The key is {TOKEN}", "and now the cart page")
    model.on("learn", {"items": [find("Cents, not floats")]})
    assert lore("learn", "--json").json["proposed"] == []


def test_the_budget_holds_and_a_run_goes_on_where_the_last_stopped(wiki, lore, session, model):
    for day in range(1, 5):
        session(day, f"{DECIDED} That was on day {day}.")
    model.on("learn", {"items": []})
    assert "Would send" in lore("learn", "--dry-run").err
    assert learn(lore) == []
    assert not model.asked
    assert lore("learn", "--budget", "1", "--json").json["parts_left"] == 3
    model.on("learn", {"items": []}, Raw(401, b"no key"))
    assert lore("learn").code == 1
    assert len(Ledger(wiki).keys) == 2
    model.asked.clear()
    model.on("learn", {"items": []})
    assert lore("learn", "--json").json["parts_left"] == 0
    assert len(model.asked) == 2


def test_install_mentions_it_only_when_there_is_history(wiki, lore, session):
    lend_code(wiki)
    assert "lore learn" not in lore("install").out
    lore("uninstall")
    session(1, UV)
    assert "lore learn" in lore("install").out
