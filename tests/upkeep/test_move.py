import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from loregate.gate.journal import Journal
from loregate.upkeep.relink import Relinker
from tests.support.upkeep import commit_errors, contents
from tests.wikis import page
from vault.snapshot import Snapshot
from vault.wiki import Wiki

LINKS = """\
# Notes

[[kiln]] [[Kiln|the oven]] [[pages/kiln#Firing]] ![[kiln#^a1]] [[ kiln.md ]]
[a](kiln.md) [b](./kiln.md#Firing "title") [c](</pages/kiln.md>) `[[kiln]]`

| Name | Use |
|---|---|
| [[kiln\\|hot]] | x |

[d]: kiln.md
"""
MOVED = """\
# Notes

[[big oven]] [[big oven|the oven]] [[shop/big oven#Firing]] ![[big oven#^a1]] [[ big oven.md ]]
[a](../shop/big%20oven.md) [b](../shop/big%20oven.md#Firing "title") [c](</shop/big oven.md>) \
`[[kiln]]`

| Name | Use |
|---|---|
| [[big oven\\|hot]] | x |

[d]: ../shop/big%20oven.md
"""
KILN = page(
    body="## Firing\n\nHot. ^a1\n\n[back](notes.md) ![x](img/a.png) [up](../../code) [[#Firing]]\n"
)


@pytest.fixture
def linked(wiki):
    wiki.write("pages/kiln.md", KILN)
    wiki.write("pages/img/a.png", b"\x89PNG\0").chmod(0o755)
    wiki.write("pages/notes.md", page("Notes", LINKS, related='["[[kiln]]", kiln]'))
    wiki.commit()
    return wiki


