"""The command that commits, pulls and pushes: `sync`."""

import sys
from argparse import Namespace
from typing import NoReturn

from loregate.agents.install import refresh
from loregate.cli.asking import can_ask, confirm
from loregate.cli.command import DRY_RUN, JSON, command, one_of, switch
from loregate.cli.output import print_result, say, say_paged, warn
from loregate.gate import git_hooks
from loregate.rules.postponed import postpone_projection
from loregate.sync.acceptance import show_changes
from loregate.sync.run import has_new_code, preview, sync
from loregate.sync.state import SyncReport, take_news
from vault import posix
from vault.display import count, json_data
from vault.errors import LoreError
from vault.snapshot import commit_id
from vault.wiki import Wiki, find_wiki


@command(
    "Keep",
    one_of(
        switch("--accept", help="show and take a change to code or settings"),
        switch(
            "--background",
            help="print and ask nothing, and leave a page that is still being typed in",
        ),
    ),
    DRY_RUN,
    JSON,
)
def sync_command(args: Namespace) -> int:
    """Commit every valid change, pull and push.

    Invalid files and secrets are held back, and the rest goes. When two machines changed the same
    lines, one version stays and the other waits in review/. A pull that changes code or settings
    waits for --accept. It exits with 1 if anything is held back, waiting, broken or not sent.
    """
    wiki = find_wiki(args.wiki)
    attended = can_ask() and not args.background
    if args.dry_run:
        return _preview(wiki, args, attended=attended)
    report = sync(wiki, attended=attended, automatic=args.background)
    if args.accept and report.waiting:
        _show_waiting(wiki, report, args)
        if not attended or confirm("Take these changes?"):
            committed_before = report.committed
            report = sync(wiki, accepted=report.waiting, attended=attended)
            report = report._replace(committed=sorted({*committed_before, *report.committed}))
    if has_new_code(wiki, report):
        _restart_with_new_code(wiki, args)
    notes = _refresh_agents(wiki)
    if not args.background:
        notices = list(dict.fromkeys([*take_news(wiki), *report.notices]))
        shown = report._replace(notices=notices)
        lines = [*map(str, notices), *notes, _summary(shown)]
        print_result(args, json_data(shown) | {"notes": notes}, lines)
    return 0 if report.is_complete else 1


def _preview(wiki: Wiki, args: Namespace, *, attended: bool) -> int:
    report = preview(wiki, attended=attended)
    if args.accept and report.waiting:
        _show_waiting(wiki, report, args)
    lines = [str(notice) for notice in report.notices]
    lines += [f"Would commit {path}" for path in report.committed]
    lines += [f"Would pull {path}" for path in report.pulled]
    if report.pushed:
        lines.append(f"Would push to {report.remote}.")
    print_result(args, json_data(report) | {"notes": []}, lines or ["Up to date."])
    return 0 if report.is_complete else 1


def _show_waiting(wiki: Wiki, report: SyncReport, args: Namespace) -> None:
    """Show the changes to code or settings that wait for --accept."""
    changes = show_changes(wiki, commit_id(wiki), report.waiting)
    if args.json:
        warn(changes)
    else:
        say_paged(changes)


def _restart_with_new_code(wiki: Wiki, args: Namespace) -> NoReturn:
    """Replace this process by a sync that runs the code which was just pulled."""
    flags = []
    if args.json:
        flags.append("--json")
    if args.background:
        flags.append("--background")
    if not flags:
        say("Pulled a new version of Loregate, which now finishes the sync.")
    sys.stdout.flush()
    posix.replace_process([wiki.launcher, "sync", "--wiki", wiki.root, *flags])


def _refresh_agents(wiki: Wiki) -> list[str]:
    """Bring git's hooks and the agents' files up to date. Return what the user should know."""
    if postpone_projection(wiki):
        return []
    try:
        git_hooks.renew(wiki)  # a sync runs no git hook, so none has renewed itself
        return refresh(wiki)
    except LoreError as error:  # such as a fault in lore.toml, which is reported as held back
        return [f"The rules were not projected. {error.message}"]


def _summary(report: SyncReport) -> str:
    done = []
    if report.committed:
        done.append(f"Committed {count(len(report.committed), 'file')}.")
    if report.pulled:
        done.append(f"Pulled {count(len(report.pulled), 'file')}.")
    if report.pushed:
        done.append(f"Pushed to {report.remote}.")
    if not report.remote and all(notice.kind != "failure" for notice in report.notices):
        done.append("There is no remote; add one with `git remote add origin URL`.")
    if done:
        return " ".join(done)
    return "Up to date." if report.is_complete else "Nothing was synced."
