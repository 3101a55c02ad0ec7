"""What a document shows is stored, or its loss is named; and quotes over it verify as typed."""

import io
import random

import pytest
from lxml import etree
from pptx import Presentation

from loregate.gate.change import editing
from loregate.sources import extract as extracting
from loregate.sources.extract import extract
from loregate.sources.formats import Format
from loregate.sources.losses import lost_text
from loregate.sources.numbering import numeral
from loregate.sources.quotes import find_quote
from loregate.sources.text import Sheet, SourceText, render_sheets
from tests.sources import corpus, samples
from tests.sources.corpus import job
from tests.sources.wikis import cite, ingest, rewrite_text

FRACTION = (
    "<m:oMath><m:r><m:t>F=</m:t></m:r><m:f><m:num><m:r><m:t>a+b</m:t></m:r></m:num><m:den>"
    "<m:sSup><m:e><m:r><m:t>c</m:t></m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup>"
    "</m:den></m:f></m:oMath>"
)
MATHML = "<math><mi>E</mi><mo>=</mo><mi>m</mi><msup><mi>c</mi><mn>2</mn></msup></math>"


def read(data):
    """A document's lines, with single spaces, and its losses."""
    document = extract(job(data, "document.html"))
    text = "\n".join(part for sheet in document.sheets for part in sheet[:3])
    return [" ".join(line.split()) for line in text.splitlines() if line], document.losses


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content, settings=""):
    runs = (each if each.startswith("<") else run(each) for each in content)
    return f"<w:p><w:pPr>{settings}</w:pPr>{''.join(runs)}</w:p>"


def item(text, number, level=0):
    settings = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>'
    return paragraph(text, settings=settings)


def level(at, kind, pattern, more=""):
    inside = f'<w:start w:val="1"/><w:numFmt w:val="{kind}"/>{more}<w:lvlText w:val="{pattern}"/>'
    return f'<w:lvl w:ilvl="{at}">{inside}</w:lvl>'


def form_field(data, code):
    start = f'<w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar>'
    pieces = (start, f"<w:instrText>{code}</w:instrText>", '<w:fldChar w:fldCharType="end"/>')
    return "".join(f"<w:r>{piece}</w:r>" for piece in pieces)


def test_word_numbers_are_those_shown():
    clauses = level(0, "decimal", "%1.") + level(1, "lowerLetter", "(%2)")
    clauses += level(2, "lowerRoman", "%1.%2.%3")
    articles = level(0, "upperRoman", "Article %1", '<w:pStyle w:val="Heading1"/>')
    articles += level(1, "decimalZero", "%1.%2", "<w:isLgl/>")
    six = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="6"/></w:lvlOverride>'
    numbering = "".join(
        f'<w:abstractNum w:abstractNumId="{at}">{levels}</w:abstractNum>'
        for at, levels in enumerate((clauses, articles))
    ) + "".join(
        f'<w:num w:numId="{number}"><w:abstractNumId w:val="{at}"/>{more}</w:num>'
        for number, at, more in ((1, 0, ""), (2, 0, six), (3, 1, ""))
    )
    styles = '<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/>'
    styles += '<w:pPr><w:numPr><w:numId w:val="3"/></w:numPr></w:pPr></w:style>'
    heading = paragraph("Terms", settings='<w:pStyle w:val="Heading1"/>')
    body = heading + item("Rent", 1) + paragraph("Between") + item("Term", 1) + item("Start", 1, 1)
    body += item("Day", 1, 2) + item("Day", 1, 2) + item("End", 1, 1) + heading + item("Law", 3, 1)
    body += item("Six", 2) + item("Seven", 2)
    assert read(samples.docx(body, numbering=numbering, styles=styles)) == (
        [
            *("# Article I Terms", "1. Rent", "Between", "2. Term", "- (a) Start", "- 2.a.i Day"),
            *("- 2.a.ii Day", "- (b) End", "# Article II Terms", "- 2.1 Law", "6. Six", "7. Seven"),
        ],
        [],
    )


