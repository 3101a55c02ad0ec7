"""Read and edit the marked blocks of the wiki's text in a CLAUDE.md. No other byte changes."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from loregate.agents.companion.files import SHARED, read_text
from loregate.rules.blocks import Line, after_front_matter, find_blocks, find_container, read_lines
from vault.errors import ProblemError
from vault.regions import Marker, marker, read_marker
from vault.text import Text, digest, split_lines, with_newlines

# Each line belongs to a part: the block of a scope, or one of these.
UNMARKED = ""  # the user's text outside any block
_FRONT_MATTER = "<front matter>"
_RULES = "<rules>"
_OTHER = "<a marker, or another wiki's>"

_NAME = "COMPANION"


class TextBlock(NamedTuple):
    """The two markers around one scope's text."""

    first: int  # the indexes of their lines
    last: int
    start: Marker

    @property
    def is_native(self) -> bool:
        """Whether its text was written on this machine, and so stays after an uninstall."""
        return self.start.fields.get("origin") == "here"


def read_instructions(path: str, data: bytes) -> str:
    """Return the text of a CLAUDE.md in the wiki, which may hold no blocks of any kind."""
    file = InstructionsFile(read_text(path, data), "")
    for line, part in zip(file.lines, file.parts, strict=True):
        if part not in (UNMARKED, _FRONT_MATTER):
            cause = "Rule blocks, their container and Loregate's markers do not belong here."
            hint = "Take them out; each machine gets its own."
            raise ProblemError(path, line.number, cause, hint)
    return file.text(UNMARKED)


