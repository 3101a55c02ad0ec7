"""Where a page's links lead in the reader, and whether its quotes hold."""

from collections.abc import Iterable
from typing import NamedTuple

from loregate.reader.markup.anchors import Anchors
from loregate.reader.standing import EDITED, OUTDATED
from loregate.reader.visit import Visit
from loregate.search.reading import load
from loregate.sources import code
from loregate.sources.library import Library
from loregate.sources.quotes import MAX_QUOTE, find_quote
from loregate.sources.verify import SourceVerifier, cited_page
from vault import layout
from vault.pages.page import BLOCK, IN_PROSE, Citation, CodeCitation, Link, page_anchor
from vault.pages.parser import parse_page

IMAGE_TYPES = ("png", "jpg", "jpeg", "gif", "webp", "avif", "bmp", "svg")
VERIFIED, FAILED, UNQUOTED = "verified", "failed", "unquoted"
CHANGED, UNCHECKED = "changed", "unchecked"  # only of code
BADGES = {
    VERIFIED: "Verified",
    FAILED: "Not verified",
    OUTDATED: "Older version",
    UNQUOTED: "No quote",
    CHANGED: code.CODE_CHANGED,
    UNCHECKED: "Not checked here",
}


class Verdict(NamedTuple):
    """Whether a citation's quote holds, and if not, why."""

    state: str
    reason: str = ""


class Destination(NamedTuple):
    """Where a link leads."""

    url: str  # empty if there is nothing to open
    name: str  # what to call it, when the link has no words of its own
    kind: str  # page, source, image, file, code or missing
    verdict: Verdict | None = None  # of a citation
    path: str = ""  # of a page
    element: str = ""  # the id of a place on that page


NOWHERE = Destination("", "", "file")


def citations_by_link(
    visit: Visit, page: str, citations: Iterable[Citation]
) -> dict[Link, Citation]:
    """Return the citation that each link shows. A failed quote outranks one that holds."""
    unquoted, verified, failed = {}, {}, {}
    for citation in citations:
        targets = {link: destination(visit, page, link, citation) for link in citation.links}
        if not any(target.kind == "source" for target in targets.values()):
            targets |= {link: destination(visit, page, link, citation) for link in citation.nearby}
        with_the_quote = [link for link in targets if _holds(targets[link].verdict)]
        sources = [link for link in targets if targets[link].kind == "source"]
        if not citation.quote:
            unquoted[citation.link] = citation
        elif with_the_quote:
            verified[with_the_quote[0]] = citation
        elif citation.certain and sources:
            failed[sources[0]] = citation
        elif citation.certain and citation.place != IN_PROSE:
            failed[citation.link] = citation
    return unquoted | verified | failed


def _holds(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.state in (VERIFIED, OUTDATED)


def destination(visit: Visit, page: str, link: Link, citation: Citation | None) -> Destination:
    """Return where a link on `page` leads. A link to a hidden file looks like a link to none."""
    target = visit.snapshot.resolver.resolve(link, page) or ""
    typed = " › ".join(filter(None, (link.target, *link.anchor.split("#"))))
    if link.form == BLOCK:  # its id would say nothing
        typed = visit.title(target) if target and visit.shows(target) else link.shown
    if is_image(visit, target):
        return Destination(visit.url(f"image/{target}"), typed, "image")
    if not (target and visit.shows(target)):
        return _unopenable(visit, link, target, typed, citation)
    is_source = layout.is_source(target)
    quote = ""
    verdict = None
    if citation:
        # A page that cites itself would always have the quote: in the footnote.
        if citation.quote and target != page:
            quote = citation.quote
        if quote or is_source:
            verdict = check_quote(visit, target, page_anchor(citation, link), quote)
    url_quote = quote[: MAX_QUOTE + 1]
    if is_source:
        source = Library(visit.snapshot).original_of(target)
        number = cited_page(link.anchor)
        name = visit.title(source) + (f", page {number}" if number else "")
        if not verdict and (doubt := visit.doubt(source)) and doubt.newer:
            name += " (older version)"  # both versions have one title
        url = visit.link(source, page=number, quote=url_quote)
        return Destination(url, name, "source", verdict)
    name = visit.title(target) if "/" in link.target and not link.anchor else typed
    url = visit.link(target, quote=url_quote)
    if not link.anchor:
        return Destination(url, name, "page", verdict, target)
    anchors = visit.tree.once(("anchors", target), lambda: _anchors(visit, target))
    element = anchors.id_of(link.anchor)
    return Destination(f"{url}#{element}", name, "page", verdict, target, element)


def _anchors(visit: Visit, page: str) -> Anchors:
    """Read a page's anchors from disk, since the snapshot lacks a page that git ignores."""
    return Anchors(parse_page((visit.wiki.root / page).read_bytes()).headings)


def _unopenable(
    visit: Visit, link: Link, target: str, name: str, citation: Citation | None
) -> Destination:
    """Return the destination of a link to nothing, or to a file that the reader does not serve."""
    is_file = target and not layout.is_markdown(target) and visit.access.visibility.allows(target)
    verdict = None
    url = ""
    if citation and (citation.quote or layout.is_source(link.target)) and not is_file:
        verdict = Verdict(FAILED, "What it cites is gone, or was never here.")
        url = visit.link(link.target, cited=1)  # which opens a panel that says so
    elif citation and citation.quote:
        verdict = Verdict(FAILED, "There is no text to check this quote against.")
    return Destination(url, name, "file" if is_file else "missing", verdict)


def check_quote(visit: Visit, target: str, anchor: str, quote: str) -> Verdict:
    """Look for a quote in a page or a source. For a source, this is the commit check's code."""

    def compute() -> Verdict:
        doubt = visit.doubt(target)
        if doubt and doubt.state == EDITED:
            return Verdict(FAILED, doubt.reason)
        if layout.is_source(target):
            verifier = SourceVerifier(target, visit.snapshot, visit.snapshot)
            if problem := verifier.problem(quote, anchor):
                return Verdict(FAILED, f"It {problem.message}. {problem.hint}")
        elif not find_quote(load(visit.access, target).quotable, quote):
            return Verdict(FAILED, "The page does not have these words now.")
        if doubt:
            return Verdict(OUTDATED, doubt.reason)
        return Verdict(VERIFIED if quote else UNQUOTED)

    # A file that git ignores can change while the tree stays the same.
    is_tracked = any(path in visit.snapshot.files for path in (target, f"{target}.md"))
    return visit.tree.once((target, anchor, quote), compute) if is_tracked else compute()


def check_code(visit: Visit, citation: CodeCitation) -> Verdict:
    """Return whether this machine's checkout has the code that a page cites."""
    state = visit.checkouts.state(citation)
    if state in code.GONE:
        return Verdict(CHANGED, "The checkout on this machine does not have this now.")
    if state != code.FOUND:
        return Verdict(UNCHECKED, "This machine has no checkout of it that can be read.")
    return Verdict(VERIFIED if citation.quote else UNQUOTED)


def is_image(visit: Visit, path: str) -> bool:
    """Whether `path` is a picture that the reader may serve."""
    if path.rpartition(".")[2].lower() not in IMAGE_TYPES or path not in visit.snapshot.files:
        return False
    return path in visit.access and visit.access.visibility.allows(path)
