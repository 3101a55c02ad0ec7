"""Markdown and plain text. A form feed starts a new page."""

import re

from loregate.sources.document import Document, Job, to_text
from loregate.sources.text import Sheet
from vault.pages.body import find_front_matter
from vault.text import with_newlines

_FIRST_KEY = re.compile(r"[\w-]+:")
_TITLE_FIELD = re.compile(r"^title: *[\"']?([^\n>|].*?)[\"']?$", re.MULTILINE | re.IGNORECASE)
_UPDATED_FIELD, _DATE_FIELD = (
    re.compile(rf"^{key}: *[\"']?(\d{{4}}[\d-]*)", re.MULTILINE | re.IGNORECASE)
    for key in ("updated", "date")
)


def extract(job: Job) -> Document:
    """Return the text as it is, with the title that its front matter gives."""
    text, notes = to_text(job.data, job.charset)
    text = with_newlines(text).lstrip("\n")
    title = date = None
    span = find_front_matter(text)
    if span and _FIRST_KEY.match(text, span.start, span.end):
        # It is kept, but as the document's words and not as fields.
        header = text[span.start : span.end]
        text = f"```yaml\n{header}```\n{text[span.body_start :]}"
        title = _TITLE_FIELD.search(header)
        date = _UPDATED_FIELD.search(header) or _DATE_FIELD.search(header)
    sheets = [Sheet(page) for page in text.rstrip().split("\f")]
    return Document(sheets, title[1] if title else "", notes=notes, date=date[1] if date else "")
