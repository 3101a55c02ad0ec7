"""The payloads and events that the runs of the real clients do not bring about."""

import io
import json
import re
import sys

import pytest

from hooks.hosts import codex, copilot, gemini, opencode
from loregate.agents.hosts import load_host
from loregate.sessions import notices
from loregate.sessions.session import read_session
from tests.support.lifecycle import ERROR, EXPLAINS, add_code_pages, add_project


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
    by_copilot = copilot.read("tool_used", {"tool_name": "Edit", "tool_input": patch})
    used = {"tool_name": "apply_patch", "tool_input": {"patchText": patch}}
    assert by_copilot == opencode.read("tool_used", used) == event


def test_a_fetch_leads_to_a_suggestion_and_a_failed_write_to_nothing(send):
    given = {"prompt": "Sum up https://example.com/a?key=1 for me"}
    said = send("gemini", "AfterTool", tool_name="web_fetch", tool_input=given)
    assert "`lore ingest https://example.com/a`" in said
    failed = {"tool_name": "replace", "tool_input": {"file_path": "a"}}
    assert gemini.read("tool_used", failed).paths == ["a"]
    assert not gemini.read("tool_used", failed | {"tool_response": {"error": {"type": "x"}}}).paths


@pytest.mark.parametrize(
    ("host", "event", "prompt"),
    [
        ("gemini", "SessionStart", "BeforeAgent"),
        ("gemini", "PreCompress", "BeforeAgent"),
        ("copilot", "PreCompact", "UserPromptSubmit"),
    ],
)
def test_context_that_would_be_dropped_comes_with_the_next_prompt(send, wiki, host, event, prompt):
    wiki.write("hot.md", "Moving the kiln.\n")
    assert "Moving the kiln" not in send(host, event, source="clear")
    assert "Moving the kiln" in send(host, prompt, prompt="go on")
    assert "Moving the kiln" not in send(host, prompt, prompt="go on")


@pytest.mark.parametrize("host", ["codex", "gemini", "copilot", "opencode"])
def test_fields_of_the_wrong_kind_do_no_harm(send, host):
    names = ("source", "prompt", "trigger", "tool_input", "tool_response", "prompt_response")
    for event in load_host(host).hooks.events:
        for tool in ("apply_patch", "write_file", "Bash", "bash"):
            assert "block" not in send(host, event, tool_name=tool, **dict.fromkeys(names, (1,)))


def test_an_agent_without_hooks_has_no_events(wiki, lore):
    result = lore("hook", "Stop", "--agent", "cursor", "--wiki", wiki.root)
    assert (result.code, result.out) == (0, "") and "is not an event of `cursor`" in result.err


def test_resume_works_where_nothing_can_be_written(wiki, home, lore):
    add_project(wiki, "shop", home / "shop")
    wiki.write(".git/lore/sessions", "A file in the way refuses writes to root too.")
    assert "Glaze the bowls" in lore("resume", "shop").out


@pytest.fixture
def shop(wiki, home, lore):
    folder = add_project(wiki, "shop", home / "shop")
    add_code_pages(wiki, folder)
    assert lore("reindex").code == 0
    return folder


def check_borrowed_session(send, wiki, base, write_tool, failing):
    """Send a session to Claude Code's hooks. Return the output for its start."""
    started = send("claude", "SessionStart", **base)
    assert started.count("Glaze the bowls") == 1
    assert read_session(wiki, "other").project == "shop"
    wiki.write("pages/bad.md", "No.")
    written = {"tool_name": write_tool, "tool_input": {"file_path": f"{wiki.root}/pages/bad.md"}}
    assert "pages/bad.md:1: error" in send("claude", "PostToolUse", **base, **written)
    failing["tool_input"] = {"command": "make"}
    assert EXPLAINS in send("claude", "PostToolUse", **base, **failing)
    asked = send("claude", "UserPromptSubmit", **base, prompt="Why three tries in src/retry.py?")
    assert "pages/tries.md" in asked
    return json.loads(started)


def test_cursor_is_served_by_claude_codes_hooks(send, wiki, shop):
    base = {"cwd": "", "conversation_id": "other", "workspace_roots": [str(shop)]}
    failing = {"tool_name": "Shell", "tool_output": json.dumps({"exitCode": 3, "stderr": ERROR})}
    assert [*check_borrowed_session(send, wiki, base, "Write", failing)] == ["additional_context"]


def test_devin_is_served_by_claude_codes_hooks(send, wiki, shop, monkeypatch):
    monkeypatch.setenv("DEVIN_PROJECT_DIR", str(shop))
    failing = {"tool_name": "exec", "tool_response": {"success": False, "output": ERROR}}
    check_borrowed_session(send, wiki, {"cwd": None, "session_id": "other"}, "edit", failing)
    matcher = load_host("claude").hooks.matchers["PostToolUse"]
    assert all(re.fullmatch(matcher, tool) for tool in ("edit", "exec", "write"))
    assert "watchPaths" in send("claude", "SessionStart", cwd=str(shop))  # Claude Code, within it


def test_copilot_is_served_once(installable, send, shop, lore, monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    payload = {"cwd": str(shop), "timestamp": "2026-01-05T10:00:00Z"}
    assert [*json.loads(send("claude", "SessionStart", **payload))] == ["additionalContext"]
    lore("install", "--agent=copilot")
    assert send("claude", "SessionStart", **payload) == ""
    assert "Glaze the bowls" in send("copilot", "SessionStart", **payload)
    assert "Glaze the bowls" in send("claude", "SessionStart", cwd=str(shop))
