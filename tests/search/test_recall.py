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
