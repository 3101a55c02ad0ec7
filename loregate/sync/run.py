"""A whole sync, and the short pull that starts a session.

One sync runs at a time. The wiki's own lock is never held while waiting for the network.
Most sessions start with nothing to pull, so the steps that load the gate are imported when needed.
"""

import contextlib
import time
from collections.abc import Iterator

from loregate.gate.history import differences, drop_own_lock, require_movable_branch
from loregate.sync import remote, state
from loregate.sync.remote import Offline, Upstream, refuse_if_rewritten
from loregate.sync.state import SyncNotice, SyncReport
from vault.errors import LoreError
from vault.failures import explain
from vault.git import git_line, run_git
from vault.locks import Busy, locked
from vault.machine import CODE_ROOT
from vault.snapshot import commit_id
from vault.wiki import Wiki

PUSH_TRIES = 5
_LOCK_SECONDS = 120


def sync(
    wiki: Wiki, *, accepted: str = "", attended: bool = False, automatic: bool = False
) -> SyncReport:
    """Commit, pull and push. What goes wrong is in the report, which is also stored.

    `accepted` is the `waiting` commit of an earlier report. If `attended`, git may ask for a
    password and take its time. If `automatic`, a page that a person is typing in is left alone.
    """
    wiki.require_git()
    settings = state.sync_settings(wiki)
    with locked(wiki.state / "sync.lock", _LOCK_SECONDS):
        run = _Run(wiki, None if attended else settings["network_seconds"], _LOCK_SECONDS)
        if automatic:
            run.still_seconds = settings["still_seconds"]
        with run.reporting():
            state.mark_start(wiki)
            run.recover()
            run.commit()
            run.exchange(accepted, push=settings["push"])
        return run.report


def pull(wiki: Wiki) -> SyncReport:
    """Take what the remote has, within `[sync] pull_seconds`. It yields to any other writer."""
    settings = state.sync_settings(wiki)
    if not settings["automatic"] or wiki.git_dir is None or not remote.upstream(wiki):
        return SyncReport()
    run = _Run(wiki, settings["pull_seconds"], 0)
    with contextlib.suppress(Busy), locked(wiki.state / "sync.lock", 0):
        last = state.last_report(wiki) or SyncReport()
        run.report = SyncReport(postponed=last.postponed)
        run.add_notices(
            *(notice for notice in last.notices if notice.kind in ("held-back", "failure"))
        )
        with run.reporting(), contextlib.suppress(Busy):
            run.recover()
            run.exchange("", push=False)
    return run.report


def preview(wiki: Wiki, *, attended: bool = False) -> SyncReport:
    """Return what a sync would do. It merges nothing, so it foretells no conflict."""
    from loregate.sync.commit import preview_commit
    from loregate.sync.pull import unaccepted_paths, waiting_notice

    wiki.require_git()
    settings = state.sync_settings(wiki)
    paths, notices, _ = preview_commit(wiki)
    notices = state.with_fallbacks(wiki, notices)
    if not (source := remote.upstream(wiki)):
        return SyncReport(committed=paths, notices=notices)
    report = SyncReport(committed=paths, remote=source.name, notices=notices)
    try:
        theirs = remote.fetch(wiki, source, None if attended else settings["network_seconds"])
        refuse_if_rewritten(wiki, source, theirs)
    except LoreError as error:
        return report._replace(notices=[*notices, _failure_notice(error)])
    if theirs and (guarded := unaccepted_paths(wiki, source, theirs, "")):
        return report._replace(waiting=theirs, notices=[*notices, waiting_notice(source, guarded)])
    head = commit_id(wiki)
    base = git_line(wiki.root, "merge-base", head, theirs) if head and theirs else None
    return report._replace(
        pulled=sorted(differences(wiki, base, theirs)) if theirs else [],
        pushed=settings["push"] and bool(paths or head != base),
    )


def has_new_code(wiki: Wiki, report: SyncReport) -> bool:
    """Return whether the pull replaced the running code. A new process must then do the rest."""
    is_ours = CODE_ROOT.resolve() == wiki.root / ".lore"
    return is_ours and any(path.startswith(".lore/") for path in report.pulled)