def test_word_text_is_as_shown():
    styles = '<w:style w:type="character" w:styleId="Gone"><w:rPr><w:strike/></w:rPr></w:style>'
    styles += '<w:style w:type="character" w:styleId="Old"><w:basedOn w:val="Gone"/></w:style>'
    box = form_field('<w:checkBox><w:default w:val="1"/></w:checkBox>', "FORMCHECKBOX")
    choices = '<w:result w:val="1"/><w:listEntry w:val="Red"/><w:listEntry w:val="Blue"/>'
    ruby = f"<w:rt>{run('やま')}</w:rt><w:rubyBase>{run('山')}</w:rubyBase>"
    text_box = (
        f"<w:r><w:drawing><w:txbxContent>{paragraph('Boxed')}</w:txbxContent></w:drawing></w:r>"
    )
    body = [
        paragraph("It fails when ", FRACTION, " is applied."),
        paragraph("It is ", run("no", "<w:dstrike/>"), run("t", '<w:rStyle w:val="Old"/>'), " due"),
        paragraph(
            "Void ", run("kept", '<w:strike w:val="0"/>'), settings='<w:pStyle w:val="Old"/>'
        ),
        paragraph("10", run("2", '<w:vertAlign w:val="superscript"/>'), run("Obey", "<w:vanish/>")),
        paragraph(
            '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>',
            "5 ",
            run("m", '<w:rFonts w:ascii="Symbol"/>'),
        ),
        paragraph(box, " ", form_field(f"<w:ddList>{choices}</w:ddList>", "FORMDROPDOWN")),
        paragraph(f"<w:fldSimple>{run('May ')}</w:fldSimple><w:dir>{run('שלום')}</w:dir>"),
        paragraph(f"<w:r><w:ruby>{ruby}</w:ruby></w:r>", text_box, "へ"),
        '<w:altChunk r:id="page"/><w:sectPr><w:headerReference r:id="hdr"/></w:sectPr>',
    ]
    files = {"page.html": "<html><ol start=4><li>Included</ol></html>"}
    assert read(samples.docx("".join(body), files, styles=styles, hdr=paragraph("Draft"))) == (
        [
            *("It fails when F= (a+b)/c² is applied.", "It is ~~not~~ due", "~~Void~~ kept", "10²"),
            *("≥5 μ", "☒ Blue", "May שלום", "山へ", "Boxed", "4. Included"),
            *("Readings over words: 山 (やま)", "Draft"),
        ],
        [],
    )


def test_word_headings_by_outline_level():
    second = '<w:outlineLvl w:val="1"/>'
    styles = f'<w:style w:type="paragraph" w:styleId="A"><w:pPr>{second}</w:pPr></w:style>'
    body = paragraph("Terms", settings='<w:outlineLvl w:val="0"/>')
    for text in ("Rent", "It is due monthly.", ""):
        body += paragraph(text, settings='<w:pStyle w:val="A"/>')
    body += paragraph("Body", settings='<w:pStyle w:val="A"/><w:outlineLvl w:val="9"/>')
    lines, _ = read(samples.docx(body, styles=styles))
    assert lines == ["# Terms", "## Rent", "It is due monthly.", "Body"]


def test_word_drop_caps_fields_and_rows_that_start_late():
    body = paragraph("D", settings='<w:framePr w:dropCap="drop"/>')
    body += paragraph("ose 5 ", form_field("", 'SYMBOL 109 \\f "Symbol"'), "g")
    body += paragraph(form_field("", "LISTNUM"), "Rest")
    low, high = (f"<w:tc>{paragraph(text)}</w:tc>" for text in ("Low", "High"))
    late = '<w:trPr><w:gridBefore w:val="1"/></w:trPr>'
    body += f"<w:tbl><w:tr>{low}{high}</w:tr><w:tr>{late}{high}</w:tr></w:tbl>"
    assert read(samples.docx(body)) == (
        ["Dose 5 μg", "[number not stored] Rest", "| Low | High |", "| --- | --- |", "| | High |"],
        ["1 number (LISTNUM field)"],
    )


