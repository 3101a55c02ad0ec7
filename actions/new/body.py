"""A body that comes with front matter of its own. Its fields join the page's one block."""

from collections.abc import Mapping
from typing import NamedTuple

from vault.pages.front_matter import read_front_matter
from vault.pages.model import Fields
from vault.pages.types import PageTypes
from vault.pages.writer import mend_quoting
from vault.text import decode

# The writer is told these in other ways, or knows them, so a body has no say in them.
_SET_BY_WRITER = ("title", "type", "updated")


class Body(NamedTuple):
    head: str  # its front matter as typed, with both `---` lines; empty if it has none
    fields: Fields  # what that says
    text: str

    def fields_for(self, types: PageTypes, page: Mapping[str, object]) -> Fields:
        """What it adds to a page that has the fields `page`, or would change. Lists are joined."""
        own = {
            key: value for key, value in self.fields.items() if key.lower() not in _SET_BY_WRITER
        }
        changes: Fields = {}
        for key, value in types.tidy({**own, "type": page.get("type", "")}).items():
            present = page.get(key)
            if isinstance(present, list) and isinstance(value, list):
                value = present + [item for item in value if item not in present]
            if key != "type" and value != present:
                changes[key] = value
        return changes


def split_body(body: str) -> Body:
    """Prose between two `---` lines is no front matter, and stays in the text."""
    data = body.encode(errors="replace")
    content = decode(mend_quoting(data) or data).content
    front = read_front_matter(content)
    if front is None:
        return Body("", {}, body)
    fields = {entry.key: entry.value for entry in front.entries}
    is_closed = front.body_start > front.start
    has_usual_key = any(key.lower() in (*_SET_BY_WRITER, "tags") for key in fields)
    if front.problems and is_closed and has_usual_key:
        raise front.problems[0].error("body")
    if front.problems or not fields:
        return Body("", {}, body)
    head, text = content[: front.body_start], content[front.body_start :]
    return Body(head.strip(), fields, text.lstrip("\r\n"))
