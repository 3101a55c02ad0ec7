"""Owning a part of a file that people also edit: markers fence it, and a hash shows an edit.

- A marker is a comment line, `<!-- LORE:NAME:START key=value -->`: `marker`, `read_marker`.
- A region is what lies between two markers: `find_regions`, `put_region`.
- A `Seal` is a comment line that holds the hash of the text which we wrote.
- A generated region is all three, and keeps what a person typed into it: `fill_region`.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from vault.text import blank_line_after, digest, split_lines, text_of, with_newlines, with_text

_ANY_MARKER = r"<!--\s*(LORE|HYPO):([A-Z-]+):(START|END)\b([^<>]*)-->"
_REGION_MARKER = r"(?<![^\r\n])<!-- LORE:([A-Z-]+):(START|END) -->[ \t]*(?:\r\n?|\n|\Z)"
_CONFLICT_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_GENERATED_LINE_STARTS = ("- [", "| ", "|-", "## ", "*…")

Known = Callable[[], Iterable[str]]  # lines that we may have generated; asked for only if needed


class Marker(NamedTuple):
    """One marker line, as read."""

    family: str  # LORE, or HYPO for Hypomnema's
    name: str
    side: str  # START or END
    fields: dict[str, str]

    def matches(self, text: str) -> bool:
        """Return whether `text` still has the hash in this marker's `sha256` field."""
        return self.fields.get("sha256") == digest(text)


class Region(NamedTuple):
    """A pair of markers without fields. `content[start:end]` lies between their lines."""

    name: str
    start: int
    end: int
    after: int  # where the END marker's line ends


class Unsealed(NamedTuple):
    """A text, taken apart from the seal at its end."""

    text: str
    is_intact: bool  # it has a seal, and the seal's hash is that of `text`
    fields: dict[str, str]  # what the seal says in the template's placeholders


class Seal(NamedTuple):
    """One kind of comment line that holds a text's hash, so that an edit of the text shows."""

    template: str  # with `{hash}`, and any other placeholders for single words
    length: int  # of the hash, in hex digits
    gap: str = ""  # between the text and the comment
    normalize: Callable[[str], str | bytes] = str  # takes out what does not count as an edit

    def hash(self, text: str) -> str:
        """Return the hash that seals `text`."""
        return digest(self.normalize(text), self.length)

    def line(self, text: str, **fields: str) -> str:
        """Return the comment that seals `text`, without a line end."""
        return self.template.format(hash=self.hash(text), **fields)

    def append(self, text: str, **fields: str) -> str:
        """Return `text` with its seal as the last line."""
        return f"{text}{self.gap}{self.line(text, **fields)}\n"

    def split(self, sealed: str) -> Unsealed:
        """Undo `append`. A text that does not end in a seal comes back whole, and not intact."""
        found = re.search(rf"{self.pattern}\s*\Z", sealed)
        if not found:
            return Unsealed(sealed, False, {})
        text = sealed[: found.start()].removesuffix(self.gap)
        return Unsealed(text, found["hash"] == self.hash(text), found.groupdict())

    @property
    def pattern(self) -> str:
        """The regular expression of the comment, with a named group for each placeholder."""
        return re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[\\w.-]*)", re.escape(self.template))


def marker(name: str, side: str, **fields: str) -> str:
    """Return a marker, without a line end. Each field's value is one word."""
    words = "".join(f" {key}={value}" for key, value in fields.items())
    return f"<!-- LORE:{name}:{side}{words} -->"


def read_marker(line: str, name: str) -> Marker | None:
    """Return the marker that a stripped line is, if it is one of this name."""
    found = re.fullmatch(_ANY_MARKER, line) if line.startswith("<!--") else None
    if not found or found[2] != name:
        return None
    pairs = (word.partition("=") for word in found[4].split())
    return Marker(found[1], name, found[3], {key: value for key, _, value in pairs})


def find_regions(content: str) -> list[Region]:
    """Return a region for each START marker that its own END follows."""
    if "<!-- LORE:" not in content:
        return []
    markers = list(re.finditer(_REGION_MARKER, content))
    return [
        Region(first[1], first.end(), second.start(), second.end())
        for first, second in zip(markers, markers[1:], strict=False)  # noqa: RUF007
        if (first[1], first[2], second[2]) == (second[1], "START", "END")
    ]


def find_region(content: str, name: str) -> Region | None:
    """Return the first region of this name."""
    return next((region for region in find_regions(content) if region.name == name), None)


def put_region(content: str, name: str, inside: str, newline: str = "\n") -> str:
    """Return `content` with `inside`, whole lines, in its region. A missing one goes at the end."""
    if region := find_region(content, name):
        return content[: region.start] + with_newlines(inside, newline) + content[region.end :]
    added = f"{blank_line_after(content)}{marker(name, 'START')}\n{inside}{marker(name, 'END')}\n"
    return content + with_newlines(added, newline)


def fill_region(data: bytes, name: str, lines: list[str] | None, known: Known) -> bytes:
    """Return the file with its generated region holding `lines`, or bare markers for None.

    A file without the region gets it at its end. What a person typed inside moves just below.
    The seal lies inside the region, so a git conflict over it falls between the markers.
    """
    content = text_of(data, keep_invalid=True)
    if not find_region(content, name):
        content = put_region(content, name, "")
    regions = [region for region in find_regions(content) if region.name == name]
    for region in reversed(regions):
        inside = _generated_text(lines) if lines is not None and region is regions[0] else ""
        closing = content[region.end : region.after]
        if typed := _typed_text(content[region.start : region.end], known):
            closing = f"{closing.rstrip()}\n\n{typed}\n"
        content = content[: region.start] + inside + closing + content[region.after :]
    return with_text(data, content)


def generated_lines(data: bytes) -> list[str]:
    """Return the lines of each generated region that is still as we wrote it."""
    content = text_of(data, keep_invalid=True)
    insides = [split_lines(content[each.start : each.end]) for each in find_regions(content)]
    return [line for lines in insides if _is_intact(lines) for line in lines]


_GENERATED = Seal("<!-- Generated. Write above or below the markers. hash={hash} -->", 12)


def _generated_text(lines: list[str]) -> str:
    """Return the inside of a generated region: the seal, then the lines between blank ones."""
    body = ["", *lines, ""] if lines else []
    return "".join(f"{line}\n" for line in [_seal_line(lines), *body])


def _seal_line(lines: Iterable[str]) -> str:
    return _GENERATED.line("\n".join(filter(None, map(_without_spacing, lines))))


def _without_spacing(line: str) -> str:
    """Return a line without what an editor changes when it aligns a table or trims spaces."""
    bare = "".join(line.split())
    return re.sub("-+", "-", bare) if bare.startswith("|-") else bare


def _is_intact(lines: list[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    return not filled or filled[0].strip() == _seal_line(filled[1:])


def _typed_text(inside: str, known: Known) -> str:
    """Return whatever in a generated region we cannot show to be ours."""
    lines = split_lines(with_newlines(inside))
    if _is_intact(lines):
        return ""
    if any(line.startswith(_CONFLICT_MARKERS[0]) for line in lines):
        # The other side's pages may be unknown here, so its lines are told by their shape.
        not_typed = _CONFLICT_MARKERS + _GENERATED_LINE_STARTS
        lines = [line for line in lines if not line.startswith(not_typed)]
    ours = set(map(_without_spacing, known())) - {""}
    kept = (line for line in lines if _without_spacing(line) not in ours)
    typed = "".join(re.sub(_GENERATED.pattern, "", line) for line in kept)
    return re.sub(r"\n{3,}", "\n\n", typed).strip("\n") if typed.strip() else ""
