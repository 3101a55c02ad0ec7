"""Someone's words, written into a page so that they stay words."""

import re

from vault.text import one_line

_MARKUP = (
    r"[\\`*\[\]<|$]"  # anywhere
    r"|(?<![^\W_])_|_(?![^\W_])"  # emphasis, but not snake_case
    r"|(?<!\S)[#^]"  # a heading, a tag or a block's id
    r"|(?<=%)%|(?<==)=|(?<=~)~"  # a comment, a highlight or a strike
    r"|&(?=#?\w+;)"  # an entity
    r"|^[>+-]"  # a quotation or a list
)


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