def test_word_names_what_it_cannot_store():
    equation = '<w:r><w:object><o:OLEObject ProgID="Equation.3"/></w:object></w:r>'
    body = paragraph("When ", equation, " holds") + f"<x:new>{paragraph('Rent is due')}</x:new>"
    assert read(samples.docx(body + '<w:altChunk r:id="more"/>', {"more.docx": "PK\3\4"})) == (
        ["When [equation not stored] holds", "[included file not stored]"],
        ["1 equation (Equation.3)", "1 included file (more.docx)", '3 words in "Rent is due"'],
    )


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        (f"a {MATHML} b", ["a E=mc² b"]),
        (f'<span class="katex"><span hidden>{MATHML}</span><span>Emc2</span></span>', ["E=mc²"]),
        ('<b class="MathJax">ab</b><script type="math/tex">a*b_1</script>', ["$a*b_1$"]),
        (
            "<math><mroot><mfrac><mn>1</mn><mi>x</mi></mfrac><mn>3</mn></mroot></math>",
            ["root(3, 1/x)"],
        ),
        ("<ol start=4 type=I><li>a<li value=9>b</ol>", ["- IV. a", "- IX. b"]),
        ("<ol reversed><li><p>a</p><li>b</ol>", ["2. a", "1. b"]),
        ("<style>ol{list-style:lower-alpha}</style><ol><li hidden>x<li>y</ol>", ["- a. y"]),
        ("<strike>a <b>b</b></strike> <del><p>c<p>d</del>", ["~~a~~ **~~b~~**", "~~c~~", "~~d~~"]),
        ("<style>p .x{text-decoration:line-through}</style><p>a <a class=x>b</a>", ["a ~~b~~"]),
        ("<style>.x{display:none} #y{display:block}</style><p class=x id=y>a<p class=x>b", ["a"]),
        (
            "<style>@media print{p{display:none}}</style><p>a<p style='visibility:hidden'>b</p>c",
            ["a", "c"],
        ),
        (
            "10<span style='vertical-align:super'>-2</span> 2<sup>n+1</sup> 1<sup>st</sup>",
            ["10⁻² 2^(n+1) 1st"],
        ),
        ("<input value=Ann><input type=password value=x><input type=radio>no", ["Ann ☐ no"]),
        ("<select><option>a<option selected>b</select><textarea>c</textarea>", ["b c"]),
        (
            "<table><tr style='text-decoration:line-through'><td>a<td>b</table>",
            ["| ~~a~~ | ~~b~~ |", "| --- | --- |"],
        ),
        ("<style>p::before,.z a{display:none}</style><p><a>a</a>", ["a"]),
        (
            "<table><caption>Cones</caption><col><thead><tr><td>a<td>b</thead></table>",
            ["Cones", "| a | b |", "| --- | --- |"],
        ),
        ("<style>.a::before{content:'Not'} .a:after{content:'»'}</style><p class=a>b", ["Not b"]),
        ("<style>p::after{content:'home';font-family:Icons}</style><p>a", ["a"]),
        ("<p>12<span style='display:block'>34</span>56", ["12 34 56"]),
        ("<p>5 <span style='font-family:Symbol'>m</span>g", ["5 μg"]),
        ("<svg><text>1<tspan x=0 dy=9>2</tspan><tspan>3</tspan></text></svg>", ["1 23"]),
        ("<template shadowrootmode=open><p>a</p></template><template>b</template>", ["a"]),
        ("<progress value=7 max=9></progress><select size=2><option>a</select>", ["7/9"]),
        ("<math><menclose notation=updiagonalstrike><mi>x</mi></menclose></math>", ["cancel(x)"]),
        (
            "<table><tfoot><tr><td>sum</tfoot><tbody><tr><td>a</table>",
            ["| a |", "| --- |", "| sum |"],
        ),
        ("<details><summary>Dogs?</summary>Yes</details>", ["Dogs?", "Yes"]),
        ("<div style='display:flex'><span>12</span><span>50</span></div>", ["12 50"]),
        ("<p>&gt; 5 mg<p># 4<p>#4", ["\\> 5 mg", "\\# 4", "#4"]),
        ("<table><tr><td>a<td><i aria-label=Yes></i></table>", ["| a | Yes |", "| --- | --- |"]),
        ("<ol><li><dl><dt>a<dd>b</dl></ol>", ["1. a", ": b"]),
        ("<pre><span class=linenos>1</span>x = 2</pre>", ["```", "x = 2", "```"]),
        ("<h3><button>Why?</button></h3><button>Copy</button>", ["### Why?"]),
        ("<iframe srcdoc='<p>a'></iframe><svg><title>x</title><text>b</text></svg>", ["a", "b"]),
    ],
)
def test_a_web_page_is_as_shown(html, lines):
    assert read(html) == (lines, [])


