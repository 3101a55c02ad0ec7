"""What needs attention in a wiki: all that is waiting, held back, unsaved, stale or unsynced.

It reads only what is on this machine, and asks no remote.
"""

from collections.abc import Callable, Iterable, Iterator
from shlex import quote
from typing import NamedTuple

from loregate.agents.companion.files import uncommitted
from loregate.agents.receipt import receipt_of
from loregate.rules.projection import project_rules
from loregate.sessions.notices import failures
from loregate.sessions.record import excerpt
from loregate.sessions.unsaved import UnsavedSession, unsaved_sessions
from loregate.sync import remote
from loregate.sync.commit import preview_commit
from loregate.sync.state import SyncReport, last_report, sync_settings, with_fallbacks
from loregate.synthesis.ingest import inbox
from loregate.upkeep import review, verify
from vault import sandbox
from vault.display import count
from vault.errors import LoreError
from vault.failures import explain
from vault.git import git_line
from vault.secrets import mask
from vault.snapshot import commit_id
from vault.text import one_line
from vault.wiki import Wiki

KINDS = ("waiting", "held_back", "unsaved", "stale", "unsynced", "failed")
_TASK_LENGTH = 200


class StatusItem(NamedTuple):
    """One thing that needs attention."""

    kind: str  # one of KINDS
    summary: str
    command: str  # what deals with it
    details: list[str]  # a line for each file, page or session


def status(wiki: Wiki) -> list[StatusItem]:
    """Return what needs attention, in the order of KINDS. A part that fails hides no other."""
    items: list[StatusItem] = []
    for part in _PARTS:
        try:
            for item in part(wiki):
                items.append(item)
        except (LoreError, OSError) as error:
            failure = explain(error)
            items.append(StatusItem("failed", failure.message, "lore doctor", [failure.hint]))
    distinct = {item.summary: _safe_to_show(item) for item in items}
    return sorted(distinct.values(), key=lambda item: KINDS.index(item.kind))


def _safe_to_show(item: StatusItem) -> StatusItem:
    """Return the item with each text on one line, and masked: a file's name can hold a secret."""
    details = [one_line(mask(line)) for line in item.details if line]
    return item._replace(summary=one_line(mask(item.summary)), details=details)


def _in_review(wiki: Wiki) -> Iterator[StatusItem]:
    if items := review.waiting(wiki):
        details = [f"{item.id}: {item.reason}" for item in items]
        summary = f"{count(len(items), 'item')} in review"
        yield StatusItem("waiting", summary, "lore review", details)


def _in_inbox(wiki: Wiki) -> Iterator[StatusItem]:
    if inputs := [each for each in inbox.waiting(wiki) if isinstance(each, str)]:
        details = [each.removeprefix(f"{wiki.root}/") for each in inputs]
        summary = f"{count(len(inputs), 'document')} in the inbox"
        yield StatusItem("waiting", summary, "lore ingest", details)


def _edited_rules(wiki: Wiki) -> Iterator[StatusItem]:
    """Yield the rules that were edited in an agent's file, where the wiki cannot update them."""
    if receipt_of(wiki) and (conflicts := project_rules(wiki, source="head").conflicts):
        details = [f"{conflict.path}:{conflict.line}" for conflict in conflicts]
        summary = f"{count(len(conflicts), 'hand edit')} of the rules in an agent's file"
        yield StatusItem("waiting", summary, "lore feedback-sync --check", details)


def _unsaved(wiki: Wiki) -> Iterator[StatusItem]:
    """Yield the sessions whose work is not in the wiki. The command shows the newest one."""
    if sessions := list(unsaved_sessions(wiki)):
        summary = f"{count(len(sessions), 'session')} not in the wiki (ask the agent to wrap up)"
        details = [_about_session(session) for session in sessions]
        yield StatusItem("unsaved", summary, _resume_command(sessions[0]), details)


def _about_session(session: UnsavedSession) -> str:
    task = session.prompts[0] if session.prompts else f"edited {session.files[0]}"
    return (
        f"{session.project or session.folder}, {session.heading()}: {excerpt(task, _TASK_LENGTH)}"
    )


def _resume_command(session: UnsavedSession) -> str:
    if session.project:
        return f"lore resume {quote(session.project)}"
    return f"cd {quote(session.folder)} && lore resume"


