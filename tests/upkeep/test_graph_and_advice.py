import random
import shlex

import pytest

from loregate.gate.lint import lint
from tests.bench.harness import VOCABULARY
from tests.support.yaml import load_yaml
from tests.wikis import REPOSITORY, page
from vault.dates import today


@pytest.fixture
def web(cited):
    relations = {"related": "[b]", "supersedes": '["[[c]]"]', "contradicts": '["[[drying]]"]'}
    cited.write("pages/a.md", page("'A \"x\" <b>'", "[[b]] [[b]] `[[d]]` [[a]]\n", **relations))
    cited.write("pages/b.md", page("B", "| x |\n|---|\n| [[c\\|see]] |\n\n[[Glaze]] [[hid]]\n"))
    cited.write("pages/c.md", page("C", "[[glaze]]\n"))
    cited.write("pages/d.md", page("D"))
    cited.write("pages/hid.md", page("Hid", "[[d]]\n", visibility_scope="machine:elsewhere"))
    cited.write("log.md", "- [[d]]\n")
    cited.write("projects/p/session-log/1.md", page(body="[[d]]\n"))
    return cited


def advice(wiki, rule):
    return [finding for finding in lint(wiki) if finding.rule == rule]


def test_edges(web, lore):
    edges = lore("graph", "--json").json["edges"]
    assert sorted((e["source"][6:-3], e["kind"], e["target"]) for e in edges) == [
        ("a", "contradicts", "pages/drying.md"),
        ("a", "links_to", "pages/b.md"),
        ("a", "related", "pages/b.md"),
        ("a", "supersedes", "pages/c.md"),
        ("b", "links_to", "pages/c.md"),
        ("drying", "cites", "sources/clay.pdf"),
        ("drying", "links_to", "pages/summary.md"),
        ("summary", "cites", "sources/clay.pdf"),
    ]


def test_views(web, lore):
    def listed(*args):
        return [line.split()[0][6:-3] for line in lore("graph", *args).out.splitlines()]

    assert listed("backlinks", "c") == ["a", "b"]
    assert listed("backlinks", "sources/clay.pdf.md") == ["drying", "summary"]
    assert listed("neighbours", "b", "--depth", "2") == ["a", "c", "drying"]
    assert listed("hubs", "--limit", "1") == ["c"]
    assert listed("orphans") == ["a", "d"]
    assert lore("graph", "backlinks", "hid").code == 1 and lore("graph", "backlinks").code == 2


def test_drawings_keep_titles_as_text(web, lore):
    mermaid = lore("graph", "backlinks", "c", "--format", "mermaid").out
    assert 'n1["A #34;x#34; #60;b#62;"]' in mermaid and "n1 -->|supersedes| n0" in mermaid
    dot = lore("graph", "--format", "dot").out
    assert '"pages/a.md" [label="A \\"x\\" <b>"];' in dot and '"pages/b.md" -> "pages/c.md";' in dot


def test_stats(web, lore):
    found = lore("stats", "--json").json
    assert [found[key] for key in ("sources", "links", "orphans", "wanted")] == [1, 8, 2, 1]
    assert found["types"] == {"concept": 6, "source-summary": 1}
    assert "lore graph orphans" in lore("stats").out


def test_a_new_wiki_has_no_advice(real_wiki):
    assert lint(real_wiki) == []


def test_orphans_and_wanted_pages(web, lore):
    assert [finding.path for finding in advice(web, "orphan")] == ["pages/a.md", "pages/d.md"]
    (wanted,) = advice(web, "wanted-page")
    assert lore(*shlex.split(wanted.hint.partition(": lore ")[2])).code == 0
    assert advice(web, "wanted-page") == []


def test_pages_that_share_a_source(cited):
    assert advice(cited, "missing-cross-reference") == []
    cited.write("pages/alone.md", page(body="[[sources/clay.pdf]]\n"))
    assert [each.path for each in advice(cited, "missing-cross-reference")] == ["pages/alone.md"]


@pytest.mark.parametrize(("words", "gap"), [(VOCABULARY, " "), (range(0x4E00, 0x5E00), "")])
def test_near_duplicates(wiki, words, gap):
    words = [word if gap else chr(word) for word in words]
    shared = gap.join(words[:60])
    for number in range(20):
        text = random.Random(number).choices(words, k=150)
        wiki.write(f"pages/p{number}.md", page(body=f"{shared}\n\n{gap.join(text)}\n"))
    text[40] = text[90] = words[0]
    wiki.write("pages/p-copy.md", page(body=f"{shared}\r\n\r\n{gap.join(text)}").encode("utf-16"))
    (found,) = advice(wiki, "near-duplicate")
    assert found.path == "pages/p-copy.md" and "pages/p19.md" in found.message


def test_a_long_hot_file_and_an_old_design_history(wiki, lore):
    wiki.write("hot.md", "x" * 4001)
    wiki.write("projects/p/design-history.md", page(updated="5 Jan 2026"))
    wiki.write("projects/p/session-log/2026-02-01-a.md", page())
    assert [finding.rule for finding in lint(wiki)] == ["hot-too-long", "stale-design-history"]
    assert lore("lint").code == 0
    wiki.write("projects/p/design-history.md", page(body="## 2026-02-01\n"))
    assert advice(wiki, "stale-design-history") == []


def test_verify_lists_what_is_due_and_records_a_check(wiki, lore):
    wiki.write("pages/a.md", page(verify_by="Still v2?", verify_by_date="2020/01/05", stale="Old"))
    wiki.write("pages/b.md", page(verify_by_date=today()))
    assert "Due since 2020-01-05: Still v2?" in lore("verify").out
    assert {each["path"] for each in lore("verify", "--json").json["findings"]} == {"pages/a.md"}
    assert lore("verify", "a", "--next", "2001-01-01").code == 2
    assert lore("verify", "a", "--next", "2999-01-01", "--note", "Read the docs").code == 0
    fields = {"verify_by": "Still v2?", "verify_by_date": "2999-01-01", "last_verified_at": today()}
    assert wiki.read("pages/a.md") == page(**fields)
    assert "verify: [[pages/a]] Read the docs" in wiki.read("log.md")


def test_the_dashboard_has_its_views():
    views = load_yaml((REPOSITORY / "template/dashboard.base").read_text())["views"]
    names = ["Recent", "Projects", "Ingests", "Orphans", "Stale", "Rules"]
    assert [view["name"] for view in views] == names
