import shlex

import pytest

from loregate.gate.change import editing
from loregate.sessions.crystallize import crystallize
from loregate.sessions.resume import resume
from loregate.sync.run import pull
from loregate.upkeep.decide import accept_items
from loregate.upkeep.move import move
from loregate.upkeep.review import waiting
from tests.machines import KILN, token
from tests.wikis import page
from vault.environment import lore_command
from vault.overview import with_overview


def kinds(report):
    return [notice.kind for notice in report.notices]


def converge(a, b):
    a.synced()
    assert a.head() == b.head()
    assert a.status() == b.status() == []


def test_two_clones_each_add_a_page_and_close_a_different_project(a, b):
    for machine, project in ((a, "shop"), (b, "garden")):
        machine.write(f"pages/{project}-notes.md", page(f"About {project}"))
        payload = {"project": project, "summary": f"Closed {project}", "next": "Go on"}
        crystallize(machine, payload, minimal=True)
    a.edit("hot.md", "My own notes.", "My new notes.")
    a.synced()
    b.synced()
    converge(a, b)
    for project in ("shop", "garden"):
        assert a.read("log.md").count(f"Closed {project}") == 1
        assert f"About {project}" in a.read("index.md")
    assert "My own words." in a.read("index.md") and "My new notes." in b.read("hot.md")


def test_the_same_lines_leave_one_version_in_review(a, b):
    a.edit("pages/kiln.md", "Line 3.", "From a.")
    b.edit("pages/kiln.md", "Line 3.", "From b.")
    a.synced()
    report = b.sync()
    assert kinds(report) == ["conflict"] and report.pushed
    converge(a, b)
    assert a.read("pages/kiln.md") == KILN.replace("Line 3.", "From a.")
    accept_items(a, waiting(a))
    assert a.read("pages/kiln.md") == KILN.replace("Line 3.", "From b.")


def test_edits_on_different_days_and_line_ends_merge(a, b):
    a.write("pages/kiln.md", KILN.replace("01-05", "02-01").replace("Line 1.", "From a."))
    saved = KILN.replace("01-05", "03-01").replace("Line 8.", "From b.").replace("\n", "\r\n")
    b.write("pages/kiln.md", "\ufeff" + saved)
    a.synced()
    b.synced()
    assert b.read("pages/kiln.md") == "\ufeff" + saved.replace("Line 1.", "From a.")


@pytest.mark.parametrize("first", ["mover", "editor"])
def test_an_edit_follows_a_rename(a, b, first):
    (a.root / "pages/kiln.md").rename(a.root / "pages/oven.md")
    a.edit("pages/glaze.md", "[[kiln]]", "[[oven]]")
    b.edit("pages/kiln.md", "Line 3.", "From b.")
    one, other = (a, b) if first == "mover" else (b, a)
    one.synced()
    other.synced()
    converge(one, other)
    assert "From b." in a.read("pages/oven.md") and not b.has("pages/kiln.md")


def test_an_edit_follows_a_recorded_move_that_git_does_not_see(a, b):
    links = "".join(f"[{number}](kiln.md)\n" for number in range(30))
    a.write("pages/list.md", page("List", f"{links}\nEnd.\n"))
    a.synced()
    b.synced()
    move(a, "pages/list.md", "pages/old/list.md")
    a.synced()
    b.edit("pages/list.md", "End.", "From b.")
    b.synced()
    assert "From b." in b.read("pages/old/list.md") and not b.has("pages/list.md")


def test_an_edit_outlives_a_removal(a, b):
    (a.root / "pages/glaze.md").unlink()
    b.edit("pages/glaze.md", "Fired", "Baked")
    a.synced()
    assert kinds(b.sync()) == ["conflict"]
    converge(a, b)
    assert "Baked" in a.read("pages/glaze.md")


@pytest.mark.parametrize("first", ["remover", "linker"])
def test_what_two_sides_broke_together_is_reported(a, b, first):
    (a.root / "pages/glaze.md").unlink()
    b.write("pages/pot.md", page("Pot", "See [[glaze]].\n"))
    one, other = (a, b) if first == "remover" else (b, a)
    one.synced()
    report = other.sync()
    assert [(n.kind, n.path) for n in report.notices] == [("broken", "pages/pot.md")]
    converge(one, other)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("x.bin", "x.bin"), ("x.bin", "X.bin"), ("x", "x/y.bin"), ("x/y.bin", "x")],
)
def test_files_that_cannot_both_exist(a, b, theirs, ours):
    a.write(f"pages/{theirs}", b"\0first")
    b.write(f"pages/{ours}", b"\0second")
    a.synced()
    assert kinds(b.sync()) == ["conflict"]
    converge(a, b)
    assert b.read(f"pages/{theirs}") == "\0first" and a.parked() == "\0second"


def test_one_session_log_written_on_two_machines(a, b):
    path = "projects/shop/session-log/2026-01-05.md"
    a.write(path, page("One", "From a.\n", type="session-log"))
    b.write(path, page("Two", "From b.\n", type="session-log"))
    a.synced()
    b.synced()
    assert b.read(path) == page("Two", "From a.\nFrom b.\n", type="session-log")


