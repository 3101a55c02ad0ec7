"""Mark a quote in finished HTML, and a query's words in a snippet."""

import re
from typing import NamedTuple

import regex
from markupsafe import Markup, escape

from loregate.search.language import Analyzer
from vault.sentences import sentence_ends
from vault.text import clipped, one_line

# Two noncharacters, put around a quote before its text is rendered.
START, END = "\ufdd2", "\ufdd3"

WORD = regex.compile(r"(\w+)")  # unlike with `re`, a vowel sign or an accent is part of it

_SNIPPET_LENGTH = 220
_WORDS_NEAR = 8
_BLOCK_EDGE = re.compile(r"\n(?=\s*(?:\n|[-*+>|#]|\d+\.|\[\^))|^#+ .*\n", re.MULTILINE)
# Markdown's syntax, and what a snippet keeps of it.
_SYNTAX = (
    (r"(?<=\]:) *\[\[[^\[\]]*\]\]", ""),  # the link that opens a footnote
    (r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1"),  # a wikilink
    (r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1"),  # a Markdown link
    # A footnote's mark, bold, a highlight, code, a comment, a callout, a rule, an escape.
    (r"\[\^[^\[\]\s]+\]:?|\*\*|==|`+|<!--[^<>]*-->|\[![\w-]+\][+-]?|:?-{3,}:?|\\(?=\W)", ""),
    (r"(?m)^[ \t>]*(?:(?:#{1,6}|[-*+](?: \[.\])?) )?", ""),  # a quotation, a heading, an item
    (r"(?<!\w)\*(?=\w)|(?<=\S)\*(?!\w)", ""),  # italics
    (r"\|[\s|]*", " · "),  # a table's cells
)


def with_highlight(html: str) -> Markup | None:
    """Mark the text between START and END. None unless both are in the text, outside any tag."""
    pieces = re.split(r"(<[^<>]*>)", str(html))  # text and tags, by turns
    is_inside = False
    marks_seen = 0
    for index in range(0, len(pieces), 2):
        parts = []
        for part in re.split(f"([{START}{END}])", pieces[index]):
            if part in (START, END):
                is_inside = part == START
                marks_seen += 1
            elif is_inside and part.strip():
                parts.append(f'<mark class="quote">{part}</mark>')
            else:
                parts.append(part)
        pieces[index] = "".join(parts)
    return Markup("".join(pieces)) if marks_seen == 2 else None


def unmarked(text: str) -> str:
    """Return a text without the marks of a quote that begins or ends in it."""
    return text.replace(START, "").replace(END, "")


def plain(markdown: str) -> str:
    """Return a line or two of Markdown roughly as it reads. It is only fit for snippets."""
    for pattern, kept in _SYNTAX:
        markdown = re.sub(pattern, kept, markdown[:2000])
    return one_line(markdown).strip("· ")


def sentence(markdown: str, offset: int) -> str:
    """Return the sentence at an offset, or the line of a list or a table, as plain text."""
    start, end = max(offset - _SNIPPET_LENGTH, 0), offset + _SNIPPET_LENGTH
    edges = [edge.end() for edge in _BLOCK_EDGE.finditer(markdown, start, end)]
    edges += sentence_ends(markdown, start, end)
    start = max((edge for edge in edges if edge <= offset), default=start)
    end = min((edge for edge in edges if edge > offset), default=end)
    return plain(markdown[start:end])


class Snippet(NamedTuple):
    """The part of a passage that a hit shows, and the words by which its page finds that place."""

    html: Markup
    marked: list[str]
    near: list[str]  # the words from the first marked one on


def snippet(markdown: str, terms: set[str], analyzer: Analyzer) -> Snippet:
    """Return the text around the first word that has one of the terms, with all such marked."""

    def matches(word: str) -> bool:
        return not terms.isdisjoint(analyzer.terms(word).split())

    text = plain(markdown)
    first = next((word.start() for word in WORD.finditer(text) if matches(word[0])), 0)
    # Begin a little before that word, or earlier if the text ends too soon to fill the snippet.
    near = max(min(first - 50, len(text) - _SNIPPET_LENGTH), 0)
    start = text.rfind(" ", 0, near) + 1
    html = Markup("…" if start else "")
    for piece in WORD.split(clipped(text[start:], _SNIPPET_LENGTH)):
        html += Markup("<mark>{}</mark>").format(piece) if matches(piece) else escape(piece)
    marked = list(dict.fromkeys(filter(matches, WORD.findall(text))))
    return Snippet(html, marked, WORD.findall(text[first:])[:_WORDS_NEAR])
