"""The three-way decision about something in an agent's folder."""

import pytest

from vault.reconcile import (
    BEHIND,
    DIVERGED,
    EDITED,
    FOREIGN,
    IN_STEP,
    reconcile,
    reconcile_sealed,
    worst,
)


@pytest.mark.parametrize(
    ("wanted", "written", "present", "state"),
    [
        ("new", ["old"], "new", IN_STEP),
        ("new", [], "new", IN_STEP),
        (None, ["old"], None, IN_STEP),
        ("new", [], None, BEHIND),
        ("old", ["old"], None, BEHIND),
        ("new", ["old"], "old", BEHIND),
        ("new", ["old", "new"], "old", BEHIND),
        (None, ["old"], "old", BEHIND),
        ("old", ["old"], "mine", EDITED),
        ("old", ["old"], FOREIGN, EDITED),
        ("new", ["old"], "mine", DIVERGED),
        ("new", [], "mine", DIVERGED),
        (None, ["old"], "mine", DIVERGED),
    ],
)
def test_only_what_is_absent_or_as_we_left_it_may_be_written(wanted, written, present, state):
    assert reconcile(wanted, written, present) == state


def test_a_broken_seal_is_a_conflict_unless_the_wiki_agrees():
    assert reconcile_sealed("new", "old", is_intact=True) == BEHIND
    assert reconcile_sealed("new", "mine", is_intact=False) == DIVERGED
    assert reconcile_sealed("new", "new", is_intact=False) == IN_STEP


def test_one_conflict_holds_up_a_group():
    assert worst([]) == IN_STEP
    assert worst([IN_STEP, BEHIND]) == BEHIND
    assert worst([BEHIND, EDITED, IN_STEP]) == EDITED
    assert worst([DIVERGED, EDITED]) == DIVERGED
