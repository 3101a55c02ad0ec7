"""Read a page's citations of code: `[^1]: <code:shop/src/retry.py> "MAX_TRIES = 3"`.

The quote may stand in quotation marks, in backticks or in a fenced block. Code has quotation marks
of its own, and few writers escape them, so most of the work is to find where a quote ends.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from vault.pages.page import CodeCitation
from vault.text import LineFinder, with_newlines

# Without a dot or a slash it is some XML tag. Backticks make it an example, unless a footnote
# starts with it.
ADDRESS = re.compile(r"(?:(?<=\]: )(`))?<code:(?=[^<>\n]{0,500}[./])([^<>\n]{1,500})>(?(1)`)", re.I)
MAX_QUOTE = 10_000
MAX_QUOTES = 20  # after one address; more would make the search for their ends quadratic

_LINE_NUMBERS = re.compile(r"(?:[:#]L?\d+(?:[-–:,]L?\d+)*)\Z")
_NOTE = re.compile(r"[ \t>]*(?:[-*+] )?\[\^[^\[\]\s]+\]:|  |\t")  # or a later line of one
# A quote cannot run into the next footnote, paragraph or citation.
_LIMIT = re.compile(r"\n[ \t>]*\[\^[^\[\]\s]+\]:|\n\s{0,200}\n(?=\S)|<(?i:code):")
_FENCE = re.compile(r"(?:[ \t\r:,()–\d-]|lines?|L){0,40}\n\s{0,200}(`{3,}|~{3,})[^\n`]*\n")
_WRAP = r"(?:\r?\n(?![ \t]*\[\^))?[ \t]*"
# What may stand before a quote: straight after the address, after another quote, or in a footnote.
_BEFORE_FIRST = re.compile(
    rf"[ \t:,(—–*_-]{{0,9}}(?:(?:lines? |L)?\d[\dL–-]{{0,20}}[ ):,]{{1,9}})?{_WRAP}(?=[\"“'‘`])"
)
_BEFORE_NEXT = re.compile(rf"[ ,;]{{0,9}}(?:(?:and|then) )?{_WRAP}(?=[\"“`])")
_BEFORE_IN_NOTE = re.compile(r"(?:[^\"“<\[(`\n]|\([^()\n]{0,80}\)|`[^`\n]{0,80}`){0,80}(?=[\"“])")
_QUOTE_THEN_ADDRESS = re.compile(r"\]:[ \t]*[\"“`](.+)[\"”`][ ,(—–-]*(?:(?:in|from) )?\Z")

_MARKS = {'"': '"”', "“": '"“”', "'": "'", "‘": "‘’"}  # by the mark that opens
_ENDS_LINE = re.compile(r"[.,;:)\]*_]{0,4}[ \t]*(?:\r?\n|\Z)")
_GOES_ON_IN_PROSE = re.compile(r"[.,;:)\]*_]{0,4}\s+[\w(—–\-<\[\"“|]")
_BEFORE_A_STRING = re.compile(r"(?:[\s(\[{=,+]|(?<!\w)[fbr])\Z")

_Span = tuple[int, int]


def find_code_citations(content: str, addresses: tuple[int, ...]) -> Iterator[CodeCitation]:
    """Yield a citation for each quote of the addresses that start at these offsets.

    An address with no quote gives one citation, of the whole file.
    """
    if not addresses:
        return
    lines = LineFinder(content)
    for address in filter(None, (ADDRESS.match(content, start) for start in addresses)):
        start = address.start()
        place = _LINE_NUMBERS.sub("", unquote(address[2].strip()))
        project, _, path = place.partition("/")
        quotes = quotes_after(address) or _quote_before(address) or [("", (start, start))]
        for quote, span in quotes:
            yield CodeCitation(project, path, quote, lines(start), address.span(), span)


def quotes_after(address: re.Match[str]) -> list[tuple[str, _Span]]:
    """Return the quotes that follow an address, each with its span, marks included."""
    content, position = address.string, address.end()
    if fenced := _fenced(content, position):
        return [fenced]
    is_in_note = _NOTE.match(_line_before(address))
    quotes: list[tuple[str, _Span]] = []
    lead = _BEFORE_FIRST.match(content, position)
    for _ in range(MAX_QUOTES):
        if not lead and is_in_note:
            lead = _BEFORE_IN_NOTE.match(content, position)
        if not lead:
            break
        start = lead.end()
        read = _in_backticks if content[start] == "`" else _in_marks
        quote, position = read(content, start)
        if quote.strip():
            quotes.append((with_newlines(quote), (start, position)))
        lead = _BEFORE_NEXT.match(content, position)
        if lead and (content[start] == "`") != (content[lead.end()] == "`"):
            lead = None  # a remark that begins with a name in backticks
    return quotes


def _line_before(address: re.Match[str]) -> str:
    """Return what stands before an address on its line."""
    before = address.string[max(address.start() - 1000, 0) : address.start()]
    return before.rpartition("\n")[2]


def _quote_before(address: re.Match[str]) -> list[tuple[str, _Span]]:
    """Return the quote of a footnote that gives it first. It stays prose, so its span is empty."""
    found = _QUOTE_THEN_ADDRESS.search(_line_before(address))
    return [(found[1], (address.start(), address.start()))] if found else []


def _fenced(content: str, position: int) -> tuple[str, _Span] | None:
    """Return the fenced block that starts on the next line, if one does."""
    opening = _FENCE.match(content, position)
    if not opening:
        return None
    closer = re.compile(rf"^[ \t]*{opening[1]}+(?=[ \t]*\r?$)", re.M)
    closing = closer.search(content, opening.end(), opening.end() + MAX_QUOTE)
    if not closing:
        return None
    code = with_newlines(content[opening.end() : closing.start()]).rstrip()
    return code, (opening.start(1), closing.end())


def _in_backticks(content: str, start: int) -> tuple[str, int]:
    """Return the text of the code span at `start`, and where the span ends."""
    window = content[start : start + MAX_QUOTE]
    if span := re.match(r"(`+)(?!`)((?:(?!\n\s*\n|\n\[\^).)+?)(?<!`)\1(?!`)", window, re.S):
        return span[2].strip(), start + span.end()
    return _rest_of_line(content, start)


def _in_marks(content: str, start: int) -> tuple[str, int]:
    """Return the text that the quotation mark at `start` opens, and where its closing mark ends."""
    limit = _LIMIT.search(content, start, start + MAX_QUOTE)
    text = content[start + 1 : limit.start() if limit else start + MAX_QUOTE]
    marks = _MARKS[content[start]]
    unescaped = [it.start() for it in re.finditer(rf"\\.|[{marks}]", text) if it[0] in marks]
    # The code's own marks come in pairs, so only every other mark can close the quote.
    closers = (at for at in unescaped[::2] if _may_close(text, at))
    closer = next(closers, max(map(text.rfind, marks)))
    if closer < 0:
        return _rest_of_line(content, start)
    return text[:closer], start + closer + 2


def _may_close(text: str, at: int) -> bool:
    """Return whether a mark looks like the end of the quote, and not the start of a string."""
    if text.endswith(text[at] * 2, 0, at):
        return False  # the third mark of a docstring's three
    if _ENDS_LINE.match(text, at + 1):
        return True
    opens_a_string = _BEFORE_A_STRING.search(text, max(at - 1, 0), at)
    return not opens_a_string and bool(_GOES_ON_IN_PROSE.match(text, at + 1))


def _rest_of_line(content: str, start: int) -> tuple[str, int]:
    """Return a quote that was left open, which is checked all the same, and where it ends."""
    line = content[start : start + MAX_QUOTE].partition("\n")[0].rstrip()
    return line[1:], start + len(line)
