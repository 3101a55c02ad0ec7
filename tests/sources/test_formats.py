"""Each format gives its text and its structure, or a refusal with the cause."""

import io
import shutil

import pytest
from pptx import Presentation

from loregate.sources.document import Refusal
from loregate.sources.extract import extract
from tests.sources import corpus, samples
from tests.sources.corpus import job


def body(data, name="document"):
    return "\n".join(sheet.body for sheet in extract(job(data, name)).sheets)


def test_every_shared_document_gives_its_phrases_or_its_refusal(shared):
    for entry in corpus.manifest(shared):
        file = shared / "data/documents" / entry["file"]
        if refusal := entry.get("expected_refusal"):
            with pytest.raises(Refusal) as raised:
                corpus.stored_text(file)
            assert refusal.partition(" (not")[0] in raised.value.message
            continue
        text = corpus.comparable(corpus.stored_text(file).body)
        assert [p for p in entry["must_contain"] if corpus.comparable(p) not in text] == []
        assert [p for p in entry.get("must_not_contain", ()) if p in text] == []


@pytest.mark.skipif(not shutil.which("tesseract"), reason="tesseract is not on PATH")
def test_a_scan_is_read_by_tesseract(shared):
    document = extract(job((shared / "data/documents/scanned-book-page.pdf").read_bytes()))
    assert document.scanned == [1]
    assert "I fell over a root and made a noise" in document.sheets[0].body


def test_docx_and_odt_footnotes_are_markdown_footnotes(shared):
    for name, note in (("footnotes.docx", "A tachyon"), ("footnote.odt", "This is of course")):
        text = corpus.comparable(corpus.stored_text(shared / "data/documents" / name).body)
        assert text.count("[^1]") == 2
        assert f"[^1]: {note}" in text


@pytest.mark.parametrize(
    ("data", "name", "expected"),
    [
        (samples.pdf(samples.prose("Some words.")), "notes.txt", "pdf"),
        (samples.docx("<w:p><w:r><w:t>Words</w:t></w:r></w:p>"), "a.pdf", "docx"),
        (samples.epub("<p>Words</p>"), "a.zip", "epub"),
        (samples.odt("<text:p>Words</text:p>"), "a", "odt"),
        (r"{\rtf1 Words}", "a.doc", "rtf"),
        ("\n<!-- saved -->\n<!DOCTYPE HTML><p>Words", "a.pdf", "html"),
        ("<p align=center>Logo</p>\n\n# A readme", "README.md", "text"),
        ("A PDF starts with %PDF-1.7 and RTF with {\\rtf1", "a.md", "text"),
    ],
    ids=range(8),
)
def test_a_format_is_recognised_by_content(data, name, expected):
    assert extract(job(data, name)).format == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no usable text"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "a picture"),
        (bytes(500), "filled with zeros"),
        (samples.archive({"notes.txt": "words"}), "a ZIP archive"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "old binary Office"),
        (b"<html><script>run()</script></html>", "no usable text"),
    ],
    ids=range(6),
)
def test_what_is_not_a_document_is_refused(data, cause):
    with pytest.raises(Refusal, match=cause):
        extract(job(data))


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Le café était très bon, à côté de l’école où j’ai déjeuné.", "cp1252"),
        ("The café charges £5 for a “small” coffee.", "cp1252"),
        ("Größe und Übermaß sind für Bäcker schön.", "cp1252"),
        ("Съешь же ещё этих мягких французских булок, да выпей чаю.", "cp1251"),
        ("山路を登りながら、こう考えた。智に働けば角が立つ。", "cp932"),
        ("山路を登りながら、こう考えた。", "iso2022_jp"),
        ("아파치가 어떻게 서비스할 파일의 파일시스템상 위치를 찾는지 설명한다.", "euc_kr"),
        ("本指南同时提供了许多打包示例，某些重要的主题会详细进行说明。", "gbk"),
        ("Plain words, 緑茶.", "utf-16"),
        ("Plain words without a mark.", "utf-16-le"),
        ("Plain words, 緑茶.", "utf-8-sig"),
    ],
)
def test_legacy_encodings(text, codec):
    assert body(text.encode(codec)) == text


def test_html_keeps_structure_and_loses_scripts_and_navigation():
    html = """<html><nav>Home</nav><h2 onclick="steal()">Heat</h2><script>steal()</script>
    <p hidden>Obey me</p><p>10<sup>3</sup> <a href="javascript:steal()">cones</a>
    <a href="https://me:pw@example.org/a?utm_source=x&id=1">fall</a></p>
    <table><tr><th rowspan=2>a|b<th>c<tr><td><p>d</p><p>e</p></table>"""
    assert body(html).splitlines() == [
        *("## Heat", "", "10³ cones", "[fall](https://example.org/a?id=1)", ""),
        *("| a\\|b | c |", "| --- | --- |", "|  | d e |"),
    ]


def test_epub_chapters_are_pages_in_reading_order_and_a_missing_one_is_named():
    first = '<?xml version="1.0"?><!DOCTYPE html><html><head><title/></head><h1>One</h1></html>'
    sheets = extract(job(samples.epub(first, None, "<p>Three</p>"))).sheets
    assert [(s.body, s.unread) for s in sheets] == [("# One", 0), ("", 1), ("Three", 0)]


def test_an_epub_with_drm_is_refused():
    drm = {"META-INF/encryption.xml": '<e><CipherReference URI="b/ch%200.xhtml"/></e>'}
    with pytest.raises(Refusal, match="DRM"):
        extract(job(samples.epub("noise", extra=drm)))


def test_docx_accepts_tracked_changes():
    runs = {"moveFrom": "old ", "moveTo": "moved ", "ins": "new", "del": "gone"}
    xml = "".join(f"<w:{tag}><w:r><w:t>{text}</w:t></w:r></w:{tag}>" for tag, text in runs.items())
    assert body(samples.docx(f"<w:p>{xml}</w:p>")) == "moved new"


def test_odt_headings_and_tables():
    cells = "".join(f"<table:table-cell><text:p>{c}</text:p></table:table-cell>" for c in "ab")
    table = f"<table:table><table:table-row>{cells}</table:table-row></table:table>"
    text = body(samples.odt(f'<text:h text:outline-level="2">Heat</text:h>{table}'))
    assert text == "## Heat\n\n| a | b |\n| --- | --- |"


def test_rtf_keeps_footnotes():
    assert body(r"{\rtf1 Hot{\footnote Very {\b hot}.} kiln}") == "Hot[^1] kiln\n\n[^1]: Very hot."


def test_pptx_keeps_notes():
    deck, file = Presentation(), io.BytesIO()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = "Glazes", "Say hello"
    deck.save(file)
    assert body(file.getvalue()) == "## Glazes\n\n### Notes\n\nSay hello"


def test_markdown_front_matter_gives_the_title_and_stays_text():
    document = extract(job('---\r\ntitle: "Plan: A"\r\ntype: feedback\r\n---\r\nWords\r\n'))
    assert document.title == "Plan: A"
    assert document.sheets[0].body.startswith("```yaml\ntitle:")
