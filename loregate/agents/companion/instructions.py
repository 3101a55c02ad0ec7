"""Keep the wiki's text in the user's CLAUDE.md: one block for every machine, one for this."""

import re
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from loregate.agents.companion.files import (
    INSTRUCTIONS,
    SCOPES,
    SHARED,
    Fault,
    path_of,
    read_file,
    read_text,
)
from loregate.agents.companion.state import (
    BEHIND,
    DIVERGED,
    EDITED,
    IN_STEP,
    Item,
    keep_copy,
    notes_of,
)
from loregate.agents.receipt import Receipt
from loregate.rules.blocks import Line, after_front_matter, find_blocks, find_container, read_lines
from loregate.rules.projection import projection_lock, save
from loregate.rules.targets import read_target
from vault.errors import LoreError
from vault.snapshot import Snapshot
from vault.text import Text, digest, split_lines, with_newlines

LOOSE = ""  # the user's text outside any block
_FRONT, _RULES, _OTHER = "<front matter>", "<rules>", "<a marker, or another wiki's>"
_MARKER = r"<!-- LORE:COMPANION:(START|END) wiki=(\S+) source=(\w+)([^<>]*)-->"


class Block(NamedTuple):
    first: int  # the indexes of its markers' lines
    last: int
    digest: str
    is_native: bool  # its text was written on this machine, so it stays after an uninstall


def read_body(path: str, data: bytes) -> str:
    """The text in one of the wiki's files."""
    body = Body(read_text(path, data), "")
    for line, part in zip(body.lines, body.parts, strict=True):
        if part not in (LOOSE, _FRONT):
            cause = "Rule blocks, their container and Loregate's markers do not belong here."
            raise Fault(path, line.number, cause, "Take them out; each machine gets its own.")
    return body.text(LOOSE)


