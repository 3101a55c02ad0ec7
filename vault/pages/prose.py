"""Tell a page's prose from its code, comments, formulas and generated regions.

What is not prose is overwritten in place, so that offsets and line numbers still hold. Formulas are
only listed: they hold no links or headings, but a quote or a merge marker in one still counts.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from vault.pages.code_citations import ADDRESS, quotes_after
from vault.pages.page import LOGSEQ, OBSIDIAN
from vault.regions import find_regions
from vault.text import LineFinder

HIDDEN = "\0"

Span = tuple[int, int]

# Without one of these there is no code block or table, and no need to load a Markdown parser.
_BLOCK_SIGNS = ("```", "~~~", "    ", "\t", "-|", "- |", ":|", ": |", "|-", "| -")
# Each choice starts with a plain sign and not a repeated one, so `re` can skip ahead to it.
_OPENER = re.compile(r"\\[\\`\[<%]|``*|<!--|%%|\$\$*|<(?i:code):")
_NEW_BLOCK = re.compile(r"\n[ \t>]*(?:\r?\n|[-*+] |\d{1,9}[.)] |#{1,6} |\||\0|\[\^)")
_COMMENT_ENDS = {"<!--": "-->", "%%": "%%"}
# The group is a sign that may belong to a formula: not escaped, and not in a link or an address.
_DOLLAR = re.compile(r"\\.|\[\[[^\[\]\r\n]*\]\]|\]\([^\s()\[\]]*\)|https?://[^\s{}]*|(\$)")
# Two dollar signs that would pass for a formula's: of variables, as in `$HOME/bin:$PATH`, or of
# prices, as in `$5 or 6$`.
_TWO_VARIABLES = re.compile(r"\$(?:\{\w+\}|[A-Za-z_]{2})[^\s\\$^]*[/:.=,;@_-]\$[A-Za-z_{]")
_TWO_PRICES = re.compile(r"\$\d[\d.,]* [^\W\d]{2,} [\w .,]*\d\$")
_DOLLARS_FIRST = re.compile(r"^[ \t>]*(?=\$\$)", re.M)
_LOGSEQ_CODE = (
    r"^[ \t]*(?:- )?(?:```|~~~|#\+BEGIN_(?:QUERY|SRC|EXAMPLE|EXPORT|COMMENT))|\{\{query\b"
)
_BLANK_LINE = re.compile(r"\n[ \t>]*\r?\n")


class Prose(NamedTuple):
    """A page with all but its prose overwritten, and where its tables and formulas are."""

    text: str
    table_lines: frozenset[int]
    formulas: tuple[Span, ...] = ()
    code_addresses: tuple[int, ...] = ()  # where each citation of code starts

    def without_formulas(self) -> str:
        """Return the text with its formulas overwritten too."""
        return hide(self.text, self.formulas)


def find_prose(content: str, body_start: int = 0, dialect: str = OBSIDIAN) -> Prose:
    """Return a page with its front matter, code, comments and generated regions overwritten."""
    text = hide(content, [(0, body_start)])
    text = hide(text, [(region.start, region.end) for region in find_regions(text)])
    if dialect == LOGSEQ:
        code, table_lines = list(_logseq_code(text)), frozenset[int]()
    else:
        code, table_lines = _blocks(text, body_start)
    text = hide(text, code)
    spans = list(_inline_spans(content, text, table_lines))
    formulas = tuple(span for span in spans if text[span[0]] == "$")
    others = (span for span in spans if text[span[0]] != "$")
    addresses = tuple(start for start, _ in spans if ADDRESS.match(text, start))
    return Prose(hide(text, others), table_lines, formulas, addresses)


def has_open_fence(text: str) -> bool:
    """Return whether a code fence is left open, which would swallow whatever follows."""
    return find_prose(f"{text}\n\nx").text.endswith(HIDDEN)


def find_comments(body: str) -> list[Span]:
    """The comments outside code. A generated region's markers are among them."""
    code, table_lines = _blocks(body, 0)
    text = hide(body, code)
    spans = _inline_spans(body, text, table_lines)
    return [span for span in spans if text.startswith(tuple(_COMMENT_ENDS), span[0])]


def hide(text: str, spans: Iterable[Span]) -> str:
    """Overwrite spans, keeping their line ends. They come in order, and may overlap."""
    pieces, position = [], 0
    for start, end in spans:
        if end > position:
            shown = text[max(start, position) : end]
            hidden = re.sub(r"[^\r\n]+", lambda run: HIDDEN * len(run[0]), shown)
            pieces += [text[position:start], hidden]
            position = end
    return "".join([*pieces, text[position:]])


def overwritten(text: str, spans: Iterable[Span], filler: str) -> str:
    """The text with spans, which come in order, filled in. Offsets stay as they were."""
    pieces, position = [], 0
    for start, end in spans:
        if start >= position:
            pieces += [text[position:start], filler * (end - start)]
            position = end
    return "".join([*pieces, text[position:]])


@cache
def _block_parser() -> Any:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 60}).enable("table")
    return parser.disable(["reference", "inline", "text_join"])


def _blocks(text: str, body_start: int) -> tuple[list[Span], frozenset[int]]:
    body = text[body_start:]
    if not any(sign in body for sign in _BLOCK_SIGNS):
        return [], frozenset()
    lines = LineFinder(text)
    starts, skipped = [*lines.starts, len(text)], lines(body_start) - 1
    code, table_lines = [], set[int]()
    # A bare alias bar in a header row must not keep the table from being seen as one.
    body = re.sub(r"\[\[[^\[\]\r\n]*\]\]", "link", body)
    # A footnote's later paragraphs are indented as a list item's are, and are not code.
    body = re.sub(r"(?m)^ {0,3}\[\^[^\[\]\s]+\]:", "-   note", body)
    for token in _block_parser().parse(body):
        first, last = (skipped + line for line in token.map or (0, 0))
        if token.type in ("fence", "code_block"):
            code.append((starts[first], starts[last]))
        elif token.type == "table_open":
            table_lines.update(range(first + 1, last + 1))
    return code, frozenset(table_lines)


