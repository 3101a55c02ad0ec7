"""A number in a sentence is in the quote or on the source's page that the sentence cites."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from loregate.gate.check import Check, Finding, Rule, Scope
from vault.layout import is_markdown, is_source
from vault.pages.page import Link
from vault.snapshot import Snapshot
from vault.text import text_as_saved

if TYPE_CHECKING:
    from decimal import Decimal

_HINT = "Correct the number, or cite the passage that gives it."


def run(scope: Scope) -> Iterator[Finding]:
    """Yield the unsupported numbers in the pages that cite a source."""
    cited = _CitedFigures(scope.now)
    for path in scope.linkers():
        page = scope.now.page(path)
        if any(is_source(cited.target(path, each.link)) for each in page.citations):
            yield from _unsupported(scope.now, path, cited)


def _unsupported(now: Snapshot, path: str, cited: "_CitedFigures") -> Iterator[Finding]:
    """Yield each number in a page that nothing cited by its sentence gives."""
    from loregate.sources.figures import claimed_figures, figures_in
    from vault.pages.citations import find_claims  # slow to import, and few pages cite

    page = now.page(path)
    quotes = defaultdict(list)
    for citation in page.citations:
        if citation.quote and citation.line >= citation.link.line:  # not the sentence's own words
            quotes[citation.link].append(citation.quote)
    for claim in find_claims(text_as_saved(now.read(path)), page.body_start):
        figures = list(claimed_figures(claim.text))
        if not (figures and any(is_source(cited.target(path, link)) for link in claim.links)):
            continue
        quoted = figures_in("\n".join(quote for link in claim.links for quote in quotes[link]))
        for written, values in figures:
            is_quoted = not values.isdisjoint(quoted)
            if not (is_quoted or any(cited.may_give(path, link, values) for link in claim.links)):
                message = f"The sentence gives {written}, which is not in what it cites."
                yield Finding(path, claim.line, "unsupported-figure", message, _HINT)


class _CitedFigures:
    """The numbers in what links lead to. Each text is read once."""

    def __init__(self, now: Snapshot) -> None:
        self._now = now
        self._by_target: dict[str, dict[int | None, set[Decimal]]] = {}

    def target(self, path: str, link: Link) -> str:
        """Return the file that a link in `path` leads to, or ""."""
        return self._now.resolver.resolve(link, path) or ""

    def may_give(self, path: str, link: Link, values: set["Decimal"]) -> bool:
        """Return whether what the link cites gives one of `values`.

        True also if there is no such text or page: the check of citations reports that.
        """
        from loregate.sources.verify import cited_page

        target = self.target(path, link)
        if not (is_source(target) or is_markdown(target)) or target == path:
            return False
        if target not in self._by_target:
            self._by_target[target] = self._by_page(target)
        given = self._by_target[target].get(cited_page(link.anchor))
        return given is None or not values.isdisjoint(given)

    def _by_page(self, target: str) -> dict[int | None, set["Decimal"]]:
        """Return the numbers on each page of a text, and under None those of all of it."""
        from loregate.sources.figures import figures_in
        from loregate.sources.library import Library

        text = Library(self._now).text(target)
        if text is None or text.is_tombstone:
            return {}
        about = text.provenance
        title = figures_in(f"{about.title}\n{about.date}" if about else "")
        by_page: dict[int | None, set[Decimal]] = {
            page.number: figures_in(page.plain) | title for page in text.pages
        }
        by_page[None] = title.union(*by_page.values())
        return by_page


CHECK = Check(
    "integrity",
    {
        "unsupported-figure": Rule(
            "warning", "A sentence gives a number that its cited quote and source page lack."
        )
    },
    run,
)
