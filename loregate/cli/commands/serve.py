"""Read the wiki in your browser.

It shows pages, citations, the graph, health and the review queue, and takes questions. It listens
on this machine only, and answers only a browser that has the printed link.
Stop it with Ctrl-C.
"""

import argparse
import sys
import threading

from loregate.cli.arguments import add_json, open_wiki
from loregate.cli.output import print_json, progress, say
from loregate.search.hits import refresh
from vault.environment import require

GROUP = "Find"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, help="the port (default: 4873, or any free one)")
    parser.add_argument("--no-open", action="store_true", help="only print the link")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    require("reader")
    from loregate.reader.server import Reader

    with progress("Indexing") as report:  # now, while it can still use every core
        refresh(wiki, progress=report)
    with Reader(wiki, args.port) as reader:
        if args.json:
            print_json({"url": reader.url, "wiki": wiki.root})
        else:
            say(f"Serving {wiki.root} until you press Ctrl-C. Open:\n{reader.url}")
        sys.stdout.flush()
        if sys.stdout.isatty() and not args.no_open:
            threading.Thread(target=reader.open_browser, daemon=True).start()
        reader.serve()
    return 0


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"`{text}` is not a port from 0 to 65535")
    return int(text)
