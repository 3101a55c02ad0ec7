"""Capture what is on this machine in one commit, or discard it in favour of the wiki's."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from loregate.agents.companion.files import COMPANION, EXTENSIONS, INSTRUCTIONS, committed_folder
from loregate.agents.companion.instructions import Instructions
from loregate.agents.companion.mirror import Mirror
from loregate.agents.companion.preferences import PREFIX, Preferences
from loregate.agents.companion.proposals import (
    CAPTURED,
    DISCARDED,
    REFUSED,
    SKIPPED,
    UNCHANGED,
    CaptureRequest,
    Proposal,
    is_called,
    propose_extensions,
    propose_instructions,
    propose_preferences,
    refusal,
)
from loregate.agents.companion.status import ORPHAN, Status
from loregate.agents.install import carry_out, planned_receipt, steps_for
from loregate.agents.receipt import Receipt, install_lock, receipt_of
from loregate.gate.change import Change, editing
from loregate.gate.check import errors
from loregate.gate.commit import commit_paths
from loregate.gate.history import path_list
from vault.errors import LoreError
from vault.git import run_git
from vault.reconcile import CONFLICTS
from vault.snapshot import blob_id, committed
from vault.text import few
from vault.wiki import Wiki

_STEPS = ("preferences", "claude-deny", "instructions", "extensions")  # that a capture bears on


class CaptureReport(NamedTuple):
    """What became of each thing, and what else the user should know."""

    results: list[Proposal]
    notes: list[str]


def capture(wiki: Wiki, request: CaptureRequest, *, dry_run: bool = False) -> CaptureReport:
    """Commit what is new or edited on this machine.

    It works before an install too, which then finds the files just as the wiki has them.
    """
    wiki.require_git()
    with install_lock():
        receipt = None if dry_run else receipt_of(wiki, "claude")
        _apply_steps(receipt)  # so that nothing stale is taken for new
        proposals = list(_propose(receipt or planned_receipt(wiki), request))
        proposals += _unknown_names(request, proposals)
        results = _commit(wiki, proposals, dry_run=dry_run)
        reasons = {result.reason for result in results}
        notes = [note for note in _apply_steps(receipt) if note not in reasons]
        return CaptureReport(results, notes)


def discard(wiki: Wiki, request: CaptureRequest, *, dry_run: bool = False) -> CaptureReport:
    """Replace what is in conflict on this machine with the wiki's, and keep a backup of it."""
    with install_lock():
        receipt = receipt_of(wiki, "claude")
        if receipt is None:
            raise LoreError("Claude Code is not connected to this wiki.", "Run `lore install`.")
        results = list(_discard_each(receipt, request, dry_run))
        results += _unknown_names(request, results)
        return CaptureReport(results, [] if dry_run else _apply_steps(receipt))


def _apply_steps(receipt: Receipt | None) -> list[str]:
    """Bring an installed machine into line with the wiki, and return what the steps say."""
    if receipt is None:
        return []
    steps = (step for step in steps_for(receipt.agents) if step.name in _STEPS)
    report = carry_out(receipt, (step.apply for step in steps))
    return report.problems + report.notes


def _propose(receipt: Receipt, request: CaptureRequest) -> Iterator[Proposal]:
    snapshot = committed_folder(receipt.wiki, COMPANION).snapshot
    if request.covers(INSTRUCTIONS):
        yield from propose_instructions(Instructions(receipt, snapshot), snapshot, request)
    if not request.names or any(name.startswith(PREFIX) for name in request.names):
        yield from propose_preferences(Preferences(receipt, snapshot), snapshot, request)
    if not request.for_this_machine:
        mirror = Mirror(receipt, committed_folder(receipt.wiki, EXTENSIONS))
        yield from propose_extensions(mirror, request)


def _discard_each(receipt: Receipt, request: CaptureRequest, dry_run: bool) -> Iterator[Proposal]:
    """Give up each thing in conflict that the request covers, and yield what became of it."""
    # An orphan has no version in the wiki to fall back on, so it must be named.
    states = (*CONFLICTS, ORPHAN) if request.names else CONFLICTS

    def result(name: str, statuses: list[Status], give_up: Callable[[], list[Path]]) -> Proposal:
        if not any(status.state in states for status in statuses):
            return Proposal(name, UNCHANGED)
        backups = [] if dry_run else give_up()
        reason = "\n".join(f"A copy is kept in {backup}." for backup in backups)
        return Proposal(name, DISCARDED, reason)

    snapshot = committed_folder(receipt.wiki, COMPANION).snapshot
    if request.covers(INSTRUCTIONS):
        instructions = Instructions(receipt, snapshot)
        statuses = instructions.statuses()
        if damaged := [status for status in statuses if status.hint]:
            yield refusal(damaged[0])
        else:
            yield result(INSTRUCTIONS, statuses, instructions.discard)
    preferences = Preferences(receipt, snapshot)
    for key, status in preferences.statuses().items():
        if not request.names or request.names_key(key):
            yield result(status.name, [status], partial(preferences.discard, key))
    mirror = Mirror(receipt, committed_folder(receipt.wiki, EXTENSIONS))
    for target in mirror.copies:
        statuses = mirror.statuses(target)
        if statuses and request.covers(statuses[0].name):
            yield result(statuses[0].name, statuses, partial(mirror.discard, target))


