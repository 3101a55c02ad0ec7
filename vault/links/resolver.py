"""The one link resolver. It follows Obsidian, and ignores letter case and Unicode form."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from vault.layout import INBOX_FOLDER, REVIEW_FOLDER, is_hidden, is_markdown, is_source, stem
from vault.pages.page import Link, Page
from vault.text import fold

# A draft must not answer for the page that it may become.
_NOT_TARGETS = (INBOX_FOLDER, REVIEW_FOLDER)
# A commit of one page asks for a few names, and scanning for those beats indexing every file.
_LOOKUPS_WORTH_AN_INDEX = 40
RELATIONS = ("related", "supersedes", "contradicts")
SOURCE_FIELDS = ("sources", "source")
_FIELDS = frozenset(RELATIONS + SOURCE_FIELDS)


def link_name(path: str) -> str:
    """Return the name that a file shares with every link that could lead to it."""
    name = fold(path.rpartition("/")[2])
    while name.endswith(".md"):
        name = name[:-3]
    return name


class Resolver:
    """Finds which of a set of files a link leads to. Each other dialect has a subclass."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = list(paths)
        self._lookups = 0
        self._choices: dict[tuple[str, str, bool], str | None] = {}
        self._groups: dict[str, _Namesakes] = {}

    def resolve(self, link: Link, source: str) -> str | None:
        """The file that a link in the page `source` leads to."""
        return self.find(link.target, source, relative_first=link.markdown)

    def find(self, target: str, source: str = "", *, relative_first: bool = False) -> str | None:
        """Return the file that a link's target leads to from the page `source`."""
        if not target:
            return source or None
        key = (target, source.rpartition("/")[0], relative_first)
        if key not in self._choices:
            self._choices[key] = self._choose(*key)
        return self._choices[key]

    def namesakes(self, path: str) -> list[str]:
        """Every file with the same name, in any folder."""
        name = link_name(path)
        self._lookups += 1
        if self._lookups > _LOOKUPS_WORTH_AN_INDEX:
            return self._named.get(name, [])
        near = self._with_a_part_starting(name) if name else self._paths
        return [file for file in near if link_name(file) == name and is_target(file)]

    def shortest(self, path: str) -> str:
        """What to write between `[[` and `]]` to reach a file from anywhere."""
        if self.namesakes(path) == [path]:
            return stem(path)
        return path[:-3] if is_markdown(path) else path

    def labelled(self, target: str, label: str) -> str:
        """Return a link to `target` that shows these words."""
        return f"[[{target}|{label}]]"

    def is_beyond(self, link: Link, source: str) -> bool:
        """Whether a link needs no file, or leads to a folder, a dot-file or outside the wiki."""
        if self.needs_no_file(link):
            return True
        folder = source.rpartition("/")[0]
        place = posixpath.normpath(posixpath.join("/wiki", folder, link.target))
        place = place.removeprefix("/wiki") if not link.target.startswith("/") else place
        leaves = posixpath.normpath(posixpath.join(folder, link.target)).startswith("..")
        unseen = is_hidden(place) or place[1:].startswith(_NOT_TARGETS)
        return link.markdown and (leaves or unseen or fold(place.strip("/")) in self._folders)

    def needs_no_file(self, link: Link) -> bool:
        """Whether the dialect finds nothing wrong with this link when it leads to no file."""
        return False

    def matches(self, link: Link) -> list[str]:
        """Return the files that a link with a wildcard stands for, in a dialect that has those."""
        return []

    def link_names(self, path: str) -> set[str]:
        """Return the `link_name` of each way to link to this file."""
        return {link_name(path)}

    def spellings(self, link: Link, source: str, want: str) -> Iterable[str]:
        """Return a dialect's own ways to write a link from `source` to `want`, the best first."""
        return ()

    def moved(self, moves: Mapping[str, str]) -> "Resolver":
        """Return the resolver for after these files have moved."""
        return Resolver(self._paths_after(moves))

    def _paths_after(self, moves: Mapping[str, str]) -> Iterable[str]:
        return dict.fromkeys(moves.get(path, path) for path in self._paths)

    def _with_a_part_starting(self, name: str) -> Iterator[str]:
        """Yield the paths in which a folder's or the file's name starts with `name`."""
        position = number = 0
        while (found := self._folded.find(f"/{name}", position)) >= 0:
            number += self._folded.count("\0", position, found)
            yield self._paths[number]
            position = self._folded.index("\0", found)

    @cached_property
    def _folded(self) -> str:
        """All paths as one text to search, each between a `/` and a NUL."""
        return fold("/" + "\0/".join(self._paths) + "\0") if self._paths else ""

    @cached_property
    def _named(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for path in filter(is_target, self._paths):
            named.setdefault(link_name(path), []).append(path)
        return named

    @cached_property
    def _folders(self) -> set[str]:
        """The folded path of every folder that holds a file that links can reach."""
        folders = {""}
        for path in (path for paths in self._named.values() for path in paths):
            while (path := fold(path.rpartition("/")[0])) not in folders:
                folders.add(path)
        return folders

    def _choose(self, target: str, folder: str, relative_first: bool) -> str | None:
        """Return the file at the path that a target spells, or else the nearest of that name."""
        name = link_name(target)
        if name not in self._groups:
            self._groups[name] = _Namesakes(self.namesakes(target))
        group = self._groups[name]
        if not group.paths:
            return None
        if "/" not in target and len(group.paths) == 1 and not is_markdown(target):
            return group.paths[0]
        relative = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
        anchored = target.startswith(("/", "./", "../"))
        if anchored:
            places = [relative]
        elif relative_first:
            places = [relative, target]
        else:
            places = [target]
        for place in places:
            if found := group.at(place) or group.at(f"{place}.md"):
                return found
        if anchored:
            return None
        return group.nearest(f"/{target}", folder) or group.nearest(f"/{target}.md", folder)


class _Namesakes:
    """The files of one name, indexed so that choosing one costs the same however many there are."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths
        self._nearest: dict[str, dict[str, str]] = {}  # by ending, and then by folder

    def at(self, place: str) -> str | None:
        """The file at a whole path. One that is spelled exactly alike comes first."""
        found = self._by_path.get(fold(place), [])
        return place if place in found else min(found, default=None)

    def nearest(self, ending: str, folder: str) -> str | None:
        """Of the paths with that ending, the shortest under `folder`, or else the shortest.

        Sources come last, so that ingesting a document never takes a name from a page.
        """
        if ending not in self._nearest:
            self._nearest[ending] = self._best_by_folder(ending)
        best = self._nearest[ending]
        if not best:
            return None
        anywhere = best[""]
        below = best.get(folder, anywhere)
        return anywhere if is_source(below) and not is_source(anywhere) else below

    def _best_by_folder(self, ending: str) -> dict[str, str]:
        """Return, for each folder, the best path below it that has this ending."""

        def rank(path: str) -> tuple[bool, int, bool, str]:
            return is_source(path), len(path), not f"/{path}".endswith(ending), path

        best: dict[str, str] = {}
        for path in sorted(self._by_ending.get(fold(ending), []), key=rank):
            folder = path
            while folder:
                folder = folder.rpartition("/")[0]
                best.setdefault(folder, path)
        return best

    @cached_property
    def _by_path(self) -> dict[str, list[str]]:
        by_path: dict[str, list[str]] = {}
        for path in self.paths:
            by_path.setdefault(fold(path), []).append(path)
        return by_path

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        """`a/b.md` is under `/b.md` and `/a/b.md`."""
        by_ending: dict[str, list[str]] = {}
        for path in self.paths:
            ending = ""
            for part in reversed(fold(path).split("/")):
                ending = f"/{part}{ending}"
                by_ending.setdefault(ending, []).append(path)
        return by_ending


def is_target(path: str) -> bool:
    """Whether a link can lead to this file."""
    return not is_hidden(path) and not path.startswith(_NOT_TARGETS)


def named_targets(page: Page) -> Iterator[tuple[str, str]]:
    """Yield each property that may name files without brackets, with each name in it."""
    if _FIELDS.isdisjoint(page.key_lines):
        return
    for key, value in page.written.items():
        if (field := key.lower()) in _FIELDS:
            for item in value if isinstance(value, list) else [value]:
                name = item.get("resource") if isinstance(item, dict) else item  # as OKF has it
                if isinstance(name, str) and name.strip() and "[[" not in name and "](" not in name:
                    yield field, name.strip()


def find_named(resolver: Resolver, field: str, name: str, path: str) -> str | None:
    """Return the file that a bare name means. In `sources`, often free text, only a source."""
    if field not in SOURCE_FIELDS or name.startswith(("/", "./", "../")):
        return resolver.find(name, path)
    found = resolver.find(f"sources/{name}", path) or resolver.find(name, path)
    return found if found and found.startswith("sources/") else None
