"""Quotes as someone would copy them with pdftotext. Nothing here looks at our own extraction."""

import html
import re
import subprocess
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from tests.sources.corpus import WIDE

_SENTENCE_END = re.compile(r"(?<=[a-z)]{2}[.?!])\s+(?=[A-Z])|(?<=[。！？])\s*(?=\S)|\n\n")
_LINE = re.compile(r'<line xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</line>', re.S)


class Line(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    text: str

    @property
    def height(self):
        return round(self.bottom - self.top, 1)


def sentences(file):
    """(page, sentence) for the prose within each page."""
    return [
        (number, sentence)
        for number, page in enumerate(_pdftotext(file).split("\f"), 1)
        for sentence in _SENTENCE_END.split(page)
        if _is_prose(sentence)
    ]


def across_breaks(file):
    """The sentences that a page break cuts; then the pairs of sentences that one separates.

    They are put together by their place on the page, as a reader would: pdftotext's own order can
    end a page with the wrong column, and so make up a sentence that the document does not have.
    """
    cut, pairs = [], []
    for number, (before, after) in enumerate(pairwise(_bodies(file)), 1):
        if before and after:
            last, first = _outermost(before, 1), _outermost(after, -1)
            start = _SENTENCE_END.split("\n".join(line.text for line in last))[-1]
            end = _SENTENCE_END.split("\n".join(line.text for line in first))[0]
            if _is_prose(start, words=4) and _is_prose(end, words=4):
                pairs.append((number, f"{start}\n{end}"))
            elif _runs_on(last, before) and _is_prose(f"{start}\n{end}"):
                cut.append((number, f"{start}\n{end}"))
    return cut, pairs


def _bodies(file):
    """Each page's blocks of lines, less its running head and foot, footnotes and upright text."""
    pages = [
        [lines for block in page.split("<block ")[1:] if (lines := list(_lines(block)))]
        for page in _pdftotext(file, "-bbox-layout").split("<page ")[1:]
    ]
    heights = Counter()
    for line in (line for page in pages for block in page for line in block):
        heights[line.height] += len(line.text) * (len(line.text.split()) > 4)
    usual = heights.most_common(1)[0][0]
    edges = Counter(top for page in pages for top in _edges(page))
    in_text = Counter(round(line.top) for p in pages for b in p if b[1:] for line in b)
    running = {top for top, n in edges.items() if n > len(pages) / 3 and in_text[top] < n / 5}

    def is_body(first, *rest):
        is_small = max(line.height for line in (first, *rest)[-2:]) < 0.93 * usual
        is_note = is_small and re.match(r"\d{1,2} ?[A-Z\u3400-\u9fff‘“]", first.text)
        is_upright = first.height > 2 * usual and first.height > first.right - first.left
        return not (is_note or is_upright or any(abs(first.top - top) < 4 for top in running))

    return [[block for block in page if is_body(*block)] for page in pages]


def _lines(block):
    for *box, words in _LINE.findall(block):
        text = " ".join(re.findall(r">([^<]+)</word>", words))
        yield Line(*map(float, box), html.unescape(text))


def _edges(page):
    tops = sorted({round(block[0].top) for block in page})
    return {*tops[:1], *tops[-1:]}


def _outermost(blocks, way):
    """The last block of the last column; or, when `way` is -1, the first of the first."""

    def is_followed(block):
        left, right = min(line.left for line in block), max(line.right for line in block)
        beyond = (it for other in blocks if way * (other[0].top - block[0].top) > 3 for it in other)
        return any(line.left < right and line.right > left for line in beyond)

    return max((it for it in blocks if not is_followed(it)), key=lambda it: way * it[0].left)


def _runs_on(block, page):
    """Its last line is full, and ends no sentence."""
    margin = max(line.right for each in page for line in each if line.left < block[-1].right)
    is_title = block[-1].top < 400  # a page that is full ends lower
    is_full = margin - block[-1].right < 0.3 * (margin - block[-1].left)
    return is_full and not is_title and block[-1].text[-1] not in ".:?!。：！？"


def _pdftotext(file, *options):
    command = ["pdftotext", *options, file, "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode()


def _is_prose(text, words=8):
    text = text.strip()
    long_enough = len(text.split()) >= words or len(re.findall(WIDE, text)) >= 2 * words - 1
    return long_enough and len(text) < 700 and text[-1] in ".?!。！？" and _wordiness(text) > 0.8


def _wordiness(text):
    return sum(char.isalpha() or char.isspace() for char in text) / len(text)
