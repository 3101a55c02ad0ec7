"""Rename or move a page, an attachment, a source or a folder; links follow.

Only the targets of links change. A source takes its text along. If it is interrupted, run it
again. Nothing is committed.
"""

import argparse
import os

from loregate.cli.arguments import add_dry_run, add_json, open_wiki, wiki_path
from loregate.cli.output import print_report
from loregate.upkeep.move import move
from vault.errors import UsageError
from vault.wiki import Wiki

GROUP = "Write"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a path, or a page's name")
    parser.add_argument("new", metavar="NEW", help="a path, a folder to move into, or a new name")
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if not (args.old.strip() and args.new.strip()):
        raise UsageError("OLD and NEW cannot be empty.", "For example: lore mv kiln oven")
    wiki = open_wiki(args)
    old = wiki_path(wiki, args.old)
    return print_report(move(wiki, old, _new(wiki, args), dry_run=args.dry_run), args)


def _new(wiki: Wiki, args: argparse.Namespace) -> str:
    """NEW starts from the current folder if OLD does. A bare name stays one."""
    if "/" not in args.new and "." not in args.new and not os.path.isdir(args.old):
        return wiki_path(wiki, args.new)
    from_here = os.path.lexists(args.old) and not os.path.isabs(args.old)
    path = wiki_path(wiki, os.path.abspath(args.new) if from_here else args.new)
    return f"{path}/" if args.new.endswith("/") else path