@pytest.mark.parametrize(
    ("codec", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_only_targets_change_and_moving_back_restores_all(linked, lore, codec, end):
    def saved(body, related):
        return page("Notes", body, related=related).replace("\n", end).encode(codec)

    linked.write("pages/notes.md", saved(LINKS, '["[[kiln]]", kiln]'))
    before = contents(linked)
    assert lore("mv", "kiln", "shop/big oven.md").code == 0
    assert contents(linked)["pages/notes.md"] == saved(MOVED, '["[[big oven]]", big oven]')
    own = "[back](../pages/notes.md) ![x](../pages/img/a.png) [up](../../code) [[#Firing]]"
    assert own in linked.read("shop/big oven.md") and not commit_errors(linked)
    assert lore("mv", "big oven", "pages/kiln.md").code == 0
    assert contents(linked) == before


def test_a_new_name_captures_no_link(wiki, lore):
    wiki.write("far/oven.md", page())
    wiki.write("pages/kiln.md", page())
    wiki.write("pages/notes.md", page(body="[[oven]] [[kiln]] [[stove]]\n"))
    before = contents(wiki)
    lore("mv", "kiln", "oven")
    assert "[[far/oven]] [[pages/oven]] [[stove]]" in wiki.read("pages/notes.md")
    assert lore("mv", "pages/oven", "kiln").code == 0
    assert contents(wiki) == before


def test_folders_attachments_and_letter_case(linked, lore):
    linked.write("pages/list.md", page(body='[all](img/) <img src="img/a.png">\n'))
    assert "in pages/list.md, line " in lore("mv", "pages/img", "pages/art").out
    assert "(art/a.png)" in linked.read("pages/kiln.md") and "(art/)" in linked.read(
        "pages/list.md"
    )
    assert (linked.root / "pages/art/a.png").stat().st_mode & 0o111
    assert lore("mv", "kiln", "Kiln").code == 0
    assert "[a](Kiln.md)" in linked.read("pages/notes.md") and "pages/Kiln.md" in contents(linked)


def test_paths_start_from_the_current_folder(linked, lore, monkeypatch):
    monkeypatch.chdir(linked.root / "pages")
    assert lore("mv", "kiln.md", "oven.md").code == lore("mv", "oven.md", "img").code == 0
    assert "pages/img/oven.md" in contents(linked)


def test_the_log_and_ignored_pages_are_reported(linked, lore):
    linked.write("log.md", "- made [[kiln]]\n")
    linked.write(".loreignore", "/private/\n")
    linked.write("private/diary.md", "[[kiln]]\n")
    said = lore("mv", "kiln", "oven").out
    assert "left in log.md, line 1" in said and "left in private/diary.md" in said
    assert linked.read("log.md").startswith("- made [[kiln]]\n")


@pytest.mark.parametrize(
    "args",
    [
        ("kiln", "NOTES"),
        ("kiln", "a#b"),
        ("kiln", "a]]b"),
        ("kiln", "../../out.md"),
        ("kiln", ".git/x.md"),
        ("kiln", "review/kiln.md"),
        ("kiln", "pages/notes.md/x.md"),
        ("pages", "pages/inner"),
        ("lore.toml", "x.toml"),
        ("absent", "x"),
        ("kiln", "oven", "--dry-run"),
    ],
)
def test_nothing_changes_on_a_refusal_or_a_dry_run(linked, lore, args):
    assert (lore("mv", *args).code == 0) == ("--dry-run" in args)
    assert linked.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "command", [("mv", "kiln", "oven"), ("merge", "kiln", "notes"), ("rm", "kiln")]
)
def test_an_interrupted_command_finishes_on_a_rerun(linked, lore, monkeypatch, command):
    put = Journal._put

    def put_and_stop(*args):
        put(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "_put", put_and_stop)
        assert lore(*command).code == 130
    assert commit_errors(linked)
    assert lore(*command).code == 0
    assert "pages/kiln.md" not in contents(linked) and not commit_errors(linked)


def test_a_source_moves_with_its_text(cited, lore):
    before = contents(cited)
    assert lore("mv", "sources/clay.pdf", "sources/old/mud.pdf").code == 0
    assert "sources/old/mud.pdf.md" in contents(cited) and not commit_errors(cited)
    assert cited.read("pages/drying.md").count("sources/old/mud.pdf") == 2
    assert lore("mv", "sources/old/mud.pdf", "pages/mud.pdf").code == 1
    assert lore("mv", "sources/old/mud.pdf", "sources/clay.pdf").code == 0
    assert contents(cited) == before


places = st.builds("{}{}.md".format, *map(st.sampled_from, (["", "a/", "b/", "a/b/"], "xyé")))
targets = st.builds(
    "{}{}{}".format,
    *map(st.sampled_from, (["", "", "a/", "./", "../", "/b/"], "xXyé", ["", ".md"])),
)
links = st.builds(str.format, st.sampled_from(["[[{}]]", "[t]({})"]), targets)


@given(st.dictionaries(places, st.lists(links, max_size=6), min_size=1), places)
def test_links_keep_their_targets_and_come_back(tmp_path, files, new):
    def moved(snapshot, moves, earlier=None):
        relinker = Relinker(snapshot, moves, earlier)
        texts = dict(snapshot.read_many(snapshot.files))
        texts |= {path: relinker.relinked(path)[0] for path in relinker.affected()}
        return empty.changed({moves.get(p, p): text for p, text in texts.items()}), relinker.record

    def leads_to(snapshot, path):
        return [snapshot.resolver.resolve(link, path) for link in snapshot.page(path).links]

    empty = Snapshot(Wiki(tmp_path), {})
    start = empty.changed({path: " ".join(text).encode() for path, text in files.items()})
    moves = {} if new in files else {min(files): new}
    there, record = moved(start, moves)
    was = [target for path in files for target in leads_to(start, path)]
    now = [target for path in files for target in leads_to(there, moves.get(path, path))]
    assert all(new == moves.get(old, old) for old, new in zip(was, now, strict=True) if old)
    assume(was.count(None) == now.count(None))  # a link that has come to work is kept working
    assert moved(there, {to: path for path, to in moves.items()}, record)[0].files == start.files


@pytest.mark.parametrize(("command", "link"), [("mv kiln oven", "[[oven]]"), ("rm kiln", "kiln")])
def test_queries_templates_and_formulas_are_left_and_named(wiki, lore, command, link):
    left = (
        '<% tp.file.include("[[kiln]]") %>\n{{ link [[kiln]] }}\n\\( [[kiln]] \\)\n'
        "`= [[kiln]].cone`\n```dataview\nLIST FROM [[Kiln]]\n```\n"
    )
    wiki.write("pages/kiln.md", page())
    wiki.write("pages/a.md", f"{left}`<%` [[kiln]] `%>`\n")
    wiki.configure('[pages]\nfront_matter_optional = ["*"]')
    wiki.commit()
    assert "pages/a.md, lines 1, 2, 3, 4, 6." in lore(*command.split()).out
    assert wiki.read("pages/a.md") == f"{left}`<%` {link} `%>`\n"
    assert not commit_errors(wiki)
