"""What Dendron and Logseq write in a page that Obsidian does not: their links and properties.

`[pages] dialect` chooses one. An ordinary wiki never imports this module.
"""

import re
from collections.abc import Iterator
from operator import methodcaller
from urllib.parse import unquote

from vault.pages.link_scanner import ADDRESS, LinkScanner, inline_link_to
from vault.pages.page import BLOCK, DENDRON, LOGSEQ, TAG, Fields, Link
from vault.pages.prose import Prose, Span, hide, sub_in_prose

# Our own commands write `[[sources/a.pdf#page=3|label]]` in a wiki of any dialect.
_OUR_FOLDERS = ("pages/", "projects/", "sources/")
_NOT_IN_A_TAG = r"""\s\0#@|\[\]()<>,;:!?"'`“”‘’«»，。；：！？、（）"""
_TAG_NAME = rf"[^{_NOT_IN_A_TAG}]*[^{_NOT_IN_A_TAG}.]"  # a full stop after it ends the sentence

_DENDRON_TAG = re.compile(rf"(?<!\S)([#@])(?![\d.])({_TAG_NAME})")
_HIERARCHIES = {"#": "tags.", "@": "user."}
_YAML_ITEM = re.compile(r"""#.*|([^\s\[\],'"-][^\r\n\[\],'"#]*)""")  # or a comment
_NO_HEADING = ("^begin", "^end", "*")

_LOGSEQ_TAG = re.compile(rf"(?<!\S)#(?!\+)({_TAG_NAME})")
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_IN_A_NAME = r"[^\[\]\r\n\0]"
_PAGE_NAME = rf"{_IN_A_NAME}(?:{_IN_A_NAME}|\[{_IN_A_NAME}*\])*"  # as in "Kilns [2020]"
_REFERENCE = rf"\[\[(?P<page>{_PAGE_NAME})\]\]|\(\((?P<block>{_UUID})\)\)"
_LOGSEQ_LINK = re.compile(
    r"(?:(?P<embed>\{\{embed +)|\[(?P<label>[^\[\]\r\n]*)\]\(|(?P<mark>[#!]))?"
    rf"(?:{_REFERENCE})"
    r"(?(embed) *\}\})(?(label)\))"
)
_ASSET = r"""\.\./assets/(?:[^()\r\n\0"]|\([^()\r\n]{0,200}\)){1,1000}(?<! )"""  # may have spaces
_PROPERTY = re.compile(r"^[ \t]*(?:- )?([^\s:]+):: +([^\r\n]*)", re.M)
_LIST_ITEM = re.compile(r"#?\[\[[^\[\]]*\]\]|[^,，\s\[][^,，\[]*")
_BLOCK_ID = re.compile(rf"^[ \t]*(?:- )?(?:id::|:id:) +({_UUID})", re.M | re.I)
_LISTS = {"alias": "aliases", "aliases": "aliases", "tags": "tags"}

_LITERAL_BLOCK = r"(?im)^([ \t]*(?:- )?)#\+(?:BEGIN|END)_(?:QUERY|SRC|EXAMPLE)\b.*"
_LOGSEQ_REWRITES = {
    # Logseq leaves the dash off a heading at the top level, whose items would then be code.
    r"(?m)^#{1,6} .*(?=(?:\n\S+:: .*){0,20}\n\t)": r"- \g<0>",
    r"(?m)^(?:[ \t]*collapsed:: .*\n?)|\{:(?:height|width) [^{}\n]*\}": "",
    # `id::` stands on a block's second line, and `^id` at the end of its words.
    r"(?:\r?\n[ \t]*|(?<=- ))id:: ([\w-]{36})\r?((?:\n[ \t]*[^-\s`#|>].*)*)": r"\2 ^\1",
}


