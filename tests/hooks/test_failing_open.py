"""Whatever is wrong, a hook never blocks, hangs or loops, and the user is told once."""

import json
import subprocess

import pytest

from hooks.hosts.claude import HOST
from loregate.sessions import knowledge
from tests.support.lifecycle import OUTPUT, read_output
from tests.support.scaffold import run
from tests.wikis import make_wiki


@pytest.fixture
def registered(installable, home, lore):
    lore("install")
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    return {event: groups[0]["hooks"][0]["command"] for event, groups in hooks.items()}


def fire(command, stdin="{}", **options):
    return run("/bin/sh", "-c", command, stdin=stdin, check=False, **options)


def test_the_clients_own_payloads_are_handled(agent, wiki, shared):
    files = sorted(shared.glob("claude-code/payloads/*.json"))
    payloads = [file for file in files if file.stem.partition("-")[0] in HOST.hooks.events]
    wiki.write("hot.md", "Moving the kiln.\n")
    for file in payloads:
        said = agent.send_bytes(file.stem.partition("-")[0], file.read_bytes())
        assert ("kiln" in said.context) == file.stem.startswith("SessionStart")
    captured = {file.stem.partition("-")[0] for file in payloads}
    sent_by_real_client = {"SubagentStart", "StopFailure", "PermissionRequest"}  # in other tests
    assert set(HOST.hooks.events) ^ captured == sent_by_real_client


def test_the_schema_refuses_the_flat_shape():
    assert not any(
        OUTPUT.is_valid({event: {"additionalContext": "x"}}) for event in HOST.hooks.events
    )


@pytest.mark.parametrize("value", [None, 7, [], {"a": 1}, "", "\0\ud800", "x" * 5000])
def test_fields_of_any_shape_are_harmless(agent, value):
    names = ("session_id", "cwd", "prompt", "source", "trigger", "file_path", "compact_summary")
    fields = dict.fromkeys(names, value) | {"tool_name": "Edit", "tool_input": {"file_path": value}}
    assert not any(agent.send(event, **fields).refusal for event in HOST.hooks.events)


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff{", b"[" * 100_000], ids=range(4))
def test_a_bad_payload_is_reported_once(agent, data):
    agent.may_fail = True
    assert not any(agent.send_bytes("PreCompact", data))
    assert "not a JSON object" in agent.prompt("go on").notice
    agent.send_bytes("PreCompact", data)
    assert agent.prompt("go on").notice == ""


def test_a_bug_is_shown_once_and_kept_for_doctor(agent, lore, monkeypatch):
    agent.may_fail = True
    monkeypatch.setattr(knowledge, "recall", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in agent.prompt("why?").notice
    assert not any(agent.prompt("why?"))
    assert "doctor --forget" in lore("doctor", "failures").out
    assert "No hook has failed" in lore("doctor", "failures", "--forget").out


def test_broken_settings_are_named(agent, wiki):
    agent.may_fail = True
    wiki.configure("[hooks]\nrecal = false")
    assert "lore.toml:7" in agent.prompt("go on").notice
    assert not any(agent.send(event).notice for event in HOST.hooks.events)


def test_a_missing_library_is_not_called_a_bug(agent, lore, monkeypatch):
    agent.may_fail = True
    monkeypatch.setattr(knowledge, "recall", lambda *_: __import__("lost_library"))
    assert "`lost_library` does not load. Delete " in agent.prompt("why?").notice
    monkeypatch.setattr(knowledge, "recall", lambda *_: __import__("vault.misspelt"))
    assert "This is a bug" in agent.prompt("why?").notice


@pytest.mark.parametrize("damage", ["{", "[1]", '{"seen": 3, "a": [1]}'])
def test_damaged_state_is_started_anew(agent, wiki, damage):
    run("git", "init", "-q", agent.folder)
    for name in ("sessions/one.json", "sessions/one.jsonl", "notices.json", "offers.json"):
        wiki.write(f".git/lore/{name}", damage)
    assert not any(agent.send(event, prompt="go on").notice for event in HOST.hooks.events)


def test_one_variable_switches_everything_off(agent, wiki, monkeypatch):
    monkeypatch.setenv("LORE_HOOKS", "off")
    assert not any(any(agent.send(event)) for event in HOST.hooks.events)
    assert not wiki.state.exists()


@pytest.mark.parametrize("words", [[], ["Nope"], ["Stop", "--agent=x"], ["Stop", "--wiki", "no"]])
def test_misuse_does_not_block(wiki, lore, words):
    result = lore("hook", *words)
    assert (result.code, result.out) == (0, "") and result.err


def test_the_current_folder_never_chooses_the_wiki(registered, wiki, tmp_path):
    wiki.configure("[hooks]\nupdate_check = false")
    wiki.write("hot.md", "The installed wiki.")
    stranger = make_wiki(tmp_path / "stranger")
    stranger.write("hot.md", "A stranger's wiki.")
    payload = json.dumps({"cwd": str(stranger.root), "source": "compact"})
    printed = fire(registered["SessionStart"], payload, cwd=stranger.root).stdout
    assert "The installed wiki." in read_output("SessionStart", printed).context


def test_a_moved_wiki_is_silent_and_a_damaged_launcher_does_not_block(registered, wiki):
    (wiki.root / ".lore").unlink()
    results = [fire(command) for command in registered.values()]
    assert {(result.returncode, result.said) for result in results} == {(0, "")}
    wiki.write(".lore/lore", "#!/bin/sh\n<<<<<<< ours\n").chmod(0o755)
    assert fire(registered["Stop"]).returncode == 1


def test_a_deleted_environment_keeps_nobody_waiting(registered, wiki):
    unusable = wiki.write("a-file", "") / "cache"  # so that nothing is really installed
    result = fire(registered["UserPromptSubmit"], env={"LORE_CACHE": unusable})
    assert (result.returncode, result.said) == (0, "")
    printed = fire(registered["SessionStart"], env={"LORE_CACHE": unusable}).stdout
    assert "lore doctor" in read_output("SessionStart", printed).notice


def test_a_hook_that_hangs_gives_up(registered, agent):
    command = ["/bin/sh", "-c", registered["SessionEnd"]]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as hook:  # stdin never closes
        assert hook.wait(60) == 0
    agent.may_fail = True
    assert "did not finish" in agent.prompt("go on").notice
