"""Read a page's front matter, even where it only lacks quotes."""

import contextlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from vault.errors import Problem
from vault.pages.body import MAX_FRONT_MATTER, find_front_matter
from vault.pages.page import SUMMARIES
from vault.pages.yaml_text import YamlEntry, YamlFault, quoted, read_entries, yaml_value
from vault.text import line_at, split_lines

_KEY_LINE = re.compile(r"(\w[\w -]*):(?:[ \t]+(.*))?")
_ITEM_LINE = re.compile(r"([ \t]*-)[ \t]+(.*)")
_WIKILINK = re.compile(r"\[\[[^\[\]]+\]\]")
_SENTENCES = ("title", "description", "reason", "verify_by", "tags")
_RULE = "invalid-yaml"
_ODD_SPACE = re.compile("^([\\w-]+:)[\u00a0\u3000]", re.M)  # pasted, or typed with an IME
_GENERAL_HINT = "Write one `key: value` a line, indent with spaces, and quote text with symbols."


class _Requote(NamedTuple):
    row: int  # counted from 0
    corrected: str
    cut: bool  # YAML reads the line, but drops everything after its `#`


class FrontMatter(NamedTuple):
    """Front matter as read. Its YAML is `content[start:end]`, which the entries' offsets count."""

    start: int
    end: int
    body_start: int
    entries: list[YamlEntry]
    problems: list[Problem]
    mended: str | None = None  # the YAML with quotes added, when that cures every problem


def read_front_matter(content: str) -> FrontMatter | None:
    """Read a page's front matter, or return None. If faulty, it gives what can be salvaged."""
    span = find_front_matter(content)
    if span is None:
        return None
    start = span.start
    first_line = line_at(content, start)
    if span.is_closed and not span.is_too_long:
        return FrontMatter(*span, *_read(content[start : span.end], first_line))
    message = "The front matter is never closed."
    hint = "End it with a line of `---`."
    if span.is_too_long:
        message = f"The front matter is longer than {MAX_FRONT_MATTER:,} characters."
        hint = "Move long text into the body."
    salvaged = _salvage(content[start : start + MAX_FRONT_MATTER])
    return FrontMatter(
        start, start, start, salvaged, [Problem(first_line - 1, _RULE, message, hint)]
    )


def _read(text: str, first_line: int) -> tuple[list[YamlEntry], list[Problem], str | None]:
    """Return the YAML's entries, its problems, and the YAML mended if quotes cure them all."""
    text = _ODD_SPACE.sub(r"\1 ", text)
    try:
        entries = read_entries(text)
        corrections = _requotes(text, parses=True) if "#" in text else []
    except YamlFault as fault:  # one with a remedy of its own is not about quotes
        entries = None
        corrections = [] if fault.hint else _requotes(text, parses=False)
    if entries is not None and not corrections:
        return entries, [], None
    problems = [_needs_quotes(correction, first_line) for correction in corrections]
    mended = _apply_requotes(text, corrections)
    try:
        return _relocated(read_entries(mended), mended, text), problems, mended
    except YamlFault as fault:
        line = first_line - 1 + line_at(mended, min(fault.offset, len(mended.rstrip())))
        message = f"The front matter cannot be read: {fault.cause}."
        problems.append(Problem(line, _RULE, message, fault.hint or _GENERAL_HINT))
        return _relocated(_salvage(mended), mended, text), problems, None


def _needs_quotes(correction: _Requote, first_line: int) -> Problem:
    cause = "YAML drops what follows `#`" if correction.cut else "This is not valid YAML"
    hint = f"Run `lore repair`, or write: {correction.corrected}"
    return Problem(first_line + correction.row, _RULE, f"{cause}: the value needs quotes.", hint)


def _salvage(text: str) -> list[YamlEntry]:
    """The lines that read well alone, so that one fault does not hide a title or a scope."""
    entries = []
    offset = 0
    for line in split_lines(text):
        if line[0].isalpha() and ":" in line:
            with contextlib.suppress(YamlFault):
                entry = read_entries(line)[0]
                entries.append(entry._replace(start=offset, end=offset + entry.end))
        offset += len(line)
    return entries


def _relocated(entries: list[YamlEntry], mended: str, text: str) -> list[YamlEntry]:
    """Move offsets in the mended text to the same lines of the text as it was written."""
    new, old = (list(accumulate(map(len, split_lines(each)), initial=0)) for each in (mended, text))
    return [
        entry._replace(
            start=old[bisect_right(new, entry.start) - 1], end=old[bisect_left(new, entry.end)]
        )
        for entry in entries
    ]


def _requotes(text: str, *, parses: bool) -> list[_Requote]:
    """Each line of front matter that needs quotes. When it `parses`, only the cut ones do."""
    found = []
    anchors = set(re.findall(r"&([\w-]+)", text))
    for index, lead, value in _single_line_values(text):
        cut = _is_cut(lead.rstrip(":").lower(), value)
        is_alias = not anchors.isdisjoint(re.findall(r"\*([\w-]+)", value))
        broken = not parses and not is_alias and not _parses(f"key: {value}")
        if (cut or broken) and (corrected := _corrected(value)):
            found.append(_Requote(index, f"{lead} {corrected}", cut and not broken))
    return found


def _apply_requotes(text: str, corrections: list[_Requote]) -> str:
    lines = split_lines(text)
    for index, corrected, _ in corrections:
        lines[index] = corrected + lines[index][len(lines[index].rstrip("\r\n")) :]
    return "".join(lines)


def _single_line_values(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield the row, the key or dash, and the value of each one-line value."""
    lines = [line.rstrip() for line in split_lines(text)]
    in_list = False
    for index, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False)):
        continues = following.startswith((" ", "\t", "]")) and not following.strip().startswith("#")
        if key := _KEY_LINE.fullmatch(line):
            in_list = not key[2]
            if key[2] and not continues:
                yield index, f"{key[1]}:", key[2]
        elif in_list and (item := _ITEM_LINE.fullmatch(line)):
            is_mapping = _KEY_LINE.fullmatch(item[2])
            if not is_mapping and (not continues or _ITEM_LINE.fullmatch(following)):
                yield index, item[1], item[2]


def _is_cut(key: str, value: str) -> bool:
    """Return whether YAML drops words after a `#`. `# note` is a comment, except in a rule."""
    if "#" not in value or value[0] in "\"'[{|>" or key not in _SENTENCES + SUMMARIES:
        return False
    comment = re.search(r"(?:^|\s)#(\S?)", value)
    return bool(comment and (comment[1] or key in SUMMARIES))


def _parses(text: str) -> bool:
    try:
        return bool(read_entries(text))
    except YamlFault:
        return False


def _corrected(value: str) -> str | None:
    """Return a value with the quotes that it lacks, or None if quotes are not the cure."""
    links = _WIKILINK.findall(value)
    if len(links) > 1 and not _WIKILINK.sub("", value).strip(' ,"'):
        return yaml_value(links)
    if value[0] in "\"'":
        if len(value) > 1 and value[-1] == value[0]:
            return quoted(value[1:-1])
        return quoted(value) if value[0] in value[1:] else None
    # An unclosed or malformed list is not text that lacks quotes.
    is_list = value[0] == "[" and not links and ("]" not in value or value[-1] == "]")
    return None if is_list else quoted(value)
