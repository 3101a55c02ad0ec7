"""What the parser finds in a page. Lines count from 1; offsets are into `Text.content`."""

from typing import Any, NamedTuple

from vault.errors import Problem

Fields = dict[str, Any]
SUMMARIES = ("memory_summary", "global_summary")  # a rule's own words
IN_NOTE, BY_MARK, IN_PROSE = "footnote", "mark", "prose"  # the values of `Citation.place`
OBSIDIAN, DENDRON, LOGSEQ = "obsidian", "dendron", "logseq"  # the values of `[pages] dialect`
TAG, BLOCK = "tag", "block"  # the values of `Link.form`

SINGLE_MARKS = "'‘’‚"
# A quotation mark is closed only by one of its own family.
MARK_FAMILIES = ('"“”„‟＂', "«»", "‹›", "「」｢｣", "『』", "〝〞〟", SINGLE_MARKS)
MARKS = "".join(MARK_FAMILIES)


class Link(NamedTuple):
    """A wikilink or a Markdown link, and where it stands."""

    target: str  # percent-decoded; empty for a link within the page
    anchor: str  # what follows `#`: a heading, `^block` or `page=3`
    line: int
    span: tuple[int, int]  # the whole link
    target_span: tuple[int, int]  # the target as written, which a rename replaces
    markdown: bool = False
    embed: bool = False
    field: str = ""  # the property that holds it, in lower case
    bare_bar: int = 0  # the offset of an alias bar that splits a table cell
    label: str = ""  # the words that it shows in place of its target; not for a Markdown link
    form: str = ""  # in a dialect, `#tag` and `((block))` are links too

    @property
    def shown(self) -> str:
        """The link as a message names it."""
        if self.form:
            return self.label if self.form == TAG else f"(({self.target}))"
        address = self.target + (f"#{self.anchor}" if self.anchor else "")
        return f"({address})" if self.markdown else f"[[{address}]]"


class Heading(NamedTuple):
    """A heading, with its level from 1 to 6."""

    level: int
    text: str
    line: int


class Citation(NamedTuple):
    """A quotation and its link, or a footnote's link that has none. A link may lead anywhere."""

    label: str  # of the footnote; empty in prose and for an inline footnote
    link: Link
    quote: str | None
    line: int = 0  # where the quotation begins
    place: str = "footnote"  # how it is attributed
    certain: bool = True  # False if the wording leaves open whether it quotes the link
    also: tuple[Link, ...] = ()  # links that have as good a claim to it
    nearby: tuple[Link, ...] = ()  # links to turn to, if none of those is a source

    @property
    def links(self) -> tuple[Link, ...]:
        """Every link that the quotation may be from."""
        return (self.link, *self.also)


class CodeCitation(NamedTuple):
    """A quote of a project's code: `<code:project/path> "quote"`."""

    project: str
    path: str
    quote: str  # as written, escapes and all; empty if it cites the whole file
    line: int = 0
    address_span: tuple[int, int] = (0, 0)
    quote_span: tuple[int, int] = (0, 0)  # with its marks; empty unless it follows the address

    @property
    def address(self) -> str:
        """The project and the path, as a message names them."""
        return f"{self.project}/{self.path}" if self.path else self.project


class Page(NamedTuple):
    """A parsed page. It depends on the bytes and the dialect alone, so it is cached by blob id."""

    written: Fields  # keys as typed and scalars as text; `PageTypes.tidy` gives the clean form
    key_lines: dict[str, int]  # by lower-case key
    has_front_matter: bool
    problems: tuple[Problem, ...]  # with any of these, `written` is only what could be salvaged
    body_start: int = 0
    links: tuple[Link, ...] = ()  # none from code, comments, formulas or generated regions
    headings: tuple[Heading, ...] = ()
    anchors: frozenset[str] = frozenset()
    citations: tuple[Citation, ...] = ()
    code_citations: tuple[CodeCitation, ...] = ()
    implied: Fields = {}  # noqa: RUF012 (never changed) - our fields, where a dialect has its own

    @property
    def given(self) -> Fields:
        """The front matter, and what else the dialect says of the page, such as `title::`."""
        return self.implied | self.written if self.implied else self.written

    def line_of(self, key: str) -> int:
        """Return the line of a key in the front matter, or else 1."""
        return self.key_lines.get(key.lower(), 1)


def page_anchor(citation: Citation, link: Link) -> str:
    """The anchor that a quotation must be found at. A footnote's is for its own quote."""
    return "" if citation.place == BY_MARK or not citation.certain else link.anchor