class Body:
    """`parts` says whose each line is. The editing methods return the file's new content."""

    def __init__(self, content: str, wiki_id: str) -> None:
        self.wiki_id, self.newline = wiki_id, Text(content).newline
        self._is_unended = bool(content) and content[-1] not in "\r\n"
        content += self.newline * self._is_unended
        self._raw, self.lines = split_lines(content), read_lines(content)
        self.parts = _parts(content, self.lines)
        self.blocks: dict[str, Block] = {}
        self.markers: dict[str, list[int]] = defaultdict(list)
        self._find_blocks()

    def text(self, *parts: str) -> str:
        """The lines of these parts, with a blank line wherever another part lay between."""
        runs = groupby(range(len(self._raw)), lambda at: self.parts[at] in parts)
        pieces = (_trimmed([self._raw[at] for at in run]) for is_wanted, run in runs if is_wanted)
        return "\n\n".join(filter(None, pieces))

    def is_damaged(self, scope: str) -> bool:
        return bool(self.markers[scope]) and scope not in self.blocks

    def find(self, scope: str, text: str) -> list[int]:
        """The lines that say `text` already: the whole block, and any loose ones next to it."""
        said = [at for at, line in enumerate(self.lines) if line.text]
        said = [at for at in said if self.parts[at] in (scope, LOOSE)]
        own = [index for index, at in enumerate(said) if self.parts[at] == scope]
        wanted = [line.text for line in read_lines(text) if line.text]
        low, high = (own[-1] + 1 - len(wanted), own[0] + len(wanted)) if own else (0, len(said))
        said = said[max(low, 0) : max(high, 0)]
        lines = "\n".join(["", *(self.lines[at].text for at in said), ""])
        position = lines.find("\n".join(["", *wanted, ""]))
        return said[lines.count("\n", 0, position) :][: len(wanted)] if position >= 0 else []

    def wrap(self, scope: str, text: str, found: list[int]) -> str:
        """Put the markers around lines that `find` gave, which keep their bytes where they can."""
        raw, (start, end) = self._unmarked(scope), self._markers(scope, text, is_native=True)
        raw[found[0]] = start + raw[found[0]]
        raw[found[-1]] += end
        wrapped = self._joined(raw)
        if Body(wrapped, self.wiki_id).text(scope) == text:
            return wrapped
        within = range(found[0], found[-1] + 1)
        old = [at for at in within if self.parts[at] in (scope, LOOSE)]
        return self._replace(scope, old, found[0], self._rendered(scope, text, is_native=True))

    def put(self, scope: str, text: str) -> str:
        """Replace the block, or add it above the user's own text. With no text, remove it."""
        block = self.blocks.get(scope)
        new = self._rendered(scope, text, is_native=bool(block and block.is_native)) if text else ""
        old = [at for at, part in enumerate(self.parts) if part == scope]
        shared = self.blocks.get(SHARED)
        top = shared.last + 1 if shared else self.parts.count(_FRONT)
        return self._replace(scope, old, block.first if block else top, new)

    def unwrap(self, scope: str) -> str:
        return self._joined(self._unmarked(scope))

    def _replace(self, scope: str, old: list[int], place: int, new: str) -> str:
        raw = self._unmarked(scope)
        for at in old:
            raw[at] = ""
        return self._joined([*raw[:place], new, *raw[place:]])

    def _unmarked(self, scope: str) -> list[str]:
        markers = set(self.markers[scope])
        return ["" if at in markers else line for at, line in enumerate(self._raw)]

    def _joined(self, raw: list[str]) -> str:
        content = "".join(raw)
        return content.removesuffix(self.newline) if self._is_unended else content

    def _rendered(self, scope: str, text: str, *, is_native: bool) -> str:
        start, end = self._markers(scope, text, is_native=is_native)
        return start + with_newlines(text + "\n", self.newline) + end

    def _markers(self, scope: str, text: str, *, is_native: bool) -> tuple[str, str]:
        name = f"wiki={self.wiki_id} source={scope}"
        about = f"sha256={digest(text)}{' origin=here' * is_native}"
        start, end = f"LORE:COMPANION:START {name} {about}", f"LORE:COMPANION:END {name}"
        return f"<!-- {start} -->{self.newline}", f"<!-- {end} -->{self.newline}"

    def _find_blocks(self) -> None:
        found = defaultdict(list)
        for at, line in enumerate(self.lines):
            if line.text.startswith("<!-- LORE:C") and (marker := re.fullmatch(_MARKER, line.text)):
                self.parts[at] = _OTHER
                found[marker[2], marker[3]].append((at, marker[1], marker[4]))
        for (wiki_id, scope), markers in found.items():
            is_ours = wiki_id == self.wiki_id
            if is_ours:
                self.markers[scope] = [at for at, _, _ in markers]
            if [word for _, word, _ in markers] != ["START", "END"]:
                continue
            (first, _, about), (last, _, _) = markers
            if any(self.parts[at] == _OTHER for at in range(first + 1, last)):
                continue
            for at in range(first + 1, last):
                self.parts[at] = self.parts[at] or (scope if is_ours else _OTHER)
            if is_ours:
                recorded = about.partition("sha256=")[2].partition(" ")[0]
                self.blocks[scope] = Block(first, last, recorded, "origin=here" in about)


def _parts(content: str, lines: list[Line]) -> list[str]:
    top = after_front_matter(content)
    container = find_container(content, lines)
    parts = [_FRONT if line.start < top else LOOSE for line in lines]
    for at, line in enumerate(lines):
        if container and container.start < line.end and line.start <= container.end:
            parts[at] = _RULES
    for block in find_blocks(lines):
        at = block.line - 1
        while at < len(lines) and lines[at].start < block.end:
            parts[at], at = _RULES, at + 1
    return parts


def _trimmed(lines: list[str]) -> str:
    said = [at for at, line in enumerate(lines) if line.strip()]
    return with_newlines("".join(lines[said[0] : said[-1] + 1]))[:-1] if said else ""


_LOCK_WAIT_SECONDS = 3


