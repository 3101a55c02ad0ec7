"""A file's bytes to text and back, and the one finder of front matter."""

import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.rules.blocks import after_front_matter
from loregate.sources.text import parse_source
from vault.pages.body import body_of, body_start, with_body
from vault.pages.parser import parse_page
from vault.sentences import sentences_of
from vault.text import text_as_saved, text_of, with_text

PIECES = [b"a", b"b: c", b"---", b"\n", b"\r\n", b"\r", b"\xff", b"\xe9", "é".encode()]
files = st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join)
texts = st.text("ab\n", max_size=30)


@given(files, st.booleans())
def test_an_unchanged_text_gives_the_same_bytes(data, keep_invalid):
    assert with_text(data, text_of(data, keep_invalid=keep_invalid)) == data


@given(files, texts)
def test_what_is_written_is_read_back(data, text):
    assert text_of(with_text(data, text)) == text


@given(files, texts)
def test_appending_keeps_every_byte(data, text):
    assert with_text(data, f"{text_of(data)}\n{text}").startswith(data)


@given(files)
def test_the_body_starts_where_the_parser_says(data):
    assert body_start(text_as_saved(data)) == parse_page(data).body_start


def test_lines_between_two_edits_keep_their_bytes():
    data = b"one\r\ntwo\ncaf\xe9\rfour\nfive\n"
    text = text_of(data).replace("one", "1").replace("five", "5")
    assert with_text(data, text) == b"1\r\ntwo\ncaf\xe9\rfour\n5\n"


def test_repeated_lines_keep_their_ends_beside_a_deletion_and_an_insertion():
    data = b"top\r\na\n\rb\n\n\xff\r\xfe\nend\n"
    text = text_of(data).replace("a\n", "").replace("b\n", "b\nnew\n").replace("end", "END")
    assert with_text(data, text) == b"top\r\n\rb\nnew\r\n\n\xff\r\xfe\nEND\n"


def test_an_edited_line_can_keep_an_invalid_byte():
    data = b"caf\xe9 one\n"
    assert with_text(data, text_of(data, keep_invalid=True).replace("one", "1")) == b"caf\xe9 1\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_page_keeps_its_encoding(codec):
    data = "\ufeff---\r\na: é\r\n---\r\nold\r\n".encode(codec)
    assert body_of(data) == "old\n"
    assert with_body(data, "new\n") == "\ufeff---\r\na: é\r\n---\r\nnew\r\n".encode(codec)


@pytest.mark.parametrize("top", [b"", b"\n", b" \r\n\r\n", codecs.BOM_UTF8 + b"\n"])
def test_every_reader_finds_front_matter_below_blank_lines(top):
    data = top + b"---\nsha256: a\ntext_sha256: b\n---\nBody\n"
    text = text_of(data)
    assert body_of(data) == parse_source(data).body == text[after_front_matter(text) :] == "Body\n"


@pytest.mark.parametrize(
    "expected",
    [
        ["Ask Dr. Lee, e.g. at 1.5 or in room No. 5.", "Why?", "See setup.py!"],
        ["no.", "i don't.", "use uv"],
        ["**It is hot.**", "(Very.)", "Wait."],
        ["窯は熱い。", "本当？", "네.", "भट्ठी गर्म है।", "Yes"],
    ],
)
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_sentences(expected, gap):
    assert sentences_of(gap.join(expected)) == expected