class DendronScanner(LinkScanner):
    """Reads `[[label|note]]`, `![[note#start:#end]]`, `#tag` and `@user`."""

    def in_prose(self, prose: Prose) -> list[Link]:
        """Return the links of the body, in order."""
        links = super().in_prose(prose)
        for found in _DENDRON_TAG.finditer(_outside(prose, links)):
            note = _HIERARCHIES[found[1]] + found[2]
            links.append(_tag(self, note, found.span()))
        return sorted(links, key=lambda link: link.span)

    def in_property(self, key: str, span: Span) -> list[Link]:
        """Return the links of the property that lies at `span`. Each of its `tags` is one."""
        links = super().in_property(key, span)
        if links or not self.content.startswith("tags:", span[0]):
            return links
        for found in _YAML_ITEM.finditer(self.content, span[0] + len("tags:"), span[1]):
            if name := (found[1] or "").rstrip():
                tag = _tag(self, f"tags.{name}", (found.start(), found.start() + len(name)))
                links.append(tag._replace(field="tags"))
        return links

    def implied_fields(self, written: Fields, body_start: int) -> Fields:
        """Return `desc` as the description."""
        desc = written.get("desc")
        return {"description": desc} if desc and isinstance(desc, str) else {}

    def _wikilinks(self, text: str, span: Span, tables: frozenset[int]) -> Iterator[Link]:
        for link in super()._wikilinks(text, span, frozenset()):
            if link.label and not link.target.startswith(_OUR_FOLDERS):
                link = self._label_first(link)
            if link.target.startswith(("http://", "https://")):
                continue
            # A reference is checked, and opened, where its range starts. `,1` skips a line.
            start = re.sub(r",\d+$", "", link.anchor.partition(":#")[0])
            names_a_property = start.startswith(">")
            yield link._replace(anchor="" if start in _NO_HEADING or names_a_property else start)

    def _label_first(self, link: Link) -> Link:
        """Return a link that was read as `[[note|label]]`, read the other way round."""
        opening, closing = link.span[0] + link.embed + 2, link.span[1] - 2
        bar = self.content.rindex("|", opening, closing)
        target, _, anchor = self.content[bar + 1 : closing].partition("#")
        start = bar + 1 + len(target) - len(target.lstrip())
        return link._replace(
            target=target.strip(),
            anchor=anchor.strip(),
            target_span=(start, start + len(target.strip())),
            label=self.content[opening:bar].removesuffix("\\").strip(),
        )


