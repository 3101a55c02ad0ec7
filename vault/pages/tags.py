"""A page's tags: those of its front matter, and the `#tags` in its text."""

import re

from vault.pages.page import Fields
from vault.pages.prose import HIDDEN, find_prose

# A tag may have letters of any script, and emoji, but no punctuation except `-`, `_` and `/`.
# The pattern starts with the `#`, and looks behind only then, since that is far quicker to find.
HASHTAG = r"#(?<![^\s*_=~]#)((?:[\w/\-\u0900-\u1fff\u200d\u2600-\u27bf\ufe0f]|[^\0-\uffff])+)"
_LINK_OR_HTML = r"\[\[[^\[\]]*\]\]|\[[^\[\]]*\]\([^()]*\)|<[A-Za-z][^<>]*>"


def tags_of(fields: Fields, body: str, dialect: str) -> list[str]:
    """Return a page's tags, with no `#`. They are not masked, and may repeat."""
    listed = fields.get("tags")
    tags = [str(tag) for tag in (listed if isinstance(listed, list) else [listed]) if tag]
    if re.search(HASHTAG, body):
        prose = find_prose(body, 0, dialect).without_formulas()
        in_text = re.findall(HASHTAG, re.sub(_LINK_OR_HTML, HIDDEN, prose))
        tags += [tag for tag in in_text if not tag.isdecimal()]
    return [tag.strip("#/") for tag in tags]
