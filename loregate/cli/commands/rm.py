"""Remove pages, attachments or sources, recoverably.

Links to a page or an attachment become plain words. A source leaves a tombstone: its own summary
goes with it, and other pages that cite it are marked stale. What git does not have is first
copied to .git/lore/removed/. Nothing is committed.
"""

import argparse
import sys
from functools import partial

from loregate.cli.arguments import add_dry_run, add_json, open_wiki, wiki_path
from loregate.cli.output import agrees, print_plan, print_report, say
from loregate.upkeep.remove import remove
from loregate.upkeep.report import Report
from vault.errors import LoreError
from vault.layout import is_source

GROUP = "Write"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a path, or a page's name")
    parser.add_argument("--reason", default="", help="why, for the log and a source's tombstone")
    parser.add_argument("-r", "--recursive", action="store_true", help="remove a whole folder")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask about a source")
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    names = [wiki_path(wiki, typed) for typed in args.paths]
    removal = partial(remove, wiki, names, reason=args.reason, recursive=args.recursive)
    if sys.stdin and sys.stdin.isatty() and not (args.yes or args.dry_run or args.json):
        _confirm(removal(dry_run=True))
    return print_report(removal(dry_run=args.dry_run), args)


def _confirm(plan: Report) -> None:
    if any(map(is_source, plan.written)):
        say("This would:")
        print_plan(plan)
        if not agrees("Go ahead?"):
            raise LoreError("Nothing was removed.")
