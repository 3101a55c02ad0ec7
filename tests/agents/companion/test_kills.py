"""A kill before any one write is made good by running the command again."""

import itertools
import os
import shutil

import pytest

from loregate.agents import install
from tests.support.companion import hook

WIKI = {
    "extensions/skills/notes/SKILL.md": "One.\n",
    "extensions/hooks/guard.py": "pass\n",
    "extensions/hooks/guard.manifest.json": {"event": "Stop"},
    "companion/CLAUDE.md": "One.\n",
    "companion/settings.json": {"model": "opus", "env": {"A": "1"}},
}
LATER = {
    "extensions/skills/notes/SKILL.md": "Two.\n",
    "extensions/hooks/guard.py": None,
    "extensions/hooks/guard.manifest.json": None,
    "companion/CLAUDE.md": "Two.\n",
    "companion/settings.json": {"model": "haiku"},
}
OURS = ("preferences", "instructions", "extensions", "hypomnema")


def scene(desk, name):
    desk.set(theme="dark", hooks={"Stop": [hook("sh ~/.claude/hooks/own.sh")]})
    desk.put("hooks/own.sh", "true\n").chmod(0o755)
    desk.put("CLAUDE.md", "Mine.\n")
    desk.commit(WIKI)
    if name != "install":
        desk.install()
    if name == "update":
        desk.commit(LATER)
    if name == "discard":
        desk.put("skills/notes/SKILL.md", "Edited.\n")
        desk.edit("CLAUDE.md", "One.", "Edited.")
        desk.set(model="edited")
    return {"update": ["install"], "discard": ["capture", "--discard"]}.get(name, [name])


def is_killed(desk, command, writes, patch):
    left, replace = iter(range(writes)), os.replace

    def replace_or_die(*paths):
        if next(left, None) is None:
            raise KeyboardInterrupt
        replace(*paths)

    with patch.context() as patched:
        patched.setattr(os, "replace", replace_or_die)
        return desk.lore(*command).code == 130


@pytest.mark.parametrize("name", ["install", "update", "capture", "discard", "uninstall"])
def test_a_rerun_ends_as_an_unbroken_run_does(desk, home, tmp_path, monkeypatch, name):
    monkeypatch.setattr(install, "STEPS", [step for step in install.STEPS if step.name in OURS])
    monkeypatch.setattr(install, "trust", lambda _: None)
    command, endings = scene(desk, name), []
    for folder in (home, desk.wiki.root):
        shutil.copytree(folder, f"{folder}.saved", symlinks=True)
    for writes in itertools.count():
        was_killed = is_killed(desk, command, writes, monkeypatch)
        assert "CONFLICT" not in desk.run(*command)
        ending = [desk.files(), desk.wiki.git("ls-tree", "-r", "HEAD")]
        desk.run("uninstall")
        endings.append([*ending, desk.files()])
        if not was_killed:
            break
        for folder in (home, desk.wiki.root):
            shutil.rmtree(folder)
            shutil.copytree(f"{folder}.saved", folder, symlinks=True)
        monkeypatch.chdir(desk.wiki.root)
    assert len(endings) > 4
    for ending in endings:
        assert ending == endings[-1]
