"""Edit an agent's JSON settings, comments and all, so that every other byte stays as it was.

Places are found in `bare`: a copy of the text with spaces for its comments and trailing commas.
"""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from loregate.agents.settings_document import (
    ABSENT,
    FAULT_HINT,
    FAULT_SENTENCE,
    WHOLE_FILE,
    Blanks,
    Keys,
    SettingsDocument,
    SettingsEntry,
)
from vault.user_json import parse_object

_SPACE = re.compile(r"[ \t\r\n]*")
_INDENTATION = re.compile(r"[\r\n]([ \t]+)\S")
_LINE_START = re.compile(r"(?:\r\n|\r|\n)[ \t]*\Z")
# A string or a comment that is never closed runs to the end, so that no text is read twice.
_UP_TO_A_COMMENT = re.compile(
    r'(?P<json>(?>(?:[^"/]++|"(?>(?:[^"\\]++|\\.)*)"?|/(?![/*]))*))'
    r"(?P<comment>//[^\r\n]*|/\*.*?(?:\*/|\Z)|.?)",
    re.DOTALL,
)
# In a text without comments. Strings, and a comma with nothing before it, are matched to be kept.
_TRAILING_COMMA = re.compile(r'(?P<kept>"(?>(?:[^"\\]++|\\.)*)"?|[\[{,]\s*+,)|,(?=\s*+[\]}])')
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """Where a pair of an object, or an item of a list, lies in the text."""

    key: str | int
    start: int
    value_start: int
    end: int


class JsonDocument(SettingsDocument):
    """JSON settings, which may hold `comments` and `trailing_commas` if those say so."""

    def __init__(
        self,
        path: Path,
        data: bytes | None,
        blanks: Blanks,
        *,
        comments: bool = False,
        trailing_commas: bool = False,
    ) -> None:
        super().__init__(path, data, blanks)
        self.comments = comments
        self.trailing_commas = trailing_commas
        if not self.text.strip():
            self.text = "{}" + self._saved.newline
        self._parse()

    def add(self, entry: SettingsEntry) -> None:
        """Add an entry at the end of its list or object, laid out like its neighbour."""
        if entry.listed:
            self._add_member(entry.keys, None, entry.value)
        else:
            self._add_member(entry.keys[:-1], entry.keys[-1], entry.value)

    def remove(self, keys: Keys) -> None:
        """Remove a member. A container that this empties becomes what it was before us."""
        self.text = _without_member(self.text, keys)
        parent = list(keys[:-1])
        if not parent or self.get(parent) or json.dumps(parent) not in self.blanks:
            return
        start, end = _span(_bare(self.text), parent)
        blank = self.blanks.pop(json.dumps(parent))
        if _has_new_comment(self.text[start:end], blank):
            return
        if blank is None:
            self.remove(parent)
        else:
            self.text = self.text[:start] + blank + self.text[end:]

    def data(self) -> bytes | None:
        """Return the bytes to save. A file with no setting left becomes what it was before us."""
        if WHOLE_FILE in self.blanks:
            blank = self.blanks[WHOLE_FILE]
        elif self._original and self._original.strip():
            blank = self.text
        else:
            blank = self._original
        if self.get([]) or _has_new_comment(self.text, blank):
            return self._saved.encode(self.text)
        return None if blank is None else self._saved.encode(blank)

    def _parse(self) -> Any:
        text = without_comments(self.text) if self.comments else self.text
        if self.trailing_commas:
            text = _bare(text)
        return parse_object(text, self.path, FAULT_HINT, sentence=f"It {FAULT_SENTENCE}")

    def _add_member(self, keys: list[str], name: str | None, value: Any) -> None:
        """Add to the object at `keys` or, with no name, to the list. Note what that was before."""
        kind = list if name is None else dict
        container = self.get(keys)
        if container is ABSENT:
            self._add_member(keys[:-1], keys[-1], kind())
            self.blanks[json.dumps(keys)] = None
        elif not isinstance(container, kind):
            wanted = "a list" if kind is list else "an object"
            raise self._error(f"`{'.'.join(keys)}` is not {wanted}")
        elif not container:
            start, end = _span(_bare(self.text), keys)
            blank = self.text[start:end] if keys else self._original
            self.blanks.setdefault(json.dumps(keys), blank)
        self.text = _with_member(self.text, keys, name, value, self._saved.newline)


def without_comments(text: str) -> str:
    """Return the text with spaces for its comments, so that offsets and line numbers stay."""

    def blank_out(found: re.Match[str]) -> str:
        return found["json"] + re.sub(r"[^\r\n]", " ", found["comment"])

    return _UP_TO_A_COMMENT.sub(blank_out, text)


