"""Bytes in, a Page out. Nothing here raises: what is wrong comes back as the page's problems."""

import re
from collections.abc import Iterator

from vault.errors import Problem
from vault.pages.anchors import find_anchors, find_headings
from vault.pages.code_citations import find_code_citations
from vault.pages.front_matter import FrontMatter, read_front_matter
from vault.pages.link_scanner import LinkScanner
from vault.pages.page import MARKS, OBSIDIAN, SUMMARIES, Citation, Link, Page
from vault.pages.prose import find_prose
from vault.text import LineFinder, decode, undecodable_line

MAX_PAGE_BYTES = 2 * 1024 * 1024

_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: [^>\n].*|\r?)$", re.M)
# A footnote, a block quote, or a quotation mark that is not the apostrophe within a word.
_SIGN_OF_A_CITATION = re.compile(rf"\[\^|\^\[|>|[{MARKS}](?!(?<=[A-Za-z]['’])[A-Za-z])")
PLAIN_TEXT = ("title", *SUMMARIES)  # brackets there are not links
_ABSENT = FrontMatter(0, 0, 0, [], [])


def parse_page(data: bytes, dialect: str = OBSIDIAN) -> Page:
    """Parse a page. Its offsets count the characters of `text_as_saved(data)`."""
    too_large = len(data) > MAX_PAGE_BYTES
    text = decode(data[: MAX_PAGE_BYTES // 8] if too_large else data)
    content = text.readable
    if "\r" in content:
        content = re.sub(r"\r(?!\n)", "\n", content)  # the same length, so offsets hold
    front = read_front_matter(content) or _ABSENT
    lines = LineFinder(content)
    page = Page(
        written={entry.key: entry.value for entry in front.entries},
        key_lines={entry.key.lower(): lines(front.start + entry.start) for entry in front.entries},
        has_front_matter=front is not _ABSENT,
        problems=tuple(front.problems),
        body_start=front.body_start,
    )
    if too_large:
        message = f"The page is larger than {MAX_PAGE_BYTES >> 20} MiB."
        hint = "Split it, or keep it as a source with `lore ingest`."
        return page._replace(problems=(Problem(1, "page-too-large", message, hint),))
    if line := undecodable_line(text):
        problem = Problem(line, "encoding", "This is not UTF-8 text.", "Save the file as UTF-8.")
        page = page._replace(problems=(problem,))
    return _with_body(page, content, front, lines, dialect)


def link_scanner(content: str, lines: LineFinder, dialect: str) -> LinkScanner:
    """Return what finds the links of a text in this dialect."""
    if dialect == OBSIDIAN:
        return LinkScanner(content, lines)
    from vault.pages.dialects import SCANNERS  # most wikis need not compile its patterns

    return SCANNERS[dialect](content, lines)


def _with_body(
    page: Page, content: str, front: FrontMatter, lines: LineFinder, dialect: str
) -> Page:
    prose = find_prose(content, front.body_start, dialect)
    scanner = link_scanner(content, lines, dialect)
    properties = [
        link
        for key, _, start, end in front.entries
        if key.lower() not in PLAIN_TEXT
        for link in scanner.in_property(key, (front.start + start, front.start + end))
    ]
    links = scanner.in_prose(prose)
    headings = find_headings(content, prose.without_formulas(), lines)
    markers = tuple(merge_markers(content[: front.body_start] + prose.text[front.body_start :]))
    return page._replace(
        problems=markers or page.problems,
        links=(*properties, *links),
        headings=tuple(headings),
        anchors=frozenset([*find_anchors(prose.text, headings), *scanner.block_ids(prose)]),
        citations=_citations(content, prose.text, [link for link in links if not link.form]),
        code_citations=tuple(find_code_citations(content, prose.code_addresses)),
        implied=scanner.implied_fields(page.written, front.body_start),
    )


def _citations(content: str, prose: str, links: list[Link]) -> tuple[Citation, ...]:
    if not links or not _SIGN_OF_A_CITATION.search(prose):
        return ()
    from vault.pages.citations import find_citations  # its many patterns are slow to compile

    return tuple(find_citations(content, prose, links))


def merge_markers(content: str) -> Iterator[Problem]:
    """One problem for each unresolved conflict."""
    if "<<<<<<<" not in content and ">>>>>>>" not in content:
        return
    lines, previous = LineFinder(content), ""
    for found in _MERGE_MARKER.finditer(content):
        if (previous, found[0][0]) != ("<", ">"):
            hint = "Keep the text you want, and delete the <<<<<<<, ======= and >>>>>>> lines."
            yield Problem(lines(found.start()), "merge-marker", "A merge left markers here.", hint)
        previous = found[0][0]
