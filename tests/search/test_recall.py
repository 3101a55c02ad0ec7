"""What a prompt recalls: the right passage when sure, and otherwise nothing, without waiting."""

import fcntl
import os
import shutil
import sqlite3
from itertools import pairwise

import pytest

from loregate.search import index, manifest
from loregate.search.hits import list_pages, refresh
from loregate.search.index import Index
from loregate.search.language import Analyzer
from loregate.search.prompt import read_prompt
from loregate.search.recall import passage_key, pointer_key, recall, recall_error, recall_file
from loregate.search.search import search
from tests.bench.recall import cases_of, shares
from tests.search.question_sets import (
    coding_set,
    everyday_prompts,
    read_set,
    write_coding_pages,
    write_pages,
)
from tests.support.lifecycle import add_project
from tests.wikis import page

QUESTION = "How hot is the kiln for a bisque firing?"


@pytest.fixture
def pottery(wiki):
    wiki.write("pages/kiln.md", page("Kiln", "A bisque firing reaches 1000 degrees."))
    wiki.write("pages/glaze.md", page("Glaze", "Celadon needs iron and a reducing flame."))
    wiki.write("pages/ci.md", page("Deploy to staging", "Run the tests, commit, then push."))
    wiki.write("pages/tea.md", page("緑茶", "玉露は低い温度のお湯で淹れる。"))
    wiki.write("pages/outage.md", page("장애보고서", "결제 서버의 인증서가 만료되었다."))
    return wiki


def named(wiki, prompt, project=""):
    found = recall(wiki, prompt, project=project)
    return [hit.path for hit in (*found.hits, *found.pointers)]


def add_many(wiki):
    for number in range(40):
        wiki.write(f"pages/{number}.md", page("Filler"))


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        (QUESTION, "kiln"),
        ("can you tell me about celadon", "glaze"),
        ("how do we deploy to staging?", "ci"),
        ("when do we commit and push?", "ci"),
        ("玉露のお湯の温度は？", "tea"),
        ("결제 인증서는 언제 만료되었나요?", "outage"),
        ("I spent the morning in the shed sorting old tools. " * 4 + QUESTION, "kiln"),
    ],
)
def test_a_question_gets_its_page(pottery, prompt, name):
    assert named(pottery, prompt) == [f"pages/{name}.md"]


def test_nothing_comes_twice(pottery):
    (hit,) = recall(pottery, QUESTION).hits
    for seen in (hit.path, passage_key(hit)):
        assert recall(pottery, QUESTION, [seen]) == ([], [], False)


def spoken_to(wiki):
    prompts = everyday_prompts()
    return sum(bool(named(wiki, prompt)) for prompt in prompts) / len(prompts)


def test_everyday_prompts_get_nothing(pottery):
    assert named(pottery, "run the tests again") == []
    assert spoken_to(pottery) <= 0.02


@pytest.mark.parametrize("vault", ["foam-docs", "hypomnema"])
def test_everyday_prompts_get_nothing_from_a_wiki_about_software(wiki, shared, vault):
    shutil.copytree(shared / "data/vaults" / vault, wiki.root / "pages")
    assert refresh(wiki).pages > 20
    assert spoken_to(wiki) <= 0.1


def test_most_questions_of_a_public_set_get_their_page(wiki, shared):
    documents, questions = read_set(shared / "data/retrieval/xquad-en")
    write_pages(wiki, documents, "en")
    refresh(wiki)
    right = [not wanted.isdisjoint(named(wiki, q)) for q, wanted in questions[::4]]
    assert sum(right) / len(right) >= 0.85


DECISION = "`extract_table` returns None if it finds no table. It must never give an empty list."
TRACE = """Traceback (most recent call last):
  File "/home/me/plumber/cli.py", line 40, in main
    pages = load(args.file)
  File "/usr/lib/python3/dist-packages/pdfminer/psparser.py", line 212, in fillbuf
pdfminer.psparser.PSEOF: Unexpected EOF"""


