"""Mark a quote in finished HTML, and a query's words in a snippet."""

import re

from markupsafe import Markup, escape

from loregate.search.language import Analyzer
from vault.text import one_line

START, END = "\ufdd2", "\ufdd3"

_SNIPPET = 220
_SENTENCE_EDGE = re.compile(
    r"(?<=[.!?])(?:\[\^\w+\])*\s+(?=[A-Z\[*])|(?<=。)|\n(?=\s*(?:\n|[-*+>|#]|\d+\.|\[\^))"
)
_SYNTAX = (
    (r"(?<=\]:) *\[\[[^\[\]]*\]\]", ""),
    (r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1"),
    (r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1"),
    (r"\[\^[^\[\]\s]+\]:?|\*\*|==|`+|<!--[^<>]*-->|\[![\w-]+\]|:?-{3,}:?|\\(?=\W)", ""),
    (r"(?m)^[ \t>]*(?:#{1,6}|[-*+](?: \[.\])?|>) ", ""),
    (r"(?<!\w)\*(?=\w)|(?<=\S)\*(?!\w)", ""),
    (r"\|[\s|]*", " · "),
)


def with_highlight(html: str) -> Markup | None:
    """Wrap the text between START and END, piece by piece. None if either is not in the text."""
    pieces, inside, edges = re.split(r"(<[^<>]*>)", str(html)), False, 0
    for at in range(0, len(pieces), 2):
        parts = []
        for part in re.split(f"([{START}{END}])", pieces[at]):
            if part in (START, END):
                inside, edges = part == START, edges + 1
            else:
                parts.append(
                    f'<mark class="quote">{part}</mark>' if inside and part.strip() else part
                )
        pieces[at] = "".join(parts)
    return Markup("".join(pieces)) if edges == 2 else None


def plain(markdown: str) -> str:
    """A line or two of Markdown, roughly as it reads. Only for snippets."""
    for pattern, kept in _SYNTAX:
        markdown = re.sub(pattern, kept, markdown[:2000])
    return one_line(markdown).strip("· ")


def sentence(markdown: str, offset: int) -> str:
    """The plain sentence, or the line of a list or a table, that has this offset."""
    start, end = max(offset - _SNIPPET, 0), offset + _SNIPPET
    for edge in _SENTENCE_EDGE.finditer(markdown, start, end):
        if edge.end() > offset:
            end = edge.start() if edge.start() >= offset else edge.end()
            break
        start = edge.end()
    return plain(markdown[start:end])


def snippet(markdown: str, terms: set[str], analyzer: Analyzer) -> Markup:
    """The stretch around the first word that has one of the terms, with all such words marked."""

    def matches(word: str) -> bool:
        return not terms.isdisjoint(analyzer.terms(word).split())

    text = plain(markdown)
    first = next((it.start() for it in re.finditer(r"\w+", text) if matches(it[0])), 0)
    start = text.rfind(" ", 0, max(min(first - 50, len(text) - _SNIPPET), 0)) + 1
    text = "…" * bool(start) + shortened(text[start:])
    words = re.split(r"(\w+)", text)
    return Markup().join(
        Markup("<mark>%s</mark>") % it if matches(it) else escape(it) for it in words
    )


def shortened(text: str, size: int = _SNIPPET) -> str:
    return text if len(text) <= size else (text[:size].rpartition(" ")[0] or text[:size]) + "…"
