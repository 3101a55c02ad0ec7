"""Edit a file's links in place. Every other byte stays as it was saved."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from vault import layout
from vault.layout import is_markdown
from vault.links.resolver import Resolver, find_named, named_targets
from vault.pages.front_matter import read_front_matter
from vault.pages.page import TAG, Link, Page
from vault.pages.prose import HIDDEN, find_prose, hide
from vault.snapshot import Snapshot
from vault.text import decode, fold

_NEVER_EDITED = (layout.SOURCES_FOLDER, layout.INBOX_FOLDER, layout.REVIEW_FOLDER)
_FOREIGN_CODE = re.compile(
    r"<%(?s:(?!<%).)*?%>"  # Templater
    r"|\{%[^{}\n]*%\}|\{\{(?!embed )[^{}\n]*\}\}"  # Liquid, Handlebars and Logseq's macros
    r"|\\\((?:(?!\\\().)*?\\\)"  # a formula as LaTeX writes it
)


class Splice(NamedTuple):
    """Text to put in place of what lies between two offsets."""

    start: int
    end: int
    text: str = ""


def spliced(data: bytes, splices: Iterable[Splice]) -> bytes:
    """Return a file with the splices made. Their offsets are those of its parsed `Page`."""
    saved = decode(data)
    return saved.encode(spliced_text(saved.content, splices))


def spliced_text(text: str, splices: Iterable[Splice]) -> str:
    """Return a text with the splices made."""
    pieces: list[str] = []
    position = 0
    for start, end, replacement in sorted(splices):
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def linking_files(snapshot: Snapshot) -> list[str]:
    """Markdown that a person wrote: pages, but also templates, logs and the root's own files."""
    written = (path for path in snapshot.files if not path.startswith(_NEVER_EDITED))
    seen = (path for path in written if layout.is_markdown(path) and not layout.is_hidden(path))
    return sorted(path for path in seen if path not in snapshot.symlinks)


def editable_links(page: Page, content: str) -> list[Link]:
    """Return a page's links, and then the bare names in its properties as links without brackets.

    Those in a template's code, a macro or a formula are left out: another program reads them.
    """
    links = [*page.links, *_bare_names(page, content)]
    if not _FOREIGN_CODE.search(content):
        return links
    code = _FOREIGN_CODE.finditer(find_prose(content).text)
    rest = hide(content, (found.span() for found in code))
    return [link for link in links if HIDDEN not in rest[slice(*link.target_span)]]


def is_bare(link: Link) -> bool:
    """Return whether a link is only a name in a property, without brackets."""
    return link.span == link.target_span and not link.form


def target_of(resolver: Resolver, link: Link, path: str) -> str | None:
    """Return the file that a link or a bare name in the page `path` leads to."""
    if is_bare(link):
        return find_named(resolver, link.field, link.target, path)
    return resolver.resolve(link, path)


def targets(resolver: Resolver, page: Page, path: str) -> Iterator[str | None]:
    """Where each link leads, without reading the file."""
    yield from (resolver.resolve(link, path) for link in page.links)
    yield from (find_named(resolver, field, name, path) for field, name in named_targets(page))


def unlinking(link: Link, content: str) -> list[Splice]:
    """Turn a link into the words that it showed. The two ends go, so a link within it is safe."""
    start, end = link.span
    if is_bare(link) or link.form == TAG:
        return []
    if not link.markdown:
        anchor = f"#{link.anchor}" if link.anchor and not link.form else ""
        words = link.label if link.label and not link.embed else link.target + anchor
        return [Splice(start, end, words)]
    opening = start + link.embed + 1
    closing = content.rfind("](", start, link.target_span[0])
    if closing < 0:  # `[label]: target`
        return [Splice(start, end)]
    return [Splice(start, opening), Splice(closing, end)]


def _bare_names(page: Page, content: str) -> Iterator[Link]:
    """Yield a link for each name that a property gives without brackets."""
    names = list(named_targets(page))
    if not names or not (front := read_front_matter(content)):
        return
    content = hide(content[: front.end], (link.span for link in page.links if link.field))
    for key, _, start, end in front.entries:
        position = content.find(":", front.start + start) + 1
        for field, name in (pair for pair in names if pair[0] == key.lower()):
            whole = re.compile(rf"(?<![\w/.-]){re.escape(name)}(?![\w/.-])")
            if found := whole.search(content, position, front.start + end):
                position = found.end()
                yield Link(name, "", page.line_of(key), found.span(), found.span(), field=field)


def place_of(link: Link, path: str) -> str:
    """Where a link leads if it is read as a file system would read it."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), link.target))


def relative_target(link: Link, path: str, place: str) -> str:
    """Return the way from the page `path` to `place`, in the manner of the link."""
    # The depth keeps a place above the wiki's root from being cut short.
    root = "/" + "_/" * place.count("../")
    relative = posixpath.relpath(root + place, root + posixpath.dirname(path))
    needs_dot = (link.target.startswith("./") or not link.markdown) and relative[:3] != "../"
    if needs_dot:
        relative = f"./{relative}"
    return f"{relative}/" if link.target.endswith("/") else relative


def new_target(link: Link, path: str, want: str, resolver: Resolver, style: str) -> str | None:
    """A target that leads from `path` to `want`. `style` is "relative", "whole" or "short"."""
    drops_suffix = is_markdown(want) and not is_markdown(link.target)
    places = [want[:-3], want] if drops_suffix else [want]
    unique = len(resolver.namesakes(want)) == 1
    usual = (target for place in places for target in _forms(link, path, place, style, unique))
    for target in (*resolver.spellings(link, path, want), *usual):
        if target_of(resolver, link._replace(target=target), path) == want:
            return target
    return None


def style_of(link: Link, path: str, target: str) -> str:
    """Return how a link names its target: "relative", "whole" or "short"."""
    may_be_relative = link.markdown or link.target.startswith(("./", "../"))
    place = fold(place_of(link, path))
    if may_be_relative and place in (fold(target), fold(target).removesuffix(".md")):
        return "relative"
    return "whole" if 0 < target.count("/") <= link.target.count("/") else "short"


def as_written(link: Link, target: str, content: str) -> str:
    """Return a target as it must be typed: percent-encoded, in a Markdown link."""
    if link.form == TAG and link.span == link.target_span:
        from vault.pages.dialects import as_tag  # only a dialect has such links

        return as_tag(link, target)
    if not link.markdown:
        return target
    start, end = link.target_span
    unsafe = r"[%#?:<>\\]" if content[start - 1] == "<" else r"[%#?:<>\\\s()\[\]|`]"
    if re.search("%[89A-Fa-f]", content[start:end]):
        unsafe += r"|[^\x00-\x7f]"
    return re.sub(unsafe, lambda found: quote(found[0], errors="surrogateescape"), target)


def _forms(link: Link, path: str, place: str, style: str, unique: bool) -> Iterator[str]:
    """Yield the ways to write a link to `place`, the preferred one first."""
    if link.target.startswith("/"):
        yield f"/{place}"
    if style == "relative":
        yield relative_target(link, path, place)
    if style == "short" and unique:
        yield "/".join(place.split("/")[-1 - link.target.count("/") :])
    yield from (place, f"/{place}")
