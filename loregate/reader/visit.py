"""One request for one wiki: which wikis may be opened, what a view reads, and how it answers."""

import os
import threading
import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from loregate.gate.check import Finding
from loregate.reader.drops import Drops
from loregate.reader.standing import Doubt, Standing
from loregate.reader.templating import html
from loregate.search.access import Access, NotFound, Redactor
from loregate.search.language import identify
from loregate.sources.code import Checkouts, citations_by_page
from loregate.sources.library import Library
from loregate.synthesis.ask.evidence import Answer
from loregate.synthesis.ask.save import Saved
from loregate.upkeep.review import waiting
from loregate.upkeep.timeline import Timeline
from vault import layout
from vault.errors import LoreError
from vault.layout import text_path
from vault.machine import known_wikis
from vault.pages.cards import Card, shown, visible_cards
from vault.pages.escape import slugify
from vault.pages.page import CodeCitation
from vault.snapshot import Snapshot, commit_id, read_index, working_tree
from vault.wiki import Wiki, is_wiki

Value = TypeVar("Value")

_MAX_NUMBER = 10**9  # in a request


class ReadOnly(LoreError):
    """A write to a wiki other than the one that the reader was started in."""


@dataclass
class Turn:
    """One answer in a conversation, and where it was saved, if it was."""

    answer: Answer
    saved: Saved | None = None


class Notice(NamedTuple):
    """One thing that came of a decision in Review."""

    tone: str  # good, warning, bad, or empty
    heading: str
    text: str
    findings: Sequence[Finding] = ()


class TreeCache:
    """One state of the working tree, and what has been worked out from it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._known: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return what `compute` gives, which is called only the first time for each key."""
        if key not in self._known:
            self._known[key] = compute()
        value: Value = self._known[key]
        return value


class ServedWiki:
    """One wiki, and what the reader remembers of it between requests."""

    def __init__(self, root: Path, is_own: bool) -> None:
        self.root = root
        # A write runs a wiki's commit hooks and needs its own schema, so only our own is written.
        self.is_own = is_own
        self.key = f"{slugify(root.name)[:40]}-{zlib.crc32(bytes(root)):08x}"
        self.base = f"/w/{quote(self.key)}/"
        self.drops = Drops(root)
        self.conversations: dict[str, list[Turn]] = {}
        self.outcomes: dict[str, list[Notice]] = {}
        self._lock = threading.Lock()
        self._last: TreeCache | None = None

    @property
    def name(self) -> str:
        """The wiki's name, or its folder's if the settings have none or cannot be read."""
        try:
            return shown(Wiki(self.root).settings["wiki"]["name"]) or self.root.name
        except (LoreError, OSError):
            return self.root.name

    def tree(self, wiki: Wiki) -> TreeCache:
        """Return the working tree as it is now: the same object until a file changes."""
        with self._lock:
            now = working_tree(wiki, _index(self.root, _index_stamp(wiki)))
            if self._last is None:
                self._last = TreeCache(now)
            elif now.files != self._last.snapshot.files:
                old = self._last.snapshot
                edits = {path: now.files.get(path) for path in now.differences(old)}
                self._last = TreeCache(old.with_ids(edits, now.symlinks))  # keeps the parsed pages
            return self._last


def _index_stamp(wiki: Wiki) -> Hashable:
    """Return something that differs whenever git's index does."""
    if wiki.git_dir is None or not (file := wiki.git_dir / "index").exists():
        return None
    about = file.stat()
    return about.st_ino, about.st_mtime_ns, about.st_size


@lru_cache(maxsize=1)
def _index(root: Path, _stamp: Hashable) -> tuple[Snapshot, list[str]]:
    return read_index(Wiki(root))


class Wikis:
    """The wikis that may be opened. A request names one by its key, and never by a path."""

    def __init__(self, wiki: Wiki) -> None:
        self.own = ServedWiki(wiki.root, is_own=True)
        self._served = {wiki.root: self.own}

    def all(self) -> list[ServedWiki]:
        """Return the reader's own wiki, then the others that this machine knows."""
        # A known folder that has become a link to somewhere else is no longer that wiki.
        unmoved = [root for root in known_wikis() if os.path.realpath(root) == str(root)]
        roots = dict.fromkeys([self.own.root, *filter(is_wiki, unmoved)])
        return [self._served.setdefault(root, ServedWiki(root, is_own=False)) for root in roots]

    def find(self, key: str) -> ServedWiki | None:
        """Return the wiki with this key, if it may be opened."""
        if key == self.own.key:
            return self.own
        return next((served for served in self.all() if served.key == key), None)


