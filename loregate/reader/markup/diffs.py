"""A unified diff as rows, with the words that changed within a line marked."""

import re
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

from markupsafe import Markup, escape

MAX_ROWS = 5000
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_MAX_WORDS = 400  # comparing words is quadratic


class DiffRow(NamedTuple):
    """One line of a diff, as it is displayed."""

    kind: str  # file, note, gap, same, added or removed
    text: str
    line: int = 0


def diff_rows(diff: str) -> list[DiffRow]:
    """Return a diff as rows to display."""
    lines = diff.removesuffix("\n").split("\n")
    rows = _with_changed_words(_rows(lines[:MAX_ROWS]))
    if len(lines) > MAX_ROWS:
        rows.append(DiffRow("note", f"{len(lines) - MAX_ROWS:,} more lines are not shown here."))
    return rows


def _rows(lines: list[str]) -> list[DiffRow]:
    """Parse a diff. A hunk's counts say where it ends, as a removed line may look like a header."""
    rows: list[DiffRow] = []
    old_line = new_line = 0
    left_in_hunk = 0  # the old side's lines and the new side's, added up
    old_name = ""
    for line in lines:
        if left_in_hunk > 0:
            kind = _KINDS.get(line[:1], "same")
            rows.append(DiffRow(kind, line[1:], old_line if kind == "removed" else new_line))
            if kind != "added":
                old_line += 1
                left_in_hunk -= 1
            if kind != "removed":
                new_line += 1
                left_in_hunk -= 1
        elif hunk := _HUNK.match(line):
            old_line, new_line = int(hunk[1]), int(hunk[3])
            left_in_hunk = int(hunk[2] or 1) + int(hunk[4] or 1)
            if rows and rows[-1].line:
                rows.append(DiffRow("gap", ""))
        elif line.startswith("--- "):
            old_name = line[4:]
        elif line.startswith("+++ "):
            rows.append(DiffRow("file", _heading(old_name, line[4:])))
        else:
            rows.append(DiffRow("note", line.removeprefix("# ")))
    return rows


def _heading(before: str, after: str) -> str:
    if after == "/dev/null":
        return f"{before} (deleted)"
    return f"{after} (new)" if before == "/dev/null" else after


def _with_changed_words(rows: list[DiffRow]) -> list[DiffRow]:
    """Compare each removed line with the added line that takes its place."""
    runs = [list(run) for _, run in groupby(rows, lambda row: row.kind)]
    for old, new in pairwise(runs):
        if (old[0].kind, new[0].kind) == ("removed", "added"):
            for index in range(min(len(old), len(new))):
                before, after = _compared(old[index].text, new[index].text)
                old[index] = old[index]._replace(text=before)
                new[index] = new[index]._replace(text=after)
    return [row for run in runs for row in run]


def _compared(old: str, new: str) -> tuple[str, str]:
    """Return both lines with their differing words marked, unless they have little in common."""
    before, after = (re.findall(r"\w+\s*|\W\s*", text) for text in (old, new))
    if max(len(before), len(after)) > _MAX_WORDS:
        return old, new
    matcher = SequenceMatcher(None, before, after)
    if matcher.ratio() < 0.5:
        return old, new
    old_html, new_html = Markup(), Markup()
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_html += _marked(before[old_start:old_end], change != "equal")
        new_html += _marked(after[new_start:new_end], change != "equal")
    return old_html, new_html


def _marked(words: list[str], changed: bool) -> Markup:
    text = escape("".join(words))
    return Markup("<mark>{}</mark>").format(text) if changed and text else text
