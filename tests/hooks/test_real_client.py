"""What reaches the model, through the real client and a real installed wiki."""

import json
import shutil
import sys
import time

import pytest

from loregate.sessions import notices
from loregate.sessions.session import read_session
from loregate.sessions.unsaved import RUNNING, unsaved_sessions
from loregate.synthesis.learn.transcripts import TranscriptReader
from tests.mock_model import Failure, Text, ToolUse
from tests.real_client import run
from tests.support.lifecycle import ERROR, EXPLAINS, NAMES, add_code_pages, add_project
from tests.support.rules import Rules
from tests.support.scaffold import RealWiki, wait_for
from tests.support.scaffold import run as run_process
from tests.wikis import REPOSITORY, SampleWiki, page
from vault.machine import installed_wiki

ALLOWED = ["--allowedTools", "Bash,Write,Skill"]
QUESTION = "At what temperature does the celadon glaze mature?"


@pytest.fixture
def wiki(claude, real_wiki):
    real_wiki.configure("[hooks]\nupdate_check = false")
    real_wiki.write("hot.md", "# Now\n\nMoving the kiln.\n")
    real_wiki.write("pages/celadon.md", page("Celadon", "Celadon glaze matures at 1280 degrees."))
    add_project(real_wiki, "shop", claude.project)
    real_wiki.commit()
    assert real_wiki.lore("install").returncode == 0
    yield real_wiki
    installed = RealWiki(installed_wiki())  # a test may have moved it
    assert "No hook has failed" in installed.lore("doctor", "failures").stdout


def bash(command):
    return ToolUse("Bash", {"command": command})


def write(file, content):
    return ToolUse("Write", {"file_path": str(file), "content": content})


def test_start_lookup_manual_compaction_and_clear(claude, wiki):
    notices.post(wiki, "update", "The wiki's template has an update.")
    turns = [QUESTION, "/compact", "/compact", "carry on", "/clear", "hello"]
    script = [write(claude.project / "glaze.py", "pass\n"), "Wrote the glaze module."]
    result = run(claude, turns, script, args=ALLOWED, timeout=180)
    first, _, compacted, cleared = result.sent()
    for text in ("Moving the kiln", "Glaze the bowls", "1280 degrees", "resume summary", "newest"):
        assert first.count(text) == 1
    assert "has an update" in json.dumps(result.events)
    assert not result.reached_model("has an update")
    assert "Run /lore:crystallize" in json.dumps(result.events)
    assert len(result.sent("compact")) == 1
    assert "Glaze the bowls" in compacted and 'source="catalogue"' not in compacted
    assert "checkpoint before /clear" in cleared and "glaze.py" in cleared
    assert "Mock summary." in cleared


def test_the_third_session_gets_unfinished_work_and_the_repeated_correction(claude, wiki):
    """Nobody wraps up, and nobody types a `lore` command."""
    asked, correction = "add retries to the importer", "no, use uv not pip"
    left = "Added retries. The timeout path is still untested."
    edits = [write(claude.project / name, "pass\n") for name in ("retry.py", "importer.py")]
    states = []

    def look():
        states.extend(each.state for each in unsaved_sessions(wiki))

    turns = [asked, correction, look, "that's it for today"]
    run(claude, turns, [*edits, left, "Switched to uv.", "Bye."], args=ALLOWED, timeout=180)
    assert states == [RUNNING] or sys.platform != "linux"
    second = run(claude, ["install httpx", correction], ["Ran pip.", "Ran uv."], timeout=180).sent()
    assert asked in second[0] and left in second[0] and "made 2 times" in second[1]
    first, corrected = run(claude, ["good morning", correction], timeout=180).sent()
    assert asked in first and "retry.py, importer.py" in first and left in first
    assert "ago, ended" in first and "made 3 times" not in first
    assert "made 3 times" in corrected and "offer to keep it as a rule" in corrected
    assert not list(wiki.root.glob("pages/feedback/*.md")) and asked not in wiki.git("log", "-p")


