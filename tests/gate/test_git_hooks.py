"""The git hooks, in a wiki whose launcher only records how it was called."""

import shlex
import shutil
import subprocess
import sys

import pytest

from loregate.agents.steps.machine import diagnose_gate
from loregate.gate.git_hooks import arm, disarm, is_armed
from loregate.gate.history import require_movable_branch
from tests.support.scaffold import RealWiki, run
from tests.wikis import REPOSITORY
from vault.errors import LoreError
from vault.locks import locked

GATES = [f"check {gate}" for gate in ("schema", "feedback-gate", "managed-block", "integrity")]
CONFIG = ".pre-commit-config.yaml"


@pytest.fixture
def calls(tmp_path):
    return tmp_path / "calls"


@pytest.fixture
def repo(wiki, calls):
    python = f'[ "$1" != --python ] || {{ shift; exec {shlex.quote(sys.executable)} "$@"; }}'
    script(wiki.root / ".lore/lore", f'{python}\necho "$*" >>{calls}')
    shutil.copy(REPOSITORY / f"template/{CONFIG}.jinja", wiki.root / CONFIG)
    wiki.commit()
    return RealWiki(wiki.root)


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def commit(root, calls):
    calls.write_text("")
    run("git", "commit", "--allow-empty", "-m", "Change", cwd=root)
    return calls.read_text().splitlines()


def test_a_foreign_hook_still_runs_can_refuse_and_is_put_back(repo, calls):
    hook = script(repo.git_dir / "hooks/pre-commit", f"echo mine >>{calls}; [ ! -e refuse ]")
    before = hook.read_bytes()
    assert not is_armed(repo)
    arm(repo)
    arm(repo)
    assert is_armed(repo)
    assert commit(repo.root, calls) == ["mine", *GATES]
    repo.write("refuse", "")
    assert repo.try_commit().returncode == 1
    disarm(repo)
    assert not is_armed(repo)
    assert [file.read_bytes() for file in hook.parent.iterdir()] == [before]


def test_a_second_foreign_hook_does_not_replace_the_first(repo):
    hook = script(repo.git_dir / "hooks/pre-commit", "first")
    arm(repo)
    script(hook, "second")
    with pytest.raises(LoreError, match="both hooks of yours"):
        arm(repo)
    assert "first" in hook.with_name("pre-commit.before-lore").read_text()


@pytest.mark.parametrize("runner", [(sys.executable, "-m", "pre_commit"), ("prek",)])
def test_a_later_install_of_a_runner_runs_everything_once(repo, calls, runner):
    if not shutil.which(runner[0]):
        pytest.skip("prek is not on PATH")
    script(repo.git_dir / "hooks/pre-commit", f"echo mine >>{calls}")
    arm(repo)
    run(*runner, "install", cwd=repo.root)
    assert is_armed(repo)
    assert "sets unstaged edits aside" in diagnose_gate(repo).message
    if "hook.prek" in repo.git("config", "--list"):  # a recent git runs it as well as our script
        assert commit(repo.root, calls) == [*GATES, "mine", *GATES]
        return
    assert commit(repo.root, calls) == ["mine", *GATES]
    arm(repo)
    assert diagnose_gate(repo).severity == "ok"
    assert commit(repo.root, calls) == ["mine", *GATES]
    disarm(repo)
    assert not is_armed(repo)
    assert commit(repo.root, calls) == ["mine", *GATES]


@pytest.mark.parametrize("scope", ["--global", "--local"])
def test_a_hooks_path_is_not_written_to_and_its_hooks_still_run(repo, calls, home, scope):
    for name in ("pre-commit", "commit-msg"):
        script(home / "my hooks" / name, f"echo {name} >>{calls}")
    repo.git("config", scope, "core.hooksPath", "~/my hooks")
    settings = repo.git("config", "--list")
    arm(repo)
    arm(repo)
    assert is_armed(repo)
    assert len(list((home / "my hooks").iterdir())) == 2
    moved = RealWiki(repo.root.rename(home / "moved"))
    assert commit(moved.root, calls) == ["pre-commit", *GATES, "commit-msg"]
    arm(moved)
    moved.git("worktree", "add", "-q", str(home / "linked"))
    assert commit(home / "linked", calls) == ["pre-commit", *GATES, "commit-msg"]
    disarm(moved)
    assert moved.git("config", "--list") == settings


def test_arming_from_a_linked_worktree_arms_them_all(repo, calls, home):
    repo.git("worktree", "add", "-q", str(home / "linked"))
    arm(RealWiki(home / "linked"))
    assert is_armed(repo)
    assert commit(home / "linked", calls) == GATES


def test_only_the_installed_wiki_runs_hooks_after_a_commit_or_a_merge(repo, calls):
    arm(repo)
    repo.write(".git/lore/installed", "")
    assert commit(repo.root, calls) == [*GATES, "hook post-commit"]
    repo.git("checkout", "-q", "--detach", "HEAD~")
    repo.git("merge", "main")
    assert calls.read_text().splitlines()[-1] == "hook post-merge"


def test_the_gates_run_with_a_foreign_configuration_or_none(repo, calls):
    arm(repo)
    repo.write(CONFIG, "repos: []\n")
    repo.commit()
    assert commit(repo.root, calls) == GATES
    repo.git("rm", "-q", CONFIG)
    assert commit(repo.root, calls) == GATES


def test_checks_that_cannot_run_refuse_the_commit_and_the_remedy_works(repo, calls):
    arm(repo)
    shutil.rmtree(repo.root / ".lore")
    refused = repo.try_commit()
    assert refused.returncode == 1
    run("sh", "-c", refused.said.split("`")[1], cwd=repo.root)
    assert commit(repo.root, calls) == GATES


