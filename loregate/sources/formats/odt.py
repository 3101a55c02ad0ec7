"""OpenDocument text and slides, with tracked changes accepted."""

import posixpath
import re
from collections.abc import Mapping
from html import escape

import odfdo
from lxml import etree

from loregate.sources.archive import Element, described, normal_name, parse, unpack
from loregate.sources.document import LOCKED, Document, Job, Refusal
from loregate.sources.formats.odt_styles import Look, Styles, setting
from loregate.sources.formulas import formula_text, local_name
from loregate.sources.losses import Omissions
from loregate.sources.markdown import html_to_markdown, styled
from loregate.sources.numbering import integer
from loregate.sources.symbols import in_unicode
from loregate.sources.text import HIDDEN_SLIDE, Sheet, check_box, margin_of, note_reference

_FAMILIES = {"text:p": "paragraph", "text:h": "paragraph", "text:span": "text", "text:a": "text"}
_TAGS = {"table:table": "table", "text:ruby": "ruby", "text:ruby-text": "rt"}
_SPACES = {"text:s": " ", "text:tab": " ", "text:line-break": "<br>"}
_UNSHOWN = re.compile(
    r"text:(tracked-changes|script|number|note-citation|.*-source)|(dc|meta|anim):.*"
    r"|office:(scripts|binary-data|forms|event-listeners)"
)
_NOT_READ = (
    "text:tracked-changes text:number text:hidden-text text:note-citation text:page-number "
    "text:script office:binary-data dc:* meta:* svg:*"
)
_EMPTY_CELL = "<td></td>"
_MAX_REPEATS = 100  # of a cell; a spreadsheet repeats an empty one to the end of its row


def extract(job: Job) -> Document:
    """Return a text as one page, or each slide as one. Notes and comments come last."""
    members = unpack(job.data)
    if b"encryption-data" in members.get("META-INF/manifest.xml", b""):
        raise Refusal(*LOCKED)
    package = open_package(members)
    body = package.body
    if body.tag not in ("office:text", "office:presentation"):
        raise Refusal("it is an OpenDocument drawing, formula or database", "Export it as PDF.")
    writer = HtmlWriter(package, members)
    pages = [body] if body.tag == "office:text" else body.get_elements("draw:page")
    sheets = []
    for page in job.counting(pages):
        text = html_to_markdown(writer.page(page), writer.omissions)
        sheets.append(Sheet(text, unread=not text, reading=_plain_reading(page, writer.styles)))
    if body.tag == "office:text":
        head, foot = (_margin(package, writer, kind) for kind in ("header", "footer"))
        sheets = [sheets[0]._replace(head=head, foot=foot)]
    return described(Document(sheets, losses=writer.omissions.losses), members.get("meta.xml"))


def open_package(members: Mapping[str, bytes], folder: str = "") -> odfdo.Document:
    """Open the document in a folder of the guarded members."""
    container = odfdo.Container()
    for name in ("content.xml", "styles.xml"):
        # Parsed first, since odfdo would take a comment for an element.
        container.set_part(name, etree.tostring(parse(members.get(posixpath.join(folder, name)))))
    return odfdo.Document(container)


def _margin(package: odfdo.Document, writer: "HtmlWriter", kind: str) -> str:
    """Return the text of the running heads or feet."""
    query = f"//style:master-page/*[starts-with(local-name(), '{kind}')]"
    margins = package.styles.get_elements(query + "[not(@style:display='false')]")
    return margin_of(html_to_markdown(writer.page(each)) for each in margins)


def _plain_reading(page: Element, styles: Styles) -> str:
    """Return the text of every paragraph that is not hidden or deleted, a piece on each line."""
    tests = ["@text:display='none'", *(f"self::{name}" for name in _NOT_READ.split())]
    tests += (f"@text:style-name='{name}'" for name in styles.altering if "'" not in name)
    hidden = " or ".join(tests)
    shown = f"(.//text:p | .//text:h)//text()[not(ancestor::*[{hidden}])]"
    return "\n".join(map(str, page.xpath(shown)))


