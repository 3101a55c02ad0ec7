import pytest

from tests.faults import invariants, operations, sizes
from tests.faults.kills import Killer
from tests.faults.simulation import settle, simulate
from tests.faults.world import World
from tests.wikis import page


def test_three_machines_keep_the_invariants(tmp_path):
    world = World(tmp_path / "world", sizes.SEED)
    world.runner = killer = Killer(sizes.SEED, rate=0.3)
    simulate(world, sizes.OPERATIONS)
    assert world.acknowledged
    print(f"{sizes.OPERATIONS} operations, {len(world.acknowledged)} writes to keep")
    print(f"notices: {dict(world.counts)}\nkills: {dict(killer.kills)}")


def test_an_editor_that_saves_during_commits_loses_nothing(tmp_path):
    world = World(tmp_path / "world", seed=1, names="a")
    while not {"commit made", "commit HUP", "commit KILL"} <= world.counts.keys():
        operations.commit_while_an_editor_saves(world, world.machines[0])
        assert "commit refused" not in world.counts, world.story[-1]
    settle(world)
    invariants.check(world)


def drop_the_loser(world, a, b, patch):
    patch.setattr("loregate.sync.merge._Merge._park", lambda *_: None)
    for machine in (a, b):
        machine.edit("pages/kiln.md", "Line 1.", mark := world.mark())
        world.acknowledge(mark)


def skip_the_gate(world, a, b, patch):
    patch.setattr("loregate.sync.selection.gate", lambda *_: [])
    a.edit("pages/kiln.md", "2026-01-05", "some day")


def push_unchecked(world, a, b, patch):
    patch.setattr("loregate.sync.push.refuse_leaks", lambda *_: None)
    a.git("commit", "--no-verify", "--allow-empty", "-m", world.secret())


def tidy_the_user_s_settings(world, a, b, patch):
    settings = world.agent_file(a).with_name("settings.json")
    settings.write_bytes(settings.read_bytes().replace(b'" :  "', b'": "'))


def lose_the_push(world, a, b, patch):
    patch.setattr("loregate.sync.remote.push", lambda *_: True)
    patch.setattr("tests.faults.simulation._SETTLING_ROUNDS", 1)
    a.write("pages/pot.md", page("Pot"))


@pytest.mark.parametrize(
    ("bug", "caught_by"),
    [
        (drop_the_loser, invariants.no_acknowledged_write_is_lost),
        (skip_the_gate, invariants.every_commit_but_a_merge_passes_the_gates),
        (push_unchecked, invariants.no_secret_reaches_the_remote),
        (tidy_the_user_s_settings, invariants.bytes_outside_our_blocks_are_unchanged),
        (lose_the_push, invariants.all_machines_converge),
    ],
)
def test_each_invariant_alone_catches_its_bug(tmp_path, monkeypatch, bug, caught_by):
    world = World(tmp_path / "world", seed=0, names="ab")
    bug(world, *world.machines, monkeypatch)
    settle(world)
    with pytest.raises(AssertionError):
        caught_by(world)
    for invariant in set(invariants.INVARIANTS) - {caught_by}:
        invariant(world)
