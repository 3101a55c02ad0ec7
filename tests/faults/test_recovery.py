"""Each scenario is killed, runs out of disk, and meets a read-only target. A rerun recovers it."""

import random
import threading

import pytest

from tests.faults import kills, sizes
from tests.faults.children import in_child
from tests.faults.disks import PrivateDisk, obey_permissions
from tests.faults.scenarios import SCENARIOS, synthesis, upgrade
from tests.faults.trials import Trial
from tests.faults.world import KILLED
from tests.support.ingest import entry, reading, writing
from tests.support.models import MockModel


# An upgrade writes all of the code and starts it, which costs more than the others together.
@pytest.fixture(scope="module", params=[*SCENARIOS, *["synthesis", "upgrade"] * sizes.LONG])
def trial(request, tmp_path_factory):
    if request.param == "upgrade":
        prepare = upgrade(request.getfixturevalue("releases"))
    elif request.param == "synthesis":
        prepare = synthesis(request.getfixturevalue("honest_model"))
    else:
        prepare = SCENARIOS[request.param]
    return Trial(tmp_path_factory.mktemp(request.param).resolve(), prepare)


@pytest.fixture(scope="module")
def honest_model():
    with MockModel() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.on("read", reading)
        server.on("write", writing(entry("It is fired twice.[^c1]", path="pages/kiln.md")))
        yield server
        server.shutdown()


@pytest.fixture
def chance(request):
    return random.Random(f"{sizes.SEED} {request.node.name}")


def test_a_kill(trial, chance):
    trial.start_over()
    sites, done = kills.sites_of(trial.machine, trial.argv), 0
    for _, point in zip(range(3 * sizes.KILLS), kills.points(sites, chance), strict=False):
        trial.start_over()
        if kills.run_until(point, trial.machine, trial.argv).code == KILLED:
            trial.recover(f"killed at {point}")
            if (done := done + 1) == sizes.KILLS:
                break
    assert done == sizes.KILLS
    print(f"{done} kills, among {len(sites)} sites")


def test_a_full_disk(trial, chance):
    if not PrivateDisk.is_possible(trial.disk):
        pytest.skip("this system allows no private mount, so no disk can be filled")

    def on_a_small_disk():
        disk, noticed = PrivateDisk(trial.disk), 0
        trial.start_over()
        before = disk.used
        trial.run()
        needed = max(disk.used - before, 1)
        while noticed < sizes.FULL_DISKS:
            trial.start_over()
            disk.leave_free(free := chance.randrange(needed) // 4096 * 4096)
            ran = trial.run()
            disk.leave_free()
            trial.recover(f"{free} bytes were free, and it said: {ran.said}")
            assert ran != trial.undisturbed and "space" in ran.said.lower(), ran.said
            noticed += 1

    in_child(on_a_small_disk)


def test_a_read_only_target(trial, chance):
    def run_as_a_mortal():
        obey_permissions()
        return trial.run()

    trial.start_over()
    # A read-only catalogue is passed over on purpose, and catches up with a later change.
    catalogue = trial.machine.root / "index.md"
    rewritten = [file for file in trial.changed if file in trial.expected and file != catalogue]
    folders = {file.parent for file in trial.changed}
    places = {
        place for place in (*rewritten, *folders) if place.exists() and not place.is_symlink()
    }
    places |= {trial.machine.root / name for name in (".git", ".git/lore") if sizes.LONG}
    for place in chance.sample(sorted(places), min(len(places), sizes.READ_ONLY_TARGETS)):
        trial.start_over()
        mode = place.stat().st_mode
        place.chmod(mode & ~0o222)
        ran = in_child(run_as_a_mortal)
        if place.exists():
            place.chmod(mode)
        if place in folders and ".lore" not in place.parts:  # the code is replaced as a whole
            assert ran != trial.undisturbed, f"it said nothing of {place}"
        trial.recover(f"{place} was read-only, and it said: {ran.said}")
