"""The gate as pre-commit runs it: four processes, of which only the first does the work."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from loregate.gate.check import HOOKS, Finding
from vault.cache import Cache
from vault.wiki import Wiki

_HANDOVER_SECONDS = 60


class _Handover(NamedTuple):
    """What the first of the four processes leaves for the others."""

    run: tuple[int, int]  # pre-commit's process id, and the size of git's index
    time: float
    findings: dict[str, list[Finding]]  # by hook


def staged_findings(wiki: Wiki, hook: str) -> list[Finding]:
    """Return what the checks of one of `HOOKS` find in the change that is staged."""
    git_dir = wiki.require_git()
    index = Path(os.environ.get("GIT_INDEX_FILE") or git_dir / "index")
    cache = Cache(wiki.state, "gate")
    # The parent is pre-commit, so no result outlives the run that made it.
    run = (os.getppid(), index.stat().st_size if index.exists() else 0)
    if "PRE_COMMIT" in os.environ and hook == HOOKS[0]:
        cache.clear()  # should the save fail, the others must not find an earlier run's
        found = _check(wiki, index, HOOKS)
        cache.put("handover", _Handover(run, time.time(), found))
        return found[hook]

    left: _Handover | None = cache.get("handover")
    if left is None or left.run != run or abs(time.time() - left.time) > _HANDOVER_SECONDS:
        return _check(wiki, index, (hook,))[hook]
    if hook == HOOKS[-1]:
        cache.clear()
    return left.findings[hook]


def _check(wiki: Wiki, index: Path, hooks: tuple[str, ...]) -> dict[str, list[Finding]]:
    # Three of the four processes never get here, and so spare these imports.
    from loregate.gate.engine import gate, gate_merge
    from vault.snapshot import committed, head_and_staged, merged_revision

    before, after = head_and_staged(wiki, index)
    if revision := merged_revision(wiki):
        merged = committed(wiki, revision)
        return {hook: gate_merge(before, merged, after, (hook,)) for hook in hooks}
    return {hook: gate(before, after, (hook,)) for hook in hooks}
