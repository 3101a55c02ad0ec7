"""What the wiki holds for the agent's own folder can be put there."""

from collections.abc import Iterator

from loregate.agents.companion.files import COMPANION, EXTENSIONS, INSTRUCTIONS, name_of, read_file
from loregate.gate.check import Check, Finding, Rule, Scope
from vault.errors import ProblemError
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
    # These load much of the agents' code, and few commits touch companion/.
    from loregate.agents.companion.instructions_file import read_instructions
    from loregate.agents.companion.preferences import read_preferences

    name = name_of(path)
    if not name:
        hint = "Use CLAUDE.md and settings.json, in companion/ or companion/machines/NAME/."
        yield Finding(path, 1, "invalid-companion", "Nothing reads this file.", hint, "warning")
        return
    read = read_instructions if name == INSTRUCTIONS else read_preferences
    try:
        read(path, read_file(scope.now, path))
    except ProblemError as error:
        yield _finding(error, "invalid-companion")


def _extensions(scope: Scope, touched: set[str]) -> Iterator[Finding]:
    # This loads the manifest's schema, and few commits touch extensions/.
    from loregate.agents.companion.extensions import read_extensions, unmirrored_files

    extensions = read_extensions(scope.now)
    for error in unmirrored_files(scope.now, extensions):
        if error.path in touched:
            yield _finding(error, "invalid-extension")
    for extension in extensions:
        if extension.error and touched & {extension.manifest, *extension.files.values()}:
            yield _finding(extension.error, "invalid-extension")


def _finding(error: ProblemError, rule: str) -> Finding:
    return Finding(error.path, error.problem.line, rule, error.problem.message, error.hint)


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
