"""Lines to Markdown: headings, paragraphs, footnote marks and mended words."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from loregate.sources.formats.pdf.glyphs import BROKEN
from loregate.sources.formats.pdf.lines import RAISED_END, RAISED_START, Line
from loregate.sources.formats.pdf.margins import NOTE_LABEL, Margins
from loregate.sources.text import Sheet, note_reference, raised

_RAISED = re.compile(f"( ?){RAISED_START}(.*?){RAISED_END}")
_BROKEN_WORD = re.compile(f"(?<!\\w)(\\w*+){BROKEN}\n*+(\\w*+)")


def lay_out(pages: Sequence[Sequence[Line]]) -> list[Sheet]:
    """Return each page's lines as Markdown. The commonest type size is taken for the body's."""
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[round(line.points, 1)] += len(line.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    margins = Margins(pages, body_size)
    text = "\n".join(line.text for lines in pages for line in lines)
    words = _words_in(text) if BROKEN in text else set()
    sheets = []
    for lines in pages:
        body, head, foot = _page_parts(lines, margins, body_size)
        sheets.append(Sheet(_with_words_joined(body, words), head, _with_words_joined(foot, words)))
    return sheets


def _words_in(text: str) -> set[str]:
    """Return a text's words and compounds, in lower case."""
    distinct = set(text.lower().split())  # far fewer to search
    return set(re.findall(r"[\w-]+", " ".join(distinct)))


def _page_parts(lines: Sequence[Line], margins: Margins, body_size: float) -> tuple[str, str, str]:
    """Return a page's body, its head, and its footnotes and foot."""
    head, body, notes, foot = margins.split(lines)
    labels = {label[1] for line in notes if (label := NOTE_LABEL.match(line.text))}
    marked = [line._replace(text=_with_superscripts(line.text, labels)) for line in body]
    above = "\n".join(_with_superscripts(line.text).replace(BROKEN, "-") for line in head)
    below = "\n".join(_with_superscripts(line.text) for line in notes + foot)
    # A struck word that is broken at a line's end stays one word.
    text = "".join(_as_markdown(marked, body_size)).replace(f"{BROKEN}~~\n~~", f"{BROKEN}\n")
    return text, above, below


def _with_superscripts(line: str, labels: Collection[str] = ()) -> str:
    """Return a line with its raised text as marks of the footnotes in `labels`, or as raised."""

    def written(match: re.Match[str]) -> str:
        space, text = match.groups()
        if match.start() == 0 and text.isdecimal():  # the label that opens a footnote
            return text + " " if line[match.end() : match.end() + 1].isalnum() else text
        marks = re.split(", ?", text)
        if all(mark in labels for mark in marks):
            return "".join(map(note_reference, marks))
        return space + raised(text)

    return _RAISED.sub(written, line) if RAISED_START in line else line


def _as_markdown(lines: Sequence[Line], body_size: float) -> Iterator[str]:
    """Yield the lines, and between them what joins them into headings and paragraphs."""
    if not lines:
        return
    leading = _median([a.y - b.y for a, b in pairwise(lines) if a.y > b.y] or [0])
    width = _median([len(line.text) for line in lines])
    marked = [(_heading_mark(line, body_size), line) for line in lines]
    yield marked[0][0] + _escaped(lines[0])
    for (mark_above, above), (mark, line) in pairwise(marked):
        if mark and mark == mark_above and above.y - line.y < 1.5 * line.size:
            yield "" if above.text.endswith(BROKEN) else " "
        elif mark or mark_above or _ends_paragraph(above, line, leading, width):
            yield "\n\n" + mark
        else:
            yield "\n"
        yield _escaped(line)


def _median(values: Sequence[float]) -> float:
    """Return the median. Importing `statistics` would take a tenth of a short PDF's time."""
    ordered = sorted(values)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _escaped(line: Line) -> str:
    """Return a line's text, escaped if it would read as a heading or a fence."""
    return "\\" + line.text if line.text.startswith(("#", "```", "~~~")) else line.text


def _heading_mark(line: Line, body_size: float) -> str:
    """Return the `#` marks that a line's type size earns it, or ""."""
    if line.points < 1.18 * body_size or len(line.text) > 120 or not re.search(r"\w\w", line.text):
        return ""
    if line.points > 1.7 * body_size:
        return "# "
    return "## " if line.points > 1.35 * body_size else "### "


def _ends_paragraph(above: Line, line: Line, leading: float, width: float) -> bool:
    """Return whether a paragraph ends between two lines. `leading` is the usual line gap."""
    short_sentence = above.text[-1] in ".:?!。：" and len(above.text) < 0.85 * width
    return short_sentence or above.y - line.y > 1.35 * leading or line.text[0] == "•"


def _with_words_joined(text: str, words: Collection[str]) -> str:
    """Join each word broken at a line's end, if the document has it whole elsewhere."""

    def mend(word: re.Match[str]) -> str:
        whole, compound = word[1] + word[2], f"{word[1]}-{word[2]}"
        if word[2] and whole.isalpha() and whole.lower() in words and compound.lower() not in words:
            return whole
        return word[0].replace(BROKEN, "-")

    if BROKEN in text:
        text = _BROKEN_WORD.sub(mend, text).replace(BROKEN, "-")
    pieces = text.split("\n")
    joined = pieces[:1]
    for above, line in pairwise(pieces):
        is_open = _is_unspaced(above[-1:]) or above.endswith(("、", "，"))
        runs_on = is_open and _is_unspaced(line[:1])
        joined.append(line if runs_on else "\n" + line)
    return "".join(joined)


def _is_unspaced(char: str) -> bool:
    """Return whether a character is Chinese or Japanese. Such a pattern is slow to compile."""
    return "\u3040" <= char <= "\u30ff" or "\u3400" <= char <= "\u9fff"
