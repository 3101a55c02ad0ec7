"""Which of the uncommitted changes can go in a commit, and why the others cannot."""

import contextlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from shlex import quote

from loregate.gate.catalogue import generated_files
from loregate.gate.check import HOOKS, Finding, Scope, errors
from loregate.gate.engine import gate
from loregate.gate.history import Difference, TreeEntries, TreeEntry, store_blob, with_entries
from loregate.sync.state import SyncNotice
from vault.display import count
from vault.git import FILE
from vault.layout import is_source
from vault.links.resolver import link_name
from vault.secrets import mask
from vault.snapshot import Snapshot, committed
from vault.text import fold
from vault.wiki import Wiki


class Selection:
    """The changes that are chosen for a commit, and those that are held back.

    Starts with every change chosen. Holding one back holds back what depends on it.
    """

    def __init__(self, before: Snapshot, changes: TreeEntries) -> None:
        self.before = before
        self.chosen = dict(changes)
        self.held: dict[str, SyncNotice] = {}
        self.postponed: list[str] = []  # valid, but left for a later sync
        self._everything = Scope(with_entries(before, changes), before)

    def settle(self) -> dict[str, TreeEntry | None]:
        """Hold back until the rest passes the gate. Returns it, with generated text to match."""
        while True:
            entries = self._completed(self.chosen)
            if not (found := self._errors(entries)):
                return entries
            if not self.chosen:
                return {}
            self._blame(found)

    def hold(self, path: str, reason: str, hint: str = "", line: int = 0) -> None:
        """Hold back `path`, and every change that depends on it."""
        pending = [(path, reason, hint, line)]
        while pending:
            path, reason, hint, line = pending.pop()
            if path in self.chosen:
                del self.chosen[path]
                place = f"{path}:{line}" if line else path
                message = mask(f"Held back {place}: {reason}")
                self.held[path] = SyncNotice("held-back", message, hint, path)
                follows = f"It goes together with {path}."
                pending += [(other, follows, "", 0) for other in self._dependents.get(path, ())]

    def postpone(self, paths: Iterable[str]) -> dict[str, TreeEntry | None]:
        """Leave out valid changes and what needs them, with no notice. Returns the rest."""
        faulty = dict(self.held)
        for path in paths:
            self.hold(path, "It is still being edited.")
        entries = self.settle()
        self.postponed = sorted(self.held.keys() - faulty.keys())
        self.held = faulty
        return entries

    def hold_as_one(self, name: str, paths: Iterable[str], reason: str, hint: str) -> None:
        """Hold back several paths with a single notice, under `name`."""
        for path in paths:
            del self.chosen[path]
        self.held[name] = SyncNotice("held-back", mask(f"Held back {name}: {reason}"), hint, name)

    @property
    def notices(self) -> list[SyncNotice]:
        """A notice for each change that is held back, in the order of their paths."""
        return [self.held[path] for path in sorted(self.held)]

    def _completed(self, changes: TreeEntries) -> dict[str, TreeEntry | None]:
        """Return `changes` with the generated files that go with them.

        Generated text comes from this very tree, so it never names a page that is held back.
        """
        entries = dict(changes)
        earlier = [self._everything.now, self.before]
        for path, data in generated_files(with_entries(self.before, changes), earlier).items():
            entries[path] = made = store_blob(self.before.wiki, data)
            if made.id == self.before.files.get(path):
                del entries[path]
        return entries

    def _errors(self, entries: TreeEntries) -> list[Finding]:
        if not entries:
            return []
        return errors(gate(self.before, with_entries(self.before, entries), HOOKS))

    def _blame(self, found: list[Finding]) -> None:
        """Hold back the changes that cause these findings."""
        blamed = [(path, finding) for finding in found for path in self._causes(finding)]
        counts = Counter(path for path, _ in blamed)
        for path, finding in blamed or [(self._search_cause(found[0]), found[0])]:
            is_own = path == finding.path
            place = "" if is_own else f"{finding.path}:{finding.line}: "
            reason = f"{place}{finding.message} [{finding.rule}]"
            hint = finding.hint
            if (more := counts[path] - 1) > 0:
                lists = f"lore lint {quote(path)}" if is_own else "lore lint"
                hint += f"\n{count(more, 'more error')}: `{lists}` lists them all."
            self.hold(path, reason, hint, finding.line if is_own else 0)

    def _causes(self, finding: Finding) -> list[str]:
        """Return the chosen changes that cause a finding, if that is plain to see.

        A link is broken by the change to its target, even when its own page was edited too.
        """
        own = [finding.path] if finding.path in self.chosen else []
        now = self._everything.now if own else self.before
        if (own and finding.rule != "broken-link") or not now.has_links(finding.path):
            return own
        links = (link for link in now.page(finding.path).links if link.line == finding.line)
        named = [
            link for link in links if finding.rule != "broken-link" or link.shown in finding.message
        ]
        targets = (self.before.resolver.resolve(link, finding.path) for link in named)
        return [target for target in targets if target and target in self.chosen] or own

    def _search_cause(self, finding: Finding) -> str:
        """Find the change that causes a finding, by trying ever fewer changes."""

        def fails(paths: Sequence[str]) -> bool:
            found = self._errors({path: self.chosen[path] for path in paths})
            return any((each.path, each.rule) == (finding.path, finding.rule) for each in found)

        return first_to_fail(sorted(self.chosen), fails)

    @cached_property
    def _dependents(self) -> dict[str, set[str]]:
        """For each path, the changes that cannot go without it.

        The two ends of a rename need each other, as do a source and its text. A page needs the
        renamed file or new source that it links to.
        """
        scope = self._everything
        found: dict[str, set[str]] = {}
        origins = {new: old for new in scope.paths if (old := scope.origin(new)) and old != new}
        texts = {p: f"{p}.md" for p in scope.changed if is_source(p) and f"{p}.md" in scope.changed}
        for one, other in (*origins.items(), *texts.items()):
            found.setdefault(one, set()).add(other)
            found.setdefault(other, set()).add(one)
        for target, page in self._links_to({*origins, *filter(is_source, scope.paths)}):
            found.setdefault(target, set()).add(page)
        return found

    def _links_to(self, targets: set[str]) -> Iterable[tuple[str, str]]:
        """Yield (target, page) for each link from a changed page to one of `targets`."""
        if not targets:
            return
        now = self._everything.now
        names = self._everything.link_names(targets)
        pages = now.pages(filter(now.has_links, self._everything.paths))
        for path, page in pages.items():
            for link in (link for link in page.links if link_name(link.target) in names):
                if (target := now.resolver.resolve(link, path)) and target in targets:
                    yield target, path


