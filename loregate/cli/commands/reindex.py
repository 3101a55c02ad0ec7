"""Build the search index again.

Search keeps its index up to date by itself, so this is seldom needed.
"""

import argparse

from loregate.cli.arguments import add_json, open_wiki
from loregate.cli.output import count, print_json, progress, say
from loregate.search.hits import refresh

GROUP = "Keep"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--changed", action="store_true", help="read only the files that changed")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    with progress("Indexing") as report:
        indexed = refresh(open_wiki(args), anew=not args.changed, progress=report)
    if args.json:
        print_json(indexed)
    else:
        say(f"Indexed {count(indexed.pages, 'page')} and {count(indexed.sources, 'source')}.")
    return 0
