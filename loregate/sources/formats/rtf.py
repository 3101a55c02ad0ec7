"""Rich Text, with tracked changes accepted.

striprtf decodes the characters, but drops all formatting and every group that it does not know. So
the document is first rewritten, with those as HTML tags and ordinary text.
"""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from striprtf.striprtf import destinations, font_table_group, remove_pict_groups, rtf_to_text

from loregate.sources.document import Document, Job
from loregate.sources.formats.office import MIN_SHIFT
from loregate.sources.formulas import formula_text
from loregate.sources.losses import Omissions
from loregate.sources.markdown import html_to_markdown, styled
from loregate.sources.numbering import integer
from loregate.sources.symbols import in_unicode
from loregate.sources.tables import table_html
from loregate.sources.text import Sheet, check_box, margin_of, note_reference, whole_characters

_TOKEN = re.compile(
    r"(?P<text>(?:\\uc?-?\d+ ?|\\'[0-9a-fA-F]{2}|\\[{}\\~_-]|[^\\{}]+)+)"
    r"|\\(?P<word>[a-zA-Z]+)(?P<number>-?\d+)? ?|\\.|[{}]",
    re.DOTALL,
)
_FONT = re.compile(r"\\f(\d+)[^;]*?[ }](Symbol|Wingdings(?: [23])?|Webdings)[;{]")
# Unicode's noncharacters, which no text may hold, for `<`, `>` and the ends of cells and parts.
_OPEN, _CLOSE, _CELL, _PART = "\ufdd2", "\ufdd3", "\ufdd4", "\ufdd5"
_AS_TAGS = str.maketrans(_OPEN + _CLOSE, "<>")
_AS_TEXT = str.maketrans("<>", _OPEN + _CLOSE)


class _Group(list["re.Match[str] | _Group"]):
    """What stands between two braces."""

    @property
    def name(self) -> str:
        """Its first control word, which says what kind of group it is."""
        first = next((each for each in self[:3] if isinstance(each, _Group) or each["word"]), None)
        return "" if first is None or isinstance(first, _Group) else first["word"]

    @property
    def source(self) -> str:
        """Its content as RTF, without the name that would make striprtf skip it."""
        return re.sub(rf"^\s*(?:\\\*\s*)?\\{self.name}(?![a-zA-Z]) ?", "", self._as_written())

    def _as_written(self) -> str:
        return "".join(
            f"{{{each._as_written()}}}" if isinstance(each, _Group) else each[0] for each in self
        )

    def find(self, *names: str) -> Iterator["_Group"]:
        """Yield the outermost groups inside it that have one of these names."""
        for each in self:
            if isinstance(each, _Group) and each.name in names:
                yield each
            elif isinstance(each, _Group) and each.name != "shprslt":  # a copy for old programs
                yield from each.find(*names)

    def number(self, word: str) -> int:
        """Return the number after a control word inside it, or 0."""
        found = re.search(rf"\\{word}(\d{{1,9}})", self.source)
        return int(found[1]) if found else 0


class _Look(NamedTuple):
    """The formatting that changes what text says."""

    struck: bool = False
    hidden: str = ""  # the control word that hides it
    height: int = 0
    font: str = ""
    in_table: bool = False


def extract(job: Job) -> Document:
    """Return the whole document as one page, with text boxes, notes and comments at the end."""
    rtf = job.data.decode("cp1252", "replace").strip("\0\r\n ")
    # Pandoc has written `\bin` with no length, at which striprtf fails.
    rtf = remove_pict_groups(re.sub(r"(?<!\\)\\bin ", " ", rtf))  # type: ignore[no-untyped-call]
    writer = _Rewriter(dict(_FONT.findall(font_table_group(rtf))))  # type: ignore[no-untyped-call]
    root = next(_parse(rtf).find("rtf"), _Group())
    body = writer.content(root, _Look())
    parts = [[body, *writer.afterwards], writer.heads, writer.feet]
    rewritten = _PART.join("".join(f"{{{each}}}\\par " for each in part) for part in parts)
    text, head, foot = _decoded(rewritten).split(_PART)[-3:]
    margins = [margin_of(map(_markdown, margin.splitlines())) for margin in (head, foot)]
    reading = re.sub(f"{_OPEN}/?\\w+{_CLOSE}|{_CELL}", "\n", text)
    sheet = Sheet(_markdown(text, writer.omissions), margins[0], margins[1], reading=reading)
    info = next(root.find("info"), _Group())
    title, author = (_text_of(info, name) for name in ("title", "author"))
    return Document([sheet], title, author, losses=writer.omissions.losses)


def _parse(rtf: str) -> _Group:
    open_groups = [_Group()]
    for token in _TOKEN.finditer(rtf):
        if token[0] == "{":
            open_groups.append(_Group())
            open_groups[-2].append(open_groups[-1])
        elif token[0] != "}":
            open_groups[-1].append(token)
        elif len(open_groups) > 1:
            open_groups.pop()
    return open_groups[0]


