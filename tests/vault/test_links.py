import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.wikis import page
from vault.links.resolver import Resolver, link_name
from vault.pages.parser import parse_page

KILN = page(body="## Firing `cone` 6\n\nSlowly. ^a1\n\nCooling\n-------\n")


def targets(body):
    return [link.target for link in parse_page(page(body=body).encode()).links]


def link_findings(lore):
    findings = lore("lint", "--json").json["findings"]
    kept = (each for each in findings if each["rule"] in ("broken-link", "table-bar"))
    return [(each["line"], each["rule"], each["severity"]) for each in kept]


@pytest.mark.parametrize(
    "body",
    [
        *("`[[x]]`", "``a ` [[x]]``", "```\n[[x]]\n```", "~~~\n[x](x.md)", "text\n\n    [[x]]"),
        *("<!-- [[x]]\n\n[[x]] -->", "%% [[x]] %%", "\\[[x]]", "> ```\n> [[x]]\n> ```"),
        *("- a\n  ```\n  [[x]]\n  ```", "[a](https://example.com/x.md)", "[Note]: anything"),
        "<!-- LORE:CATALOGUE:START -->\n[[x]]\n<!-- LORE:CATALOGUE:END -->",
    ],
)
def test_not_links(body):
    assert targets(body + "\n") == []


@pytest.mark.parametrize(
    "body",
    [
        *("[[x y|alias]]", "![[ x y #h]]", "[a](x%20y)", '[a](<x y> "title")', "[[x y]](aside)"),
        *("- a\n\n    - [[x y]]", "a ` b\n\n[[x y]] ` c", "`<!--` [[x y]] `-->`", "100%% [[x y]]"),
        *("[^1]: [[x y]]", "[[x y|`code` [1]]]"),
    ],
)
def test_links(body):
    assert targets(body + "\n") == ["x y"]


def test_an_image_in_a_label_and_a_definition():
    assert targets("[![a](a.png)](b.md)\n\n[c]: c.md 'C'\n") == ["b.md", "a.png", "c.md"]


@pytest.mark.parametrize(
    ("target", "source", "found"),
    [
        ("KILN", "a.md", "pages/Kiln.md"),
        ("kiln.md", "a.md", "pages/Kiln.md"),
        ("hot", "projects/x/index.md", "hot.md"),
        ("./hot", "projects/x/index.md", "projects/x/hot.md"),
        ("x/hot", "a.md", "projects/x/hot.md"),
        ("/x/hot", "a.md", None),
        ("ges/kiln", "a.md", None),
        ("index", "projects/y/a.md", "projects/y/index.md"),
        ("café", "a.md", unicodedata.normalize("NFD", "pages/café.md")),
        ("paper.pdf", "a.md", "sources/paper.pdf"),
        ("sources/big.pdf", "a.md", "sources/big.pdf.md"),
        ("plan.md", "a.md", "sources/plan.md"),
        ("paper", "a.md", None),
        ("draft", "a.md", None),
    ],
)
def test_resolution(target, source, found):
    files = """hot.md pages/Kiln.md projects/x/hot.md projects/x/index.md projects/y/index.md
        sources/paper.pdf sources/paper.pdf.md sources/big.pdf.md sources/plan.md
        sources/plan.md.md sources/kiln.md review/draft.md""".split()  # noqa: SIM905
    resolver = Resolver([*files, unicodedata.normalize("NFD", "pages/café.md")])
    assert resolver.find(target, source) == found


def test_present_headings_blocks_and_embeds_give_no_finding(wiki, lore):
    wiki.write("pages/kiln.md", KILN)
    wiki.write("assets/glaze.png", b"\x89PNG")
    links = "[[kiln#Firing cone 6]] [[kiln#^a1]] ![[glaze.png]] [c](kiln.md#cooling) [d](../assets)"
    wiki.write("pages/a.md", page(body=f"{links}\n", related='"[[kiln]]"'))
    assert link_findings(lore) == []


