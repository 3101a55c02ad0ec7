"""Apply the styles that change what a web page says: what is hidden, struck, raised or added."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import soupsieve
import tinycss2
from bs4 import BeautifulSoup, Tag

from loregate.sources.markdown import discard
from loregate.sources.symbols import SYMBOL_FONTS, in_unicode

HIDDEN_TEXT = "data-hidden-text"  # the attribute in which an emptied element keeps its words
TAB_NAME = r"(?<![a-z])tab(?:s|bed|set|item|content|panel?)?(?![a-z])"
_RELEVANT = re.compile(
    "display|visibility|text-decoration|vertical-align|list-style|font-size|font-family"
    "|(?<!-)content"
)
_PSEUDO_ELEMENT = re.compile(r"(?<=[^\s:>+~])::?(before|after)$")
_INLINE = ("span", "a", "b", "strong", "i", "em", "small", "font", "time")
_ALIASES = {"text-decoration-line": "text-decoration", "list-style-type": "list-style"}
# A rule under one of these does not hold on a wide screen.
_OTHER_MEDIA = re.compile(r"^(?!.*(?:screen|all)\s*(?:,|$)).*(?:print|speech|max-|width\s*<|amzn)")
_NUMERAL = re.compile(r"decimal[\w-]*|(?:lower|upper)-\w+|hebrew|none|disc|circle|square")
# What these names mean nearly everywhere, for when the sheet that says so is not at hand.
_USUAL_RULES = """
.line-through, .text-decoration-line-through, .strike, .strikethrough, .strikeout, .struck {
    text-decoration: line-through
}"""
# What a click unfolds is part of the page. It is known by its role, or by its id or class.
_FOLDED_NAME = re.compile(f"{TAB_NAME}|accordion|collaps|spoiler|answer|slide|carousel")
_POINTERS = {"aria-controls", "data-target", "data-bs-target", "href", "onclick"}


class _Rule(NamedTuple):
    rank: tuple[int, ...]  # the selector's specificity, then its place
    selector: soupsieve.SoupSieve | None  # None if it is only the key that the rule is found by
    declarations: list[Any]
    prefix: str  # "before " or "after " if it styles what is added there, and otherwise ""


def apply_styles(page: BeautifulSoup, sheets: Iterable[str] = ()) -> None:
    """Empty the hidden elements, and turn the other styles into the tags that mean the same."""
    own = [style.get_text() for style in page.find_all("style") if is_for_screen(style)]
    sheets = [_USUAL_RULES, *sheets, *own]
    elements = page.find_all(True)
    rules = _rules_by_key(sheets, {key for element in elements for key in _keys(element)})
    # All are worked out first, since a new tag would change what the selectors match.
    styles = [(element, _style_of(element, rules)) for element in elements]
    has_counters = any(re.search(r"counters?\(", sheet) for sheet in sheets)
    targets = set(_targets_of_clicks(elements))
    hidden = []
    for element, style in styles:
        if _is_hidden(element, style) and not _unfolds(element, targets):
            hidden.append(element)
        elif style:
            _as_tags(page, element, style, has_counters)
    length = text_length(page)
    for element in hidden:
        # A page that hides nearly all of itself shows it once a script has run.
        if not _is_page(element, length):
            element[HIDDEN_TEXT] = _prose_in(element)
            discard(element)


def is_for_screen(element: Tag) -> bool:
    """Return whether a `style` or a `link` element's sheet holds on a wide screen."""
    return not _OTHER_MEDIA.search(str(element.get("media", "")).lower())


def text_length(element: Tag) -> int:
    """Return how many characters of text an element holds."""
    return sum(map(len, element.stripped_strings))


def _prose_in(element: Tag) -> str:
    """Return an element's text, but for that of links, menus and controls."""
    others = ("a", "button", "nav", "select", "head", "title", "noscript", "dialog")
    return " ".join(text for text in element.strings if not text.find_parent(others))


def _is_page(element: Tag, page_length: int) -> bool:
    return element.name in ("html", "body") or 0 < page_length * 0.98 < text_length(element)


