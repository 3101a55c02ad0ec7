"""Commit every valid change, pull and push.

Invalid files and secrets are held back, and the rest goes. When two machines changed the same
lines, one version stays and the other waits in review/. A pull that changes code or settings
waits for --accept. It exits with 1 if anything is held back, waiting, broken or not sent.
"""

import argparse
import os
import sys
from typing import NoReturn

from loregate.cli.arguments import add_dry_run, add_json, open_wiki
from loregate.cli.output import agrees, count, plain, print_json, say, say_paged, warn
from loregate.sync.run import has_new_code, sync
from loregate.sync.state import Report, take_news
from vault.errors import LoreError
from vault.snapshot import commit_id
from vault.wiki import Wiki

GROUP = "Keep"


def configure(parser: argparse.ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--accept", action="store_true", help="show and take a change to code or settings"
    )
    mode.add_argument(
        "--background",
        action="store_true",
        help="print and ask nothing; the next session or `lore doctor` tells the result",
    )
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki, attended = open_wiki(args), sys.stdin.isatty() and not args.background
    if args.dry_run:
        return _preview(wiki, args, attended)
    report = sync(wiki, attended=attended)
    if args.accept and report.waiting and _is_accepted(wiki, report, attended, as_json=args.json):
        earlier, report = report, sync(wiki, accepted=report.waiting, attended=attended)
        report = report._replace(committed=sorted({*earlier.committed, *report.committed}))
    if has_new_code(wiki, report):
        _start_again(wiki, args)
    notes = _refresh(wiki)
    if not args.background:
        notices = list(dict.fromkeys([*take_news(wiki), *report.notices]))
        _show(report._replace(notices=notices), notes, as_json=args.json)
    return 0 if report.is_complete else 1


def _preview(wiki: Wiki, args: argparse.Namespace, attended: bool) -> int:
    from loregate.sync.run import preview

    report = preview(wiki, attended=attended)
    if args.accept and report.waiting:
        _show_waiting(wiki, report, as_json=args.json)
    if args.json:
        print_json({**plain(report), "notes": []})
    else:
        lines = [*map(str, report.notices), *(f"Would commit {path}" for path in report.committed)]
        lines += [f"Would pull {path}" for path in report.pulled]
        lines += [f"Would push to {report.remote}."] * report.pushed
        say("\n".join(lines) or "Up to date.")
    return 0 if report.is_complete else 1


def _start_again(wiki: Wiki, args: argparse.Namespace) -> NoReturn:
    flags = ["--json"] * args.json + ["--background"] * args.background
    if not flags:
        say("Pulled a new version of Loregate, which now finishes the sync.")
    sys.stdout.flush()
    launcher = str(wiki.launcher)
    os.execv(launcher, [launcher, "sync", "--wiki", str(wiki.root), *flags])


def _refresh(wiki: Wiki) -> list[str]:
    from loregate.agents.install import refresh

    try:
        return refresh(wiki)
    except LoreError as error:  # such as a fault in lore.toml, which is reported as held back
        return [f"The rules were not projected. {error.message}"]


def _show_waiting(wiki: Wiki, report: Report, *, as_json: bool) -> None:
    from loregate.sync.acceptance import show_changes

    (warn if as_json else say_paged)(show_changes(wiki, commit_id(wiki), report.waiting))


def _is_accepted(wiki: Wiki, report: Report, attended: bool, *, as_json: bool) -> bool:
    _show_waiting(wiki, report, as_json=as_json)
    if not attended:
        return True
    return agrees("Take these changes?")


def _show(report: Report, notes: list[str], *, as_json: bool) -> None:
    if as_json:
        return print_json({**plain(report), "notes": notes})
    for line in (*map(str, report.notices), *notes, _summary(report)):
        say(line)
    return None


def _summary(report: Report) -> str:
    done = [f"Committed {count(len(report.committed), 'file')}."] * bool(report.committed)
    done += [f"Pulled {count(len(report.pulled), 'file')}."] * bool(report.pulled)
    done += [f"Pushed to {report.remote}."] * report.pushed
    if not report.remote and all(notice.kind != "failure" for notice in report.notices):
        done.append("There is no remote; add one with `git remote add origin URL`.")
    return " ".join(done) or ("Up to date." if report.is_complete else "Nothing was synced.")
