"""Put lines of Arabic, Hebrew and other right-to-left scripts into typing order.

Programs draw such text in either order, and PDFium turns only some of it round. Where each
character stands on the page is the one thing to rely on.
"""

import re
import unicodedata
from collections.abc import Sequence

from loregate.sources.formats.pdf.glyphs import TATWEEL, Glyph
from loregate.sources.formats.pdf.rows import Row

Cluster = list[Glyph]  # what is drawn as one: a letter with its vowel marks, or a ligature

# These run over a line's kinds as they stand from left to right, one for each cluster: L a
# left-to-right letter, R a right-to-left one, 0 a digit, $ a currency, ( any bracket.
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "0", "AN": "0", "CS": ".", "ES": "-", "ET": "$"}
_SIGNS = {**dict.fromkeys("%٪", "%"), **dict.fromkeys("()[]", "(")}
_NUMBER = r"\$?0+(?:[.-]0+)*[%$]?"
_BRACKETED = r"\([^R(]*\("
_LATIN = rf"0*L(?:(?:[^R(]|{_BRACKETED})*(?:[L0][%$]?|{_BRACKETED}))?"
_LEFT_TO_RIGHT_RUN = re.compile(f"{_LATIN}|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[^L]*R)?")

_ARABIC = re.compile("[\u0600-\u06ff\ufb50-\ufdff\ufe70-\ufefc]")
_ALEFS = "اأإآ"
_FINAL = "[ךםןףץة]"  # letters that only end a word
_OPENING, _CLOSING = str.maketrans(")]}", "([{"), str.maketrans("([{", ")]}")


def reorder(rows: Sequence[Row]) -> None:
    """Put the glyphs of a page's right-to-left rows into typing order."""
    is_page_turned = _is_mostly_right_to_left("".join(_kind(c) for r in rows for c in r.text))
    mixed = [row for row in rows if row.has_right_to_left]
    lines = [_clusters(row) for row in mixed]
    is_as_typed = _is_drawn_as_typed(lines)
    for row, clusters in zip(mixed, lines, strict=True):
        ordered = clusters if is_as_typed else _in_typing_order(clusters, is_page_turned)
        row.glyphs = [glyph for cluster in ordered for glyph in cluster]
        _turn_brackets(row.glyphs)


def _clusters(row: Row) -> list[Cluster]:
    """Return a row's clusters from left to right, with a space in each gap."""
    letters: list[Cluster] = []
    marks = []
    for glyph in row.glyphs:
        glyph.after = ""
        if "\ufb1d" <= glyph.text <= "\ufefc":  # a letter's shape stands for the letter
            glyph.text = unicodedata.normalize("NFKC", glyph.text).strip()
        if glyph.text.isspace():
            continue
        if not glyph.text or unicodedata.category(glyph.text[0]) in ("Mn", "Cf"):
            marks.append(glyph)
        elif letters and (letters[-1][0].x, letters[-1][0].y) == (glyph.x, glyph.y):
            letters[-1].append(glyph)
        else:
            letters.append([glyph])
    placed = [(cluster[0].x, max(glyph.end for glyph in cluster), cluster) for cluster in letters]
    for cluster in letters:
        if len(cluster) > 1 and _kind(cluster[0].text) == "R":
            _order_ligature(cluster)
    placed.sort(key=lambda place: place[0])
    for mark in marks if placed else ():
        # A mark has no width of its own: it is nearest to the middle of its letter.
        middle = mark.ink.middle[0]
        min(placed, key=lambda place: max(place[0] - middle, middle - place[1]))[2].append(mark)
    return _with_spaces(placed, row)


def _with_spaces(placed: list[tuple[float, float, Cluster]], row: Row) -> list[Cluster]:
    """Return clusters, which come with where they start and end, with spaces between words."""
    clusters: list[Cluster] = []
    reached = 0.0
    for start, end, cluster in placed:
        if clusters and start - reached > 0.14 * row.size:
            space = Glyph(row.layer, cluster[0].index, reached, cluster[0].y)
            space.text = " "
            clusters.append([space])
        reached = max(reached, end) if clusters else end
        for glyph in cluster:
            glyph.text = glyph.text.replace(TATWEEL, "")
        clusters.append(cluster)
    return clusters


def _order_ligature(cluster: Cluster) -> None:
    """Put the letters of one glyph back in order: PDFium turns them round with their word."""
    letters = "".join(glyph.text for glyph in cluster)
    if len(letters) == 2 and "ل" in letters and letters.strip("ل") in tuple(_ALEFS):
        cluster.sort(key=lambda glyph: glyph.text != "ل")
    elif sorted(letters) in (sorted("لله"), sorted("الله")):
        cluster.sort(key=lambda glyph: "اله".find(glyph.text))
    elif cluster[0].ink != cluster[-1].ink:  # spelt out by the PDF, and spread from the right
        cluster.sort(key=lambda glyph: -glyph.ink.left)
    else:
        cluster.reverse()


def _is_drawn_as_typed(lines: Sequence[list[Cluster]]) -> bool:
    """Return whether the words end at their right, as when a program knows no such script."""
    text = " ".join("".join(cluster[0].text for cluster in line) for line in lines)
    return len(re.findall(rf"\w{_FINAL}\b", text)) > 2 * len(re.findall(rf"\b{_FINAL}\w", text))


def _in_typing_order(clusters: list[Cluster], is_page_turned: bool) -> list[Cluster]:
    """Undo the bidirectional algorithm: turn a line round, but not its numbers and Latin words."""
    kinds = "".join(_kind(cluster[0].text or "ا") for cluster in clusters)
    if any(_ARABIC.match(cluster[0].text) for cluster in clusters):
        kinds = kinds.replace("-", " ")  # among Arabic letters a range runs from the right

    def turned(start: int, end: int) -> list[Cluster]:
        part = clusters[start:end]
        for run in _LEFT_TO_RIGHT_RUN.finditer(kinds[start:end]):
            part[run.start() : run.end()] = reversed(part[run.start() : run.end()])
        return part[::-1]

    letters = re.sub("[^LR]", "", kinds)
    signs = [letters[:1] == "R", letters[-1:] == "R", _is_mostly_right_to_left(kinds)]
    if sum([*signs, is_page_turned]) >= 2:
        return turned(0, len(clusters))
    ordered = list(clusters)
    for run in _RIGHT_TO_LEFT_RUN.finditer(kinds):
        ordered[run.start() : run.end()] = turned(*run.span())
    return ordered


def _turn_brackets(glyphs: Sequence[Glyph]) -> None:
    """Make each bracket open or close by its place. Programs differ on whether they mirror one."""
    text = "".join(glyph.text[:1] or "_" for glyph in glyphs)
    for bracket in re.finditer(r"(?<!\S)[)\]}](?=\w)", text):
        glyphs[bracket.start()].text = bracket[0].translate(_OPENING)
    for bracket in re.finditer(r"(?<=\S)[(\[{](?![\w)\]}\"'])", text):
        glyphs[bracket.start()].text = bracket[0].translate(_CLOSING)


def _is_mostly_right_to_left(kinds: str) -> bool:
    return kinds.count("R") > kinds.count("L")


def _kind(text: str) -> str:
    return _SIGNS.get(text) or _KINDS.get(unicodedata.bidirectional(text[0]), " ")
