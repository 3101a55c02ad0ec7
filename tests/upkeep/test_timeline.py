"""A file's revisions across moves, and when it was last edited."""

import os
from datetime import datetime

from loregate.upkeep.move import move
from loregate.upkeep.timeline import Timeline
from tests.wikis import page
from vault.dates import today
from vault.renames import find_renames
from vault.snapshot import Snapshot, commit_id, working_tree

PROSE = "Load the shelves from the bottom, and leave a finger of room around every pot.\n"


def timeline(wiki):
    return Timeline(working_tree(wiki), commit_id(wiki))


def subjects(wiki, path):
    return [each.commit.subject for each in timeline(wiki).revisions(path)]


def commit_on(wiki, day):
    wiki.git("add", "-A")
    wiki.git("commit", "-q", "--no-verify", "-m", day, f"--date={day}T12:00")


def test_recorded_moves_are_followed_whatever_else_changes(wiki):
    wiki.write("pages/glaze.md", page("Glaze"))
    wiki.write("pages/a.md", page("A", "[g](glaze.md)\n"))
    wiki.commit("Write")
    move(wiki, "pages/a.md", "shop/b `1`.md")
    move(wiki, "shop", "yard/shed")
    last = "yard/shed/b `1`.md"
    wiki.write(last, page("Other", PROSE))
    wiki.write("pages/a.md", page("A", "[g](glaze.md) again\n"))
    assert subjects(wiki, last) == ["Not committed yet", "Write"]
    wiki.commit("Move")
    assert subjects(wiki, last) == ["Move", "Write"]
    assert subjects(wiki, "pages/a.md") == ["Move"]
    move(wiki, last, "pages/c.md")
    wiki.commit("Again")
    assert subjects(wiki, "pages/c.md") == ["Again", "Move", "Write"]
    for old in ("shop/b `1`.md", last, "b `1`"):
        assert timeline(wiki).moved_to(old)[1] == "pages/c.md"
    assert timeline(wiki).moved_to("pages/never.md") is None


def test_a_sync_commits_a_short_page_as_moved(wiki, lore):
    wiki.write("pages/glaze.md", page("Glaze"))
    links = "".join(f"[{word}](glaze.md)\n" for word in "abcdef")
    wiki.write("pages/a.md", page("A", links + "[[nowhere]]\n"))
    wiki.commit("Write")
    move(wiki, "pages/a.md", "shop/b.md")
    lore("sync", "--wiki", wiki.root)
    assert subjects(wiki, "shop/b.md") == ["Rename a to b", "Write"]


def test_an_edit_on_another_branch_and_a_move_in_two_commits(wiki):
    wiki.write("a.md", page("A", PROSE))
    commit_on(wiki, "2024-01-01")
    wiki.git("checkout", "-q", "-b", "laptop")
    wiki.write("a.md", page("A", PROSE + "More.\n"))
    commit_on(wiki, "2024-01-02")
    wiki.git("checkout", "-q", "-")
    wiki.git("mv", "a.md", "b.md")
    commit_on(wiki, "2024-01-03")
    wiki.git("merge", "-q", "--no-edit", "laptop")
    assert sorted(subjects(wiki, "b.md")) == ["2024-01-01", "2024-01-02", "2024-01-03"]
    (wiki.root / "b.md").rename(wiki.root / "c.md")
    wiki.git("commit", "-qam", "Remove")
    wiki.commit("Add")
    assert len(subjects(wiki, "c.md")) == 5
    assert timeline(wiki).moved_to("a.md") == ("a.md", "c.md")


def test_moves_by_hand_are_told_from_similar_pages(wiki):
    def renames(before, after):
        sides = ({path: text.encode() for path, text in it.items()} for it in (before, after))
        return find_renames(*(Snapshot(wiki, {}).changed(files) for files in sides))

    old = {"a.md": page("A", PROSE)}
    assert renames(old, {"x/b.md": page("B", PROSE + "And more.\n")}) == {"x/b.md": "a.md"}
    assert renames(old, old | {"b.md": page("A", PROSE)}) == {}
    assert renames(old, {"b.md": page("B", "Something else.\n")}) == {}
    relinked = {"far/off/b.md": "[g](../../my%20pots/g.md) [[old/pots/k]]"}
    assert renames({"a.md": "[g](g.md) [[k]]"}, relinked) == {"far/off/b.md": "a.md"}
    twins = renames({"a.md": "Same", "b.md": "Same"}, {"x/b.md": "Same", "y/a.md": "Same"})
    assert twins == {"x/b.md": "b.md", "y/a.md": "a.md"}
    films = [page(name, "![[Films.base]]\n", by=by) for name, by in (("A", PROSE), ("B", "Lu"))]
    assert renames({"a.md": films[0]}, {"b.md": films[1]}) == {}


def test_the_last_edit_is_not_that_of_an_import_a_sweep_or_a_move(wiki, lore):
    def last(path, updated=""):
        return timeline(wiki).last_edit(path, updated)[:10]

    for number in range(25):
        saved = datetime(2020, 3, number + 1, 12).timestamp()
        os.utime(wiki.write(f"{number}.md", f"Note {number}\n"), (saved, saved))
    commit_on(wiki, "2024-01-01")
    assert (last("4.md"), last("4.md", "2019-05-05")) == ("2020-03-05", "2019-05-05")
    wiki.write("4.md", "Edited\n")
    assert last("4.md", "2019-05-05") == today()
    commit_on(wiki, "2024-02-01")
    wiki.git("mv", "4.md", "four.md")
    commit_on(wiki, "2024-03-01")
    own_dates = ("", "2019-05-05", "2999-01-01", "2025-01-01")
    assert [last("four.md", own) for own in own_dates] == [*["2024-02-01"] * 3, "2025-01-01"]
    lore("repair", "--front-matter", "--wiki", wiki.root)
    assert "2020-03-08" in wiki.read("7.md")
    wiki.commit()
    assert last("four.md") == "2024-02-01"
