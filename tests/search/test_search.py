"""What `lore search` finds, and in which order."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.search.search import search
from tests.wikis import page

FILLER = "Clay dries slowly on the shelf by the window, and is turned each morning. " * 4


def paths(result):
    return [hit["path"] for hit in result.json["hits"]]


def test_names_outrank_labels_which_outrank_the_body(wiki, lore):
    wiki.write("pages/a.md", page("One", f"{FILLER} celadon"))
    wiki.write("pages/b.md", page("Two", FILLER, tags="[celadon]"))
    wiki.write("pages/c.md", page("Three", FILLER, aliases="[Celadon]"))
    wiki.write("pages/d.md", page("Four", FILLER))
    assert paths(lore("search", "celadon", "--json")) == ["pages/c.md", "pages/b.md", "pages/a.md"]
    assert paths(lore("search", "celadon", "--json", "--limit", 1)) == ["pages/c.md"]


def test_a_hit_shows_its_best_passage(wiki, lore):
    wiki.write("pages/a.md", page("Kiln", f"{FILLER}\n\n## Cones\n\nCone six bends.\n\n# End\n"))
    (hit,) = lore("search", "bending", "cone", "--json").json["hits"]
    assert (hit["title"], hit["snippet"]) == ("Kiln", "## Cones\nCone six bends.")
    assert lore("search", "cone").out == "pages/a.md  Kiln\n  ## Cones Cone six bends.\n"


def test_slugs_and_properties_are_searched(wiki, lore):
    wiki.write("pages/ash-glaze.md", page("Recipe", author="Hamada"))
    assert paths(lore("search", "ash-glaze", "--json")) == ["pages/ash-glaze.md"]
    assert lore("search", "hamada", "--json").json["hits"][0]["snippet"] == "author: Hamada"


def test_a_query_is_plain_words(wiki, lore):
    wiki.write("pages/a.md", page("Fern", "Feed and water it for the neighbour."))
    for query in ("why NOT water/feed the neighbour's fern", 'fern" OR (', "body:fern*", "^fern"):
        assert paths(lore("search", query, "--json")) == ["pages/a.md"]


def test_no_text_breaks_a_query(wiki):
    wiki.write("pages/a.md", page("Fern"))

    @given(st.text(st.characters(), max_size=30))
    def check(text):
        assert [hit.path for hit in search(wiki, f"fern {text}").hits] == ["pages/a.md"]

    check()


@pytest.mark.parametrize("argv", [[" "], ["x" * 2001], ["a", "--sources", "--tag", "b"]])
def test_misuse_never_looks_like_no_results(wiki, lore, argv):
    result = lore("search", *argv)
    assert (result.code, result.out) == (2, "")


def test_filters(wiki, lore):
    wiki.write("pages/a.md", page("Kiln", type="playbook", tags="[Fire/Gas]"))
    wiki.write("projects/shed/b.md", page("Kiln", tags="[firewood]"))
    wiki.write("pages/c.md", page("Kiln", scope="project:shed"))

    def found(*flags):
        return sorted(paths(lore("search", "kiln", "--json", *flags)))

    assert found("--type", "Playbook") == found("--tag", "#fire") == ["pages/a.md"]
    assert found("--project", "shed") == ["pages/c.md", "projects/shed/b.md"]
    assert found("--project", "shed", "--tag", "firewood") == ["projects/shed/b.md"]
    assert found("--tag", "%") == []
    wiki.write("pages/c.md", page("Kiln", "Loaded. #raku/pit, not `#salt`"))
    assert (found("--tag", "raku"), found("--tag", "salt")) == (["pages/c.md"], [])


def test_pages_out_of_date_are_marked_and_ranked_lower(wiki, lore):
    wiki.write("pages/a.md", page("Kiln"))
    wiki.write("pages/b.md", page("Kiln", status="Archived"))
    wiki.write("pages/c.md", page("Kiln", verify_by_date="2020/01/05"))
    wiki.write("pages/d.md", page("Kiln", verify_by_date="2999-01-05", supersedes='["[[a]]"]'))

    def marks():
        return [(hit.path[6], *hit.marks) for hit in search(wiki, "kiln").hits]

    assert marks() == [("d",), ("c", "overdue"), ("b", "archived"), ("a", "superseded")]
    (wiki.root / "pages/d.md").unlink()
    assert marks()[0] == ("a",)


def test_a_miss_names_the_closest_pages(wiki, lore):
    wiki.write("pages/a.md", page("Porcelain"))
    wiki.write("pages/b.md", page("数据"))
    assert "The closest:\n  pages/a.md  Porcelain" in lore("search", "procelain").out
    miss = lore("search", "数字", "--json").json
    assert (miss["hits"], miss["closest"][0]["path"]) == ([], "pages/b.md")
    assert lore("search", "zebra", "--json").json["closest"] == []


def test_sources_are_searched_apart_and_keep_their_page(wiki, lore):
    wiki.write("sources/book.pdf", b"%PDF")
    wiki.write("sources/book.pdf.md", f"<!-- page 1 -->\n{FILLER}\n<!-- page 7 -->\nRaku cracks.\n")
    assert paths(lore("search", "raku", "--json")) == []
    (hit,) = lore("search", "raku", "--sources", "--json").json["hits"]
    assert (hit["path"], hit["page"], hit["snippet"]) == ("sources/book.pdf.md", 7, "Raku cracks.")
    wiki.write(".loreignore", "book.pdf\n")
    assert paths(lore("search", "raku", "--sources", "--json")) == []


def test_a_source_is_indexed_once_when_its_text_appears(wiki, lore):
    wiki.write("sources/plan.txt", "Raku")
    assert paths(lore("search", "raku", "--sources", "--json")) == ["sources/plan.txt"]
    wiki.write("sources/plan.txt.md", "Raku")
    assert paths(lore("search", "raku", "--sources", "--json")) == ["sources/plan.txt.md"]


def test_expand_adds_neighbours_and_says_why(wiki):
    wiki.write("pages/raku.md", page("Raku", "See [[tongs]], [[private]] and `[[apart]]`."))
    wiki.write("pages/tongs.md", page("Tongs"))
    wiki.write("pages/apart.md", page("Apart"))
    wiki.write("pages/private.md", page("Private", visibility_scope="machine:elsewhere"))
    wiki.write("pages/glove.md", page("Glove", "With [these](tongs.md).", type="tip"))
    hits = search(wiki, "tongs", limit=1, expand=True).hits
    assert {hit.path: hit.why for hit in hits[1:]} == {
        "pages/raku.md": "links to pages/tongs.md",
        "pages/glove.md": "links to pages/tongs.md",
    }
    first, *added = search(wiki, "raku", expand=True).hits
    assert [(hit.path, hit.why) for hit in added] == [
        ("pages/tongs.md", "linked from pages/raku.md")
    ]
    assert added[0].score < first.score
    assert len(search(wiki, "tongs", limit=1, type="concept", expand=True).hits) == 2


def test_feedback_finds_a_page_on_the_topic_of_a_long_question(wiki):
    asked = ["smoke", "sawdust", "tongs", "crackle", "quench", "reduction"]
    for word in asked:
        wiki.write(f"pages/{len(word)}{word[0]}.md", page("Firing", f"{word} raku pottery"))
    wiki.write("pages/on-topic.md", page("Notes", "raku pottery"))
    wiki.write("pages/off-topic.md", page("Other", "bread flour"))
    found = [hit.path for hit in search(wiki, " ".join(asked)).hits]
    assert "pages/on-topic.md" in found and "pages/off-topic.md" not in found
    assert len(search(wiki, "smoke sawdust tongs").hits) == 3


@pytest.mark.parametrize(
    ("query", "best"),
    [("clay celadon", 7), ("clay window shelf morning", 9), ("clay glaze", 12), ("glaze raku", 30)],
)
def test_a_large_wiki_scores_fewer_pages_and_finds_the_same(wiki, monkeypatch, query, best):
    titles = {7: "Celadon", 9: "Clay window shelf morning", 12: "Glaze", 30: "Raku"}
    for number in range(70):
        body = FILLER + "glaze " * (number % 3 == 0) + "raku " * (number % 10 == 0)
        wiki.write(f"pages/{number}.md", page(titles.get(number, "Note"), body))
    monkeypatch.setattr("loregate.search.ranking._MOST_SCORED", 10)
    hits = search(wiki, query, limit=2).hits
    assert (len(hits), hits[0].path) == (2, f"pages/{best}.md")


def test_a_repeated_word_counts_for_more(wiki):
    wiki.write("pages/a.md", page("One", "celadon"))
    wiki.write("pages/b.md", page("Two", "tenmoku"))
    assert search(wiki, "tenmoku celadon tenmoku").hits[0].path == "pages/b.md"
    assert search(wiki, "celadon tenmoku celadon").hits[0].path == "pages/a.md"


@pytest.mark.parametrize("written", ["stageFrame", "stage_frame", "STAGE_FRAME", "StageFrame"])
def test_an_identifier_is_found_in_any_style_and_by_its_parts(wiki, written):
    wiki.write("pages/a.md", page("One", f"Call `{written}()` first."))
    for query in ("stageFrame", "stage_frame", "stage-frame", "stageframe", "frame"):
        assert [hit.path for hit in search(wiki, query).hits] == ["pages/a.md"]
