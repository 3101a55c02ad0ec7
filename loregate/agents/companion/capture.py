"""Capture what is on this machine in one commit, or discard it in favour of the wiki's."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from loregate.agents.companion import proposals as extensions
from loregate.agents.companion import proposals as instructions
from loregate.agents.companion import proposals as preferences
from loregate.agents.companion.files import COMPANION, EXTENSIONS, INSTRUCTIONS, committed_folder
from loregate.agents.companion.instructions import Instructions
from loregate.agents.companion.mirror import Mirror
from loregate.agents.companion.preferences import PREFIX, Preferences
from loregate.agents.companion.proposals import (
    CAPTURED,
    REFUSED,
    SKIPPED,
    UNCHANGED,
    Proposal,
    Request,
    is_called,
    refusal,
)
from loregate.agents.companion.state import CONFLICTS, ORPHAN, Item
from loregate.agents.install import carry_out, planned_receipt, steps_for
from loregate.agents.receipt import Receipt, install_lock, read_receipt
from loregate.gate.change import Change, editing
from loregate.gate.check import errors
from loregate.gate.commit import commit_paths
from loregate.gate.history import path_list
from vault.errors import LoreError
from vault.git import run_git
from vault.machine import installed_wiki
from vault.snapshot import blob_id, committed
from vault.text import few
from vault.wiki import Wiki


def save(wiki: Wiki, proposals: list[Proposal], *, dry_run: bool) -> list[Proposal]:
    """Return them as they turned out."""
    if not any(each.files for each in proposals):
        return proposals
    with editing(wiki) as change:
        ignored, head = _ignored(change, proposals), committed(wiki).files
        proposals = [_sparing(change, head, _less(each, ignored)) for each in proposals]
        proposals = _passed(change, proposals)
        taken = [each for each in proposals if each.status == CAPTURED]
        if taken and not dry_run:
            change.apply()
            for file in (wiki.root / path for each in taken for path in each.executables):
                file.chmod(file.stat().st_mode | 0o111)
            paths = [path for each in taken for path in each.files]
            commit_paths(wiki, paths, f"Capture {few([each.name for each in taken], 3)}")
    return proposals


def _ignored(change: Change, proposals: list[Proposal]) -> set[str]:
    paths = [path for each in proposals for path in each.files]
    command, env = ("check-ignore", "-z", "--stdin"), {"GIT_LITERAL_PATHSPECS": "0"}
    by_git = run_git(change.wiki.root, *command, stdin=path_list(paths), env=env).stdout
    return {*os.fsdecode(by_git).split("\0"), *(p for p in paths if p in change.before.ignored)}


def _less(proposal: Proposal, ignored: set[str]) -> Proposal:
    left_out = [path for path in proposal.files if path in ignored]
    if not left_out:
        return proposal
    reason = f"The wiki ignores {few(left_out, 3)}."
    main = next(iter(proposal.files))
    is_part = proposal.name.startswith("skills/") and not main.endswith("/SKILL.md")
    if len(left_out) == len(proposal.files) or (main in ignored and not is_part):
        return Proposal(proposal.name, SKIPPED, reason)
    files = {path: data for path, data in proposal.files.items() if path not in ignored}
    executables = [path for path in proposal.executables if path in files]
    return proposal._replace(reason=reason, files=files, executables=executables)


def _sparing(change: Change, head: dict[str, str], proposal: Proposal) -> Proposal:
    """An edit in the wiki's own folder that is not committed would be lost for good."""
    for path, data in proposal.files.items():
        if change.before.files.get(path) not in (head.get(path), blob_id(data, change.wiki), None):
            reason = f"{path} has an edit that is not committed. Commit it or undo it first."
            return Proposal(proposal.name, REFUSED, reason)
    return proposal


def _passed(change: Change, proposals: list[Proposal]) -> list[Proposal]:
    for proposal in proposals:
        for path, data in proposal.files.items():
            change.write(path, data)
    faults = {finding.path: finding for finding in reversed(errors(change.findings()))}
    judged = []
    for proposal in proposals:
        if fault := next((faults[path] for path in proposal.files if path in faults), None):
            for path in proposal.files:
                change.pending.pop(path, None)
            reason = f"{fault.path}:{fault.line}: {fault.message}\n{fault.hint}"
            proposal = Proposal(proposal.name, REFUSED, reason)
        judged.append(proposal)
    return judged


DISCARDED = "discarded"
_STEPS = ("preferences", "claude-deny", "instructions", "extensions")


