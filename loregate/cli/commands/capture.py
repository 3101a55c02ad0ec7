"""Bring this machine's Claude Code set-up into the wiki.

With no NAME it takes every agent, command, hook and skill, the text of CLAUDE.md, and edits of the
settings that the wiki has already. A NAME is CLAUDE.md, settings.KEY (settings.model,
settings.permissions.allow) or an extension (skills/notes, standup, hooks). Whatever holds a
credential is left out. It exits with 1 if anything is refused.
"""

import argparse

from loregate.agents.companion.capture import Report, capture, discard
from loregate.agents.companion.proposals import CAPTURED, REFUSED, UNCHANGED, Request
from loregate.cli.arguments import add_dry_run, add_json, open_wiki
from loregate.cli.output import print_json, say, warn
from vault.errors import UsageError

GROUP = "Set up"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="what to take (default: all)")
    flags = {
        "--machine": "keep the text or the settings for this machine only",
        "--force": "replace the wiki's version, even if it has changed too",
        "--discard": "the other way: take the wiki's version, and keep a copy of this machine's",
    }
    for flag, about in flags.items():
        parser.add_argument(flag, action="store_true", help=about)
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.discard and (args.force or args.machine):
        raise UsageError("--discard goes with neither --force nor --machine.")
    action = discard if args.discard else capture
    request = Request(args.names, args.machine, args.force)
    report = action(open_wiki(args), request, dry_run=args.dry_run)
    if args.json:
        results = [
            {"name": r.name, "status": r.status, "reason": r.reason, "paths": list(r.files)}
            for r in report.results
        ]
        print_json({"items": results, "notes": report.notes})
    else:
        _show(report, args)
    return int(any(result.status == REFUSED for result in report.results))


def _show(report: Report, args: argparse.Namespace) -> None:
    shown = [result for result in report.results if args.names or result.status != UNCHANGED]
    for result in shown:
        say(f"{result.status:<11}{result.name}")
        for line in result.reason.splitlines():
            say(f"{'':<11}{line}")
    for note in report.notes:
        warn(note)
    if not shown:
        say(f"Nothing to {'discard' if args.discard else 'capture'}.")
    elif args.dry_run:
        say("That is the plan; nothing was changed.")
    elif any(result.status == CAPTURED for result in shown):
        say("Committed. `lore sync` sends it to your other machines.")
