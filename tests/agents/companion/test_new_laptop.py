"""Whole processes: two homes, a bare remote and the real client."""

import json

import pytest

from tests.real_client import run as run_client
from tests.support.companion import Desk, hook
from tests.support.scaffold import RealWiki, run
from tests.wikis import isolated_environment

SCRIPT = "#!/bin/sh\necho The kiln is at cone six\n"


@pytest.fixture
def old_laptop(real_wiki, tmp_path):
    """Captures its set-up and pushes it. The test's own HOME is the new laptop's."""
    env = isolated_environment(tmp_path / "old-home") | {"LORE_DEVICE": "old"}
    old = Desk(real_wiki, tmp_path / "old-home", lambda *a: real_wiki.lore(*a, env=env, check=True))
    old.put("CLAUDE.md", "# Me\n\nUse British spelling.\n")
    old.put("hooks/kiln.sh", SCRIPT).chmod(0o755)
    old.put("skills/glazing/SKILL.md", "---\ndescription: Mixes a tenmoku glaze\n---\nMix.\n")
    old.set(env={"STUDIO": "north"}, hooks={"SessionStart": [hook("~/.claude/hooks/kiln.sh")]})
    real_wiki.configure("[hooks]\nupdate_check = false")
    run("git", "init", "--bare", tmp_path / "remote.git")
    real_wiki.git("remote", "add", "origin", tmp_path / "remote.git")
    old.lore("capture", "CLAUDE.md", "hooks", "skills", "settings.env")
    old.lore("sync")
    return old


@pytest.fixture
def new_laptop(old_laptop, tmp_path, home):
    run("git", "clone", tmp_path / "remote.git", tmp_path / "clone")
    wiki = RealWiki(tmp_path / "clone")
    wiki.lore("install", check=True)
    return Desk(wiki, home, wiki.lore)


def test_clone_and_install_then_changes_wait_for_acceptance(old_laptop, new_laptop):
    old, new = old_laptop, new_laptop
    assert "British" in new.read("CLAUDE.md") and new.settings["env"] == {"STUDIO": "north"}
    ((_, registered),) = new.hooks("kiln.sh")
    assert "old-home" not in json.dumps(new.settings)
    assert "cone six" in run("sh", "-c", registered["command"]).stdout

    old.wiki.write("companion/CLAUDE.md", "Use Irish spelling.\n")
    old.wiki.write("companion/settings.json", '{"env": {"STUDIO": "south"}}')
    old.wiki.write("extensions/hooks/kiln.sh", SCRIPT.replace("six", "ten"))
    old.lore("sync")
    before = new.files()
    assert "waits" in new.lore("sync").stdout
    new.lore("hook", "SessionStart", stdin=json.dumps({"session_id": "a"}), check=True)
    new.lore("install", check=True)
    assert new.files() == before
    assert "+Use Irish" in new.lore("sync", "--accept", check=True).stdout
    assert "Irish" in new.read("CLAUDE.md") and new.settings["env"] == {"STUDIO": "south"}
    assert "cone ten" in new.read("hooks/kiln.sh")


def test_the_text_the_hook_and_the_skill_reach_the_model(claude, new_laptop):
    (sent,) = run_client(claude, ["hello"], ["Hello."], timeout=180).sent()
    for text in ("Use British spelling.", "The kiln is at cone six", "tenmoku"):
        assert sent.count(text) == 1
    assert "LORE:COMPANION" not in sent