def add_hook(repo, body, options="files: ^pages/"):
    """A hook of the user's, in a wiki with three pages, whose git hooks are armed."""
    script(repo.git_dir / "mine", body)
    hook = f"{{id: mine, name: mine, entry: .git/mine, language: system, {options}}}"
    repo.write(CONFIG, f"{repo.read(CONFIG)}  - repo: local\n    hooks:\n      - {hook}\n")
    for name in "abc":
        repo.write(f"pages/{name}.md", f"{name}\n")
    repo.commit()
    arm(repo)


def git_commit(repo, *words):
    return run("git", "commit", "-qm", "Change", *words, cwd=repo.root, check=False)


def stage(repo, path, text):
    repo.write(path, text)
    repo.git("add", path)


def test_a_clean_commit_prints_four_lines(repo):
    arm(repo)
    said = git_commit(repo, "--allow-empty").said
    assert [line.rpartition(".")[2] for line in said.splitlines()] == ["Passed"] * 4


@pytest.mark.parametrize(
    "words", [(), ("pages/a.md",), ("--amend",), ("-a",), ("--allow-empty", "--only")]
)
def test_saves_during_the_hooks_stay_and_the_commit_is_made(repo, words):
    saves = "for name in a b c; do echo Saved >>pages/$name.md; done"
    add_hook(
        repo, f"[ -e .git/seen ] || {{ cp pages/b.md .git/seen; {saves}; }}", "always_run: true"
    )
    stage(repo, "pages/a.md", "Staged\n")
    repo.write("pages/b.md", "Unstaged\n")
    result = git_commit(repo, *words)
    assert result.returncode == 0, result.said
    assert repo.read(".git/seen") == "Unstaged\n"
    texts = [repo.read(f"pages/{name}.md") for name in "abc"]
    assert texts == ["Staged\nSaved\n", "Unstaged\nSaved\n", "c\nSaved\n"]
    assert "Saved" not in repo.git("show")


@pytest.mark.parametrize("signal", ["HUP", "KILL"])
def test_a_killed_commit_leaves_every_edit_and_blocks_nothing(repo, signal):
    add_hook(repo, f"kill -{signal} 0", "always_run: true")
    repo.git("rm", "-q", "pages/a.md")
    repo.write("pages/b.md", "Unstaged\n")
    killed = subprocess.run(["git", "commit", "-qm", "Gone"], cwd=repo.root, start_new_session=True)
    assert killed.returncode < 0
    assert repo.read("pages/b.md") == "Unstaged\n"
    with locked(repo.state / "commit.lock", timeout=10):  # until its last process has gone
        require_movable_branch(repo)


@pytest.mark.parametrize(
    ("staged", "on_disk", "code"),
    [("TODO\n", "Done\n", 1), ("Done\n", "TODO\n", 0), ("TODO\n", None, 1)],
)
def test_a_user_s_hook_judges_what_is_staged(repo, staged, on_disk, code):
    add_hook(repo, '! grep -H TODO "$@"')
    stage(repo, "pages/a.md", staged)
    repo.write("pages/a.md", on_disk) if on_disk else (repo.root / "pages/a.md").unlink()
    result = git_commit(repo)
    assert (result.returncode, "\npages/a.md:TODO" in result.said) == (code, bool(code))


@pytest.mark.parametrize(("on_disk", "left"), [("colour\n", "color\n"), ("colour!\n", "colour!\n")])
def test_a_formatter_stops_the_commit_and_spares_an_unstaged_edit(repo, on_disk, left):
    add_hook(repo, 'for f; do sed s/colour/color/ "$f" >.git/new; cat .git/new >"$f"; done')
    stage(repo, "pages/a.md", "colour\n")
    repo.write("pages/a.md", on_disk)
    result = git_commit(repo)
    assert result.returncode == 1 and "pages/a.md: this hook rewrites" in result.said
    assert repo.read("pages/a.md") == left


def test_a_hook_gets_every_staged_file_that_it_asks_for_whatever_its_name(repo):
    add_hook(repo, r'printf "%s\0" "$@" >>.git/seen', r"files: '\.md$', require_serial: true")
    names = {"--all.md", "a b'\".md", "line\nbreak.md", "발효.md", "*.md"}
    names |= {f"pages/{number:0100}.md" for number in range(2000)}
    for name in (*names, "other.txt"):
        repo.write(name, "Text\n")
    (repo.root / "pages/a.md").unlink()
    assert repo.try_commit().returncode == 0
    assert set(repo.read(".git/seen").split("\0")[:-1]) == names


def test_what_a_hook_stages_is_checked_too(repo, calls):
    add_hook(repo, "echo More >>pages/b.md; git add pages/b.md", "always_run: true")
    assert commit(repo.root, calls) == GATES * 2


@pytest.mark.parametrize("is_installed", [False, True])
def test_the_first_release_s_hook_is_reported_or_replaced(repo, lore, monkeypatch, is_installed):
    arm(repo)
    script(repo.git_dir / "hooks/pre-commit", "# Loregate's git hook.\npre-commit hook-impl")
    assert "sets unstaged edits aside" in diagnose_gate(repo).message
    monkeypatch.chdir(repo.root)
    lore("hook", "post-commit") if is_installed else lore("install", "--git-only")
    assert diagnose_gate(repo).severity == "ok"


def test_a_runner_at_a_later_stage_is_reported_and_the_remedy_works(repo):
    arm(repo)
    run(sys.executable, "-m", "pre_commit", "install", "-t", "commit-msg", cwd=repo.root)
    found = diagnose_gate(repo)
    assert "commit-msg sets unstaged edits aside" in found.message
    run("sh", "-c", found.remedy.split("`")[1])
    assert diagnose_gate(repo).severity == "ok"
