"""The commands that agents and git call: `hook`, `check` and `merge-driver`.

They run on every prompt and every commit, so each imports only its own subject, and none argparse.
"""

import sys
from pathlib import Path

from loregate.cli.command import internal_command
from vault.errors import LoreError, UsageError
from vault.wiki import Wiki


@internal_command
def hook_command(words: list[str]) -> int:
    """Handle one event of an agent, with its payload on stdin.

      lore hook EVENT [--agent NAME] [--wiki DIR]

    `lore install` registers these. A hook always exits with 0, because to an agent 2 means "block".
    """
    from loregate.agents.run_hook import handle_event, is_switched_off

    if is_switched_off():
        return 0
    if "-h" in words or "--help" in words:
        print(hook_command.description)
        return 0
    event, options = _event_and_options(words)
    try:
        if output := handle_event(event, options.get("--agent"), options.get("--wiki")):
            print(output)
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
    from loregate.sync.texts import merge_for_git

    if len(words) != 4:
        raise UsageError("usage: lore merge-driver BASE OURS THEIRS PATH", "Git calls this itself.")
    base, ours, theirs, path = words
    is_clean = merge_for_git(Wiki(Path.cwd()), path, Path(base), Path(ours), Path(theirs))
    return 0 if is_clean else 1