def _bare(text: str) -> str:
    """Return the text with spaces for its comments and its trailing commas."""
    text = without_comments(text)
    if not re.search(r",\s*[\]}]", text):  # most files have none, and some are large
        return text
    return _TRAILING_COMMA.sub(lambda found: found["kept"] or " ", text)


def _with_member(text: str, keys: Keys, name: str | None, value: Any, newline: str) -> str:
    """Return the text with a member added at the end of the container at `keys`."""
    bare = _bare(text)
    start, end = _span(bare, keys)
    indented = _INDENTATION.search(bare)
    indent = indented[1] if indented else "  "
    outer_line = newline + indent * len(keys)
    inner_line = outer_line + indent
    # The member goes here: after any comment, and before the space that precedes the bracket.
    place = len(text[: end - 1].rstrip())
    members = _members(bare, start)
    if not members:
        member = _render(name, value, inner_line, indent)
        holds_comment = place > start + 1
        closing = text[place:] if holds_comment else outer_line + text[end - 1 :]
        return text[:place] + inner_line + member + closing
    last = members[-1]
    comment = text[last.end : place]
    gap = text[len(text[: last.start].rstrip()) : last.start]
    if comment and not gap.strip(" \t"):
        gap = inner_line  # on the same line, a `//` comment would swallow the member
    member = _render(name, value, gap, indent)
    if "," in without_comments(comment):  # a trailing comma, so the new member gets one too
        return text[:place] + gap + member + "," + text[place:]
    return text[: last.end] + "," + comment + gap + member + text[place:]


def _without_member(text: str, keys: Keys) -> str:
    """Return the text without a member and its comma, but with every comment near it."""
    bare = _bare(text)
    start, end = _span(bare, keys[:-1])
    members = _members(bare, start)
    index = _index_of(members, keys[-1])
    member = members[index]
    before = text[: member.start]
    after = text[member.end :]
    if (comma := without_comments(text).find(",", member.end, end)) >= 0:  # its comma follows it
        after = text[member.end : comma] + text[comma + 1 :]
        if index < len(members) - 1:
            return before + after.lstrip()
    elif index > 0:  # it is the last, so its comma precedes it
        comma = bare.index(",", members[index - 1].end)
        before = before[:comma] + before[comma + 1 :]
    elif not (before[start + 1 :] + text[member.end : end - 1]).strip():  # it is all there is
        return text[: start + 1] + text[end - 1 :]
    joined = before.rstrip() + after
    if without_comments(joined).endswith(without_comments(after)):
        return joined
    return before + after  # a `//` comment must keep the line end that closes it


def _span(bare: str, keys: Keys) -> tuple[int, int]:
    """Return where the value at `keys` starts and ends."""
    start, end = _skip_space(bare, 0), len(bare.rstrip())
    for key in keys:
        members = _members(bare, start)
        member = members[_index_of(members, key)]
        start, end = member.value_start, member.end
    return start, end


def _index_of(members: list[_Member], key: str | int) -> int:
    """Return which member has this key. Of two, the last counts, as in every JSON reader."""
    return max(index for index, member in enumerate(members) if member.key == key)


def _members(bare: str, opening: int) -> list[_Member]:
    """Return the members of the object or list whose bracket is at `opening`."""
    members: list[_Member] = []
    position = _skip_space(bare, opening + 1)
    while bare[position] not in "]}":
        if bare[opening] == "{":
            key, key_end = _DECODER.raw_decode(bare, position)
            colon = _skip_space(bare, key_end)
            value_start = _skip_space(bare, colon + 1)
        else:
            key = len(members)
            value_start = position
        _, end = _DECODER.raw_decode(bare, value_start)
        members.append(_Member(key, position, value_start, end))
        position = _skip_space(bare, end)
        if bare[position] == ",":
            position = _skip_space(bare, position + 1)
    return members


def _skip_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


def _render(name: str | None, value: Any, gap: str, indent: str) -> str:
    """Return a member's text: indented if the `gap` before it starts a line, else on one line."""
    if line_start := _LINE_START.search(gap):
        written = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", line_start[0])
    else:
        written = json.dumps(value, ensure_ascii=False)
    return written if name is None else f"{json.dumps(name, ensure_ascii=False)}: {written}"


def _has_new_comment(emptied: str, blank: str | None) -> bool:
    """Whether the user has written a comment in a container since we filled it. It then stays."""
    return "/" in emptied and "".join(emptied.split()) != "".join((blank or "").split())
