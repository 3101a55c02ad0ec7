"""Find where a text's front matter ends and its body begins, without reading any YAML."""

import re
from typing import NamedTuple

from vault.text import text_of, with_text

MAX_FRONT_MATTER = 64 * 1024

_OPENING = re.compile(r"(?:[ \t]*[\r\n])*---[ \t]*(?:\r\n|\r|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?:\r\n|\r|\n|\Z)")


class FrontMatterSpan(NamedTuple):
    """Where front matter lies: the YAML is `text[start:end]`. Left open, it spans nothing."""

    start: int
    end: int
    body_start: int

    @property
    def is_closed(self) -> bool:
        """Whether a closing line was found."""
        return self.body_start > self.start

    @property
    def is_too_long(self) -> bool:
        """Whether it is more than a page may have."""
        return self.end - self.start > MAX_FRONT_MATTER


def find_front_matter(text: str) -> FrontMatterSpan | None:
    """Return where the front matter lies, or None if there is none. Blank lines may precede it."""
    opening = _OPENING.match(text)
    if not opening:
        return None
    start = opening.end()
    closing = _CLOSING.search(text, start)
    if not closing:
        return FrontMatterSpan(start, start, start)
    return FrontMatterSpan(start, closing.start(), closing.end())


def body_start(text: str) -> int:
    """Return the offset of a page's body. Front matter that is open or too long counts as body."""
    span = find_front_matter(text)
    if span is None:
        return 0
    return span.start if span.is_too_long else span.body_start


def body_of(data: bytes | None, *, keep_invalid: bool = False) -> str:
    """Return what follows a page's front matter, as `text_of` gives it."""
    text = text_of(data, keep_invalid=keep_invalid)
    return text[body_start(text) :]


def with_body(data: bytes, body: str) -> bytes:
    """Return a page with another body, as `with_text` writes it."""
    text = text_of(data)
    return with_text(data, text[: body_start(text)] + body)
