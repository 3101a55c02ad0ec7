import random

import pytest

from tests.support.upkeep import add_source, commit_errors, contents
from tests.wikis import page
from vault.dates import today


def test_a_merge_keeps_both_texts_and_links_follow(wiki, lore):
    oven = "Shared words.\n\n## Door\n\nIt seals.[^1] [n](../../pages/notes.md)\n\n[^1]: Mine.\n"
    wiki.write("old/a/oven.md", page("Oven", oven, tags="[b]", related='["[[kiln]]"]', owner="me"))
    kiln = page("Kiln", "Shared words.\n\nHot.[^1]\n\n[^1]: Yours.\n", tags="[a]")
    wiki.write("pages/kiln.md", kiln.replace("\n", "\r\n"))
    wiki.write("pages/notes.md", page(body="[[oven#Door|d]] [o](../old/a/oven.md)\n"))
    wiki.commit()
    assert "not carried over: owner" in lore("merge", "oven", "kiln").out
    body = (
        "Shared words.\n\nHot.[^1]\n\n[^1]: Yours.\n\n## Oven\n\n"
        "## Door\n\nIt seals.[^2] [n](notes.md)\n\n[^2]: Mine.\n"
    )
    expected = page("Kiln", body, updated=today(), tags="[a, b]", aliases="[Oven]")
    assert wiki.read("pages/kiln.md") == expected.replace("\n", "\r\n")
    assert wiki.read("pages/notes.md") == page(body="[[kiln#Door|d]] [o](kiln.md)\n")
    assert "old/a/oven.md" not in contents(wiki) and not commit_errors(wiki)


@pytest.mark.parametrize("other", [page("Bread: rye"), page(visibility_scope="machine:x")])
def test_a_merge_that_could_lose_or_leak_is_refused(wiki, lore, other):
    wiki.write("pages/a.md", other)
    wiki.write("pages/b.md", page())
    before = contents(wiki)
    assert lore("merge", "a", "b").code == lore("merge", "b", "b").code == 1
    assert contents(wiki) == before


def test_links_to_a_removed_page_become_words(wiki, lore):
    wiki.write("pages/kiln.md", page())
    wiki.write("far/away/kiln.md", page())
    wiki.write("pages/a.png", b"\0")
    body = "[[kiln]], [[kiln|it]], [![alt](a.png)](kiln.md), ![[a.png|300]], [[far/away/kiln]]\n"
    wiki.write("pages/notes.md", page(body=body, related='["[[kiln]]"]'))
    wiki.commit()
    said = lore("rm", "pages/kiln.md", "a.png").out
    assert "turn links into words in pages/notes.md, lines 5, 7" in said
    plain = "kiln, it, alt, a.png, [[far/away/kiln]]\n"
    assert wiki.read("pages/notes.md") == page(body=plain, related='["kiln"]')
    assert not commit_errors(wiki) and not (wiki.state / "removed").exists()


def test_what_git_never_had_is_copied_first(wiki, lore):
    wiki.write("pages/new/kiln.md", page())
    assert lore("rm", "pages/new").code == 1
    copy = lore("rm", "-r", "pages/new").out.split("a copy is at ")[1].rstrip(".\n")
    assert wiki.read(copy) == page() and not (wiki.root / "pages/new").exists()


def test_removing_a_source(cited, lore):
    add_source(cited, "sources/glaze.pdf")
    both = "[sources/clay.pdf, sources/glaze.pdf]"
    cited.write("pages/both.md", page(type="source-summary", sources=both))
    cited.commit()
    plan = lore("rm", "sources/clay.pdf", "--dry-run", "--json").json
    assert plan["removed"] == ["pages/summary.md", "sources/clay.pdf"]
    assert cited.git("status", "--porcelain") == ""
    assert "mark pages/drying.md stale" in lore("rm", "sources/clay.pdf", "--reason", "wrong").out
    assert "See summary." in cited.read("pages/drying.md") and not commit_errors(cited)
    assert 'reason: "wrong"' in cited.read("sources/clay.pdf.md")
    due = lore("verify", "--json").json["findings"]
    assert [each["path"] for each in due] == ["pages/both.md", "pages/drying.md"]
    assert "Done already" in lore("rm", "sources/clay.pdf").out


def test_a_source_is_found_by_its_name_alone(cited, lore):
    assert "remove sources/clay.pdf" in lore("rm", "clay.pdf", "--dry-run").out


def test_a_terminal_is_asked_about_a_source(cited, lore, typing):
    typing("n", "y")
    assert "remove pages/summary.md" in lore("rm", "sources/clay.pdf").out
    assert cited.git("status", "--porcelain") == ""
    assert lore("rm", "sources/clay.pdf").code == 0 and "sources/clay.pdf" not in contents(cited)


def test_a_merge_never_sends_a_reference_link_astray(wiki, lore):
    wiki.write("pages/a.md", page("A", "See [it][1].\n\n[1]: https://example.com/a\n"))
    wiki.write("pages/b.md", page("B", "And [this][1].\n\n[1]: https://example.com/b\n"))
    assert "different addresses" in lore("merge", "a", "b").err
    wiki.write("pages/b.md", wiki.read("pages/b.md").replace(".com/b", ".com/a"))
    assert lore("merge", "a", "b").code == 0


@pytest.mark.parametrize("seed", range(12))
def test_a_merge_keeps_the_whole_text_of_both_pages(wiki, lore, seed):
    chance = random.Random(seed)
    blocks = ("No.", "No.", "## Safe with alcohol", "Take two.", "- Yes", "```\nNo.\n```")
    giver = "\n\n".join(["No.", *chance.choices(blocks, k=chance.randint(0, 5))]) + "\n"
    taker = "\n\n".join(chance.choices(blocks, k=chance.randint(1, 8))) + "\n"
    wiki.write("pages/a.md", page("Safe for children", giver))
    wiki.write("pages/b.md", page("Aspirin", taker))
    assert lore("merge", "a", "b").code == 0
    assert wiki.read("pages/b.md").endswith(f"{taker}\n## Safe for children\n\n{giver}")


def test_lists_that_a_page_without_front_matter_cannot_take_are_named(wiki, lore):
    wiki.configure('[pages]\nfront_matter_optional = ["notes/"]')
    wiki.write("pages/a.md", page("A", aliases="[Oven]"))
    wiki.write("notes/b.md", "Plain.\n")
    assert "not carried over: aliases" in lore("merge", "a", "b").out
