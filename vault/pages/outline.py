"""Cut a page's prose into footnotes, block quotes, paragraphs and sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vault.pages.prose import HIDDEN, Span
from vault.sentences import sentence_ends

NOTE, QUOTE, ITEM, TEXT = "footnote", "block quote", "list item", "paragraph"
# What a caller writes over links and footnote marks, so that patterns can name them.
LINK, MARK = "\x01", "\x02"

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_DEFINITION = re.compile(r"([ \t>]*)(?:[-*+] )?\[\^([^\[\]\s]+)\]:")
_QUOTE_LINE = re.compile(r"[ \t]*(?:(?:[-*+]|\d{1,9}[.)]) +)?>")
_ITEM = re.compile(r"[ \t>]*(?:[-*+]|\d{1,9}[.)])[ \t]")
_ONE_LINE = re.compile(r"[ \t>]*(?:#{1,6} |\|)")  # a heading or a table's row
_ASIDE = re.compile(  # a callout or a remark, which only looks like a block quote
    r"[ \t>]*(?:\[!(?!quote|cite)|[*_]*(?:note|tip|warning|important|todo|summary|tl;dr)[*_]*:)",
    re.I,
)
_DOUBLE_MARK = re.compile('(?<![0-9])["“”„«»]|(?<=[0-9])["“”»](?! ?[a-z])')
# A citation that follows the full stop belongs to the sentence before it.
_TRAILING_CITATIONS = re.compile(
    rf"(?:\s*{MARK}+|\s*\([^(){LINK}]{{0,60}}{LINK}[^()]{{0,300}}\)"
    rf"|\s*(?:[—–―]|--?|(?:sources?|see|cf)\b)[^.{LINK}]{{0,60}}{LINK}+"
    rf"|\s*{LINK}+(?=[.\s]*\Z))*",
    re.I,
)


class Block(NamedTuple):
    """A footnote, a block quote, a list item or a paragraph."""

    kind: str
    start: int
    end: int
    label: str = ""  # of a footnote, which starts after its `[^label]:`
    indent: int = 0  # of a list item; for a footnote, the depth of the block quotes around it


def find_blocks(prose: str) -> list[Block]:
    """The blocks in order. A footnote takes in its wrapped lines and its indented paragraphs."""
    blocks: list[Block] = []
    is_parted = True  # whether the last block has ended
    in_aside = False
    marks = 0  # the double quotation marks in the last block
    for found in _LINE.finditer(prose):
        line = found[0]
        last = blocks[-1] if blocks else Block("", 0, 0)
        is_quoted = bool(_QUOTE_LINE.match(line))
        in_aside = is_quoted and (in_aside or bool(_ASIDE.match(line)))
        if not line.strip(f" \t\r\n>{HIDDEN}"):
            is_parted = is_parted or not (is_quoted and last.kind == QUOTE)
            continue
        if is_quoted and not in_aside:
            kind = QUOTE
        elif _ITEM.match(line):
            kind = ITEM
        else:
            kind = TEXT
        stands_alone = bool(_ONE_LINE.match(line)) and kind != QUOTE
        if definition := _DEFINITION.match(line):
            start = found.start() + definition.end()
            depth = definition[1].count(">")
            blocks.append(Block(NOTE, start, found.end(), definition[2], depth))
        elif _continues(last.kind, kind, line, is_parted or stands_alone, marks % 2 == 1):
            blocks[-1] = last._replace(end=found.end())
        else:
            blocks.append(Block(kind, *found.span(), indent=len(line) - len(line.lstrip())))
            marks = 0
        marks += len(_DOUBLE_MARK.findall(line))
        is_parted = stands_alone
    return blocks


def _continues(last: str, kind: str, line: str, is_parted: bool, in_quotation: bool) -> bool:
    """Return whether a line of this `kind` belongs to the block before it, of kind `last`."""
    if last == NOTE:
        return not is_parted or line.startswith(("  ", "\t"))
    if is_parted:
        return False
    if last == QUOTE:
        return kind != ITEM  # a wrapped line need not repeat the `>`
    return kind == TEXT or (kind == ITEM and in_quotation)


def find_sentences(text: str, start: int, end: int) -> Iterator[Span]:
    """The sentences of a block, each with the citations that trail it. A table's row is one."""
    if not text[start : start + 20].lstrip().startswith("|"):
        for stop in sentence_ends(text, start, end):
            # A stop within a trailing citation is behind us already.
            if stop > start and (cited := _TRAILING_CITATIONS.match(text, stop, end)):
                yield start, cited.end()
                start = cited.end()
    yield start, end
