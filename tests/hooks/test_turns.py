"""Prompts, tools, compaction and stops."""

import os
import time

import pytest

from loregate.sessions.record import read_checkpoint
from loregate.sessions.session import mark_saved, read_session
from tests.support.lifecycle import add_project
from tests.wikis import TOKEN, page
from vault.dates import today

QUESTION = "At what temperature does the celadon glaze mature?"


@pytest.fixture
def potter(agent, wiki):
    wiki.write("pages/celadon.md", page("Celadon", "The celadon glaze matures at 1280 degrees."))
    wiki.write("pages/kiln.md", page("Kiln", "A kiln, see [[celadon#Celadon]] or [[rye]]."))
    wiki.write("pages/rye.md", page("Rye", "## Baking\nSourdough rye needs a long proof."))
    wiki.write("pages/bread.md", page("Bread", "See [[rye#Baking]]."))
    wiki.write("hot.md", "# Now\n")
    add_project(wiki, "shop", agent.folder)
    wiki.commit()
    return agent


def staged(wiki):
    return wiki.git("diff", "--cached", "--name-only").split()


def test_a_passage_comes_once_in_each_context(potter):
    assert "1280 degrees" in potter.prompt(QUESTION).context
    potter.start("resume")
    potter.prompt("go on")
    assert "1280" not in potter.prompt(QUESTION).context
    potter.start("compact")
    assert "1280 degrees" in potter.prompt(QUESTION).context


def test_a_likely_page_is_one_line_and_other_prompts_get_nothing(potter, wiki):
    wiki.write("pages/tenmoku.md", page("Tenmoku", "The tenmoku glaze is rich in iron."))
    prompt = "order more tenmoku"
    context = potter.prompt(prompt).context
    assert "\n- pages/tenmoku.md: Tenmoku\n" in context and "iron" not in context
    assert potter.prompt(prompt).context == ""
    assert "rich in iron" in potter.prompt("What is the tenmoku glaze rich in?").context
    assert potter.prompt("run the tests again").context == ""


def test_only_a_prompt_soon_after_the_start_is_asked_to_sum_up(potter, monkeypatch):
    potter.start()
    assert "resume summary" in potter.prompt("hello").context
    assert potter.prompt("hello").context == ""
    potter.start(session="two")
    later = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    assert potter.prompt("hello").context == ""


def test_a_cold_index_is_left_to_the_background(potter, wiki):
    for number in range(600):
        wiki.write(f"pages/note-{number}.md", page(f"Note {number}"))
    assert potter.prompt(QUESTION).context == potter.prompt(QUESTION).context == ""
    assert potter.started == [("reindex", "--changed")]


def test_a_bad_write_is_explained_and_a_good_one_staged(potter, wiki):
    wiki.write("pages/other.md", "someone else's fault")
    context = potter.wrote(wiki.write("pages/new.md", page("New", TOKEN, type="consept"))).context
    assert "pages/new.md:3" in context and "concept" in context and "[secret" in context
    assert TOKEN not in context and "other.md" not in context and not staged(wiki)
    assert potter.wrote(wiki.write("pages/new.md", page("New"))).context == ""
    assert staged(wiki) == ["pages/new.md"]


def test_a_write_answers_for_the_links_that_it_breaks(potter, wiki):
    assert "pages/bread.md" in potter.wrote(wiki.write("pages/rye.md", page("Rye"))).context


def test_ignored_files_and_merges_are_not_staged(potter, wiki):
    wiki.write(".loreignore", "private.md\n")
    assert potter.wrote(wiki.write("pages/private.md", "notes")).context == ""
    wiki.write(".git/MERGE_HEAD", wiki.git("rev-parse", "HEAD"))
    potter.wrote(wiki.write("pages/new.md", page("New")))
    assert not staged(wiki)


@pytest.mark.parametrize(
    ("url", "suggested"),
    [
        ("https://me:pw@example.com:8/a/b?key=1#top", "https://example.com:8/a/b"),
        ("https://example.com/a;jsessionid=1", "https://example.com/a"),
        ("https://example.com/$(id)`x`", "'https://example.com/$(id)%60x%60'"),
        ("file:///etc/passwd", "URL"),
        ("http://[", "URL"),
    ],
)
def test_an_ingest_is_suggested_once(agent, url, suggested):
    fetch = {"tool_name": "WebFetch", "tool_input": {"url": url}}
    assert agent.send("PostToolUse", agent_id="helper", **fetch).context == ""
    assert agent.send("PostToolUse", **fetch).context.endswith(f"`lore ingest {suggested}`.")
    assert agent.send("PostToolUse", tool_name="WebSearch").context == ""


def test_only_a_manual_compaction_is_refused_and_only_once(potter, wiki):
    potter.start()
    assert not potter.send("PreCompact", trigger="manual").refusal
    potter.wrote(potter.folder / "glaze.py")
    assert not potter.send("PreCompact", trigger="auto").refusal
    assert "glaze.py" in read_checkpoint(wiki, "one")
    assert "/lore:crystallize" in potter.send("PreCompact", trigger="manual").refusal
    assert not potter.send("PreCompact", trigger="manual").refusal
    potter.send("PostCompact", compact_summary=f"<analysis>x</analysis><summary>{TOKEN}</summary>")
    assert read_session(wiki, "one").summary == "REDACTED(github-token)"
    assert potter.send("PreCompact", trigger="manual").refusal


