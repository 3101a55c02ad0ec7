"""What a prompt recalls: the right passage when sure, and otherwise nothing, without waiting."""

import fcntl
import shutil
import sqlite3

import pytest

from loregate.search.hits import list_pages, refresh
from loregate.search.index import Index
from loregate.search.recall import passage_key, recall
from tests.search.question_sets import everyday_prompts, read_set, write_pages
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
    assert [hit.path for hit in recall(pottery, prompt).hits] == [f"pages/{name}.md"]


def test_nothing_comes_twice_and_that_is_no_miss(pottery):
    (hit,) = recall(pottery, QUESTION).hits
    for seen in (hit.path, passage_key(hit)):
        assert recall(pottery, QUESTION, [seen]) == ([], False, [], False)


def test_a_missed_question_names_the_closest_pages(pottery):
    for question in ("Which supplier sells cheap cobalt and iron?", "what is celadonn?"):
        result = recall(pottery, question)
        assert (result.hits, result.missed) == ([], True)
        assert [near.path for near in result.closest] == ["pages/glaze.md"]


def test_an_instruction_needs_more_than_a_commonplace(pottery):
    prompt = "wedge the stoneware clay"
    pottery.write("pages/0.md", page("Monday", "Wedged stoneware clay."))
    assert len(recall(pottery, prompt).hits) == 1
    for number in range(1, 5):
        pottery.write(f"pages/{number}.md", page("Another day", "Wedged stoneware clay."))
    assert recall(pottery, prompt).hits == []
    pottery.write("pages/stoneware.md", page("Stoneware", "Wedge this clay well."))
    assert [hit.path for hit in recall(pottery, prompt).hits] == ["pages/stoneware.md"]


def spoken_to(wiki):
    results = [recall(wiki, prompt) for prompt in everyday_prompts()]
    return sum(bool(result.hits or result.closest) for result in results) / len(results)


def test_everyday_prompts_get_nothing(pottery):
    assert recall(pottery, "run the tests again") == ([], False, [], False)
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
    right = [any(h.path in wanted for h in recall(wiki, q).hits) for q, wanted in questions[::4]]
    assert sum(right) / len(right) >= 0.85


def test_a_cold_index_is_left_to_the_background(pottery):
    add_many(pottery)
    assert recall(pottery, QUESTION) == ([], False, [], True)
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
    assert recall(pottery, QUESTION) == ([], False, [], True)


def test_a_stale_index_does_not_outlive_an_ignore_rule(pottery):
    add_many(pottery)
    refresh(pottery)
    pottery.write(".loreignore", "kiln.md\n")
    assert recall(pottery, QUESTION) == ([], False, [], True)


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
    assert recall(pottery, QUESTION) == ([], False, [], True)
    assert file.exists()
