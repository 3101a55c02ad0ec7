"""The Markdown parser, and the HTML that it writes for each piece. It passes no HTML through.

Before a text gets here, `render` has put a numbered slot in place of each link into the wiki.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from loregate.reader.markup.links import (
    CHANGED,
    FAILED,
    UNCHECKED,
    UNQUOTED,
    VERIFIED,
    Destination,
    Verdict,
    element_id,
)
from loregate.reader.standing import OUTDATED
from loregate.sources.code import CODE_CHANGED
from vault.pages.anchors import anchor_key

# A wikilink's slot is its number between two noncharacters, which no text has a use for.
SLOT_START, SLOT_END = "\ufdd0", "\ufdd1"
SLOT = re.compile(f"{SLOT_START}([0-9]{{1,9}}){SLOT_END}")
# A Markdown link's slot is its number after this, in place of its address.
SLOT_SCHEME = "lore-link:"

_EXTERNAL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_FOOTNOTE_MARK = re.compile(r"\[\^([^\[\]\s]+)\]")
_MARKED = re.compile(r"==(?=[^\s=])([^=\n]{1,1000})(?<=\S)==")
_BLOCK_ID = re.compile(r"(?:^| )(\^[A-Za-z0-9-]+)$")
_CALLOUT = re.compile(r"\[!([\w-]{1,30})\][+-]? *")
_WARNING_CALLOUTS = ("warning", "caution", "attention", "danger", "error", "bug", "failure")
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
_NOWHERE = Destination("", "", "file")


class Heading(NamedTuple):
    """One line of a page's outline."""

    level: int
    text: str
    id: str


class Slot(NamedTuple):
    """A link as it was typed, and where it leads."""

    typed: str
    destination: Destination

    @property
    def label(self) -> str:
        """The link's words: its alias, or else the name of its destination."""
        alias = self.typed.partition("|")[2].removesuffix("]]").strip()
        return alias or self.destination.name

    @property
    def html(self) -> Markup:
        """The whole link, the picture that it embeds, or a part of a citation of code."""
        if self.destination.kind == "code":
            code = Markup('<code class="cited">{}</code>').format(self.destination.name)
            return code + _badge(self.destination.verdict)
        if self.destination.kind == "image" and self.typed.startswith("!"):
            return _image_tag(self.destination.url, self.destination.name)
        return _opening_tag(self.destination) + self.label + _closing_tag(self.destination)


@dataclass
class TextLinks:
    """The links that were taken out of one text."""

    slots: list[Slot] = field(default_factory=list)
    cited_by_footnote: dict[str, list[Destination]] = field(default_factory=dict)

    def slot(self, found: re.Match[str]) -> Slot:
        """Return the slot with the number that was found, or an empty one.

        A number that is not ours can come from a decoded address, or from another page's title.
        """
        number = int(found[1])
        return self.slots[number] if number < len(self.slots) else Slot("", _NOWHERE)

    def destination(self, address: object) -> Destination:
        """Return where the address of a Markdown link or picture leads."""
        if found := re.match(f"{SLOT_SCHEME}([0-9]{{1,9}})", str(address)):
            return self.slot(found).destination
        if _EXTERNAL.match(str(address)):
            return Destination(str(address), "", "external")
        return _NOWHERE

    def plain_text(self, inline: Token) -> str:
        """Return the words of a heading or a picture, with each link's label in its place."""
        children = inline.children or []
        text = "".join(child.content for child in children if child.type in ("text", "code_inline"))
        return SLOT.sub(lambda found: self.slot(found).label, text).strip()


def to_html(text: str, links: TextLinks, title: str | None) -> tuple[Markup, str, list[Heading]]:
    """Return a text's HTML, the first heading if that was taken out as its title, and its outline.

    The first heading is taken out if it says `title`, or `title` is empty. With None, it stays.
    """
    env = {"links": links}
    tokens = _parser.parse(text, env)
    heading = "" if title is None else _take_title(tokens, title, links)
    outline = _name_headings(tokens, links)
    _decorate_blocks(tokens)
    html = _parser.renderer.render(tokens, _parser.options, env)
    # A slot is left only where Markdown saw code or an attribute, but the link scanner saw prose.
    html = SLOT.sub(lambda found: escape(links.slot(found).typed), html)
    return Markup(html), heading, outline


def _take_title(tokens: list[Token], title: str, links: TextLinks) -> str:
    if not tokens or tokens[0].tag != "h1":
        return ""
    heading = links.plain_text(tokens[1])
    if title and anchor_key(heading) != anchor_key(title):
        return ""
    del tokens[:3]  # the opening tag, the words and the closing tag
    return heading


def _name_headings(tokens: list[Token], links: TextLinks) -> list[Heading]:
    """Give each heading an id, numbered if an earlier one has its words. Return the outline."""
    outline = []
    seen = Counter[str]()
    for index, token in enumerate(tokens):
        if token.type != "heading_open":
            continue
        text = links.plain_text(tokens[index + 1])
        name = element_id(text)
        unique = f"{name}{seen[name]}" if seen[name] else name
        seen[name] += 1
        token.attrs["id"] = unique
        outline.append(Heading(int(token.tag[1]), text, unique))
    return outline


