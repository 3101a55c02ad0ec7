"""The payloads and events that the runs of the real clients do not bring about."""

import io
import json
import sys

import pytest

from hooks.hosts import codex, gemini
from loregate.agents.hosts import load_host
from loregate.sessions import notices
from tests.support.lifecycle import add_project


@pytest.fixture
def send(agent, wiki, lore, monkeypatch):
    def send(host, event, **fields):
        payload = {
            "session_id": "one",
            "cwd": str(agent.folder),
            "hook_event_name": event,
            **fields,
        }
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode()))
        )
        result = lore("hook", event, "--agent", host, "--wiki", wiki.root)
        assert result.code == 0 and not any(
            notices.FAILURE in each for each in notices.recent(wiki)
        )
        return result.out

    return send


def test_a_patch_names_every_file_that_it_writes():
    patch = (
        "*** Begin Patch\r\n*** Add File: a b.md\r\n+*** Add File: quoted.md\r\n"
        "*** Update File: /old.md\n*** Move to: new.md\n@@\n-x\n*** Delete File: gone.md\n"
    )
    event = codex.read("tool_used", {"tool_name": "apply_patch", "tool_input": {"command": patch}})
    assert (event.cause, event.paths) == ("write", ["a b.md", "/old.md", "new.md"])


def test_a_fetch_leads_to_a_suggestion_and_a_failed_write_to_nothing(send):
    given = {"prompt": "Sum up https://example.com/a?key=1 for me"}
    said = send("gemini", "AfterTool", tool_name="web_fetch", tool_input=given)
    assert "`lore ingest https://example.com/a`" in said
    failed = {"tool_name": "replace", "tool_input": {"file_path": "a"}}
    assert gemini.read("tool_used", failed).paths == ["a"]
    assert not gemini.read("tool_used", failed | {"tool_response": {"error": {"type": "x"}}}).paths


@pytest.mark.parametrize(
    ("event", "fields"), [("SessionStart", {"source": "clear"}), ("PreCompress", {})]
)
def test_context_that_gemini_would_drop_comes_with_the_next_prompt(send, wiki, event, fields):
    wiki.write("hot.md", "Moving the kiln.\n")
    assert "Moving the kiln" not in send("gemini", event, **fields)
    assert "Moving the kiln" in send("gemini", "BeforeAgent", prompt="go on")
    assert "Moving the kiln" not in send("gemini", "BeforeAgent", prompt="go on")


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_fields_of_the_wrong_kind_do_no_harm(send, host):
    names = ("source", "prompt", "trigger", "tool_input", "tool_response", "prompt_response")
    for event in load_host(host).hooks.events:
        for tool in ("apply_patch", "write_file"):
            assert "block" not in send(host, event, tool_name=tool, **dict.fromkeys(names, (1,)))


def test_an_agent_without_hooks_has_no_events(wiki, lore):
    result = lore("hook", "Stop", "--agent", "cursor", "--wiki", wiki.root)
    assert (result.code, result.out) == (0, "") and "is not an event of `cursor`" in result.err


def test_resume_works_where_nothing_can_be_written(wiki, home, lore):
    add_project(wiki, "shop", home / "shop")
    wiki.write(".git/lore/sessions", "A file in the way refuses writes to root too.")
    assert "Glaze the bowls" in lore("resume", "shop").out
