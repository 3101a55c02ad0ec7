"""Find and mask credentials. One scan serves both, so whatever is masked scans clean.

There are three ways to find one: by a vendor's prefix (`vendors`), by a form or place of its own
(`table`), and by the name before it (`named`). Each asks `values` whether what it found is real.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from vault.invisible import without_invisible
from vault.secrets.named import named_credentials
from vault.secrets.table import KINDS
from vault.secrets.vendors import Span, known_keys, other_keys
from vault.text import digest


class Secret(NamedTuple):
    """Where a credential is. It never holds the credential itself."""

    kind: str
    line: int
    fingerprint: str
    start: int
    end: int

    def message(self, what: str = "This") -> str:
        """Return a sentence that reports it. `what` is the subject."""
        return f"{what} looks like a credential ({self.kind}, fingerprint {self.fingerprint})."


def scan(text: str, allowed: Collection[str] = ()) -> list[Secret]:
    """Return the credentials in the text, in order, less those whose fingerprint is allowed."""
    visible, original_offset = without_invisible(text, markdown=True)
    found = []
    line = 1
    counted = 0
    for start, end, kind in _merged(_spans(visible)):
        line += visible.count("\n", counted, start)
        counted = start
        mark = fingerprint(visible[start:end])
        if mark not in allowed:
            span = original_offset(start), original_offset(end - 1) + 1
            found.append(Secret(kind, line, mark, *span))
    return found


def mask(text: str, allowed: Collection[str] = ()) -> str:
    """Replace each credential by `REDACTED(kind)`, which is inert in any format."""
    # A replacement can expose a neighbour that was glued to it, so go on until none is left.
    while found := scan(text, allowed):
        pieces = []
        position = 0
        for secret in found:
            pieces += [text[position : secret.start], f"REDACTED({secret.kind})"]
            position = secret.end
        text = "".join(pieces) + text[position:]
    return text


def fingerprint(value: str) -> str:
    """Return a name for a value that stays the same when it moves, or its line ends change."""
    return digest("".join(value.split()), 16)


def _spans(text: str) -> Iterator[Span]:
    """Yield where credentials are. The more specific ways to find one come first, and name it."""
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    yield from known_keys(text)
    for kind in KINDS:
        if any(keyword in lowered for keyword in kind.keywords):
            yield from ((start, end, kind.name) for start, end in kind.find(text))
    yield from named_credentials(text, lowered)
    yield from other_keys(text)


def _merged(spans: Iterator[Span]) -> list[Span]:
    """Join overlapping spans. The sort is stable, so the first to be found settles the kind."""
    merged: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            first, last, first_kind = merged[-1]
            merged[-1] = first, max(last, end), first_kind
        else:
            merged.append((start, end, kind))
    return merged
