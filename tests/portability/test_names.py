"""Names that are two files on Linux and one on macOS."""

import os
from unicodedata import normalize

import pytest

from loregate.gate.engine import gate
from loregate.search.access import Access
from loregate.sync.run import pull
from tests.wikis import page
from vault.machine import device, trust
from vault.snapshot import Snapshot

COMPOSED, DECOMPOSED = (normalize(form, "pages/café.md") for form in ("NFC", "NFD"))


def clashes(wiki, old, new):
    before = Snapshot(wiki, {}).changed({path: page(path).encode() for path in old})
    after = before.changed({path: page(path, "New.\n").encode() for path in new})
    return [f for f in gate(before, after) if f.rule == "name-clash" and f.severity == "error"]


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("pages/kiln.md", "pages/Kiln.md", "letter case"),
        ("pages/art/kiln.md", "pages/Art/kiln.md", "letter case"),
        ("pages/Art", "pages/art/deep/kiln.md", "letter case"),
        ("pages/art/deep/kiln.md", "pages/Art", "letter case"),
        (COMPOSED, DECOMPOSED, "Unicode form"),
        (DECOMPOSED, COMPOSED, "Unicode form"),
    ],
)
def test_a_second_spelling_is_refused(wiki, old, new, difference):
    (finding,) = clashes(wiki, [old], [new])
    assert finding.path == new and difference in finding.message


def test_folders_may_share_a_name(wiki):
    assert not clashes(wiki, ["pages/art/kiln.md"], ["pages/Art/glaze.md"])


def test_an_old_clash_stops_only_a_change_to_either_file(wiki):
    twins = ["pages/kiln.md", "pages/Kiln.md"]
    assert not clashes(wiki, twins, ["pages/glaze.md"])
    assert clashes(wiki, twins, twins[:1]) and clashes(wiki, twins, twins[1:])


@pytest.fixture
def twins(a):
    a.write("pages/Kiln.md", page("Other kiln", "Only here.\n"))
    if "Only here." in a.read("pages/kiln.md"):
        pytest.skip("this file system holds only one of the two")
    a.commit()
    return a


def test_sync_does_not_commit_one_twin_over_the_other(twins):
    twins.write("pages/Kiln.md", twins.read("pages/kiln.md"))  # what a clone on macOS shows
    assert "name-clash" in twins.sync().notices[0].message
    assert "Only here." in twins.git("show", "HEAD:pages/Kiln.md")


def test_the_hinted_move_mends_a_clash(twins, lore):
    assert lore("mv", "pages/Kiln.md", "other-kiln", "--wiki", twins.root).code == 0
    twins.synced()
    assert "Only here." in twins.read("pages/other-kiln.md") and twins.has("pages/kiln.md")


def test_a_page_is_shown_under_gits_name_though_the_disk_lists_another_form(wiki, monkeypatch):
    wiki.write(COMPOSED, page("Café"))
    listdir = os.listdir
    monkeypatch.setattr(os, "listdir", lambda at: [normalize("NFD", name) for name in listdir(at)])
    assert Access(wiki).shows(COMPOSED)


def test_sync_does_not_remove_both_twins_for_one_removed_file(twins):
    for name in ("Kiln", "kiln", "glaze"):
        (twins.root / f"pages/{name}.md").unlink()
    assert "macOS" in twins.sync().notices[0].message
    assert "Only here." in twins.git("show", "HEAD:pages/Kiln.md")


def test_a_pull_that_renames_one_twin_brings_out_the_other(twins, b, lore, monkeypatch):
    twins.synced()
    b.synced()
    assert lore("mv", "pages/kiln.md", "first-kiln", "--wiki", twins.root).code == 0
    twins.synced()
    upper, lower, unlink = b.root / "pages/Kiln.md", b.root / "pages/kiln.md", os.unlink
    upper.unlink()
    os.link(lower, upper)  # one file under two names, which go together as on macOS

    def unlink_both(path, **options):
        for name in (upper, lower) if str(path) == str(lower) else (path,):
            unlink(name, **options)

    monkeypatch.setattr(os, "unlink", unlink_both)
    assert not pull(b).notices
    assert "Only here." in b.read("pages/Kiln.md") and "Line 1." in b.read("pages/first-kiln.md")


def test_a_mac_keeps_its_name_on_another_network(tmp_path, monkeypatch):
    def is_called(name):
        monkeypatch.setattr(os, "uname", lambda: os.uname_result(("Darwin", name, "", "", "")))

    is_called("studio.local")
    trust(tmp_path)
    is_called("dhcp-17.example.com")
    trust(tmp_path / "another")
    assert device() == "studio.local"