def _decorate_blocks(tokens: list[Token]) -> None:
    """Apply what CommonMark lacks: block ids, callouts, and a class for a cell's alignment."""
    for index, token in enumerate(tokens):
        if token.type == "paragraph_open":
            # In a tight list the paragraph has no tag, so its item gets the id.
            block = tokens[index - 1] if token.hidden else token
            _name_block(block, tokens[index + 1].children or [])
        elif token.type == "blockquote_open" and tokens[index + 1].type == "paragraph_open":
            _make_callout(token, tokens[index + 2].children or [])
        elif style := token.attrs.pop("style", None):  # the policy allows no inline style
            token.attrs["class"] = str(style).removeprefix("text-align:")


def _name_block(block: Token, words: list[Token]) -> None:
    """Turn the `^name` that ends a paragraph into its id."""
    if not words or words[-1].type != "text":
        return
    if found := _BLOCK_ID.search(words[-1].content):
        words[-1].content = words[-1].content[: found.start()]
        block.attrs["id"] = element_id(found[1])


def _make_callout(quote: Token, words: list[Token]) -> None:
    """Turn a quotation that begins with `[!kind]` into a callout, titled by its first line."""
    if not words or words[0].type != "text":
        return
    found = _CALLOUT.match(words[0].content)
    if not found:
        return
    kind = found[1].lower()
    quote.attrs["class"] = "callout warning" if kind in _WARNING_CALLOUTS else "callout"
    line_breaks = (index for index, word in enumerate(words) if word.type == "softbreak")
    title_end = next(line_breaks, len(words))
    words[0].content = words[0].content[found.end() :]
    if not words[0].content and title_end == 1:
        words[0].content = found[1].capitalize()
    words.insert(title_end, Token("title_close", "span", -1))
    words.insert(0, Token("title_open", "span", 1, attrs={"class": "callout-title"}))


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


def _image_tag(url: str, name: str) -> Markup:
    return Markup('<img src="{}" alt="{}" loading="lazy">').format(url, name)


# markdown-it calls each of these with its renderer, the tokens, an index, its options and `env`.


def _render_text(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    """Escape text, but for `<br>`, `==marks==` and the slots."""
    html = re.sub(r"&lt;br ?/?&gt;", "<br>", str(escape(tokens[index].content)))
    html = _MARKED.sub(r'<span class="marked">\1</span>', html)
    return SLOT.sub(lambda found: env["links"].slot(found).html, html)


def _render_link_open(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    env["open link"] = env["links"].destination(tokens[index].attrs["href"])
    return str(_opening_tag(env["open link"]))


def _render_link_close(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    return str(_closing_tag(env["open link"]))


def _render_image(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    """Show a picture of the wiki. Only link to another, or its host would learn what you read."""
    destination = env["links"].destination(tokens[index].attrs["src"])
    name = env["links"].plain_text(tokens[index]) or destination.name or "Image"
    if destination.kind == "image":
        return str(_image_tag(destination.url, name))
    return str(_opening_tag(destination) + name + _closing_tag(destination))


def _render_footnote_mark(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    """Link a mark to the passage that it cites, the worst of several, or else to its footnote."""
    label = tokens[index].meta["label"]
    mark = Markup('<a class="cite {}" href="{}" title="{}"{}>{}</a>')
    cited = env["links"].cited_by_footnote.get(label)
    if not cited:
        return str(mark.format("plain", f"#n-{label}", "Footnote", "", label))
    worst = min(cited, key=lambda destination: _WORST_FIRST.index(destination.verdict.state))
    state = worst.verdict.state
    title = f"{_BADGES[state]}: {worst.name}"
    if worst.url:
        return str(mark.format(state, worst.url, title, " data-passage", label))
    return str(mark.format(state, f"#n-{label}", title, "", label))


def _render_footnote_open(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    note = Markup('<div class="note" id="n-{0}"><span class="label">{0}</span><div>')
    return str(note.format(tokens[index].meta["label"]))


def _parse_footnote_mark(state: StateInline, silent: bool) -> bool:
    """Read `[^label]`. The plugin's own rule takes quadratic time on marks that never close."""
    found = _FOOTNOTE_MARK.match(state.src, state.pos, state.posMax)
    if not found or f":{found[1]}" not in state.env.get("footnotes", {}).get("refs", ()):
        return False
    if not silent:
        state.push("footnote_ref", "", 0).meta = {"label": found[1]}
    state.pos = found.end()
    return True


def _build_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "tasklists": True})
    parser.enable(["table", "strikethrough"]).use(gfm_autolink_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.inline.ruler.at("footnote_ref", _parse_footnote_mark)
    rules: dict[str, Any] = {
        "text": _render_text,
        "link_open": _render_link_open,
        "link_close": _render_link_close,
        "image": _render_image,
        "footnote_ref": _render_footnote_mark,
        "footnote_reference_open": _render_footnote_open,
        "footnote_reference_close": lambda *_: "</div></div>\n",
        "table_open": lambda *_: '<div class="scrolls"><table>\n',
        "table_close": lambda *_: "</table></div>\n",
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, rule)
    return parser


_parser = _build_parser()
