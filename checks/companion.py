"""What the wiki holds for the agent's own folder can be put there."""

from collections.abc import Iterator

from loregate.agents.companion.files import COMPANION, EXTENSIONS, INSTRUCTIONS, name_of
from loregate.gate.check import Check, Finding, Rule, Scope
from vault.layout import is_hidden


def run(scope: Scope) -> Iterator[Finding]:
    """Yield what is wrong in companion/ and extensions/."""
    for path in scope.paths:
        if path.startswith(f"{COMPANION}/") and not is_hidden(path):
            yield from _companion_file(scope, path)
    touched = {path for path in (*scope.paths, *scope.removed) if path.startswith(f"{EXTENSIONS}/")}
    if touched:
        yield from _extensions(scope, touched)


def _companion_file(scope: Scope, path: str) -> Iterator[Finding]:
    from loregate.agents.companion.files import Fault, read_file
    from loregate.agents.companion.instructions import read_body
    from loregate.agents.companion.preferences import read_preferences

    if not (name := name_of(path)):
        hint = "Use CLAUDE.md and settings.json, in companion/ or companion/machines/NAME/."
        yield Finding(path, 1, "invalid-companion", "Nothing reads this file.", hint, "warning")
    else:
        try:
            read = read_body if name == INSTRUCTIONS else read_preferences
            read(path, read_file(scope.now, path))
        except Fault as fault:
            yield Finding(path, fault.line, "invalid-companion", fault.cause, fault.hint)


def _extensions(scope: Scope, touched: set[str]) -> Iterator[Finding]:
    from loregate.agents.companion.extensions import read_extensions, strays

    extensions = read_extensions(scope.now)
    faults = [fault for fault in strays(scope.now, extensions) if fault.path in touched]
    for each in extensions:
        if each.fault and touched & {each.manifest, *each.files.values()}:
            faults.append(each.fault)
    for fault in faults:
        yield Finding(fault.path, fault.line, "invalid-extension", fault.cause, fault.hint)


CHECK = Check(
    "schema",
    {
        "invalid-companion": Rule(
            "error", "A file in companion/ is unreadable, or holds Loregate's own blocks or hooks."
        ),
        "invalid-extension": Rule(
            "warning", "An extension cannot be mirrored, or its hook cannot be registered."
        ),
    },
    run,
)
