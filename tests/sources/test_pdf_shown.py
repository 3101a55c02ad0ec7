"""What a PDF's page shows is stored or its loss is named, and what it does not show is left out."""

import random

import pytest

from loregate.sources.document import Refusal
from loregate.sources.extract import extract
from loregate.sources.quotes import find_quote
from loregate.sources.text import SourceText, render_sheets
from tests.sources.corpus import job
from tests.sources.samples import SCAN, at, pdf, prose

SENTENCE = at(600, "The deposit is not refundable today.")
NOT = "142 597 159 610"  # the box of its fourth word
NOT_QUAD = "/QuadPoints [142 610 159 610 142 597 159 597]"
FILLER = prose(*["The kiln is packed with care and then it is fired for a whole day."] * 5, top=760)


def read(content, page="", catalog="", resources="", objects=()):
    """Extract one page. Its `objects` are numbered from 20; PDFium finds them without the table."""
    text = pdf(content).decode("latin-1")
    text = text.replace("/Type /Page ", f"/Type /Page {page} ")
    text = text.replace("/Type /Catalog", f"/Type /Catalog {catalog}")
    text = text.replace("/Font << /F 3 0 R >>", f"/Font << /F 3 0 R /G 20 0 R >> {resources}")
    text = text.replace("/Picture 4 0 R", "/Picture 4 0 R /Group 20 0 R")
    more = "".join(f"{number} 0 obj\n{body}\nendobj\n" for number, body in enumerate(objects, 20))
    text = text.replace("xref\n0 ", f"{more}xref\n0 ").replace("/Size 8", "/Size 99")
    return extract(job(text.encode("latin-1"), ocr=False))


def stream(content, entries=""):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def group(content, entries=""):
    resources = "/Resources << /Font << /F 3 0 R >> >>"
    return stream(content, f"/Subtype /Form {resources} {entries or '/BBox [0 0 612 792]'}")


def annotated(content, *annotations, is_form=False, extra=(), page=""):
    numbers = " ".join(f"{20 + index} 0 R" for index in range(len(annotations)))
    objects = [*(f"<< /Type /Annot {entries} >>" for entries in annotations), *extra]
    catalog = f"/AcroForm << /Fields [{numbers}] /DA (/F 10 Tf) >>" if is_form else ""
    return read(content, f"/Annots [{numbers}] {page}", catalog, objects=objects)


def lines(document):
    return [line for line in document.sheets[0].body.splitlines() if line]


def is_quotable(document, quote):
    return bool(find_quote(SourceText(None, render_sheets(document.sheets)), quote))


def field(box, entries, name="f"):
    return f"/Subtype /Widget /Rect [{box}] /T ({name}{box.replace(' ', '')}) {entries}"


def tick(box, state):
    return field(box, f"/FT /Btn /V /{state} /AS /{state} /AP << /N << /Yes 4 0 R /Off 4 0 R >> >>")


@pytest.mark.parametrize("is_form", [True, False])
def test_each_value_of_a_form_stands_beside_its_label(is_form):
    labels = [
        at(600, "Name: ______________") + at(600, "Born:", x=300),
        at(560, "Street") + at(560, "Town of birth", x=300),
        at(500, "I agree", x=90) + at(500, "Send news", x=218),
        at(470, "Password") + at(440, "Empty"),
    ]
    document = annotated(
        "".join(labels),
        field("335 596 450 612", "/FT /Tx /V (1815)"),
        field("106 596 250 612", "/FT /Tx /V <FEFF005A006F00EB>"),
        field("72 538 250 555", "/FT /Tx /V (12 Kiln Lane\\rFlat 2)"),
        field("300 538 450 555", "/FT /Tx /V (London)"),
        tick("72 498 84 510", "Yes"),
        tick("200 498 212 510", "Off"),
        field("130 466 250 482", "/FT /Tx /Ff 8192 /V (hunter2)"),
        field("130 436 250 452", "/FT /Tx"),
        field("130 436 250 452", "/FT /Tx /F 2 /V (unshown)", "g"),
        field("72 200 250 216", "/FT /Tx /TU (Remarks) /V (None so far)"),
        is_form=is_form,
    )
    assert lines(document) == [
        "Name: Zoë Born: 1815",
        "Street 12 Kiln Lane Flat 2 Town of birth London",
        "☒ I agree ☐ Send news",
        "Password",
        "Empty",
        "Remarks: None so far",
    ]
    assert is_quotable(document, "Name: Zoë") and not is_quotable(document, "☒ Send news")
    assert not document.losses


