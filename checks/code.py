"""A new citation of code quotes what the project's checkout has. An old one only ever warns."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from loregate.gate.check import Check, Finding, Rule, Scope
from loregate.sources import code
from vault.cache import Cache
from vault.errors import Problem
from vault.layout import is_log
from vault.pages.page import CodeCitation
from vault.snapshot import Snapshot
from vault.text import digest, fold, one_line

_FORM = 'Write <code:PROJECT/PATH> "the exact code", with a path from the top of the checkout.'


def run(scope: Scope) -> Iterator[Finding]:
    """Yield the citations of code that are invented, out of date, or cannot be checked."""
    return _CodeCheck(scope).findings()


class _CodeCheck:
    """One run of this check."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.checkouts = code.Checkouts(scope.now.wiki)
        # The pages in which each citation has held. Code often changes again between the write
        # of a page and its commit, and that must not turn a true quote into an invented one.
        self.held = Cache(scope.now.wiki.state, "code-quotes", version="1")

    def findings(self) -> Iterator[Finding]:
        """Yield what is wrong with each citation in the files to check."""
        now = self.scope.now
        is_lint = self.scope.is_lint
        cited = code.citations_by_page(now) if is_lint else _cited_in(now, self.scope.paths)
        for path, citations in cited.items():
            for citation in citations:
                if problem := self._problem(path, citation):
                    yield Finding.of(path, problem)

    def _problem(self, path: str, citation: CodeCitation) -> Problem | None:
        is_new = path in self.scope.changed and not self._was_cited(citation)
        if is_new and (refusal := self._refusal(path, citation)):
            return refusal
        state = self.checkouts.state(citation)
        if state in code.GONE:
            # A log tells of its own day, and a retired page is known to be out of date.
            is_history = is_log(path) or self._is_retired(path)
            return None if is_history else code.drift_problem(citation, state)
        # A project that this change renames is not on disk yet.
        is_added = f"projects/{citation.project}/index.md" in self.scope.changed
        if not (is_added or self.checkouts.knows(citation.project)):
            message = f"<code:{citation.address}> names no project of this wiki, so is not checked."
            return Problem(citation.line, "unchecked-code", message, _FORM)
        if not citation.quote:
            message = f"<code:{citation.address}> quotes no code, so no change in it is noticed."
            return Problem(citation.line, "unchecked-code", message, _FORM)
        return None

    def _refusal(self, path: str, citation: CodeCitation) -> Problem | None:
        """Return why a citation that this change brings in cannot stand, if it cannot."""
        if code.leaves_checkout(citation):
            return self._worded(citation, code.OUTSIDE)
        state = self.checkouts.state_anywhere(citation)
        if state == code.NO_CHECKOUT:
            return None
        pages: set[str] = self.held.get(_key(citation)) or set()
        if state == code.FOUND:
            if path not in pages:
                self.held.put(_key(citation), pages | {path})
            return None
        # A page that is gone may have been renamed to this one, or merged into it.
        if any(page == path or page not in self.scope.now.files for page in pages):
            return None
        return self._worded(citation, state)

    def _worded(self, citation: CodeCitation, state: str) -> Problem:
        """Return the refusal of a citation, for the way in which it failed."""
        if state == code.OUTSIDE:
            cause = "is not inside its project's checkout"
            hint = f"{_FORM} No `..` or symlink may lead out of it."
        elif state == code.NO_FILE:
            cause = f"is not a file in the checkout of {citation.project}"
            hint = _FORM
        elif state == code.UNREADABLE:
            cause = f"cannot be read, or is over {code.MAX_CODE_BYTES >> 20} MiB"
            hint = "Cite a file that can be checked, or drop the quote."
        else:
            cause = f'does not have "{code.shortened(citation.quote)}"'
            hint = self.checkouts.closest_line(citation) or "Copy the exact code, or drop it."
        return Problem(citation.line, "unverified-code", f"{citation.address} {cause}.", hint)

    def _was_cited(self, citation: CodeCitation) -> bool:
        """Return whether a parent had the citation, maybe under a slug that is renamed since."""
        slugs = [citation.project, *self._removed_projects]
        return any(_key(citation._replace(project=slug)) in self._earlier for slug in slugs)

    @cached_property
    def _removed_projects(self) -> list[str]:
        found = (re.fullmatch(r"projects/([^/]+)/index\.md", it) for it in self.scope.removed)
        return [index[1] for index in found if index]

    def _is_retired(self, path: str) -> bool:
        from vault.pages.cards import RETIRED

        return str(self.scope.now.fields(path).get("status")).lower() in RETIRED

    @cached_property
    def _earlier(self) -> set[str]:
        """What the changed files cited before. A citation that moves to another page is not new."""
        keys: set[str] = set()
        for parent in filter(None, (self.scope.before, self.scope.merged)):
            changed = self.scope.changed.union(self.scope.now.differences(parent))
            for citations in _cited_in(parent, changed).values():
                keys.update(map(_key, citations))
        return keys


def _cited_in(snapshot: Snapshot, paths: Iterable[str]) -> dict[str, tuple[CodeCitation, ...]]:
    """Return the citations of the pages and the root's own files among `paths`."""
    pages = snapshot.pages(it for it in paths if snapshot.is_page(it) or snapshot.has_links(it))
    return {path: page.code_citations for path, page in pages.items()}


def _key(citation: CodeCitation) -> str:
    """Return a name for what a citation says, wherever it stands and however it is wrapped."""
    return digest("\n".join([fold(citation.project), citation.path, one_line(citation.quote)]))


CHECK = Check(
    "integrity",
    {
        "unverified-code": Rule("error", "A new quote of code is not in the project's checkout."),
        "code-changed": Rule("warning", "Code that a page cites is no longer in the checkout."),
        "unchecked-code": Rule("warning", "A citation of code has no quote, or names no project."),
    },
    run,
    external=True,
)
