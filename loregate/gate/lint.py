"""Lint: every check on every file of the working tree, redoing only what may have changed."""

import contextlib
from typing import Any

from loregate.gate.check import Check, Finding, Scope
from loregate.gate.engine import all_checks, in_order, run_check
from vault import layout
from vault.cache import ALL_CODE, code_stamp
from vault.dates import today
from vault.files import read_json, write_json
from vault.machine import device
from vault.snapshot import Snapshot, commit_id, committed, working_tree
from vault.wiki import Wiki

_CONTEXT_FILES = (layout.SETTINGS_FILE, layout.IGNORE_FILE, layout.SCHEMA_FILE)


def lint(wiki: Wiki, base: str = "HEAD") -> list[Finding]:
    """All findings. Links broken and sources changed since the commit `base` are errors."""
    now, base_id = working_tree(wiki), commit_id(wiki, base)
    file, context, occasion = wiki.state / "lint.json", _context(now), [base_id, today(), device()]
    last = _last_run(read_json(file), context)
    edited = {path for path, _ in now.files.items() ^ last["files"].items()}
    stale = bool(edited) or last["occasion"] != occasion
    whole = Scope(now, committed(wiki, base_id), now.files)
    found = {}
    for name, check in all_checks().items():
        kept = [Finding(*finding) for finding in last["findings"].get(name, ())]
        if check.per_file and name in last["findings"]:
            found[name] = _updated(check, whole, kept, edited)
        else:
            found[name] = run_check(check, whole, now.settings) if stale or check.external else kept
    if stale:
        this = {"context": context, "occasion": occasion, "files": now.files, "findings": found}
        with contextlib.suppress(OSError):
            write_json(file, this, durable=False)
    return in_order([finding for findings in found.values() for finding in findings])


def _context(now: Snapshot) -> list[str]:
    """Everything but a file itself that its findings can depend on."""
    paths = sorted(p for p in now.files if p in _CONTEXT_FILES or layout.is_type_schema(p))
    return [code_stamp(*ALL_CODE), *(f"{path} {now.files[path]}" for path in paths)]


def _last_run(stored: Any, context: list[str]) -> Any:
    if isinstance(stored, dict) and stored.get("context") == context:
        return stored
    return {"occasion": None, "files": {}, "findings": {}}


def _updated(check: Check, whole: Scope, kept: list[Finding], edited: set[str]) -> list[Finding]:
    if not edited:
        return kept
    fresh = run_check(check, Scope(whole.now, whole.now, edited), whole.now.settings)
    return [finding for finding in kept if finding.path not in edited] + fresh
