"""Mail, spreadsheets, files that cannot be read, and titles."""

import base64
import io
import random
import re
from datetime import date, time, timedelta
from email.header import Header
from email.message import EmailMessage

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font

from loregate.sources.acquire import acquire
from loregate.sources.archive import unpack
from loregate.sources.document import Refusal
from loregate.sources.extract import extract, extract_limited
from loregate.sources.titles import best_title, first_heading
from loregate.synthesis.ingest.inbox import walk
from tests.sources import samples
from tests.sources.corpus import job
from tests.sources.wikis import ingest

OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)


def mail(data):
    return extract(job(data if isinstance(data, str) else bytes(data), "a.eml"))


def message(subject, text, **options):
    made = EmailMessage()
    made["From"], made["Subject"] = "Zoë <zoe@example.com>", subject
    made["Date"] = "Fri, 15 Mar 2024 23:30:00 -0800"
    made.set_content(text, **options)
    return made


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def with_sheet(xml, book=None):
    """A workbook whose first sheet is written by hand."""
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    members = dict(unpack(saved(book or openpyxl.Workbook())))
    members["xl/worksheets/sheet1.xml"] = f'<worksheet xmlns="{namespace}">{xml}</worksheet>'
    return extract(job(samples.archive(members)))


@pytest.mark.parametrize("encoding", ["base64", "quoted-printable"])
@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("Le café coûte 5 €.", "iso-8859-15"),
        ("会議は三時です。", "iso-2022-jp"),
        ("Съезд", "koi8-r"),
    ],
)
def test_mail_is_decoded(text, charset, encoding):
    subject = f"Subject: {Header(text * 9, charset).encode()}".encode()
    made = bytes(message("x", text, charset=charset, cte=encoding))
    document = mail(made.replace(b"Subject: x", subject))
    assert (document.title, document.author) == (text * 9, "Zoë <zoe@example.com>")
    assert document.sheets[0].body.endswith(f"-0800\n\n{text}")
    assert not document.losses


def test_mail_as_programs_really_save_it():
    raw = (
        b"\xef\xbb\xbf\r\nFrom zoe Fri Mar 15 10:00:00 2024\r\n"
        b'From: "=?gb2312?B?6UY=?=" <z@example.com>\r\nSubject: Caf\xe9\r\n'
        b"Content-Type: text/plain; charset=iso-8859-1; format=flowed; delsp=yes\r\n\r\n"
        b"> It is \x93frag \r\n> ile\x94.\r\nYes.\r\n"
    )
    body = mail(raw).sheets[0].body
    assert body == '# Café\n\n- From: "镕" <z@example.com>\n\n> It is “fragile”.\nYes.'


@pytest.mark.parametrize(
    ("text", "label", "codec"),
    [
        ("שלום", "iso-8859-8-i", "iso8859_8"),
        ("สวัสดี", "windows-874", "cp874"),
        ("é", "utf-7", "utf-7"),
    ],
)
def test_rare_charsets_and_line_ends(text, label, codec):
    head = "Subject: =?utf-8?Q?=C3?=\r =?utf-8?Q?=A9?= C:\\users\r"
    head += f"Content-Type: text/plain; charset={label}"
    assert (
        mail(f"{head}\r\r".encode() + text.encode(codec)).sheets[0].body
        == f"# é C:\\users\n\n{text}"
    )


def test_mail_shows_its_richest_form_and_names_its_files():
    made = message("Firing", "Open this in a better program.")
    html = (
        "<p style='display:none'>Preview</p><table><tr><td><table><tr><td>Cone<td>6</table>"
        "<td><p>Fire on <s>Monday</s> Friday.</table>"
    )
    made.add_alternative(html, subtype="html")
    made.get_payload()[1].add_related(
        b"x", "image", "png", cid="<a>", filename="logo.png", disposition="inline"
    )
    made.add_attachment("Not shown", filename="Übersicht.txt")
    inner = message("Older", "It was Monday.", cte="base64")
    inner.add_attachment(b"x", "application", "pdf", filename="plan.pdf")
    made.add_attachment(inner)
    document = mail(made)
    body = document.sheets[0].body
    assert "| Cone | 6 |\n| --- | --- |\n\nFire on ~~Monday~~ Friday." in body
    assert "## Attached message: Older" in body and "It was Monday." in body
    assert not any(words in body for words in ("Preview", "better", "Not shown"))
    assert document.losses == [
        "1 inline picture (logo.png)",
        "2 attachments (Übersicht.txt, plan.pdf)",
    ]
    assert "cut short" in mail(bytes(made)[:-200]).losses[-1]


