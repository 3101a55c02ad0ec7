"""Every quotation is accounted for, however it is attributed."""

import pytest

from checks import citations, figures
from loregate.gate.check import Scope
from loregate.gate.engine import gate, run_check
from tests.sources import citing
from tests.wikis import page
from vault.snapshot import Snapshot

A, GLAZE = "pages/a.md", "pages/glaze.md"
NUMBERS = "In March 1998 twelve potters fired 1,200 pots at 2 pm for $3.50, or 2 million cents."


@pytest.fixture
def before(wiki):
    files = {
        "sources/a.txt": citing.SOURCE + "It retries while status = 200.\n",
        "sources/b.txt": citing.OTHER_SOURCE,
        "sources/n.txt": NUMBERS,
        GLAZE: page("Glaze", "We mix it in [[a|the old shed]] every week.\n"),
    }
    return Snapshot(wiki, {}).changed({path: text.encode() for path, text in files.items()})


def with_page(before, body, path=A):
    return before.changed({path: page("A", body.replace("§", "[[sources/a.txt]]")).encode()})


def found(before, body, check=citations):
    findings = run_check(check.CHECK, Scope(with_page(before, body), before), before.settings)
    return [(finding.rule, finding.severity) for finding in findings]


REFUSED, UNASSIGNED = [("unverified-quote", "error")], [("unassigned-quote", "warning")]


def test_in_every_form_a_true_quote_passes_and_a_changed_word_fails(before):
    wrong = []
    for true, changed in citing.cases(seed=11, each=4):
        wrong += [true] if found(before, true) else []
        wrong += [changed] if found(before, changed) != REFUSED else []
    assert wrong == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('[^1]: §, see [[glaze]]: "invented"', REFUSED),
        ('[^1]: § "Nobody opens a warm kiln\n- or a cold one"', REFUSED),
        ('[^1]: § "Nobody opens\n- a warm kiln"', []),
        ('[^1]: § "status != 200"', REFUSED),
        ('[^1]: § "Clay is dug"; [[sources/b.txt]] "left to weather"', REFUSED),
        ('[^1]: § "every week", see [[glaze]]', REFUSED),
        ('[^1]: § "Founded In Paris"', REFUSED),
        ('[^1]: "Nobody opens a cold kiln §', REFUSED),
        ('[^1]: § "Nobody [ever] opens a warm kiln"', []),
        ('[^1]: § "The studio was [not] founded"', REFUSED),
        ('[^1]: § "The studio was founded in [1989]"', REFUSED),
        ('[^1]: § "Nobody opens a [[glaze|warm]] kiln"', []),
        ('[^1]: §, chapter "How to fire": "a warm kiln"', []),
        ('[^1]: [[glaze]] "invented"', REFUSED),
        ('[^1]: [[glaze]] "mix it in the old shed every week"', []),
        ('[^1]: [[a]] "only in this footnote"', REFUSED),
        ('[^1]: [[unwritten]] "some words"', UNASSIGNED),
        ('["Nobody opens a cold kiln"](../sources/a.txt)', REFUSED),
        ('It says "never fired" (§).', REFUSED),
        (
            'It says "some words" ([[sources/c.txt]]).',
            [("missing-source", "error")],
        ),
        ('We call this the "old shed" era; see §.', []),
        ('We call this the "move fast and break pots" era; see §.', []),
        ('In "The Art of Firing" (§) there is a 5" tile.', []),
        ("The potters' guild of the '90s didn't mind (§).", []),
        ('[[glaze]] said "a person may have a page too".', []),
        ('`It says "code is no quotation at all"` (§).', []),
        ("> **Note:** for details see §", []),
        ("> [!tip] From §\n> Fire slowly.", []),
        ('Ann told me "we need this by Friday". I then read §.', UNASSIGNED),
        ('It is a bit "hacky".[^1]\n\n[^1]: §', UNASSIGNED),
        ("I read § today.\n\n> Something that it may have said.", UNASSIGNED),
    ],
)
def test_a_quotation(before, body, expected):
    assert found(before, f"{body}\n") == expected


def test_a_later_edit_of_a_quoted_page_only_warns(before):
    quoting = with_page(before, 'A claim.[^1]\n\n[^1]: [[glaze]] "We mix it"\n')
    edited = with_page(quoting, "We buy it.\n", GLAZE)
    moved = edited.changed({A: None, "pages/b.md": edited.read(A) + b"\nMore.\n"})
    theirs_arrives = gate(edited.changed({A: None}), edited, merged=quoting)
    for findings in (gate(quoting, edited), gate(edited, moved), theirs_arrives):
        assert [it.severity for it in findings if it.rule == "unverified-quote"] == ["warning"]


def test_an_old_invented_quote_in_prose_only_warns(before):
    old = with_page(before, 'It says "invented words here and more" (§).\n')
    findings = gate(old, old.changed({A: old.read(A) + b"\nMore.\n"}))
    assert [it.severity for it in findings if it.rule == "unverified-quote"] == ["warning"]


@pytest.mark.parametrize(
    ("sentence", "count"),
    [
        ("It opened in 1989.[^1]", 1),
        ("It had 13 potters[^1] and 1,300 pots.", 2),
        ('It opened in 1989.^[[[sources/n.txt]] "March 1998"]', 1),
        ("It opened in 1998, with 12 potters.[^1]", 0),
        ("They made 1200, 1 200, 1.200 or 1.2k pots for 3,5 dollars, 2,000,000 cents.[^1]", 0),
        ("It was at 14:00 in 1998-03.[^1]", 0),
        ("7. It opened (p. 44, pages 5-9, Table 8, B17, [[plan 77]], `66`).[^1]", 0),
        ("We came in 2020. It opened in 1998.[^1] We left in 2021.", 0),
    ],
)
def test_a_figure(before, sentence, count):
    body = f'{sentence}\n\n[^1]: [[sources/n.txt]] "In March 1998"\n'
    assert found(before, body, figures) == [("unsupported-figure", "warning")] * count


def test_a_quote_of_struck_words_is_shown_how_they_stand(before):
    before = before.changed({"sources/a.txt": b"The deposit is ~~not~~ refundable on request."})
    after = with_page(before, 'No.[^1]\n\n[^1]: § "The deposit is not refundable"\n')
    (finding,) = citations.run(Scope(after, before))
    assert "strikes out some of it" in finding.hint and "is ~~not~~ refundable" in finding.hint


def test_marks_of_struck_words_may_be_escaped_as_drafts_have_them(before):
    before = before.changed({"sources/a.txt": b"The deposit is ~~not~~ refundable on request."})
    after = with_page(before, 'No.[^1]\n\n[^1]: § "The deposit is ~\\~not~\\~ refundable"\n')
    assert not list(citations.run(Scope(after, before)))
