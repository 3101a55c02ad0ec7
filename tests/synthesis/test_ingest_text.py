"""The pure parts: chunks, quotes, and taming what a model wrote."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from loregate.sources.quotes import find_quote
from loregate.sources.text import SourceText
from loregate.sources.verify import invented_quotes, verified_quote
from loregate.synthesis.ingest.notes import chunks
from loregate.synthesis.page_access import PageNames
from loregate.synthesis.sanitize import sanitized
from tests.wikis import page
from vault.pages.edits import inserted
from vault.pages.parser import parse_page
from vault.regions import find_regions
from vault.snapshot import Snapshot

BITS = ["<", "!", "[", "]", "(", ")", "`", "```", "\n", " ", "%", "\\", "img", "<b>", ":", "^", '"']
BITS += ["<!-- LORE:OVERVIEW:END -->", "https://x.test/a", "[[kiln]]", "word ", "|", "*"]
markup = st.lists(st.sampled_from(BITS), max_size=14).map("".join)


@pytest.fixture
def names(wiki):
    return PageNames(Snapshot(wiki, {}).changed({"pages/kiln.md": page().encode()}))


@given(st.lists(st.text("ab .\n緑。😀", max_size=200), min_size=1, max_size=4), st.integers(8, 90))
def test_chunks_lose_nothing_and_fit(pages, size):
    body = "".join(f"<!-- page {number} -->\n{text}\n" for number, text in enumerate(pages, 1))
    found = chunks(SourceText(None, body), size)
    assert "".join("".join(it.text for it in found).split()) == "".join("".join(pages).split())
    assert all(len(chunk.text.encode()) <= size for chunk in found)


@given(markup)
def test_a_verified_quote_still_verifies_from_its_footnote(noise):
    source = SourceText(None, text := f"The first words {noise} and the last.")
    if quote := verified_quote(source, text):
        (citation,) = parse_page(
            f'A[^1]\n\n[^1]: [[sources/a.md]] "{quote.text}"\n'.encode()
        ).citations
        assert find_quote(source, citation.quote)


@given(markup)
def test_tamed_text_has_no_html_image_address_or_marker(names, text):
    words = sanitized(text, names)
    blocks = MarkdownIt("commonmark").parse(words)
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    assert not kinds & {"html_block", "html_inline", "image", "link_open"}
    assert not find_regions(f"<!-- LORE:OVERVIEW:START -->\n{words}\n")


@given(markup, st.sampled_from(["$a{}b$", "$$\n{}\n$$"]))
def test_a_formula_is_harmless_where_it_is_read_as_markdown(names, text, form):
    blocks = MarkdownIt("commonmark").parse(sanitized(form.format(text), names))
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    assert not {token.type for token in tokens} & {"html_block", "html_inline", "image"}
    assert not any(":" in token.attrs.get("href", "") for token in tokens)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\ntitle: X\n---\n# X\n\nBody.", "Body."),
        ("![x](https://x.test/?q=secret)", "x"),
        ("[docs](https://known.test)", "docs (https://known.test)"),
        ('A[^c1]\n\n[^c1]: [[sources/x]] "made up"', "A[^c1]"),
        ("| a |\n|---|\n| [[Kiln]] |", "| a |\n|---|\n| [[kiln\\|Kiln]] |"),
        ("`<b>%%[[x]]`", "`<b>%%[[x]]`"),
        ("$a<b$, $f[i](x)$ and <b>", "$a<b$, $f[i](x)$ and \\<b>"),
        ("$$\n0<x \\land A[[i]](y)>1\n$$", "$$\n0<x \\land A[[i]](y)>1\n$$"),
        ("$<img src=x>![a](//x.test)$", "$< img src=x>! [a] (//x.test)$"),
        ("```dataviewjs\nrun()\n```", "```\nrun()\n```"),
    ],
)
def test_taming(names, text, expected):
    assert sanitized(text, names, "See https://known.test") == expected


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('A "term" and "the kiln is very hot".', 0),
        ('A 5" tile fits on the 6" shelf.', 0),
        ('`"the kiln is very cold"`', 0),
        ("It says “the kiln is very cold”.", 1),
        ("「窯はとても冷たいのです」", 1),
    ],
)
def test_quotation_marks_in_prose(text, count):
    assert len(list(invented_quotes(text, SourceText(None, "The kiln is very hot.")))) == count


@given(markup, st.sampled_from(["", "Use", "New"]), st.sampled_from(["\n", "\r\n"]))
def test_an_insertion_removes_nothing(body, section, newline):
    old = page(body=f"## Use\n{body}").replace("\n", newline)
    new = inserted(old.encode(), "Added.", section).decode()
    rest = iter(new)
    assert "Added." in new and all(char in rest for char in old)
