import json
import os
import subprocess

import pytest

from loregate.agents.install import refresh
from tests.machines import token
from tests.support.companion import hook

GUARD = "extensions/hooks/guard.py"
MANIFEST = "extensions/hooks/guard.manifest.json"
STANDUP = "extensions/commands/standup.md"
ALL = {
    "extensions/agents/critic.md": "Criticise.\n",
    "extensions/commands/git/tidy.md": "Tidy.\n",
    "extensions/skills/notes/SKILL.md": "Take notes.\n",
    "extensions/skills/notes/more/style.md": "Briefly.\n",
    GUARD: "print('guarded')\n",
    MANIFEST: {"type": "hook", "event": "PreToolUse", "matcher": "Bash", "timeout": 5},
}


def shell(command):
    return subprocess.run(["sh", "-c", command], capture_output=True, text=True)


def test_mirrored_registered_and_taken_back(desk):
    desk.set(hooks={"PreToolUse": [hook("say mine")]})
    before = desk.files()
    assert desk.install(ALL) == ""
    assert desk.read("skills/notes/more/style.md") == "Briefly.\n"
    assert desk.has("agents/critic.md") and desk.has("commands/git/tidy.md")
    ((event, registered),) = desk.hooks("guard.py")
    assert (event, registered["timeout"]) == ("PreToolUse", 5)
    assert shell(registered["command"]).stdout == "guarded\n"
    assert desk.lore("install", "--json").json["changed"] == []
    assert desk.doctor("extensions") == ""
    assert desk.run("capture") == "Nothing to capture.\n"
    desk.run("uninstall")
    assert desk.files() == before
    assert shell(registered["command"]).returncode == 0  # 2 would block every tool


def test_changes_and_removals_follow_the_wiki(desk):
    desk.install(ALL)
    changes = {"extensions/agents/critic.md": "Praise.\n", MANIFEST: {"event": "stop"}}
    desk.install(changes | {"extensions/skills/notes/more/style.md": None})
    assert desk.read("agents/critic.md") == "Praise.\n" and not desk.has("skills/notes/more")
    assert [event for event, _ in desk.hooks("guard.py")] == ["Stop"]
    desk.install({GUARD: None, MANIFEST: None})
    assert not desk.has("hooks/guard.py") and not desk.hooks("guard.py")


def test_only_what_is_committed_is_mirrored(desk):
    desk.wiki.write(STANDUP, "Draft.\n")
    assert "Not committed" in desk.install() and not desk.has("commands/standup.md")
    assert "not committed" in desk.doctor("extensions")


def test_a_file_of_the_users_stays_and_comes_back_after_a_discard(desk):
    desk.put("hooks/guard.py", "mine\n")
    desk.put("skills/notes/SKILL.md", "My notes.\n")
    before = desk.files()
    assert desk.install(ALL).count("It is yours") == 2
    assert not desk.hooks("guard.py") and not desk.has("skills/notes/more")
    assert desk.lore("capture").code == 1 and desk.wiki.read(GUARD) == ALL[GUARD]
    desk.run("capture", "--discard", "--dry-run")
    assert desk.read("hooks/guard.py") == "mine\n"
    desk.run("capture", "--discard")
    assert desk.read("hooks/guard.py") == ALL[GUARD] and desk.doctor("extensions") == ""
    desk.run("uninstall")
    assert desk.files() == before


def test_an_edit_is_never_overwritten_or_removed(desk):
    desk.install({STANDUP: "One.\n"})
    desk.put("commands/standup.md", "Mine.\n")
    assert "CONFLICT_MANUAL_EDIT" in desk.install() and "+Mine." in desk.doctor("extensions")
    assert "in the wiki too" in desk.install({STANDUP: "Two.\n"})
    assert "no longer has it" in desk.install({STANDUP: None})
    assert [len(refresh(desk.wiki, desk.folder)) for _ in range(2)] == [1, 0]
    assert "no longer has it" in desk.doctor("extensions")
    assert "skipped" in desk.run("capture")
    desk.run("uninstall")
    assert desk.read("commands/standup.md") == "Mine.\n"


