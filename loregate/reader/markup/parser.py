"""Parse a text whose links and formulas are in slots, and write the HTML for each piece."""

import re
from collections.abc import Callable, Sequence
from html import unescape
from itertools import chain, count
from typing import Any, NamedTuple

from markdown_it.common.html_re import close_tag, open_tag
from markdown_it.token import Token
from markupsafe import Markup, escape

from loregate.reader.markup.anchors import heading_ids
from loregate.reader.markup.links import BADGES, FAILED, UNQUOTED, VERIFIED, Destination
from loregate.reader.markup.raw_html import TagCleaner, balanced
from loregate.reader.markup.slots import (
    SLOT,
    SLOT_ADDRESS,
    TextLinks,
    closing_tag,
    opening_tag,
    picture,
)
from loregate.reader.markup.syntax import build_parser
from loregate.reader.markup.typesetting import Typesetter
from loregate.reader.standing import OUTDATED
from vault.pages.anchors import anchor_key

_HTML_TAG = re.compile(f"({open_tag}|{close_tag})")
_NUMBER = re.compile(r"[1-9][0-9]{0,8}")
_WORST_FIRST = (FAILED, OUTDATED, UNQUOTED, VERIFIED)
_DIAGRAM = Markup(
    '<figure class="diagram"><figcaption>Mermaid diagram, not drawn yet.</figcaption>'
    "<pre><code>{}</code></pre></figure>"
)


class Heading(NamedTuple):
    """One line of a page's outline."""

    level: int
    text: str
    id: str


class ParsedText:
    """A text as tokens, from which all or a part of it can be written as HTML."""

    def __init__(self, text: str, links: TextLinks, typesetter: Typesetter) -> None:
        self.links = links
        self._env: dict[str, Any] = {"links": links, "typesetter": typesetter}
        tokens = _parser.parse(text, self._env)
        self.outline = _name_headings(tokens, links)
        self.tokens = _with_footnotes_last(tokens, self._env)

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
            lambda address: opening_tag(links.destination(address)),
            lambda address, name, size: picture(links.destination(address), f"{name}|{size}"),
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


def _with_footnotes_last(tokens: list[Token], env: dict[str, Any]) -> list[Token]:
    """Move the footnotes below the text, and tell each mark its number and what it cites."""
    text: list[Token] = []
    notes: dict[str | int, list[Token]] = {}  # by label; an `^[inline note]` has only an id
    for key, note in env.get("footnotes", {}).get("list", {}).items():
        notes[key] = [Token("inline", "", 0, content=note["content"], children=note["tokens"])]
    within = [text]
    for token in tokens:
        if token.type == "footnote_reference_open":
            within.append(notes.setdefault(token.meta["label"], []))
        elif token.type == "footnote_reference_close":
            within.pop()
        else:
            within[-1].append(token)
    words = (word for token in chain(text, *notes.values()) for word in token.children or [])
    marks = [word.meta for word in words if word.type == "footnote_ref"]
    numbers = _numbered([*(mark["id"] for mark in marks), *notes])
    cited = {
        key: env["links"].cited_in(" ".join(token.content for token in note))
        for key, note in notes.items()
    }
    for mark in marks:
        mark.update(number=numbers[mark["id"]], cited=cited[mark["id"]])
    for key in sorted(notes, key=numbers.__getitem__):
        opening = Token("footnote_reference_open", "", 1, meta={"number": numbers[key]})
        text += [opening, *notes[key], Token("footnote_reference_close", "", -1)]
    return text


def _numbered(keys: list[str | int]) -> dict[str | int, int]:
    """Return each footnote's number: its label if that is one, or else the next that is free."""
    own: dict[str | int, int] = {
        key: int(key) for key in keys if isinstance(key, str) and _NUMBER.fullmatch(key)
    }
    free = (number for number in count(1) if str(number) not in own)
    return {key: own.get(key) or next(free) for key in dict.fromkeys(keys)}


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
    html = SLOT_ADDRESS.sub(lambda found: links.slot(found).typed, tokens[index].content)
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
    """Open a table's cell. The policy allows no inline style, so an attribute aligns it."""
    alignment = str(tokens[index].attrs.get("style", "")).removeprefix("text-align:")
    return f'<{tokens[index].tag} align="{alignment}">' if alignment else f"<{tokens[index].tag}>"


def _render_link_open(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    env["open link"] = env["links"].destination(tokens[index].attrs["href"])
    return str(opening_tag(env["open link"]))


def _render_link_close(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    return str(closing_tag(env["open link"]))


def _render_image(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    destination = env["links"].destination(tokens[index].attrs["src"])
    if destination.kind == "page":
        return str(env["embed"](destination))
    return str(picture(destination, env["links"].plain_text(tokens[index])))


def _render_footnote_mark(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    """Link a mark to the passage that it cites, the worst of several, or else to its footnote."""
    number, cited = tokens[index].meta["number"], tokens[index].meta["cited"]
    note = f"{env['home']}#n-{number}"
    mark = Markup('<a class="cite {}" href="{}" title="{}"{}>{}</a>')
    if not cited:
        return str(mark.format("plain", note, "Footnote", "", number))
    worst = min(cited, key=lambda destination: _WORST_FIRST.index(destination.verdict.state))
    state = worst.verdict.state
    title = f"{BADGES[state]}: {worst.name}"
    return str(mark.format(state, worst.url or note, title, worst.url and " data-passage", number))


def _render_footnote_open(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    number = tokens[index].meta["number"]
    return f'<div class="note" id="n-{number}"><span class="label">{number}</span><div>'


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
    "th_open": _render_cell,
    "td_open": _render_cell,
}
_parser = build_parser()
for _name, _rule in _RULES.items():
    _parser.add_render_rule(_name, _rule)