class Report(NamedTuple):
    results: list[Proposal]
    notes: list[str]


def capture(wiki: Wiki, request: Request, *, dry_run: bool = False) -> Report:
    """It works before an install too, which then finds the files just as the wiki has them."""
    wiki.require_git()
    with install_lock():
        live = None if dry_run else _installed(wiki)
        _catch_up(live)  # so that nothing stale is taken for new
        proposals = list(_propose(live or planned_receipt(wiki), request))
        proposals += _unknown(request, [each.name for each in proposals])
        results = save(wiki, proposals, dry_run=dry_run)
        told = {each.reason for each in results}
        return Report(results, [note for note in _catch_up(live) if note not in told])


def discard(wiki: Wiki, request: Request, *, dry_run: bool = False) -> Report:
    with install_lock():
        if (receipt := _installed(wiki)) is None:
            raise LoreError("Claude Code is not connected to this wiki.", "Run `lore install`.")
        results = list(_give_up(receipt, request, dry_run))
        results += _unknown(request, [each.name for each in results])
        return Report(results, _catch_up(None if dry_run else receipt))


def _propose(receipt: Receipt, request: Request) -> Iterator[Proposal]:
    names = request.names
    others = [name for name in names if not name.startswith(PREFIX)]
    snapshot = committed_folder(receipt.wiki, COMPANION).snapshot
    if request.covers(INSTRUCTIONS):
        yield from instructions.propose_instructions(
            Instructions(receipt, snapshot), snapshot, request
        )
    if not names or others != names:
        yield from preferences.propose_preferences(
            Preferences(receipt, snapshot), snapshot, request
        )
    if not request.for_this_machine:
        source = committed_folder(receipt.wiki, EXTENSIONS)
        yield from extensions.propose_extensions(Mirror(receipt, source), source.snapshot, request)


def _give_up(receipt: Receipt, request: Request, dry_run: bool) -> Iterator[Proposal]:
    snapshot = committed_folder(receipt.wiki, COMPANION).snapshot
    if request.covers(INSTRUCTIONS):
        text = Instructions(receipt, snapshot)
        if damaged := [item for item in text.items() if item.hint]:
            yield refusal(damaged[0])
        else:
            is_due = _any_to_discard(text.items(), request)
            yield _discarded(INSTRUCTIONS, is_due, text.discard() if is_due and not dry_run else [])
    settings = Preferences(receipt, snapshot)
    for key, item in settings.items().items():
        if not request.names or preferences.is_named(key, request.names):
            is_due = _any_to_discard([item], request)
            kept = settings.discard(key) if is_due and not dry_run else []
            yield _discarded(item.name, is_due, kept)
    mirror = Mirror(receipt, committed_folder(receipt.wiki, EXTENSIONS))
    for target in mirror.copies:
        if (items := mirror.items(target)) and request.covers(items[0].name):
            is_due = _any_to_discard(items, request)
            kept = mirror.discard(target) if is_due and not dry_run else []
            yield _discarded(items[0].name, is_due, kept)


def _any_to_discard(items: list[Item], request: Request) -> bool:
    """An orphan has no version in the wiki to fall back on, so it must be named."""
    states = (*CONFLICTS, ORPHAN) if request.names else CONFLICTS
    return any(item.state in states for item in items)


def _discarded(name: str, is_due: bool, kept: list[Path]) -> Proposal:
    reason = "\n".join(f"A copy is kept in {copy}." for copy in kept)
    return Proposal(name, DISCARDED if is_due else UNCHANGED, reason)


def _unknown(request: Request, names: list[str]) -> Iterator[Proposal]:
    for typed in request.names:
        if not any(is_called(n, typed) or f"{n}.".startswith(f"{typed}.") for n in names):
            reason = "Nothing of yours has that name. Write CLAUDE.md, settings.KEY or KIND/NAME."
            if request.for_this_machine:
                reason = "--machine takes CLAUDE.md, or settings.KEY for a key that you have set."
            yield Proposal(typed, REFUSED, reason)


def _installed(wiki: Wiki) -> Receipt | None:
    receipt = read_receipt()
    is_live = receipt and receipt.wiki.root == wiki.root == installed_wiki()
    return receipt if receipt and is_live and "claude" in receipt.agents else None


def _catch_up(receipt: Receipt | None) -> list[str]:
    if receipt is None:
        return []
    steps = (step for step in steps_for(receipt.agents) if step.name in _STEPS)
    outcome = carry_out(receipt, (step.apply for step in steps))
    return outcome.problems + outcome.notes
