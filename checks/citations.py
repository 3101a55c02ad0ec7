"""A citation names a source and a page that exist, and each quotation is in what it cites."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from loregate.gate.check import Check, Finding, Rule, Scope
from vault.errors import Problem
from vault.layout import SOURCES_FOLDER, is_log, is_markdown, is_source
from vault.pages.page import IN_PROSE, Citation, Link, page_anchor
from vault.snapshot import Snapshot

_UNASSIGNED = "If it is a quote, copy it exactly and put its link right after it."


class _Case(NamedTuple):
    """A citation to judge. It holds if it holds for any one of its targets."""

    path: str
    citation: Citation
    targets: dict[str, Link]  # sources first, then pages


def run(scope: Scope) -> Iterator[Finding]:
    """Yield the citations that do not hold."""
    return _CitationCheck(scope).findings()


class _CitationCheck:
    """One run of this check."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.now = scope.now

    def findings(self) -> Iterator[Finding]:
        """Yield the missing sources, then the citations that hold in none of their targets."""
        cases = []
        for path, citation in self._citations():
            missing = list(self._missing_sources(path, citation))
            yield from missing
            if targets := self._targets(path, citation):
                cases.append(_Case(path, citation, targets))
            elif citation.quote and citation.certain and not missing:
                yield from self._without_text(path, citation)
        for case, faults in zip(cases, self._faults(cases), strict=True):
            first_fault = faults[next(iter(case.targets))]
            if first_fault and all(faults.values()):
                yield self._finding(case, first_fault)

    def _citations(self) -> Iterator[tuple[str, Citation]]:
        """Yield the citations in the files to check, and those that the change may have upset."""
        scope = self.scope
        linkers = scope.linkers(() if scope.is_lint else filter(is_source, scope.changed))
        # A session log answers for its quotes when it is written, and never blocks a later change.
        logs = [] if scope.is_lint else list(filter(is_log, scope.pages))
        for path in (*linkers, *logs):
            yield from ((path, citation) for citation in self.now.page(path).citations)
        reworded = set() if scope.is_lint else set(filter(self._lost_a_line, scope.changed))
        for path in sorted(set(scope.linkers(reworded)).difference(linkers)):
            for citation in self.now.page(path).citations:
                if not reworded.isdisjoint(self._targets(path, citation)):
                    yield path, citation

    def _lost_a_line(self, path: str) -> bool:
        """Return whether a page lost a line. One that only grew cannot upset a quote of it."""
        if not (self.now.is_page(path) and path in self.scope.before.files):
            return False
        old, new = (_body_lines(snapshot, path) for snapshot in (self.scope.before, self.now))
        return not old <= new

    def _targets(self, path: str, citation: Citation) -> dict[str, Link]:
        """Return the sources and pages that may have the quotation."""
        sources, pages = self._resolved(path, citation.links)
        if not citation.quote:
            return sources
        if not sources:
            sources, nearby_pages = self._resolved(path, citation.nearby)
            pages |= nearby_pages
        # In prose, a link to a page is more often a mention of its subject than a citation.
        if not sources and (citation.place == IN_PROSE or not citation.certain):
            return {}
        return sources | pages

    def _resolved(
        self, path: str, links: tuple[Link, ...]
    ) -> tuple[dict[str, Link], dict[str, Link]]:
        """Return the sources that the links lead to, and the pages."""
        sources: dict[str, Link] = {}
        pages: dict[str, Link] = {}
        for link in links:
            target = self.now.resolver.resolve(link, path)
            if target and is_source(target):
                # Two pages of one source: the quotation may be on either.
                is_second = sources.get(target, link).anchor != link.anchor
                sources[target] = link._replace(anchor="") if is_second else link
            elif target and is_markdown(target):
                pages[target] = link
        return sources, pages

    def _faults(self, cases: list[_Case]) -> list[dict[str, Problem | None]]:
        """Return for each case what is wrong with it in each of its targets."""
        if not cases:
            return []
        from loregate.sources.verify import PageVerifier, SourceVerifier

        by_target = defaultdict(list)
        faults: list[dict[str, Problem | None]] = [{} for _ in cases]
        for case, found in zip(cases, faults, strict=True):
            for target in case.targets:
                by_target[target].append((case, found))
        for target, waiting in by_target.items():  # one text in memory at a time
            if is_source(target):
                source = SourceVerifier(target, self.now, self.scope.before)
                for (_, citation, targets), found in waiting:
                    anchor = page_anchor(citation, targets[target])
                    found[target] = source.problem(citation.quote, anchor)
            else:
                page = PageVerifier(target, self.now)
                for (path, citation, _), found in waiting:
                    found[target] = page.problem(citation.quote or "", is_own=path == target)
        return faults

    def _finding(self, case: _Case, fault: Problem) -> Finding:
        """Word a fault. It only warns if the citation is uncertain, or an old quote of a page."""
        path, citation, targets = case
        line = citation.line or citation.link.line
        message = f"{_name(citation)} {fault.message}."
        if not citation.certain:
            return Finding(path, line, "unassigned-quote", message, f"{_UNASSIGNED} {fault.hint}")
        is_old_quote_of_a_page = not any(map(is_source, targets)) and (
            path not in self.scope.changed or citation.quote in self._earlier_quotes_of_pages
        )
        severity = "warning" if is_old_quote_of_a_page else ""
        return Finding(path, line, fault.rule, message, fault.hint, severity)

    @cached_property
    def _earlier_quotes_of_pages(self) -> set[str | None]:
        """What the changed files quoted from pages before. A quote that moves is not new."""
        quotes = set()
        for parent in filter(None, (self.scope.before, self.scope.merged)):
            paths = [it for it in self.scope.changed if it in parent.files and is_markdown(it)]
            for path, page in parent.pages(path for path in paths if not is_source(path)).items():
                for citation in page.citations:
                    target = parent.resolver.resolve(citation.link, path)
                    if citation.place != IN_PROSE and not is_source(target or ""):
                        quotes.add(citation.quote)
        return quotes

    def _missing_sources(self, path: str, citation: Citation) -> Iterator[Finding]:
        """Yield the links to sources that are not there. Others are the link check's business."""
        if not citation.certain:
            return
        for link in citation.links:
            target = self.now.resolver.resolve(link, path)
            if target is None:
                is_missing = _names_a_source(link) or (citation.quote and self._lacks_suffix(link))
            else:
                is_quoted_in_a_note = citation.quote and citation.place != IN_PROSE
                is_missing = is_quoted_in_a_note and not is_source(target) and _names_a_source(link)
            if is_missing:
                message = f"{_name(citation)} cites {link.shown}, which is not in sources/."
                hint = f"Add it with `lore ingest {target or 'FILE'}`, or mend the link."
                yield Finding(path, link.line, "missing-source", message, hint)

    def _lacks_suffix(self, link: Link) -> bool:
        """Return whether a link names a source as `[[paper]]` does sources/paper.pdf."""
        return f"{SOURCES_FOLDER}{link.target}".casefold() in self._sources_without_suffixes

    @cached_property
    def _sources_without_suffixes(self) -> set[str]:
        paths = (path.casefold() for path in filter(is_source, self.now.files))
        return {path[:at] for path in paths for at, char in enumerate(path) if char == "."}

    def _without_text(self, path: str, citation: Citation) -> Iterator[Finding]:
        """Yield a warning for a quotation that is attributed to nothing that can be read."""
        if citation.place != IN_PROSE or _names_a_source(citation.link):
            from loregate.sources.verify import quotes_phrase

            said = f"{_name(citation)} {quotes_phrase(citation.quote or '')}"
            message = f"{said}, but links no source or page to check it against."
            hint = "Link the source or the page that has these words."
            yield Finding(path, citation.line, "unassigned-quote", message, hint)


