"""The layout of a PDF, and its scanned pages."""

import shutil
import textwrap

import pytest

from loregate.sources.document import Refusal
from loregate.sources.extract import extract
from loregate.sources.quotes import find_quote
from loregate.sources.text import Sheet, SourceText, render_sheets
from tests.bench import quotes
from tests.sources.corpus import job, readable_files
from tests.sources.samples import SCAN, at, pdf, prose

LINES = ["The kiln is packed with care and then", "it is fired for a whole long day and"]


def test_headings_margins_and_footnotes():
    head, note = at(760, "Kiln Notes", 9), at(120, "1 See the appendix.", 8)
    raised = "/F 7 Tf 4 Ts (1) Tj 0 Ts /F 11 Tf"
    mark = f"BT /F 11 Tf 72 652 Td (a night.) Tj {raised} ( Then it cools) Tj ET\n"
    page = head + note + at(704, "Firing", 20) + prose(*LINES) + mark + at(40, "7")
    [sheet] = extract(job(pdf(page))).sheets
    assert sheet.body == "# Firing\n\n" + "\n".join([*LINES, "a night.[^1] Then it cools"])
    assert (sheet.head, sheet.foot) == ("Kiln Notes", "1 See the appendix.\n7")


def test_a_lone_line_near_the_edge_is_the_body():
    sheets = extract(job(pdf(at(770, "Only this") + at(30, "1"), at(770, "Only this")))).sheets
    assert [sheet.body for sheet in sheets] == ["Only this"] * 2


def test_a_short_documents_last_line_is_no_foot():
    first = prose(*LINES, top=95) + at(56, "4. Four") + at(15, "Kiln Notes")
    sheet = extract(job(pdf(first, prose(*LINES)))).sheets[0]
    assert sheet.body.endswith("4. Four") and sheet.foot == "Kiln Notes"


def test_the_lines_of_a_landscape_page_are_no_headings():
    data = pdf(prose(*LINES, top=400), prose(*LINES, *LINES))
    data = data.replace(b"/Type /Page ", b"/Type /Page /MediaBox [0 0 792 612] ", 1)
    assert extract(job(data)).sheets[0].body == "\n".join(LINES)


def test_a_broken_word_is_joined_only_when_the_document_has_it_whole():
    page = prose("a corrective and a correc-", "tive step of the well-", "known kind")
    assert (
        extract(job(pdf(page))).sheets[0].body
        == "a corrective and a corrective step of the well-\nknown kind"
    )


def test_every_sentence_verifies_across_page_breaks_but_not_without_a_line():
    sentences = [
        f"Firing {n} of the long season was not {'very ' * (n % 7)}hot." for n in range(99)
    ]
    lines = textwrap.wrap(" ".join(sentences), 36)
    pages = [
        at(760, f"Chapter {n}")
        + prose(*lines[n : n + 5], top=720)
        + at(90, "1 Note.", 8)
        + at(40, n)
        for n in range(0, len(lines), 5)
    ]
    source = SourceText(None, render_sheets(extract(job(pdf(*pages))).sheets))
    found = [find_quote(source, sentence) for sentence in sentences]
    assert all(found)
    assert sum(passage.page != passage.last_page for passage in found) > 15
    assert not find_quote(source, f"{lines[4]} {lines[6]}")


def book(*extras):
    """Full pages under a head of two lines. Each extra is drawn on a page of its own."""
    head = at(780, "Kiln Notes", 9) + at(769, "Second edition", 9)
    full = [
        prose(f"{word} opens", f"with {word}", top=735)
        + prose(f"{word} too", f"ends in {word}", top=70)
        for word in ("clay", "ash", "salt", "soda", "wood")
    ]
    return extract(job(pdf(*(head + page + at(20, 1) for page in [*full, *extras])))).sheets


def test_a_head_of_two_lines_is_a_margin():
    assert {sheet.head for sheet in book()} == {"Kiln Notes\nSecond edition"}


def test_a_table_whose_rows_differ_only_in_numbers_is_the_body():
    table = prose(*(f"Cone {n} 12{n}" for n in range(20)), top=750)
    assert not any(sheet.head for sheet in extract(job(pdf(*[table] * 5))).sheets)


def test_a_lone_line_where_other_pages_have_text_is_the_body():
    sheet = book(at(735, "Tip") + prose(*LINES, top=400) + at(56, "Last item."))[-1]
    assert sheet.body.startswith("Tip") and sheet.body.endswith("Last item.")


@pytest.mark.parametrize(
    ("between", "passes"),
    [("", True), ("5", True), ("Tip", True), ("Notes Tip", True), ("5 Tip", True),
     ("1 It was not hot. 5", True), ("1 It was hot. 5", False), ("6", False), ("Tips", False)],
)  # fmt: skip
def test_a_copy_may_take_part_of_the_margins(between, passes):
    sheets = [Sheet("It is fired", foot="1 It was\nnot\nhot.\n5"), Sheet("all day.", "Notes\nTip")]
    source = SourceText(None, render_sheets(sheets))
    assert bool(find_quote(source, f"It is fired {between} all day.", 1)) == passes


@pytest.mark.parametrize("number", ["", "1", "Page 1 of 1", "- 12 -", "Scanned by Acme"])
def test_an_image_with_only_a_page_number_is_refused(number):
    with pytest.raises(Refusal, match="no usable text"):
        extract(job(pdf(SCAN + " " + at(400, number)), ocr=False))


def test_scanned_pages_are_named_when_tesseract_is_absent(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    document = extract(job(pdf(prose(*LINES), *[SCAN] * 4, prose(*LINES))))
    assert [sheet.unread for sheet in document.sheets] == [False, True, True, True, True, False]
    assert "tesseract" in document.notes[0]
    assert render_sheets(document.sheets).count("no readable text") == 4


@pytest.mark.skipif(not shutil.which("tesseract"), reason="tesseract is not on PATH")
def test_a_failure_of_tesseract_is_reported():
    document = extract(job(pdf(prose(*LINES), SCAN), ocr_languages=["nonesuch"]))
    assert document.sheets[1].unread
    assert "nonesuch" in document.notes[0]


def test_copied_quotes_pass_and_altered_ones_fail(shared):
    assert [row for row in quotes.accuracy(shared, count=30) if not row.met] == []


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
def test_sentences_copied_with_another_extractor_pass(shared):
    sentences, cut, _ = quotes.independent(readable_files(shared))
    assert sentences.met and cut.met