def test_radio_groups_and_choices_show_what_is_chosen():
    def option(box, name, state):
        looks = f"/AP << /N << /{name} 4 0 R /Off 4 0 R >> >>"
        return f"/Subtype /Widget /Rect [{box}] /Parent 24 0 R /AS /{state} {looks}"

    document = annotated(
        at(600, "Gas") + at(600, "Wood", x=150) + at(570, "Country") + at(540, "Clays"),
        option("96 598 108 610", "g", "Off"),
        option("182 598 194 610", "w", "w"),
        field("130 566 250 582", "/FT /Ch /Ff 131072 /Opt [[(fr) (France)] [(x) (X)]] /V (fr)"),
        field("130 500 250 552", "/FT /Ch /Ff 2097152 /Opt [(a) (b) (c)] /V [(a) (c)]"),
        extra=["<< /FT /Btn /Ff 49152 /T (fuel) /V /w /Kids [20 0 R 21 0 R] >>"],
        is_form=True,
    )
    assert lines(document) == ["Gas ☐ Wood ☒", "Country France", "Clays a, c"]


@pytest.mark.parametrize(
    ("drawn", "annotation"),
    [
        ("142 603 m 159 603 l S", ""),
        ("142 602 17 0.5 re 142 604 17 0.5 re f", ""),
        ("", f"/Subtype /StrikeOut /Rect [{NOT}] {NOT_QUAD}"),
        ("", f"/Subtype /StrikeOut /Rect [{NOT}]"),
        ("", "/Subtype /Line /Rect [142 601 159 605] /L [142 603 159 603]"),
    ],
)
def test_struck_words_are_marked(drawn, annotation):
    document = annotated(SENTENCE + drawn, *filter(None, [annotation]))
    assert lines(document) == ["The deposit is ~~not~~ refundable today."]
    assert not is_quotable(document, "The deposit is not refundable")


@pytest.mark.parametrize(
    "drawn",
    [
        "142 598.5 m 159 598.5 l S",
        "20 603 m 590 603 l S",
        "1 1 0 rg 142 597 17 12 re f 0 g",
    ],
)
def test_an_underline_a_grid_line_and_a_background_strike_nothing(drawn):
    assert lines(read(f"{drawn} {SENTENCE}")) == ["The deposit is not refundable today."]


def test_comments_stand_at_the_foot_and_typing_stands_in_its_blank():
    document = annotated(
        SENTENCE + at(500, "Signed by: ________"),
        f"/Subtype /Highlight /Rect [{NOT}] {NOT_QUAD} /T (Ann) /Contents (Is it?)",
        f"/Subtype /Redact /Rect [{NOT}]",
        "/Subtype /Text /Rect [20 600 40 620] /Contents (Ask the bank)",
        "/Subtype /Text /Rect [20 600 40 620] /F 2 /Contents (unshown)",
        "/Subtype /FreeText /Rect [400 596 500 612] /Contents (See clause 4)",
        "/Subtype /FreeText /Rect [126 496 200 512] /Contents (Bo Li)",
        "/Subtype /Stamp /Rect [400 300 500 330] /Name /NotApproved",
        "/Subtype /Stamp /Rect [400 200 500 230] /Name /#23x1 /AP << /N 29 0 R >>",
        "/Subtype /Ink /Rect [72 300 200 400] /InkList [[72 300 200 400]]",
        extra=[group(at(9, "PAID 3 May", x=4), "/BBox [0 0 100 30]")],
    )
    assert lines(document) == ["The deposit is not refundable today.", "Signed by: Bo Li"]
    assert document.sheets[0].foot.splitlines() == [
        'Highlighted by Ann: "not" — Is it?',
        'Marked for redaction: "not"',
        "Note: Ask the bank",
        "Note: See clause 4",
        "Stamp: Not Approved",
        "Stamp: PAID 3 May",
    ]
    assert document.losses == ["drawings or handwriting on page 1"]


