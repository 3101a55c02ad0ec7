"""Rich Text: paragraphs, tables and footnotes."""

import re
from collections.abc import Iterator
from itertools import groupby

from striprtf.striprtf import rtf_to_text

from loregate.sources.document import Document, Job
from loregate.sources.text import Sheet, note_reference

_NOTE = re.compile(r"\{(?:\\\*)?\\footnote(?![a-z])")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_LINK_TARGET = re.compile(r"HYPERLINK(?= )")


def extract(job: Job) -> Document:
    """Return the whole document as one page."""
    rtf = _notes_last(job.data.decode("cp1252", "replace").strip("\0\r\n "))
    # The library would write each link's address into the middle of its sentence.
    text = rtf_to_text(_LINK_TARGET.sub("hyper link", rtf), errors="replace")  # type: ignore[no-untyped-call]
    # RTF writes a character beyond U+FFFF as two halves, which this joins.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Document([Sheet("\n\n".join(_blocks(text)))])


def _notes_last(rtf: str) -> str:
    """Move the footnotes to the end as paragraphs, since the library would drop them."""
    body: list[str] = []
    notes: list[str] = []
    at = 0
    while note := _NOTE.search(rtf, at):
        end = _group_end(rtf, note.end())
        label = note_reference(len(notes) + 1)
        body += [rtf[at : note.start()], f"{{{label}}}"]
        notes.append(f"\\par {label}: {{{rtf[note.end() : end]}")
        at = end
    return "".join([*body, rtf[at:].removesuffix("}"), *notes, "}"])


def _group_end(rtf: str, start: int) -> int:
    """Return the offset after the brace that closes the group open at `start`."""
    depth = 1
    for brace in _BRACE.finditer(rtf, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.end()
    return len(rtf)


def _blocks(text: str) -> Iterator[str]:
    """Yield each paragraph, and each run of rows as a Markdown table."""
    lines = filter(None, map(str.strip, text.splitlines()))
    for is_table, group in groupby(lines, key=lambda line: line.endswith("|")):
        if is_table:
            first, *rest = ("| " + row.replace("|", " | ").rstrip() for row in group)
            yield "\n".join([first, "|" + " --- |" * (first.count("|") - 1), *rest])
        else:
            yield from group
