"""Keep every link leading where it did, when files move."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from loregate.upkeep.guesses import dialect_doubt, refuse_to_guess_labels
from loregate.upkeep.report import on_lines
from vault import layout
from vault.errors import LoreError
from vault.layout import stem
from vault.links import editing
from vault.links.editing import Splice, editable_links, linking_files, spliced, target_of, targets
from vault.links.resolver import link_name
from vault.pages.page import LOGSEQ, OBSIDIAN, Link, Page
from vault.pages.parser import parse_page
from vault.pages.prose import hide
from vault.snapshot import Snapshot
from vault.text import LineFinder, text_as_saved, text_of

# By file and then by a link's number in it: its target as now written, and as it was before.
Spellings = dict[str, dict[str, tuple[str, str]]]
_BOARDS = (".canvas", ".base")
_HTML_ADDRESS = re.compile(r"""\b(?:src|href)=["']([^"'<>:]{1,1000})["']""")
# The name in a wikilink, or that of a file in quotes or at the end of a path.
_MENTION = re.compile(r"""\[\[([^\[\]|#\n]+)|[/"']([^/"'<>\n]{1,200}\.\w{1,5})(?![\w./])""")


class Relinker:
    """Rewrites links for moved files.

    `moves` maps old paths to new ones. `earlier` is the record of the move that this undoes.
    """

    def __init__(
        self, snapshot: Snapshot, moves: Mapping[str, str], earlier: Spellings | None = None
    ) -> None:
        self.snapshot = snapshot
        self.moves = moves
        self.earlier = earlier or {}
        self.old = snapshot.resolver
        self.new = self.old.moved(moves)
        self.record: Spellings = {}

    def affected(self) -> list[str]:
        """The files that may need an edit."""
        pages = self.snapshot.pages(linking_files(self.snapshot))
        return [path for path, page in pages.items() if self._is_affected(path, page)]

    def relinked(self, path: str) -> tuple[bytes, list[int]]:
        """A file's bytes for after the move, and the lines that changed."""
        data = self.snapshot.read(path) or b""
        content = text_as_saved(data)
        links = editable_links(self.snapshot.page(path), content)
        edits = list(self._edits(path, links, content))
        result = spliced(data, (splice for _, splice in edits))
        if edits:
            self._verify(path, links, result, [link for link, _ in edits])
        return result, [link.line for link, _ in edits]

    def _is_affected(self, path: str, page: Page) -> bool:
        """Return whether a page moves, or one of its links would lead elsewhere."""
        if path in self.moves or path in self.earlier:
            return True
        pairs = zip(targets(self.old, page, path), targets(self.new, page, path), strict=True)
        if any(old != new or old in self.moves for old, new in pairs):
            return True
        return any(link.markdown and self._beyond(link, path) for link in page.links)

    def _edits(self, path: str, links: list[Link], content: str) -> Iterator[tuple[Link, Splice]]:
        """Yield each link that must change, with its splice, and record how it was spelled."""
        home = self.moves.get(path, path)
        for number, link in enumerate(links):
            written = content[slice(*link.target_span)]
            old = target_of(self.old, link, path)
            text = self._restored(link, path, str(number), written)
            if text is None:
                target = self._target(link, path, old) if link.target else None
                text = written if target is None else editing.as_written(link, target, content)
            # One that can stay now may not be able to on the way back.
            if text != written or home != path or target_of(self.new, link, home) != old:
                self.record.setdefault(home, {})[str(number)] = (text, written)
            if text != written:
                yield link, Splice(*link.target_span, text)

    def _restored(self, link: Link, path: str, number: str, written: str) -> str | None:
        """A link's spelling before the move that this one undoes, if it is still right."""
        then, before = self.earlier.get(path, {}).get(number, (None, ""))
        if then != written:
            return None
        restored = link._replace(target=unquote(before) if link.markdown else before)
        leads_to = target_of(self.new, restored, self.moves.get(path, path))
        return before if leads_to == self._wanted(link, path) else None

    def _target(self, link: Link, path: str, old: str | None) -> str | None:
        """Return a link's new target, or None if it can stay as it is."""
        if old is None:
            return self._beyond(link, path)
        home = self.moves.get(path, path)
        want = self.moves.get(old, old)
        style = editing.style_of(link, path, old)
        if style == "relative":
            is_unmoved = (home, want) == (path, old)
            stays = is_unmoved or editing.place_of(link, home) in (want, want[:-3])
        else:
            # Logseq's links go by title, alias or block, whatever the file is called.
            stays = stem(old) == stem(want) or self.snapshot.dialect == LOGSEQ
        if stays and target_of(self.new, link, home) == want:
            return None
        if target := editing.new_target(link, home, want, self.new, style):
            return target
        raise _unreachable(path, link, want)

    def _beyond(self, link: Link, path: str) -> str | None:
        """Return a new target that keeps a link to a folder or a missing file at its place."""
        if not link.markdown or link.target.startswith("/") or self.old.resolve(link, path):
            return None
        home = self.moves.get(path, path)
        place = editing.place_of(link, path)
        place = self._moved_folder(place)
        stays = editing.place_of(link, home) == place
        return None if stays else editing.relative_target(link, home, place)

    def _moved_folder(self, place: str) -> str:
        """Return where a folder went if the move empties it, or else the same place."""
        inside = self._moved_from.get(place)
        if inside is None or self.new.is_beyond(Link(place, "", 0, (0, 0), (0, 0), True), ""):
            return place
        rest = inside.removeprefix(place)
        new = self.moves[inside]
        return new.removesuffix(rest) if new.endswith(rest) else posixpath.dirname(new) or "."

    @cached_property
    def _moved_from(self) -> dict[str, str]:
        """For each folder that files leave, the first of them."""
        first: dict[str, str] = {}
        for old in self.moves:
            for folder in layout.parents(old):
                first.setdefault(folder, old)
        return first

    def _wanted(self, link: Link, path: str) -> str | None:
        old = target_of(self.old, link, path)
        return old and self.moves.get(old, old)

    def _verify(self, path: str, links: list[Link], data: bytes, edited: list[Link]) -> None:
        """Read the result again: a name can hold a character that ends the link early."""
        after = editable_links(parse_page(data, self.snapshot.dialect), text_as_saved(data))
        home = self.moves.get(path, path)
        changed = set(edited)
        if len(after) != len(links):
            raise _unreachable(path, edited[0], self._wanted(edited[0], path))
        for old, new in zip(links, after, strict=True):
            want = self._wanted(old, path) if old in changed else None
            if want and (target_of(self.new, new, home), new.anchor) != (want, old.anchor):
                raise _unreachable(path, old, want)


def _unreachable(path: str, link: Link, want: str | None) -> LoreError:
    message = f"{path}:{link.line}: {link.shown} cannot be made to lead to {want}."
    return LoreError(message, "Choose a name without [ ] | # ^ or quotes, in a folder of pages.")


class Followed(NamedTuple):
    """The files whose links were rewritten, the steps in words, and what was left."""

    files: dict[str, bytes]  # by their paths before the move
    steps: list[str]
    left: list[str]


def follow(relinker: Relinker) -> Followed:
    """Rewrite the links of every file that a move affects, in memory."""
    refuse_to_guess_labels(relinker.snapshot, relinker.moves)
    result = Followed({}, [], list(other_mentions(relinker.snapshot, relinker.moves)))
    if relinker.snapshot.dialect == OBSIDIAN and (doubt := dialect_doubt(relinker.snapshot)):
        result.left.append(f"Links were read as Obsidian reads them. {doubt}")
    for path in relinker.affected():
        data, lines = relinker.relinked(path)
        if lines and (why := why_left(relinker.snapshot, path)):
            result.left.append(f"{on_lines('Links are left in', path, lines)}: {why}.")
        elif lines:
            result.files[path] = data
            result.steps.append(on_lines("update links in", relinker.moves.get(path, path), lines))
    return result


def why_left(snapshot: Snapshot, path: str) -> str:
    """Return why a file's links are not to be edited, or "" if they may be."""
    if path == layout.LOG_FILE:
        return "the log says what was so at the time"
    return f"{layout.IGNORE_FILE} names it" if path in snapshot.ignored else ""


def other_mentions(snapshot: Snapshot, paths: Collection[str]) -> Iterator[str]:
    """Yield a note for each canvas, base, query or piece of HTML that may name one of the files."""
    seen = [path for path in paths if not layout.is_hidden(path)]
    names = {*map(link_name, seen), *(link_name(snapshot.file_title(path)) for path in seen)}
    boards = [
        path for path in snapshot.files if path.endswith(_BOARDS) and path != "dashboard.base"
    ]
    for path, data in sorted(snapshot.read_many(boards)):
        if not names.isdisjoint(map(link_name, re.findall(r'[^"/\[\]|#\n]+', text_of(data)))):
            yield f"{path} may name it too; check it in Obsidian."
    for path, data in snapshot.read_many(snapshot.page_paths):
        content = text_as_saved(data)
        if _lines_naming(content, names):
            links = editable_links(snapshot.page(path), content)
            rest = hide(content, sorted(link.span for link in links))
            if lines := _lines_naming(rest, names):
                yield f"{on_lines('A query, code or HTML may still name it in', path, lines)}."
        if path in paths and _HTML_ADDRESS.search(content):
            yield f"{path} has relative addresses in HTML, which are left as they are."


def _lines_naming(text: str, names: set[str]) -> list[int]:
    """Return the lines of a text that may name a file with one of these `link_name`s."""
    found = [it for it in _MENTION.finditer(text) if link_name(unquote(it[1] or it[2])) in names]
    return list(map(LineFinder(text), (it.start() for it in found))) if found else []