class InstructionsFile:
    """A CLAUDE.md, as one wiki sees it. The editing methods return the file's new content."""

    def __init__(self, content: str, wiki_id: str) -> None:
        self.wiki_id = wiki_id
        self.newline = Text(content).newline
        self._lacks_last_newline = bool(content) and content[-1] not in "\r\n"
        if self._lacks_last_newline:
            content += self.newline
        self._raw_lines = split_lines(content)
        self.lines = read_lines(content)
        self.parts = _parts_of(content, self.lines)  # for each line
        self.blocks: dict[str, TextBlock] = {}  # by scope
        self.marker_lines: dict[str, list[int]] = defaultdict(list)  # by scope, paired or not
        self._find_blocks()

    def text(self, *parts: str) -> str:
        """Return the lines of these parts, with a blank line wherever another part lay between."""
        pieces = []
        rows = zip(self.parts, self._raw_lines, strict=True)
        for is_wanted, run in groupby(rows, lambda row: row[0] in parts):
            if is_wanted:
                pieces.append(_trimmed([line for _, line in run]))
        return "\n\n".join(filter(None, pieces))

    def is_intact(self, scope: str) -> bool:
        """Return whether a scope has a block, with the text that we wrote in it."""
        return scope in self.blocks and self.blocks[scope].start.matches(self.text(scope))

    def is_damaged(self, scope: str) -> bool:
        """Return whether a scope has markers that do not make one pair."""
        return bool(self.marker_lines[scope]) and scope not in self.blocks

    def find(self, scope: str, text: str) -> list[int]:
        """Return the indexes of the lines that say `text` already, whatever their spacing.

        They take in the scope's whole block, if it has one, and any unmarked lines next to it.
        """
        wanted = [line.text for line in read_lines(text) if line.text]
        candidates = [
            index
            for index, line in enumerate(self.lines)
            if line.text and self.parts[index] in (scope, UNMARKED)
        ]
        in_block = [place for place, index in enumerate(candidates) if self.parts[index] == scope]
        if in_block:
            earliest = max(in_block[-1] + 1 - len(wanted), 0)
            candidates = candidates[earliest : in_block[0] + len(wanted)]
        # One search in a joined text, since comparing at each line would take quadratic time.
        joined = "\n".join(["", *(self.lines[index].text for index in candidates), ""])
        position = joined.find("\n".join(["", *wanted, ""]))
        if position < 0:
            return []
        first = joined.count("\n", 0, position)
        return candidates[first : first + len(wanted)]

    def wrap(self, scope: str, text: str, found: list[int]) -> str:
        """Put the markers around lines that `find` gave, which keep their bytes where they can."""
        lines = self._without_markers(scope)
        start, end = self._markers(scope, text, is_native=True)
        lines[found[0]] = start + lines[found[0]]
        lines[found[-1]] += end
        wrapped = self._joined(lines)
        if InstructionsFile(wrapped, self.wiki_id).text(scope) == text:
            return wrapped
        within = range(found[0], found[-1] + 1)
        old = [index for index in within if self.parts[index] in (scope, UNMARKED)]
        return self._replace(scope, old, found[0], self._rendered(scope, text, is_native=True))

    def put(self, scope: str, text: str) -> str:
        """Replace the block, or add it above the user's own text. With no text, remove it."""
        block = self.blocks.get(scope)
        if block:
            place = block.first
        elif SHARED in self.blocks:
            place = self.blocks[SHARED].last + 1
        else:
            place = self.parts.count(_FRONT_MATTER)
        old = [index for index, part in enumerate(self.parts) if part == scope]
        new = self._rendered(scope, text, is_native=bool(block and block.is_native)) if text else ""
        return self._replace(scope, old, place, new)

    def unwrap(self, scope: str) -> str:
        """Remove a scope's markers, and leave its text."""
        return self._joined(self._without_markers(scope))

    def _replace(self, scope: str, old: list[int], place: int, new: str) -> str:
        """Remove a scope's markers and the `old` lines, and put `new` before the line `place`."""
        lines = self._without_markers(scope)
        for index in old:
            lines[index] = ""
        lines.insert(place, new)
        return self._joined(lines)

    def _without_markers(self, scope: str) -> list[str]:
        """Return the lines with a scope's markers emptied, so that the indexes hold."""
        lines = list(self._raw_lines)
        for index in self.marker_lines[scope]:
            lines[index] = ""
        return lines

    def _joined(self, lines: list[str]) -> str:
        content = "".join(lines)
        return content.removesuffix(self.newline) if self._lacks_last_newline else content

    def _rendered(self, scope: str, text: str, *, is_native: bool) -> str:
        start, end = self._markers(scope, text, is_native=is_native)
        return start + with_newlines(text + "\n", self.newline) + end

    def _markers(self, scope: str, text: str, *, is_native: bool) -> tuple[str, str]:
        """Return the START line and the END line for a text."""
        name = {"wiki": self.wiki_id, "source": scope}
        origin = {"origin": "here"} if is_native else {}
        start = marker(_NAME, "START", **name, sha256=digest(text), **origin)
        return start + self.newline, marker(_NAME, "END", **name) + self.newline

    def _find_blocks(self) -> None:
        """Fill in `blocks` and `marker_lines`, and the parts of every wiki's blocks."""
        by_block: dict[tuple[str, str], dict[int, Marker]] = defaultdict(dict)
        for index, line in enumerate(self.lines):
            found = read_marker(line.text, _NAME)
            if found and found.fields.get("wiki") and found.fields.get("source"):
                self.parts[index] = _OTHER
                by_block[found.fields["wiki"], found.fields["source"]][index] = found
        for (wiki_id, scope), markers in by_block.items():
            is_ours = wiki_id == self.wiki_id
            if is_ours:
                self.marker_lines[scope] = list(markers)
            if [each.side for each in markers.values()] != ["START", "END"]:
                continue
            first, last = markers
            inside = range(first + 1, last)
            if any(self.parts[index] == _OTHER for index in inside):
                continue
            for index in inside:
                if self.parts[index] == UNMARKED:
                    self.parts[index] = scope if is_ours else _OTHER
            if is_ours:
                self.blocks[scope] = TextBlock(first, last, markers[first])


def _parts_of(content: str, lines: list[Line]) -> list[str]:
    """Return the part of each line, as far as front matter and rules go."""
    top = after_front_matter(content)
    container = find_container(content, lines)
    parts = [_FRONT_MATTER if line.start < top else UNMARKED for line in lines]
    for index, line in enumerate(lines):
        if container and container.start < line.end and line.start <= container.end:
            parts[index] = _RULES
    for block in find_blocks(lines):
        index = block.line - 1
        while index < len(lines) and lines[index].start < block.end:
            parts[index] = _RULES
            index += 1
    return parts


def _trimmed(lines: list[str]) -> str:
    """Return lines as one text with LF line ends, without blank lines or a line end around it."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    if not filled:
        return ""
    return with_newlines("".join(lines[filled[0] : filled[-1] + 1])).removesuffix("\n")
