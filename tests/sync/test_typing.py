"""The background sync and a page that a person is still typing in."""

import os
import time

import pytest

from loregate.gate.change import editing
from loregate.sessions.session import Session
from loregate.sessions.writes import note_write
from loregate.sync.run import pull, sync
from loregate.sync.state import is_due, take_news
from tests.wikis import page

KILN = "pages/kiln.md"


def type_in(machine):
    machine.edit(KILN, "Line 1.", "Line 1. Half a thou")


def agent_writes(machine, path, text):
    machine.write(path, text)
    note_write(machine, Session(), path)


def test_it_waits_quietly_and_goes_once_the_page_is_still(network, a, lore, monkeypatch):
    type_in(a)
    time.sleep(0.02)  # a change in the tick in which a sync starts counts as later
    assert lore("sync", "--background", "--wiki", a.root) == (0, "", "")
    assert b"Half a thou" not in network.remote_bytes() and take_news(a) == []
    pull(a)
    assert not is_due(a)
    later = time.time() + 121
    monkeypatch.setattr(time, "time", lambda: later)
    assert is_due(a)
    assert KILN in sync(a, automatic=True).committed
    assert b"Half a thou" in network.remote_bytes()


def test_a_typed_sync_takes_everything(network, a, lore):
    type_in(a)
    assert lore("sync", "--wiki", a.root).code == 0
    assert b"Half a thou" in network.remote_bytes()


def test_what_lore_and_the_agent_wrote_goes_at_once(network, a):
    a.write("pages/draft.md", page("Unfinished"))
    agent_writes(a, "pages/pot.md", page("Pot"))
    with editing(a) as change:
        change.write("pages/cup.md", page("Cup"))
        change.write(KILN, a.read(KILN) + "\nMore.\n")
        change.apply()
    report = sync(a, automatic=True)
    assert {"pages/pot.md", "pages/cup.md", KILN} <= set(report.committed) and report.pushed
    assert report.postponed == ["pages/draft.md"]
    assert b"Unfinished" not in network.remote_bytes()


def test_typing_after_the_agent_or_before_lore_still_waits(a):
    agent_writes(a, "pages/pot.md", page("Pot"))
    a.write("pages/pot.md", page("Pot") + "And ha")
    type_in(a)
    with editing(a) as change:
        change.write(KILN, a.read(KILN) + "\nMore.\n")
        change.apply()
    assert sync(a, automatic=True).postponed == [KILN, "pages/pot.md"]


def test_both_ends_of_a_rename_wait_together(a):
    a.write("pages/pot.md", page("Pot") + "A line about the pot.\n" * 9)
    a.synced()
    (a.root / "pages/pot.md").rename(a.root / "pages/jar.md")
    a.write("pages/jar.md", a.read("pages/jar.md") + "And ha")
    report = sync(a, automatic=True)
    assert report.postponed == ["pages/jar.md", "pages/pot.md"] and not report.notices


def test_a_pull_waits_only_if_it_would_rewrite_the_page(a, b):
    type_in(a)
    a.write("pages/draft.md", page("Unfinished"))
    b.write("pages/cup.md", page("Cup"))
    b.synced()
    report = sync(a, automatic=True)
    assert "pages/cup.md" in report.pulled and not report.notices
    b.edit(KILN, "Line 1.", "From b.")
    b.synced()
    typed = a.read(KILN)
    report = sync(a, automatic=True)
    assert not report.pulled and not report.notices and a.read(KILN) == typed


@pytest.mark.parametrize("offset", [-121, 86_400])
def test_an_old_page_or_one_from_a_wrong_clock_does_not_wait(a, offset):
    type_in(a)
    os.utime(a.root / KILN, (time.time() + offset,) * 2)
    assert KILN in sync(a, automatic=True).committed
