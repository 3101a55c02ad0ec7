"""The gate as pre-commit runs it: four processes, of which only the first does the work."""

import contextlib
import os
import time
from pathlib import Path

from loregate.gate.check import HOOKS, Finding
from vault.files import read_json, write_json
from vault.wiki import Wiki

_HANDOVER_SECONDS = 60


def staged_findings(wiki: Wiki, hook: str) -> list[Finding]:
    git_dir = wiki.require_git()
    index = Path(os.environ.get("GIT_INDEX_FILE") or git_dir / "index")
    handover = wiki.state / "gate.json"
    # The parent is pre-commit, so no result outlives the run that made it.
    run = [os.getppid(), os.path.getsize(index) if index.exists() else 0]
    if "PRE_COMMIT" in os.environ and hook == HOOKS[0]:
        found = _check(wiki, index, HOOKS)
        with contextlib.suppress(OSError):
            write_json(handover, {"run": run, "at": time.time(), **found}, durable=False)
        return found[hook]
    left = read_json(handover, {})
    if left.get("run") != run or abs(time.time() - left["at"]) > _HANDOVER_SECONDS:
        return _check(wiki, index, (hook,))[hook]
    if hook == HOOKS[-1]:
        handover.unlink(missing_ok=True)
    return [Finding(*finding) for finding in left[hook]]


def _check(wiki: Wiki, index: Path, hooks: tuple[str, ...]) -> dict[str, list[Finding]]:
    from loregate.gate.engine import gate, gate_merge
    from vault.snapshot import committed, head_and_staged, merged_revision

    before, after = head_and_staged(wiki, index)
    if revision := merged_revision(wiki):
        merged = committed(wiki, revision)
        return {hook: gate_merge(before, merged, after, (hook,)) for hook in hooks}
    return {hook: gate(before, after, (hook,)) for hook in hooks}
