"""Find pages, or passages of sources.

The query is plain text in any language; no word or character is an operator. Each hit shows its
best passage. Superseded, archived and overdue pages are marked and ranked lower. Put `--` before
words that start with a dash: lore search -- --force
"""

import argparse

from loregate.cli.arguments import add_json, open_wiki, positive
from loregate.cli.output import count, print_json, progress, say, warn
from loregate.search.hits import Hit, Listed
from loregate.search.search import Unread, closest, search
from vault.text import one_line

GROUP = "Find"
_MOST_WARNINGS = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY", help="the words to look for")
    parser.add_argument("--limit", type=positive, default=10, metavar="N", help="at most N hits")
    parser.add_argument("--type", help="only pages of this type")
    parser.add_argument("--tag", help="only pages with this tag, or one nested under it")
    parser.add_argument("--project", metavar="SLUG", help="only this project's pages")
    parser.add_argument("--sources", action="store_true", help="search the text of the sources")
    parser.add_argument("--expand", action="store_true", help="add pages linked to strong hits")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki, query = open_wiki(args), " ".join(args.query)
    filters = args.type, args.tag, args.project
    with progress("Indexing") as report:
        hits, unread = search(wiki, query, args.limit, *filters, args.sources, args.expand, report)
    near = [] if hits or args.sources else closest(wiki, query)
    _warn_of(unread)
    if args.json:
        print_json({"hits": hits, "closest": near, "warnings": unread})
    elif hits:
        say("\n\n".join(map(_shown, hits)))
    else:
        say("No source matches." if args.sources else _miss(near, any(filters)))
    return 0


def _shown(hit: Hit) -> str:
    place = f"{hit.path}, page {hit.page}" if hit.page else hit.path
    notes = "".join(f"  [{note}]" for note in (*hit.marks, hit.why) if note)
    return f"{place}  {hit.title}{notes}\n  {one_line(hit.snippet)}".rstrip()


def _miss(near: list[Listed], filtered: bool) -> str:
    advice = "with these filters." if filtered else "(--sources searches the text of the sources)."
    pages = "".join(f"\n  {page.path}  {page.title}" for page in near)
    return f"No page matches {advice}" + (f"\nThe closest:{pages}" if near else "")


def _warn_of(unread: list[Unread]) -> None:
    for path, message in unread[:_MOST_WARNINGS]:
        warn(f"{path}: {message}")
    if rest := unread[_MOST_WARNINGS:]:
        warn(f"{count(len(rest), 'more file')} could be read only in part.", "--json lists them.")
