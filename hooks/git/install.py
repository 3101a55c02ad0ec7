"""Arming a wiki: writing its git hooks. A hook that was there before is kept, and still runs."""

import os
from pathlib import Path

from hooks.git import attributes, hooks_path
from hooks.git.hooks_path import is_runner
from vault.errors import LoreError
from vault.files import read_optional, write_atomic
from vault.git import git, require_recent_git, run_git
from vault.machine import CODE_ROOT
from vault.wiki import Wiki

_SCRIPTS = {
    "pre-commit": "pre-commit.sh",
    "pre-merge-commit": "joining.sh",
    "prepare-commit-msg": "joining.sh",
    "post-commit": "after.sh",
    "post-merge": "after.sh",
}
# The pre-commit hook starts this program, from a copy beside it.
_PROGRAM = CODE_ROOT / "actions/history/pre_commit_runner.py"
_PROGRAM_COPY = "pre-commit.lore.py"
_LATER_STAGES = ("pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit")
_MERGE_DRIVER = ".lore/lore merge-driver %O %A %B %P"
_OURS = b"# Loregate's git hook."


def arm(wiki: Wiki) -> None:
    """Install or update the hooks and the merge driver. Every worktree shares them."""
    require_recent_git()
    folder = hooks_path.claim(wiki)
    if read_optional(folder / _PROGRAM_COPY) != _PROGRAM.read_bytes():
        write_atomic(folder / _PROGRAM_COPY, _PROGRAM.read_bytes())
    for name, script in _SCRIPTS.items():
        hook, wanted = folder / name, _script(script)
        if read_optional(hook) != wanted or not os.access(hook, os.X_OK):
            _make_room(hook)
            write_atomic(hook, wanted, mode=0o755)
    git(wiki.root, "config", "merge.lore.driver", _MERGE_DRIVER)
    attributes.add(wiki)


def refresh(wiki: Wiki) -> None:
    """After an upgrade: bring the hooks up to date, but leave an unarmed wiki unarmed."""
    if wiki.git_dir and _runs_ours(hooks_path.active_folder(wiki) / "pre-commit"):
        arm(wiki)


def renew(wiki: Wiki) -> None:
    """Replace the pre-commit hook of another release, as after pulling an upgrade."""
    folder = hooks_path.active_folder(wiki)
    if _is_ours(folder / "pre-commit") and not _is_current(folder):
        arm(wiki)


def disarm(wiki: Wiki) -> None:
    """Remove the hooks, and put back what they replaced."""
    hooks_path.release(wiki)
    run_git(wiki.root, "config", "--remove-section", "merge.lore")
    attributes.remove(wiki)
    for name in _SCRIPTS:
        _restore(hooks_path.default_folder(wiki) / name)
    (hooks_path.default_folder(wiki) / _PROGRAM_COPY).unlink(missing_ok=True)


def is_armed(wiki: Wiki) -> bool:
    """Whether git runs our hooks, itself or through a later `pre-commit install`."""
    if wiki.git_dir is None:
        return False
    folder = hooks_path.active_folder(wiki)
    return all(_runs_ours(folder / name) for name in _SCRIPTS)


def sets_edits_aside(wiki: Wiki) -> bool:
    """Whether git's hook starts pre-commit or prek in the usual way, which can lose a save."""
    if wiki.git_dir is None:
        return False
    hook = hooks_path.active_folder(wiki) / "pre-commit"
    # `hook-impl` is that way, and the first release's script took it.
    return is_runner(hook) or (_is_ours(hook) and b"hook-impl" in hook.read_bytes())


def later_runners(wiki: Wiki) -> list[Path]:
    """Hooks that start pre-commit or prek at a later stage of a commit. They set edits aside."""
    if wiki.git_dir is None:
        return []
    folder = hooks_path.active_folder(wiki)
    hooks = [folder / f"{stage}{end}" for stage in _LATER_STAGES for end in ("", ".before-lore")]
    return [hook for hook in hooks if is_runner(hook)]


def is_current(wiki: Wiki) -> bool:
    """Whether the pre-commit hook and its program are this release's."""
    return _is_current(hooks_path.active_folder(wiki))


def _is_current(folder: Path) -> bool:
    wanted = {"pre-commit": _script("pre-commit.sh"), _PROGRAM_COPY: _PROGRAM.read_bytes()}
    return all(read_optional(folder / name) == data for name, data in wanted.items())


def _script(name: str) -> bytes:
    return Path(__file__).with_name(name).read_bytes()


def _runs_ours(hook: Path) -> bool:
    script = _beside(hook, "legacy") if is_runner(hook) else hook
    return _is_ours(script) and os.access(script, os.X_OK) and os.access(hook, os.X_OK)


def _make_room(hook: Path) -> None:
    if is_runner(hook):
        # Ours starts pre-commit itself, so this one would run every check a second time.
        if hook.name == "pre-commit":
            hook.rename(_beside(hook, "runner"))
        if _is_ours(_beside(hook, "legacy")):
            _beside(hook, "legacy").unlink()
    if not os.path.lexists(hook) or _is_ours(hook):
        return
    kept = _beside(hook, "before-lore")
    if os.path.lexists(kept) and read_optional(kept) != read_optional(hook):
        hint = f"Join the two in {kept}, delete {hook.name}, and run `lore install --git-only`."
        raise LoreError(f"{hook} and {kept.name} are both hooks of yours.", hint)
    hook.rename(kept)


def _restore(hook: Path) -> None:
    legacy = _beside(hook, "legacy")  # a runner calls this one first
    for ours in filter(_is_ours, (hook, legacy)):
        ours.unlink()
    for kept in filter(os.path.lexists, (_beside(hook, "runner"), _beside(hook, "before-lore"))):
        if not os.path.lexists(hook):
            kept.rename(hook)
        elif is_runner(kept):
            kept.unlink()
        elif is_runner(hook) and not os.path.lexists(legacy):
            kept.rename(legacy)


def _beside(hook: Path, suffix: str) -> Path:
    return hook.with_name(f"{hook.name}.{suffix}")


def _is_ours(hook: Path) -> bool:
    return _OURS in (read_optional(hook) or b"")