def test_a_held_back_file_takes_the_remote_s_edit_and_keeps_its_own(a, b):
    a.edit("pages/kiln.md", "Line 1.", "From a.")
    b.edit("pages/kiln.md", "Line 8.", token())
    a.synced()
    assert kinds(b.sync()) == ["held-back"]
    assert b.read("pages/kiln.md") == a.read("pages/kiln.md").replace("Line 8.", token())
    assert b.head() == a.head()


def test_a_held_back_file_that_clashes_loses_neither_and_leaks_nothing(network, a, b):
    a.edit("pages/kiln.md", "Line 1.", "From a.")
    b.edit("pages/kiln.md", "Line 1.", token())
    a.synced()
    assert sorted(kinds(b.sync())) == ["conflict", "held-back"]
    assert token() in b.read("pages/kiln.md") and "From a." in b.parked()
    assert token().encode() not in network.remote_bytes()
    b.edit("pages/kiln.md", token(), "From b.")
    b.synced()
    converge(a, b)


def test_a_plain_pull_does_not_conflict_on_generated_text(a, b):
    a.write(".gitattributes", "/log.md merge=union\n/index.md merge=lore\n/hot.md merge=lore\n")
    b.write(".gitattributes", a.read(".gitattributes"))
    b.git("config", "merge.lore.driver", shlex.join(lore_command("merge-driver")) + " %O %A %B %P")
    for machine, name in ((a, "pot-a"), (b, "pot-b")):
        with editing(machine) as change:
            change.write(f"pages/{name}.md", page(name))
            change.apply()
    a.edit("index.md", "My own words.", "My new words.")
    a.synced()
    b.commit()
    b.git("pull", "--no-rebase", "--no-edit")
    assert "My new words." in b.read("index.md") and "<<<" not in b.read("index.md")
    b.synced()
    assert b.read("index.md").count("[[pages/pot-") == 2


@pytest.mark.parametrize("edited", ["", "a", "b"])
def test_two_syntheses_of_the_overview_do_not_clash(a, b, edited):
    for machine in (a, b):
        machine.write("overview.md", with_overview(None, f"Seen from {machine.root.name}."))
        if machine.root.name == edited:
            machine.edit("overview.md", "Seen", "Typed")
    kept = (b if edited == "b" else a).read("overview.md")
    a.synced()
    b.synced()
    assert b.read("overview.md") == kept


def test_two_machines_close_one_project_and_the_next_session_sees_both(a, b):
    def close(machine, session, text):
        with machine.at_home():
            resume(machine, "shop", None, session)
            payload = {"project": "shop", "session": session, "summary": text, "next": text}
            crystallize(machine, payload, minimal=True)

    close(a, "first", "- Old step")
    a.synced()
    b.synced()
    close(a, "here", "- From a")
    close(b, "there", "- From b")
    a.synced()
    b.synced()
    both = "## Next Up\n\n- From b\n\n## From another session\n\n## Next Up\n\n- From a"
    assert resume(b, "shop", None).next.text == both and not b.parked()
    close(b, "later", "- One step")
    assert resume(b, "shop", None).next.text == "## Next Up\n\n- One step"


def rename_kiln(machine):
    (machine.root / "pages/kiln.md").rename(machine.root / "pages/oven.md")
    machine.edit("pages/glaze.md", "[[kiln]]", "[[oven]]")


def start_session(machine):
    with machine.at_home():
        return pull(machine)


@pytest.mark.parametrize("mover", ["a", "b"])
def test_an_edit_follows_a_rename_when_one_of_them_is_not_committed(a, b, mover):
    a.edit("pages/kiln.md", "Line 1.", "From a.")
    b.edit("pages/kiln.md", "Line 8.", "From b.")
    rename_kiln(a if mover == "a" else b)
    a.synced()
    assert not start_session(b).notices and not b.has("pages/kiln.md")
    both = KILN.replace("Line 1.", "From a.").replace("Line 8.", "From b.")
    assert b.read("pages/oven.md") == both
    b.synced()
    converge(a, b)


def test_an_uncommitted_edit_follows_a_page_that_was_renamed_and_then_grew(a, b):
    rename_kiln(a)
    a.synced()
    more = "".join(f"Another line, number {number}.\n" for number in range(40))
    a.write("pages/oven.md", KILN + more)
    a.synced()
    b.edit("pages/kiln.md", "Line 1.", "From b.")
    assert not start_session(b).notices and not b.has("pages/kiln.md")
    assert b.read("pages/oven.md") == KILN.replace("Line 1.", "From b.") + more


def test_an_uncommitted_edit_that_clashes_follows_the_rename_too(a, b):
    a.edit("pages/kiln.md", "Line 1.", "From a.")
    rename_kiln(a)
    a.synced()
    b.edit("pages/kiln.md", "Line 1.", "From b.")
    assert kinds(start_session(b)) == ["conflict"] and not b.has("pages/kiln.md")
    assert "From b." in b.read("pages/oven.md") and "From a." in b.parked()


def test_an_uncommitted_edit_never_replaces_a_file_at_the_new_name(a, b):
    rename_kiln(a)
    a.synced()
    b.edit("pages/kiln.md", "Line 1.", "From b.")
    b.write("pages/oven.md", page("Oven", "Another page.\n"))
    start_session(b)
    assert "From b." in b.read("pages/kiln.md") and "Another page." in b.read("pages/oven.md")