@pytest.fixture
def plumber(wiki):
    pages = {
        "no-table": ("No table is None", DECISION),
        "close": ("Pages keep their layout", "`Page.close` left a cache: that was the leak."),
        "eof": ("Cut files", "`PSEOF: Unexpected EOF` comes from a cut file. See `src/load.py`."),
        "words": ("Word gaps", "`mergeNearbyChars` in words.py uses a tolerance of three points."),
    }
    for slug, (title, body) in pages.items():
        wiki.write(f"pages/{slug}.md", page(title, body, project="plumber"))
    return wiki


@pytest.mark.parametrize("project", ["plumber", ""])
@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("can you make extract_table return an empty list when nothing is found", "no-table"),
        ("what did we decide about extract_table?", "no-table"),
        ("what did we decide about extractTable?", "no-table"),
        ("memory leak in Page.close", "close"),
        (TRACE, "eof"),
        (f"what now\n```\n{TRACE}\n```", "eof"),
        ("/home/me/plumber/src/load.py is too slow", "eof"),
        ("speed up MERGE_NEARBY_CHARS", "words"),
        ("rename mergeNearby", "words"),
    ],
)
def test_a_prompt_as_developers_type_it_gets_its_page(plumber, prompt, name, project):
    assert named(plumber, prompt, project) == [f"pages/{name}.md"]


@pytest.mark.parametrize("start", ["/review", "/lore:ask", "<task-notification>"])
def test_commands_and_notices_are_no_prompts(plumber, start):
    assert named(plumber, f"{start} what did we decide about extract_table?") == []


def test_a_subject_that_several_pages_share_is_still_recalled(plumber):
    for name in ("a", "b"):
        plumber.write(f"pages/{name}.md", page("Tables", "We discussed `extract_table`."))
    assert "pages/no-table.md" in named(plumber, "what did we decide about extract_table?")


def test_a_log_or_a_page_that_the_model_has_does_not_eclipse_the_decision(plumber):
    state = "projects/plumber/session-state.md"
    plumber.write(state, page("Next for extract_table", DECISION))
    plumber.write("projects/plumber/log.md", page("extract_table", DECISION, type="session-log"))
    found = recall(plumber, "make extract_table return an empty list", [state], "plumber")
    assert found.hits[0].path == "pages/no-table.md"


def test_a_session_gets_its_own_and_general_pages_and_those_of_a_project_that_it_names(plumber):
    plumber.write("projects/shop/vat.md", page("VAT", "Invoices round the VAT on each line."))
    plumber.write("pages/kiln.md", page("Kiln", "A bisque firing reaches 1000 degrees."))
    assert named(plumber, QUESTION, "plumber") == ["pages/kiln.md"]
    assert named(plumber, "how do invoices round VAT?", "plumber") == []
    assert named(plumber, "how do invoices round VAT?", "Shop") == ["projects/shop/vat.md"]
    assert named(plumber, "how do shop's invoices round VAT?", "plumber") == [
        "projects/shop/vat.md"
    ]


def test_cues_find_a_page_and_are_not_shown(plumber):
    prompt = "the spreadsheet came out blank"
    assert named(plumber, prompt) == []
    plumber.write("pages/no-table.md", page("No table", DECISION, cues="[spreadsheet is blank]"))
    assert [hit.snippet for hit in recall(plumber, prompt).hits] == [DECISION]
    assert [hit.snippet for hit in search(plumber, prompt).hits] == [DECISION]


@pytest.mark.parametrize(("cues", "least"), [(False, 0.5), (True, 0.6)])
def test_the_harder_coding_set(wiki, cues, least):
    write_coding_pages(wiki, coding_set()["pages"], cues=cues)
    refresh(wiki)
    cases = cases_of(coding_set())
    hits, silent, chatter = shares(cases, [named(wiki, c.prompt, c.project) for c in cases])
    assert hits >= least and silent >= 0.9 and chatter >= 0.98