def removed_together(changes: TreeEntries) -> list[str]:
    """Return the removed paths that macOS takes for the same file as another removed one."""
    removed = [path for path, entry in changes.items() if entry is None]
    counts = Counter(map(fold, removed))
    return [path for path in removed if counts[fold(path)] > 1]


def twins_of_removed(
    wiki: Wiki, commit: str, changes: Mapping[str, Difference]
) -> dict[str, Difference]:
    """Return the files of `commit` that would vanish with those it removes, to be written anew."""
    removed = {fold(path): path for path, change in changes.items() if change.new is None}
    if not removed:
        return {}
    found = {}
    for path, blob in committed(wiki, commit).files.items():
        if twin := removed.get(fold(path)):
            with contextlib.suppress(OSError):
                if os.path.samefile(wiki.root / path, wiki.root / twin):
                    found[path] = Difference(None, TreeEntry(FILE, blob))
    return found


def first_to_fail(paths: Sequence[str], fails: Callable[[Sequence[str]], bool]) -> str:
    """Return, by bisection, a path that turns those before it from passing to failing.

    All of `paths` together must fail.
    """
    low, high = 0, len(paths)
    while high - low > 1:
        middle = (low + high) // 2
        if fails(paths[:middle]):
            high = middle
        else:
            low = middle
    return paths[low]