@pytest.mark.parametrize("placed", ["1 0 0 1 72 600", "0 1 -1 0 300 72"])
@pytest.mark.parametrize(
    ("base", "size", "rise", "script", "stored"),
    [
        ("10", 7, 4, "2", "10²"),
        ("10", 11, 4, "2", "10²"),
        ("10", 7, 5, "-3", "10⁻³"),
        ("101", 7, -2, "2", "101₂"),
        ("CO", 7, -2, "2", "CO₂"),
        ("2", 7, 4, "n+1", "2^(n+1)"),
        ("21", 7, 4, "st", "21st"),
        ("10", 7, 0, "2", "102"),
    ],
)
def test_raised_and_lowered_text(placed, base, size, rise, script, stored):
    script = f"/F {size} Tf {rise} Ts ({script}) Tj 0 Ts /F 11 Tf"
    document = read(f"BT /F 11 Tf {placed} Tm (It is {base}) Tj {script} (, no more.) Tj ET")
    assert lines(document) == [f"It is {stored}, no more."]
    assert not document.losses


@pytest.mark.parametrize("before", ["F =", "Use", ""])
def test_a_fraction_is_named(before):
    fraction = at(607, "abc", x=101.5) + "100 603 m 121 603 l S " + at(592, "2", x=107.5)
    document = read(at(600, before, x=80) + fraction)
    assert document.losses == ["the layout of formulas (fractions, roots, limits) on page 1"]


def test_an_underlined_word_over_another_is_no_fraction():
    assert not read(
        at(605, "abc", x=101.5) + "100 603 m 121 603 l S " + at(592, "2", x=107.5)
    ).losses


LAYERS = {
    "catalog": "/OCProperties << /OCGs [21 0 R 22 0 R] /D << /OFF [21 0 R] >> >>",
    "resources": "/Properties << /Off 21 0 R /On 22 0 R >> /ExtGState << /Clear << /ca 0 >> >>",
}
SECRET = at(400, "Unseen words")


@pytest.mark.parametrize(
    "unseen",
    [
        at(900, "Unseen words"),
        at(60, "Unseen words"),  # below the crop box
        f"3 Tr {SECRET}",
        f"1 g {SECRET}",
        f"/Clear gs {SECRET}",
        at(400, "Unseen words", 0.4),
        f"0 0 9 9 re W n {SECRET}",
        f"{SECRET} 1 g 70 395 99 16 re f",
        f"/OC /Off BDC {SECRET} EMC",
        f"/OC /Off BDC {at(600, 'Unseen words')} EMC",
        "/Group Do",
    ],
)
def test_text_that_the_page_does_not_show_is_left_out(unseen):
    objects = [
        group(SECRET, "/BBox [0 0 612 792] /OC 21 0 R"),
        "<< /Type /OCG /Name (Answers) >>",
        "<< /Type /OCG /Name (Questions) >>",
    ]
    content = f"q {unseen} Q /OC /On BDC {SENTENCE} EMC"
    document = read(content, "/CropBox [0 99 612 792]", objects=objects, **LAYERS)
    assert lines(document) == ["The deposit is not refundable today."]
    assert "hidden" in document.notes[-1] and not document.losses


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_blacked_out_and_cropped_words_are_left_out(rotation):
    page = f"/CropBox [50 50 214 700] /Rotate {rotation}"
    for document in (
        read(SENTENCE + "142 597 17 12 re f", page),
        read("142 597 17 12 re f " + SENTENCE, page),
        annotated(SENTENCE, f"/Subtype /Square /Rect [{NOT}] /IC [0 0 0] /C [0 0 0]", page=page),
    ):
        assert lines(document) == ["The deposit is █ refundable"]


