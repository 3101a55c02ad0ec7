"""Show backlinks, neighbours, hubs or orphans, or write the link graph.

Edges are links_to, cites, related, supersedes and contradicts. Links in logs and in the
catalogue do not count. Any view can be written as JSON, Mermaid or DOT.
"""

import argparse

from loregate.cli.arguments import add_json, open_wiki, positive, wiki_path
from loregate.cli.output import count, print_json, say
from loregate.upkeep.graph import ABOUT_A_PAGE, VIEWS, Answer, as_dot, as_mermaid, ask_graph
from vault.errors import UsageError

GROUP = "Find"

_DRAWINGS = {"mermaid": as_mermaid, "dot": as_dot}


def configure(parser: argparse.ArgumentParser) -> None:
    views = (*VIEWS, "neighbors")
    parser.add_argument("view", nargs="?", default="all", choices=views, help="what to show")
    parser.add_argument("page", nargs="?", metavar="PAGE", help="for backlinks and neighbours")
    parser.add_argument("--depth", type=positive, default=1, help="how many links away to go")
    parser.add_argument("--limit", type=positive, default=10, help="how many hubs to show")
    formats = ("text", "json", *_DRAWINGS)
    parser.add_argument("--format", choices=formats, default="text", help="how to write it")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki, view = open_wiki(args), args.view.replace("neighbors", "neighbours")
    if (view in ABOUT_A_PAGE) != bool(args.page):
        need = "takes no" if args.page else "needs a"
        raise UsageError(f"`lore graph {view}` {need} PAGE.", "Try: lore graph backlinks kiln")
    page = wiki_path(wiki, args.page) if args.page else ""
    answer = ask_graph(wiki, view, page, args.depth, args.limit)
    if args.json or args.format == "json":
        print_json(answer)
    elif args.format in _DRAWINGS:
        say(_DRAWINGS[args.format](answer.nodes, answer.edges))
    else:
        _print(view, answer)
    return 0


def _print(view: str, answer: Answer) -> None:
    for node in (node for node in answer.nodes if node.path in answer.notes):
        note = answer.notes[node.path]
        say(f"{node.path}  {node.title}" + (f"  ({note})" if note else ""))
    if view == "all":
        say(f"{count(len(answer.nodes), 'node')} and {count(len(answer.edges), 'edge')}.")
        say("Ask for `backlinks PAGE`, `neighbours PAGE`, `hubs` or `orphans`, or give --format.")
    elif not answer.notes:
        say(f"No {view}.")
