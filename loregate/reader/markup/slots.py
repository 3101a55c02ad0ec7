"""Links and formulas are taken out of a text before it is parsed, and a slot stands for each.

So the reader shows exactly those that the wiki's checks see.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it.token import Token
from markupsafe import Markup

from loregate.reader.markup.links import BADGES, NOWHERE, Destination, Verdict
from vault.pages.page import Link

# A wikilink's slot is its number between two noncharacters, which no text has a use for.
SLOT_START, SLOT_END = "\ufdd0", "\ufdd1"
SLOT = re.compile(f"{SLOT_START}([0-9]{{1,9}}){SLOT_END}")
# A Markdown link's slot is its number after this, in place of its address.
SLOT_SCHEME = "lore-link:"
SLOT_ADDRESS = re.compile(f"{SLOT_SCHEME}([0-9]{{1,9}})")

# The web, and the few other programs that notes link to. Obsidian may only open a note.
_EXTERNAL = re.compile(r"https?://|mailto:|tel:|zotero://|obsidian://open\?", re.IGNORECASE)
_SIZE = re.compile(r"([0-9]{1,5}%?)?(?:x([0-9]{0,5}))?")
_WHY_NO_LINK = {"missing": "There is no such page yet", "file": "This file is not shown here"}


class Slot(NamedTuple):
    """A link as it was typed, and where it leads; or a formula."""

    typed: str
    destination: Destination
    formula: Markup | None = None
    words: str = ""  # a link's own label
    embed: bool = False

    @classmethod
    def of_link(cls, typed: str, link: Link, target: Destination) -> "Slot":
        """Return a link's slot. A Markdown link's holds only its address, and so embeds nothing."""
        return cls(typed, target, words=link.label, embed=link.embed and not link.markdown)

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
            return picture(self.destination, self.label)
        return opening_tag(self.destination) + self.label + closing_tag(self.destination)


@dataclass
class TextLinks:
    """The links that were taken out of one text, and how to follow its other addresses."""

    locate: Callable[[str], Destination]  # the address in an HTML tag
    tag_url: Callable[[str], str] | None  # None where `#word` is no tag
    slots: list[Slot] = field(default_factory=list)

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
        if found := SLOT_ADDRESS.match(str(address)):
            return self.slot(found).destination
        if _EXTERNAL.match(str(address)):
            return Destination(str(address), "", "external")
        return self.locate(str(address))

    def as_typed(self, text: str) -> str:
        """Return a text with what was typed in place of each slot."""
        for pattern in (SLOT, SLOT_ADDRESS):
            text = pattern.sub(lambda found: self.slot(found).typed, text)
        return text

    def cited_in(self, text: str) -> list[Destination]:
        """Return the pages and sources that a part of the text cites."""
        slots = map(self.slot, [*SLOT.finditer(text), *SLOT_ADDRESS.finditer(text)])
        targets = (slot.destination for slot in slots)
        return [target for target in targets if target.verdict and target.kind != "code"]

    def plain_text(self, inline: Token) -> str:
        """Return the words of a heading or a picture, with each link's label in its place."""
        kinds = ("text", "code_inline", "tag")
        text = "".join(child.content for child in inline.children or [] if child.type in kinds)
        return SLOT.sub(lambda found: self.slot(found).label, text).strip()


def opening_tag(destination: Destination) -> Markup:
    """Return a link's start. One that leads nowhere says why."""
    if not destination.url:
        why = _WHY_NO_LINK[destination.kind]
        return Markup('<a class="{}" title="{}">').format(destination.kind, why)
    tag = Markup('<a class="{}" href="{}"').format(destination.kind, destination.url)
    if destination.kind == "external":
        tag += Markup(' rel="noreferrer noopener" target="_blank"')
    if destination.verdict:
        tag += Markup(" data-passage")
    return tag + Markup(">")


def closing_tag(destination: Destination) -> Markup:
    """Return a link's end, and for a citation the badge of its verdict."""
    return Markup("</a>") + _badge(destination.verdict)


def _badge(verdict: Verdict | None) -> Markup:
    if not verdict:
        return Markup()
    state, reason = verdict
    badge = Markup(' <span class="verdict {}" title="{}">{}</span>')
    return badge.format(state, reason, BADGES[state])


def picture(destination: Destination, label: str) -> Markup:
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
        return opening_tag(destination) + name + closing_tag(destination)
    # Not lazy: a picture that arrives late would push an anchor below it off the screen.
    return Markup('<img src="{}" alt="{}"{}>').format(destination.url, name, size)
