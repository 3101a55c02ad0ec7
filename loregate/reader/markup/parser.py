"""Parse a text, and write the HTML for each of its pieces.

Before a text gets here, `render` has put a numbered slot in place of each formula, and of each
link into the wiki.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import unescape
from itertools import count
from typing import Any, NamedTuple

from markdown_it.common.html_re import close_tag, open_tag
from markdown_it.token import Token
from markupsafe import Markup, escape

from loregate.reader.markup.anchors import heading_ids
from loregate.reader.markup.links import (
    CHANGED,
    FAILED,
    UNCHECKED,
    UNQUOTED,
    VERIFIED,
    Destination,
    Verdict,
)
from loregate.reader.markup.raw_html import TagCleaner, balanced
from loregate.reader.markup.syntax import build_parser
from loregate.reader.markup.typesetting import Typesetter
from loregate.reader.standing import OUTDATED
from loregate.sources.code import CODE_CHANGED
from vault.pages.anchors import anchor_key

# A wikilink's slot is its number between two noncharacters, which no text has a use for.
SLOT_START, SLOT_END = "\ufdd0", "\ufdd1"
SLOT = re.compile(f"{SLOT_START}([0-9]{{1,9}}){SLOT_END}")
# A Markdown link's slot is its number after this, in place of its address.
SLOT_SCHEME = "lore-link:"

_EXTERNAL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_SLOT_ADDRESS = re.compile(f"{SLOT_SCHEME}([0-9]{{1,9}})")
_HTML_TAG = re.compile(f"({open_tag}|{close_tag})")
_SIZE = re.compile(r"([0-9]{1,5}%?)?(?:x([0-9]{0,5}))?")
_WHY_NO_LINK = {"missing": "There is no such page yet", "file": "This file is not shown here"}
_BADGES = {
    VERIFIED: "Verified",
    FAILED: "Not verified",
    OUTDATED: "Older version",
    UNQUOTED: "No quote",
    CHANGED: CODE_CHANGED,
    UNCHECKED: "Not checked here",
}
_WORST_FIRST = (FAILED, OUTDATED, UNQUOTED, VERIFIED)
_DIAGRAM = Markup(
    '<figure class="diagram"><figcaption>Mermaid diagram, not drawn yet.</figcaption>'
    "<pre><code>{}</code></pre></figure>"
)
NOWHERE = Destination("", "", "file")


class Heading(NamedTuple):
    """One line of a page's outline."""

    level: int
    text: str
    id: str


class Slot(NamedTuple):
    """A link as it was typed, and where it leads; or a formula."""

    typed: str
    destination: Destination
    formula: Markup | None = None
    words: str = ""  # a link's own label
    embed: bool = False

    @property
    def label(self) -> str:
        """The link's words: its alias, or else the name of its destination."""
        if self.formula:
            return self.typed.strip("$")
        return self.words or self.destination.name

    @property
    def html(self) -> Markup:
        """The whole link, the picture that it embeds, or a part of a citation of code."""
        if self.formula:
            return self.formula
        if self.destination.kind == "code":
            code = Markup('<code class="cited">{}</code>').format(self.destination.name)
            return code + _badge(self.destination.verdict)
        if self.destination.kind == "image" and self.embed:
            return _picture(self.destination, self.label)
        return _opening_tag(self.destination) + self.label + _closing_tag(self.destination)


