"""The commands of the search index: `search` and `reindex`."""

from argparse import Namespace
from textwrap import indent

from loregate.cli.arguments import positive
from loregate.cli.command import JSON, argument, command, switch
from loregate.cli.output import Lines, print_result, progress, warn
from loregate.search.hits import Hit, Listed, refresh
from loregate.search.meaning import update_vectors
from loregate.search.search import Unread, closest, search
from vault.display import count
from vault.errors import UsageError
from vault.text import one_line
from vault.wiki import Wiki, find_wiki

_MOST_WARNINGS = 3


@command(
    "Find",
    argument("query", nargs="+", metavar="QUERY", help="the words to look for"),
    argument("--limit", type=positive, default=10, metavar="N", help="at most N hits"),
    argument("--type", help="only pages of this type"),
    argument("--tag", help="only pages with this tag, or one nested under it"),
    argument("--project", metavar="SLUG", help="only this project's pages"),
    switch("--sources", help="search the text of the sources"),
    switch("--sessions", help="search this machine's records of agent sessions"),
    switch("--expand", help="add pages linked to strong hits"),
    JSON,
)
def search_command(args: Namespace) -> int:
    """Find pages, or passages of sources.

    The query is plain text in any language; no word or character is an operator. Each hit shows its
    best passage. Superseded, archived and overdue pages are marked and ranked lower. Put `--`
    before words that start with a dash: lore search -- --force
    """
    wiki = find_wiki(args.wiki)
    query = " ".join(args.query)
    if args.sessions:
        return _search_sessions(wiki, query, args)
    filters = args.type, args.tag, args.project
    with progress("Indexing") as report:
        hits, unread = search(wiki, query, args.limit, *filters, args.sources, args.expand, report)
    near = [] if hits or args.sources else closest(wiki, query)
    _warn_of_unread(unread)
    if hits:
        lines: Lines = ["\n\n".join(map(_hit_text, hits))]
    elif args.sources:
        lines = ["No source matches."]
    else:
        lines = _no_match_lines(near, is_filtered=any(filters))
    print_result(args, {"hits": hits, "closest": near, "warnings": unread}, lines)
    return 0


def _search_sessions(wiki: Wiki, query: str, args: Namespace) -> int:
    if args.type or args.tag or args.sources or args.expand:
        message = "--sessions does not go with --type, --tag, --sources or --expand."
        raise UsageError(message, "Only --project and --limit narrow it.")
    from loregate.sessions.search import search_sessions  # late: a search of pages is frequent

    hits = search_sessions(wiki, query, args.limit, args.project)
    texts = [f"{hit.title}\n{indent(hit.snippet, '  ')}" for hit in hits]
    days = count(wiki.settings["hooks"]["keep_days"], "day")
    shown = "\n\n".join(texts) or f"No session matches. This machine keeps each for {days}."
    print_result(args, {"hits": hits, "closest": [], "warnings": []}, [shown])
    return 0


def _hit_text(hit: Hit) -> str:
    place = f"{hit.path}, page {hit.page}" if hit.page else hit.path
    notes = "".join(f"  [{note}]" for note in (*hit.marks, hit.why) if note)
    return f"{place}  {hit.title}{notes}\n  {one_line(hit.snippet)}".rstrip()


def _no_match_lines(near: list[Listed], *, is_filtered: bool) -> Lines:
    if is_filtered:
        yield "No page matches with these filters."
    else:
        yield "No page matches (--sources searches the text of the sources)."
    if near:
        yield "The closest:"
    for page in near:
        yield f"  {page.path}  {page.title}"


def _warn_of_unread(unread: list[Unread]) -> None:
    for path, message in unread[:_MOST_WARNINGS]:
        warn(f"{path}: {message}")
    if rest := unread[_MOST_WARNINGS:]:
        warn(f"{count(len(rest), 'more file')} could be read only in part.", "--json lists them.")


@command("Keep", switch("--changed", help="read only the files that changed"), JSON)
def reindex_command(args: Namespace) -> int:
    """Build the search index again.

    Search keeps its index up to date by itself, so this is seldom needed. With search by meaning,
    it returns when the vectors are complete.
    """
    wiki = find_wiki(args.wiki)
    with progress("Indexing") as report:
        indexed = refresh(wiki, anew=not args.changed, progress=report)
    with progress("Making vectors") as report:
        update_vectors(wiki, report)
    line = f"Indexed {count(indexed.pages, 'page')} and {count(indexed.sources, 'source')}."
    print_result(args, indexed, [line])
    return 0
