"""The Markdown parser, and what it writes for each piece. It passes no HTML through."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from loregate.reader.markup.links import FAILED, UNQUOTED, VERIFIED, Destination, element_id
from vault.pages.anchors import anchor_key

# Noncharacters, which no text has a use for.
SLOT_START, SLOT_END = "\ufdd0", "\ufdd1"
SLOT = re.compile(f"{SLOT_START}([0-9]{{1,9}}){SLOT_END}")
SCHEME = "lore-link:"

_EXTERNAL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_NOTE_MARK = re.compile(r"\[\^([^\[\]\s]+)\]")
_MARKED = re.compile(r"==(?=[^\s=])([^=\n]{1,1000})(?<=\S)==")
_WHY_CLOSED = {"missing": "There is no such page yet", "file": "This file is not shown here"}
_BADGES = {VERIFIED: "Verified", FAILED: "Not verified", UNQUOTED: "No quote"}


class Slot(NamedTuple):
    typed: str
    leads: Destination

    @property
    def label(self) -> str:
        alias = self.typed.partition("|")[2].removesuffix("]]").strip()
        return alias or self.leads.name

    @property
    def html(self) -> Markup:
        if self.leads.kind == "image" and self.typed.startswith("!"):
            return _image(self.leads.url, self.leads.name)
        return _opening(self.leads) + self.label + _closing(self.leads)


class Context(NamedTuple):
    slots: list[Slot]
    notes: dict[str, list[Destination]]  # what each footnote cites

    def slot(self, found: re.Match[str]) -> Slot:
        """A number that is not ours can come from a decoded address, or from another's title."""
        is_ours = int(found[1]) < len(self.slots)
        return self.slots[int(found[1])] if is_ours else Slot("", Destination("", "", "file"))

    def words(self, inline: Token) -> str:
        parts = (it.content for it in inline.children or () if it.type in ("text", "code_inline"))
        return SLOT.sub(lambda found: self.slot(found).label, "".join(parts)).strip()

    def leads(self, address: object) -> Destination:
        found = re.match(f"{SCHEME}([0-9]{{1,9}})", str(address))
        if found and int(found[1]) < len(self.slots):
            return self.slots[int(found[1])].leads
        if _EXTERNAL.match(str(address)):
            return Destination(str(address), "", "external")
        return Destination("", "", "file")


def _opening(leads: Destination) -> Markup:
    if not leads.url:
        return Markup('<a class="{}" title="{}">').format(leads.kind, _WHY_CLOSED[leads.kind])
    outside = Markup(' rel="noreferrer noopener" target="_blank"') * (leads.kind == "external")
    opens = Markup(" data-passage") * bool(leads.verdict)
    return Markup('<a class="{}" href="{}"{}{}>').format(leads.kind, leads.url, outside, opens)


def _closing(leads: Destination) -> Markup:
    if not leads.verdict:
        return Markup("</a>")
    state, reason = leads.verdict
    badge = Markup('</a> <span class="verdict {}" title="{}">{}</span>')
    return badge.format(state, reason, _BADGES[state])


def _image(url: str, name: str) -> Markup:
    return Markup('<img src="{}" alt="{}" loading="lazy">').format(url, name)


def _text(_: Any, tokens: Sequence[Token], at: int, __: Any, env: Any) -> str:
    html = re.sub(r"&lt;br ?/?&gt;", "<br>", str(escape(tokens[at].content)))
    html = _MARKED.sub(r'<span class="marked">\1</span>', html)
    return SLOT.sub(lambda found: env["context"].slot(found).html, html)


def _link_open(_: Any, tokens: Sequence[Token], at: int, __: Any, env: Any) -> str:
    env["open link"] = env["context"].leads(tokens[at].attrs["href"])
    return str(_opening(env["open link"]))


def _link_close(_: Any, tokens: Sequence[Token], at: int, __: Any, env: Any) -> str:
    return str(_closing(env["open link"]))


def _picture(_: Any, tokens: Sequence[Token], at: int, __: Any, env: Any) -> str:
    """One from elsewhere is only linked to: loading it would tell its host that you are reading."""
    leads = env["context"].leads(tokens[at].attrs["src"])
    name = env["context"].words(tokens[at]) or leads.name or "Image"
    if leads.kind == "image":
        return str(_image(leads.url, name))
    return str(_opening(leads) + name + _closing(leads))


