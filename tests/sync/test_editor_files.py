"""What editors keep beside a person's files is never synced. These wikis ignore none of it."""

import re

import pytest

from loregate.sync.run import pull
from tests.machines import token
from tests.wikis import page
from vault.editor_files import is_editor_file

WORKSPACE = ".obsidian/workspace.json"
TEMPORARY = """
    .kiln.md.swp .kiln.md.swo .kiln.md.swa .kiln.md.svz kiln.md.swp .swp .kiln.md.un~ 4913 kiln.md~
    #kiln.md# .#kiln.md kiln.md.~1~ kiln.md.save kiln.md.save.1 .kiln.md.kate-swp
    .goutputstream-A1B2C3 kiln.md___jb_tmp___ .~lock.kiln.odt# ~$kiln.docx ~WRL0001.TMP
    .syncthing.kiln.md.tmp kiln.md.bak kiln.md.orig kiln.md.crswap ._kiln.md .history/kiln_2026.md
    .stversions/kiln~2026.md kiln.md.tmp.4242.1767600000000 .lore-0123456789ab.tmp
""".split()  # noqa: SIM905


@pytest.mark.parametrize(
    "path",
    [
        *("pages/4913.md", "tickets/4913/a.md", "pages/a.swf", "pages/a.swift", "pages/.logo.svg"),
        *("pages/c#.md", "pages/~ideas.md", "pages/a.tmp.md", "pages/history/a.md"),
        *("pages/workspace.json", ".obsidian/workspaces.json", "sources/db.bak"),
    ],
)
def test_a_person_s_own_file_is_not_taken_for_one(path):
    assert not is_editor_file(path, {"sources/db.bak.md"})


@pytest.mark.parametrize("staged", [False, True])
def test_none_is_committed(network, a, staged):
    for name in TEMPORARY:
        a.write(f"pages/{name}", b"b0VIM\0\1\2\3Dear diary")
    a.write(".lore/.lore.swp", "Dear diary")
    a.write("pages/pot.md", page("Pot"))
    if staged:
        a.git("add", "-A")
    assert a.synced().committed == ["index.md", "pages/pot.md"]
    assert b"Dear diary" not in network.remote_bytes()


def test_one_that_is_tracked_sends_no_change_but_its_removal(network, a):
    swap = a.write("pages/.kiln.md.swp", "Harmless")
    a.commit()
    a.git("push", "-q", "origin", "main")
    swap.write_text("Dear diary")
    assert not a.synced().committed
    swap.unlink()
    assert a.synced().committed == ["pages/.kiln.md.swp"]
    assert b"Dear diary" not in network.remote_bytes()


def test_one_in_a_commit_of_the_user_s_stops_the_push(network, a):
    a.write("pages/.kiln.md.swp", b"\0\1\2" * 50 + token().encode())
    a.write("pages/pot.md", page("Pot"))
    a.commit()
    [notice] = a.sync().notices
    assert "pages/.kiln.md.swp: This is an editor's temporary file" in notice.message
    a.git(*re.search(r"`git (reset \w+)`", notice.hint)[1].split())
    assert a.synced().pushed and token().encode() not in network.remote_bytes()


def test_a_tracked_workspace_stays_each_machine_s_own(a, b):
    a.write(WORKSPACE, "first")
    a.commit()
    a.synced()
    b.synced()
    for turn, by_hand in enumerate([[], [a], [a, b]]):
        for machine in (a, b):
            machine.write(WORKSPACE, f"{machine.root.name} {turn}")
            if machine in by_hand:
                machine.commit()
            machine.write(WORKSPACE, f"{machine.root.name} later")
            machine.synced()
    a.synced()
    a.git("rm", "-qf", "--cached", WORKSPACE)
    a.synced()
    with b.at_home():
        assert not pull(b).notices
    assert (a.read(WORKSPACE), b.read(WORKSPACE)) == ("a later", "b later")
    assert not a.parked() and not b.parked() and not b.git("ls-files", WORKSPACE)


def test_settings_that_keep_clashing_leave_one_copy(a, b):
    for turn in range(2):
        for machine in (a, b):
            machine.write(".obsidian/graph.json", f"{machine.root.name} {turn}")
        for machine in (a, b, a):
            machine.sync()
    assert a.parked() == "b 1"