def test_saved_work_and_others_errors_refuse_nothing(potter, wiki):
    potter.start()
    potter.wrote(potter.folder / "glaze.py")
    mark_saved(wiki, "one")
    wiki.write("pages/other.md", "someone else's fault")
    potter.wrote(wiki.write("pages/new.md", page("New")))
    assert not potter.send("PreCompact", trigger="manual").refusal
    potter.wrote(wiki.write("pages/new.md", "no front matter"))
    refusal = potter.send("PreCompact", trigger="manual").refusal
    assert "pages/new.md" in refusal and "other.md" not in refusal


def test_stop_rebuilds_the_table_and_leaves_sync_to_the_background(potter, wiki, lore):
    potter.wrote(wiki.root / "projects/shop/hot.md")
    assert not any(potter.send("Stop"))
    assert "projects/shop" in wiki.read("hot.md")
    assert potter.started == [("sync", "--background")]
    lore("sync", "--background")
    time.sleep(0.02)
    lore("sync", "--background")
    potter.send("Stop")
    assert len(potter.started) == 1


def test_what_sync_held_back_is_told_once(potter, wiki, lore):
    wiki.write("pages/bad.md", "no front matter")
    lore("sync", "--background")
    assert "pages/bad.md" in potter.prompt("go on").notice
    assert potter.send("Stop").notice == ""


@pytest.mark.parametrize("opted_in", [False, True])
def test_substantial_work_gets_one_offer(potter, wiki, opted_in):
    wiki.configure(f"[hooks]\nrewrite_hot = {str(opted_in).lower()}")
    for number in range(5):
        assert not any(potter.send("Stop"))
        potter.wrote(potter.folder / f"{number}.py")
    assert not any(potter.send("Stop", stop_hook_active=True))
    said = potter.send("Stop")
    assert "crystallize --minimal" in said.notice
    assert ("hot.md" in said.refusal) == opted_in
    assert not any(potter.send("Stop"))


def test_records_are_masked_private_and_pruned(potter, wiki, lore):
    wiki.configure("[hooks]\nupdate_check = false")
    for potter.session in ("../../old", "new"):
        potter.prompt("x" * 1990 + f" {TOKEN}")
        potter.send("Stop", last_assistant_message=f"I used {TOKEN}")
        potter.send("SessionEnd", reason="other")
    files = list((wiki.state / "sessions").iterdir())
    assert not any("ghp_" in file.read_text() or file.stat().st_mode & 0o077 for file in files)
    for file in (file for file in files if file.name != "new.jsonl"):
        os.utime(file, (0, 0))
    lore("hook", "daily", "--wiki", wiki.root)
    kept = {file.name for file in (wiki.state / "sessions").iterdir()}
    assert kept == {"new.json", "new.jsonl", "new.lock", "new.md"}


def test_without_records_no_text_is_kept(potter, wiki):
    wiki.configure("[hooks]\nrecord = false")
    potter.prompt("confidential")
    potter.send("PostCompact", compact_summary="confidential")
    potter.send("SessionEnd", reason="other")
    assert not any("confid" in file.read_text() for file in (wiki.state / "sessions").iterdir())


def test_the_week_is_counted_and_written_beside_the_users_notes(potter, wiki, lore):
    context = potter.prompt(QUESTION).context
    potter.prompt("Who painted the Sistine Chapel ceiling?")
    potter.prompt("run the tests again")
    wiki.write("log.md", f"- 2020-01-01 ingest: a\r\n- {today()} ingest: b\r\n")
    rule = "--global", "--reason=It broke", "--sensitivity=public", "--priority=4"
    assert lore("feedback", "Run the tests first", *rule).code == 0
    week = lore("stats", "--week", "--json").json
    counts = [week[name] for name in ("lookups", "hits", "ingests", "corrections", "page")]
    assert counts == [3, 1, 1, 1, None] and week["injected_tokens"] == -(-len(context) // 4)
    path = lore("stats", "--week", "--write", "--json").json["page"]
    wiki.write(path, wiki.read(path) + "My own note.\n")
    potter.start("compact")
    potter.prompt(QUESTION)
    assert "2 (50%)" in lore("stats", "--week", "--write").out
    text = wiki.read(path)
    assert text.count("| Hits |") == 1 and "| Got nothing | 2 |" in text and "My own note." in text
    assert lore("lint", path).code == 0


def test_a_week_is_named_by_itself_or_by_a_day(wiki, lore):
    shown = lore("stats", "--week", "2020-w01").out
    assert "2019-12-30 to 2020-01-05" in shown and shown == lore("stats", "--week=2020/01/05").out
    assert lore("stats", "--week", "last week").code == lore("stats", "--write").code == 2


def test_a_project_made_during_the_session_guards_its_compaction(agent, wiki):
    agent.start()
    add_project(wiki, "shop", agent.folder)
    agent.wrote(agent.folder / "glaze.py")
    assert "`shop`" in agent.send("PreCompact", trigger="manual").refusal


def test_a_failed_turn_and_a_session_s_end_sync_too(agent, wiki):
    wiki.write("pages/new.md", page("New"))
    agent.send("StopFailure", error="rate_limit")
    agent.send("SessionEnd", reason="other")
    assert agent.started == [("sync", "--background")] * 2
