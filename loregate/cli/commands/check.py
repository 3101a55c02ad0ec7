"""Run one commit hook's checks on what is staged.

pre-commit calls this. To check the working tree, use `lore lint`.
"""

from pathlib import Path

from loregate.cli.output import print_findings
from loregate.gate.check import HOOKS, errors
from loregate.gate.staged import staged_findings
from vault.errors import UsageError
from vault.wiki import Wiki

GROUP = None


def main(argv: list[str]) -> int:
    if len(argv) != 1 or argv[0] not in HOOKS:
        raise UsageError(
            f"usage: lore check {'|'.join(HOOKS)}", "`lore lint` checks the working tree."
        )
    # Git runs hooks at the top of the repository being committed to, whatever $LORE_WIKI says.
    findings = staged_findings(Wiki(Path.cwd()), argv[0])
    print_findings(findings)
    return 1 if errors(findings) else 0