def _stale_pages(wiki: Wiki) -> Iterator[StatusItem]:
    """Yield the pages that are overdue, are marked as stale, or cite code that has changed."""
    reasons = {finding.path: finding.message for finding in verify.due(wiki)}
    if reasons:
        details = [f"{path}: {reason}" for path, reason in reasons.items()]
        summary = f"{count(len(reasons), 'page')} to check again"
        yield StatusItem("stale", summary, "lore verify", details)


def _uncommitted(wiki: Wiki) -> Iterator[StatusItem]:
    """Yield what a sync would hold back, and what it would commit."""
    wiki.require_git()
    try:
        paths, notices, _ = preview_commit(wiki)
    except OSError as error:  # the preview stores the files in git, so it needs to write
        if not sandbox.is_refusal(error):
            raise
        if paths := uncommitted(wiki):
            summary = f"{count(len(paths), 'file')} not committed, and not checked in this sandbox"
            yield StatusItem("unsynced", summary, "lore doctor sandbox", paths)
        return
    # The preview runs no commit hook of the user's, so only the last sync knows what they refuse.
    last = last_report(wiki) or SyncReport()
    unchanged = {path for path in paths if not _saved_after(wiki, path, last.time)}
    refused = [one for one in last.notices if one.kind == "held-back" and one.path in unchanged]
    if held := with_fallbacks(wiki, [*notices, *refused]):
        details = [notice.message.removeprefix("Held back ") for notice in held]
        summary = f"{count(len(held), 'change')} that sync cannot commit"
        yield StatusItem("held_back", summary, "lore sync", details)
    edited = set(paths) & set(uncommitted(wiki))  # not the index.md that a sync would yet write
    if paths := sorted(edited - {notice.path for notice in refused}):
        details = [f"{p} (waits until it is still)" if p in last.postponed else p for p in paths]
        summary = f"{count(len(paths), 'file')} not committed"
        yield StatusItem("unsynced", summary, "lore sync", details)


def _saved_after(wiki: Wiki, path: str, moment: float) -> bool:
    """Return whether a file was written after `moment`. One that is gone counts as written."""
    file = wiki.root / path
    return not file.exists() or file.stat().st_mtime > moment


def _against_remote(wiki: Wiki) -> Iterator[StatusItem]:
    """Yield how the branch differs from the remote as last fetched, and why sync left it so."""
    upstream = remote.upstream(wiki) if wiki.git_dir else None
    last = last_report(wiki) or SyncReport()
    if stopped := [one.message for one in last.notices if one.kind in ("offline", "failure")]:
        yield StatusItem("unsynced", "The last sync did not finish", "lore sync", stopped)
    if upstream is None or not (ours := commit_id(wiki)):
        return
    theirs = commit_id(wiki, f"refs/remotes/{upstream.name}")
    ahead = _count_commits(wiki, ours, theirs)
    if ahead and sync_settings(wiki)["push"]:
        summary = f"{count(ahead, 'commit')} not pushed to {upstream.name}"
        yield StatusItem("unsynced", summary, "lore sync", [])
    if theirs and (behind := _count_commits(wiki, theirs, ours)):
        if to_accept := [one.message for one in last.notices if one.kind == "waiting"]:
            summary = "A pull that changes code or settings"
            yield StatusItem("waiting", summary, "lore sync --accept", to_accept)
        else:
            summary = f"{count(behind, 'commit')} not pulled from {upstream.name}"
            yield StatusItem("unsynced", summary, "lore sync", [])


def _count_commits(wiki: Wiki, tip: str, other: str | None) -> int:
    """Return how many commits `tip` has that `other` lacks."""
    return int(git_line(wiki.root, "rev-list", "--count", f"{other}..{tip}" if other else tip) or 0)


def _failed_hooks(wiki: Wiki) -> Iterator[StatusItem]:
    if failed := [notice.message for notice in failures(wiki)]:
        summary = f"{count(len(failed), 'failure')} of a hook or a job in the last week"
        yield StatusItem("failed", summary, "lore doctor", failed)


_PARTS: tuple[Callable[[Wiki], Iterable[StatusItem]], ...] = (
    _in_review,
    _in_inbox,
    _edited_rules,
    _unsaved,
    _stale_pages,
    _uncommitted,
    _against_remote,
    _failed_hooks,
)
