"""Decide whether something in an agent's folder may be brought into line with the wiki.

Rule blocks, skills, links, extensions, the text of CLAUDE.md and settings all share their place
with what the user writes. Each is judged by three values: what the wiki wants, what we last wrote,
and what is present. Only what is absent, or still as we wrote it, is ever replaced or removed.

A value is anything that can be compared: a hash, a text, an entry. None means that nothing is
wanted, or that nothing is present. The caller stores what it wrote, and does the writing.
"""

from collections.abc import Container, Iterable

IN_STEP = "in step"  # it is as the wiki wants it, whoever made it so
BEHIND = "behind"  # it is absent, or as we left it, so it may be written or removed
EDITED = "edited"  # it was changed here, and the wiki's is the same as before
DIVERGED = "diverged"  # it was changed on both sides, or was never ours
CONFLICTS = (EDITED, DIVERGED)
_BEST_TO_WORST = (IN_STEP, BEHIND, EDITED, DIVERGED)

# Pass this as `present` for something that is plainly the user's doing, whatever its value.
FOREIGN = object()


def reconcile(wanted: object, written: Container[object], present: object) -> str:
    """Return the state of one thing.

    `written` holds each value that we may have left there. A run that was killed leaves two.
    """
    if present == wanted:
        return IN_STEP
    if present is None or present in written:
        return BEHIND
    return EDITED if wanted in written else DIVERGED


def reconcile_sealed(wanted: object, present: object, *, is_intact: bool) -> str:
    """Return the state of a thing that itself shows whether it is as we wrote it, as by a hash."""
    return reconcile(wanted, [present] if is_intact else [], present)


def worst(states: Iterable[str]) -> str:
    """Return the state of several things that change together or not at all."""
    return max(states, key=_BEST_TO_WORST.index, default=IN_STEP)