def _is_hidden(element: Tag, style: dict[str, str]) -> bool:
    by_attribute = element.get("hidden", "until-found") != "until-found"
    if style.get("display", "none" if by_attribute else "") == "none":
        return True
    # A container's zero size only closes the gaps between its children, which set their own.
    if re.fullmatch("0[a-z%]*", style.get("font-size", "")) and not element.find(True):
        return True
    return style.get("visibility") in ("hidden", "collapse")


def _targets_of_clicks(elements: Iterable[Tag]) -> Iterator[str]:
    """Yield the ids that the page's links and buttons point at."""
    for element in elements:
        for name in _POINTERS.intersection(element.attrs):
            yield from re.findall(r"[^\s#'\"]+", str(element[name]))


def _unfolds(element: Tag, targets: set[str]) -> bool:
    """Return whether a hidden element is a tab or a folded section, which a click shows."""
    if element.get("role") == "tabpanel" or element.get("id") in targets:
        return True
    # A panel may have no telling name of its own, inside a wrapper that has one.
    keys = (*_keys(element)[2:], *_keys(element.parent or element)[2:])
    is_block = element.name in ("div", "section", "article", "p", "dd", "li", "ul", "ol", "pre")
    return is_block and bool(_FOLDED_NAME.search(" ".join(keys).lower()))


def _as_tags(page: BeautifulSoup, element: Tag, style: dict[str, str], has_counters: bool) -> None:
    if "line-through" in style.get("text-decoration", ""):
        _strike(page, element)
    script = {"super": "sup", "sub": "sub"}.get(style.get("vertical-align", ""))
    if script and element.name in ("span", "small", "font", "i", "em", "b", "a"):
        if element.name == "span":
            element.name = script
        else:
            element.wrap(page.new_tag(script))
    _set_apart(element, style.get("display", ""))
    font = style.get("font-family", "").split(",")[0].strip("\"' ").title()
    if font in SYMBOL_FONTS:
        for text in element.find_all(string=True, recursive=False):
            text.replace_with(in_unicode(text.text, font))
    if before := _added_text(style, "before"):
        element.insert(0, f"{before} ")
    if after := _added_text(style, "after"):
        element.append(f" {after}")
    kind = _NUMERAL.search(style.get("list-style", ""))
    # Where a page has counters, a list with no markers mostly draws the same numbers with one.
    if kind and element.name in ("ol", "ul", "li") and not (kind[0] == "none" and has_counters):
        element["type"] = kind[0]


def _set_apart(element: Tag, display: str) -> None:
    """Put spaces around the inline elements that a style gives places of their own."""
    is_block = display in ("block", "table-cell") and element.name in _INLINE
    has_boxes = re.search("flex|grid", display)
    if (is_block or has_boxes) and not element.find_parent("pre"):
        if is_block and element.previous_sibling and element.previous_sibling.text[-1:].strip():
            element.insert(0, " ")
        for box in [element] if is_block else element.find_all(_INLINE, recursive=False):
            box.append(" ")


def _added_text(style: dict[str, str], side: str) -> str:
    """Return the words, or the tick or cross, that a style writes before or after an element."""
    tokens = tinycss2.parse_component_value_list(style.get(f"{side} content", ""))
    is_literal = all(token.type in ("string", "whitespace") for token in tokens)
    is_icon = f"{side} font-family" in style  # such a font draws a word as a picture
    is_hidden = (
        style.get(f"{side} display") == "none" or style.get(f"{side} visibility") == "hidden"
    )
    if not is_literal or is_icon or is_hidden:
        return ""
    text = "".join(token.value for token in tokens).strip()
    return text if re.search(r"\w|[✓-✘$€£%]", text) else ""


def _strike(page: BeautifulSoup, element: Tag) -> None:
    """Put an element's content in an `s` tag, without breaking up a table or a list."""
    if element.name in ("table", "thead", "tbody", "tfoot", "tr", "ol", "ul"):
        for child in element.find_all(True, recursive=False):
            _strike(page, child)
    else:
        struck = page.new_tag("s")
        struck.extend(list(element.children))
        element.append(struck)