class Instructions:
    """With no snapshot, it uninstalls."""

    def __init__(self, receipt: Receipt, snapshot: Snapshot | None) -> None:
        self.receipt, self.path = receipt, receipt.claude_home / INSTRUCTIONS
        self.wanted = {scope: _text_in(snapshot, scope) if snapshot else "" for scope in SCOPES}

    def read(self) -> Body:
        return Body((read_target(self.path) or Text("")).content, self.receipt.wiki_id)

    def items(self) -> list[Item]:
        body = self.read()
        return [self.item(body, s) for s in SCOPES if self.wanted[s] or body.markers[s]]

    def item(self, body: Body, scope: str) -> Item:
        wanted, block, now = self.wanted[scope], body.blocks.get(scope), body.text(scope)
        if block and now == wanted and block.digest == digest(wanted):
            return Item(INSTRUCTIONS, IN_STEP, str(self.path))
        is_intact = block.digest == digest(now) if block else not body.is_damaged(scope)
        if is_intact or not wanted or body.find(scope, wanted):
            return Item(INSTRUCTIONS, BEHIND, str(self.path))
        place = f"{self.path}:{body.markers[scope][0] + 1}"
        if not block:
            cause = f"The {scope} text has lost a marker, or is there twice."
            hint = "Leave one START and one END marker around it, then run `lore install`."
            return Item(INSTRUCTIONS, DIVERGED, place, cause, hint)
        state = EDITED if block.digest == digest(wanted) else DIVERGED
        also = ", and has changed in the wiki too" * (state == DIVERGED)
        cause = f"The {scope} text was edited by hand{also}."
        sides = wanted.encode(), now.encode(errors="replace")
        return Item(INSTRUCTIONS, state, place, cause, sides=sides)

    def apply(self, *, discard: bool = False) -> list[str]:
        with projection_lock(_LOCK_WAIT_SECONDS):
            before = read_target(self.path)
            text = before or Text("")
            content, notes = text.content, []
            for scope in SCOPES:
                content, said = self._step(content, scope, discard)
                notes += [note for note in said if note not in notes]
            if content != text.content:
                self.receipt.will_change(self.path)
                if read_target(self.path) != before:  # the model edits it too, and takes no lock
                    raise LoreError(f"{self.path} was edited meanwhile.", "Run the command again.")
                save(self.path, text, content)
        return notes

    def discard(self) -> list[Path]:
        body = self.read()
        edited = (s for s in body.blocks if self.item(body, s).state in (EDITED, DIVERGED))
        if not any(edited):
            return []
        copy = keep_copy(self.path)
        self.apply(discard=True)
        return [copy]

    def _step(self, content: str, scope: str, discard: bool) -> tuple[str, list[str]]:
        body, wanted = Body(content, self.receipt.wiki_id), self.wanted[scope]
        item, block = self.item(body, scope), body.blocks.get(scope)
        if item.state == IN_STEP:
            return content, []
        if item.state != BEHIND and not (discard and block):
            return content, notes_of([item])
        if not wanted:
            return self._release(body, scope)
        is_intact = block is not None and block.digest == digest(body.text(scope))
        found = body.find(scope, wanted)
        # A change in spacing alone finds the block's own lines, which makes nothing the user's.
        if found and not (is_intact and all(body.parts[at] == scope for at in found)):
            return self._verified(body.wrap(scope, wanted, found), scope), []
        notes = []
        if not block and body.text(LOOSE):
            notes.append(
                f"{self.path} has text of its own, which stays on this machine, below the wiki's. "
                "Delete what is now said twice, or share it with `lore capture CLAUDE.md`."
            )
        return self._verified(body.put(scope, wanted), scope), notes

    def _release(self, body: Body, scope: str) -> tuple[str, list[str]]:
        block = body.blocks.get(scope)
        is_edited = block is not None and block.digest != digest(body.text(scope))
        if block and not block.is_native and not is_edited:
            return body.put(scope, ""), []
        note = f"{self.path}: The {scope} text was edited by hand, so it stays."
        return body.unwrap(scope), [note] * bool(block and is_edited and not block.is_native)

    def _verified(self, content: str, scope: str) -> str:
        if Body(content, self.receipt.wiki_id).text(scope) != self.wanted[scope]:
            hint = "Close every code fence and <learned_behaviors> tag, in it and in the wiki's."
            raise LoreError(f"{self.path} would not read back as it was written.", hint)
        return content


def _text_in(snapshot: Snapshot, scope: str) -> str:
    path = path_of(INSTRUCTIONS, scope, snapshot.files)
    return read_body(path, read_file(snapshot, path))
