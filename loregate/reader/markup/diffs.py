"""A unified diff as rows, with the words that changed within a line marked."""

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

MAX_ROWS = 5000
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_MOST_WORDS = 400  # comparing words is quadratic


class Row(NamedTuple):
    kind: str  # file, note, gap, same, added or removed
    text: str
    line: int = 0


def diff_rows(diff: str) -> list[Row]:
    """Return a diff as rows to display."""
    lines = diff.removesuffix("\n").split("\n")
    rows = _with_changed_words(_rows(lines[:MAX_ROWS]))
    if len(lines) > MAX_ROWS:
        rows.append(Row("note", f"{len(lines) - MAX_ROWS:,} more lines are not shown here."))
    return rows


def _rows(lines: list[str]) -> list[Row]:
    """A hunk's counts say where it ends, since a removed line may look like a header."""
    rows, old, new, left, before = list[Row](), 0, 0, 0, ""
    for line in lines:
        if left > 0:
            kind = _KINDS.get(line[:1], "same")
            rows.append(Row(kind, line[1:], old if kind == "removed" else new))
            old, new = old + (kind != "added"), new + (kind != "removed")
            left -= 2 if kind == "same" else 1
        elif hunk := _HUNK.match(line):
            old, new, left = int(hunk[1]), int(hunk[3]), int(hunk[2] or 1) + int(hunk[4] or 1)
            rows += [Row("gap", "")] if rows and rows[-1].line else []
        elif line.startswith("--- "):
            before = line[4:]
        elif line.startswith("+++ "):
            rows.append(Row("file", _heading(before, line[4:])))
        else:
            rows.append(Row("note", line.removeprefix("# ")))
    return rows


def _heading(before: str, after: str) -> str:
    if after == "/dev/null":
        return f"{before} (deleted)"
    return f"{after} (new)" if before == "/dev/null" else after


def _with_changed_words(rows: list[Row]) -> list[Row]:
    runs = [list(run) for _, run in groupby(rows, lambda row: row.kind)]
    for old, new in zip(runs, runs[1:], strict=False):  # noqa: RUF007
        if (old[0].kind, new[0].kind) == ("removed", "added"):
            for at in range(min(len(old), len(new))):
                before, after = _compared(old[at].text, new[at].text)
                old[at], new[at] = old[at]._replace(text=before), new[at]._replace(text=after)
    return [row for run in runs for row in run]


def _compared(old: str, new: str) -> tuple[str, str]:
    before, after = (re.findall(r"\w+\s*|\W\s*", text) for text in (old, new))
    if max(len(before), len(after)) > _MOST_WORDS:
        return old, new
    matcher = SequenceMatcher(None, before, after)
    if matcher.ratio() < 0.5:
        return old, new
    left, right = Markup(), Markup()
    for change, *edges in matcher.get_opcodes():
        left += _marked(before[edges[0] : edges[1]], change != "equal")
        right += _marked(after[edges[2] : edges[3]], change != "equal")
    return left, right


def _marked(words: list[str], changed: bool) -> Markup:
    return Markup("<mark>{}</mark>" if changed and words else "{}").format("".join(words))
