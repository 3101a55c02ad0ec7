"""Dendron and Logseq vaults, and one whose dialect is unknown, from adoption onwards."""

import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.synthesis.page_access import PageNames
from loregate.synthesis.sanitize import sanitized
from loregate.upkeep.review import waiting
from tests.support.adopt import contents
from vault.dates import today
from vault.links.graph import link_graph
from vault.pages.parser import parse_page
from vault.pages.writer import set_fields
from vault.snapshot import working_tree
from vault.wiki import Wiki

BLOCK = "64a1b2c3-0000-4000-8000-0123456789ab"


def note(title, body="", desc="", fields=""):
    dates = "updated: 1767225600000\ncreated: 1600000000000"
    return f"---\nid: x{len(title)}\ntitle: {title}\ndesc: '{desc}'\n{dates}\n{fields}---\n{body}"


DENDRON = {
    "dendron.yml": (
        "version: 5\nworkspace:\n  vaults:\n    - fsPath: away\n    - fsPath: vault\n"
        "      name: main\n    - fsPath: more/clay\n      selfContained: true\n"
    ),
    "vault/root.md": note(
        "Root",
        "[[Typescript|dev.ref.typescript]] [[C# | dev.ref.typescript#set-up]] [[dev.ref]]\n"
        "![[dev.ref.typescript#set-up,1:#*]] ![[dev.ref.typescript#^begin:#^my_id]] ![[day.*]]\n"
        "[[Theirs|dendron://clay/glaze]] [[dendron://away/far]] #to.do, @ann. #none a@b.c #1\n"
        "![](/assets/images/a.png) [[Gone|dev.gone]]\n\n| A |\n|---|\n| [[Ours|glaze]] |\n"
        "\n[[dendron://main/dev.ref.typescript]] [[Site|https://example.org]]\n",
    ),
    "vault/dev.ref.typescript.md": note("Typescript", "## Set up\n\nText ^my_id\n", "Typed"),
    "vault/day.1.md": note("1", fields="tags: [to.do, 'none']\n"),
    "vault/glaze.md": note("Glaze", fields="tags:\n  - to.do # to.do\n"),
    "vault/tags.to.do.md": note("Do"),
    "vault/user.ann.md": note("Ann"),
    "vault/assets/images/a.png": "",
    "more/clay/notes/glaze.md": note("Glaze"),
}
LOGSEQ = {
    "logseq/config.edn": (
        '{;; :journal/page-title-format "yyyy"\n :journal/page-title-format "EEE, dd.MM.yyyy"\n'
        ' :hidden ["/old"]}'
    ),
    "logseq/bak/pages/Kiln/2026.md": "title:: Oven\n",
    "old/a.md": "- ![](gone.png)\n",
    "journals/2026_01_05.md": (
        "## Today\n\t- [[clay/red]] [it]([[Clay/Blue]]) [[clay/white]] [[C#]] [[Soil pH]]\n"
        f"\t\t- #oven #[[hot box]] (({BLOCK})) {{{{embed [[Why?]]}}}} [[Tue, 06.01.2026]]\n"
        "- {{query [[soil-ph]]}} ![](../assets/a.png){:height 1}\n"
        "- [[Kilns [2020] notes]] ![](../assets/my pot (1).png) ![](@photos/a.png) [a](unwritten)\n"
        "- #+BEGIN_QUERY\n  {:query [[soil-ph]]}\n  #+END_QUERY\n- ```\n  [[soil-ph]]\n  ```\n"
    ),
    "journals/2026_01_06.md": "tags:: glaze, unwritten\n\n- [[Jan 5th, 2026]] #glaze\n",
    "pages/kiln-file.md": "title:: Kiln\nalias:: oven, [[hot box]]\n\n- Text\n",
    "pages/clay___red.md": f"- Red\n  id:: {BLOCK}\n",
    "pages/clay%2Fblue.md": "- Blue [[Kiln|as Obsidian writes]]\n",
    "pages/clay.white.md": "- White\n",
    "pages/C%23.md": "- Sharp\n",
    "pages/Why%3F.md": "- Because\n",
    "pages/glaze.md": "- Shiny\n",
    "pages/soil-ph.md": "- Sour\n",
    "pages/Kilns [2020] notes.md": "- {{cards [[soil-ph]]}} {{embed [[soil-ph]]}}\n",
    "assets/a.png": "",
    "assets/my pot (1).png": "",
}


@pytest.fixture
def adopted(notes, adopt, monkeypatch):
    def make(files):
        vault = notes(files)
        report = adopt(vault, "--json").json
        monkeypatch.chdir(vault.root)
        return vault, report

    return make


def linked_from(vault, path):
    return {edge.target for edge in link_graph(working_tree(Wiki(vault.root))).outgoing(path)}


