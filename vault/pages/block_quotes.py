"""Read a block quote: what it quotes, and the title or signature that says whose it is."""

import re
from collections.abc import Iterator

from vault.pages.outline import LINK, MARK, Block
from vault.pages.page import MARKS
from vault.pages.prose import Span, overwritten
from vault.pages.quotations import SPEECH, Quotation, in_marks, unwrapped, without_note_marks

DASH = r"(?:[—–―]|(?<!\S)(?:--?|~)(?=\s|\x01))"
# The end of a block quote that says whose it is, and a line below one that says so.
_REFERENCE = f"[{LINK}{MARK}]"
_POINTERS = "see also read in at on to of by for from with and or the is are via per check"
_NO_POINTER = "".join(rf"(?<!\b{word})" for word in _POINTERS.split())
_SIGNATURES = [
    re.compile(pattern, re.M | re.I)
    for pattern in (
        rf"^[ \t>*_]*(?:{DASH}|(?:sources?|from)[*_]*:|<cite>).{{0,120}}?{_REFERENCE}"
        r".*(?:\n[^>\n]*)*\Z",
        rf"[(（][^(){LINK}]{{0,60}}{LINK}[^()]*[)）][\s.*_{MARK}]*\Z",
        rf"{DASH}[^—–―{LINK}\n]{{0,60}}{LINK}.{{0,600}}\s*\Z",
        rf"{DASH}\s*(?-i:[A-Z][\w.]*,? ?){{1,4}}{MARK}+\s*\Z",
        rf"(?:(?<=[.!?。{MARKS}])\s|^[ \t>]*)(?:sources?: )?{LINK}+(?:,? pp?\. ?[\d–-]+)?[\s.]*\Z",
        # After other words a link signs a quotation, but not in a remark such as `see [[this]]`.
        rf"(?<=\w){_NO_POINTER} {LINK}+\s*\Z",
        rf"(?<!{MARK}){MARK}+[\s.*_{MARKS}]*\Z",
    )
]
SIGNATURE_BELOW = re.compile(
    rf"[\s*_]*(?:(?:{DASH}|(?:sources?|from)\b|\()[^{LINK}{MARK}]{{0,60}})?{_REFERENCE}+"
    rf"(?:[,)].{{0,60}}|[\s.*_]*)\s*",
    re.I,
)
# The first line of a block quote that says whose it is: a callout's title, or `[[source]]:`.
QUOTE_TITLE = re.compile(
    rf"[ \t>]*(?:\[!(?:quote|cite)\].*\n?|[^\n{LINK}]{{0,60}}{LINK}+[^\n{LINK}]{{0,30}}:\s*\n)",
    re.I,
)
_QUOTE_PARAGRAPH = re.compile(r"(?:^[ \t>]*[^\s>].*\n?)+", re.M)
_QUOTE_PREFIX = re.compile(r"[ \t]*(?:(?:[-*+]|\d{1,9}[.)]) +)?[ \t>]*")


def quoted_paragraphs(
    content: str, text: str, block: Block
) -> Iterator[tuple[list[Quotation], Span]]:
    """What each paragraph of a block quote quotes, and the end of it that says from where."""
    title = QUOTE_TITLE.match(text, block.start, block.end)
    offset = title.end() if title else block.start
    for found in _QUOTE_PARAGRAPH.finditer(text[offset : block.end]):
        prefix = _QUOTE_PREFIX.match(found[0])
        start, end = offset + found.start(), offset + found.end()
        tail = max(len(found[0]) - 1000, 0)
        signatures = (pattern.search(found[0], tail) for pattern in _SIGNATURES)
        signature = next(filter(None, signatures), None)
        stop = start + signature.start() if signature else end
        start = min(start + len(prefix[0] if prefix else ""), stop)
        yield _quotations_in(content, text, start, stop), (stop, end)


def _quotations_in(content: str, text: str, start: int, end: int) -> list[Quotation]:
    """Return the whole text as one quotation, unless it reads `"These words," she said`."""
    marked = in_marks(content, text, start, end)
    spans = ((each.start - start, each.end - start) for each in marked)
    rest = overwritten(text[start:end], spans, " ")
    is_reported = marked and len(rest.split()) < 6 and re.search(SPEECH, rest)
    if is_reported or not re.search(r"[^\W_]", rest):
        return [without_note_marks(each._replace(lead="")) for each in marked]
    return [without_note_marks(Quotation(start, end, unwrapped(content[start:end])))]