@dataclass
class TextLinks:
    """The links that were taken out of one text, and how to follow its other addresses."""

    locate: Callable[[str], Destination]  # the address in an HTML tag
    tag_url: Callable[[str], str] | None  # None where `#word` is no tag
    slots: list[Slot] = field(default_factory=list)
    cited_by_footnote: dict[str, list[Destination]] = field(default_factory=dict)

    def add(self, slot: Slot, *, is_address: bool = False) -> str:
        """Keep a slot, and return what stands for it in the text."""
        self.slots.append(slot)
        number = len(self.slots) - 1
        return f"{SLOT_SCHEME}{number}" if is_address else f"{SLOT_START}{number}{SLOT_END}"

    def slot(self, found: re.Match[str]) -> Slot:
        """Return the slot with the number that was found, or an empty one.

        A number that is not ours can come from a decoded address, or from another page's title.
        """
        number = int(found[1])
        return self.slots[number] if number < len(self.slots) else Slot("", NOWHERE)

    def destination(self, address: object) -> Destination:
        """Return where the address of a link or a picture leads."""
        if found := _SLOT_ADDRESS.match(str(address)):
            return self.slot(found).destination
        if _EXTERNAL.match(str(address)):
            return Destination(str(address), "", "external")
        return self.locate(str(address))

    def as_typed(self, text: str) -> str:
        """Return a text with what was typed in place of each slot."""
        for pattern in (SLOT, _SLOT_ADDRESS):
            text = pattern.sub(lambda found: self.slot(found).typed, text)
        return text

    def plain_text(self, inline: Token) -> str:
        """Return the words of a heading or a picture, with each link's label in its place."""
        kinds = ("text", "code_inline", "tag")
        text = "".join(child.content for child in inline.children or [] if child.type in kinds)
        return SLOT.sub(lambda found: self.slot(found).label, text).strip()


class ParsedText:
    """A text as tokens, from which all or a part of it can be written as HTML."""

    def __init__(self, text: str, links: TextLinks, typesetter: Typesetter) -> None:
        self.links = links
        self._env: dict[str, Any] = {"links": links, "typesetter": typesetter}
        tokens = _parser.parse(text, self._env)
        self.outline = _name_headings(tokens, links)
        self._env["inline notes"], notes = _inline_notes(self._env)
        self.tokens = _with_footnotes_last(tokens) + notes

    def take_title(self, title: str) -> Heading | None:
        """Take out and return a first heading that says `title`, or any if `title` is empty."""
        if not self.tokens or self.tokens[0].tag != "h1":
            return None
        if title and anchor_key(self.outline[0].text) != anchor_key(title):
            return None
        del self.tokens[:3]  # the opening tag, the words and the closing tag
        return self.outline.pop(0)

    def part(self, element: str) -> list[Token]:
        """Return the block that has this id, or the section that it heads; empty if none has."""
        ids = [token.attrs.get("id") for token in self.tokens]
        if element not in ids:
            return []
        start = ids.index(element)
        first = self.tokens[start]
        part: list[Token] = []
        depth = 0
        for token in self.tokens[start:]:
            is_next_section = token.type == "heading_open" and token.tag <= first.tag
            is_past_text = token.nesting < 0 or token.type == "footnote_reference_open"
            is_over = is_next_section or is_past_text or first.type != "heading_open"
            if part and depth == 0 and is_over:
                break
            part.append(token)
            depth += token.nesting
        return part

    def html(
        self, tokens: list[Token], embed: Callable[[Destination], Markup], home: str = ""
    ) -> Markup:
        """Return tokens as HTML. `home` is the address of the page that shows the footnotes."""
        links = self.links
        tags = TagCleaner(
            lambda address: _opening_tag(links.destination(address)),
            lambda address, name, size: _picture(links.destination(address), f"{name}|{size}"),
        )
        env = {**self._env, "embed": embed, "tags": tags, "home": home}
        html = _parser.renderer.render(tokens, _parser.options, env)
        # A slot is left only where Markdown saw code or an attribute, but the scanner saw prose.
        return balanced(SLOT.sub(lambda found: escape(links.slot(found).typed), html))


def _name_headings(tokens: list[Token], links: TextLinks) -> list[Heading]:
    """Give each heading an id, and return the outline."""
    places = [index for index, token in enumerate(tokens) if token.type == "heading_open"]
    ids = heading_ids(links.as_typed(tokens[index + 1].content) for index in places)
    outline = []
    for index, name in zip(places, ids, strict=True):
        tokens[index].attrs["id"] = name
        outline.append(
            Heading(int(tokens[index].tag[1]), links.plain_text(tokens[index + 1]), name)
        )
    return outline