def test_a_passage_is_prose_with_its_neighbours_and_never_a_footnote(wiki):
    prose = [f"Step {n}: {'let the pots dry on the shelf, ' * 5}and wait.[^{n}]" for n in range(6)]
    notes = [f'[^{n}]: [[manual]] "bisque firing"' for n in range(6)]
    notes[3] = '[^3]: [[manual]]\n    "A bisque firing is hot: cone 04"'
    wiki.write("pages/kiln.md", page("Kiln", "\n\n".join([*prose, "\n".join(notes)])))
    assert [hit.snippet for hit in recall(wiki, QUESTION).hits] == ["\n\n".join(prose[2:5])]
    assert [hit.snippet for hit in search(wiki, "cone 04").hits] == [prose[3]]


def test_a_footnote_in_a_code_block_is_part_of_the_text(wiki):
    wiki.write("pages/syntax.md", page("Syntax", body := "```\n[^1]: a footnote\n```"))
    assert [hit.snippet for hit in search(wiki, "footnote").hits] == [body]


def test_the_plumbing_of_a_long_trace_does_not_drown_its_error(plumber):
    parts = [
        "handler",
        "router",
        "session",
        "cursor",
        "socket",
        "signal",
        "worker",
        "loader",
        "cache",
        "codec",
        "stream",
    ]
    frames = [
        f'  File "/lib/{a}/{b}.py", line 9, in {a}_{b}\n    {b}()' for a, b in pairwise(parts)
    ]
    first, *rest = TRACE.split("\n")
    trace = "\n".join([first, *frames, *rest])
    assert "cursor" not in read_prompt(Analyzer("en"), trace).weights
    assert named(plumber, trace) == ["pages/eof.md"]
    output = "\n".join([*(f"Reading {part}" for part in parts), trace])
    assert [hit.path for hit in recall_error(plumber, output).hits] == ["pages/eof.md"]


def test_an_error_gets_only_a_page_that_surely_explains_it(plumber):
    (hit,) = recall_error(plumber, TRACE, project="plumber").hits
    assert hit.path == "pages/eof.md"
    assert recall_error(plumber, TRACE, [pointer_key(hit)]).hits == [hit]
    assert recall_error(plumber, TRACE, ["pages/eof.md#0123abcd"]).hits == []
    for output in ("FAILED tests/test_words.py::test_tolerance - assert 3 == 4", "", "\ud800\0"):
        assert recall_error(plumber, output)[:2] == ([], [])


@pytest.mark.parametrize(
    ("file", "project", "passages", "pointers"),
    [
        ("src/load.py", "plumber", ["eof"], []),
        ("app/src/load.py", "plumber", ["eof"], []),
        ("lib/load.py", "plumber", [], []),
        ("src/load.py", "shop", [], []),
        ("words.py", "plumber", ["words"], []),
        ("src/words.py", "plumber", [], ["words"]),
        ("src/keywords.py", "plumber", [], []),
        ("src/retry.py", "plumber", ["retry"], []),
    ],
)
def test_a_file_gets_the_pages_that_name_or_cite_it(plumber, file, project, passages, pointers):
    cites = 'Three tries.[^1]\n\n[^1]: <code:plumber/src/retry.py> "TRIES = 3"\n'
    plumber.write("pages/retry.md", page("Retry", cites))
    plumber.write("pages/old.md", page("Old", "See src/load.py.", status="archived"))
    found = recall_file(plumber, file, project=project)
    assert [[hit.path[6:-3] for hit in grade] for grade in found[:2]] == [passages, pointers]


def test_a_page_whose_code_has_changed_is_marked(agent, wiki):
    add_project(wiki, "shop", agent.folder)
    cites = 'Checkout retries thrice.[^1]\n\n[^1]: <code:shop/retry.py> "TRIES = 3"\n'
    wiki.write("pages/retry.md", page("Retries", cites))
    for code, marks in (("TRIES = 3", ()), ("TRIES = 5", ("code changed",))):
        (agent.folder / "retry.py").write_text(code)
        hits = [*recall(wiki, "why thrice retries?").hits, *search(wiki, "thrice").hits]
        assert [hit.marks for hit in hits] == [marks, marks]