def assert_repair_changes_nothing(vault, lore):
    before = contents(vault.root)
    assert lore("repair", "--front-matter").out.startswith("Nothing to repair.")
    assert contents(vault.root) == before


def test_dendron(adopted, lore, gated, tmp_path):
    vault, report = adopted(DENDRON)
    assert report["format"] == "dendron"
    assert [each["message"] for each in report["findings"]] == [
        "[[dev.gone]] leads to nothing yet."
    ]
    others = {path for path in DENDRON if path.endswith(".md")} - {"vault/root.md"}
    assert linked_from(vault, "vault/root.md") == others
    assert linked_from(vault, "vault/day.1.md") == {"vault/tags.to.do.md"}
    assert "[Typescript](vault/dev.ref.typescript.md) — Typed" in vault.read("index.md")
    assert working_tree(Wiki(vault.root)).fields("vault/root.md")["updated"] == "2026-01-01"
    assert_repair_changes_nothing(vault, lore)

    assert lore("export", "--okf", tmp_path / "out").code == 0
    exported = (tmp_path / "out/vault/root.md").read_text()
    assert "[Typescript](/vault/dev.ref.typescript.md)" in exported and " #none " in exported

    renames = {"dev.ref.typescript": "ts", "tags.to.do": "tags.later", "user.ann": "ann"}
    for old, new in renames.items():
        assert lore("mv", old, new).code == 0
    assert lore("mv", "more/clay/notes/glaze.md", "slip").code == 0
    assert lore("mv", "vault/assets/images/a.png", "vault/assets/b.png").code == 0
    expected = DENDRON["vault/root.md"].replace("dev.ref.typescript", "ts")
    expected = expected.replace("#to.do, @ann", "#later, [[ann]]").replace("images/a", "b")
    assert vault.read("vault/root.md") == expected.replace("clay/glaze", "clay/slip")
    assert "tags: [later, 'none']" in vault.read("vault/day.1.md")
    assert "- later # to.do" in vault.read("vault/glaze.md")
    assert gated(vault) == []
    assert lore("rm", "ts").code == 0
    assert "\nTypescript C# [[dev.ref]]\n" in vault.read("vault/root.md")


def test_logseq(adopted, lore, gated, tmp_path):
    vault, report = adopted(LOGSEQ)
    day = "journals/2026_01_05.md"
    assert (report["format"], report["findings"]) == ("logseq", [])
    assert "logseq/bak" not in vault.git("ls-files")
    pages = {path for path in LOGSEQ if path.startswith("pages/")}
    others = {"journals/2026_01_06.md"}
    assert linked_from(vault, day) == (pages | others) - {"pages/glaze.md", "pages/soil-ph.md"}
    assert linked_from(vault, "journals/2026_01_06.md") == {day, "pages/glaze.md"}
    assert linked_from(vault, "pages/clay%2Fblue.md") == {"pages/kiln-file.md"}
    assert "[clay/red](pages/clay___red.md)" in vault.read("index.md")
    hits = lore("search", "text", "--expand", "--json").out
    assert '"Kiln"' in hits and day in hits
    assert_repair_changes_nothing(vault, lore)

    assert lore("export", "--okf", tmp_path / "out").code == 0
    exported = (tmp_path / "out" / day).read_text()
    assert (tmp_path / "out/assets/my pot (1).png").exists()
    assert "[clay/red](/pages/clay___red.md) [it](/pages/clay%252Fblue.md)" in exported

    for old, new in {"kiln-file": "k", "clay/red": "clay/brown", "glaze": "a, b"}.items():
        assert lore("mv", old, new).code == 0
    assert f"{day}, lines 4, 7, 10" in lore("mv", "soil-ph", "acid").out
    assert (
        vault.read("pages/Kilns [2020] notes.md") == "- {{cards [[soil-ph]]}} {{embed [[acid]]}}\n"
    )
    assert vault.read(day) == LOGSEQ[day].replace("clay/red", "clay/brown")
    assert vault.read("journals/2026_01_06.md") == (
        "tags:: [[a, b]], unwritten\n\n- [[Jan 5th, 2026]] #[[a, b]]\n"
    )
    assert gated(vault) == []
    vault.git("commit", "-qm", "Move", "--no-verify")
    (vault.root / "pages/Why%3F.md").unlink()
    assert gated(vault) == []
    vault.write("pages/clay%2Fbrown.md", "- Another block\n")
    assert gated(vault) == [(day, "broken-link")]