def _with_footnotes_last(tokens: list[Token]) -> list[Token]:
    """Move each footnote below the text, from wherever it was written."""
    text: list[Token] = []
    notes: list[Token] = []
    depth = 0
    for token in tokens:
        step = token.nesting if token.type.startswith("footnote_reference") else 0
        (notes if depth or step else text).append(token)
        depth += step
    return text + notes


def _inline_notes(env: dict[str, Any]) -> tuple[dict[int, str], list[Token]]:
    """Return a free number for each `^[note]`, and the tokens that show them below the text."""
    links: TextLinks = env["links"]
    footnotes = env.get("footnotes", {"refs": {}, "list": {}})
    free = (str(number) for number in count(1) if f":{number}" not in footnotes["refs"])
    labels, tokens = {}, []
    for key, note in footnotes["list"].items():
        label = labels[key] = next(free)
        slots = [*SLOT.finditer(note["content"]), *_SLOT_ADDRESS.finditer(note["content"])]
        targets = (links.slot(found).destination for found in slots)
        links.cited_by_footnote[label] = [it for it in targets if it.verdict and it.kind != "code"]
        tokens += [
            Token("footnote_reference_open", "", 1, meta={"label": label}),
            Token("inline", "", 0, children=note["tokens"]),
            Token("footnote_reference_close", "", -1),
        ]
    return labels, tokens


def _opening_tag(destination: Destination) -> Markup:
    if not destination.url:
        why = _WHY_NO_LINK[destination.kind]
        return Markup('<a class="{}" title="{}">').format(destination.kind, why)
    tag = Markup('<a class="{}" href="{}"').format(destination.kind, destination.url)
    if destination.kind == "external":
        tag += Markup(' rel="noreferrer noopener" target="_blank"')
    if destination.verdict:
        tag += Markup(" data-passage")
    return tag + Markup(">")


def _closing_tag(destination: Destination) -> Markup:
    """Return a link's end, and for a citation the badge of its verdict."""
    return Markup("</a>") + _badge(destination.verdict)


def _badge(verdict: Verdict | None) -> Markup:
    if not verdict:
        return Markup()
    state, reason = verdict
    badge = Markup(' <span class="verdict {}" title="{}">{}</span>')
    return badge.format(state, reason, _BADGES[state])


def _picture(destination: Destination, label: str) -> Markup:
    """Show a picture of the wiki. Only link to another, or its host would learn what you read.

    The label may give a size, as in `A kiln|100` or `100x145`.
    """
    words, size = [], Markup()
    for part in map(str.strip, label.split("|")):
        if not (found := _SIZE.fullmatch(part)):
            words.append(part)
        elif found[1] and found[2]:  # the style sheet lets a picture's height follow its width
            both = Markup(' width="{0}" height="{1}" data-style="aspect-ratio: {0} / {1}"')
            size = both.format(found[1], found[2])
        elif found[1] or found[2]:
            size = Markup(' {}="{}"').format(
                "width" if found[1] else "height", found[1] or found[2]
            )
    name = " ".join(words) or destination.name or "Image"
    if destination.kind != "image":
        return _opening_tag(destination) + name + _closing_tag(destination)
    # Not lazy: a picture that arrives late would push an anchor below it off the screen.
    return Markup('<img src="{}" alt="{}"{}>').format(destination.url, name, size)


def _with_slots_filled(text: str, env: Any) -> str:
    def fill(found: re.Match[str]) -> str:
        slot = env["links"].slot(found)
        is_embed = slot.embed and slot.destination.kind == "page"
        return str(env["embed"](slot.destination) if is_embed else slot.html)

    return SLOT.sub(fill, str(escape(text)))


# markdown-it calls each of these with its renderer, the tokens, an index, its options and `env`.


