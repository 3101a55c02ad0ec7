"""A page's text below its front matter."""

from actions.change import Change
from actions.new.body import Body
from vault.pages.front_matter import body_start
from vault.pages.model import Fields
from vault.pages.writer import set_fields
from vault.shapes.dates import today
from vault.text import decode, with_newlines


def clean(text: str) -> str:
    return with_newlines(text).strip("\n").rstrip()


def clean_body(data: bytes | None) -> str:
    text = decode(data or b"")
    return clean(text.content[body_start(text.readable) :])


def holds(body: str, lines: str) -> bool:
    """Whether these whole lines are there already."""
    return f"\n{lines}\n" in f"\n{body}\n"


def added_fields(change: Change, path: str, given: Body) -> Fields:
    """What the front matter that came with a text changes in a page."""
    if not given.fields:
        return {}
    return given.fields_for(change.before.types, change.after.fields(path))


def rewrite(change: Change, path: str, body: str, fields: Fields | None = None) -> None:
    """Give a page this body and these fields. Only a page that changes gets a new date."""
    old = change.read(path) or b""
    new = set_fields(old, fields, path) if fields else old
    if body != clean_body(new):
        text = decode(new)
        start = body_start(text.readable)
        rest = text.content[start:]
        gap = rest[: len(rest) - len(rest.lstrip("\r\n"))]
        head = text.content[:start]
        if head and not head.endswith(("\r", "\n")):
            head += text.newline
        new = text.encode(head + gap + with_newlines(f"{body}\n", text.newline))
    if new != old:
        is_dated = body_start(decode(new).readable) and "updated" not in (fields or {})
        change.write(path, set_fields(new, {"updated": today()}, path) if is_dated else new)