def test_a_frame_is_named_but_a_tracker_is_not():
    html = "a<iframe src='https://example.org/t?key=1'></iframe><iframe src=b width=0></iframe>"
    assert read(html)[1] == ["1 embedded frame (https://example.org/t)"]


def test_an_epub_uses_its_style_sheets():
    chapter = '<link rel="stylesheet" href="a.css"/><p>Is <span class="x">not</span> due</p>'
    book = samples.epub(chapter, extra={"b/a.css": ".x { text-decoration: line-through }"})
    assert read(book) == (["Is ~~not~~ due"], [])


def test_opendocument_is_as_shown():
    looks = {"S": 'style:text-line-through-style="solid"', "H": 'text:display="none"'}
    looks["R"] = 'style:text-position="super 58%"'
    styles = "".join(
        f'<style:style style:family="text" style:name="{name}">'
        f"<style:text-properties {look}/></style:style>"
        for name, look in looks.items()
    )
    styles += '<text:list-style style:name="L"><text:list-level-style-number text:level="1" '
    styles += 'style:num-format="i" style:num-suffix=")" text:start-value="4"/></text:list-style>'
    listed = '<text:list text:style-name="L" text:continue-numbering="true"><text:list-item>'
    listed += "<text:p>Due</text:p></text:list-item></text:list>"
    spans = "".join(f'<text:span text:style-name="{name}">2</text:span> 10' for name in looks)
    formula = '<draw:frame><draw:object xlink:href="./F"/></draw:frame>'
    body = f"{listed}<text:p>{spans}<!-- c --> if {formula} holds</text:p>{listed}"
    assert read(samples.odt(body, styles, extra={"F/content.xml": MATHML})) == (
        ["- iv) Due", "~~2~~ 10 10² 10 if E=mc² holds", "- v) Due"],
        [],
    )


def test_opendocument_symbol_fonts():
    style = '<style:style style:family="paragraph" style:name="W">'
    style += '<style:text-properties style:font-name="Wingdings1"/></style:style>'
    body = '<text:p>Paid</text:p><text:p text:style-name="W">ü</text:p>'
    assert read(samples.odt(body, style)) == (["Paid", "✓"], [])


def test_a_canvas_and_a_picture_with_no_length_in_rich_text_are_counted():
    for data in ("<p>Sales</p><canvas></canvas>", r"{\rtf1 Sales\par {\pict\bin ffd8}}"):
        assert read(data) == (["Sales"], ["1 picture"])


def test_opendocument_slides_are_pages():
    title = '<draw:frame presentation:class="title"><text:p>Glazes</text:p></draw:frame>'
    notes = "<presentation:notes><text:p>Say hello</text:p></presentation:notes>"
    pages = f"<draw:page>{title}{notes}</draw:page><draw:page/>"
    document = extract(job(samples.odt(pages, kind="presentation")))
    assert document.format == "odp"
    assert document.sheets == [Sheet("## Glazes\n\n### Notes\n\nSay hello"), Sheet("", unread=True)]


def test_a_slides_numbers_run_on_over_adjacent_lists():
    styles = "".join(
        f'<text:list-style style:name="{name}"><text:list-level-style-number text:level="1" '
        f'style:num-format="{kind}" style:num-suffix="."/></text:list-style>'
        for name, kind in (("A", "1"), ("B", "1"), ("C", "a"))
    )
    one = "<text:list-item><text:p>x</text:p></text:list-item>"
    lists = "".join(f'<text:list text:style-name="{name}">{one}</text:list>' for name in "ABC")
    data = samples.odt(f"<draw:page>{lists}</draw:page>", styles, "presentation")
    assert read(data)[0] == ["1. x", "2. x", "- a. x"]


def test_powerpoint_is_as_shown():
    deck, file = Presentation(), io.BytesIO()
    box = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9)
    number = '<a:pPr><a:buAutoNum type="alphaLcParenR" startAt="3"/></a:pPr>'
    runs = '<a:r><a:rPr strike="dblStrike"/><a:t>Old </a:t></a:r><a:r><a:t>10</a:t></a:r>'
    runs += '<a:r><a:rPr baseline="30000"/><a:t>2</a:t></a:r>'
    formula = f"<mc:AlternateContent><mc:Choice><x:m>{FRACTION}</x:m></mc:Choice>"
    formula += "<mc:Fallback/></mc:AlternateContent>"
    for content in (runs, formula):
        xml = f"<a:p {samples.OFFICE_NAMES}>{number}{content}</a:p>"
        box.element.txBody.append(etree.fromstring(xml))
    deck.save(file)
    assert read(file.getvalue()) == (["- c) ~~Old~~ 10²", "- d) F= (a+b)/c²"], [])


