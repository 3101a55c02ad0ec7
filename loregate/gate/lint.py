"""Lint: every check on every file of the working tree, redoing only what may have changed."""

from collections.abc import Mapping
from typing import NamedTuple

from loregate.gate.check import Check, Finding, Scope
from loregate.gate.engine import all_checks, in_order, run_check
from vault import layout
from vault.cache import ALL_CODE, Cache, code_stamp
from vault.dates import today
from vault.machine import device
from vault.snapshot import Snapshot, commit_id, committed, working_tree
from vault.wiki import Wiki

_CONTEXT_FILES = (layout.SETTINGS_FILE, layout.IGNORE_FILE, layout.SCHEMA_FILE)


class _LintRun(NamedTuple):
    """What the last lint saw and found."""

    occasion: tuple[str | None, ...]  # the base commit, the day and the machine
    files: Mapping[str, str]  # blob ids by path
    findings: Mapping[str, list[Finding]]  # by the name of the check


def lint(wiki: Wiki, base: str = "HEAD") -> list[Finding]:
    """Return all findings. Links broken and sources changed since the commit `base` are errors."""
    now = working_tree(wiki)
    base_id = commit_id(wiki, base)
    occasion = (base_id, today(), device())
    cache = Cache(wiki.state, "lint", _version(now))
    last: _LintRun = cache.get("last") or _LintRun((), {}, {})
    edited = {path for path, _ in now.files.items() ^ last.files.items()}
    is_stale = bool(edited) or last.occasion != occasion
    whole = Scope(now, committed(wiki, base_id), now.files)

    found = {}
    for name, check in all_checks().items():
        if check.per_file and name in last.findings:
            found[name] = _recheck(check, now, last.findings[name], edited)
        elif is_stale or check.external:
            found[name] = run_check(check, whole, now.settings)
        else:
            found[name] = last.findings[name]
    if is_stale:
        cache.put("last", _LintRun(occasion, dict(now.files), found))
    return in_order([finding for findings in found.values() for finding in findings])


def _version(now: Snapshot) -> str:
    """Return a text that changes with all that a file's findings depend on, but the file itself."""
    paths = [path for path in now.files if path in _CONTEXT_FILES or layout.is_type_schema(path)]
    context = sorted((path, now.files[path]) for path in paths)
    return f"{code_stamp(*ALL_CODE)} {context!a}"


def _recheck(
    check: Check, now: Snapshot, earlier: list[Finding], edited: set[str]
) -> list[Finding]:
    """Return the `earlier` findings of a per-file check, with those of `edited` made anew."""
    if not edited:
        return earlier
    kept = [finding for finding in earlier if finding.path not in edited]
    return kept + run_check(check, Scope(now, now, edited), now.settings)