@pytest.mark.parametrize(
    "content",
    [
        f"70 595 300 16 re f 1 g {SENTENCE}",
        f"20 w 70 603 m 200 603 l 370 603 l S 1 g {SENTENCE}",
        f"1 g 1 Tr {SENTENCE}",
        f"{SCAN} 3 Tr {SENTENCE}",
        f"{SENTENCE} {SCAN}",
    ],
)
def test_light_text_on_dark_and_the_ocr_layer_of_a_scan_are_kept(content):
    document = read(content)
    assert lines(document) == ["The deposit is not refundable today."]
    assert not document.losses


def test_a_picture_is_named_unless_it_is_a_logo_or_a_background():
    picture = "q 250 0 0 150 50 50 cm /Picture Do Q"
    assert read(FILLER + picture).losses == ["pictures on page 1"]
    assert not read(FILLER + picture.replace("250 0 0 150", "90 0 0 60")).losses
    background = read(f"{SCAN} {FILLER} 3 Tr {SECRET}")
    assert not background.losses and "Unseen" not in background.sheets[0].body


def test_attached_files_and_xfa_are_named():
    files = "/Names << /EmbeddedFiles << /Names [(a) << /F (a.xlsx) /EF << /F 4 0 R >> >>] >> >>"
    document = read(SENTENCE, catalog=f"{files} /AcroForm << /Fields [] /XFA 4 0 R >>")
    assert document.losses[0] == "1 attached file (a.xlsx)" and "XFA" in document.losses[1]
    with pytest.raises(Refusal, match=r"only 1 attached file \(a.xlsx\)"):
        read("", catalog=f"{files} /Collection << >>")


def test_glyphs_with_no_character_are_named():
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Arial /Encoding << /Differences [%s] >> >>"
    content = SENTENCE + "BT /G 11 Tf 72 500 Td <01034B4C> Tj ET"
    document = read(content, objects=[font % "1 /g1 /g2 /g3 75 /g75 /g76"])
    assert lines(document)[-1] == "\ufffd" * 4
    assert document.losses == ["characters that their font does not map to Unicode on page 1"]


def drawn_glyphs(glyphs, order):
    """Read a line whose glyphs, each standing for some characters, lie so from left to right."""
    codes = {glyph: code for code, glyph in enumerate(dict.fromkeys(glyphs), 65)}
    pairs = "".join(f"<{code:x}> <{it.encode('utf-16-be').hex()}> " for it, code in codes.items())
    cmap = f"begincmap {len(codes)} beginbfchar {pairs} endbfchar endcmap"
    widths = f"/FirstChar 65 /LastChar 122 /Widths [{'600 ' * 58}]"
    font = f"<< /Type /Font /Subtype /Type1 /BaseFont /Courier {widths} /ToUnicode 21 0 R >>"
    shown = [f"{codes[glyph]:x}" for glyph in glyphs]
    if order == "in one go":
        content = f"72 600 Td <{''.join(shown)}> Tj"
    elif order == "backwards in one go":
        content = f"400 600 Td [{' 1200 '.join(f'<{code}>' for code in reversed(shown))}] TJ"
    else:
        steps = [f"1 0 0 1 {72 + 6 * at} 600 Tm <{code}> Tj" for at, code in enumerate(shown)]
        if order == "with a raised mark and its word last":
            steps = [*steps[:3], *steps[7:], steps[3].replace(" 600 ", " 604 "), *steps[4:7]][::-1]
        content = " ".join(reversed(steps))
    return read(f"BT /G 10 Tf {content} ET", objects=[font, stream(cmap)])


