import json

import pytest

from loregate.sessions.handoff import KEPT_HEADING, note_read
from loregate.sessions.payload import MAX_PAYLOAD_BYTES
from loregate.sessions.session import read_session
from tests.machines import KILN, token
from tests.wikis import page
from vault.pages.parser import parse_page

STATE = "projects/shop/session-state.md"
MINIMAL = {"project": "shop", "session": "one", "summary": "Added retries", "next": "- Test it"}
FULL = MINIMAL | {
    "hot": "Retries work.",
    "log": "Tried three ways.",
    "decisions": [{"title": "Retry: three times # at most", "body": "More is slow."}],
    "pages": [{"title": "Jitter", "type": "learning", "body": "See [[kiln]]."}],
    "updates": [
        {"page": "kiln", "append": "It cools slowly.", "fields": {"confidence": "high"}},
        {"page": "[[pages/kiln]]", "old": "Line 2.", "new": "Line 2. And more."},
    ],
}


@pytest.fixture
def send(a, lore, tmp_path):
    def run(payload, *flags):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        (tmp_path / "payload.json").write_bytes(data)
        return lore("crystallize", tmp_path / "payload.json", "--wiki", a.root, *flags)

    return run


def logs(wiki):
    return sorted(wiki.root.glob("projects/shop/session-log/*.md"))


def test_everything_lands_in_one_commit_and_a_retry_doubles_nothing(a, send, lore):
    start = a.head()
    assert send(FULL).code == 0
    assert a.git("log", "--format=%s", f"{start}..") == "Crystallize shop: Added retries\n"
    assert a.read(STATE).endswith("---\n\n## Next Up\n\n- Test it\n")
    assert a.read("projects/shop/hot.md").endswith("---\n\nRetries work.\n")
    assert "accepted" in a.read("projects/shop/decisions/0001-retry-three-times-at-most.md")
    assert "Line 2. And more.\n" in a.read("pages/kiln.md")
    assert "Tried three ways." in logs(a)[0].read_text()
    assert a.read("log.md").count("Added retries") == 1
    assert read_session(a, "one").saved and lore("lint", "--wiki", a.root).code == 0
    done = a.head()
    assert "saved already" in send(FULL).out
    assert a.head() == done and a.status() == []


def test_without_a_session_id_a_retry_doubles_nothing(a, send):
    send(FULL | {"session": None})
    assert send(FULL | {"session": None}, "--json").json["written"] == []


def test_check_writes_nothing(a, send):
    assert f"Would write {STATE}" in send(FULL, "--check").out
    assert a.status() == [] and not read_session(a, "one").saved