def test_one_reminder_to_save_then_an_automatic_compaction(claude, wiki):
    """The reminder starts no turn, and the compaction is not refused though work is unsaved."""
    script = [write(claude.project / f"{number}.py", "") for number in range(5)]
    script += ["ok", "ok", Text("full", input_tokens=95_000)]
    args = [*ALLOWED, "--autocompact", "100000"]
    result = run(claude, ["one", "two", "three", "four"], script, args=args, timeout=180)
    *sent, last = result.sent()
    assert [text.count("offer once to save it") for text in sent] == [0] * 6 + [1, 1]
    assert result.sent("compact")
    assert "Mock summary." in last and "Glaze the bowls" in last
    assert 'source="catalogue"' not in last


def test_a_file_an_error_a_subagent_a_folder_and_a_changed_page_bring_context(claude, wiki):
    add_code_pages(wiki, claude.project)
    wiki.commit()
    assert wiki.lore("reindex").returncode == 0
    add_project(wiki, "farm", claude.project / "farm", "Sow the rye")

    def edit_until_noticed():
        wiki.write("projects/farm/hot.md", page("Hot", f"At {time.time()}", type="reference"))
        time.sleep(1)
        states = (wiki.state / "sessions").glob("*.json")
        return any(json.loads(file.read_text())["changed"] for file in states)

    read = ToolUse("Read", {"file_path": str(claude.project / "src/retry.py")})
    task = {"description": "Look", "prompt": "Look around", "run_in_background": False}
    script = [
        read,
        bash("cat src/retry.py"),
        bash(f"echo '{ERROR}' >&2; exit 3"),
        ToolUse("Agent", task),
        read,
        "Seen.",
        bash("cd farm"),
    ]
    turns = ["go on", "two", lambda: wait_for(edit_until_noticed), "three"]
    sent = run(claude, turns, script, args=ALLOWED, timeout=180).sent()
    _, after_read, read_again, after_error, subagent, subagent_read, _, moved, two, three = sent
    assert after_read.count(NAMES) == read_again.count(NAMES) == 1
    assert EXPLAINS not in read_again and EXPLAINS in after_error
    assert subagent.count("Glaze the bowls") == 1 and NAMES not in subagent
    assert subagent_read.count(NAMES) == 1
    assert "Sow the rye" not in moved and "Sow the rye" in two
    assert "projects/farm/hot.md changed" in three


def test_a_global_rule_is_enforced_everywhere_and_a_project_s_there_alone(claude, wiki):
    wiki = RealWiki(wiki.root.rename(wiki.root.with_name("it's (my) wiki [1]")))
    assert wiki.lore("install").returncode == 0
    shop = SampleWiki(claude.project)
    shop.git("init", "-q")
    (inner := claude.project / "src").mkdir()
    (other := claude.home / "other").mkdir()
    Rules(wiki, claude.home).add("no-force", "Never force-push", deny='["Bash(git push --force*)"]')
    assert wiki.try_commit().returncode == 0
    rule = ["Touch nothing", "--scope=project:shop", "--deny=Bash(touch denied*)"]
    assert wiki.lore("feedback", *rule).stderr == ""
    assert shop.git("status", "--porcelain") == ""

    touches = [bash("touch denied"), bash("touch allowed")]
    run(claude, ["go"], touches, args=ALLOWED, cwd=inner, timeout=180)
    assert [file.name for file in inner.iterdir()] == ["allowed"]
    script = [
        bash("touch pushed && git push --force"),
        write(wiki.root / "sources/forged.md", "x"),
        write(wiki.root / "pages/allowed.md", page("Allowed")),
    ]
    result = run(claude, ["push it"], [*script, *touches], args=ALLOWED, cwd=other, timeout=180)
    assert "Never force-push" in result.sent()[0]
    assert sorted(file.name for file in other.iterdir()) == ["allowed", "denied"]
    assert not (wiki.root / "sources/forged.md").exists()
    assert (wiki.root / "pages/allowed.md").exists()