@pytest.mark.parametrize("theirs", ["One.\n", "Two.\n", None])
@pytest.mark.parametrize("choice", [0, 1])
def test_each_printed_remedy_works(desk, theirs, choice):
    desk.install({STANDUP: "One.\n"})
    desk.put("commands/standup.md", "Mine.\n")
    remedies = desk.install({STANDUP: theirs}).split("`")[1::2]
    said = desk.run(*remedies[choice].split()[1:])
    now = desk.read("commands/standup.md") if desk.has("commands/standup.md") else None
    assert now == ["Mine.\n", theirs][choice] and desk.doctor("extensions") == ""
    if choice:
        with open(said.split("kept in ")[1].strip()[:-1]) as copy:
            assert copy.read() == "Mine.\n"


def test_a_link_is_not_written_through(desk, home):
    (elsewhere := home / "dotfiles").mkdir()
    (desk.folder / "skills").mkdir(parents=True)
    (desk.folder / "skills/notes").symlink_to(elsewhere)
    assert "in the way" in desk.install(ALL)
    desk.lore("capture", "--discard")
    assert os.listdir(elsewhere) == []


FAULTS = [
    ({MANIFEST: {"event": "PreToolUs"}}, "Did you mean `PreToolUse`"),
    ({MANIFEST: {"event": "Stop", "matchr": "x"}}, "Did you mean `matcher`"),
    ({MANIFEST: {"type": "hook"}}, "`event` is missing"),
    ({MANIFEST: {"event": "Stop", "timeout": "5"}}, "must be a number"),
    ({MANIFEST: {"event": "Stop", "installName": "../x"}}, "not a plain name"),
    ({MANIFEST: '{\n"event": "Stop",\n}'}, "manifest.json:3"),
    ({MANIFEST: "[" * 100_000}, "nested"),
    ({GUARD: "#!/usr/bin/env python3\r\n"}, "CRLF"),
]


def test_a_fault_is_named_and_leaves_the_working_hook(desk):
    sound = {GUARD: ALL[GUARD], MANIFEST: ALL[MANIFEST]}
    desk.install(sound)
    before = desk.files()
    for files, cause in FAULTS:
        assert cause in desk.install(sound | files)
        assert desk.files() == before
    assert cause in desk.doctor("extensions") and "invalid-extension" in desk.lore("lint").out


def test_what_else_doctor_finds(desk):
    desk.put("commands/hypo-ext-old.md", "Old.\n")
    desk.set(hooks={"Stop": [hook("sh ~/.claude/hooks/gone.sh")]})
    desk.install(
        {
            "extensions/hooks/bare.sh": "true\n",
            "extensions/hooks/bare.json": "{}",
            "extensions/hooks/lost.manifest.json": {"event": "Stop"},
            "extensions/hooks/odd.rb": "",
            "extensions/hooks/odd.manifest.json": {"event": "Stop", "run": "nosuchruby {file}"},
            "extensions/hooks/odd.json": "{}",
            "extensions/skills/empty/notes.md": "",
            "extensions/commands/lore/query.md": "",
            STANDUP: "One.\n",
        }
    )
    (desk.folder / "commands/standup.md").unlink()
    found = desk.doctor("extensions")
    causes = ["bare.sh has no manifest", "belongs to no extension", "needs `nosuchruby`"]
    causes += ["no SKILL.md", "Loregate's own", "standup.md is behind", "old.md is an orphan"]
    assert [cause for cause in (*causes, "gone.sh is missing") if cause not in found] == []
    assert len(found.splitlines()) == 8


