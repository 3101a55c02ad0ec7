"""Run pre-commit on what is staged, and leave the working tree alone.

Left to itself, pre-commit takes unstaged edits out of the working tree while its hooks run, and
fails a hook when any tracked file is saved meanwhile. Here it does neither.

    pre_commit_runner.py --git-hook   for `git commit`: the configured hooks, and the four checks
    pre_commit_runner.py FILE...      for lore's own commits: the configured hooks, on these files

A copy of this file lies beside the git hooks, which also serve checkouts of other releases. So it
imports nothing of Loregate's. The parts of pre-commit that it replaces are the pinned version's.
"""

import contextlib
import fcntl
import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from identify.identify import tags_from_filename, tags_from_path
from pre_commit.commands import run as pre_commit_run
from pre_commit.main import main as pre_commit_main

_CONFIG = Path(".pre-commit-config.yaml")
_CHECKS = ("schema", "feedback-gate", "managed-block", "integrity")
_NO_FILE = ".git/no-file"  # given no name at all, pre-commit would set edits aside
_NEEDLESS_NOTES = {f"- hook id: {check}" for check in _CHECKS}
_print_note = pre_commit_run._subtle_line


def git_hook() -> bool:
    """Run every hook, so that one try shows every fault. Return whether all passed."""
    with _announcing_commit():
        results = []
        staged = _staged()
        # A wiki that kept a configuration of its own, or has none, is checked all the same.
        if not _CONFIG.is_file() or b".lore/lore check" not in _CONFIG.read_bytes():
            results.append(_run_checks())
        if _CONFIG.is_file():
            results.append(run_hooks(path for path, about in staged.items() if about[-1] != "D"))
        # Git commits what is staged when we return, which a `git add` may have changed.
        if all(results) and _staged() != staged:
            results.append(_run_checks())
        return all(results)


def run_hooks(files: Iterable[str]) -> bool:
    """Run the configuration's hooks on these staged files. True if all pass."""
    replaced = {
        "Classifier": _StagedFiles,
        "languages": {name: _Language(each) for name, each in pre_commit_run.languages.items()},
        "_get_diff": lambda: b"",  # `_Language` tells a formatter's change from an editor's
        "_subtle_line": _print_useful_note,
    }
    vars(pre_commit_run).update(replaced)
    names = [f"./{path}" for path in files]  # so that none is taken for an option
    return bool(pre_commit_main(["run", "--files", _NO_FILE, *names]) == 0)


class _StagedFiles(pre_commit_run.Classifier):  # type: ignore[misc]
    """The files that hooks choose from. A staged file counts even if it has left the disk."""

    def __init__(self, filenames: Iterable[str]) -> None:
        self.filenames = [name for name in filenames if name != _NO_FILE]

    def _types_for_file(self, filename: str) -> set[str]:
        return _file_types(filename)


@functools.cache
def _file_types(path: str) -> set[str]:
    """Return pre-commit's tags for a file, by its name alone if it is not on disk."""
    try:
        return tags_from_path(path)
    except (OSError, ValueError):
        return {"file", *tags_from_filename(path)}


class _Language:
    """One of pre-commit's hook languages, whose hooks judge the staged text of their files."""

    def __init__(self, language: Any) -> None:
        self._language = language
        self.in_env = language.in_env

    def run_hook(
        self, prefix: Any, entry: str, args: Sequence[str], files: Sequence[str], **options: Any
    ) -> tuple[int, bytes]:
        """Run one hook, and return its exit status and its output."""
        run = functools.partial(self._language.run_hook, prefix, entry, args, **options)
        edited = _edited(files)
        result = _run_with_copies(run, files, edited)
        if changed := _edited(files) - edited:
            # A formatter did that, or an editor. Only a formatter will change a copy as well.
            result = _run_with_copies(run, files, edited | changed)
        return result


def _run_with_copies(run: Any, files: Sequence[str], edited: set[str]) -> tuple[int, bytes]:
    """Run a hook. In place of each `edited` file, it gets a copy of what is staged."""
    if not edited:
        code, output = run(files)
        return code, output
    with tempfile.TemporaryDirectory(prefix="staged-", dir=_state_folder()) as folder:
        prefix = f"{os.path.relpath(folder)}/"
        names = os.fsencode("".join(f"{path}\0" for path in edited))
        _git("checkout-index", f"--prefix={prefix}", "-z", "--stdin", stdin=names)
        before = {path: _content(prefix + path) for path in edited}
        code, output = run([prefix + path if path in edited else path for path in files])
        rewritten = sorted(path for path in edited if _content(prefix + path) != before[path])
    output = output.replace(os.fsencode(prefix), b"")
    for path in rewritten:
        advice = "Stage the file as it is now, and commit again."
        output += os.fsencode(f"\n{path}: this hook rewrites what is staged. {advice}")
    if rewritten and not code:
        code = 1
    return code, output


def _content(path: str) -> bytes | None:
    return Path(path).read_bytes() if os.path.isfile(path) else None


def _edited(files: Sequence[str]) -> set[str]:
    """Return the files that differ on disk from what is staged."""
    if not files:
        return set()
    return set(_git("ls-files", "-z", "--modified").split("\0")).intersection(files)


def _print_useful_note(note: str, use_color: bool) -> None:
    """Print a note on a hook, but not the two lines that `verbose` adds to each of ours."""
    if note not in _NEEDLESS_NOTES and not note.startswith("- duration:"):
        _print_note(note, use_color)


def _run_checks() -> bool:
    """Run the four checks without pre-commit. The variable lets the first do the work of all."""
    env = {**os.environ, "PRE_COMMIT": "1"}
    codes = [subprocess.call([".lore/lore", "check", check], env=env) for check in _CHECKS]
    return not any(codes)


def _staged() -> dict[str, str]:
    """Return each staged path with git's record of its change, which ends in a letter like D."""
    options = ("--cached", "--raw", "--no-abbrev", "--no-renames", "--no-color", "-z")
    words = _git("diff", *options).split("\0")[:-1]
    return dict(zip(words[1::2], words[::2], strict=True))


@contextlib.contextmanager
def _announcing_commit() -> Iterator[None]:
    """Hold the lock that asks lore not to move the branch, which would fail this commit."""
    with open(_state_folder() / "commit.lock", "ab") as lock:
        with contextlib.suppress(OSError):  # some network disks have no locks
            fcntl.flock(lock, fcntl.LOCK_SH)
        yield


@functools.cache
def _state_folder() -> Path:
    git_dir = ".git" if os.path.isdir(".git") else _git("rev-parse", "--git-dir").rstrip("\n")
    folder = Path(git_dir, "lore")
    folder.mkdir(exist_ok=True)
    return folder


def _git(*args: str, stdin: bytes = b"") -> str:
    """Run git on the index that the commit is made from, which GIT_INDEX_FILE may name."""
    result = subprocess.run(["git", *args], input=stdin, stdout=subprocess.PIPE)
    if result.returncode:
        sys.exit(f"lore: the hooks cannot run, because git {args[0]} failed.")
    return os.fsdecode(result.stdout)


def main(argv: list[str]) -> int:
    """Run the hooks as the module describes, and return the exit status."""
    try:
        passed = git_hook() if argv == ["--git-hook"] else run_hooks(argv)
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        sys.exit(f"lore: the hooks cannot run: {error}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
