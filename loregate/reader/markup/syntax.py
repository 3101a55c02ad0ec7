"""The Markdown parser: CommonMark, with what Obsidian adds to it. It gives tokens, not HTML."""

import re
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from loregate.reader.markup.anchors import block_id
from loregate.reader.markup.raw_html import starts_with_allowed_tag, unclosed_tags
from vault.pages.tags import HASHTAG

_TAG = re.compile(HASHTAG)
_FOOTNOTE_MARK = re.compile(r"\[\^([^\[\]\s]+)\]")
_BLOCK_NAME = re.compile(r"(?<![^\s\ufdd1])\^([A-Za-z0-9_-]+)\Z")  # after a space or a link's slot
_CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\[\]\n]*)?\]([+-]?) *(.*)\n?")
_OTHER_TASK = re.compile(r"\[[^\[\]\s]\] ")  # such as `[-]` or `[?]`, which count as done


def build_parser() -> MarkdownIt:
    """Return a parser. Whoever renders its tokens must clean `html_block` and `html_inline`."""
    parser = MarkdownIt("commonmark", {"tasklists": True, "maxNesting": 60, "xhtmlOut": False})
    parser.enable(["table", "strikethrough"]).use(gfm_autolink_plugin)
    parser.use(footnote_plugin, move_to_end=False)
    ends: Any = {"alt": ["paragraph", "reference", "blockquote"]}
    parser.block.ruler.at("html_block", _parse_html_block, ends)
    parser.core.ruler.after("block", "obsidian_blocks", _decorate_blocks)
    parser.core.ruler.after("inline", "unclosed_tags", _keep_unclosed_tags_as_text)
    parser.inline.ruler.at("footnote_ref", _parse_footnote_mark)
    parser.inline.ruler.push("tag", _parse_tag)
    parser.inline.ruler.push("highlight", _parse_highlight_sign)
    parser.inline.ruler2.after("balance_pairs", "highlight", _pair_highlight_signs)
    return parser


def _parse_html_block(state: StateBlock, line: int, last: int, silent: bool) -> bool:
    """Read a block of HTML. A line that begins with `<name>` or `<script>` is ordinary text."""
    start = state.bMarks[line] + state.tShift[line]
    return starts_with_allowed_tag(state.src, start) and html_block(state, line, last, silent)


def _keep_unclosed_tags_as_text(state: StateCore) -> None:
    for token in state.tokens:
        for tag in unclosed_tags(token.children or []):
            tag.type = "text"


def _decorate_blocks(state: StateCore) -> None:
    """Find callouts, block ids and tasks with other marks, before their words are parsed."""
    done: list[Token] = []
    enclosing: list[Token] = []
    lines = state.src.split("\n")
    previous = None  # the block that has just ended
    for token in state.tokens:
        done.append(token)
        if token.nesting > 0:
            enclosing.append(token)
        elif token.nesting < 0:
            previous = enclosing.pop()
            token.tag = previous.tag
        elif token.type != "inline":
            previous = token
        else:
            _name_block(token, enclosing, previous, lines)
            parent = done[-3] if len(done) > 2 and done[-2].type == "paragraph_open" else token
            if parent.type == "blockquote_open":
                done[-2:-2] = _make_callout(parent, token)
            elif parent.type == "list_item_open":
                _make_task(parent, token)
            if not token.content and enclosing[-1].type == "paragraph_open":
                enclosing[-1].tag = "span"  # all of it was a title or an id, so it takes no room
    state.tokens[:] = done


def _name_block(
    words: Token, enclosing: list[Token], previous: Token | None, lines: list[str]
) -> None:
    """Turn the `^name` that ends some words into the id of the block that it stands for."""
    found = _BLOCK_NAME.search(words.content)
    if not found:
        return
    own = enclosing[-1]
    parent = enclosing[-2] if len(enclosing) > 1 else own
    if parent.type == "tr_open" and not found.start():
        if not parent.map or "|" in lines[parent.map[0]]:
            return  # a cell such as `^2`
        parent.attrs["hidden"] = ""  # the line below a table is read as one more row
        block = enclosing[-4]
    elif previous and not found.start() and previous.level == own.level:
        block = previous
    elif parent.type in ("list_item_open", "blockquote_open") and "id" not in parent.attrs:
        block = parent
    else:
        block = own
    words.content = words.content[: found.start()].rstrip()
    block.attrs["id"] = block_id(found[1])


def _make_callout(quote: Token, words: Token) -> list[Token]:
    """Turn a quotation that begins with `[!kind]` into a callout, and return its title's tokens."""
    found = _CALLOUT.match(words.content)
    if not found:
        return []
    kind, folding, title = found.groups()
    words.content = words.content[found.end() :]
    quote.tag = "details" if folding else "div"
    quote.attrs |= {"class": "callout", "data-callout": kind.lower()}
    if folding == "+":
        quote.attrs["open"] = ""
    tag = "summary" if folding else "div"
    title = title.strip() or kind.replace("-", " ").capitalize()
    return [
        Token("title_open", tag, 1, attrs={"class": "callout-title"}),
        Token("inline", "", 0, content=title, children=[]),
        Token("title_close", tag, -1),
    ]


def _make_task(item: Token, words: Token) -> None:
    if "checked" not in item.meta and (found := _OTHER_TASK.match(words.content)):
        words.content = words.content[found.end() :]
        item.meta["checked"] = True
        item.attrs |= {"class": "task-list-item", "title": found[0].strip()}


def _parse_footnote_mark(state: StateInline, silent: bool) -> bool:
    """Read `[^label]`. The plugin's own rule takes quadratic time on marks that never close."""
    found = _FOOTNOTE_MARK.match(state.src, state.pos, state.posMax)
    if not found or f":{found[1]}" not in state.env.get("footnotes", {}).get("refs", ()):
        return False
    if not silent:
        state.push("footnote_ref", "", 0).meta = {"id": found[1]}
    state.pos = found.end()
    return True


def _parse_tag(state: StateInline, silent: bool) -> bool:
    """Read `#tag`. A number is no tag."""
    found = _TAG.match(state.src, state.pos, state.posMax)
    if not found or found[1].isdecimal() or state.linkLevel:
        return False
    if not silent:
        state.push("tag", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _parse_highlight_sign(state: StateInline, silent: bool) -> bool:
    """Read `==` as a delimiter, which markdown-it pairs as it pairs `**`."""
    if silent or not state.src.startswith("==", state.pos, state.posMax):
        return False
    run = state.scanDelims(state.pos, True)
    state.push("text", "", 0).content = "=" * run.length
    if run.length == 2:
        # Only a space stops it from opening or closing. Punctuation does not, unlike with `**`.
        can_open = bool(state.src[state.pos + 2 : state.pos + 3].strip())
        can_close = bool(state.src[state.pos - 1 : state.pos].strip())
        position = len(state.tokens) - 1
        state.delimiters.append(Delimiter(ord("="), 0, position, -1, can_open, can_close))
    state.pos += run.length
    return True


def _pair_highlight_signs(state: StateInline) -> None:
    """Turn each pair of `==` into the tags of a highlight."""
    in_links = (meta["delimiters"] for meta in state.tokens_meta if meta)
    for signs in (state.delimiters, *in_links):
        for sign in signs:
            if sign.marker == ord("=") and sign.end >= 0:
                state.tokens[sign.token] = Token("mark_open", "mark", 1, {"class": "marked"})
                state.tokens[signs[sign.end].token] = Token("mark_close", "mark", -1)