def _render_text(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    return _with_slots_filled(tokens[index].content, env)


def _render_html(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    """Clean a tag, or a block of HTML. Markdown is not read within a block."""
    links: TextLinks = env["links"]
    html = _SLOT_ADDRESS.sub(lambda found: links.slot(found).typed, tokens[index].content)
    pieces = _HTML_TAG.split(html)  # text and tags, by turns
    pieces[::2] = [_with_slots_filled(unescape(text), env) for text in pieces[::2]]
    pieces[1::2] = [env["tags"].clean(links.as_typed(tag)) for tag in pieces[1::2]]
    return "".join(pieces)


def _render_fence(renderer: Any, tokens: Sequence[Token], index: int, _: Any, env: Any) -> str:
    token = tokens[index]
    text = env["links"].as_typed(token.content) if SLOT.search(token.content) else token.content
    language = re.split(r"[\s{,:]", token.info.strip().lower())[0]
    if language == "math":
        html = env["typesetter"].formula(text, is_block=True)
    elif language == "mermaid":
        html = _DIAGRAM.format(text)  # prose.js draws it
    else:
        html = Markup("<pre><code>{}</code></pre>").format(env["typesetter"].code(text, language))
    return f"<div{renderer.renderAttrs(token)}>{html}</div>\n"


def _render_tag(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    tag, url_of = tokens[index].content, env["links"].tag_url
    link = Markup('<a class="tag" href="{}">{}</a>')
    return str(link.format(url_of(tag[1:]), tag) if url_of else escape(tag))


def _render_cell(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Open a table's cell. The policy allows no inline style, so a class aligns it."""
    alignment = str(tokens[index].attrs.get("style", "")).removeprefix("text-align:")
    return f'<{tokens[index].tag} class="{alignment}">' if alignment else f"<{tokens[index].tag}>"


def _render_table(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return f'<div class="scrolls"><table{renderer.renderAttrs(tokens[index])}>\n'


def _render_link_open(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    env["open link"] = env["links"].destination(tokens[index].attrs["href"])
    return str(_opening_tag(env["open link"]))


def _render_link_close(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    return str(_closing_tag(env["open link"]))


def _render_image(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    destination = env["links"].destination(tokens[index].attrs["src"])
    if destination.kind == "page":
        return str(env["embed"](destination))
    return str(_picture(destination, env["links"].plain_text(tokens[index])))


def _render_footnote_mark(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    """Link a mark to the passage that it cites, the worst of several, or else to its footnote."""
    meta = tokens[index].meta
    label = meta.get("label") or env["inline notes"][meta["id"]]
    note = f"{env['home']}#n-{label}"
    mark = Markup('<a class="cite {}" href="{}" title="{}"{}>{}</a>')
    cited = env["links"].cited_by_footnote.get(label)
    if not cited:
        return str(mark.format("plain", note, "Footnote", "", label))
    worst = min(cited, key=lambda destination: _WORST_FIRST.index(destination.verdict.state))
    state = worst.verdict.state
    title = f"{_BADGES[state]}: {worst.name}"
    if worst.url:
        return str(mark.format(state, worst.url, title, " data-passage", label))
    return str(mark.format(state, note, title, "", label))


def _render_footnote_open(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    note = Markup('<div class="note" id="n-{0}"><span class="label">{0}</span><div>')
    return str(note.format(tokens[index].meta["label"]))


_RULES: dict[str, Callable[..., str]] = {
    "text": _render_text,
    "text_special": _render_text,
    "html_inline": _render_html,
    "html_block": _render_html,
    "fence": _render_fence,
    "tag": _render_tag,
    "link_open": _render_link_open,
    "link_close": _render_link_close,
    "image": _render_image,
    "footnote_ref": _render_footnote_mark,
    "footnote_reference_open": _render_footnote_open,
    "footnote_reference_close": lambda *_: "</div></div>\n",
    "table_open": _render_table,
    "table_close": lambda *_: "</table></div>\n",
    "th_open": _render_cell,
    "td_open": _render_cell,
}
_parser = build_parser()
for _name, _rule in _RULES.items():
    _parser.add_render_rule(_name, _rule)
