import os
import re
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from loregate.sources.text import Provenance, render_source
from tests.support.adopt import contents, copy_vault
from tests.support.scaffold import RealWiki
from tests.support.yaml import load_yaml
from tests.wikis import TOKEN, page
from vault.text import digest

PDF, PLAN = b"%PDF-1.4\0\1\2", b"# Plan\nFire slowly.\n"
KILN = """\
See [[Glaze#Cone 6 (hot)|the *glaze*]], [[shed/index]], [[#Top]], [[unwritten]] and [[dock]].
[Relative](../pages/my%20glaze/glaze.md), ![[kiln (1).png|300]], `[[code]]`.

| a |
|---|
| [[glaze\\|in a table]] |

Hot.[^1] Slow.[^plan] [[diary|My diary]].

[^1]: [[sources/paper.pdf#page=2]] "fires at cone six"
[^plan]: [[sources/plan.md]] "Fire slowly"
"""


def source(wiki, path, original, text):
    wiki.write(path, original)
    wiki.write(f"{path}.md", render_source(Provenance("A paper", sha256=digest(original)), text))


@pytest.fixture
def studio(wiki):
    wiki.write(".loreignore", "/private/\n")
    wiki.write("index.md", "Start at [[kiln]], not at [[dock]].\n")
    related = '["[[glaze]]", dock, bare]'
    wiki.write("pages/kiln.md", page("Kiln", KILN, related=related, sources="[paper.pdf]", rank=7))
    glaze = "\n" + page("Glaze", "## Cone 6 (hot)\n", type=None, Type="recipe", maker="[[kiln]]")
    wiki.write("pages/my glaze/glaze.md", glaze.replace("\n", "\r\n").encode("utf-16"))
    wiki.write("pages/bare.md", "No front matter.\n")
    wiki.write("pages/quotes.md", page("Retries: when", sources="[https://example.com/a]"))
    wiki.write("pages/dock.md", page("ZEBRA", "[[sources/own.txt]]", visibility_scope="machine:x"))
    wiki.write("private/diary.md", page("ZEBRA"))
    shed = page("Shed", "[[kiln]]\n", type="project-index", status="active", started="2026-01-05")
    wiki.write("projects/shed/index.md", shed)
    wiki.write("projects/shed/log.md", page("Shed log"))
    wiki.write("files/kiln (1).png", b"\x89PNG\0")
    wiki.write("sources/own.txt", "ZEBRA\n")
    source(
        wiki, "sources/paper.pdf", PDF, "<!-- page 1 -->\n<!-- page 2 -->\nIt fires at cone six."
    )
    source(wiki, "sources/plan.md", PLAN, PLAN.decode())
    return wiki


def split(data):
    found = re.fullmatch(r"(?:---\n(.*?)---\n)?(.*)", data.decode(), re.S)
    return load_yaml(found[1] or "{}"), found[2]


def assert_conforms(bundle):
    """The specification's three conditions, read with parsers that are not ours."""
    files = contents(bundle)
    for path in (path for path in files if path.endswith(".md")):
        fields, body = split(files[path])
        lines = [line for line in body.splitlines() if line and not line.startswith("<!--")]
        if os.path.basename(path) in ("index.md", "log.md"):
            assert fields == ({"okf_version": "0.2"} if path == "index.md" else {})
            entries = [re.fullmatch(r"#+ .+|\* \[.+?\]\((/\S+)\)( - .+)?", line) for line in lines]
            assert all(entries), path
            assert all(unquote(each[1][1:]) in files for each in entries if each[1]), path
        else:
            assert isinstance(fields["type"], str) and fields["type"], path
            assert all(entry["resource"] for entry in fields.get("sources") or ()), path


def shape(lore, wiki):
    graph = lore("graph", "--json", "--wiki", wiki.root).json
    nodes = {(node["path"], node["title"]) for node in graph["nodes"]}
    return nodes, {(edge["source"], edge["target"], edge["kind"]) for edge in graph["edges"]}


def test_links_and_sources_are_standard(studio, lore, tmp_path):
    before = contents(studio.root)
    bundle = tmp_path / "out"
    assert lore("export", "--okf", bundle).code == 0
    assert contents(studio.root) == before
    assert_conforms(bundle)
    fields, body = split((bundle / "pages/kiln.md").read_bytes())
    html = MarkdownIt("commonmark").enable("table").disable("reference").render(body)
    assert re.findall(r'(?:href|src)="([^"]*)"', html) == [
        "/pages/my%20glaze/glaze.md#cone-6-hot",
        "/projects/shed/index.md",
        "#top",
        "/unwritten.md",
        "/pages/my%20glaze/glaze.md",
        "/files/kiln%20%281%29.png",
        "/pages/my%20glaze/glaze.md",
        "/sources/paper.pdf#page=2",
        "/sources/plan.md",
    ]
    assert re.findall(r"\[\[.*?\]\]", body) == ["[[code]]"]
    assert " and dock.\n" in body
    assert (fields["rank"], fields["related"][1:]) == (7, ["/pages/bare.md"])
    assert fields["sources"] == [
        {"id": "1", "resource": "/sources/paper.pdf", "title": "A paper"},
        {"id": "plan", "resource": "/sources/plan.md", "title": "A paper"},
    ]
    assert (bundle / "sources/paper.pdf").read_bytes() == PDF