def _logseq_code(text: str) -> Iterator[Span]:
    """Yield the fences, queries and literal blocks of a Logseq page, where no indent is code."""
    closers = {"`": "```", "~": "~~~", "#": "(?i)#\\+END_[A-Z]+", "{": r"(?m)\}\}|$"}
    position = 0
    while opener := re.compile(_LOGSEQ_CODE, re.M | re.I).search(text, position):
        closer = re.compile(closers[opener[0].lstrip(" \t-")[0]]).search(text, opener.end())
        if closer is None:
            return
        position = closer.end()
        yield opener.start(), position


def _inline_spans(content: str, text: str, table_lines: frozenset[int]) -> Iterator[Span]:
    """Escapes, code spans, citations of code, comments and formulas. `text` has blocks hidden.

    Whichever opens first wins, so a comment mark in code is code, and the reverse.
    """
    code_end = _CodeSpans(text) if "`" in text else None
    formula_end = _Formulas(text, table_lines) if "$" in text else None
    last_closer = {opener: text.rfind(closer) for opener, closer in _COMMENT_ENDS.items()}
    position = 0
    while opener := _OPENER.search(text, position):
        mark, position = opener[0], opener.end()
        if mark[0] == "\\":
            yield opener.span()
        elif address := ADDRESS.match(content, opener.start()):
            cited = [address.span(), *(span for _, span in quotes_after(address))]
            yield from cited
            position = cited[-1][1]
        elif mark[0] == "`":
            if code_end and (end := code_end(position, len(mark))):
                yield opener.start(), (position := end)
        elif mark[0] == "$":
            if formula_end and (end := formula_end(opener.start(), len(mark))):
                yield opener.start(), (position := end)
        elif last_closer.get(mark, -1) >= position:
            position = text.index(_COMMENT_ENDS[mark], position) + len(_COMMENT_ENDS[mark])
            yield opener.start(), position


class _CodeSpans:
    """Finds where a code span ends: at the next run of as many backticks, in the same block."""

    def __init__(self, text: str) -> None:
        self.block_ends = [*(found.start() for found in _NEW_BLOCK.finditer(text)), len(text) + 1]
        self.run_ends: dict[int, list[int]] = {}
        for run in re.finditer("`+", text):
            self.run_ends.setdefault(len(run[0]), []).append(run.end())

    def __call__(self, position: int, width: int) -> int | None:
        ends = self.run_ends.get(width, [])
        following = bisect_right(ends, position)
        limit = self.block_ends[bisect_right(self.block_ends, position - 1)]
        return ends[following] if following < len(ends) and ends[following] <= limit else None


class _Formulas:
    """Finds where a formula ends, as Obsidian reads `$…$` and `$$…$$`. Prices are not formulas."""

    def __init__(self, text: str, table_lines: frozenset[int]) -> None:
        self.text, self.table_lines, self.lines = text, table_lines, LineFinder(text)
        self.singles = [found.start() for found in _DOLLAR.finditer(text) if found[1]]
        self.signs = set(self.singles)
        self.doubles = [at for at in self.singles if at + 1 in self.signs]
        self.first_on_line = {found.end() for found in _DOLLARS_FIRST.finditer(text)}

    def __call__(self, start: int, width: int) -> int | None:
        if start not in self.signs or width > 2:
            return None
        closers = self.singles if width == 1 else self.doubles
        following = bisect_right(closers, start + width - 1)
        if following == len(closers):
            return None
        closer = closers[following]
        is_formula = self._is_inline if width == 1 else self._is_display
        return closer + width if is_formula(start, closer) else None

    def _is_inline(self, start: int, closer: int) -> bool:
        inside = self.text[start + 1 : closer]
        if inside != inside.strip() or "`" in inside:
            return False
        # As in "5$/6$" and "$5/$6".
        before, after = self.text[start - 1 : start], self.text[closer + 1 : closer + 2]
        if before.isdigit() or after.isdigit():
            return False
        if _TWO_VARIABLES.match(self.text, start) or _TWO_PRICES.match(self.text, start):
            return False
        return self._in_one_block(start, closer)

    def _is_display(self, start: int, closer: int) -> bool:
        """Set on lines of its own, it may hold lines that look like a list or a heading."""
        if start in self.first_on_line:
            return True
        if closer in self.first_on_line:
            return not _BLANK_LINE.search(self.text, start, closer)
        return self._in_one_block(start, closer)

    def _in_one_block(self, start: int, closer: int) -> bool:
        """A table's cell is a block too."""
        inside = self.text[start:closer]
        if self.lines(start) in self.table_lines:
            return not re.search(r"(?<!\\)\||\n", inside)
        return not _NEW_BLOCK.search(inside)


def sub_in_prose(
    pattern: re.Pattern[str],
    replace: Callable[[re.Match[str]], str],
    text: str,
    *,
    in_formulas: bool = True,
    dialect: str = OBSIDIAN,
) -> str:
    """Return `text` with each match of `pattern` replaced, unless it starts in code."""
    found = find_prose(text, 0, dialect)
    prose = found.text if in_formulas else found.without_formulas()
    return pattern.sub(lambda it: it[0] if prose[it.start()] == HIDDEN else replace(it), text)
