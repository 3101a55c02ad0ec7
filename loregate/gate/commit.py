"""Make an automatic commit. It passes the gate and the user's own hooks, and sets no edit aside."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from loregate.gate.check import HOOKS, errors
from loregate.gate.engine import gate
from loregate.gate.history import (
    DraftTree,
    TreeEntries,
    TreeEntry,
    differences,
    moving_branch,
    require_movable_branch,
    with_entries,
)
from vault.environment import python_command
from vault.errors import LoreError
from vault.files import read_optional
from vault.git import git_environment, git_line
from vault.processes import run_bounded
from vault.secrets import mask
from vault.snapshot import commit_id, committed, working_tree
from vault.text import text_of
from vault.wiki import Wiki

CONFIG_FILE = ".pre-commit-config.yaml"
HOOK_SECONDS = 100  # less than other writers wait for the wiki's lock
_FILES_PER_RUN = 500
_SHOWN_CHARACTERS = 2000


class HookRefused(LoreError):
    """One of the user's own hooks failed."""


def commit_paths(wiki: Wiki, paths: Iterable[str], message: str) -> str | None:
    """Commit these paths as they are on disk, and nothing else.

    Return the commit, or None if none of them has changed.
    """
    with wiki.lock():
        require_movable_branch(wiki)
        head = commit_id(wiki)
        before = committed(wiki, head)
        known = (before.files.keys() | working_tree(wiki).files.keys()) & set(paths)
        entries = as_on_disk(wiki, head, known)
        try:
            satisfy_user_hooks(wiki, head, entries)
        except HookRefused:  # a formatter fails once, having mended the files
            entries = as_on_disk(wiki, head, known)
            satisfy_user_hooks(wiki, head, entries)
        if not entries:
            return None
        if refusals := errors(gate(before, with_entries(before, entries), HOOKS)):
            raise LoreError("\n".join(["The commit was refused.", *map(str, refusals)]))
        return commit_entries(wiki, head, entries, message)


def as_on_disk(wiki: Wiki, head: str | None, paths: Iterable[str]) -> dict[str, TreeEntry | None]:
    """Store the paths in git, and return those that differ from `head`.

    What is then checked is what is committed, whatever happens on disk meanwhile.
    """
    tree = DraftTree(wiki, head).take_from_disk(paths).tree()
    return {path: change.new for path, change in differences(wiki, head, tree).items()}


def satisfy_user_hooks(wiki: Wiki, head: str | None, entries: TreeEntries) -> None:
    """Run the user's own hooks, if any, on a commit of `entries`. Raise if one refuses."""
    if entries and has_user_hooks(wiki):
        written = [path for path, entry in entries.items() if entry]
        run_user_hooks(wiki, DraftTree(wiki, head).put(entries), written)


def commit_entries(wiki: Wiki, head: str | None, entries: TreeEntries, message: str) -> str:
    """Commit entries that have passed the checks, and return the commit."""
    commit = DraftTree(wiki, head).put(entries).commit(message, head)
    with moving_branch(wiki, head, commit, entries):
        return commit


def run_user_hooks(wiki: Wiki, draft: DraftTree, paths: list[str]) -> None:
    """Run the user's hooks as git would for a commit of `draft`, which changes `paths`."""
    skipped = ",".join([*HOOKS, os.environ.get("SKIP", "")])
    for command in _hook_commands(wiki, paths):
        _run_hook(wiki, command, {**draft.env, "SKIP": skipped, "PRE_COMMIT_COLOR": "never"})


def has_user_hooks(wiki: Wiki) -> bool:
    """Return whether a commit runs any hook but our four checks."""
    return any(_hook_commands(wiki, []))


def _hook_commands(wiki: Wiki, paths: list[str]) -> Iterator[list[str]]:
    """Yield the commands that run the user's hooks on `paths`."""
    if os.access(script := _earlier_script(wiki), os.X_OK):
        yield [str(script)]
    if _config_has_other_hooks(wiki):
        names = [f"./{path}" for path in paths]
        # Once at least: a hook may be `always_run`.
        for start in range(0, max(len(names), 1), _FILES_PER_RUN):
            files = names[start : start + _FILES_PER_RUN]
            yield python_command("loregate.gate.pre_commit_runner", *files)


def _earlier_script(wiki: Wiki) -> Path:
    """Return the git hook that the user had before ours was installed."""
    folder = git_line(wiki.root, "rev-parse", "--git-path", "hooks") or ".git/hooks"
    return wiki.root / folder / "pre-commit.before-lore"


def _config_has_other_hooks(wiki: Wiki) -> bool:
    """Return whether pre-commit's configuration may name hooks that are not ours.

    It errs towards yes: pre-commit itself is the judge of its configuration.
    """
    text = text_of(read_optional(wiki.root / CONFIG_FILE))
    named = re.findall(r"""\bid["']?[ \t]*:[ \t]*([^\s,}]*)""", re.sub(r"(?m)^[ \t]*#.*", "", text))
    return any(name.strip("\"'") not in HOOKS for name in named)


def _run_hook(wiki: Wiki, command: list[str], env: Mapping[str, str]) -> None:
    """Run one of `_hook_commands`, and raise with its output if it fails."""
    env = {**git_environment(), **env}
    try:
        result = run_bounded(command, wiki.root, env, HOOK_SECONDS, stderr=subprocess.STDOUT)
    except subprocess.TimeoutExpired:
        hint = "Run `git commit` by hand once: a hook may need time to install itself."
        raise LoreError(f"Your commit hooks took more than {HOOK_SECONDS} s.", hint) from None
    if result.returncode:
        output = result.stdout.decode(errors="replace")
        lines = (line for line in output.splitlines() if not line.endswith(("Skipped", "Passed")))
        said = mask("\n".join(filter(None, lines)))[-_SHOWN_CHARACTERS:]
        raise HookRefused("A commit hook of yours refused it.", said)