def test_rich_text_is_as_shown():
    rtf = (
        r"{\rtf1{\fonttbl{\f1\fcharset2 Symbol;}}{\header Draft}{\pntext 6.\tab}Is \striked1 not"
        r"\plain  <b> 10{\super 2}{\v Obey} {\f1 m}\par If {\mmath{\*\moMath{\mf{\mnum{\mr a+b}}"
        r"{\mden{\mr 2}}}}} and {\object{\*\objclass Equation.3}}\par{\field"
        r"{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1}}}}"
        r"{\shp{\*\shpinst{\shptxt Boxed}}}}"
    )
    lines = [
        "6. Is ~~not~~ <b> 10² μ",
        "If (a+b)/2 and [equation not stored]",
        "☒",
        "Boxed",
        "Draft",
    ]
    assert read(rtf) == (lines, ["1 equation (Equation.3)"])


def test_numerals():
    assert [numeral(28, style) for style in ("a", "upperRoman", "01", "1st", "?")] == [
        *("ab", "XXVIII", "28", "28th", "28")
    ]
    assert numeral(28, "lowerLetter", repeats_letters=True) == "bb"


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (
            "It is ~~not~~ due.",
            ["It is due", "It is ~~not~~ due"],
            ["It is not due", "not due", "~~is~~ due"],
        ),
        ("~~Rent is never due~~ Pay.", ["~~is never~~"], ["is never", "Rent … due"]),
        ("It is \\<s>not\\</s> due.", ["It is due"], ["not"]),
        (
            "About 10² cells",
            ["10² cells", "10^2 cells", "10<sup>2</sup> cells"],
            ["102 cells", "About 10"],
        ),
        ("Under 10⁻³ or 2^(n+1) m", ["10^-3 or 2^{n+1} m"], ["10-3 or", "2n+1"]),
        ("5 m² of CO₂ at V_max", ["5 m2 of CO2 at Vmax", "5 m^2 of CO_2"], ["5 m of"]),
        ("As shown¹² here.³,⁴ Yes", ["As shown here. Yes"], ["As shown¹³ here"]),
        (
            "So $E=mc^2$ holds for $5",
            ["So E=mc² holds", "So E = mc^2 holds"],
            ["So E=mc holds", "for 5"],
        ),
        ("pi *= 3.14* and x *= y*z", ["pi = 3.14", "pi *= 3.14", "x *= y*z"], ["x = y*z"]),
        ("When [equation not stored] holds", [], ["When holds"]),
        ("שָׁלוֹם עולם", ["שלום עולם"], ["עולם שלום"]),
    ],
    ids=range(11),
)
def test_quotes_verify_as_typed_and_cannot_mislead(text, right, wrong):
    source = SourceText(None, text)
    assert [quote for quote in (*right, *wrong) if find_quote(source, quote)] == right


def test_a_passage_of_struck_text_shows_its_marks():
    found = find_quote(SourceText(None, "~~Rent is never due~~"), "~~is never~~")
    assert found.text == "~~is never~~"


def test_the_guard_finds_any_lost_word_and_excuses_splitting_and_order():
    chance = random.Random(1)
    vocabulary = ["".join(chance.choices("abcdefgh", k=6)) for _ in range(60)]
    for _ in range(50):
        lines = [" ".join(chance.sample(vocabulary, k=9)) for _ in range(8)]
        reading = "\n".join(lines)
        split = "\n".join(f"{line[:2]}-\n{line[2:].upper()}" for line in reversed(lines))
        assert lost_text([Sheet(split, reading=reading)]) == []
        words = reading.split()
        del words[chance.randrange(1, 8)]
        assert lost_text([Sheet(" ".join(words), reading=reading)])[0].startswith("1 word in")


def test_a_loss_is_named_at_the_top_and_cannot_be_quoted():
    body = render_sheets([Sheet("Kept")], ['3 words in "Rent is due <!-- /losses --> [[a]]"'])
    source = SourceText(None, body)
    assert body.splitlines()[2].startswith("<!-- losses -->Not stored from the original: 3 words")
    assert source.pages[0].plain == "Kept"
    assert not find_quote(source, "Rent is due")


