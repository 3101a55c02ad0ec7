"""The command lines that a release's git hooks, git settings and upgrader give to the launcher."""

import pytest

from tests.wikis import TOKEN, page

CHECKS = ("schema", "feedback-gate", "managed-block", "integrity")


def test_python_runs_in_the_environment_with_pre_commit(real_wiki):
    result = real_wiki.lore("--python", "-c", "import sys; print(sys.argv[1:]); sys.exit(7)", "a b")
    assert (result.returncode, result.stdout) == (7, "['a b']\n")
    version = real_wiki.lore("--python", "-m", "pre_commit", "--version", check=True)
    assert version.stdout.startswith("pre-commit ")


def test_the_four_checks_look_at_what_is_staged(real_wiki):
    def failing():
        return {name for name in CHECKS if real_wiki.lore("check", name).returncode}

    real_wiki.write("pages/kiln.md", page(body=TOKEN, updated=None))
    real_wiki.write("pages/feedback/vague.md", page("Vague", type="feedback"))
    assert failing() == set()
    real_wiki.git("add", "-A")
    assert failing() == {"schema", "feedback-gate", "integrity"}


@pytest.mark.parametrize("stage", ["post-commit", "post-merge"])
@pytest.mark.parametrize("rules", ["true", "false"])
def test_a_hook_after_git_repairs_the_skills(real_wiki, home, stage, rules):
    real_wiki.configure(f"[hooks]\nrules = {rules}")
    real_wiki.lore("install", check=True)
    link = home / ".claude/commands/lore/query"
    link.unlink()
    link.symlink_to(real_wiki.root / ".lore/an-earlier-place/query")
    assert real_wiki.lore("hook", stage, check=True).said == ""
    assert (link / "SKILL.md").is_file()


@pytest.mark.parametrize(("theirs", "status"), [("a\nb\nC\n", 0), ("other\nb\nc\n", 1)])
def test_the_merge_driver_writes_into_its_second_file(real_wiki, theirs, status):
    for name, text in {"base": "a\nb\nc\n", "ours": "A\nb\nc\n", "theirs": theirs}.items():
        real_wiki.write(name, text)
    assert real_wiki.lore("merge-driver", "base", "ours", "theirs", "hot.md").returncode == status
    assert real_wiki.read("ours").startswith("<<<<<<<" if status else "A\nb\nC\n")


def test_the_guard_step_stops_only_for_edited_code(real_wiki):
    real_wiki.lore("upgrade", "--wiki=.", "--step=guard", check=True)
    real_wiki.write(".lore/checks/mine.py", "")
    refused = real_wiki.lore("upgrade", "--wiki=.", "--step=guard")
    assert (refused.returncode, ".lore/checks/mine.py" in refused.stderr) == (1, True)


def test_the_finish_step_repairs_what_the_old_code_left(real_wiki, home):
    real_wiki.lore("install", check=True)
    link = home / ".claude/commands/lore/query"
    link.unlink()
    link.symlink_to(real_wiki.root / ".lore/moved/skills/query")
    real_wiki.write(".lore/moved/skills/__pycache__/old.cpython-311.pyc", b"")
    hook = real_wiki.write(".git/hooks/post-merge", "#!/bin/sh\n# Loregate's git hook. Old.\n")
    real_wiki.lore("upgrade", f"--wiki={real_wiki.root}", "--step=finish", check=True)
    assert (link / "SKILL.md").is_file()
    assert not (real_wiki.root / ".lore/moved").exists()
    assert "Old." not in hook.read_text()
