"""Whatever a model writes against a page, no cited claim is lost and the later source leads."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.gate.change import Change
from loregate.sources.verify import Quote
from loregate.synthesis.ingest.compose import PageEdits, Synthesis
from loregate.synthesis.ingest.disputes import revised
from loregate.synthesis.ingest.notes import Notes
from loregate.synthesis.ingest.subject import Footnotes, sealed, subject_of
from tests.support.ingest import entry, writing
from tests.wikis import page
from vault.pages.body import body_of
from vault.pages.parser import parse_page

PAGE = "pages/refunds.md"
OLDER, CITED, NEWER = (f"sources/faq-{year}.md" for year in (2019, 2022, 2024))
UNDATED = "sources/faq.md"
OLD = "Refunds take 30 days.[^1]"
NEW = "Refunds take 14 days.[^2]"
NOTES = f'\n\n[^1]: [[{CITED}]] "within 30 days"\n'
CALLOUT = "> [!warning] An earlier source disagrees\n"


@pytest.fixture
def change(wiki):
    change = Change(wiki)
    for source in (OLDER, CITED, NEWER, UNDATED):
        change.write(source, "We pay within 14 days, or within 30 days.\n")
    return change


def ours(body):
    return sealed(page("Refunds", body + NOTES, description="Paid in 30 days.").encode(), PAGE)


def planned(change, data, source, *entries):
    change.write(PAGE, data)
    notes = Notes([], {"c1": Quote("within 14 days", 1)}, [], [])
    answer = writing(*({**each, "path": PAGE} for each in entries))
    subject = subject_of(change.after, source)
    plan = PageEdits(change, subject, Synthesis(notes, answer, {PAGE: data}))
    assert not plan.problems
    return plan


def prose(plan):
    return body_of(plan.files[PAGE]).partition("\n\n[^1]:")[0]


@pytest.mark.parametrize(
    ("replaces", "text"),
    [
        (OLD, "Refunds take 14 days.[^c1]"),
        ("Refunds take 30 days.", "Refunds take 14 days.[^c1]"),
        ("30 days.", "14 days.[^c1]"),
        ("30 days", "Refunds take 14 days.[^c1]"),
        (OLD, "Refunds take 14 days."),
        (OLD, "Refunds take 14 days.[^1]"),
        (OLD, "Refunds take 14 days.[^1][^c1]"),
        (OLD, f"{OLD} Refunds take 14 days.[^c1]"),
        (OLD, "One FAQ says a month.[^1] Refunds take 14 days.[^c1]"),
        (f"## Terms\n\nAsk us. {OLD}{NOTES}", "## Terms\n\nAsk us. Refunds take 14 days.[^c1]"),
        ("", "Refunds take 14 days.[^c1]"),
    ],
)
@pytest.mark.parametrize("source", [OLDER, NEWER])
def test_both_sides_stay_and_the_later_leads(change, source, replaces, text):
    data = ours(f"## Terms\n\nAsk us. {OLD}")
    plan = planned(change, data, source, entry(text, replaces=replaces))
    first, second = (NEW, OLD) if source == NEWER else (OLD, NEW)
    assert prose(plan).startswith(f"## Terms\n\nAsk us. {first}\n\n{CALLOUT}> {second}\n>\n")
    assert [it.link.target for it in parse_page(plan.files[PAGE]).citations] == [CITED, source]
    (dispute,) = plan.disputes
    assert (dispute.old, dispute.new) == (["Refunds take 30 days."], "Refunds take 14 days.")
    assert not plan.held


@pytest.mark.parametrize(
    ("body", "replaces", "text", "expected"),
    [
        (f"1. {OLD}\n2. Wait.", f"1. {OLD}", "1. Two weeks.[^c1]", "1. Two weeks.[^2]\n2. Wait."),
        (
            f"- {OLD}\n- Fees are 5.[^1]\n- Wait.",
            f"{OLD}\n- Fees are 5.[^1]",
            "Two weeks.[^c1]",
            f"- Two weeks.[^2]\n- Wait.\n\n{CALLOUT}> {OLD}\n>\n> Fees are 5.[^1]",
        ),
        ("| A |\n|---|\n| 30[^1] |\n| B |", "30", "14[^c1]", "| A |\n|---|\n| 14[^2] |\n| B |\n"),
        ("It is slow[^1] and free.[^1]", "slow[^1]", "fast[^c1]", "It is fast[^2] and free.[^1]"),
        (f"{OLD} It is free.[^1]", f"{OLD} It is free.", "Refunds take 30 days.[^c1]", None),
        (OLD, OLD, f"{OLD} Ask at the desk.[^c1]", f"{OLD}\n\nAsk at the desk.[^2]"),
    ],
)
def test_lists_tables_clauses_and_agreement(change, body, replaces, text, expected):
    plan = planned(change, ours(body), NEWER, entry(text, replaces=replaces))
    assert prose(plan).startswith(expected or f"{OLD}[^2] It is free.[^1]")
    assert bool(plan.disputes) == (CALLOUT in prose(plan)) == (OLD not in prose(plan)[:26])


def test_the_order_is_not_claimed_for_an_undated_source(change):
    plan = planned(change, ours(OLD), UNDATED, entry("Two weeks.[^c1]", replaces=OLD))
    assert plan.disputes[0].later == "unknown" and "earlier" not in prose(plan).lower()
    assert f"the later: [[{CITED}]] (2022) or [[{UNDATED}]] (undated)." in prose(plan)


def test_a_dated_source_leads_an_undated_one_in_either_order(change):
    correction = entry("Refunds take 14 days.[^c1]", replaces=OLD, description="Paid in 14 days.")
    plan = planned(change, ours(OLD), UNDATED, correction)
    assert prose(plan).startswith(OLD) and b"Paid in 30 days." in plan.files[PAGE]
    undated = sealed(ours(OLD).replace(CITED.encode(), UNDATED.encode()), PAGE)
    assert prose(planned(change, undated, OLDER, correction)).startswith(NEW)


@pytest.mark.parametrize("replaces", [OLD, ""])
def test_a_later_source_brings_back_a_claim_that_was_set_aside(change, replaces):
    correction = entry("Refunds take 14 days.[^c1]", replaces=replaces)
    once = planned(change, ours(OLD), OLDER, correction).files[PAGE]
    plan = planned(change, once, NEWER, correction)
    assert prose(plan).startswith(f"Refunds take 14 days.[^3]\n\n{CALLOUT}> {OLD}")


def test_a_claim_in_a_callout_is_named_without_its_title(change):
    data = ours(f"It is free.[^1]\n\n{CALLOUT}> {OLD}")
    plan = planned(change, data, NEWER, entry("Two weeks.[^c1]", replaces=OLD))
    assert plan.disputes[0].old == ["Refunds take 30 days."]


@pytest.mark.parametrize("replaces", [OLD, ""])
def test_a_new_table_keeps_the_rows_that_another_has(change, replaces):
    table = "| Fee |\n|---|\n| 5[^c1] |"
    data = ours(f"{OLD}\n\n| Days |\n|---|\n| 30[^1] |")
    text = f"Refunds take 14 days.[^c1]\n\n{table}"
    plan = planned(change, data, NEWER, entry(text, replaces=replaces))
    assert table.replace("c1", "2") in prose(plan)


def test_a_retold_passage_is_not_there_twice(change):
    retold = "## Terms\n\nAsk us.[^1] Refunds take 14 days.[^c1] It is free.[^1]"
    plan = planned(
        change, ours(f"## Terms\n\nAsk us.[^1] {OLD} It is free.[^1]"), NEWER, entry(retold)
    )
    assert [prose(plan).count(words) for words in ("Terms", "Ask us", "free", NEW)] == [1] * 4


def test_only_the_sentence_that_disagrees_is_set_apart(change):
    text = "Ask at the desk.[^c1] Refunds take 14 days.[^c1]"
    plan = planned(change, ours(OLD), OLDER, entry(text))
    assert prose(plan).endswith("(2022).\n\nAsk at the desk.[^2]")


def test_disputes_of_one_paragraph_share_a_callout(change):
    entries = [entry("Slow.[^c1]", replaces=OLD), entry("Dear.[^c1]", replaces="It is free.")]
    plan = planned(change, ours(f"{OLD} It is free.[^1]"), OLDER, *entries)
    assert prose(plan).count(CALLOUT) == 1 and "> Slow.[^2]\n>\n> Dear.[^2]\n" in prose(plan)


@pytest.mark.parametrize(
    ("data", "source", "replaces"),
    [
        (page("Refunds", OLD + NOTES).encode(), NEWER, OLD),
        (page("Refunds", OLD + NOTES).encode(), NEWER, ""),
        (ours(OLD).replace(b"Refunds take", b"Refunds do take"), OLDER, "30 days."),
        (ours(f"It is free.[^1]\n\n{CALLOUT}> {OLD}"), NEWER, OLD),
        (ours("Refunds take 30 days.\n\nIt is free.[^1]"), OLDER, "Refunds take 30 days."),
    ],
)
def test_what_code_cannot_settle_waits_for_review(change, data, source, replaces):
    plan = planned(change, data, source, entry("Refunds take 14 days.[^c1]", replaces=replaces))
    assert PAGE in plan.held and plan.disputes


@pytest.mark.parametrize(
    ("source", "sent", "expected"),
    [
        (NEWER, "Paid in 14 days.", "Paid in 14 days."),
        (NEWER, "", "Refunds take 14 days."),
        (OLDER, "Paid in 14 days.", "Paid in 30 days."),
        (OLDER, "Paid in 30 days; once in 14.", "Paid in 30 days; once in 14."),
        (OLDER, "When money comes back.", "When money comes back."),
    ],
)
def test_the_description_follows_the_claim_that_leads(change, source, sent, expected):
    correction = entry("Refunds take 14 days.[^c1]", replaces=OLD, description=sent)
    plan = planned(change, ours(OLD), source, correction)
    assert parse_page(plan.files[PAGE]).written["description"] == expected


CLAIMS = [OLD, "It is free.[^1]", "Ask at 9.[^1]"]
GAPS = st.sampled_from([" ", "\n", "\n\n", "\n- ", "\n\n## More\n\n", "\n\n```\nx\n```\n\n"])
BITS = st.sampled_from([*CLAIMS, "Two weeks.", "[^1]", " ", "\n\n", "- ", "soon", CALLOUT, "|"])


@given(st.data(), st.lists(GAPS, min_size=3, max_size=3), st.lists(BITS, min_size=1, max_size=6))
def test_no_cited_claim_is_ever_lost(change, data, gaps, bits):
    text = page("Refunds", "".join(map(str.__add__, CLAIMS, gaps)) + NOTES)
    start = data.draw(st.integers(text.index(OLD), len(text) - 2))
    passage = (start, data.draw(st.integers(start + 1, len(text) - 1)))
    now = change.after
    footnotes = Footnotes(subject_of(now, data.draw(st.sampled_from([OLDER, NEWER]))), text)
    new = revised(now, PAGE, text.encode(), passage, "".join(bits), footnotes).data.decode()
    assert all(claim in new for claim in [*CLAIMS, NOTES.strip()]) and "\0" not in new


@pytest.mark.parametrize(
    ("old", "new", "is_disputed"),
    [
        ("Room 4 has a kiln and a wheel.", "Room 5 has a kiln and a wheel.", False),
        ("In bay 4, the kiln is electric.", "In bay 5, the kiln is electric.", False),
        ("Room 4 has 2 kilns.", "Room 4 has 3 kilns.", True),
        ("About 30 people may come.", "About 14 people may come.", True),
        ("Deposits are refundable.", "Deposits are non-refundable.", True),
        ("The desk takes cards.", "The desk doesn't take cards.", True),
        ("Guests can fire alone.", "Guests cannot fire alone.", True),
        ("Guests can't fire alone.", "Guests cannot fire alone.", False),
    ],
)
def test_what_counts_as_a_dispute_that_the_model_did_not_name(change, old, new, is_disputed):
    plan = planned(change, ours(f"{old}[^1]"), NEWER, entry(f"{new}[^c1]"))
    assert bool(plan.disputes) is is_disputed and old in prose(plan) and new in prose(plan)


@pytest.mark.parametrize(
    ("quote", "text", "is_disputed"),
    [
        (b"within 30 days", "Refunds take 30 days from the sale.", False),
        (b"within 30 days", "Refunds take 30 days only by post.", True),
        (b"within 14 days", "The money is back within a month.", False),
        (b"within 14 days", "Refunds take 14 days.", True),
    ],
)
def test_a_rewording_is_no_dispute(change, quote, text, is_disputed):
    data = sealed(ours(OLD).replace(b"within 30 days", quote), PAGE)
    plan = planned(change, data, NEWER, entry(f"{text}[^c1]", replaces=OLD))
    assert bool(plan.disputes) is is_disputed and OLD in prose(plan) and text in prose(plan)


@pytest.mark.parametrize(
    ("source", "text", "days"),
    [(OLDER, "Allow us 14 days.[^c1]", 30), (NEWER, "Allow us 14 days.[^c1]", 14), (NEWER, "", 30)],
)
def test_a_description_takes_no_older_or_unfounded_figure(change, source, text, days):
    data = ours(OLD)
    plan = planned(change, data, source, entry(text, description="Paid in 14 days."))
    assert f"Paid in {days} days." in plan.files.get(PAGE, data).decode()