@pytest.mark.parametrize(
    ("payload", "said"),
    [
        (FULL | {"log": token()}, "credential"),
        (FULL | {"sumary": "x"}, "Did you mean `summary`"),
        (FULL | {"project": "shp"}, "Did you mean `shop`"),
        (FULL | {"project": None}, "needs a project"),
        (FULL | {"pages": [{"title": "A", "type": "tip"}]}, "pages[0]: `pages.body` is missing"),
        (FULL | {"pages": [{"title": "Kiln", "type": "concept", "body": "x"}]}, '"updates"'),
        (FULL | {"pages": [{"title": "A", "type": "feedback", "body": "x"}]}, "lore feedback"),
        (FULL | {"updates": [{"page": "../../x", "append": "x"}]}, "is not a page"),
        (FULL | {"updates": [{"page": "kiln", "old": "Line", "new": "x"}]}, "8 times"),
        (MINIMAL, "`hot` is missing"),
        (b'{"summary": "a",\n"next" "b"}', "payload.json:2"),
        (b'{"summary": "a", "summary": "b"}', "twice"),
        (b'{"summary": "\\ud800"}', "that JSON does not have"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[]", "not a JSON object"),
        (b" " * (MAX_PAYLOAD_BYTES + 1), "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_payload_writes_nothing(a, send, payload, said):
    result = send(payload)
    assert result.code == 1 and said in result.err
    assert a.status() == [] and logs(a) == []


def test_a_session_replaces_only_what_it_has_read(a, send, lore):
    for session in ("one", "two"):
        note_read(a, session, "shop")
    send(MINIMAL, "--minimal")
    second = MINIMAL | {"session": "two", "next": "- Ship it"}
    assert send(second, "--minimal", "--json").json["kept_both"] == [STATE]
    send(second | {"next": "- Ship it today"}, "--minimal")
    assert a.read(STATE).endswith(f"- Ship it today\n\n{KEPT_HEADING}\n\n## Next Up\n\n- Test it\n")
    assert a.read(STATE).count("Ship it") == 1 and len(logs(a)) == 2
    resumed = lore("resume", "shop", "--wiki", a.root, "--json").json
    assert "- Test it" in resumed["next"]["text"] and len(resumed["sessions"]) == 2
    send(MINIMAL | {"session": resumed["session"], "next": "- Rest"}, "--minimal")
    assert a.read(STATE).endswith("---\n\n## Next Up\n\n- Rest\n")


def test_a_hand_edit_after_the_read_is_kept(a, send):
    send(MINIMAL, "--minimal")
    a.edit(STATE, "- Test it", "- Test it\n- Call the bank")
    send(MINIMAL | {"next": "- Rest"}, "--minimal")
    assert "Call the bank" in a.read(STATE)


def test_a_page_keeps_the_way_it_was_saved(a, send):
    a.write("pages/kiln.md", "\ufeff" + KILN.replace("\n", "\r\n"))
    assert send(json.dumps(FULL).encode("utf-16")).code == 0
    text = a.read("pages/kiln.md")
    assert text.startswith("\ufeff---\r\n") and text.count("\n") == text.count("\r\n")


def test_a_session_without_a_project_is_logged_in_the_journal(a, send):
    done = send({"summary": "Read about glazes", "log": "Notes."}, "--json").json
    assert done["session_log"].startswith("journal/session-log/") and a.status() == []


def test_resume_finds_the_project_of_the_folder(a, lore, tmp_path, monkeypatch):
    assert "garden, shop" in lore("resume", "--wiki", a.root).out
    a.edit("projects/shop/index.md", "status:", f"working_dir: {tmp_path / 'code'}\nstatus:")
    (tmp_path / "code/src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "code/src")
    assert "Project: shop" in lore("resume", "--wiki", a.root).out


def test_resume_shows_no_secret_and_no_other_machine_s_page(a, lore):
    a.write(STATE, page("Next", f"Use {token()}\n", type="session-state"))
    a.write("projects/shop/hot.md", page("Hot", "Private.\n", visibility_scope="machine:other"))
    shown = lore("resume", "shop", "--wiki", a.root).out
    assert "REDACTED" in shown and token() not in shown and "Private" not in shown


@pytest.mark.parametrize("old", ["Not there.", "Line"])
def test_a_new_text_that_is_there_by_chance_is_no_retry(a, send, old):
    assert send(FULL | {"updates": []}).code == 0
    result = send(FULL | {"updates": [{"page": "kiln", "old": old, "new": "Line 2."}]})
    assert (result.code, "not once" in result.err) == (1, True)


def test_a_chain_of_replacements_can_be_sent_again(a, send):
    steps = [("Line 2.", "Two."), ("Two.", "Second.")]
    payload = FULL | {"updates": [{"page": "kiln", "old": x, "new": y} for x, y in steps]}
    assert send(payload).code == 0
    done = a.head()
    assert (send(payload).code, a.head()) == (0, done)
    assert "Second." in a.read("pages/kiln.md")


def test_front_matter_in_any_text_joins_the_page_s(a, send):
    text = "---\ntitle: Other\ndescription: Kept\n---\n\nWords.\n"
    payload = MINIMAL | {
        **dict.fromkeys(("next", "hot", "log"), text),
        "pages": [{"title": "Jitter", "type": "learning", "body": text}],
        "decisions": [{"title": "Retry", "body": text}],
        "updates": [{"page": "kiln", "append": text}],
    }
    written = send(payload, "--json").json["written"]
    pages = [a.read(path) for path in written if "/" in path]
    assert [(each.count("---\n"), "description: Kept" in each) for each in pages] == [(2, True)] * 6
    assert send(payload, "--json").json["written"] == []


def fields_of(wiki, path):
    return parse_page(wiki.read(path).encode()).written


def test_pages_get_their_cues_and_the_sessions_project(a, send, lore):
    cues = ["bursts of 429s", "sleep: a fixed time, or not?"]
    lesson = {"title": "Jitter", "type": "learning", "body": "Spread the retries.", "cues": cues}
    general = {"title": "Rebase", "type": "tip", "body": "Spread.", "fields": {"project": None}}
    decision = {"title": "Three tries", "body": "More is slow.", "cues": ["try for ever"]}
    assert send(FULL | {"pages": [lesson, general], "decisions": [decision]}).code == 0
    assert (
        fields_of(a, "pages/learnings/jitter.md").items()
        >= {"cues": cues, "project": "shop"}.items()
    )
    assert fields_of(a, "projects/shop/decisions/0001-three-tries.md")["cues"] == ["try for ever"]
    assert "project" not in fields_of(a, "pages/tips/rebase.md") | fields_of(a, "pages/kiln.md")
    found = lore("search", "spread", "--project", "shop", "--wiki", a.root).out
    assert "pages/learnings/jitter.md" in found and "pages/tips/rebase.md" not in found

    more = FULL | {"pages": [], "updates": [{"page": "jitter", "cues": [cues[0], "stampede"]}]}
    assert send(more).code == 0 and send(more).code == 0
    assert fields_of(a, "pages/learnings/jitter.md")["cues"] == [*cues, "stampede"]
