"""The stored text: provenance, pages, and a document's inability to pose as our markup."""

from hypothesis import given
from hypothesis import strategies as st

from loregate.sources.text import (
    Provenance,
    Sheet,
    inert,
    parse_source,
    render_sheets,
    render_source,
    render_tombstone,
)
from tests.support.yaml import load_yaml
from vault.layout import find_text, is_text

PIECES = [
    "<!-- page 7 -->",
    "<!-- margin -->",
    "[[",
    "[",
    "\\",
    "---",
    "\n",
    "\r",
    "```",
    "\0",
    "a",
]
HOSTILE = st.lists(st.sampled_from([*PIECES, "<", "!--", '"', "\u2028"])).map("".join)


def stored(*bodies, title="T"):
    return render_source(Provenance(title, sha256="0"), render_sheets(list(map(Sheet, bodies))))


@given(HOSTILE, HOSTILE)
def test_a_document_cannot_forge_pages_links_or_provenance(title, body):
    data = stored(body, body, title=title)
    source = parse_source(data)
    assert [page.number for page in source.pages] == [1, 2]
    assert source.is_intact
    assert b"[[" not in data
    assert source.body.count("<!--") == 2
    header = load_yaml(data.decode().split("\n---\n")[0])
    assert header.get("title", "") == source.provenance.title


def test_html_and_images_are_escaped_outside_code():
    text = "<script> \\<b> ![x](http://t) %%a%%\n```\n<b>\n```"
    assert inert(text) == "\\<script> \\<b> !\\[x](http://t) %\\%a%\\%\n```\n<b>\n```"


def test_line_ends_and_encodings_do_not_break_the_seal_but_an_edit_does():
    data = stored("one", "two")
    for saved in (
        data.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + data,
        data.decode().encode("utf-16"),
    ):
        assert parse_source(saved) == parse_source(data)
    assert not parse_source(data.replace(b"two", b"ten")).is_intact


def test_a_hand_added_file_is_one_page():
    source = parse_source(b"---\ntitle: Mine\n---\ncaf\xe9 notes")
    assert source.provenance is None
    assert [(page.number, page.plain[-5:]) for page in source.pages] == [(1, "notes")]


def test_a_tombstone_has_no_pages():
    source = parse_source(render_tombstone(Provenance(sha256="0"), "2026-01-02", "wrong file"))
    assert source.is_tombstone
    assert source.pages == []


def test_which_file_is_the_text():
    paths = {f"sources/{name}" for name in ("a.md", "a.md.md", "b.md", "c.pdf", "d.pdf.md")}
    assert {path for path in paths if is_text(path, paths)} == paths - {
        "sources/a.md",
        "sources/c.pdf",
    }
    assert find_text("sources/d.pdf", paths) == "sources/d.pdf.md"
    assert find_text("sources/c.pdf", paths) is None