class _Run:
    """The steps of one sync or pull, and the report that they add to."""

    def __init__(self, wiki: Wiki, network_seconds: float | None, lock_seconds: float) -> None:
        self.wiki = wiki
        self.network_seconds = network_seconds
        self.lock_seconds = lock_seconds
        self.still_seconds: float = 0  # how long a page must have been left alone
        self.report = SyncReport()

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn a failure inside into a notice, and store the report at the end."""
        try:
            yield
        except (LoreError, OSError) as error:
            self.add_notices(_failure_notice(error))
        except Exception as error:
            cause = f"Sync met a bug in lore ({type(error).__name__})."
            self.add_notices(
                SyncNotice("failure", cause, "Run `lore sync` to see where the details are.")
            )
            raise
        finally:
            self.report = self.report._replace(time=time.time())
            with contextlib.suppress(OSError):  # a full disk; the caller still has the report
                state.record(self.wiki, self.report)

    def add_notices(self, *notices: SyncNotice) -> None:
        """Add the notices that the report does not have yet."""
        told = dict.fromkeys([*self.report.notices, *notices])
        self.report = self.report._replace(notices=list(told))

    def recover(self) -> None:
        """Clear up after a sync that was killed."""
        require_movable_branch(self.wiki)
        with self.wiki.lock(self.lock_seconds):
            drop_own_lock(self.wiki)
            if (self.wiki.state / "forward.json").exists():
                from loregate.sync.pull import finish_killed_move

                self._arrived(*finish_killed_move(self.wiki))

    def commit(self) -> None:
        """Commit what is valid, and report what is held back."""
        from loregate.sync.commit import commit_valid

        saved, unsaved = self._save_kept_summaries()
        paths, held_back, postponed = commit_valid(self.wiki, self.still_seconds)
        held_back = [*unsaved, *state.with_fallbacks(self.wiki, held_back)]
        others = [notice for notice in self.report.notices if notice.kind != "held-back"]
        paths = sorted({*self.report.committed, *saved, *paths})
        self.report = self.report._replace(
            committed=paths, notices=[*others, *held_back], postponed=postponed
        )
        if paths:
            run_git(self.wiki.root, "gc", "--auto", "--quiet", timeout=600)  # as `git commit` does

    def _save_kept_summaries(self) -> tuple[list[str], list[SyncNotice]]:
        """Write what crystallize had to keep. Returns the paths, and a notice for each failure."""
        if not (self.wiki.state / "kept").is_dir():
            return [], []
        from loregate.sessions.crystallize import save_kept

        paths, failures = save_kept(self.wiki)
        return paths, [SyncNotice("held-back", error.message, error.hint) for error in failures]

    def exchange(self, accepted: str, *, push: bool) -> None:
        """Fetch, merge and push, starting again if another machine pushes in between."""
        if not (source := remote.upstream(self.wiki)):
            return
        self.report = self.report._replace(remote=source.name)
        for _ in range(PUSH_TRIES):
            theirs = remote.fetch(self.wiki, source, self.network_seconds)
            refuse_if_rewritten(self.wiki, source, theirs)
            if theirs and not self._take(source, theirs, accepted):
                return
            push = push and state.sync_settings(self.wiki)["push"]  # the pull may have changed it
            if not push or has_new_code(self.wiki, self.report) or self._send(source, theirs):
                return
        raise LoreError(f"{source.name} kept moving, or is locked.", "Run `lore sync` again.")

    def _take(self, source: Upstream, theirs: str, accepted: str) -> bool:
        """Merge the fetched commit. Return False if it waits for acceptance, or for typing."""
        if git_line(self.wiki.root, "merge-base", "--is-ancestor", theirs, "HEAD") is not None:
            return True
        from loregate.sync.pull import merge_fetched, unaccepted_paths, waiting_notice

        with self.wiki.lock(self.lock_seconds):
            if paths := unaccepted_paths(self.wiki, source, theirs, accepted):
                self.add_notices(waiting_notice(source, paths))
                self.report = self.report._replace(waiting=theirs)
                return False
            if self._would_rewrite_postponed(theirs):
                return False
            self._arrived(*merge_fetched(self.wiki, source, theirs))
        return True

    def _would_rewrite_postponed(self, theirs: str) -> bool:
        """Return whether the fetched commit changes a page that this sync has to leave alone."""
        if not (self.still_seconds and self.report.postponed):
            return False
        base = git_line(self.wiki.root, "merge-base", "HEAD", theirs)
        return not set(self.report.postponed).isdisjoint(differences(self.wiki, base, theirs))

    def _send(self, target: Upstream, theirs: str | None) -> bool:
        """Check the new commits and push them. Return False if another machine pushed first."""
        from loregate.sync.push import refuse_leaks

        if self.report.pulled and any(notice.kind == "conflict" for notice in self.report.notices):
            self.commit()  # a clash with an uncommitted edit leaves a new file in review/
        if (head := commit_id(self.wiki)) and head != theirs:
            refuse_leaks(self.wiki, head, theirs)
            if not remote.push(self.wiki, target, head, self.network_seconds):
                return False
            self.report = self.report._replace(pushed=True)
        remote.track(self.wiki, target)
        return True

    def _arrived(self, paths: list[str], notices: list[SyncNotice]) -> None:
        """Add what a pull brought to the report."""
        self.report = self.report._replace(pulled=sorted({*self.report.pulled, *paths}))
        self.add_notices(*notices)


def _failure_notice(error: Exception) -> SyncNotice:
    """Return the notice that says why a sync stopped."""
    kind = "offline" if isinstance(error, Offline) else "failure"
    explained = explain(error, then="run `lore sync`")
    return SyncNotice(kind, explained.message, explained.hint)
