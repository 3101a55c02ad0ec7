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
from vault.git import FILE
from vault.layout import is_source
from vault.links.resolver import link_name
from vault.secrets import mask
from vault.snapshot import Snapshot, committed
from vault.text import fold
from vault.wiki import Wiki


def removed_together(changes: TreeEntries) -> list[str]:
    removed = [path for path, entry in changes.items() if entry is None]
    counts = Counter(map(fold, removed))
    return [path for path in removed if counts[fold(path)] > 1]


def twins_of_removed(
    wiki: Wiki, commit: str, changes: Mapping[str, Difference]
) -> dict[str, Difference]:
    """The files of `commit` that would vanish with those it removes, as files to write anew."""
    removed = {fold(path): path for path, change in changes.items() if change.new is None}
    found = {}
    for path, blob in committed(wiki, commit).files.items() if removed else ():
        if twin := removed.get(fold(path)):
            with contextlib.suppress(OSError):
                if os.path.samefile(wiki.root / path, wiki.root / twin):
                    found[path] = Difference(None, TreeEntry(FILE, blob))
    return found


def first_to_fail(paths: Sequence[str], fails: Callable[[Sequence[str]], bool]) -> str:
    """By bisection, a path that turns those before it from passing to failing. All of them fail."""
    low, high = 0, len(paths)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if fails(paths[:middle]) else (middle, high)
    return paths[low]


class Selection:
    """Starts with every change chosen. Holding one back holds back what depends on it."""

    def __init__(self, before: Snapshot, changes: TreeEntries) -> None:
        self.before, self.chosen = before, dict(changes)
        self.held: dict[str, SyncNotice] = {}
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
        pending = [(path, reason, hint, line)]
        while pending:
            path, reason, hint, line = pending.pop()
            if path in self.chosen:
                del self.chosen[path]
                message = mask(f"Held back {path}{f':{line}' if line else ''}: {reason}")
                self.held[path] = SyncNotice("held-back", message, hint, path)
                follows = f"It goes together with {path}."
                pending += [(other, follows, "", 0) for other in self._dependents.get(path, ())]

    def hold_as_one(self, name: str, paths: Iterable[str], reason: str, hint: str) -> None:
        for path in paths:
            del self.chosen[path]
        self.held[name] = SyncNotice("held-back", mask(f"Held back {name}: {reason}"), hint, name)

    @property
    def notices(self) -> list[SyncNotice]:
        return [self.held[path] for path in sorted(self.held)]

    def _completed(self, changes: TreeEntries) -> dict[str, TreeEntry | None]:
        """Generated text comes from this very tree, so it never names a page that is held back."""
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
        blamed = [(path, finding) for finding in found for path in self._causes(finding)]
        counts = Counter(path for path, _ in blamed)
        for path, finding in blamed or [(self._search_cause(found[0]), found[0])]:
            is_own = path == finding.path
            place = "" if is_own else f"{finding.path}:{finding.line}: "
            reason = f"{place}{finding.message} [{finding.rule}]"
            hint = finding.hint
            if (more := counts[path] - 1) > 0:
                lists = f"lore lint {quote(path)}" if is_own else "lore lint"
                hint += f"\n{more} more error{'s' * (more > 1)}: `{lists}` lists them all."
            self.hold(path, reason, hint, finding.line * is_own)

    def _causes(self, finding: Finding) -> list[str]:
        """A link is broken by the change to its target, even when its own page was edited too."""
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
        def fails(paths: Sequence[str]) -> bool:
            found = self._errors({path: self.chosen[path] for path in paths})
            return any((each.path, each.rule) == (finding.path, finding.rule) for each in found)

        return first_to_fail(sorted(self.chosen), fails)

    @cached_property
    def _dependents(self) -> dict[str, set[str]]:
        scope, found = self._everything, dict[str, set[str]]()
        origins = {new: old for new in scope.paths if (old := scope.origin(new)) and old != new}
        texts = {p: f"{p}.md" for p in scope.changed if is_source(p) and f"{p}.md" in scope.changed}
        for one, other in (*origins.items(), *texts.items()):
            found.setdefault(one, set()).add(other)
            found.setdefault(other, set()).add(one)
        for target, page in self._links_to({*origins, *filter(is_source, scope.paths)}):
            found.setdefault(target, set()).add(page)
        return found

    def _links_to(self, targets: set[str]) -> Iterable[tuple[str, str]]:
        now, names = self._everything.now, set(map(link_name, targets))
        pages = now.pages(filter(now.has_links, self._everything.paths if targets else ()))
        for path, page in pages.items():
            for link in (link for link in page.links if link_name(link.target) in names):
                if (target := now.resolver.resolve(link, path)) and target in targets:
                    yield target, path
