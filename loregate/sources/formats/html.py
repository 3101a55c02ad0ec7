"""Web pages: all of the content, without the site's navigation."""

import re

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector

from loregate.sources.document import Document, Job, to_text
from loregate.sources.markdown import discard, parse_html, to_markdown
from loregate.sources.text import Sheet

_NOT_CONTENT_TAGS = {"nav", "script", "style", "noscript", "button", "select", "dialog"}
_NOT_CONTENT_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog"}
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)


def extract(job: Job) -> Document:
    """Return a web page's main content as one page."""
    page, notes = read_html(job.data, job.charset)
    title = page.title.get_text() if page.title else ""
    meta = page.find("meta", attrs={"name": "author"})
    author = str(meta.get("content", "")) if meta else ""
    for element in page.find_all(_is_not_content):
        discard(element)
    sheets = [Sheet(to_markdown(_main_part(page)))]
    return Document(sheets, title, author, notes=notes)


def read_html(data: bytes, charset: str = "") -> tuple[BeautifulSoup, list[str]]:
    """Return the parsed page, and a note if its encoding had to be guessed."""
    text, notes = to_text(data, charset, EncodingDetector.find_declared_encoding(data, True))
    return parse_html(text), notes


def _is_not_content(element: Tag) -> bool:
    """Return whether an element is hidden, or is navigation, a control or a script."""
    if element.name in ("html", "body"):  # hidden until a script has run
        return False
    hidden = element.has_attr("hidden") or _HIDDEN_STYLE.search(str(element.get("style", "")))
    if hidden:
        return True
    return element.name in _NOT_CONTENT_TAGS or element.get("role") in _NOT_CONTENT_ROLES


def _main_part(page: BeautifulSoup) -> Tag:
    """Return the part that the page itself calls its main one, if most of the text is there."""
    main = page.find("main") or page.find(role="main")
    return main if main and 2 * _length(main) > _length(page) else page


def _length(element: Tag) -> int:
    return sum(map(len, element.stripped_strings))
