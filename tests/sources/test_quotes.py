"""What quote matching forgives, and what it never does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.sources.closest import closest_passage
from loregate.sources.quotes import MAX_OMISSION, MAX_QUOTE, find_quote
from loregate.sources.text import Sheet, SourceText, render_sheets


def source(*sheets):
    return SourceText(None, render_sheets([Sheet(s) if isinstance(s, str) else s for s in sheets]))


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("the kiln\n  was   hot", "the kiln was hot"),
        ("a correc-\ntive action", "a corrective action"),
        ("a corrective action", "a correc- tive action"),
        ("a well-\nknown fact", "a well-known fact"),
        ("a cor\xadrective action", "a corrective action"),
        ("the ﬁnal oﬀer", "the final offer"),
        ("she said “don’t”", 'she said "don\'t"'),
        ("a **very** _hot_ un*believ*able kiln", "a very hot unbelievable kiln"),
        ("a very hot kiln", "a *very* hot kiln"),
        ("one two three four five", "one two … five"),
        ("one two three four five", "two [...] four . . . five"),
        ("> quoted over\n> two lines", "quoted over two lines"),
        ("see [the guide](https://example.org/a) first", "see the guide first"),
        ("it fell.[^1] Then it rose.[12] So", "it fell. Then it rose. So"),
        ("| Row 2 | 3.5 |", "Row 2 3.5"),
        ("and so the kiln cooled", "The kiln cooled."),
        ("cafe\u0301 noir", "café noir"),
        ("山路を登りながら、\nこう考えた", "登りながら、こう考え"),
        ("down to −5 °C", "down to -5°C"),
        ("率は３．５％で、３，０００円", "率は3.5%で、3,000円"),
        ("到2020，30人参加", "30人参加"),
        ("pages 10–20", "pages 10-20"),
        ("It was founded in 1998. Then", "It was founded in 1998."),
        ("and the kiln fires daily", "[T]he kiln [sic] fires [almost] daily"),
        ("while x!=y and 5 * 3", "while x != y and 5 \\* 3"),
        ("in [[shed|the old shed]] today", "in the old shed today"),
        ("use [[wikilinks]] and <b> tags", "use [[wikilinks]] and <b> tags"),
    ],
)
def test_forgiven(text, quote):
    assert find_quote(source(text), quote)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("the kiln was hot", "the kiln was cold"),
        ("it is not safe", "it is safe"),
        ("he was not able to", "he was notable to"),
        ("he was notable", "he was not able"),
        ("illegal acts", "legal acts"),
        ("we can't go", "we can"),
        ("take 1.5 mg", "take 15 mg"),
        ("take 1.5 mg", "take 1,5 mg"),
        ("take 1.5 mg", "5 mg"),
        ("率は３．５％で", "５％で"),
        ("価格は３，０００円", "価格は３"),
        ("بنسبة ٣٫٥ فقط", "بنسبة ٣"),
        ("take .5 mg", "take 5 mg"),
        ("it cost 1,000", "it cost 1"),
        ("pages 1-5", "pages 15"),
        ("fell to -5 degrees", "fell to 5 degrees"),
        ("about 10² cells", "about 102 cells"),
        ("it cost $5", "it cost €5"),
        ("up 5% today", "up 5 today"),
        ("when p < 0.05", "when p > 0.05"),
        ("if status = 200", "if status != 200"),
        ("if status != 200", "if status = 200"),
        ("if !ready then", "if ready then"),
        ("so n -= 1", "so n = 1"),
        ("it is 6 * 3 now", "it is 6 / 3 now"),
        ("it took ~5 days", "it took 5 days"),
        ("we use C# here", "we use C here"),
        ("it is safe", "it is [un]safe"),
        ("the project is [Solr] now", "the project is [Lucene] now"),
        ("see [it](https://a.example) now", "see [it](https://b.example) now"),
        ("take vitamin B12", "take vitamin B"),
        ("draws 5 mW", "draws 5 MW"),
        ("it rose.[12] So", "it rose.[13] So"),
        ("one two three", "three … one"),
        ("one two three", "two … two"),
        ("one " * 20 + "x " * (MAX_OMISSION + 1) + "two " * 20, "one " * 20 + "…" + " two" * 20),
        ("it rose by 5" + " x" * 300 + " 69", "it rose by … 69"),
        ("some words", "page 1"),
        ("some words", "…"),
        ("word " * MAX_QUOTE, "word " * MAX_QUOTE),
    ],
    ids=lambda value: value[:24],
)
def test_not_forgiven(text, quote):
    assert find_quote(source(text), quote) is None


def test_a_quote_runs_over_a_page_break_and_its_margins():
    text = source(
        "Nothing here.",
        Sheet("The glaze was ap-", foot="1 A note.\n2"),
        Sheet("plied twice.", head="Kiln Notes"),
    )
    quote = "The glaze was applied twice."
    assert [bool(find_quote(text, quote, page)) for page in (1, 2, 3, 4)] == [0, 1, 1, 0]
    assert find_quote(text, quote)[:2] == (2, 3)
    assert find_quote(text, "A note", 2)
    near = closest_passage(text, "The glaze was applied thrice")
    assert (near.page, near.text) == (2, "The glaze was ap- plied twice")


def test_the_span_is_the_passage_as_stored():
    text = source("First page.", "Then the ﬁnal **oﬀer** came.")
    found = find_quote(text, "final offer", 2)
    assert text.body[found.start : found.end] == "ﬁnal **oﬀer"


def test_a_long_text_gives_the_same_answers():
    text = source("filler words here\n" * 2000 + "an illegal kiln was corre-\ncted today")
    found = find_quote(text, "an illegal kiln", 1)
    assert text.body[found.start : found.end] == "an illegal kiln"
    assert find_quote(text, "corrected", 1)
    assert not find_quote(text, "legal kiln", 1)


def test_the_index_of_a_long_text_finds_each_quote_and_its_closest_passage():
    lines = [f"The kiln of potter {number} reached {number * 7} degrees" for number in range(2000)]
    text = source(".\n".join(lines))
    for line in lines[::37]:
        assert find_quote(text, line).text == line
        assert not find_quote(text, line.replace("kiln", "oven"))
    assert closest_passage(text, lines[1234].replace("kiln", "oven")).text == lines[1234]


def test_the_closest_passage_has_the_real_words_and_page():
    text = source(
        "Clay is dug in spring.", "Fire slowly. The kiln reached 1,200 degrees by noon. Go."
    )
    found = closest_passage(text, "The kiln reached 1,300 degrees by noon")
    assert (found.page, found.text) == (2, "The kiln reached 1,200 degrees by noon")
    assert closest_passage(text, "zzzz qqqq") is None


@given(
    st.lists(st.text("abé日0159.,-$*'", min_size=1, max_size=6), min_size=1, max_size=12), st.data()
)
def test_any_run_of_stored_words_is_found(words, data):
    start = data.draw(st.integers(0, len(words) - 1))
    quote = " ".join(words[start : data.draw(st.integers(start + 1, len(words)))])
    if any(char.isalnum() for char in quote) and "..." not in quote:
        assert find_quote(source(" ".join(words)), quote, 1)