def test_an_empty_html_form_and_an_encoded_forward():
    made = message("Firing", "The plain words.")
    made.add_alternative("<html><body></body></html>", subtype="html")
    assert mail(made).sheets[0].body.endswith("The plain words.")
    head = (
        "From: a@example.com\nContent-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    )
    assert (
        "The plain words." in mail(head + base64.encodebytes(bytes(made)).decode()).sheets[0].body
    )


def test_a_note_that_begins_like_mail_stays_text():
    note = "From: Ana\nTo: Bo\nSubject: Clay\nDate: Monday\n\nOrder more."
    assert {extract(job(note, name)).format for name in ("a.txt", "a.md", "a")} == {"text"}
    assert extract(job(bytes(message("Clay", "Order more.")), "17:2,S")).format == "eml"


def test_mail_that_is_cut_anywhere_is_read_or_refused():
    made = message("Größe", "Wörter", cte="base64")
    made.add_attachment(message("Inner", "<p>Hi</p>", subtype="html"))
    made.add_attachment(b"x" * 99, "image", "png", filename="ä b.png")
    data, chance = bytes(made), random.Random(1)
    for _ in range(60):
        start = chance.randrange(60, len(data))
        assert mail(data[:start] + data[start + chance.choice([1, 9, 999]) :]).sheets[0].body


SHOWN = [
    (0.125, "0.0%", "12.5%"),
    (2.675, "0.00", "2.68"),
    (-1234.5, '"$"#,##0.00_);[Red]("$"#,##0.00)', "($1,234.50)"),
    (1234.5, "#,##0.00\\ [$€-40C]", "1,234.50 €"),
    (-5, "0.00;[Red]0.00", "-5.00"),
    (501, "00000", "00501"),
    (1500000, '0.0,,"M"', "1.5M"),
    (0.1 + 0.2, "General", "0.3"),
    (123456789012345, "General", "123456789012345"),
    (1.5, "# ?/?", "1 1/2"),
    (date(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
    (date(2024, 3, 5), "dd.mm.yyyy", "05.03.2024"),
    (date(2024, 3, 5), "[$-409]d mmmm yyyy;@", "5 March 2024"),
    (date(2024, 3, 5), '[$-411]ggge"年"m"月"d"日"', "2024-03-05"),
    (time(14, 30), "h:mm AM/PM", "2:30 PM"),
    (timedelta(hours=27, minutes=5), "[h]:mm", "27:05"),
    (True, "General", "TRUE"),
    ("#DIV/0!", "0.00", "#DIV/0!"),
    ("a|b\n2*3", "@", "a\\|b 2\\*3"),
    ("secret", ";;;", ""),
]


@pytest.mark.parametrize("year", [1900, 1904])
def test_values_are_stored_as_shown(year):
    book = openpyxl.Workbook()
    if year == 1904:
        book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for row, (value, code, _) in enumerate(SHOWN, 1):
        book.active.append(["x", value])
        book.active.cell(row, 2).number_format = code
    document = extract(job(saved(book)))
    lines = [line for line in document.sheets[0].body.splitlines() if line.startswith("| x")]
    assert lines == [f"| x | {shown} |" for *_, shown in SHOWN]
    assert not document.losses


def test_a_workbook_shows_its_visible_parts_and_names_the_rest():
    book = openpyxl.Workbook()
    costs = book.active
    costs.title = "Costs"
    area = CellRichText("m", TextBlock(InlineFont(vertAlign="superscript"), "2"))
    for row in (["Plan"], ["Item", "Margin", area], ["Clay", 7, 3], ["Bribe", 1, 2]):
        costs.append(row)
    costs.append(["Sum", None, "=SUM(C3:C4)"])
    costs.merge_cells("A1:C1")
    costs.row_dimensions[4].hidden = costs.column_dimensions["B"].hidden = True
    costs["A3"].font = Font(strike=True)
    costs["C3"].comment, costs["A4"].comment = Comment("A guess", "Ana"), Comment("Hush", "Ana")
    costs.oddFooter.center.text = "R&&D only"
    chart = BarChart()
    chart.title = "Spending"
    chart.add_data(Reference(costs, 3, 3, 3, 4))
    costs.add_chart(chart)
    book.create_sheet("Pay").sheet_state = "veryHidden"
    book.create_sheet("Notes").append(["Fire on Friday."])
    document = extract(job(saved(book)))
    assert [sheet.body for sheet in document.sheets] == [
        "## Costs\n\nPlan\n\n| Item | m² |\n| --- | --- |\n| ~~Clay~~ | 3 |\n"
        "| Sum | [uncalculated formula not stored] |\n\n"
        "Comment on C3: A guess\n\nSpending [chart not stored]",
        "## Notes\n\nFire on Friday.",
    ]
    assert document.sheets[0].foot == "R&D only"
    assert document.losses == [
        "1 uncalculated formula (C5 in Costs)",
        "1 hidden row (4 in Costs)",
        "1 hidden column (B in Costs)",
        "1 chart (Spending)",
        "1 hidden sheet (Pay)",
    ]
    assert "recalculate" in document.notes[0]


def test_a_tick_in_a_symbol_font_and_a_picture_in_a_cell():
    book = openpyxl.Workbook()
    book.active["A1"].font = openpyxl.styles.Font(name="Wingdings")
    cells = '<c s="1" t="inlineStr"><is><t>ü</t></is></c><c t="e" vm="1"><v>#VALUE!</v></c>'
    document = with_sheet(f"<sheetData><row>{cells}</row></sheetData>", book)
    assert "| ✓ |" in document.sheets[0].body
    assert document.losses == ["1 picture or linked value (B1 in Sheet)"]


def test_a_huge_sheet_costs_only_its_cells():
    document = with_sheet(
        '<dimension ref="A1:XFD1048576"/><sheetData>'
        '<row r="1"><c r="A1"><f>1+1</f><v>2</v></c><c r="XFD1"><v>3</v></c></row>'
        '<row r="2" hidden="1"><c r="A2"><v>4</v></c></row>'
        '<row r="1048576"><c r="XFD1048576"><v>5</v></c></row></sheetData>'
        '<mergeCells><mergeCell ref="A2:XFD1048576"/></mergeCells>'
    )
    assert document.sheets[0].body == "## Sheet\n\n| 2 | 3 |\n| --- | --- |\n| 4 |  |"
    book = openpyxl.Workbook()
    for number in range(1, 300):
        book.active.cell(number, 1, "a"), book.active.cell(number, number + 1, "b")
    assert extract(job(saved(book))).sheets[0].body.endswith("\n\nA299: a; KN299: b")


def test_a_formula_that_was_written_with_0_for_its_result_is_named():
    cells = '<c><f>1+1</f><v>0</v></c><c t="str"><f>""</f><v/></c>'
    document = with_sheet(f"<sheetData><row>{cells}</row></sheetData>")
    assert document.losses == ["1 uncalculated formula (A1 in Sheet)"]


def test_an_opendocument_spreadsheet():
    def cell(text, more=""):
        return f"<table:table-cell {more}><text:p>{text}</text:p></table:table-cell>"

    gap = '<table:table-cell table:number-columns-repeated="16000"/>'
    rows = [
        ("", cell("Rate") + cell("Hidden") + cell("12.5%", 'office:value="0.125"') + gap),
        ('table:visibility="filter"', cell("Filtered")),
        ("", cell("a<text:s/>b", 'table:number-columns-repeated="3"')),
        ('table:number-rows-repeated="1048000"', gap),
    ]
    table = (
        '<table:table table:name="Costs"><table:table-column/>'
        '<table:table-column table:visibility="collapse"/>'
        + "".join(f"<table:table-row {more}>{cells}</table:table-row>" for more, cells in rows)
        + "</table:table>"
    )
    document = extract(job(samples.odt(table, kind="spreadsheet")))
    assert document.sheets[0].body == "## Costs\n\n| Rate | 12.5% |\n| --- | --- |\n| a b | a b |"
    assert document.losses == ["1 hidden row (2 in Costs)", "1 hidden column (B in Costs)"]


def ole(*streams):
    return OLE + "".join(f"{name}\0" for name in streams).encode("utf-16-le")


REFUSED = [
    ("a.msg", ole("WordDocument", "__substg1.0_0037001F"), "Outlook message.*as .eml"),
    ("a.doc", ole("Workbook", "WordDocument"), "Word file.*DOCX"),
    ("a.xls", ole("Workbook", "WordDocument"), "Excel file.*XLSX"),
    ("a.pptx", ole("PowerPoint Document"), "PowerPoint file .*named as PPTX"),
    ("a.xlsx", ole("EncryptedPackage"), "password"),
    ("a.key", samples.archive({"Index/Document.iwa": "x"}), "Keynote.*Export"),
    ("a.xlsb", samples.archive({"xl/workbook.bin": "x"}), "XLSX"),
    ("a.xlsx", saved(openpyxl.Workbook()), "sheets are empty"),
    ("a.pdf", b"\xff\xd8\xff\xe0\0\x10JFIF", "a picture, although it is named as PDF"),
    ("a.svg", '<?xml version="1.0"?>\n<svg xmlns="x"/>', "a picture"),
    ("a.m4a", b"\0\0\0\x20ftypM4A ", "audio.*transcript"),
    ("a.mp4", b"\0\0\0\x20ftypisom", "video"),
    ("a.tar", bytes(257) + b"ustar\0", "archive.*Unpack"),
    ("a.mbox", "From a Mon Jan 1 10:00:00 2024\nFrom: a\n\nHi\n\n" * 2, "mailbox"),
    ("a.mht", "MIME-Version: 1.0\nContent-Type: multipart/related\n\n", "web page archive"),
    ("a.eml", "From: a\nContent-Type: multipart/encrypted\n\n", "encrypted"),
    ("a.pdf", b"", "empty"),
    ("a.md", "version https://git-lfs.github.com/spec/v1\noid sha256:1\n", "git lfs pull"),
    ("a.gdoc", '{"doc_id": "1"}', "Google Drive"),
    (".a.pdf.icloud", b"bplist00\xd3", "iCloud"),
    ("a.docx", bytes(range(1, 256)) * 9, "not what its name says"),
]


@pytest.mark.parametrize(("name", "data", "said"), REFUSED, ids=[row[0] for row in REFUSED])
def test_a_refusal_gives_the_true_cause(name, data, said):
    with pytest.raises(Refusal) as caught:
        extract(job(data, name))
    assert re.search(said, f"{caught.value.message}. {caught.value.hint}")


@pytest.mark.parametrize("text", ["ID3 tags", "MZ is a header", "BZh9", "OggS", "<svg> is a tag"])
def test_a_note_is_not_taken_for_what_it_speaks_of(text):
    assert extract(job(text, "a.txt")).format == "text"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.4\n1 0 obj junk\n%%EOF", "it is damaged, and cannot be opened as a PDF"),
        (samples.docx("<w:p/>")[:-30], "it is damaged: it is cut short, as by a broken download"),
    ],
    ids=["pdf", "zip"],
)
def test_damage_is_told_in_plain_words(data, cause):
    with pytest.raises(Refusal) as caught:
        extract_limited(job(data))
    assert caught.value.message == cause


def test_a_file_that_is_not_what_its_name_says():
    (note,) = extract(job("<html><h1>Not Found</h1>", "404.pdf")).notes
    assert "named as PDF, but holds HTML" in note
    assert "named as DOCX, but holds RTF" in extract(job(r"{\rtf1 Words}", "a.docx")).notes[0]
    assert not extract(job("<html><h1>Found</h1>", "page.php")).notes


def test_a_file_that_is_only_in_icloud(wiki, home):
    (home / ".a.pdf.icloud").write_bytes(b"bplist00")
    assert "Download Now" in acquire(wiki, str(home / "a.pdf")).reason
    assert walk(wiki, home) == [str(home / ".a.pdf.icloud")]


def test_junk_titles_give_way():
    junk = (
        "10811.exe|Microsoft Word - x.doc|Untitled-1|PowerPoint Presentation|C:\\Temp\\x|/tmp/a/b"
        "|Présentation PowerPoint|PowerPoint-Präsentation"
        "|Slide 1|Document1|(anonymous)|paper.dvi|-|"
    )
    assert {best_title(title, "Kilns", "a") for title in junk.split("|")} == {"Kilns"}
    for title in ("1984", "Node.js", "TCP/IP", "Introduction to Clay", "Book of Glazes", "窯"):
        assert best_title(title, "Kilns", "a") == title
    assert best_title("Untitled", "Contents", "plan.doc") == "plan"
    assert best_title("", "Introduction", "index") == "Introduction"
    assert first_heading("```\n# code\n```\n# **A** [kiln](https://example.com)") == "A kiln"


@pytest.mark.usefixtures("extraction_in_process")
def test_titles_are_distinct_and_mail_has_its_own_date(wiki):
    names = ["a/faq.md", "clay/faq.md", "glaze-faq.md", "clay/FAQ.txt", "clay/faq.md"]
    titles = [ingest(wiki, name, f"# FAQ\nText {n}").title for n, name in enumerate(names)]
    assert titles == ["FAQ", "FAQ (clay)", "FAQ (glaze-faq)", "FAQ (2)", "FAQ (clay)"]
    sent = ingest(wiki, "2020-01-01.eml", bytes(message("FAQ", "Last updated: 1 May 2019")))
    assert (sent.title, sent.date) == ("FAQ (2024-03-15)", "2024-03-15")
    assert ingest(wiki, "a/faq.html", "<h1>FAQ</h1>").title == "FAQ (HTML)"
