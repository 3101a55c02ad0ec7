"""Markdown and plain text. A form feed starts a new page."""

import re

from loregate.sources.document import Document, Job, to_text
from loregate.sources.text import Sheet
from vault.text import with_newlines

_FRONT_MATTER = re.compile(r"---[ \t]*\n([\w-]+:.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE_FIELD = re.compile(r"^title: *[\"']?([^\n>|].*?)[\"']?$", re.MULTILINE | re.IGNORECASE)


def extract(job: Job) -> Document:
    """Return the text as it is, with the title that its front matter gives."""
    text, notes = to_text(job.data, job.charset)
    text = with_newlines(text).lstrip("\n")
    title = None
    if header := _FRONT_MATTER.match(text):  # kept, but as the document's words and not as fields
        text = f"```yaml\n{header[1]}\n```\n{text[header.end() :]}"
        title = _TITLE_FIELD.search(header[1])
    sheets = [Sheet(page) for page in text.rstrip().split("\f")]
    return Document(sheets, title[1] if title else "", notes=notes)