class _Rewriter:
    """Rewrites groups as RTF of which striprtf keeps all that shows."""

    def __init__(self, symbol_fonts: dict[str, str]) -> None:
        self.omissions = Omissions()
        self.afterwards: list[str] = []
        self.heads: list[str] = []
        self.feet: list[str] = []
        self._symbol_fonts = symbol_fonts
        self._notes = 0

    def content(self, group: _Group, look: _Look) -> str:
        """Return what a group holds, rewritten."""
        pieces = []
        for each in group:
            if isinstance(each, _Group):
                pieces.append(self._group(each, look))
            elif each["text"] and look.hidden:
                if look.hidden == "v":  # and not deleted as a tracked change
                    self.omissions.count_hidden(_decoded(each[0]))
            elif each["text"]:
                pieces.append(_text(each[0], look))
            elif each["word"] in ("cell", "nestcell"):
                pieces.append(f"{{{_CELL}}}")
            elif each["word"] in ("par", "line") and look.in_table:
                pieces.append("{ }")
            elif each[0] != "\\*" and each["word"] not in destinations:
                look = self._changed(look, each["word"], each["number"])
                pieces.append(each[0])
        return "".join(pieces)

    def _changed(self, look: _Look, word: str, number: str | None) -> _Look:
        is_on = number != "0"
        if word in ("strike", "striked"):
            return look._replace(struck=is_on)
        if word in ("v", "deleted"):
            return look._replace(hidden=word if is_on else "")
        if word in ("super", "sub", "nosupersub"):
            return look._replace(height={"super": 1, "sub": -1}.get(word, 0) if is_on else 0)
        if word in ("up", "dn"):
            height = 1 if word == "up" else -1
            return look._replace(height=height if integer(number, 6) >= MIN_SHIFT else 0)
        if word == "f":
            return look._replace(font=self._symbol_fonts.get(number or "", ""))
        if word in ("intbl", "pard"):
            return look._replace(in_table=word == "intbl")
        return _Look(in_table=look.in_table) if word == "plain" else look

    def _group(self, group: _Group, look: _Look) -> str:
        """Return what stands in a group's place. Some go to the end, or to the margins."""
        name = group.name
        if name == "fonttbl":
            return f"{{\\fonttbl{group.source}}}"
        if name == "footnote":
            self._notes += 1
            label = note_reference(self._notes)
            self.afterwards.append(f"{label}: {{{self.content(group, _Look())}}}")
            return f"{{{label}}}"
        if name in ("pict", "shppict", "nonshppict"):  # the last is a copy for old programs
            return "" if name == "nonshppict" else f"{{{_OPEN}img{_CLOSE}}}"
        if name == "annotation":
            self.afterwards.append(f"Comment: {{{self.content(group, _Look())}}}")
        elif name in ("shp", "shpgrp", "do"):
            boxes = group.find("shptxt", "dptxbxtext")
            self.afterwards += [self.content(box, _Look()) for box in boxes]
        elif re.fullmatch("(?:header|footer)[lrf]?", name):
            (self.heads if "header" in name else self.feet).append(self.content(group, _Look()))
        elif shown := self._written_out(group):
            return _text(_literal(shown), look._replace(font=""))
        elif name in ("listtext", "pntext"):
            return f"{{{self.content(group, _Look())} }}"
        elif name not in destinations and not _is_optional(group):
            return f"{{{self.content(group, look)}}}"
        return ""

    def _written_out(self, group: _Group) -> str:
        """Return the text of a formula, an object or a form field that has none of its own."""
        if group.name == "mmath":
            return "; ".join(formula_text(_as_office_math(each)) for each in group.find("moMath"))
        if group.name == "object":
            return self.omissions.object_placeholder(_text_of(group, "objclass"))
        for field in group.find("formfield") if group.name == "field" else ():
            # 25 stands for "as the default".
            chosen = field.number("ffdefres" if field.number("ffres") == 25 else "ffres")
            if field.number("fftype") == 1:
                return check_box(bool(chosen))
            choices = list(field.find("ffl"))
            if chosen < len(choices):
                return _decoded(choices[chosen].source)
        return ""


def _is_optional(group: _Group) -> bool:
    """Return whether a group is one that a reader skips unless it knows the name."""
    return any(not isinstance(each, _Group) and each[0] == "\\*" for each in group[:2])


def _text(rtf: str, look: _Look) -> str:
    """Return a run of text between the tags for its look."""
    if look.hidden:
        return ""
    if look.font:
        rtf = _literal(in_unicode(_decoded(rtf), look.font))
    opening, closing = styled("|", look.struck, look.height).translate(_AS_TEXT).split("|")
    return f"{{{opening}}}{rtf}{{{closing}}}" if opening and rtf.strip() else rtf


def _text_of(group: _Group, name: str) -> str:
    """Return the text of the first group of this name inside a group."""
    return _decoded(next(group.find(name), _Group()).source).strip()


def _literal(text: str) -> str:
    return re.sub(r"[\\{}]", r"\\\g<0>", text)


def _decoded(rtf: str) -> str:
    text: str = rtf_to_text(f"{{{rtf}}}", errors="replace")  # type: ignore[no-untyped-call]
    return whole_characters(text)


def _as_office_math(group: _Group) -> Element:
    """Return a formula as Word's XML has it. RTF uses the same names, each after an `m`."""
    element = Element(group.name.removeprefix("m"))
    if group.name == "mr":
        SubElement(element, "t").text = _decoded(group.source)
    elif re.search("[cC]hr$|type$|pos$", group.name):
        element.set("val", _decoded(group.source).strip())
    else:
        element.extend(_as_office_math(each) for each in _math_groups(group))
    return element


def _math_groups(group: _Group) -> Iterator[_Group]:
    """Yield a formula's parts, from inside any groups that only format them."""
    for each in group:
        if isinstance(each, _Group):
            yield from [each] if each.name.startswith("m") else _math_groups(each)


def _markdown(text: str, omissions: Omissions | None = None) -> str:
    """Return decoded text as Markdown: a paragraph for each line, and a table for rows."""
    lines = filter(None, map(str.strip, escape(text).translate(_AS_TAGS).splitlines()))
    html = ""
    for is_table, group in groupby(lines, key=lambda line: line.endswith(_CELL)):
        if is_table:
            html += table_html(row.split(_CELL)[:-1] for row in group)
        else:
            html += "".join(f"<p>{line.replace(_CELL, ' ')}</p>" for line in group)
    return html_to_markdown(html, omissions)
