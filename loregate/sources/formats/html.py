"""Web pages: all of the content, without the site's navigation."""

import re
from collections.abc import Callable
from os.path import isfile
from pathlib import Path
from urllib.parse import unquote

import lxml.html
from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from bs4.element import TemplateString

from loregate.sources.css import HIDDEN_TEXT, TAB_NAME, apply_styles, is_for_screen, text_length
from loregate.sources.document import Document, Job, to_text
from loregate.sources.formulas import formula_text
from loregate.sources.losses import Omissions
from loregate.sources.markdown import UNSEEN, discard, named, parse_html, set_text, to_markdown
from loregate.sources.text import Sheet
from loregate.sources.urls import storable
from vault.text import one_line, text_of

_NOT_CONTENT_TAGS = {"nav", "script", "style", "noscript", "dialog"}
_NOT_CONTENT_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog"}
_EMBEDDED = {"iframe": "frame", "frame": "frame", "object": "object", "embed": "object"}
_EMBEDDED |= {"video": "recording", "audio": "recording"}
_DATES = ("article:modified_time", "dcterms.modified", "article:published_time", "dc.date", "date")
_PROSE_LENGTH = 80  # characters; a shorter paragraph beside the main part is taken for furniture
_UNREAD_SHEETS = "Some style sheets were not read, so what they strike or hide may look plain"
_DRAWN_FORMULA = re.compile(r"^(?:katex|mwe-math-element|MathJax\w*)$")  # a wrapper's class
_LINE_NUMBERS = {"linenos", "lineno", "linenodiv", "line-numbers-rows", "rouge-gutter"}


def extract(job: Job) -> Document:
    """Return a web page's main content as one page."""
    page, notes = read_html(job.data, job.charset)
    title = page.title.get_text() if page.title else ""
    meta = {
        str(tag.get("name") or tag.get("property")).lower(): str(tag.get("content", ""))
        for tag in page.find_all("meta")
    }
    saved = {href: _saved_sheet(job.folder, href) for href in _linked_sheets(page)}
    if None in saved.values():
        notes.append(_UNREAD_SHEETS)
    keep_what_shows(page, lambda href: saved.get(href) or "")
    for element in filter(_is_not_content, page.find_all(True)):
        discard(element)
    omissions = Omissions()
    sheet = read_content(_main_part(page), omissions)
    date = next(filter(None, map(meta.get, _DATES)), "")
    author = meta.get("author", "")
    return Document([sheet], title, author, notes=notes, losses=omissions.losses, date=date)


def read_html(data: bytes, charset: str = "") -> tuple[BeautifulSoup, list[str]]:
    """Return the parsed page, and a note if its encoding had to be guessed."""
    text, notes = to_text(data, charset, EncodingDetector.find_declared_encoding(data, True))
    return parse_html(text), notes


def keep_what_shows(page: BeautifulSoup, linked: Callable[[str], str] = lambda href: "") -> None:
    """Apply a page's styles. `linked` returns the style sheet at an address."""
    for frame in (each for each in named(page, "iframe") if each.has_attr("srcdoc")):
        inner = parse_html(str(frame["srcdoc"]))
        frame.clear()
        frame.name = "div"
        frame.append(inner)
    for template in named(page, "template"):
        if template.has_attr("shadowrootmode"):  # a component, which shows with no script
            _unwrap_component(template)
    _write_formulas(page)  # first, since pages hide the MathML and show a drawing of it
    elements = page.find_all(True)
    for element in filter(_is_furniture, elements):
        discard(element)
    _label_tabs(elements)
    apply_styles(page, map(linked, _linked_sheets(page)))


def read_content(root: Tag, omissions: Omissions) -> Sheet:
    """Return an element as a sheet, and tell `omissions` of what it hides or embeds."""
    for element in named(root, "span"):
        if element.has_attr(HIDDEN_TEXT):
            omissions.count_hidden(str(element[HIDDEN_TEXT]))
    for element in named(root, *_EMBEDDED):
        _name_embedded(element, omissions)
    _as_pictures(named(root, "canvas"))
    for drawing in named(root, "mjx-container", "span"):  # of a formula whose source is not given
        if drawing.name != "span" or "katex" in drawing.get_attribute_list("class"):
            set_text(drawing, str(drawing.get("aria-label") or omissions.placeholder("equation")))
    for icon in named(root, "svg", "i", "span"):  # such as the ticks in a table of features
        is_shown = icon.has_attr("aria-label") and not icon.has_attr(HIDDEN_TEXT)
        if is_shown and not icon.text.strip() and icon.find_parent("td"):
            set_text(icon, f" {icon['aria-label']} ")
    for element in named(root, *UNSEEN):
        discard(element)
    # Of a list of choices, only the chosen ones show.
    strings = (text for text in root.strings if text.parent and text.parent.name != "option")
    reading = "\n".join(strings)
    return Sheet(to_markdown(root, omissions), reading=reading)


def _unwrap_component(template: Tag) -> None:
    """Make a template's content part of the page, without the styles that hold only inside it."""
    template.name = "span"
    for element in named(template, "style", "script"):
        discard(element)
    for text in list(template.descendants):
        if isinstance(text, TemplateString):
            text.replace_with(str(text))