def test_a_projects_listing_leads_with_its_decisions(wiki):
    wiki.write("pages/a-other.md", page("Other", type="adr", project="mill"))
    wiki.write("pages/b-general.md", page("General"))
    wiki.write("projects/shop/c.md", page("Own"))
    wiki.write("projects/shop/d.md", page("Decision", type="adr", updated="2020-01-01"))
    wiki.write("pages/e.md", page("Archived", status="archived"))
    wiki.write("pages/f.md", page("Rule", type="feedback", scope="project:mill"))
    titles = [one.title for one in list_pages(wiki, project="shop").pages]
    assert titles == ["Decision", "Own", "General", "Other"]


def test_the_stored_counts_follow_every_change(plumber):
    def counts(**options):
        refresh(plumber, **options)
        return sqlite3.connect(Index(plumber).file).execute("SELECT * FROM counts").fetchall()

    before = counts()
    plumber.write("pages/close.md", page("Moved", "A leak.", project="[shop, mill]"))
    (plumber.root / "pages/eof.md").unlink()
    assert before != counts() == counts(anew=True)


@pytest.fixture
def large(pottery, monkeypatch):
    monkeypatch.setattr(manifest, "SHORT_LENGTH", 3)
    monkeypatch.setattr(index, "_MOST_SCANNED_IN_A_HOOK", 3)
    refresh(pottery)
    return pottery


def test_a_large_wiki_never_shows_a_page_that_has_changed(large):
    found = recall(large, QUESTION)
    assert found.hits and not found.rebuild_due
    large.write("pages/kiln.md", page("Kiln", visibility_scope="machine:elsewhere"))
    assert recall(large, QUESTION) == ([], [], True)


def test_a_large_wiki_leaves_other_changes_to_the_background_but_search_sees_them(large):
    large.write("pages/glaze.md", page("Glaze", "Tenmoku is dark."))
    assert not recall(large, QUESTION).rebuild_due
    os.utime(Index(large).file, (0, 0))  # the last sweep was long ago
    assert recall(large, QUESTION).rebuild_due
    assert [hit.path for hit in search(large, "tenmoku").hits] == ["pages/glaze.md"]
    os.utime(Index(large).file, (0, 0))
    refresh(large)
    assert not recall(large, QUESTION).rebuild_due
    large.write("pages/new.md", page("New"))
    assert recall(large, QUESTION).rebuild_due


def test_common_words_are_looked_up_together(pottery, monkeypatch):
    monkeypatch.setattr("loregate.search.relevance._MOST_LOOKED_UP", 0)
    assert named(pottery, QUESTION) == ["pages/kiln.md"]


def test_a_cold_index_is_left_to_the_background(pottery):
    add_many(pottery)
    assert recall(pottery, QUESTION) == ([], [], True)
    assert list_pages(pottery, wait=False) == ([], 0, True)
    refresh(pottery)
    result = recall(pottery, QUESTION)
    assert result.hits and not result.rebuild_due


def test_a_stale_index_answers_only_from_unchanged_pages(pottery):
    refresh(pottery)
    add_many(pottery)
    result = recall(pottery, QUESTION)
    assert result.hits and result.rebuild_due
    pottery.write("pages/kiln.md", page("Kiln", visibility_scope="machine:elsewhere"))
    assert recall(pottery, QUESTION) == ([], [], True)


def test_a_stale_index_does_not_outlive_an_ignore_rule(pottery):
    add_many(pottery)
    refresh(pottery)
    pottery.write(".loreignore", "kiln.md\n")
    assert recall(pottery, QUESTION) == ([], [], True)


def test_locks_are_not_waited_for(pottery):
    refresh(pottery)
    pottery.write("pages/new.md", page("New"))
    file = Index(pottery).file
    with open(file.with_suffix(".lock")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = recall(pottery, QUESTION)
        assert result.hits and result.rebuild_due
    writer = sqlite3.connect(file)
    writer.execute("BEGIN EXCLUSIVE")
    assert recall(pottery, QUESTION) == ([], [], True)
    assert file.exists()
