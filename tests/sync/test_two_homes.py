"""Whole processes: real wikis with their own code, two homes and a bare remote."""

from tests.support.releases import OWN_HOOK
from tests.support.scaffold import RealWiki, run
from tests.wikis import isolated_environment, page

RULE = ("--reason", "It broke", "--global", "--sensitivity", "public", "--priority", "3")


def test_a_rule_and_new_code_reach_the_other_machine(real_wiki, tmp_path):
    first, second = real_wiki, RealWiki(tmp_path / "second")
    there = {"env": isolated_environment(tmp_path / "second-home"), "check": True}
    run("git", "init", "--bare", tmp_path / "remote.git")
    first.git("remote", "add", "origin", tmp_path / "remote.git")
    first.lore("sync", check=True)
    run("git", "clone", tmp_path / "remote.git", second.root)
    second.lore("install", **there)

    first.lore("feedback", "Never force-push", *RULE, check=True)
    first.write(".lore/vault/__init__.py", '"""Newer."""\n')
    first.git("commit", "--no-verify", "-m", "Upgrade", ".lore")
    first.lore("sync", check=True)
    second.write("pages/pot.md", page("Pot"))
    assert '+"""Newer."""' in second.lore("sync", "--accept", **there).stdout

    assert "Never force-push" in (tmp_path / "second-home/.claude/CLAUDE.md").read_text()
    first.git("pull")
    assert "[[pages/pot|Pot]]" in first.read("index.md")


def test_it_stands_aside_while_the_hooks_of_the_user_s_commit_run(real_wiki):
    real_wiki.write(".git/sync", "#!/bin/sh\n.lore/lore sync >.git/said\nexit 0\n").chmod(0o755)
    config = real_wiki.read(".pre-commit-config.yaml") + OWN_HOOK.replace('"true"', ".git/sync")
    real_wiki.write(".pre-commit-config.yaml", config)
    skip = {"SKIP": "schema,feedback-gate,managed-block,integrity"}
    assert real_wiki.try_commit("Mine", env=skip).returncode == 0
    assert "`git commit` is under way" in real_wiki.read(".git/said")
    # The first release's marker, left by a killed commit. Process 1 is always there.
    real_wiki.write(".git/lore/committing", "1\n")
    real_wiki.lore("sync", check=True)
