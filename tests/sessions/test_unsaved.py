"""A session that was never saved reaches the next one."""

import json
import os
import subprocess
import sys
import time

import pytest

from loregate.search.hits import refresh
from loregate.sessions import running
from loregate.sessions.session import mark_saved, session_file
from loregate.sessions.unsaved import unsaved_sessions
from tests.support.lifecycle import add_project
from tests.wikis import REPOSITORY, TOKEN, page

ASKED = "add retries to the importer"
LEFT = "The timeout path is still untested."


@pytest.fixture
def shop(agent, wiki, monkeypatch):
    add_project(wiki, "shop", agent.folder)
    wiki.commit()
    monkeypatch.chdir(agent.folder)
    monkeypatch.setenv("LORE_WIKI", str(wiki.root))
    return agent


def work(agent, session="one", asked=ASKED, reply=f"Added them. {LEFT}", files=("retry.py",)):
    agent.start(session=session)
    agent.prompt(asked)
    for file in files:
        agent.wrote(agent.folder / file)
    agent.send("Stop", last_assistant_message=reply)


def save(lore, tmp_path, session, *flags):
    payload = {"session": session, "summary": "Retries", "next": "- Test it"}
    (file := tmp_path / "payload.json").write_text(json.dumps(payload))
    result = lore("crystallize", "--minimal", file, *flags)
    assert result.code == 0
    return result.out


def ids(wiki):
    return [each.id for each in unsaved_sessions(wiki)]


def test_the_next_start_gets_what_was_asked_done_and_left(shop, wiki, lore):
    work(shop, asked=f"{ASKED} with {TOKEN}")
    shop.prompt("that's it for today")
    shop.send("Stop", last_assistant_message="Bye.")
    shop.send("SessionEnd", reason="other")
    for text in (shop.start(session="two").context, lore("resume").out):
        assert ASKED in text and "Edited: retry.py" in text and LEFT in text
        assert "under a minute ago, ended" in text and TOKEN not in text
    assert ASKED not in shop.start("resume").context
    assert ASKED not in wiki.git("log", "-p") and not wiki.git("status", "--porcelain")