class Visit:
    """One request, as a view sees it. The templates get it too, as `visit`."""

    def __init__(self, request: Request, served: ServedWiki) -> None:
        self.request = request
        self.served = served
        self.wiki = Wiki(served.root)
        self.base = served.base
        self.form: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        """Return a part of the path, or a field of the form or the query; empty if absent."""
        given = {**self.request.query_params, **self.form, **self.request.path_params}
        return str(given.get(name, ""))

    def number(self, name: str) -> int | None:
        """Return such a field as a whole number, or None if it is not one."""
        text = self[name]
        return min(int(text), _MAX_NUMBER) if text.isdecimal() and len(text) < 20 else None

    @cached_property
    def tree(self) -> TreeCache:
        """The working tree, read once for each request."""
        return self.served.tree(self.wiki)

    @property
    def snapshot(self) -> Snapshot:
        """The working tree's files."""
        return self.tree.snapshot

    @cached_property
    def access(self) -> Access:
        """What may be shown of those files."""
        access = Access(self.wiki)
        access.snapshot = self.snapshot
        return access

    @cached_property
    def redactor(self) -> Redactor:
        """What takes secrets and the names of hidden files out of a message."""
        return Redactor(self.access)

    @property
    def cards(self) -> dict[str, Card]:
        """The card of each page that may be shown, by its path."""
        return self.tree.once("cards", lambda: visible_cards(self.snapshot))

    @cached_property
    def timeline(self) -> Timeline:
        """What git knows of each file. A commit changes it, though no file changes."""
        head = commit_id(self.wiki)
        return self.tree.once(("timeline", head), lambda: Timeline(self.snapshot, head))

    @cached_property
    def last_edits(self) -> dict[str, str]:
        """When each page that may be shown was last edited, as an ISO time. The newest is first."""
        timeline = self.timeline

        def newest_first() -> dict[str, str]:
            cards = self.cards.items()
            edits = [(path, timeline.last_edit(path, card.updated)) for path, card in cards]
            return dict(sorted(edits, key=lambda edit: edit[1], reverse=True))

        return self.tree.once(timeline, newest_first)

    @property
    def in_review(self) -> int:
        """How many items wait for review."""
        return self.tree.once("review", lambda: len(waiting(self.wiki)))

    @property
    def language(self) -> str:
        """The code of the wiki's language."""
        return identify(self.wiki.settings["wiki"]["language"])[0]

    @cached_property
    def checkouts(self) -> Checkouts:
        """The projects' code. It can change while the wiki does not, so each request looks anew."""
        return Checkouts(self.wiki)

    @property
    def cited_code(self) -> dict[str, tuple[CodeCitation, ...]]:
        """The citations of each page that cites code."""
        return self.tree.once("cited code", lambda: citations_by_page(self.snapshot))

    def has_changed_code(self, path: str) -> bool:
        """Return whether code that a page cites is gone from this machine's checkout."""
        return self.checkouts.has_changed(self.cited_code.get(path, ()))

    def doubt(self, path: str) -> Doubt | None:
        """Return why a source is no longer to be relied on. None for a sound one, or a page."""
        if not layout.is_source(path):
            return None
        return self.tree.once("standing", lambda: Standing(self.snapshot)).doubt(path)

    def shows(self, path: str) -> bool:
        """Whether a link to this very file would open."""
        try:
            return path in self.cards or self.access.locate(path) in (path, text_path(path))
        except NotFound:
            return False

    def title(self, path: str) -> str:
        """Return what to call a page or a source: its title, or else its file's name."""
        if card := self.cards.get(path):
            return card.name(path)
        if layout.is_source(path):
            provenance = Library(self.snapshot).provenance(text_path(path))
            if provenance and (title := shown(provenance.title)):
                return title
        return shown(layout.stem(path))

    def url(self, place: str = "", **query: object) -> str:
        """Return the address of a view of this wiki. Empty values are left out of its query."""
        given = {name: value for name, value in query.items() if value not in (None, "")}
        tail = f"?{urlencode(given, errors='replace')}" if given else ""
        return f"{self.base}{quote(place, errors='replace')}{tail}"

    def link(self, path: str, **query: object) -> str:
        """Return the address at which a file is read."""
        return self.url(f"read/{path}", **query)

    def require_own_wiki(self) -> None:
        """Refuse a write, unless this is the wiki that the reader was started in."""
        if not self.served.is_own:
            hint = f"To change it, run `lore serve` in {self.wiki.root}."
            raise ReadOnly("This wiki is open for reading only.", hint)

    def show(self, template: str, status: int = 200, /, **values: Any) -> Response:
        """Answer with a template."""
        return html(template, status, visit=self, **values)

    def redirect(self, place: str, anchor: str = "", **query: object) -> Response:
        """Answer by sending the browser to another view."""
        return RedirectResponse(self.url(place, **query) + anchor, 303)
