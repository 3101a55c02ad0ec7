"""Combine two edits of one page, where a merge by lines sees a clash and a person would not.

Front matter is merged field by field. In the body, edits of neighbouring lines both apply, lines
added at one place are all kept, and edits of one line apply if they touch different words.
"""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from vault.merging import merge_cleanly
from vault.pages.body import body_of, with_body
from vault.pages.edits import with_new_labels
from vault.pages.parser import parse_page
from vault.pages.writer import set_fields
from vault.text import first_invalid_line, text_of, with_last_newline, with_text

# Comparing takes quadratic time at worst, so a longer stretch counts as replaced whole.
_MOST_COMPARED = 5000
_WORD = re.compile(r"\[\[[^\[\]\n]*\]\]|\w+(?:[.,'’-]\w+)*|.", re.S)
_FOOTNOTE = re.compile(r"^\[\^([^\]\s]+)\]:(.*)$", re.M)


class _Clash(Exception):
    """The two edits change the same thing in different ways."""


class _Hunk(NamedTuple):
    """One side's replacement for the lines or words from `start` up to `end`."""

    start: int
    end: int
    text: str
    is_proposed: bool


def composed(path: str, base: bytes, current: bytes, new: bytes) -> bytes | None:
    """Return `current` with the edit from `base` to `new` made in it, or None if they clash."""
    if any(map(first_invalid_line, (base, current, new))):
        return merge_cleanly(base, current, new)
    new = _with_free_footnotes(base, current, new)
    if (merged := merge_cleanly(base, current, new)) is not None:
        return merged
    try:
        fields = _fields_to_set(path, base, current, new)
        body = _merged_body(body_of(base), body_of(current), body_of(new))
    except _Clash:
        return None
    return set_fields(with_body(current, body), fields, path)


def _with_free_footnotes(base: bytes, current: bytes, new: bytes) -> bytes:
    """Return `new` with another label for each footnote whose label `current` took meanwhile."""
    old, own, text = text_of(base), text_of(current), text_of(new)
    taken = dict(_FOOTNOTE.findall(own))
    added = {label: note for label, note in _FOOTNOTE.findall(text) if f"[^{label}]" not in old}
    clashing = [label for label in added if taken.get(label, added[label]) != added[label]]
    return with_text(new, with_new_labels(text, clashing, own))


def _fields_to_set(path: str, base: bytes, current: bytes, new: bytes) -> dict[str, Any]:
    """Return the fields to set in `current`. None removes one."""
    pages = [parse_page(data) for data in (base, current, new)]
    if any(page.problems for page in pages):
        raise _Clash
    old, own, proposed = (page.written for page in pages)
    changes = {
        key: proposed.get(key) for key in proposed | old if proposed.get(key) != old.get(key)
    }
    # Anything else that `new` does to the front matter, such as a comment, would be lost.
    if text_of(set_fields(with_body(base, body_of(new)), changes, path)) != text_of(new):
        raise _Clash
    own = {key.lower(): value for key, value in own.items()}
    return {
        key: _merged_field(key.lower(), old.get(key), own.get(key.lower()), value)
        for key, value in changes.items()
    }


def _merged_field(key: str, old: Any, own: Any, proposed: Any) -> Any:
    """Return a field's value: the later date, or a list with both sides' additions and removals."""
    if own in (old, proposed):
        return proposed
    if key == "updated" and isinstance(own, str) and isinstance(proposed, str):
        return max(own, proposed)
    if not (isinstance(own, list) and isinstance(proposed, list)):
        raise _Clash
    before = old if isinstance(old, list) else [old]
    kept = [value for value in own if value in proposed or value not in before]
    return kept + [value for value in proposed if value not in before and value not in own]


def _merged_body(old: str, own: str, proposed: str) -> str:
    if own == old:
        return proposed
    if proposed == old:
        return own
    lines = (re.findall(r".*\n", with_last_newline(text)) for text in (old, own, proposed))
    return _merged(*lines, on_overlap=_merged_lines)


def _merged_lines(old: str, own: str, proposed: str) -> str:
    """Merge two edits of the same lines. Where both only add lines, the proposal's come last."""
    if old:
        return _merged(*map(_WORD.findall, (old, own, proposed)), on_overlap=_refuse)
    if f"\n{proposed}" in f"\n{own}":
        return own
    return proposed if f"\n{own}" in f"\n{proposed}" else own + proposed


def _refuse(old: str, own: str, proposed: str) -> str:
    raise _Clash


def _merged(*versions: list[str], on_overlap: Callable[[str, str, str], str]) -> str:
    """Merge the old, own and proposed lines or words. `on_overlap` gets what both sides changed."""
    old, own, proposed = versions
    hunks = [*_hunks(old, own, is_proposed=False), *_hunks(old, proposed, is_proposed=True)]
    result = []
    position = 0
    for group in _overlapping(sorted(hunks)):
        start, end = group[0].start, max(hunk.end for hunk in group)
        ours = _applied(old, start, end, [hunk for hunk in group if not hunk.is_proposed])
        theirs = _applied(old, start, end, [hunk for hunk in group if hunk.is_proposed])
        result += old[position:start]
        if len(group) == 1:
            result.append(group[0].text)
        elif ours == theirs:
            result.append(ours)
        else:
            result.append(on_overlap("".join(old[start:end]), ours, theirs))
        position = end
    return "".join(result + old[position:])


def _hunks(old: list[str], new: list[str], *, is_proposed: bool) -> Iterator[_Hunk]:
    """Yield the replacements that turn `old` into `new`."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > _MOST_COMPARED:
        yield _Hunk(head, head + len(old), "".join(new), is_proposed)
        return
    for action, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if action != "equal":
            yield _Hunk(head + start, head + end, "".join(new[first:last]), is_proposed)


def _shared_start(one: list[str], other: list[str]) -> int:
    """Return how many lines or words both begin with."""
    for index, (left, right) in enumerate(zip(one, other, strict=False)):
        if left != right:
            return index
    return min(len(one), len(other))


def _overlapping(hunks: list[_Hunk]) -> list[list[_Hunk]]:
    """Group sorted hunks that replace the same text, or that insert at the same place."""
    groups: list[list[_Hunk]] = []
    end = 0
    for hunk in hunks:
        is_same_place = bool(groups) and groups[-1][-1].start == hunk.end
        if hunk.start < end or is_same_place:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
        end = max(end, hunk.end)
    return groups


def _applied(old: list[str], start: int, end: int, hunks: list[_Hunk]) -> str:
    """Return a stretch of `old` with one side's hunks in it."""
    parts = []
    for hunk in hunks:
        parts += [*old[start : hunk.start], hunk.text]
        start = hunk.end
    return "".join(parts + old[start:end])