def test_what_is_private_stays_behind(studio, lore, tmp_path, monkeypatch):
    monkeypatch.setenv("LORE_DEVICE", "x")
    studio.write("pages/rule.md", page("ZEBRA", sensitivity="Private"))
    studio.write("pages/key.md", page("ZEBRA", TOKEN))
    studio.write("pages/torn.md", "---\ntitle: ZEBRA\nvisibility_scope: [\n")
    studio.write("pages/flow.md", "---\n{title: ZEBRA, a: b}\n---\n")
    studio.write("pages/cites.md", page(body="[[key]] [[sources/hidden.pdf]] [[leak.pdf]] [[t]]\n"))
    source(studio, "sources/hidden.pdf", b"ZEBRA", "ZEBRA")
    source(studio, "sources/leak.pdf", b"ZEBRA", TOKEN)
    studio.write("_templates/t.md", "ZEBRA")
    studio.write(".loreignore", "/private/\nhidden.pdf\n")
    os.symlink("../private/diary.md", studio.root / "pages/link.md")
    result = lore("export", "--okf", tmp_path / "out", "--json")
    faulty = ["pages/flow.md", "pages/key.md", "pages/torn.md", "sources/leak.pdf.md"]
    assert (result.code, sorted(result.json["faulty"])) == (1, faulty)
    everything = b"".join(contents(tmp_path / "out").values()).decode(errors="replace")
    assert not any(word in everything for word in ("ZEBRA", TOKEN, "dock.md", "diary.md"))
    assert_conforms(tmp_path / "out")


def test_adopting_the_bundle_gives_the_same_pages_and_graph(studio, lore, adopt, gated, tmp_path):
    lore("export", "--okf", tmp_path / "out")
    again = RealWiki(tmp_path / "out")
    assert adopt(again, "--json").json["format"] == "okf"
    assert shape(lore, again) == shape(lore, studio)
    assert again.git("status", "--porcelain") == ""
    assert lore("lint", "--wiki", again.root).code == 0
    again.write("pages/kiln.md", again.read("pages/kiln.md").replace("cone six", "cone ten"))
    assert gated(again) == [("pages/kiln.md", "unverified-quote")]


def test_links_in_an_adopted_bundle_follow_a_move(studio, lore, adopt, tmp_path):
    lore("export", "--okf", tmp_path / "out")
    adopt(again := RealWiki(tmp_path / "out"))
    for old, new in (
        ("pages/kiln.md", "pages/big oven.md"),
        ("sources/paper.pdf", "sources/a.pdf"),
    ):
        assert lore("mv", again.root / old, again.root / new, "--wiki", again.root).code == 0
    assert (
        "(/pages/big%20oven.md)"
        in split(contents(again.root)["pages/my glaze/glaze.md"])[0]["maker"]
    )
    assert (
        split(contents(again.root)["pages/big oven.md"])[0]["sources"][0]["resource"]
        == "/sources/a.pdf"
    )


def test_a_listing_that_was_edited_is_not_replaced(studio, lore, adopt, tmp_path):
    lore("export", "--okf", tmp_path / "out")
    again = RealWiki(tmp_path / "out")
    again.write(
        "projects/shed/index.md", edited := "Mine.\n" + again.read("projects/shed/index.md")
    )
    assert list(adopt(again, "--json").json["moved"]) == ["projects/shed/log-page.md"]
    assert again.read("projects/shed/index.md") == edited


@pytest.mark.parametrize("name", ["kepano", "foam-docs", "21ideas", "hypomnema/vault"])
def test_the_shared_vaults_make_the_round_trip(name, shared, lore, adopt, tmp_path):
    adopt(vault := copy_vault(shared / "data/vaults" / name, tmp_path / "vault"))
    assert lore("export", "--okf", tmp_path / "out", "--wiki", vault.root).code == 0
    assert_conforms(tmp_path / "out")
    adopt(again := RealWiki(tmp_path / "out"))
    assert shape(lore, again) == shape(lore, vault)


def test_values_are_quoted_where_other_readers_need_it(wiki, lore, tmp_path):
    wiki.write("a.md", page("2024", type="5", seen="0000-00-00", sign="=", rank=7))
    lore("export", "--okf", tmp_path / "out")
    fields, _ = split(contents(tmp_path / "out")["a.md"])
    wanted = {"title": "2024", "type": "5", "seen": "0000-00-00", "sign": "=", "rank": 7}
    assert wanted.items() < fields.items()


def test_it_overwrites_nothing(studio, lore, tmp_path):
    assert "inside the wiki" in lore("export", "--okf", "bundle").err
    assert lore("export", "--okf", tmp_path / "out", "--dry-run").code == 0
    (tmp_path / "out").mkdir()
    assert lore("export", "--okf", tmp_path / "out").code == 0
    first = contents(tmp_path / "out")
    assert "not an empty folder" in lore("export", "--okf", tmp_path / "out").err
    lore("export", "--okf", tmp_path / "deep/second")
    assert contents(tmp_path / "out") == contents(tmp_path / "deep/second") == first
