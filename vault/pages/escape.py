"""Turn someone's words into inert Markdown, or into a file name."""

import re
import unicodedata
import zlib
from collections.abc import Iterable

from vault.layout import is_instructions
from vault.text import fold, one_line

_MARKUP = (
    r"[\\`*\[\]<|$]"  # anywhere
    r"|(?<![^\W_])_|_(?![^\W_])"  # emphasis, but not snake_case
    r"|(?<!\S)[#^]"  # a heading, a tag or a block's id
    r"|(?<=%)%|(?<==)=|(?<=~)~"  # a comment, a highlight or a strike
    r"|&(?=#?\w+;)"  # an entity
    r"|^[>+-]"  # a quotation or a list
)
MAX_SLUG_BYTES = 120


def as_text(words: object) -> str:
    """One line that Markdown shows as it was typed, in a heading or a table cell too."""
    return re.sub(_MARKUP, r"\\\g<0>", one_line(words))


def link_label(title: str) -> str:
    """A title as a wikilink's alias, where a backslash would show: markup is dropped instead."""
    return one_line(re.sub(r"[\[\]|`<>\\]|%{2,}", " ", title))


def as_code(text: str) -> str:
    """A code span on one line, which no backtick in the text can end."""
    text = re.sub(r"[\r\n]+", " ", text)
    if "`" not in text:
        return f"`{text}`"
    fence = max(re.findall("`+", text), key=len) + "`"
    return f"{fence} {text} {fence}"


def slugify(title: str) -> str:
    """Lower-case words joined by hyphens. Letters and marks of every script are kept."""
    normal = unicodedata.normalize("NFKC", title).lower().replace("'", "").replace("’", "")
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in normal).split()
    slug = "-".join(words).encode()[:MAX_SLUG_BYTES].decode(errors="ignore").strip("-")
    return slug or f"untitled-{zlib.crc32(title.encode(errors='replace')):08x}"


def unused_path(stem: str, suffix: str, taken: Iterable[str]) -> str:
    """`stem + suffix`, numbered if need be. Names that macOS could not tell apart are taken.

    So are those of an agent's instructions: a page titled "Claude" must not become a CLAUDE.md.
    """
    folded = {fold(path) for path in taken}
    path = stem + suffix
    number = 1
    while fold(path) in folded or is_instructions(path):
        number += 1
        path = f"{stem}-{number}{suffix}"
    return path