def _unknown_names(request: CaptureRequest, proposals: list[Proposal]) -> list[Proposal]:
    """Return a refusal for each name in the request that no proposal is about."""
    reason = "Nothing of yours has that name. Write CLAUDE.md, settings.KEY or KIND/NAME."
    if request.for_this_machine:
        reason = "--machine takes CLAUDE.md, or settings.KEY for a key that you have set."
    names = [proposal.name for proposal in proposals]
    return [
        Proposal(typed, REFUSED, reason)
        for typed in request.names
        if not any(is_called(name, typed) or f"{name}.".startswith(f"{typed}.") for name in names)
    ]


def _commit(wiki: Wiki, proposals: list[Proposal], *, dry_run: bool) -> list[Proposal]:
    """Commit the proposals that pass the checks, and return them all as they turned out."""
    if not any(proposal.files for proposal in proposals):
        return proposals
    with editing(wiki) as change:
        ignored = _ignored_paths(change, proposals)
        head = committed(wiki).files
        proposals = [_without_ignored(proposal, ignored) for proposal in proposals]
        proposals = [_unless_overwriting(change, head, proposal) for proposal in proposals]
        proposals = _checked(change, proposals)
        captured = [proposal for proposal in proposals if proposal.status == CAPTURED]
        if captured and not dry_run:
            change.apply()
            paths: list[str] = []
            for proposal in captured:
                paths += proposal.files
                for file in map(wiki.root.joinpath, proposal.executables):
                    file.chmod(file.stat().st_mode | 0o111)
            commit_paths(wiki, paths, f"Capture {few([each.name for each in captured], 3)}")
    return proposals


def _ignored_paths(change: Change, proposals: list[Proposal]) -> set[str]:
    """Return the proposed paths that .gitignore or .loreignore names."""
    paths = [path for proposal in proposals for path in proposal.files]
    command = ("check-ignore", "-z", "--stdin")
    env = {"GIT_LITERAL_PATHSPECS": "0"}
    by_git = run_git(change.wiki.root, *command, stdin=path_list(paths), env=env).stdout
    by_lore = [path for path in paths if path in change.before.ignored]
    return {*os.fsdecode(by_git).split("\0"), *by_lore}


def _without_ignored(proposal: Proposal, ignored: set[str]) -> Proposal:
    """Return a proposal without its ignored files. It is skipped if its main file is one."""
    left_out = [path for path in proposal.files if path in ignored]
    if not left_out:
        return proposal
    reason = f"The wiki ignores {few(left_out, 3)}."
    first = next(iter(proposal.files))
    is_main = not proposal.name.startswith("skills/") or first.endswith("/SKILL.md")
    if len(left_out) == len(proposal.files) or (is_main and first in ignored):
        return Proposal(proposal.name, SKIPPED, reason)
    files = {path: data for path, data in proposal.files.items() if path not in ignored}
    executables = [path for path in proposal.executables if path in files]
    return Proposal(proposal.name, proposal.status, reason, files, executables)


def _unless_overwriting(change: Change, head: dict[str, str], proposal: Proposal) -> Proposal:
    """Return a proposal, or its refusal if it would overwrite an edit that is not committed."""
    for path, data in proposal.files.items():
        if change.before.files.get(path) not in (head.get(path), blob_id(data, change.wiki), None):
            reason = f"{path} has an edit that is not committed. Commit it or undo it first."
            return Proposal(proposal.name, REFUSED, reason)
    return proposal


def _checked(change: Change, proposals: list[Proposal]) -> list[Proposal]:
    """Add the proposals to the change, and return them with those that fail a check refused."""
    for proposal in proposals:
        for path, data in proposal.files.items():
            change.write(path, data)
    first_errors = {finding.path: finding for finding in reversed(errors(change.findings()))}
    checked = []
    for proposal in proposals:
        if found := [first_errors[path] for path in proposal.files if path in first_errors]:
            for path in proposal.files:
                change.pending.pop(path, None)
            reason = f"{found[0].path}:{found[0].line}: {found[0].message}\n{found[0].hint}"
            proposal = Proposal(proposal.name, REFUSED, reason)
        checked.append(proposal)
    return checked
