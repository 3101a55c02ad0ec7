"""Put text into a page's body, and leave every other byte as it was.

`body_of` and `with_body` are public under this path too.
"""

import re
from collections.abc import Iterable

from vault.dates import today
from vault.pages.body import body_of as body_of
from vault.pages.body import body_start
from vault.pages.body import with_body as with_body
from vault.pages.escape import as_text
from vault.pages.parser import parse_page
from vault.pages.prose import has_open_fence, sub_in_prose
from vault.pages.writer import set_fields
from vault.text import (
    blank_line_after,
    fold,
    one_line,
    split_lines,
    text_of,
    with_newlines,
    with_text,
)

_MARK = re.compile(r"\[\^[^\[\]\s]+\]")
_FOOTNOTE = re.compile(f"{_MARK.pattern}:")


def inserted(data: bytes, words: str, section: str = "") -> bytes:
    """Return a page with words at the end of `section`, added if new, or before the footnotes."""
    page = parse_page(data)
    lines = split_lines(text_of(data))
    wanted = fold(one_line(section).lstrip("# "))
    spellings = (wanted, as_text(wanted)) if wanted else ()
    heading = next((it for it in page.headings if fold(it.text) in spellings), None)
    end = len(lines)
    if heading:
        later = (it.line - 1 for it in page.headings if it.line > heading.line)
        end = next(later, end)
    elif wanted:
        words = f"## {as_text(one_line(section).lstrip('# '))}\n\n{words}"
    while end and (not lines[end - 1].strip() or _FOOTNOTE.match(lines[end - 1])):
        end -= 1
    return with_text(data, _joined("".join(lines[:end]), words, "".join(lines[end:])))


def inserted_after(data: bytes, line: int, words: str) -> bytes:
    """Return a page with words after the block that holds a line, and never inside code."""
    lines = split_lines(text_of(data))
    ends = (at for at in range(line, len(lines)) if not lines[at].strip())
    outside = (at for at in ends if not has_open_fence("".join(lines[:at])))
    end = next(outside, len(lines))
    return with_text(data, _joined("".join(lines[:end]), words, "".join(lines[end:])))


def replaced(data: bytes, passage: str, words: str) -> bytes | None:
    """Return a page with a passage replaced, or None unless its body has that exactly once."""
    text = text_of(data, keep_invalid=True)
    span = find_passage(text, passage)
    if span is None:
        return None
    return with_text(data, text[: span[0]] + with_newlines(words) + text[span[1] :])


def find_passage(text: str, passage: str) -> tuple[int, int] | None:
    """Return where a page's body has a passage, if exactly once. White space may differ."""
    pattern = re.compile(r"\s+".join(map(re.escape, passage.split())))
    found = list(pattern.finditer(text, body_start(text)))
    return found[0].span() if len(found) == 1 else None


def with_footnotes(data: bytes, notes: list[str]) -> bytes:
    """Return a page with these footnotes at its end."""
    if not notes:
        return data
    text = text_of(data)
    lines = split_lines(text)
    if lines and lines[-1].endswith("\n") and _FOOTNOTE.match(lines[-1]):
        return with_text(data, text + "\n".join(notes) + "\n")
    return with_text(data, _joined(text, "\n".join(notes), ""))


def last_footnote_number(text: str) -> int:
    """Return the highest number that labels a footnote in a text, or 0."""
    return max(map(int, re.findall(r"\[\^([0-9]{1,9})\]", text)), default=0)


def with_new_labels(text: str, labels: Iterable[str], other: str) -> str:
    """Return a text in which the footnotes with these labels have numbers that `other` lacks."""
    first = last_footnote_number(text + other) + 1
    new = {f"[^{label.lower()}]": f"[^{number}]" for number, label in enumerate(labels, first)}
    return sub_in_prose(_MARK, lambda found: new.get(found[0].lower(), found[0]), text)


def needs_marks_below(text: str) -> bool:
    """Return whether a text ends in a code fence or a table, which a footnote mark would break."""
    return text.endswith(("```", "~~~", "|"))


def touched(data: bytes, path: str) -> bytes:
    """Return a page with today as `updated`. One without front matter gets none."""
    has_fields = parse_page(data).has_front_matter
    return set_fields(data, {"updated": today()}, path) if has_fields else data


def _joined(before: str, block: str, after: str) -> str:
    tail = "\n\n" if after and not after.startswith("\n") else "\n"
    return before + blank_line_after(before) + block + tail + after
