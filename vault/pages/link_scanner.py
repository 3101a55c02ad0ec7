"""Find wikilinks and Markdown links in a page's prose and properties."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from vault.pages.page import Fields, Link
from vault.pages.prose import Prose, hide
from vault.text import LineFinder

_WIKILINK = re.compile(r"(!?)\[\[([^\[\]\r\n|]*)(\|(?:[^\[\]\r\n]|\[[^\[\]\r\n]*\])*)?\]\]")
ADDRESS = r"<[^<>\r\n]{1,1000}>|(?:[^\s()<\0]|\([^\s()]{0,200}\)){1,1000}"
_TITLE = r"""(?:\s{1,20}(?:"[^"]{0,500}"|'[^']{0,500}'))?"""
_LABEL = r"\[(?:[^\[\]]|\[[^\[\]]*\]){0,1000}\]"
_DEFINITION = re.compile(
    rf"^( {{0,3}}\[[^^\[\]\n][^\[\]\n]*\]:[ \t]*({ADDRESS}){_TITLE})\r?$", re.M
)
_EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|www\.")


def inline_link_to(address: str) -> re.Pattern[str]:
    """Return what finds `[label](address)`. It looks ahead, to find an image in a label too."""
    return re.compile(rf"(?=({_LABEL}\([ \t]{{0,20}}({address}){_TITLE}[ \t]{{0,20}}\)))\[")


class LinkScanner:
    """Finds the links of one page, as Obsidian writes them. `dialects` has the other scanners."""

    inline_link = inline_link_to(ADDRESS)

    def __init__(self, content: str, lines: LineFinder) -> None:
        self.content = content
        self.lines = lines

    def in_prose(self, prose: Prose) -> list[Link]:
        """Return the links of the body, in order."""
        text = prose.without_formulas()
        wikilinks = list(self._wikilinks(text, (0, len(text)), prose.table_lines))
        if "](" not in text and "]:" not in text:
            return wikilinks
        rest = hide(text, [link.span for link in wikilinks])
        return sorted([*wikilinks, *self._markdown_links(rest)], key=lambda link: link.span)

    def in_property(self, key: str, span: tuple[int, int]) -> list[Link]:
        """Return the links of the property that lies at `span`."""
        links = list(self._wikilinks(self.content, span, frozenset()))
        if self.content.find("](", *span) >= 0:
            rest = hide(self.content[: span[1]], [(0, span[0]), *(link.span for link in links)])
            links = sorted([*links, *self._markdown_links(rest)], key=lambda link: link.span)
        # `[["a", "b"]]` is a list of lists.
        return [link._replace(field=key.lower()) for link in links if '"' not in link.target]

    def implied_fields(self, written: Fields, body_start: int) -> Fields:
        """Return the fields that a dialect gives under other names, or outside front matter."""
        return {}

    def block_ids(self, prose: Prose) -> Iterable[str]:
        """Return the anchors that a dialect has besides headings and `^block`."""
        return ()

    def _wikilinks(
        self, text: str, span: tuple[int, int], tables: frozenset[int]
    ) -> Iterator[Link]:
        """Yield the wikilinks within `span`. `tables` are the numbers of table lines."""
        for found in _WIKILINK.finditer(text, *span):
            address = self.content[found.start(2) : found.end(2)]
            escaped = bool(found[3]) and address.endswith("\\")
            target, _, anchor = (address[:-1] if escaped else address).partition("#")
            if not (target.strip() or anchor.strip("#^ ")):
                continue
            start = found.start(2) + len(target) - len(target.lstrip())
            line = self.lines(start)
            yield Link(
                target.strip(),
                anchor.strip(),
                line,
                found.span(),
                (start, start + len(target.strip())),
                embed=bool(found[1]),
                bare_bar=found.start(3) if found[3] and not escaped and line in tables else 0,
                label=self.content[found.start(3) + 1 : found.end(3)].strip() if found[3] else "",
            )

    def _markdown_links(self, text: str) -> Iterator[Link]:
        """Yield the inline links and link definitions that lead to no web address."""
        # `[Note]: anything` is everyday prose, so a definition must look like a path.
        definitions = (each for each in _DEFINITION.finditer(text) if re.search(r"[./]\w", each[2]))
        for found in (*self.inline_link.finditer(text), *definitions):
            bracketed = found[2].startswith("<")
            address = found[2][1:-1] if bracketed else found[2]
            if _EXTERNAL.match(address) or address == "#":
                continue
            target, _, anchor = address.partition("#")
            target = target.partition("?")[0] if "=" in target else target
            start = found.start(2) + bracketed
            embed = text[found.start(1) - 1 : found.start(1)] == "!"
            yield Link(
                unquote(target),
                unquote(anchor),
                self.lines(start),
                (found.start(1) - embed, found.end(1)),
                (start, start + len(target)),
                markdown=True,
                embed=embed,
            )