class LogseqScanner(LinkScanner):
    """Reads `[label]([[page]])`, `((block))`, `{{embed …}}`, tags and `key:: value` properties."""

    inline_link = inline_link_to(f"{_ASSET}|{ADDRESS}")

    def in_prose(self, prose: Prose) -> list[Link]:
        """Return the links of the body, in order."""
        links = super().in_prose(prose)
        text = _outside(prose, links)
        links += [_tag(self, found[1], found.span()) for found in _LOGSEQ_TAG.finditer(text)]
        for found in _PROPERTY.finditer(text):
            if found[1].lower() == "tags":
                links += self._listed_tags(text, found.span(2))
        return sorted(links, key=lambda link: link.span)

    def implied_fields(self, written: Fields, body_start: int) -> Fields:
        """Return the title, aliases, tags and description in the page's first block."""
        properties = {key.lower(): value for key, value in written.items()}
        for line in self.content[body_start:].lstrip().splitlines():
            found = _PROPERTY.match(line)
            if found:
                properties.setdefault(found[1].lower(), found[2].strip())
            elif not line.rstrip().endswith("::"):
                break
        fields: Fields = {}
        for key, value in properties.items():
            if key in _LISTS:
                items = value if isinstance(value, list) else _LIST_ITEM.findall(str(value or ""))
                fields[_LISTS[key]] = [str(item).lstrip("#").strip('[]" ') for item in items]
            elif key in ("title", "description") and isinstance(value, str):
                fields[key] = value
        return fields

    def block_ids(self, prose: Prose) -> Iterator[str]:
        """Yield the anchor of each block that has an `id::`."""
        return (f"^{found[1].lower()}" for found in _BLOCK_ID.finditer(prose.text))

    def _wikilinks(self, text: str, span: Span, tables: frozenset[int]) -> Iterator[Link]:
        for found in _LOGSEQ_LINK.finditer(text, *span):
            group = "page" if found["page"] else "block"
            name = found[group].strip()
            if name.startswith(_OUR_FOLDERS) and found["label"] is None and not found["embed"]:
                yield from super()._wikilinks(text, found.span(), frozenset())
            elif name:  # `#` and `|` are letters like any other here, as in [[C#]]
                start = text.index(name, found.start(group))
                link = Link(name, "", self.lines(start), found.span(), (start, start + len(name)))
                yield self._with_form(link, found)

    def _with_form(self, link: Link, found: re.Match[str]) -> Link:
        """Return a link with what stands around its brackets: a label, an embed or a tag's mark."""
        label = self.content[slice(*found.span("label"))] if found["label"] else ""
        link = link._replace(label=label, embed=bool(found["embed"]) or found["mark"] == "!")
        if found["block"]:
            return link._replace(form=BLOCK, anchor=f"^{link.target}")
        if found["mark"] == "#":
            return link._replace(form=TAG, label=f"#{link.target}")
        return link

    def _listed_tags(self, text: str, span: Span) -> Iterator[Link]:
        """Yield the items of `tags:: a, b` that have no brackets or mark of their own."""
        for found in _LIST_ITEM.finditer(text, *span):
            name = found[0].rstrip()
            if not re.search('[\0#"]', name):
                yield _tag(self, name, (found.start(), found.start() + len(name)))


SCANNERS: dict[str, type[LinkScanner]] = {DENDRON: DendronScanner, LOGSEQ: LogseqScanner}


def logseq_name(path: str) -> str:
    """Return the page name that a file's name spells: `a___b.md` and `a%2Fb.md` are "a/b"."""
    name = path.rpartition("/")[2].rpartition(".")[0]
    return unquote(name.replace("___", "/"))


def as_tag(link: Link, target: str) -> str:
    """Return what to write in place of a tag without brackets, so that it leads to `target`."""
    if link.field:  # Dendron's front matter can name no other note than a tag's
        return target.removeprefix("tags.") if target.startswith("tags.") else link.label
    if link.target == link.label:  # an item of Logseq's `tags::`
        return f"[[{target}]]" if re.search('[,，#"]', target) else target
    if link.target == link.label[1:]:  # Logseq's `#tag`
        return f"#{target}" if _LOGSEQ_TAG.fullmatch(f"#{target}") else f"#[[{target}]]"
    for mark, hierarchy in _HIERARCHIES.items():
        tag = mark + target.removeprefix(hierarchy)
        if target.startswith(hierarchy) and _DENDRON_TAG.fullmatch(tag):
            return tag
    return f"[[{target}]]"


def _outside(prose: Prose, links: list[Link]) -> str:
    """Return the prose with its formulas and these links overwritten."""
    return hide(prose.without_formulas(), (link.span for link in links))


def _tag(scanner: LinkScanner, target: str, span: Span) -> Link:
    """Return a link that has no brackets. A rename replaces all of it, with its mark."""
    typed = scanner.content[slice(*span)]
    return Link(target, "", scanner.lines(span[0]), span, span, label=typed, form=TAG)


def logseq_as_markdown(text: str) -> str:
    """Return a Logseq page as the Markdown that shows the same. Its links are left as they are.

    Its queries become code, its block ids become anchors, and its bookkeeping goes.
    """
    text = re.sub(_LITERAL_BLOCK, r"\1```", text)
    for pattern, template in _LOGSEQ_REWRITES.items():
        expand = methodcaller("expand", template)
        text = sub_in_prose(re.compile(pattern), expand, text, dialect=LOGSEQ)
    return text
