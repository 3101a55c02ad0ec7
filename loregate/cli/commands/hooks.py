"""The commands that agents and git call: `hook`, `check` and `merge-driver`.

They run on every prompt and every commit, so each imports only its own subject, and none argparse.
"""

import sys
from pathlib import Path

from loregate.cli.command import internal_command
from vault.errors import LoreError, UsageError
from vault.wiki import Wiki, find_wiki

_GIT_STAGES = ("post-commit", "post-merge")


@internal_command
def hook_command(words: list[str]) -> int:
    """Handle one event of an agent, with its payload on stdin.

      lore hook EVENT [--agent NAME] [--wiki DIR]

    `lore install` registers these. A hook always exits with 0, because to an agent 2 means "block".
    """
    from loregate.agents.hosts import DEFAULT_AGENT
    from loregate.agents.run_hook import is_switched_off

    if is_switched_off():
        return 0
    if "-h" in words or "--help" in words:
        print(hook_command.description)
        return 0
    event, options = _event_and_options(words)
    try:
        _dispatch(event, options.get("--agent", DEFAULT_AGENT), options.get("--wiki"))
    except (LoreError, OSError) as error:
        print(f"lore: {error}", file=sys.stderr)
    return 0


def _event_and_options(words: list[str]) -> tuple[str, dict[str, str]]:
    """Split the words into the event and the options, given as `--flag VALUE` or `--flag=VALUE`."""
    event = ""
    options = {}
    remaining = iter(words)
    for word in remaining:
        if word.startswith("--"):
            flag, is_joined, value = word.partition("=")
            options[flag] = value if is_joined else next(remaining, "")
        else:
            event = word
    return event, options


def _dispatch(event: str, agent: str, named: str | None) -> None:
    from loregate.agents.hosts import HOSTS, load_host
    from loregate.agents.run_hook import run_hook
    from loregate.sessions.notices import noting_failure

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
    from loregate.sessions.notices import noting_failure
    from vault.wiki import is_wiki

    if is_wiki(Path.cwd()):
        with noting_failure(wiki := Wiki(Path.cwd()), stage):
            renew(wiki)
            for line in refresh(wiki) if wiki.settings["hooks"]["enabled"] else ():
                warn(line)


@internal_command
def check_command(words: list[str]) -> int:
    """Run one commit hook's checks on what is staged.

    pre-commit calls this. To check the working tree, use `lore lint`.
    """
    from loregate.cli.output import finding_lines, print_lines
    from loregate.gate.check import HOOKS, errors
    from loregate.gate.staged import staged_findings

    if len(words) != 1 or words[0] not in HOOKS:
        usage = f"usage: lore check {'|'.join(HOOKS)}"
        raise UsageError(usage, "`lore lint` checks the working tree.")
    # Git runs hooks at the top of the repository being committed to, whatever $LORE_WIKI says.
    findings = staged_findings(Wiki(Path.cwd()), words[0])
    print_lines(finding_lines(findings))
    return 1 if errors(findings) else 0


@internal_command
def merge_driver_command(words: list[str]) -> int:
    """Merge a log, index.md or hot.md for a plain `git pull`.

    Git calls this with three temporary files and the path, and reads the result from the second
    file. A log keeps both sides' entries. Generated text stays as it was here, until the next
    change or sync brings it up to date.
    """
    from loregate.gate.catalogue import blank_regions
    from loregate.sync.texts import merge_versions, refilled
    from vault.git import run_git
    from vault.layout import is_log
    from vault.snapshot import committed

    if len(words) != 4:
        raise UsageError("usage: lore merge-driver BASE OURS THEIRS PATH", "Git calls this itself.")
    base, ours, theirs, path = words
    here = committed(Wiki(Path.cwd()))
    if is_log(path):
        old, own, other = (Path(file).read_bytes() for file in (base, ours, theirs))
        if (merged := merge_versions(path, old, own, other, [here])) is not None:
            Path(ours).write_bytes(merged)
            return 0
    for file in map(Path, (base, ours, theirs)):
        file.write_bytes(blank_regions(path, file.read_bytes(), [here]))
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    clashes = run_git(Path.cwd(), "merge-file", *labels, ours, base, theirs).returncode
    Path(ours).write_bytes(refilled(path, Path(ours).read_bytes(), here))
    return 1 if clashes else 0
