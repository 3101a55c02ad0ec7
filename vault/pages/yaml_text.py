"""Read and write YAML, within limits and so that every reader gets the same values back."""

import io
import json
import re
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.tag import Tag

from vault.dates import date_readings

MAX_DEPTH = 20
MAX_EXPANDED = 500_000  # characters and values, with every alias written out

_NULLS = ("", "~", "null", "Null", "NULL")
_WIKILINK = re.compile(r"\[\[[^\[\]\"\n]+\]\]")

# Valid YAML that the C parser refuses; see `parse_events`. In the first two, the `syntax` group
# takes the places where the sign is not text.
_COLON = re.compile(  # as in [project:shop]
    r"""(?P<syntax>(?:["'\[\]{},]|:[ \t])[ \t]*+:)|:(?=[^\s,?\[\]{}])"""
)
_QUESTION = re.compile(  # as in [Why?]
    r"(?P<syntax>(?:^|\r)[ \t-]*+\?|(?:[\[{,]|:[ \t])[ \t]*+\?)|\?", re.M
)
_ESCAPE = re.compile(r"\\(?:(u[dD][89abAB][\da-fA-F]{2})\\(u[dD][c-fC-F][\da-fA-F]{2})|.)")
_PRIVATE_USE = range(0xF0000, 0x10FFFE)
_PLAIN = re.compile(r"\w[\w ./()'+-]*(?::\w[\w./-]*)?(?<! )")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER_LIKE = re.compile(r"[\d_.]+(?:e[-+]?\d+)?|0o\d+", re.I)  # to YAML 1.2, but not to 1.1
_UNDECODED = re.compile("[\ud800-\udfff]")
_RESOLVER = VersionedResolver(version=(1, 1))


class YamlFault(Exception):
    """YAML that cannot be read. It has an offset, since only the caller knows the file and line."""

    def __init__(self, offset: int, cause: str, hint: str = "") -> None:
        super().__init__(cause)
        self.offset = offset
        self.cause = cause
        self.hint = hint


class YamlEntry(NamedTuple):
    """A top-level key and its value, which together fill `text[start:end]`."""

    key: str
    value: Any
    start: int
    end: int


def read_entries(text: str) -> list[YamlEntry]:
    """Return the keys of a mapping with their places. Scalars stay text. Raises YamlFault."""
    return _Reader(text).document()


def read_mapping(text: str) -> dict[str, Any]:
    """Return a mapping as a dictionary. Scalars stay text. Raises YamlFault."""
    return {entry.key: entry.value for entry in read_entries(text)}


def parse_events(text: str) -> Iterator[Any]:
    """The parser's events, one at a time. Raises YamlFault.

    The C parser refuses a `:` or `?` inside an unquoted item of a list, and an emoji that is
    escaped as two halves. Those characters pass through it as stand-ins, so no offset moves.
    """
    hidden, stand_ins = _with_stand_ins(text)
    parser = CParser(hidden)
    try:
        while event := parser.get_event():
            if stand_ins and isinstance(event, events.ScalarEvent):
                event.value = _restored(event.value, event.style, stand_ins)
            yield event
    except MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        if error.problem_mark and "block" in (error.context or ""):
            mark = error.problem_mark  # the context is then only where the mapping began
        raise YamlFault(mark.index if mark else 0, str(error.problem)) from None
    except ReaderError as error:
        offset = len(hidden.encode()[: error.position].decode(errors="ignore"))
        raise YamlFault(offset, "it holds a control character", "Delete that character.") from None


def _with_stand_ins(text: str) -> tuple[str, list[str]]:
    """The text for the parser, and the stand-ins for `:`, `?` and a backslash, if it has any."""
    if "?" not in text and "\\u" not in text and not _COLON.search(text):
        return text, []
    escaped = {int(code, 16) for code in re.findall(r"\\U([0-9a-fA-F]{8})", text)}
    taken = escaped.union(map(ord, text))
    colon, question, backslash = islice((chr(n) for n in _PRIVATE_USE if n not in taken), 3)

    def hide_pair(found: re.Match[str]) -> str:
        return f"{backslash}{found[1]}{backslash}{found[2]}" if found[1] else found[0]

    text = _COLON.sub(lambda found: found["syntax"] or colon, text)
    text = _QUESTION.sub(lambda found: found["syntax"] or question, text)
    return _ESCAPE.sub(hide_pair, text), [colon, question, backslash]


def _restored(value: str, style: str, stand_ins: list[str]) -> str:
    """Return a scalar with its stand-ins turned back into the characters that were written."""
    colon, question, backslash = stand_ins

    def decode_pair(found: re.Match[str]) -> str:
        return bytes.fromhex(found[1] + found[2]).decode("utf-16-be")

    if style == '"' and backslash in value:
        value = re.sub(f"{backslash}u(....){backslash}u(....)", decode_pair, value)
    return value.replace(colon, ":").replace(question, "?").replace(backslash, "\\")