def test_with_no_end_event_it_has_its_age_and_may_be_running(shop, wiki):
    work(shop)
    shop.prompt("now the exporter")
    context = shop.start(session="two").context
    assert "may still be running" in context and "has no reply" in context
    then = time.time() - 2 * 86_400 - 60
    os.utime(session_file(wiki, "one", ".jsonl"), (then, then))
    assert "2 days ago, stopped without closing" in shop.start(session="three").context


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_a_running_agent_is_labelled_and_not_folded_in(shop, wiki, lore, tmp_path, monkeypatch):
    hook = "from loregate.sessions.running import agent_process; print(agent_process())"
    command = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, hook]
    (client := tmp_path / "codex").write_text(
        f"import subprocess\nsubprocess.run({command})\ninput()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, client], cwd=REPOSITORY, **pipes) as process:
        identity = process.stdout.readline().strip()
        monkeypatch.setattr(running, "agent_process", lambda: identity)
        work(shop)
        assert "ago, still running" in shop.start(session="two").context
        save(lore, tmp_path, "two")
        assert ids(wiki) == ["one"]
        process.kill()
    assert "ago, stopped without closing" in shop.start(session="three").context


def test_it_stays_in_its_project_and_comes_after_a_move(shop, wiki, home):
    work(shop)
    code, shop.folder = shop.folder, add_project(wiki, "farm", home / "farm")
    assert ASKED not in shop.start(session="two").context
    shop.folder = code
    assert ASKED in shop.prompt("go on").context


def test_a_repository_needs_no_project_and_may_get_one_later(agent, wiki, home):
    code = agent.folder
    subprocess.run(["git", "init", "-q", code], check=True)
    work(agent)
    agent.folder = home
    assert ASKED not in agent.start(session="two").context
    (code / "src").mkdir()
    agent.folder = code / "src"
    assert ASKED in agent.start(session="three").context
    add_project(wiki, "shop", code)
    assert ASKED in agent.start(session="four").context


def test_crystallize_folds_in_only_what_the_session_was_shown(shop, wiki, lore, tmp_path):
    work(shop)
    shop.start(session="two")
    work(shop, "parallel", "rewrite the exporter")
    save(lore, tmp_path, "two", "--check")
    assert ids(wiki) == ["parallel", "one"]
    assert "1 earlier session" in save(lore, tmp_path, "two")
    assert ids(wiki) == ["parallel"]
    save(lore, tmp_path, lore("resume", "--json").json["session"])
    assert "Unsaved" not in shop.start(session="three").context
    work(shop, "one", "and the timeout")
    assert ids(wiki) == ["one"]


def test_only_work_after_a_save_is_unsaved(shop, wiki):
    work(shop)
    mark_saved(wiki, "one")
    shop.send("Stop", last_assistant_message="Saved. " * 50)
    shop.prompt("thanks")
    assert ids(wiki) == []
    shop.wrote(shop.folder / "later.py")
    context = shop.start(session="two").context
    assert "later.py" in context and "retry.py" not in context


def test_a_cleared_session_comes_once_and_is_saved_with_its_heir(shop, wiki, lore, tmp_path):
    work(shop)
    shop.send("SessionEnd", reason="clear")
    assert shop.start("clear", "two").context.count(ASKED) == 1
    save(lore, tmp_path, "two")
    assert ids(wiki) == []


def test_long_sessions_and_quick_questions_leave_a_start_short(shop, wiki):
    for number in range(40):
        wiki.write(f"pages/a-lesson-of-some-length-{number}.md", page(f"Lesson {number} " * 4))
    wiki.write("hot.md", "Moving the kiln. " * 30)
    refresh(wiki)
    files = [f"src/importer/part_{number}.py" for number in range(20)]
    work(shop, asked=f"{ASKED} " + "and so on " * 300, reply="Done. " * 900 + LEFT, files=files)
    for number in range(4):
        work(shop, f"quick{number}", "what is this? " * 99, "It is next. " * 300, files=())
    context = shop.start(session="last").context
    assert ASKED in context and LEFT in context and "part_19.py" in context
    assert 'source="catalogue"' in context and len(context) < 4_000


def test_damaged_records_cost_only_their_own_lines(shop, wiki):
    work(shop)
    with open(session_file(wiki, "one", ".jsonl"), "a") as record:
        record.write('\n{"time": "x", "kind": "prompt", "text": 1}\n{"time": 1')
    session_file(wiki, "other", ".jsonl").write_bytes(b"\xff\x00")
    assert ASKED in shop.start(session="two").context


def test_search_finds_saved_and_unsaved_sessions(shop, wiki, lore):
    work(shop)
    mark_saved(wiki, "one")
    work(
        shop,
        "two",
        "결제 모듈을 고쳐줘",
        "Filler. " * 80 + "The ledger was locked. " + "More. " * 80,
    )
    assert f"Asked: {ASKED}" in lore("search", "--sessions", "importer retry").out
    assert "The ledger was locked" in lore("search", "--sessions", "ledger").out
    (hit,) = lore("search", "--sessions", "--json", "--project=Shop", "결제").json["hits"]
    assert hit["path"].endswith("two.jsonl")
    assert "No session" in lore("search", "--sessions", "--project=farm", "ledger").out
    assert lore("search", "--sessions", "--sources", "ledger").code == 2


def test_the_reminder_reaches_the_model_once_with_the_next_prompt(shop):
    work(shop, files=[f"{number}.py" for number in range(5)])
    assert "crystallize skill" in shop.prompt("go on").context
    assert not any(shop.send("Stop"))
    assert shop.prompt("go on").context == ""
