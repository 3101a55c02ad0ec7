"""What must hold once every machine is back online and has synced."""

from loregate.gate.check import errors
from loregate.gate.engine import gate
from loregate.upkeep.proposal import read_proposal
from tests.faults.world import MARK, OWN_ABOVE, OWN_BELOW, OWN_SETTINGS, UNTOUCHED
from vault.snapshot import committed


def no_acknowledged_write_is_lost(world):
    """It is in the wiki as it now is, or waits in review/. History does not count."""
    found, snapshot = set(), committed(world.machines[0])
    for path, data in snapshot.read_many(snapshot.files):
        proposal = read_proposal(path, data) if path.startswith("review/") else None
        for text in [edit.new or b"" for edit in proposal.edits] if proposal else [data]:
            found.update(MARK.findall(text.decode(errors="replace")))
    lost = {mark: step for mark, step in world.acknowledged.items() if mark not in found}
    assert not lost, f"lost, with the line of the story: {lost}"


def every_commit_but_a_merge_passes_the_gates(world):
    machine = world.machines[0]
    for line in machine.git("rev-list", "--no-merges", "--parents", "HEAD").splitlines():
        commit, _, parent = line.partition(" ")
        found = errors(gate(committed(machine, parent or None), committed(machine, commit)))
        assert not found, f"{commit}: {found}"


def no_secret_reaches_the_remote(world):
    sent = world.network.remote_bytes()
    assert not [secret for secret in world.secrets if secret.encode() in sent]


def bytes_outside_our_blocks_are_unchanged(world):
    for machine in world.machines:
        own = world.agent_file(machine).read_bytes()
        assert own.startswith(OWN_ABOVE) and own.endswith(OWN_BELOW)
        settings = world.agent_file(machine).with_name("settings.json").read_bytes()
        assert settings.startswith(OWN_SETTINGS)
        assert (machine.root / "pages/untouched.md").read_bytes() == UNTOUCHED
        assert machine.read("index.md").startswith("# Index\n\nMy own words.\n")
        assert machine.read("hot.md").startswith("# Now\n\nMy own notes.\n")


def all_machines_converge(world):
    tip = world.network.remote.git("rev-parse", "main").strip()
    for machine in world.machines:
        assert (machine.head(), machine.status()) == (tip, []), machine.status()
    assert len({world.agent_file(machine).read_bytes() for machine in world.machines}) == 1


INVARIANTS = (
    all_machines_converge,
    no_acknowledged_write_is_lost,
    every_commit_but_a_merge_passes_the_gates,
    no_secret_reaches_the_remote,
    bytes_outside_our_blocks_are_unchanged,
)


def check(world):
    for invariant in INVARIANTS:
        invariant(world)
