"""No credential enters history in any text file, and no rule hides text from its reader."""

from collections.abc import Iterator

from loregate.gate.check import Check, Finding, Rule, Scope
from loregate.rules.rule import hidden_character
from vault.layout import SETTINGS_FILE, is_feedback
from vault.secrets import Secret, scan
from vault.text import decode, with_newlines

_SNIFFED_BYTES = 8000
_TEXT_BYTES = b"\0\t\n\f\r\x1b" + bytes(range(32, 256))


def run(scope: Scope) -> Iterator[Finding]:
    """Yield the secrets in files' texts and names, and the hidden characters in rules."""
    allowed = scope.now.settings["secrets"]["allow"]
    unread = {path for path in scope.now.large_files(scope.paths) if _needs_no_scan(scope, path)}
    for path, data in scope.now.read_many(path for path in scope.paths if path not in unread):
        yield from (_finding(path, secret) for secret in scan(_text_of(data), allowed))
    for path in scope.paths:
        yield from (_finding(path, secret, "Its name") for secret in scan(path, allowed))
    for path in filter(scope.now.is_page, filter(is_feedback, scope.paths)):
        if problem := hidden_character(scope.now, path):
            yield Finding.of(path, problem)


def _needs_no_scan(scope: Scope, path: str) -> bool:
    """Return whether a file over the size limit is binary, or is refused in any case."""
    is_limited = scope.now.settings["severity"].get("file-too-large", "error") == "error"
    is_refused = is_limited and scope.origin(path) is None
    return is_refused or _is_binary(scope.now.start_of_large(path, _SNIFFED_BYTES))


def _text_of(data: bytes) -> str:
    """Return a file's text, or nothing if it is binary."""
    if _is_binary(data[:_SNIFFED_BYTES]):
        return ""
    return with_newlines(decode(data).content.replace("\0", ""))


def _is_binary(head: bytes) -> bool:
    """Return whether a file that starts so is binary. UTF-16 with no mark has NULs too."""
    is_odd = len(head.translate(None, _TEXT_BYTES)) > len(head) // 50
    return b"\0" in head and is_odd and not decode(head[:2]).mark


def _finding(path: str, secret: Secret, what: str = "This") -> Finding:
    hint = (
        "Take it out, and revoke it if it has ever left this machine. If it is harmless, add\n"
        f'`allow = ["{secret.fingerprint}"]` under `[secrets]` in {SETTINGS_FILE}.'
    )
    return Finding(path, secret.line, "secret", secret.message(what), hint)


CHECK = Check(
    "integrity",
    {
        "secret": Rule("error", "A text file holds a key, a token or a password."),
        "invisible-character": Rule(
            "error", "A rule holds an invisible or direction-changing character."
        ),
    },
    run,
    per_file=True,
)