def test_a_mended_page_is_pushed_and_a_failed_turn_syncs_too(claude, wiki, tmp_path):
    """The project's memory is off, so its rule must come from the start hook."""
    assert wiki.lore("feedback", "Keep prices in pence", "--scope=project:shop").returncode == 0
    (claude.project / ".claude").mkdir()
    (claude.project / ".claude/settings.local.json").write_text('{"autoMemoryEnabled": false}')
    run_process("git", "init", "-q", "--bare", remote := tmp_path / "remote.git")
    wiki.git("remote", "add", "origin", str(remote))

    def wait_for_push(path):
        return lambda: wait_for(
            lambda: path in SampleWiki(remote).git("log", "--all", "--name-only")
        )

    file = wiki.root / "pages/new.md"
    script = [write(file, page("New", type="consept")), write(file, page("New")), "Noted."]
    script += [write(wiki.root / "pages/late.md", page("Late")), *[Failure()] * 9]
    turns = ["note it", wait_for_push("pages/new.md"), "and this", wait_for_push("pages/late.md")]
    result = run(claude, turns, script, args=ALLOWED, timeout=180)
    first, wrote, *_ = result.sent()
    assert first.count("The user's rules for this project. Follow them.\n- Keep") == 1
    assert "Did you mean `concept`" in wrote
    ends = [event["is_error"] for event in result.events if event["type"] == "result"]
    assert ends == [False, True]


def test_a_task_s_notification_is_no_prompt(claude, wiki):
    task = {"command": "sleep 1", "description": "No, never use pip", "run_in_background": True}
    turns = ["build it", lambda: wait_for(lambda: "task-notification" in transcripts())]

    def transcripts():
        return "".join(file.read_text() for file in claude.config.glob("projects/*/*.jsonl"))

    result = run(claude, turns, [ToolUse("Bash", task)], args=ALLOWED, timeout=180)
    assert "<task-notification>" in result.sent()[-1]
    (session,) = unsaved_sessions(wiki)
    assert session.prompts == ["build it"] and read_session(wiki, session.id).prompts == 1
    assert not list(wiki.state.glob("sessions/*.corrections"))
    (transcript,) = claude.config.glob("projects/*/*.jsonl")
    said = [turn.text for turn in TranscriptReader().turns(transcript) if turn.role == "user"]
    assert said == ["build it"]


def test_a_skill_saves_the_session_whatever_lore_is_on_the_path(claude, wiki, fake_program):
    fake_program("lore", "raise SystemExit('another program')")
    payload = json.dumps({"summary": "Glazed", "next": "- Fire the bowls"})
    script = [
        write(claude.project / "glaze.py", "pass\n"),
        bash(f"echo '{payload}' | lore crystallize --minimal"),
    ]
    result = run(claude, ["/lore:crystallize --minimal", "/compact"], script, args=ALLOWED)
    assert "Arguments: --minimal" in result.sent()[0]
    state = wiki.read("projects/shop/session-state.md")
    assert "Fire the bowls" in state and "Glaze the bowls" not in state
    assert result.sent("compact")  # saved, so not refused


def test_the_marketplace_is_valid(claude):
    with claude.on_path() as (env, _):
        for folder in (REPOSITORY, REPOSITORY / "plugin"):
            run_process("claude", "plugin", "validate", "--strict", folder, env=env)


def test_the_plugin_from_a_git_url_makes_a_wiki_and_nothing_fires_twice(claude, tmp_path):
    source, url = SampleWiki(tmp_path / "source"), "https://example.invalid/loregate.git"
    left_out = shutil.ignore_patterns(".git", ".*cache", "__pycache__", ".hypothesis", "tests")
    shutil.copytree(REPOSITORY, source.root, symlinks=True, ignore=left_out)
    source.git("init", "-q")
    source.commit()
    source.git("config", "--global", f"url.file://{source.root}.insteadOf", url)
    with claude.on_path() as (env, _):
        run_process("claude", "plugin", "marketplace", "add", url, env=env)
        run_process("claude", "plugin", "install", "lore@loregate", env=env)
    skill = run(claude, ["/lore:init"]).sent()[0]
    (line,) = (line for line in skill.splitlines() if line.endswith("--defaults FOLDER"))
    assert "/plugins/cache/" in line
    (again,) = (line for line in skill.splitlines() if line.endswith("install --wiki FOLDER"))
    steps = [bash(each.replace("FOLDER", "~/wiki")) for each in (line, again)]
    made = run(claude, ["/lore:init ~/wiki"], steps, timeout=300)
    assert [each["content"] for each in made.tool_results() if each["is_error"]] == []
    RealWiki(claude.home / "wiki").configure("[hooks]\nupdate_check = false")
    script = [ToolUse("Skill", {"skill": "lore:lint"})]
    first, second = run(claude, ["/lore:query kilns"], script).sent()
    assert first.count('source="hot.md"') == 1
    assert "- lore:init: " in first and "- lore:resume: " in first
    assert "commands/lore/query" in first and "commands/lore/lint" in second