def test_the_reader_shows_dendron(adopted, open_reader):
    vault, _ = adopted(DENDRON)
    html = open_reader(Wiki(vault.root)).get("read/vault/root.md").text
    links = links_in(html)
    assert links["Typescript"].endswith("dev.ref.typescript.md") and "clay" in links["Theirs"]
    assert links["#to.do"].endswith("tags.to.do.md") and links["1"].endswith("day.1.md")
    assert "image/vault/assets/images/a.png" in html and "no such section" not in html


def test_the_reader_shows_logseq(adopted, open_reader):
    vault, _ = adopted(LOGSEQ)
    reader = open_reader(Wiki(vault.root))
    html = reader.get("read/journals/2026_01_05.md").text
    links = links_in(html)
    assert "blue" in links["it"] and links["#hot box"].endswith("kiln-file.md")
    assert f"#b-{BLOCK}" in html and "Because" in html and "{:height" not in html
    assert "<code>{:query [[soil-ph]]}" in html
    red = reader.get("read/pages/clay___red.md").text
    assert f'<li id="b-{BLOCK}">Red</li>' in red and "<title>clay/red" in red


def links_in(html):
    return {words: url for url, words in re.findall(r'<a class="page" href="(.*?)">(.*?)<', html)}


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"notes/dendron.yml": "", "notes/v/a.md": ""}, "dendron"),
        ({"logseq/config.edn": "", ".obsidian/app.json": "{}", "a.md": "- An item"}, "logseq"),
        ({"logseq/config.edn": "", ".obsidian/app.json": "{}", "a.md": "Prose"}, "obsidian"),
        ({"a.b.md": note("B")}, "dendron"),
        ({"g/logseq/config.edn": "{}", "g/pages/a.md": ""}, "logseq"),
        ({"journals/2026_01_05.md": "- A day"}, "logseq"),
        ({"sample/dendron.yml": "", "sample/a.md": "", "b.md": "", "c.md": ""}, "markdown"),
    ],
)
def test_a_tool_is_recognised_by_the_notes_too(files, kind, plan):
    assert plan(files).format.name == kind


def test_no_repair_is_offered_for_an_unknown_dialect(notes, adopt, lore):
    links = " ".join(f"[[Soil pH|{number}]] [[soil-phh]]" for number in range(3))
    vault = notes({"a.md": links, "soil-ph.md": "", "b.md": "---\ntitle: a: b\n---\n"})
    said = adopt(vault).out
    for text in (said, vault.read("MIGRATION-adoption.md")):
        assert "6 of 6 links look broken, so Loregate may not know this vault's dialect" in text
        assert "lore repair" not in text
    left = lore("repair", "--wiki", vault.root).err
    assert "repair_links" in left
    assert vault.read("a.md") == links and waiting(Wiki(vault.root)) == []


@pytest.mark.parametrize("link", ["[[Kiln|oven]]", "[[Words|kiln]]"])
@pytest.mark.parametrize("command", ["mv kiln stove", "merge kiln oven", "rm kiln"])
def test_no_command_guesses_which_side_of_a_bar_is_the_label(wiki, lore, link, command):
    wiki.configure("[pages]\nrepair_links = false")
    for name, text in {"kiln": "", "oven": "", "home": link}.items():
        wiki.write(f"pages/{name}.md", text)
    assert "pages/home.md:1" in lore(*command.split()).err
    assert wiki.read("pages/home.md") == link


@pytest.mark.parametrize(("link", "is_trusted"), [("[[Words|b]]", False), ("[[Words]]", True)])
def test_a_smaller_share_counts_if_the_labels_name_files(link, is_trusted, plan):
    assert plan({"a.md": link * 5 + "[[b]]" * 10, "b.md": ""}).trusts_links is is_trusted


PIECES = [*"[]()|#@!\\ \n\t-`$a", "[[", "]]", "{{embed ", "}}", "tags:: ", f"(({BLOCK}))", "pages/"]


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["dendron", "logseq"]))
def test_a_target_lies_within_its_link(pieces, dialect):
    text = "".join(pieces)
    for link in parse_page(text.encode(), dialect).links:
        assert link.span[0] <= link.target_span[0] <= link.target_span[1] <= link.span[1]
        assert link.form or link.markdown or text[slice(*link.target_span)] == link.target


def test_an_edit_keeps_dendrons_own_fields():
    changes = {"description": "Hot.", "updated": today()}
    fields = parse_page(set_fields(note("Kiln").encode(), changes, "kiln.md")).written
    assert fields["desc"] == "Hot." and "description" not in fields
    assert abs(int(fields["updated"]) / 1000 - time.time()) < 3600


def test_a_models_link_is_written_as_logseq_has_it(wiki):
    wiki.configure('[pages]\ndialect = "logseq"')
    wiki.write("pages/Kiln.md", "- Hot\n")
    assert sanitized("[[Kiln|the oven]]", PageNames(working_tree(wiki))) == "[the oven]([[Kiln]])"