def _read_note_mark(state: StateInline, silent: bool) -> bool:
    """In place of the plugin's rule, which takes quadratic time on marks that are never closed."""
    found = _NOTE_MARK.match(state.src, state.pos, state.posMax)
    if not found or f":{found[1]}" not in state.env.get("footnotes", {}).get("refs", ()):
        return False
    if not silent:
        state.push("footnote_ref", "", 0).meta = {"label": found[1]}
    state.pos = found.end()
    return True


def _note_mark(_: Any, tokens: Sequence[Token], at: int, __: Any, env: Any) -> str:
    """A citation's mark opens its passage. If it cites several, one that failed comes first."""
    label = tokens[at].meta["label"]
    cited = [(it.verdict.state, it) for it in env["context"].notes.get(label, ())]
    order = (FAILED, UNQUOTED, VERIFIED)
    state, leads = min(cited, key=lambda it: order.index(it[0]), default=("plain", None))
    about = f"{_BADGES[state]}: {leads.name}" if leads else "Footnote"
    opens = leads and leads.url
    mark = Markup('<a class="cite {}" href="{}" title="{}"{}>{}</a>')
    return str(
        mark.format(state, opens or f"#n-{label}", about, " data-passage" * bool(opens), label)
    )


def _note_open(_: Any, tokens: Sequence[Token], at: int, __: Any, ___: Any) -> str:
    note = Markup('<div class="note" id="n-{0}"><span class="label">{0}</span><div>')
    return str(note.format(tokens[at].meta["label"]))


def _build_parser() -> MarkdownIt:
    made = MarkdownIt("commonmark", {"html": False, "tasklists": True})
    made.enable(["table", "strikethrough"]).use(gfm_autolink_plugin)
    made.use(footnote_plugin, inline=False, move_to_end=False)
    made.inline.ruler.at("footnote_ref", _read_note_mark)
    rules: dict[str, Any] = {
        "text": _text,
        "link_open": _link_open,
        "link_close": _link_close,
        "image": _picture,
        "footnote_ref": _note_mark,
        "footnote_reference_open": _note_open,
        "footnote_reference_close": lambda *_: "</div></div>\n",
        "table_open": lambda *_: '<div class="scrolls"><table>\n',
        "table_close": lambda *_: "</table></div>\n",
    }
    for name, rule in rules.items():
        made.add_render_rule(name, rule)
    return made


parser = _build_parser()


_BLOCK_ID = re.compile(r"(?:^| )(\^[A-Za-z0-9-]+)$")
_CALLOUT = re.compile(r"\[!([\w-]{1,30})\][+-]? *")
_WARNINGS = ("warning", "caution", "attention", "danger", "error", "bug", "failure")


class Entry(NamedTuple):
    level: int
    text: str
    id: str


def take_title(tokens: list[Token], title: str, context: Context) -> str:
    if not tokens or tokens[0].tag != "h1":
        return ""
    heading = context.words(tokens[1])
    if title and anchor_key(heading) != anchor_key(title):
        return ""
    del tokens[:3]
    return heading


def restructure(tokens: list[Token], context: Context) -> list[Entry]:
    """Returns the outline."""
    outline, seen = [], Counter[str]()
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            words = context.words(tokens[at + 1])
            name = element_id(words)
            token.attrs["id"] = own = name + (str(seen[name]) if seen[name] else "")
            seen[name] += 1
            outline.append(Entry(int(token.tag[1]), words, own))
        elif token.type == "paragraph_open":
            _name_block(tokens[at - 1] if token.hidden else token, tokens[at + 1])
        elif token.type == "blockquote_open" and tokens[at + 1].type == "paragraph_open":
            _make_callout(token, tokens[at + 2].children or [])
        elif style := token.attrs.pop("style", None):  # the policy allows no inline style
            token.attrs["class"] = str(style).removeprefix("text-align:")
    return outline


def _name_block(block: Token, inline: Token) -> None:
    for last in (inline.children or [])[-1:]:
        if last.type == "text" and (found := _BLOCK_ID.search(last.content)):
            last.content = last.content[: found.start()]
            block.attrs["id"] = element_id(found[1])


def _make_callout(quote: Token, words: list[Token]) -> None:
    if not (words and words[0].type == "text" and (found := _CALLOUT.match(words[0].content))):
        return
    quote.attrs["class"] = "callout warning" if found[1].lower() in _WARNINGS else "callout"
    end = next((at for at, it in enumerate(words) if it.type == "softbreak"), len(words))
    words[0].content = words[0].content[found.end() :] or found[1].capitalize() * (end == 1)
    words.insert(end, Token("title_close", "span", -1))
    words.insert(0, Token("title_open", "span", 1, attrs={"class": "callout-title"}))
