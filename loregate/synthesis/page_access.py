"""Which pages a model may read and change, and how the names that it uses lead to them."""

from functools import cached_property

from vault.layout import is_feedback, is_log, is_root_file, stem
from vault.links.graph import STARTER_PAGE
from vault.pages.cards import RETIRED
from vault.pages.escape import link_label, slugify
from vault.pages.types import SUMMARY_TYPE
from vault.snapshot import Snapshot
from vault.text import fold, one_line
from vault.visibility import is_shared

FOLDER = "pages/"
SEAL_FIELD = "synthesised"

# Rules and project state reach an agent's context unasked, and records say what happened.
_RESERVED_FOLDERS = ("projects/", "journal/")
_RESERVED_TYPES = ("adr", SUMMARY_TYPE)
_RECORD_TYPES = ("feedback", "config", "schema", "log", "source")
_RECORD_TYPE_PARTS = ("session-", "project-", "-journal")


def is_readable(now: Snapshot, path: str) -> bool:
    """Return whether a model may be shown a page.

    What a model writes is shared, so it reads no page that is kept to one machine.
    """
    if not now.is_page(path) or is_log(path):
        return False
    return not now.page(path).problems and is_shared(now.fields(path))


def is_knowledge(now: Snapshot, path: str) -> bool:
    """Return whether a readable page says what is known: it is no rule, record or project state."""
    if not is_readable(now, path) or is_feedback(path):
        return False
    kind = str(now.fields(path).get("type", ""))
    if kind in _RECORD_TYPES or any(part in kind for part in _RECORD_TYPE_PARTS):
        return False
    return path != STARTER_PAGE and not is_root_file(path.rpartition("/")[2])


def is_ordinary(now: Snapshot, path: str) -> bool:
    """Return whether a model may add to a page: knowledge, but no decision or summary."""
    if path.startswith(_RESERVED_FOLDERS) or not is_knowledge(now, path):
        return False
    return now.fields(path).get("type") not in _RESERVED_TYPES


def is_current(now: Snapshot, path: str) -> bool:
    """Return whether a page claims to hold today: it is neither retired nor a draft of ours."""
    return str(now.fields(path).get("status")).lower() not in RETIRED and not is_draft(now, path)


def is_draft(now: Snapshot, path: str) -> bool:
    """Return whether a page is a draft of ours. One that a person started has no seal."""
    fields = now.fields(path)
    return fields.get("status") == "draft" and SEAL_FIELD in fields


def free_path(now: Snapshot, title: str, suffix: str = "", taken: tuple[str, ...] = ()) -> str:
    """Return a path for a new page, under a name that no file has in any folder.

    So it draws no link away from one. Nor is it a root file's name: macOS would hand
    pages/claude.md to an agent as its CLAUDE.md.
    """
    start = slugify(title) + suffix
    name = f"{start}.md"
    number = 1
    while (
        now.resolver.namesakes(name)
        or is_root_file(name)
        or FOLDER + name in taken
        or (now.wiki.root / FOLDER / name).exists()
    ):
        number += 1
        name = f"{start}-{number}.md"
    return FOLDER + name


class PageNames:
    """Pages by title, alias, name or path, with those that are about to be written."""

    def __init__(self, now: Snapshot) -> None:
        self.now = now
        self.planned: dict[str, str] = {}  # each path with its title

    def find(self, name: str) -> str | None:
        """Return the readable or planned page of this name, an ordinary one first."""
        key = fold(one_line(name))
        planned = [
            path
            for path, title in self.planned.items()
            if key in (fold(title), fold(stem(path)), fold(path), fold(path[:-3]))
        ]
        if found := self.ordinary(name) or next(reversed(planned), None):
            return found
        linked = self.now.resolver.find(name.strip())
        return linked if linked and is_readable(self.now, linked) else self._titled.get(key)

    def ordinary(self, name: str) -> str | None:
        """Return the existing ordinary page of this name."""
        places = [self._titled.get(fold(one_line(name))), self.now.resolver.find(name.strip())]
        places += self.now.resolver.namesakes(slugify(name))
        return next((path for path in places if path and is_ordinary(self.now, path)), None)

    def link(self, path: str, label: str = "") -> str:
        """Return the shortest wikilink that leads to `path`."""
        is_unique = self.now.resolver.namesakes(path) in ([], [path])
        target = stem(path) if is_unique else path[:-3]
        label = link_label(label or self.planned.get(path) or self.now.title(path))
        if label in ("", target):
            return f"[[{target}]]"
        return self.now.resolver.labelled(target, label)

    @cached_property
    def _titled(self) -> dict[str, str]:
        """Each readable page by its folded title and aliases. Ordinary pages come first."""
        now = self.now
        titled = {}
        readable = (path for path in now.pages() if is_readable(now, path))
        for path in sorted(readable, key=lambda path: is_ordinary(now, path)):
            aliases = now.fields(path).get("aliases")
            for name in (*(aliases if isinstance(aliases, list) else ()), now.title(path)):
                titled[fold(one_line(name))] = path
        return titled
