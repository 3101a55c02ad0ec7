"""List the pages that are due for a re-check, or record one.

A page is due when its `verify_by_date` has passed, or when it is marked `stale`. Naming a page
says that it still holds: this sets `last_verified_at`, clears `stale` and moves the date on.
"""

import argparse

from loregate.cli.arguments import add_json, open_wiki, positive, wiki_path
from loregate.cli.output import count, print_findings, print_json, say, warn_of
from loregate.upkeep.verify import DEFAULT_DAYS, due, record_check
from vault.errors import UsageError
from vault.wiki import Wiki

GROUP = "Keep"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("page", nargs="?", metavar="PAGE", help="the page that was re-checked")
    when = parser.add_mutually_exclusive_group()
    when.add_argument("--next", default="", metavar="DATE", help="when it is next due")
    when.add_argument(
        "--days", type=positive, metavar="N", help=f"or in how many days (default {DEFAULT_DAYS})"
    )
    parser.add_argument("--note", default="", help="what was checked, for the log")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    if args.page is not None:
        _record(wiki, args)
    elif args.next or args.days or args.note:
        raise UsageError("These options record a re-check, which needs a PAGE.")
    elif args.json:
        print_json({"findings": due(wiki)})
    else:
        print_findings(findings := due(wiki))
        say(f"{count(len({finding.path for finding in findings}), 'page')} to re-check.")
    return 0


def _record(wiki: Wiki, args: argparse.Namespace) -> None:
    name = wiki_path(wiki, args.page)
    outcome = record_check(wiki, name, next_date=args.next, days=args.days, note=args.note)
    if args.json:
        return print_json(outcome)
    say(f"Recorded the re-check of {name}.")
    return warn_of(outcome)
