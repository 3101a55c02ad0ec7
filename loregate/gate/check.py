"""What a check is, what it is asked to look at, and what it finds."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from vault.errors import LoreError, Problem
from vault.layout import is_markdown
from vault.links.resolver import link_name
from vault.pages.cached import PageCache
from vault.renames import find_renames
from vault.secrets import mask
from vault.snapshot import Snapshot

# The four names of `lore check`, each a hook of pre-commit's.
HOOKS = ("schema", "feedback-gate", "managed-block", "integrity")
SEVERITIES = ("error", "warning", "info")
ADVICE = "lint"  # in place of a hook: runs only in `lore lint`, and never blocks

_MAX_RENAME_GUESSES = 200


class Finding(NamedTuple):
    """A `Problem` with its file and its severity.

    The message must hold no line number: it tells an old fault from a new one.
    """

    path: str
    line: int
    rule: str
    message: str
    hint: str
    severity: str = ""  # the engine fills this in, unless the check has

    @classmethod
    def of(cls, path: str, problem: Problem) -> "Finding":
        """Return the finding that the file `path` has this problem."""
        return cls(path, *problem)

    def __str__(self) -> str:
        head = f"{mask(self.path)}:{self.line}: {self.severity}: {self.message} [{self.rule}]"
        return "\n    ".join([head, *self.hint.splitlines()])


class Rule(NamedTuple):
    """A kind of finding, with its usual severity. `[severity]` in lore.toml overrides that."""

    severity: str
    description: str


class Check(NamedTuple):
    """What each module in checks/ gives as its `CHECK`."""

    hook: str  # one of `HOOKS`, or `ADVICE`
    rules: Mapping[str, Rule]
    run: Callable[["Scope"], Iterable[Finding]]
    # A file's findings depend only on it and on the settings, so lint need not look twice.
    per_file: bool = False
    # It reads something beyond the wiki, so it is never cached and no fault of its is "old".
    external: bool = False


class Refused(LoreError):
    """A change did not pass the gate, and nothing was written."""

    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings
        super().__init__("\n".join(["Refused; nothing was written.", *map(str, errors(findings))]))


def errors(findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings that refuse a change."""
    return [finding for finding in findings if finding.severity == "error"]


class Scope:
    """What a check is asked to look at: `now` is checked, and `before` is what it changes.

    `paths` are the files to check: by default, those that differ. Lint gives `now.files`.
    """

    def __init__(
        self,
        now: Snapshot,
        before: Snapshot,
        paths: Iterable[str] | None = None,
        merged: Snapshot | None = None,
    ) -> None:
        self.now = now
        self.before = before
        self.merged = merged  # in a merge, the other side
        self.is_lint = paths is now.files
        self.changed = frozenset(now.differences(before))  # added, edited or removed
        self.removed = sorted(path for path in self.changed if path not in now.files)
        asked = self.changed if paths is None else paths
        self.paths = sorted(path for path in asked if path in now.files)

    @cached_property
    def pages(self) -> list[str]:
        """The pages among `paths`, parsed and ready."""
        return list(self.now.pages(filter(self.now.is_page, self.paths)))

    def linkers(self, disturbed: Iterable[str] = ()) -> list[str]:
        """Return the files among `paths` whose links count, and any that link to `disturbed`."""
        own = set(filter(self.now.has_links, self.paths))
        names = self.link_names(disturbed)
        pages = self.now.pages({*own, *filter(self.now.has_links, self._may_link_to(names))})
        return sorted(
            path
            for path, page in pages.items()
            if path in own or any(link_name(link.target) in names for link in page.links)
        )

    def link_names(self, paths: Iterable[str]) -> set[str]:
        """Return the `link_name` of every link that may lead to these files, or may have led."""
        sides = (self.now, self.before)
        return {name for path in paths for side in sides for name in side.resolver.link_names(path)}

    def _may_link_to(self, names: set[str]) -> list[str]:
        """Return the files that the cache does not know to be free of links by these names.

        Loading every page of a large wiki would double the time of a commit.
        """
        if not names:
            return []
        cache = PageCache(self.now.wiki.state, self.now.dialect)
        cleared = cache.not_linking_to(names, self.now.files.values())
        return [path for path, blob in self.now.files.items() if blob not in cleared]

    def origin(self, path: str) -> str | None:
        """Return where a file was before this change, following a rename. None if it is new."""
        if path in self.before.files:
            return path
        if same := self._removed_by_id.get(self.now.files.get(path, "")):
            return same
        if not (self._removed_lines and is_markdown(path)):
            return None
        if moved := self._renames.get(path):
            return moved
        # A page that only took over most of a removed one's lines inherits its errors too.
        lines = self._lines(self.now, path)
        likeness = {
            old: len(lines & old_lines) / len(lines | old_lines | {b""})
            for old, old_lines in self._removed_lines.items()
        }
        closest = max(likeness, key=lambda old: likeness[old])
        return closest if likeness[closest] >= 0.5 else None

    @cached_property
    def _renames(self) -> dict[str, str]:
        return find_renames(self.before, self.now)

    @cached_property
    def _removed_by_id(self) -> dict[str, str]:
        return {self.before.files[path]: path for path in self.removed}

    @cached_property
    def _removed_lines(self) -> dict[str, set[bytes]]:
        """The lines of the removed Markdown files that may have been moved and edited."""
        kept = set(self.now.files.values())
        edited = [p for p in self.removed if is_markdown(p) and self.before.files[p] not in kept]
        return {path: self._lines(self.before, path) for path in edited[:_MAX_RENAME_GUESSES]}

    @staticmethod
    def _lines(snapshot: Snapshot, path: str) -> set[bytes]:
        lines = (snapshot.read(path) or b"").splitlines()
        return {line for line in lines if line.strip(b"- ")}