def test_only_a_table_s_bare_bar_is_reported(wiki, lore):
    wiki.write("pages/kiln.md", KILN)
    table = "| a | b |\n|---|---|\n| [[kiln\\|the oven]] | c |\n| [[kiln|the oven]] | c |\n"
    wiki.write("pages/a.md", page(body=f"{table}\n[[kiln|the oven]]\n"))
    assert link_findings(lore) == [(9, "table-bar", "warning")]


@pytest.mark.parametrize(
    "change",
    [
        lambda wiki: wiki.git("rm", "pages/kiln.md"),
        lambda wiki: wiki.git("mv", "pages/kiln.md", "pages/oven.md"),
        lambda wiki: wiki.write("pages/kiln.md", page()),
        lambda wiki: wiki.write("kiln.md", page()),
    ],
    ids=["deleted", "renamed", "heading removed", "shadowed"],
)
@pytest.mark.parametrize("cached", [False, True])
def test_breaking_a_link_is_refused_naming_who_links(wiki, lore, change, cached):
    wiki.write("pages/kiln.md", KILN)
    wiki.write("pages/a.md", page(body="[[Kiln#Cooling]] [[wanted]]\n"))
    wiki.write("log.md", "- [[kiln]]\n")
    wiki.commit()
    if cached:
        lore("lint")
    change(wiki)
    wiki.git("add", "-A")
    result = lore("check", "integrity")
    assert result.code == 1
    assert result.out.startswith("pages/a.md:6: error: This change breaks [[Kiln#Cooling]]")
    assert "wanted" not in result.out
    assert "log.md" not in result.out


def test_a_link_to_an_untracked_page_is_not_yet_whole(wiki, lore):
    wiki.write("pages/a.md", page(body="[[kiln]]\n"))
    wiki.git("add", "-A")
    wiki.write("pages/kiln.md", KILN)
    result = lore("check", "integrity")
    assert (result.code, "warning: [[kiln]] leads to nothing yet" in result.out) == (0, True)


@pytest.mark.parametrize(
    ("footnote", "quotes"),
    [
        ('[[s#page=3]] "the exact words"', ["the exact words"]),
        ("[[s]], “over\n    two lines”.", ["over two lines"]),
        ('"said first" [[s]]', ["said first"]),
        ('[[s]] "left open', ["left open"]),
        ("[[s]] the author's view", [None]),
        ("[[s]] in the '90s, the potters' guild", [None]),
        ("[[s]] says 'it can't be' there", ["it can't be"]),
        ("[[s]] ”så här”; [[t]] ‹ainsi›; [[u]] ＂如此＂", ["så här", "ainsi", "如此"]),
        ("[[s]] ‚so‘", ["so"]),
        ('[[s]] Part 1 › Firing; [[t]] "said" in Part 2 › Glaze', [None, "said"]),
        ("[[s]]\n    > set off\n    > below", ["set off below"]),
        ("[[s]]\r\n\r\n    > set off\r", ["set off"]),
        ('[[s]]:\n\n    "its own\n    paragraph"', ["its own paragraph"]),
        ('[[s]]\n\n    A remark on "firing".', [None]),
        ('[[s]] "one" and "two"; “three”', ["one", "two", "three"]),
        ('[[s]] "he said "yes" and "no" too"', ['he said "yes" and "no" too']),
        ('[[s]] "a [[link]] inside"; [[t]] «b»', ["a [[link]] inside", "b"]),
    ],
)
def test_citations(footnote, quotes):
    parsed = parse_page(page(body=f"Text.[^1]\n\n[^1]: {footnote}\n[^2]: Other.\n").encode())
    assert [citation.quote for citation in parsed.citations] == quotes


@given(st.lists(st.text("aAß/.é\u0301", min_size=1, max_size=5).map("{}.md".format), unique=True))
def test_a_scan_for_a_name_agrees_with_the_index(paths):
    indexed = Resolver(paths)
    for name in (*paths, "a", "ss", "", "a\0"):
        assert Resolver(paths).namesakes(name) == indexed._named.get(link_name(name), [])
