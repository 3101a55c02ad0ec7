"""Nobody has edited our blocks in the agents' files, where the edit would never reach the wiki."""

from collections.abc import Iterator

from loregate.gate.check import Check, Finding, Rule, Scope
from loregate.rules.blocks import find_blocks, read_lines
from loregate.rules.rulebook import rulebook_of
from loregate.rules.targets import Destinations, files_with, find_targets
from vault.layout import is_feedback
from vault.text import Text

RULE = "manual-edit"


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each conflict in an agent's file."""
    settings, problems = scope.now.checked_settings
    if problems or not settings["wiki"]["id"]:  # the schema hook reports that
        return
    files = files_with(Destinations(), ":FEEDBACK-SYNC:")
    # Nearly every commit stops here, before any rule is read.
    if not (suspects := {path: text for path, text in files if _looks_wrong(text)}):
        return
    from loregate.rules.conflicts import REMEDY
    from loregate.rules.plan import plan_target

    severity = "error" if any(map(is_feedback, scope.changed)) else "warning"
    book = rulebook_of(scope.now)
    for target in find_targets(book, Destinations()):
        for conflict in plan_target(book, target, suspects.get(target.path, Text(""))).conflicts:
            hint = f"{conflict.diff}\n{REMEDY}"
            yield Finding(conflict.path, conflict.line, RULE, conflict.message, hint, severity)


def _looks_wrong(text: Text) -> bool:
    """Return whether a file has a block that is doubled, edited or unpaired."""
    blocks = list(find_blocks(read_lines(text.content)))
    distinct = {(block.family, block.wiki, block.source) for block in blocks}
    return len(distinct) < len(blocks) or any(block.flaw for block in blocks)


CHECK = Check(
    "managed-block",
    {
        RULE: Rule(
            "error",
            "CONFLICT_MANUAL_EDIT: a block in an agent's file is edited, unpaired or doubled. "
            "Only a warning when the change touches no feedback page.",
        )
    },
    run,
    external=True,
)
