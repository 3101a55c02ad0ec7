"""The commit hooks that the user added, run for an automatic commit."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from actions.environment import python_command
from actions.history.trees import Draft
from actions.processes import run_bounded
from checks.engine.model import HOOKS
from vault.errors import LoreError
from vault.files import read_optional
from vault.git import git_environment, git_line
from vault.secrets import mask
from vault.text import decode
from vault.wiki import Wiki

CONFIG_FILE = ".pre-commit-config.yaml"
HOOK_SECONDS = 100  # less than other writers wait for the wiki's lock
_FILES_PER_RUN = 500
_SHOWN_CHARACTERS = 2000


class HookRefused(LoreError):
    """One of the user's own hooks failed."""


def run_user_hooks(wiki: Wiki, draft: Draft, paths: list[str]) -> None:
    """Run them as git would for a commit of `draft`, whose changed files are `paths`."""
    skipped = ",".join([*HOOKS, os.environ.get("SKIP", "")])
    for command in _commands(wiki, paths):
        _run(wiki, command, {**draft.env, "SKIP": skipped, "PRE_COMMIT_COLOR": "never"})


def has_user_hooks(wiki: Wiki) -> bool:
    return any(_commands(wiki, []))


def _commands(wiki: Wiki, paths: list[str]) -> Iterator[list[str]]:
    if os.access(script := _earlier_script(wiki), os.X_OK):
        yield [str(script)]
    if _config_has_more(wiki):
        names = [f"./{path}" for path in paths]
        # Once at least: a hook may be `always_run`.
        for start in range(0, max(len(names), 1), _FILES_PER_RUN):
            files = names[start : start + _FILES_PER_RUN]
            yield python_command("actions.history.pre_commit_runner", *files)


def _earlier_script(wiki: Wiki) -> Path:
    """The git hook that the user had before the wiki was armed."""
    folder = git_line(wiki.root, "rev-parse", "--git-path", "hooks") or ".git/hooks"
    return wiki.root / folder / "pre-commit.before-lore"


def _config_has_more(wiki: Wiki) -> bool:
    """Errs towards yes: pre-commit itself is the judge of its configuration."""
    text = decode(read_optional(wiki.root / CONFIG_FILE) or b"").readable
    named = re.findall(r"""\bid["']?[ \t]*:[ \t]*([^\s,}]*)""", re.sub(r"(?m)^[ \t]*#.*", "", text))
    return any(name.strip("\"'") not in HOOKS for name in named)


def _run(wiki: Wiki, command: list[str], env: Mapping[str, str]) -> None:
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