ORDERS = ["in one go", "backwards in one go", "one by one from the right"]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    ("glyphs", "typed"),
    [
        (["م", "لا", *"سلا ", "لإ", *"ا"], "الإ السلام"),
        (["لله", *"ا ", "في", " ", "لا"], "لا في الله"),
        ("\ufee1\ufefc\ufeb4\ufedf\ufe8d \ufefb", "لا السلام"),
        ("%45 ةبـــسنب", "بنسبة 45%"),
        (".1999 תנשמ Open Source (4.2 ףיעס) יפל", "לפי (סעיף 4.2) Open Source משנת 1999."),
        ("the word םלוע םולש means hello", "the word שלום עולם means hello"),
    ],
)
def test_right_to_left_text_is_stored_as_it_is_typed(glyphs, typed, order):
    document = drawn_glyphs(glyphs, order)
    assert lines(document) == [typed]
    assert not document.losses


def test_any_line_of_hebrew_words_numbers_and_names_comes_back():
    chance = random.Random(15)
    for _ in range(60):
        words = ["שלום"]
        for _ in range(3):
            words += [chance.choice(["30", "4.25", "12%", "Linux", "Debian 12", "1,200"]), "ימים"]
        shown = " ".join(word if word.isascii() else word[::-1] for word in reversed(words))
        assert lines(drawn_glyphs(shown, chance.choice(ORDERS))) == [" ".join(words)]


def test_a_word_that_is_drawn_after_its_line_returns_to_it():
    drawn = drawn_glyphs("يف ًادغ لصي", "with a raised mark and its word last")
    assert lines(drawn) == ["يصل غداً في"]


def test_hebrew_from_a_program_that_writes_it_from_the_left():
    assert lines(drawn_glyphs("שלום עולם 30 ימים", ORDERS[0])) == ["שלום עולם 30 ימים"]


def test_the_date_is_that_of_the_last_change():
    dates = b"<< /CreationDate (D:20190102) /ModDate (D:20210304101112Z) /Title"
    assert extract(job(pdf(SENTENCE).replace(b"<< /Title", dates))).date == "2021-03-04"
    assert extract(job(pdf(SENTENCE))).date == ""


@pytest.mark.parametrize(
    ("stored", "copied", "passes"),
    [("a risk.³⁶ These", "a risk.36 These", True), ("is good.^(13,14) So", "good.13,14 So", True),
     ("doses of ¹³¹I", "doses of 131I", True), ("the scan^bb shows", "the scanbb shows", True),
     ("on 5 m² only", "5 m2 only", True), ("is 10²³ N", "is 1023 N", False),
     ("is 10²³ N", "is 10²3 N", False), ("to 16.⁴ Then", "to 16.4 Then", False),
     ("is 2^(10,1) N", "is 210,1 N", False)],
)  # fmt: skip
def test_a_copy_may_put_raised_text_on_the_line_unless_a_number_changes(stored, copied, passes):
    assert bool(find_quote(SourceText(None, stored), copied)) == passes


def test_what_a_browser_paints_last_is_read_in_its_place():
    def text(x, y, words, size=12):
        return f"BT /F {size} Tf {x} {y} Td ({words}) Tj ET\n"

    first = text(72, 600, "The deposit is") + text(170, 600, "refundable at 10")
    first += text(72, 560, "The end.") + text(400, 590, "Aside")
    last = text(150, 600, "not") + text(256.5, 605, "2", 9) + text(72, 580, "A block.")
    data = pdf(first + last, title="abc")
    data = data.replace(b"/Title <FEFF006100620063>", b"/Creator (Chromium)".ljust(25))
    document = extract(job(data, ocr=False))
    assert lines(document)[:2] == ["The deposit is not refundable at 10²", "A block."]
    assert (lines(document)[2:], document.losses) == (["The end.", "Aside"], [])


def test_a_sentence_near_the_edge_is_no_running_foot():
    assert "It ends here." in lines(read(FILLER + at(30, "It ends here.")))
