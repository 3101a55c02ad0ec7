"""What must hold of each parser for any input, and the pieces that its inputs are made from."""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote
from xml.parsers import expat

from ruamel.yaml import YAMLError

from loregate.rules.blocks import CLOSE, END, OPEN, find_blocks, read_lines, render
from loregate.rules.placement import splice
from loregate.sources.archive import unpack
from loregate.sources.document import Refusal
from loregate.sources.quotes import find_quote
from loregate.sources.text import SourceText
from tests.support.yaml import load_yaml
from vault.errors import LoreError
from vault.pages.parser import parse_page
from vault.pages.writer import mend_quoting, set_fields
from vault.text import Text, decode


class Target(NamedTuple):
    check: Callable[[str], None]
    pieces: list[str]


def meaning(page):
    links = [(link.target, link.anchor, link.line, link.embed) for link in page.links]
    quotes = [(citation.label, citation.quote) for citation in page.citations]
    return page.written, links, quotes, [problem[:2] for problem in page.problems]


def parsed(text):
    """Parse a page, and see that it means the same when Windows has saved it."""
    page = parse_page(text.encode())
    if "\r" not in text:
        for codec in ("utf-8-sig", "utf-16"):
            assert meaning(parse_page(text.replace("\n", "\r\n").encode(codec))) == meaning(page)
    return page


def body_of(data):
    return decode(data).content[parse_page(data).body_start :]


def front_matter(text):
    data = (content := f"---\n{text}\n---\nBody.\n").encode()
    page = parsed(content)
    if mended := mend_quoting(data):
        assert body_of(mended) == body_of(data)
        assert "invalid-yaml" not in [problem.rule for problem in parse_page(mended).problems]
    with suppress(LoreError):
        changed = set_fields(data, {"stale": "a: #b"}, "page.md")
        assert body_of(changed) == body_of(data)
        written = parse_page(changed).written
        assert all(
            written[key] == page.written[key] for key in page.written if key.lower() != "stale"
        )
    if not page.problems and body_of(data) == "Body.\n" and text.isascii():
        with suppress(YAMLError):  # the two readers differ on tabs
            theirs = load_yaml(f"{text}\n", typ="base")
            assert {*page.written} == {*(theirs or ())} or "<<" in theirs


def links(text):
    page = parsed(content := f"Top.\n\n{text}")
    for link in page.links:
        assert link.span[0] <= link.target_span[0] <= link.target_span[1] <= link.span[1]
        written = content[slice(*link.target_span)]
        assert link.target == (unquote(written) if link.markdown else written)
        assert link.line == len(re.split(r"\r\n|\r|\n", content[: link.target_span[0]]))
    fence = "~" * (text.count("~") + 3)
    assert not parse_page(f"{fence}\n{text}\n{fence}\n".encode()).links


def managed_blocks(text):
    found = list(find_blocks(read_lines(text)))
    edges = [edge for block in found for edge in (block.start, block.end)]
    assert edges == sorted(edges)
    ours = [block for block in found if block.wiki == "w" and not block.flaw]
    kept = text
    for block in reversed(ours):
        kept = kept[: block.start] + kept[block.end :]
    for contained in (True, False):
        assert splice(Text(text), ours, [], contained=contained) == kept
        new = render("w", "new", "- New [[new]]", Text(text).newline)
        written = splice(Text(text), ours, [new], contained=contained)
        letters = iter(written.replace(new, "", 1))
        assert new in written and all(letter in letters for letter in kept)


def citations(text):
    page = parsed(content := f"Claim.[^1]\n\n[^1]: {text}\n")
    source = SourceText(None, text)
    for citation in page.citations:
        assert citation.link in page.links
        if citation.quote:
            assert all(word in content for word in citation.quote.split())
            find_quote(source, citation.quote, 1)
            assert "9" in text or not find_quote(source, f"{citation.quote} 9")


def zip_guard(text):
    """The first line is a member's name, and the rest is its content."""
    name, _, content = text.partition("\n")
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(f"{name}.xml"), content)
    with suppress(Refusal):
        for name, data in unpack(file.getvalue()).items():
            assert posixpath.normpath(posixpath.join("/box", name)).startswith("/box/")
            assert "\\" not in name and not declared_entities(data)


def declared_entities(data):
    found, parser = [], expat.ParserCreate()
    parser.EntityDeclHandler = lambda name, *_: found.append(name)
    with suppress(expat.ExpatError, LookupError, ValueError):
        parser.Parse(data, True)
    return found


def pieces(spaced, *others):
    return [*spaced.split(), *others, " ", "\n", "\n", "\r\n", "a", "é"]


TARGETS = {
    "front_matter": Target(
        front_matter,
        pieces(
            "--- ... [ ] { } [[a]] , ' \" # &x *x ! !!str | > ? << % \\",
            "k: ",
            "Stale: ",
            "- ",
            "\t",
            "\nb: ",
        ),
    ),
    "links": Target(
        links,
        pieces(
            '[[ ]] [[a]] [ ] ]( ( ) (a.md) ]: ! | \\ # ^ < > ` ``` <!-- --> %% %20 |-| "',
            "    ",
            "- ",
            "# ",
        ),
    ),
    "managed_blocks": Target(
        managed_blocks,
        pieces(
            f"{OPEN} {CLOSE} ``` --- <!-- -->",
            f"{END}\n",
            *render("w", "a", "- A [[a]]").splitlines(keepends=True),
            *(render(wiki, "b", "- B [[b]]") for wiki in "wx"),
        ),
    ),
    "citations": Target(
        citations,
        pieces(
            "[[sources/a#page=1]] [b](b.md) [^2]: \" “ ” ' « » … ... > - ` %% * 1 1.5 -\u00ad 山",
            "<!-- page 2 -->",
        ),
    ),
    "zip_guard": Target(
        zip_guard,
        pieces(
            ".. / \\ ．． ／ C: [ ] > ' \" <? ?> <!-- --> <a> <a/> \ufeff",
            "<!DOCTYPE a",
            "<!DOCTYPE a [",
            '<!ENTITY e "x">',
            '<?xml version="1.0"?>',
        ),
    ),
}
