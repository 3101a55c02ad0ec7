"""One request for one wiki: which wikis may be opened, what a view reads, and how it answers."""

import os
import threading
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from loregate.reader.drops import Drops
from loregate.reader.templating import html
from loregate.search.access import Access, NotFound
from loregate.search.language import identify
from loregate.sources.library import Library
from loregate.synthesis.ask.evidence import Answer
from loregate.synthesis.ask.save import Saved
from loregate.upkeep.review import waiting
from vault import layout
from vault.errors import LoreError
from vault.layout import text_path
from vault.machine import known_wikis
from vault.pages.cards import Card, shown, visible_cards
from vault.pages.escape import slugify
from vault.snapshot import Snapshot, working_tree
from vault.wiki import Wiki, is_wiki

Value = TypeVar("Value")


@dataclass
class Turn:
    answer: Answer
    saved: Saved | None = None


class Served:
    """One wiki, and what the reader remembers of it between requests."""

    def __init__(self, root: Path, is_own: bool) -> None:
        # A write runs a wiki's commit hooks and needs its own schema, so only our own is written.
        self.root, self.is_own = root, is_own
        self.key = f"{slugify(root.name)[:40]}-{zlib.crc32(bytes(root)):08x}"
        self.base = f"/w/{quote(self.key)}/"
        self.drops = Drops(root)
        self.conversations: dict[str, list[Turn]] = {}
        self._lock = threading.Lock()
        self._last: Tree | None = None

    @property
    def name(self) -> str:
        try:
            return shown(Wiki(self.root).settings["wiki"]["name"]) or self.root.name
        except (LoreError, OSError):
            return self.root.name

    def tree(self, wiki: Wiki) -> "Tree":
        """The working tree as it is now. What was worked out stays good until a file changes."""
        with self._lock:
            now = working_tree(wiki)
            if self._last is None:
                self._last = Tree(now)
            elif now.files != (old := self._last.snapshot).files:
                edits = {path: now.files.get(path) for path in now.differences(old)}
                self._last = Tree(old.with_ids(edits, now.symlinks))  # keeps the parsed pages
            return self._last


class Tree:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._known: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self._known:
            self._known[key] = compute()
        value: Value = self._known[key]
        return value


class Wikis:
    """A request names a wiki by a key from this list, and never by a path."""

    def __init__(self, wiki: Wiki) -> None:
        self.own = Served(wiki.root, is_own=True)
        self._served = {wiki.root: self.own}

    def all(self) -> list[Served]:
        # A known folder that has become a link to somewhere else is no longer that wiki.
        known = [it for it in known_wikis() if is_wiki(it) and os.path.realpath(it) == str(it)]
        roots = dict.fromkeys([self.own.root, *known])
        return [self._served.setdefault(root, Served(root, is_own=False)) for root in roots]

    def find(self, key: str) -> Served | None:
        if key == self.own.key:
            return self.own
        return next((served for served in self.all() if served.key == key), None)


_MAX_NUMBER = 10**9


class ReadOnly(LoreError):
    """A write to a wiki other than the one that the reader was started in."""


class Visit:
    def __init__(self, request: Request, served: Served, form: dict[str, str]) -> None:
        self.request, self.served, self.wiki = request, served, Wiki(served.root)
        self.base = served.base
        self._given = {**request.query_params, **form, **request.path_params}

    def __getitem__(self, name: str) -> str:
        """A part of the path, a field of the form or of the query; empty if there is none."""
        return str(self._given.get(name, ""))

    def number(self, name: str) -> int | None:
        text = self[name]
        return min(int(text), _MAX_NUMBER) if text.isdecimal() and len(text) < 20 else None

    @cached_property
    def tree(self) -> Tree:
        return self.served.tree(self.wiki)

    @property
    def snapshot(self) -> Snapshot:
        return self.tree.snapshot

    @cached_property
    def access(self) -> Access:
        access = Access(self.wiki)
        access.snapshot = self.snapshot
        return access

    @property
    def cards(self) -> dict[str, Card]:
        return self.tree.once("cards", lambda: visible_cards(self.snapshot))

    @property
    def in_review(self) -> int:
        return self.tree.once("review", lambda: len(waiting(self.wiki)))

    @property
    def language(self) -> str:
        return identify(self.wiki.settings["wiki"]["language"])[0]

    def shows(self, path: str) -> bool:
        """Whether a link to this very file would open."""
        try:
            return path in self.cards or self.access.locate(path) in (path, text_path(path))
        except NotFound:
            return False

    def title(self, path: str) -> str:
        if card := self.cards.get(path):
            return card.name(path)
        about = (
            Library(self.snapshot).provenance(text_path(path)) if layout.is_source(path) else None
        )
        return shown(about and about.title) or shown(layout.stem(path))

    def url(self, place: str = "", **query: object) -> str:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        tail = f"?{urlencode(given, errors='replace')}" if given else ""
        return f"{self.base}{quote(place, errors='replace')}{tail}"

    def link(self, path: str, **query: object) -> str:
        return self.url(f"read/{path}", **query)

    def must_own(self) -> None:
        if not self.served.is_own:
            hint = f"To change it, run `lore serve` in {self.wiki.root}."
            raise ReadOnly("This wiki is open for reading only.", hint)

    def show(self, template: str, status: int = 200, /, **values: Any) -> Response:
        return html(template, status, visit=self, **values)

    def go(self, place: str, anchor: str = "", **query: object) -> Response:
        return RedirectResponse(self.url(place, **query) + anchor, 303)
