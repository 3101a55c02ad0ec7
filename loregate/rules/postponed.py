"""Projection that a sandboxed command leaves to a hook, since hooks run outside the sandbox.

It is apart from `projection`, which is too slow to import at every stop.
"""

from vault import sandbox
from vault.wiki import Wiki

POSTPONED = "It is live once this turn ends: the sandbox guards the agent's files."
_PROJECTION_DUE = "projection.due"


def postpone_projection(wiki: Wiki) -> bool:
    """In a sandbox, which guards the agent's files, leave projection to the turn's last hook."""
    if sandbox.is_inside():
        (wiki.state / _PROJECTION_DUE).touch()
    return sandbox.is_inside()


def take_postponed_projection(wiki: Wiki) -> bool:
    """Return True once after `postpone_projection` has."""
    try:
        (wiki.state / _PROJECTION_DUE).unlink()
    except FileNotFoundError:
        return False
    return True
