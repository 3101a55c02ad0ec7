"""Where a page's links lead in the reader, and whether its quotes hold."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from loregate.reader.visit import Visit
from loregate.search.reading import load
from loregate.sources.library import Library
from loregate.sources.quotes import MAX_QUOTE, find_quote
from loregate.sources.verify import SourceVerifier, cited_page
from vault import layout
from vault.pages.anchors import anchor_key
from vault.pages.citations import page_anchor
from vault.pages.cited_text import IN_PROSE
from vault.pages.page import Citation, Link

# No SVG: it is text, which could not be masked, and it can hold a script.
IMAGE_TYPES = ("png", "jpg", "jpeg", "gif", "webp", "avif")
VERIFIED, FAILED, UNQUOTED = "verified", "failed", "unquoted"


class Verdict(NamedTuple):
    state: str
    reason: str = ""


class Destination(NamedTuple):
    url: str  # empty if there is nothing to open
    name: str  # what to call it, when the link has no words of its own
    kind: str  # page, source, image, file or missing
    verdict: Verdict | None = None  # of a citation


def citations_by_link(
    visit: Visit, page: str, citations: Iterable[Citation]
) -> dict[Link, Citation]:
    """The citation that each link shows: a failed quote before a verified one, before none."""
    ranked = []
    for citation in citations:
        leads = {it: destination(visit, page, it, citation) for it in citation.links}
        if not any(each.kind == "source" for each in leads.values()):
            leads |= {it: destination(visit, page, it, citation) for it in citation.nearby}
        holding = [link for link in leads if leads[link].verdict == Verdict(VERIFIED)]
        sources = [link for link in leads if leads[link].kind == "source"]
        if not citation.quote:
            ranked.append((0, citation.link, citation))
        elif holding:
            ranked.append((1, holding[0], citation))
        elif citation.certain and (sources or citation.place != IN_PROSE):
            ranked.append((2, (sources or [citation.link])[0], citation))
    return {link: citation for _, link, citation in sorted(ranked, key=lambda each: each[0])}


def destination(visit: Visit, page: str, link: Link, citation: Citation | None) -> Destination:
    """A link to a hidden file looks the same as a link to none."""
    target = visit.snapshot.resolver.resolve(link, page) or ""
    typed = " › ".join(filter(None, (link.target, *link.anchor.split("#"))))
    if is_image(visit, target):
        return Destination(visit.url(f"image/{target}"), typed, "image")
    if not (target and visit.shows(target)):
        is_file = (
            target and not layout.is_markdown(target) and visit.access.visibility.allows(target)
        )
        quoted = citation and citation.quote
        verdict = (
            Verdict(FAILED, "There is no text to check this quote against.") if quoted else None
        )
        return Destination("", typed, "file" if is_file else "missing", verdict)
    # A page that cites itself would always have the quote: in the footnote.
    quote = (citation and target != page and citation.quote) or ""
    is_source = layout.is_source(target)
    verdict = (
        judge(visit, target, page_anchor(citation, link), quote)
        if citation and (quote or is_source)
        else None
    )
    query = {"quote": quote[: MAX_QUOTE + 1]}
    if is_source:
        target, number = Library(visit.snapshot).original_of(target), cited_page(link.anchor)
        name = visit.title(target) + (f", page {number}" if number else "")
        return Destination(visit.link(target, page=number, **query), name, "source", verdict)
    name = visit.title(target) if "/" in link.target and not link.anchor else typed
    url = visit.link(target, **query) if link.target else ""
    anchor = f"#{element_id(link.anchor.rpartition('#')[2])}" if link.anchor else ""
    return Destination(url + anchor, name, "page", verdict)


def judge(visit: Visit, target: str, anchor: str, quote: str) -> Verdict:
    """A source's citation gets the verdict of the commit check, by the same code."""

    def compute() -> Verdict:
        if layout.is_source(target):
            verifier = SourceVerifier(target, visit.snapshot, visit.snapshot)
            if problem := verifier.problem(quote, anchor):
                return Verdict(FAILED, f"It {problem.message}. {problem.hint}")
        elif not find_quote(load(visit.access, target).quotable, quote):
            return Verdict(FAILED, "The page does not have these words now.")
        return Verdict(VERIFIED if quote else UNQUOTED)

    # A file that git ignores can change while the tree stays the same.
    is_tracked = any(path in visit.snapshot.files for path in (target, f"{target}.md"))
    return visit.tree.once((target, anchor, quote), compute) if is_tracked else compute()


def is_image(visit: Visit, path: str) -> bool:
    if path.rpartition(".")[2].lower() not in IMAGE_TYPES or path not in visit.snapshot.files:
        return False
    return path in visit.access and visit.access.visibility.allows(path)


def element_id(anchor: str) -> str:
    """Prefixed, so that a page cannot take an id that the reader's own scripts use."""
    if re.fullmatch(r"\^[\w-]+", anchor):
        return f"b-{anchor[1:].lower()}"
    return f"h-{anchor_key(anchor)}"