def _keys(element: Tag) -> tuple[str, ...]:
    """Return the simplest selectors that match an element, and "" for any element."""
    classes = (f".{name}" for name in element.get_attribute_list("class"))
    return ("", element.name, f"#{element.get('id', '')}", *classes)


def _style_of(element: Tag, rules: dict[str, list[_Rule]]) -> dict[str, str]:
    """Return the values that win the cascade, of the properties that matter here."""
    candidates = (rule for key in _keys(element) for rule in rules.get(key, ()))
    matching = [rule for rule in candidates if not rule.selector or rule.selector.match(element)]
    matching.sort(key=lambda rule: rule.rank)
    declarations = [(rule.prefix, each) for rule in matching for each in rule.declarations]
    declarations += [("", each) for each in _declarations(str(element.get("style", "")))]
    style = {}
    for prefix, each in sorted(declarations, key=lambda pair: pair[1].important):
        name = _ALIASES.get(each.lower_name, each.lower_name)
        value = tinycss2.serialize(each.value).strip()
        style[prefix + name] = value if name == "content" else value.lower()
    return style


def _rules_by_key(sheets: Iterable[str], in_page: set[str]) -> dict[str, list[_Rule]]:
    """Return the rules by a class, id or tag that an element must have, so that few are tried.

    Most of a site's rules name a class or an id that this page lacks. They are left out.
    """
    rules = defaultdict(list)
    parsed = (rule for sheet in sheets for rule in _relevant_rules(sheet))
    for place, (selectors, declarations) in enumerate(parsed):
        for whole in filter(None, map(str.strip, re.split(r",(?![^(]*\))", selectors))):
            selector, *side = _PSEUDO_ELEMENT.split(whole)
            bare = re.sub(r"\[[^\]]*\]|\([^)]*\)", "[]", selector)
            if not in_page.issuperset(_classes_and_ids(bare)):
                continue
            last = re.split(r"[\s>+~]", bare)[-1]
            key = [*_classes_and_ids(last), re.split(r"[^\w-]", last.lower())[0]][0]
            counts = (len(re.findall(kind, bare)) for kind in ("#", r"[.:\[]", r"(?:^|[\s>+~])\w"))
            # A selector such as `::marker` matches no element.
            with suppress(soupsieve.SelectorSyntaxError, NotImplementedError):
                compiled = None if selector == key else soupsieve.compile(selector)
                prefix = " ".join(side)
                rules[key].append(_Rule((*counts, place), compiled, declarations, prefix))
    return rules


@lru_cache(maxsize=16)  # a book's chapters share their sheets
def _relevant_rules(sheet: str) -> list[tuple[str, list[Any]]]:
    """Return the selectors and the declarations of each of a sheet's rules that matters here."""
    rules = []
    for rule in _screen_rules(tinycss2.parse_stylesheet(sheet)):
        if declarations := _declarations(tinycss2.serialize(rule.content)):
            selectors = tinycss2.serialize(each for each in rule.prelude if each.type != "comment")
            rules.append((selectors, declarations))
    return rules


def _classes_and_ids(selector: str) -> list[str]:
    return [name.replace("\\", "") for name in re.findall(r"[.#](?:[\w-]|\\.)+", selector)]


def _screen_rules(rules: Iterable[Any]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif _holds_on_a_screen(rule):
            yield from _screen_rules(tinycss2.parse_rule_list(rule.content or ""))


def _holds_on_a_screen(rule: Any) -> bool:
    is_group = rule.type == "at-rule" and rule.lower_at_keyword in ("media", "supports", "layer")
    return is_group and not _OTHER_MEDIA.search(tinycss2.serialize(rule.prelude).lower())


def _declarations(text: str) -> list[Any]:
    if not _RELEVANT.search(text.lower()):
        return []
    parsed = (each for each in tinycss2.parse_blocks_contents(text) if each.type == "declaration")
    return [each for each in parsed if _RELEVANT.match(each.lower_name)]
