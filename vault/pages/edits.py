"""Read a page's body or put text into it, and leave every other byte as it was."""

import re

from vault.dates import today
from vault.pages.escape import as_text
from vault.pages.front_matter import body_start
from vault.pages.parser import parse_page
from vault.pages.prose import has_open_fence
from vault.pages.writer import set_fields
from vault.text import blank_line_after, decode, fold, one_line, split_lines, with_newlines

_FOOTNOTE = re.compile(r"\[\^[^\[\]\s]+\]:")


def body_of(data: bytes) -> str:
    """What follows the front matter, with LF line ends."""
    content = decode(data).readable
    return with_newlines(content[body_start(content) :])


def with_body(data: bytes, body: str) -> bytes:
    text = decode(data)
    head = text.content[: parse_page(data).body_start]
    return text.encode(head + with_newlines(body, text.newline))


def inserted(data: bytes, words: str, section: str = "") -> bytes:
    """At the end of `section`, which is added if it is new; with none, before the footnotes."""
    text, page = decode(data), parse_page(data)
    lines = split_lines(text.content)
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
    return text.encode(_joined("".join(lines[:end]), words, "".join(lines[end:]), text.newline))


def inserted_after(data: bytes, line: int, words: str) -> bytes:
    """After the block that holds a line, and never inside code."""
    text = decode(data)
    lines = split_lines(text.content)
    ends = (at for at in range(line, len(lines)) if not lines[at].strip())
    outside = (at for at in ends if not has_open_fence("".join(lines[:at])))
    end = next(outside, len(lines))
    return text.encode(_joined("".join(lines[:end]), words, "".join(lines[end:]), text.newline))


def replaced(data: bytes, passage: str, words: str) -> bytes | None:
    """None unless the passage stands in the page's body exactly once. White space may differ."""
    text, start = decode(data), parse_page(data).body_start
    pattern = re.compile(r"\s+".join(map(re.escape, passage.split())))
    found = list(pattern.finditer(text.content, start))
    if len(found) != 1:
        return None
    before, after = text.content[: found[0].start()], text.content[found[0].end() :]
    return text.encode(before + with_newlines(words, text.newline) + after)


def with_footnotes(data: bytes, notes: list[str]) -> bytes:
    if not notes:
        return data
    text = decode(data)
    lines = split_lines(text.content)
    if lines and lines[-1].endswith("\n") and _FOOTNOTE.match(lines[-1]):
        return text.encode(text.content + "".join(note + text.newline for note in notes))
    return text.encode(_joined(text.content, "\n".join(notes), "", text.newline))


def touched(data: bytes, path: str) -> bytes:
    """A page that is allowed to have no front matter gets none."""
    has_fields = parse_page(data).has_front_matter
    return set_fields(data, {"updated": today()}, path) if has_fields else data


def _joined(before: str, block: str, after: str, newline: str) -> str:
    tail = "\n\n" if after and not after.startswith(("\n", "\r")) else "\n"
    return before + with_newlines(blank_line_after(before) + block + tail, newline) + after