def _as_pictures(canvases: list[Tag]) -> None:
    """Turn each canvas with no text into a picture. A script draws on it, often a chart."""
    for canvas in (each for each in canvases if not each.text.strip()):
        canvas.name = "img"
        if canvas.has_attr("aria-label"):
            canvas["alt"] = canvas["aria-label"]


def _name_embedded(element: Tag, omissions: Omissions) -> None:
    """Put a placeholder in the place of a frame, an object or a recording."""
    source = element.find("source") or element
    address = storable(str(source.get("src") or source.get("data") or "")).partition("?")[0]
    is_speck = {element.get("width"), element.get("height")} & {"0", "1"}  # it only tracks
    kind = _EMBEDDED[element.name]
    if element.name != "embed":  # which has no content, but the parser puts what follows in it
        element.clear()
    element.name = "span"
    if address and not is_speck and not address.startswith(("about:", "javascript:")):
        name = "" if address.startswith("data:") else address
        element.insert(0, omissions.placeholder(f"embedded {kind}", name))


def _write_formulas(root: Tag) -> None:
    """Put each formula's text in its place, and drop the drawing that a page shows beside it."""
    for script in named(root, "script"):
        if not str(script.get("type")).startswith("math/"):
            continue
        for drawing in script.find_previous_siblings(True, limit=2):
            if any(map(_DRAWN_FORMULA.match, drawing.get_attribute_list("class"))):
                discard(drawing)
        source = one_line(re.sub(r"%? *<!\[CDATA\[|%? *\]\]>", "", script.get_text()))
        if "mml" in str(script["type"]):
            set_text(script, formula_text(lxml.html.fromstring(source or "<math/>")))
        else:
            set_text(script, f"${source}$", "tex")
    for math in named(root, "math", "m:math", "mml:math"):
        text = formula_text(lxml.html.fromstring(str(math))) or str(math.get("alttext", ""))
        wrapper = math.find_parent(class_=_DRAWN_FORMULA) or math.find_parent("mjx-container")
        set_text(wrapper or math, f" {text} " if math.get("display") == "block" else text)


def _linked_sheets(page: BeautifulSoup) -> list[str]:
    """Return the addresses of the style sheets that a page links to."""
    links = (each for each in named(page, "link") if "stylesheet" in each.get_attribute_list("rel"))
    return [str(link.get("href", "")) for link in links if is_for_screen(link)]


def _saved_sheet(folder: str, href: str) -> str | None:
    """Return a style sheet that was saved with the page, or None. Nothing is fetched."""
    path = unquote(re.split("[?#]", href)[0])
    file = Path(folder, path)
    if folder and not path.startswith("/") and file.suffix == ".css" and isfile(file):
        return text_of(file.read_bytes())
    return None


def _is_furniture(element: Tag) -> bool:
    """Return whether an element is a heading's anchor, a tab's switch or the numbers of lines."""
    if element.name == "a":
        is_within_page = str(element.get("href")).startswith("#")
        return is_within_page and element.get_text().strip() in ("¶", "#", "🔗")
    if element.name == "input" and element.get("type") == "radio":
        names = f"{element.get('id')} {element.get('name')} {element.get('class')}"
        return bool(re.search(TAB_NAME, names.lower())) and not element.find_parent("form")
    return not _LINE_NUMBERS.isdisjoint(element.get_attribute_list("class"))


def _label_tabs(elements: list[Tag]) -> None:
    """Move each tab's label to the top of its panel, to show which of them a text is under."""
    panels = {each.get("id"): each for each in elements if each.get("role") == "tabpanel"}
    for tab in (each for each in elements if each.get("role") == "tab"):
        panel = panels.get(str(tab.get("aria-controls") or tab.get("href")).removeprefix("#"))
        if panel and panel is not tab and not any(each is tab for each in panel.parents):
            tab.name = "p"
            panel.insert(0, tab)


def _is_not_content(element: Tag) -> bool:
    """Return whether an element is navigation, a script, or a button that only acts."""
    if element.name == "button":  # one that unfolds an answer holds the question
        label = element.get_text().strip()
        is_heading = element.find_parent(re.compile(r"h\d|dt|summary")) or label.endswith("?")
        return not is_heading and element.get("role") != "tab" and len(label.split()) < 4
    return element.name in _NOT_CONTENT_TAGS or element.get("role") in _NOT_CONTENT_ROLES


def _main_part(page: BeautifulSoup) -> Tag:
    """Return the part that the page calls its main one, if it has most text and all the prose."""
    main = page.find("main") or page.find(role="main")
    if not main or 2 * text_length(main) <= text_length(page):
        return page
    inside = {id(paragraph) for paragraph in main.find_all("p")}
    for paragraph in page.find_all("p"):
        is_prose = id(paragraph) not in inside and text_length(paragraph) >= _PROSE_LENGTH
        if is_prose and not paragraph.find_parent(("header", "footer")):
            return page
    return main
