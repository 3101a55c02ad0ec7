"""What `.loreignore` names is never committed."""

from collections.abc import Iterator
from shlex import quote

from loregate.gate.check import Check, Finding, Rule, Scope
from vault.layout import IGNORE_FILE


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each file in git that `.loreignore` names."""
    for path in scope.paths:
        if scope.is_lint and path not in scope.before.files:
            continue  # an ignored file that only lies in the folder is as it should be
        if path in scope.now.ignored and not path.startswith(".lore/"):
            hint = f"Take it out of git, keeping the file: git rm --cached -- {quote(path)}"
            message = f"{IGNORE_FILE} keeps this file out of history."
            yield Finding(path, 1, "ignored-path", message, hint)


CHECK = Check(
    "integrity",
    {"ignored-path": Rule("error", "A file that `.loreignore` names is staged or committed.")},
    run,
)