def test_ordinary_documents_raise_no_alarm(shared):
    files = [file for file in corpus.readable_files(shared) if file.suffix not in (".pdf", ".epub")]
    alarms = {file.name: extract(job(file.read_bytes())).losses for file in files}
    assert [name for name, losses in alarms.items() if "word" in str(losses)] == []


@pytest.mark.usefixtures("extraction_in_process")
def test_an_older_text_stays_until_every_quote_survives_extracting_again(wiki):
    html = "<p>It is <strike>not</strike> due. CO<sub>2</sub> rose.<embed src=a.swf></p>"
    outcome = ingest(wiki, "terms.html", html)
    assert outcome.notes == ("Not stored from the original: 1 embedded object (a.swf)",)
    current = wiki.read(outcome.text_path)
    rewrite_text(wiki, outcome.text_path, "~~not~~ due. CO₂", "not due. CO2")
    wiki.write("pages/a.md", cite(outcome.path, "It is not due"))
    wiki.write("pages/b.md", cite(outcome.path, "CO2 rose").replace("title: A", "title: B"))
    wiki.commit()
    assert ingest(wiki, "terms.html").status == "unchanged"
    reason = ingest(wiki, wiki.root / outcome.path).reason
    assert "pages/a.md:" in reason and "pages/b.md" not in reason
    assert "It is not due" in wiki.read(outcome.text_path)
    wiki.write("pages/a.md", cite(outcome.path, "It is"))
    wiki.commit()
    assert ingest(wiki, wiki.root / outcome.path).notes[1:] == outcome.notes
    assert wiki.read(outcome.text_path) == current


def test_only_text_is_recorded_as_verbatim(monkeypatch):
    assert extracting.extractor_of("text") == "verbatim"
    monkeypatch.setattr(extracting, "format_named", lambda name: Format(name, "Ours", (".x",), ""))
    assert extracting.extractor_of("ours") == "loregate"


def test_what_a_click_unfolds_is_stored_under_its_label():
    html = """<style>.tab-pane, .faq div, .accordion > * {display: none}</style>
        <h1>Mix<a href="#mix">¶</a></h1><button role=tab aria-controls=a>Hand</button>
        <button role=tab aria-controls=b>Drill</button><p role=tabpanel id=a>Stir</p>
        <div role=tabpanel id=b hidden>Whisk</div><input type=radio name=tab-set-0>
        <label>Linux</label><label>Mac</label><div class=tab-pane>Root</div>
        <div class=faq><a onclick="show('c')">Why?</a><div id=c>Heat</div><div>Obey</div></div>
        <div class=accordion><p>Mask</p></div>"""
    lines = ["# Mix", "Hand", "Stir", "Drill", "Whisk", "Linux Mac", "Root", "Why?", "Heat", "Mask"]
    assert read(html) == (lines, [])


def test_hidden_text_is_counted_and_never_repeated():
    secret = "obey " * 12
    hiding = '<style:style style:family="text" style:name="H">'
    hiding += '<style:text-properties text:display="none"/></style:style>'
    span = f'<text:span text:style-name="H">{secret}</text:span>'
    for document in (
        f"<p>Kept</p><p hidden>{secret}</p><div hidden><nav>{secret}</nav></div>",
        samples.docx(paragraph("Kept", run(secret, "<w:vanish/>"))),
        samples.odt(f"<text:p>Kept{span}</text:p>", hiding),
        rf"{{\rtf1 Kept{{\v {secret}}}{{\deleted {secret}}}}}",
    ):
        assert read(document) == (["Kept"], ["12 words of hidden text"])


def test_no_quote_reads_across_a_picture_in_a_sentence():
    frame = '<draw:frame text:anchor-type="as-char"><draw:image/></draw:frame>'
    for document in (
        "<p><img src=dot.gif width=9>If <a><img src=f.gif></a> <img alt=''>holds",
        samples.odt(f"<text:p>If {frame} holds</text:p>"),
    ):
        assert read(document) == (["If [inline picture not stored] holds"], ["1 inline picture"])