@pytest.mark.parametrize("is_installed", [True, False])
def test_capture_takes_the_users_own_and_doubles_no_hook(desk, is_installed):
    desk.put("hooks/guard.py", "pass\n")
    desk.put("hooks/both.sh", "#!/bin/sh\n").chmod(0o755)
    desk.put("skills/notes/SKILL.md", "Notes.\n")
    desk.put("skills/notes/node_modules/big.js", "")
    shared = hook('"$HOME/.claude/hooks/both.sh" -q')
    shared["hooks"] += hook("say done")["hooks"]
    exec_form = hook(str(desk.folder / "hooks/both.sh"), args=["a b"], timeout=3)
    guard = hook("uv run ~/.claude/hooks/guard.py --strict", matcher="Bash")
    desk.set(hooks={"Stop": [shared], "SessionEnd": [exec_form], "PreToolUse": [guard]})
    before = desk.files()
    is_installed and desk.install()
    desk.run("capture", "--dry-run")
    assert not (desk.wiki.root / "extensions").exists()
    desk.run("capture")
    assert desk.install() == "" and desk.wiki.git("status", "--porcelain") == ""
    listing = desk.wiki.git("ls-files", "-s", "extensions").splitlines()
    assert len(listing) == 5 and listing[0].startswith("100755")
    assert json.loads(desk.wiki.read("extensions/hooks/both.sh.manifest.json"))["hooks"] == [
        {"event": "Stop", "run": "{file} -q"},
        {"event": "SessionEnd", "run": "{file} 'a b'", "timeout": 3},
    ]
    assert (len(desk.hooks("both.sh")), len(desk.hooks("guard.py"))) == (2, 1)
    assert desk.run("capture") == "Nothing to capture.\n"
    desk.run("uninstall")
    assert desk.files() == before


def test_a_captured_hook_follows_its_manifest_both_ways(desk):
    desk.put("hooks/guard.py", "pass\n")
    desk.set(hooks={"Stop": [hook("python3 ~/.claude/hooks/guard.py")]})
    desk.install()
    desk.run("capture", "guard")
    desk.install({f"{GUARD}.manifest.json": {"event": "Stop", "timeout": 77}})
    desk.edit("settings.json", '"timeout": 77', '"timeout": 88')
    assert "CONFLICT_MANUAL_EDIT" in desk.install() and len(desk.hooks("guard.py")) == 1
    desk.run("capture")
    assert json.loads(desk.wiki.read(f"{GUARD}.manifest.json"))["timeout"] == 88
    desk.edit("settings.json", '"timeout": 88', '"timeout": 99')
    desk.run("capture", "--discard", "guard.py")
    desk.run("uninstall")
    assert [each["timeout"] for _, each in desk.hooks("guard.py")] == [88]
    assert desk.has("hooks/guard.py")


def test_capture_leaves_out_secrets_ignored_files_and_uncommitted_edits(desk):
    desk.install({STANDUP: "One.\n", ".loreignore": ".env\nprivate.md\n"})
    desk.put("commands/standup.md", "Mine.\n")
    desk.wiki.write(STANDUP, "Being edited.\n")
    desk.put("agents/leaky.md", f"Use {token()}\n")
    desk.put("agents/private.md", "Mine alone.\n")
    desk.put("skills/notes/SKILL.md", "Notes.\n")
    desk.put("skills/notes/.env", "A=1\n")
    result = desk.lore("capture", "--json")
    assert {item["name"]: item["status"] for item in result.json["items"]} == {
        "agents/leaky": "refused",
        "agents/private": "skipped",
        "commands/standup": "refused",
        "skills/notes": "captured",
    }
    assert result.code == 1 and token() not in result.out
    files = desk.wiki.git("ls-files", "-c", "-o", "extensions").split()
    assert files == [STANDUP, "extensions/skills/notes/SKILL.md"]
    assert desk.wiki.read(STANDUP) == "Being edited.\n"
    assert "Nothing of yours" in desk.lore("capture", "nosuch").out


def test_odd_paths_and_commands_that_run_no_script(desk, home, monkeypatch):
    desk.folder = home / "it's $my config"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(desk.folder))
    folder = "$CLAUDE_CONFIG_DIR/hooks"
    lines = [f'sh -c "{folder}/a.sh now"', f"date >> {folder}/a.log", f"cd {folder}/lib && make"]
    desk.put("hooks/lib/Makefile", "")
    desk.set(hooks={"Stop": [hook(line) for line in lines]})
    odd = "extensions/hooks/my hook"
    desk.install({odd: "#!/bin/sh\necho ran\n", f"{odd}.manifest.json": {"event": "Stop"}})
    assert desk.install() == desk.doctor("extensions") == ""
    ((_, registered),) = desk.hooks("my hook")
    assert shell(registered["command"]).stdout == "ran\n"
    desk.run("capture", "settings.hooks")
    chosen = json.loads(desk.wiki.read("companion/settings.json"))
    assert chosen == {"hooks": {"Stop": [hook(line) for line in lines]}}