class HtmlWriter:
    """Writes the elements of one document as HTML, which must be given in order."""

    def __init__(self, package: odfdo.Document, members: Mapping[str, bytes]) -> None:
        self.styles = Styles(package)
        self.omissions = Omissions()
        self._members = members
        controls = package.content.get_elements("//office:forms//*[@form:id or @xml:id]")
        self._controls = {setting(each, "form:id", "xml:id"): each for each in controls}
        self._notes = 0
        self._after_page: list[str] = []
        self._after_paragraph: list[list[str]] = []  # for each paragraph that is open
        self._label = ""  # of the list item whose first paragraph comes next
        self._writers = {
            "text:p": self._paragraph,
            "text:h": self._paragraph,
            "text:list": self._list,
            "text:note": self._note,
            "office:annotation": self._comment,
            "officeooo:annotation": self._comment,
            "table:table-row": self._row,
            "table:table-cell": self._cell,
            "table:covered-table-cell": self._cell,
            "draw:frame": self._frame,
            "draw:custom-shape": self._frame,
            "draw:control": self._control,
            "field:fieldmark": self._form_field,
            "presentation:notes": self._speakers_notes,
        }

    def page(self, page: Element) -> str:
        """Return a text, a slide or a running head."""
        self._after_page = []
        html = self._inside(page, Look()) + "".join(self._after_page)
        is_hidden = self.styles.hides("drawing-page", setting(page, "draw:style-name"))
        return f"<p>{HIDDEN_SLIDE}</p>{html}" if is_hidden else html

    def _element(self, element: Element, look: Look) -> str:
        name = _name(element)
        if name in _FAMILIES:
            look = self.styles.look(_FAMILIES[name], setting(element, "text:style-name"), look)
        is_off = setting(element, "text:display") == "none" and name == "text:section"
        if is_off or _UNSHOWN.fullmatch(name) or setting(element, "text:is-hidden") == "true":
            return ""
        if name == "text:page-number" and element.text.startswith("<"):  # a slide's "<number>"
            return ""
        if name in _SPACES:
            return _SPACES[name]
        if name in ("svg:title", "svg:desc"):
            return f'<img alt="{escape(element.text)}">' if element.text else ""
        if name == "text:a":
            address = escape(setting(element, "xlink:href"))
            return f'<a href="{address}">{self._inside(element, look)}</a>'
        if name in self._writers:
            return self._writers[name](element, look)
        inside = self._inside(element, look)
        return f"<{_TAGS[name]}>{inside}</{_TAGS[name]}>" if name in _TAGS else inside

    def _inside(self, element: Element, look: Look) -> str:
        html = [self._text(element.text, look)]
        for child in element.children:
            html += [self._element(child, look), self._text(child.tail, look)]
        return "".join(html)

    def _text(self, text: str | None, look: Look) -> str:
        if not text or look.hidden:
            self.omissions.count_hidden(text or "")
            return ""
        return styled(escape(in_unicode(text, look.font)), look.struck, look.height)

    def _paragraph(self, paragraph: Element, look: Look) -> str:
        label, self._label = self._label, ""
        tag = "h1" if setting(paragraph, "text:style-name") == "Title" else "p"
        if _name(paragraph) == "text:h":
            level = integer(setting(paragraph, "text:outline-level"), 1)
            tag = f"h{min(max(level, 1), 6)}"
            label = label if look.lists else self.styles.heading_label(paragraph, level)
        self._after_paragraph.append([])
        inside = self._inside(paragraph, look)
        boxes = "".join(self._after_paragraph.pop())
        if paragraph.get_elements("text:hidden-paragraph[@text:is-hidden='true']"):
            return ""
        return f"<{tag}>{escape(label)} {inside}</{tag}>{boxes}"

    def _list(self, element: Element, look: Look) -> str:
        numbered = self.styles.enter_list(element, look)
        inside = look._replace(lists=(*look.lists, numbered))
        items = []
        for item in element.children:
            opens_with_text = [_name(each) for each in item.children[:1]] != ["text:list"]
            if _name(item) == "text:list-item" and opens_with_text:
                self._label = numbered.label(len(look.lists), item)
            items.append(self._inside(item, inside))
        html = "".join(items)
        if re.search(r"<h\d>", html):  # numbered headings are no list to the reader
            return html
        return "<ul>" + "".join(f"<li>{_tight(item)}</li>" for item in items) + "</ul>"

    def _note(self, note: Element, look: Look) -> str:
        self._notes += 1
        label = note_reference(self._notes)
        self._put_after_page(label, note)
        return label

    def _comment(self, comment: Element, look: Look) -> str:
        author = "".join(each.text for each in comment.get_elements("dc:creator")) or "a reader"
        self._put_after_page(f"Comment by {escape(author)}", comment)
        return ""

    def _put_after_page(self, label: str, note: Element) -> None:
        text = re.sub("</?p>", " ", self._inside(note, Look()))
        self._after_page.append(f"<div>{label}: {text.strip()}</div>")

    def _speakers_notes(self, notes: Element, look: Look) -> str:
        html = self._inside(notes, look)
        return f"<h3>Notes</h3>{html}" if re.sub(r"<[^>]*>|\s", "", html) else ""

    def _row(self, row: Element, look: Look) -> str:
        cells = self._inside(row, look).strip()
        while cells.endswith(_EMPTY_CELL * 2):
            cells = cells.removesuffix(_EMPTY_CELL)
        return f"<tr>{cells}</tr>"

    def _cell(self, cell: Element, look: Look) -> str:
        repeats = min(integer(setting(cell, "table:number-columns-repeated"), 1), _MAX_REPEATS)
        return f"<td>{self._inside(cell, look._replace(lists=()))}</td>" * repeats

    def _frame(self, frame: Element, look: Look) -> str:
        """Return a formula where it stands. Anything larger goes below its paragraph."""
        objects = frame.get_elements("draw:object | draw:object-ole | draw:floating-frame")
        html = self._object(objects[0]) if objects else self._inside(frame, Look())
        if not html.strip() and frame.get_elements("draw:image"):
            html = "<img>"
        if setting(frame, "presentation:class") == "title":
            return f"<h2>{re.sub('</?(?:p|ul|li|br)>', ' ', html)}</h2>"
        if not self._after_paragraph:
            return f"<div>{html}</div>"
        is_a_letter = html == "<img>" and setting(frame, "text:anchor-type") == "as-char"
        if is_a_letter or not html.lstrip().startswith("<"):
            return html
        self._after_paragraph[-1].append(f"<div>{html}</div>")
        return ""

    def _object(self, element: Element) -> str:
        """Return a formula, or a chart's or a spreadsheet's table, or else a placeholder."""
        folder = posixpath.normpath(normal_name(setting(element, "xlink:href")))
        xml = self._members.get(f"{folder}/content.xml")
        root = parse(xml or element.serialize(with_ns=True).encode())
        formula = root if local_name(root) == "math" else root.find("{*}math")
        if formula is not None:
            return escape(formula_text(formula))
        if xml and root.find(".//{*}table") is not None:
            package = open_package(self._members, folder)
            return f"<div>{HtmlWriter(package, {}).page(package.body)}</div>"
        return escape(self.omissions.object_placeholder(""))

    def _control(self, shape: Element, look: Look) -> str:
        control = self._controls.get(setting(shape, "draw:control"))
        if control is None or _name(control) in ("form:password", "form:hidden"):
            return ""
        shown = [setting(control, "form:label")]
        if _name(control) in ("form:checkbox", "form:radio"):
            state = setting(control, "form:current-state", "form:current-selected", "form:state")
            shown.insert(0, check_box(state in ("checked", "true")))
        else:
            shown.append(setting(control, "form:current-value", "form:value"))
            chosen = control.get_elements("form:option[@form:current-selected='true']")
            shown += [setting(option, "form:label") for option in chosen]
        return self._text(f" {' '.join(shown)} ", look)

    def _form_field(self, field: Element, look: Look) -> str:
        """Return a check box or a list of choices that came from Word."""
        pairs = [
            (setting(each, "field:name"), setting(each, "field:value")) for each in field.children
        ]
        if "CHECKBOX" in setting(field, "field:type"):
            return check_box(("Checkbox_Checked", "true") in pairs)
        choices = dict(enumerate(value for name, value in pairs if name == "Dropdown_ListEntry"))
        return self._text(choices.get(integer(dict(pairs).get("Dropdown_Selected"), 0)), look)


def _name(element: Element) -> str:
    try:
        return str(element.tag)
    except (ValueError, KeyError):  # in a namespace that odfdo does not know
        return ""


def _tight(item: str) -> str:
    """Return a list item without its first paragraph's tags, which would space the list."""
    return re.sub(r"\A\s*<p>(.*?)</p>", r"\1", item, flags=re.DOTALL)