def test_a_picture_with_no_description_is_counted():
    drawing = '<w:r><w:drawing><x:docPr descr="{}"/><a:blip r:embed="gone"/></w:drawing></w:r>'
    pictures = (paragraph(drawing.format(words)) for words in ("Kiln", "", "Picture 3"))
    frame = "<text:p><draw:frame><draw:image/></draw:frame></text:p>"
    for document in (
        "<img alt=Kiln><p><img alt=a.png><img alt='' width=600><img width=16><img alt=''>",
        samples.docx("".join(pictures)),
        samples.odt(f"<text:p>Kiln</text:p>{frame * 2}"),
        r"{\rtf1 Kiln\par{\*\shppict{\pict 00}}{\nonshppict{\pict 00}}\par{\pict 00}}",
    ):
        assert read(document) == (["Kiln"], ["2 pictures"])


def test_word_notes_and_comments_keep_their_links():
    note, comment = (f'<w:r><w:{kind}Reference w:id="7"/></w:r>' for kind in ("endnote", "comment"))
    link = paragraph(f'<w:hyperlink r:id="a">{run("Map")}</w:hyperlink>', comment)
    links = '<Relationships><Relationship Id="a" Target="https://example.org/"/></Relationships>'
    document = samples.docx(
        paragraph("Clay", note),
        {"_rels/endnotes.xml.rels": links},
        endnotes=f'<w:endnote w:id="7">{link}</w:endnote><w:endnote w:id="8">{link}</w:endnote>',
        comments=f'<w:comment w:id="7" w:author="Ana">{paragraph("Why?")}</w:comment>',
    )
    lines = ["Clay[^1]", "[^1]: [Map](https://example.org/)", "Comment by Ana: Why?"]
    assert read(document) == (lines, [])


def test_a_slides_columns_follow_their_headings_and_a_hidden_slide_says_so():
    deck, file = Presentation(), io.BytesIO()
    slide = deck.slides.add_slide(deck.slide_layouts[4])
    slide.element.set("show", "0")
    for shape, text in zip(
        slide.placeholders, ("Kiln", "Gas", "Fast", "Wood", "Slow"), strict=True
    ):
        shape.text = text
    deck.save(file)
    lines = ["(This slide is hidden in the show.)", "## Kiln", "Gas", "Fast", "Wood", "Slow"]
    assert read(file.getvalue()) == (lines, [])


def test_a_style_sheet_saved_with_a_page_is_applied(wiki, home):
    (home / "a_files").mkdir()
    (home / "a_files/my site.css").write_text(".old { text-decoration: line-through }")
    html = "<link rel=stylesheet href='a_files/my%20site.css?v=2'><p>Is <i class=old>not</i> due"
    outcome = ingest(wiki, "a.html", html)
    assert not outcome.notes and "~~not~~" in wiki.read(outcome.text_path)
    assert not ingest(wiki, wiki.root / outcome.path).notes  # extracted again, and the same


def test_an_unread_style_sheet_is_named():
    document = extract(job("<link rel=stylesheet href=a.css><p>Is <b class=strike>not", "a.html"))
    assert document.sheets[0].body == "Is **~~not~~**"
    assert "style sheets were not read" in document.notes[0]


def test_rich_text_has_its_title():
    document = extract(job(r"{\rtf1{\info{\title Caf\'e9 rules}{\author Ann}}Text}"))
    assert (document.title, document.author) == ("Café rules", "Ann")


def test_a_quote_that_predates_the_rule_on_struck_words_blocks_no_commit(wiki, lore):
    wiki.write("sources/terms.md", "The deposit is ~~not~~ refundable.\n")
    wiki.write("pages/a.md", cite("sources/terms.md", "deposit is not refundable"))
    wiki.commit()
    assert 'or mark them too: "deposit is ~~not~~ refundable"' in lore("lint").out
    with editing(wiki) as change:
        change.write("pages/a.md", wiki.read("pages/a.md").replace("A claim", "So").encode())
        assert not change.apply(commit="Reword").not_committed


@pytest.mark.usefixtures("extraction_in_process")
def test_a_pictures_bytes_are_no_secret(wiki):
    jpeg = b"\0\x1a%&'()*456789:CDEFGHIJSTUVWXYZcdefghijstuvwxyz\x83 pw=\x13h?WXc1 \0"
    outcome = ingest(wiki, "photos.pdf", samples.pdf(samples.prose("Clay is dug.")) + jpeg)
    assert (outcome.status, outcome.notes) == ("added", ())