def _name(citation: Citation) -> str:
    """Return what a message calls the citation."""
    return f"[^{citation.label}]" if citation.label else "The text"


def _body_lines(snapshot: Snapshot, path: str) -> set[bytes]:
    lines = (snapshot.read(path) or b"").splitlines()
    return {line for line in lines if not line.startswith(b"updated:")}


def _names_a_source(link: Link) -> bool:
    """Return whether a link looks like one to a source, by its suffix, folder or anchor."""
    from loregate.sources.formats import SUFFIXES

    name = link.target.lower()
    is_document = name.endswith(SUFFIXES) and not name.endswith((".md", ".markdown"))
    is_in_the_folder = f"/{SOURCES_FOLDER}" in f"/{name}"
    return is_document or is_in_the_folder or link.anchor.lower().startswith("page=")


CHECK = Check(
    "integrity",
    {
        "unverified-quote": Rule("error", "A quote does not occur where its citation says."),
        "unassigned-quote": Rule(
            "warning", "A quotation is in nothing linked near it, or it is unclear whose it is."
        ),
        "missing-source": Rule("error", "A citation names a source that does not exist."),
        "missing-page": Rule("error", "A citation names a page that its source does not have."),
        "cites-tombstone": Rule("warning", "A citation names a source that was removed."),
    },
    run,
)