class _Reader:
    """Builds values from the parser's events, within the limits on depth and size."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.events: Iterator[Any] = parse_events(text)
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.size = 0
        self.deepest = 0
        self.end = 0

    def document(self) -> list[YamlEntry]:
        """Read the whole text, which must be one mapping."""
        next(self.events)
        if isinstance(next(self.events), events.StreamEndEvent):
            return []
        if not isinstance(next(self.events), events.MappingStartEvent):
            raise YamlFault(0, "it is not a list of `key: value` lines")
        entries = list(self._entries(1))
        next(self.events)
        if not isinstance(next(self.events), events.StreamEndEvent):
            raise YamlFault(self.end, "a second YAML document follows")
        return entries

    def _entries(self, depth: int) -> Iterator[YamlEntry]:
        """Yield a mapping's entries, up to its end."""
        seen = set()
        while not isinstance(event := next(self.events), events.MappingEndEvent):
            start = event.start_mark.index
            if not isinstance(event, events.ScalarEvent):
                raise YamlFault(start, "a value in braces needs quotes")
            key = str(event.value)
            if (same := key.lower() if depth == 1 else key) in seen:
                raise YamlFault(start, f"`{key}` is given twice", "Keep one of the two.")
            seen.add(same)
            self.size += len(key)
            yield YamlEntry(key, self._value(next(self.events), depth), start, self.end)
        self._close(event)

    def _value(self, event: Any, depth: int) -> Any:
        """Return the value that begins with `event`, and keep it if it has an anchor."""
        start = event.start_mark.index
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise YamlFault(start, "a value that starts with `!` needs quotes")
        size_before = self.size
        deepest_before = self.deepest
        self.deepest = 0
        self._grow(start, 1 + len(getattr(event, "value", "")), depth)
        value = self._build(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.size - size_before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return value

    def _build(self, event: Any, depth: int) -> Any:
        """Return the scalar, mapping or list that begins with `event`."""
        self.end = event.end_mark.index
        if isinstance(event, events.ScalarEvent):
            return None if not event.style and event.value in _NULLS else event.value
        if isinstance(event, events.MappingStartEvent):
            return {entry.key: entry.value for entry in self._entries(depth + 1)}
        items = []
        while not isinstance(item := next(self.events), events.SequenceEndEvent):
            items.append(self._value(item, depth + 1))
        self._close(item)
        # To YAML an unquoted [[link]] is a list in a list, which nobody means.
        link = _WIKILINK.fullmatch(self.text, event.start_mark.index, self.end)
        return link[0] if link else items

    def _alias(self, event: Any, depth: int) -> Any:
        """Return an anchor's value, which counts against the limits again."""
        if event.anchor not in self.anchors:
            raise YamlFault(event.start_mark.index, "a value that starts with `*` needs quotes")
        value, size, height = self.anchors[event.anchor]
        self._grow(event.start_mark.index, size, depth + height)
        self.end = event.end_mark.index
        return value

    def _close(self, event: Any) -> None:
        if event.end_mark.index > event.start_mark.index:  # a bracket, not a dedent
            self.end = event.end_mark.index

    def _grow(self, offset: int, size: int, depth: int) -> None:
        """Count a value, and raise if that passes the limit on depth or size."""
        self.size += size
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise YamlFault(offset, f"it is nested more than {MAX_DEPTH} deep", "Flatten it.")
        if self.size > MAX_EXPANDED:
            cause = f"its aliases expand to more than {MAX_EXPANDED:,} characters"
            raise YamlFault(offset, cause, "Write the values out, without aliases.")


def yaml_line(key: str, value: Any) -> str:
    """Return `key: value` as one line, without a line end."""
    return f"{yaml_value(key)}: {yaml_value(value)}"


def yaml_value(value: Any) -> str:
    """Return a value as YAML, on one line."""
    return _emit(list(_events(value)))


def quoted(text: str) -> str:
    """Return a text as YAML, in double quotes."""
    return _emit([_scalar(text, style='"')])


def plain_tag(text: str) -> str:
    """The tag that readers of YAML 1.1 give to this text when it has no quotes."""
    if text in ("y", "Y", "n", "N"):  # flags by the standard, but to no reader in common use
        return "tag:yaml.org,2002:str"
    return str(_RESOLVER.resolve(ScalarNode, text, (True, False)))


def _events(value: Any) -> Iterator[events.Event]:
    """Yield the emitter's events for a value, in flow style."""
    if isinstance(value, list | tuple):
        yield events.SequenceStartEvent(None, None, implicit=True, flow_style=True)
        for item in value:
            yield from _events(item)
        yield events.SequenceEndEvent()
    elif isinstance(value, dict):
        yield events.MappingStartEvent(None, None, implicit=True, flow_style=True)
        for key, item in value.items():
            yield from _events(key)
            yield from _events(item)
        yield events.MappingEndEvent()
    elif isinstance(value, str):
        yield _scalar(value, style=None if _is_plain(value) else '"')
    else:
        yield _scalar(json.dumps(value), style=None)


def _scalar(text: str, style: str | None) -> events.ScalarEvent:
    tag_is_implied = (True, True, True)
    text = _UNDECODED.sub("\ufffd", text)
    return events.ScalarEvent(None, Tag(), tag_is_implied, text, style=style)


def _emit(value: list[events.Event]) -> str:
    """The value is written as the one item of a list: alone, it would be a whole document."""
    written = io.StringIO()
    yaml = YAML(typ="base", pure=True)
    yaml.width = sys.maxsize
    opening = events.SequenceStartEvent(None, None, implicit=True, flow_style=True)
    document = [events.DocumentStartEvent(), opening, *value, events.SequenceEndEvent()]
    ending = [events.DocumentEndEvent(), events.StreamEndEvent()]
    yaml.emit([events.StreamStartEvent(), *document, *ending], written)
    return written.getvalue().removeprefix("[").removesuffix("]\n")


def _is_plain(text: str) -> bool:
    if not _PLAIN.fullmatch(text) or _NUMBER_LIKE.fullmatch(text):
        return False
    return bool(plain_tag(text).endswith(":str") or (_DATE.fullmatch(text) and date_readings(text)))
