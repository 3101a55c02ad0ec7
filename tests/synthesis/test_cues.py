"""Cues and `project`, from ingest and from `lore repair --deep`."""

import pytest

from loregate.upkeep.review import waiting
from tests.support.ingest import entry, writing
from tests.support.models import Raw
from tests.wikis import page
from vault.snapshot import working_tree

SUMMARY, KILN, GLAZE = "pages/firing-guide-summary.md", "pages/kiln.md", "pages/glaze.md"
NEW_PAGE = entry("It matures.[^c1]", title="Glaze")
UPDATE = entry("Wait.[^c2]", path=KILN)


def field(wiki, path, key):
    return working_tree(wiki).fields(path).get(key)


@pytest.fixture
def kiln(wiki):
    wiki.write(KILN, page("Kiln", "An oven.\n", cues="[my own]"))
    wiki.commit()


def test_ingest_keeps_the_cues_as_plain_words(wiki, lore, writer, guide, kiln):
    cues = ["pots: [[cracked]]\nagain", "", "too hot", "too hot"]
    answer = writing({**NEW_PAGE, "cues": cues}, {**UPDATE, "cues": ["open it early"]})
    writer.on("write", {**answer, "cues": list("abcdefg")})
    assert lore("ingest", guide).code == 0
    assert field(wiki, SUMMARY, "cues") == list("abcde")
    assert field(wiki, GLAZE, "cues") == ["pots: cracked again", "too hot"]
    assert field(wiki, KILN, "cues") == ["my own", "open it early"]
    assert field(wiki, SUMMARY, "project") is None
    asked = writer.asked[-1]
    assert "hurried" in asked.instructions
    strict = asked.body["response_format"]["json_schema"]["schema"]
    assert "cues" in strict["required"]
    assert "cues" in strict["properties"]["pages"]["items"]["required"]


@pytest.mark.parametrize("drafted_first", [False, True])
def test_only_new_pages_go_to_the_project_that_ingest_runs_in(
    wiki, lore, writer, guide, kiln, shop, monkeypatch, drafted_first
):
    writer.on("write", writing(NEW_PAGE, UPDATE))
    monkeypatch.chdir(shop.root / "src")
    result = lore("ingest", "--wiki", wiki.root, *["--no-model"][:drafted_first], guide)
    assert (result.code, "the project shop" in result.out) == (0, True)
    if drafted_first:
        monkeypatch.chdir(wiki.root)
        assert lore("ingest").code == 0
    projects = [field(wiki, path, "project") for path in (SUMMARY, GLAZE, KILN)]
    assert projects == ["shop", "shop", None]


def test_the_inbox_belongs_to_no_project(wiki, lore, writer, guide, shop, monkeypatch):
    wiki.write("inbox/guide.md", guide.read_text())
    monkeypatch.chdir(shop.root)
    assert lore("ingest", "--wiki", wiki.root).code == 0
    assert field(wiki, SUMMARY, "project") is None


def test_a_model_cannot_hide_markup_behind_a_citation_of_code(wiki, lore, writer, guide):
    writer.on("write", writing(summary="Fire.[^c1] <code:a/b.py> '<img src=x>'"))
    assert lore("ingest", guide).code == 0
    assert "&lt;code:a/b.py> '\\<img" in wiki.read(SUMMARY)


@pytest.fixture
def uncued(wiki, model):
    for number in range(25):
        wiki.write(f"pages/p{number:02}.md", page(f"P{number}", f"Word{number}.\n"))
    wiki.write("pages/has.md", page("Has", "One.\n", cues="[mine]"))
    wiki.write("pages/none.md", page("None", "Two.\n", cues="[]"))
    wiki.write("pages/old.md", page("Old", "Three.\n", status="archived"))
    wiki.write("pages/private.md", page("Private", "Four.\n", visibility_scope="machine:other"))
    wiki.commit()
    model.on("audit", {"contradictions": [], "gaps": [], "filled": [], "links": []})

    def answer(material):
        paths = [*(each["path"] for each in material["pages"]), "pages/has.md", "../x.md"]
        return {"pages": [{"path": path, "cues": [f"about {path}"]} for path in paths]}

    model.on("cues", answer)


def asked_about(model):
    return [[each["path"] for each in it["pages"]] for it in model.materials("cues")]


def test_repair_proposes_cues_for_many_pages_at_once(wiki, lore, model, uncued):
    before = wiki.read("pages/p00.md")
    assert lore("repair", "--deep", "--dry-run").code == 0 and not waiting(wiki)
    assert "Cues for up to 20 pages" in lore("repair", "--deep").out
    assert wiki.read("pages/p00.md") == before
    first, second = asked_about(model)
    assert first + second == [f"pages/p{number:02}.md" for number in range(25)]
    accepted, rejected = (item for item in waiting(wiki) if item.origin == "cues")
    assert (accepted.files, rejected.files) == (first, second)

    assert lore("review", "reject", rejected.id).code == 0
    wiki.write("pages/p30.md", page("Later", "Five.\n"))
    lore("repair", "--deep")
    assert asked_about(model)[2:] == [["pages/p30.md"]]

    assert lore("review", "accept", accepted.id).code == 0
    assert field(wiki, "pages/p00.md", "cues") == ["about pages/p00.md"]
    assert field(wiki, "pages/has.md", "cues") == ["mine"]


def test_the_next_repair_goes_on_with_the_cues(wiki, lore, model, uncued):
    wiki.configure("deep_questions = 1")
    assert "not yet written, from this one on: 5" in lore("repair", "--deep").err
    lore("repair", "--deep")
    assert list(map(len, asked_about(model))) == [20, 5]


@pytest.mark.parametrize("reply", [{"pages": []}, Raw(400)])
def test_a_failed_question_for_cues_is_reported(wiki, lore, model, uncued, reply):
    model.on("cues", reply)
    result = lore("repair", "--deep")
    assert "Nothing was proposed" in result.err
    assert not [item for item in waiting(wiki) if item.origin == "cues"]


def test_a_merge_joins_the_cues(wiki, lore, kiln):
    wiki.write(GLAZE, page("Glaze", "Glass.\n", cues="[kiln]"))
    assert lore("merge", GLAZE, KILN).code == 0
    assert field(wiki, KILN, "cues") == ["my own", "kiln"]
