"""Fold one page into another; links follow.

The first page's text is appended to the second, with its tags, aliases, relations and sources,
and the first is removed. If it is interrupted, run it again. Nothing is committed.
"""

import argparse

from loregate.cli.arguments import add_dry_run, add_json, open_wiki, wiki_path
from loregate.cli.output import print_report
from loregate.upkeep.merge import merge

GROUP = "Write"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="PAGE", help="the page that goes")
    parser.add_argument("into", metavar="INTO", help="the page that stays")
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    old, into = wiki_path(wiki, args.old), wiki_path(wiki, args.into)
    return print_report(merge(wiki, old, into, dry_run=args.dry_run), args)
