"""Handle one event of an agent, with its payload on stdin.

  lore hook EVENT [--agent NAME] [--wiki DIR]

`lore install` registers these. A hook always exits with 0, because to an agent 2 means "block".
"""

import sys
from pathlib import Path

from loregate.agents.hosts import DEFAULT_AGENT, HOSTS, load_host
from loregate.agents.run_hook import is_switched_off, run_hook
from loregate.sessions.notices import noting_failure
from vault.errors import LoreError
from vault.wiki import Wiki, find_wiki, is_wiki

GROUP = None
_GIT_STAGES = ("post-commit", "post-merge")


def main(argv: list[str]) -> int:
    if is_switched_off():
        return 0
    if {"-h", "--help"} & set(argv):
        print(__doc__)
        return 0
    try:
        _dispatch(*_parse(argv))
    except (LoreError, OSError) as error:
        print(f"lore: {error}", file=sys.stderr)
    return 0


def _parse(argv: list[str]) -> tuple[str, str, str | None]:
    words, given = iter(argv), {}
    for word in words:
        if word.startswith("--"):
            flag, is_joined, value = word.partition("=")
            given[flag] = value if is_joined else next(words, "")
        else:
            given["event"] = word
    return given.get("event", ""), given.get("--agent", DEFAULT_AGENT), given.get("--wiki")


def _dispatch(event: str, agent: str, named: str | None) -> None:
    if event in _GIT_STAGES:
        return _after_git(event)
    wiki = find_wiki(named, from_cwd=False)
    hooks = load_host(agent).hooks if agent in HOSTS else None
    if event == "daily":
        from hooks import daily

        with noting_failure(wiki, event):
            daily.run(wiki)
    elif hooks is None or event not in hooks.events:
        raise LoreError(f"`{event}` is not an event of `{agent}`. Run `lore install`.")
    elif output := run_hook(wiki, hooks, event):
        print(output)
    return None


def _after_git(stage: str) -> None:
    """Git runs its hooks at the top of the repository, whatever $LORE_WIKI says."""
    from loregate.agents.install import refresh
    from loregate.cli.output import warn
    from loregate.gate.git_hooks import renew

    if is_wiki(Path.cwd()):
        with noting_failure(wiki := Wiki(Path.cwd()), stage):
            renew(wiki)
            for line in refresh(wiki) if wiki.settings["hooks"]["enabled"] else ():
                warn(line)
