"""The commands that start a server: `serve` for a browser, and `mcp` for an agent.

A server is imported only once `require` has installed its libraries.
"""

import subprocess
import sys
import threading
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

from loregate.cli.asking import can_ask
from loregate.cli.command import JSON, argument, command, one_of, switch
from loregate.cli.output import print_result, progress, say, warn
from loregate.search.hits import refresh
from vault import posix
from vault.environment import is_available, lore_command, require
from vault.errors import UsageError
from vault.wiki import Wiki, find_wiki


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise ArgumentTypeError(f"`{text}` is not a port from 0 to 65535")
    return int(text)


@command(
    "Find",
    argument("--port", type=_port, help="the port (default: 4873, or any free one)"),
    switch("--no-open", help="only print the link"),
    JSON,
)
def serve_command(args: Namespace) -> int:
    """Read the wiki in your browser.

    It shows pages, citations, the graph, health and the review queue, and takes questions. It
    listens on this machine only, and answers only a browser that has the printed link. Stop it with
    Ctrl-C.
    """
    wiki = find_wiki(args.wiki)
    require("reader")
    from loregate.reader.server import Reader

    with progress("Indexing") as report:  # before the server starts, while it can use every core
        refresh(wiki, progress=report)
    with Reader(wiki, args.port, warn) as reader, posix.ending_as_by_ctrl_c():
        lines = [f"Serving {wiki.root} until you press Ctrl-C. Open:", reader.url]
        print_result(args, {"url": reader.url, "wiki": wiki.root}, lines)
        sys.stdout.flush()
        if sys.stdout.isatty() and not args.no_open:
            threading.Thread(target=reader.open_browser, daemon=True).start()
        reader.serve()
    return 0


def _folder(typed: str) -> Path:
    """Return a full path. A client starts the server anywhere, with no shell to expand `~`."""
    if not typed.startswith(("/", "~/")):
        raise ArgumentTypeError(f"`{typed}` is not a full path, such as ~/Downloads")
    return Path(typed).expanduser()


@command(
    "Find",
    one_of(
        switch("--read-only", help="offer only the reading tools"),
        argument(
            "--ingest-from",
            action="append",
            default=[],
            type=_folder,
            metavar="DIR",
            help="let `ingest` read this folder too, beside inbox/; repeatable",
        ),
    ),
    switch("--print-config", help="print a client's JSON entry"),
    switch("--prepare", help="only install its libraries"),
)
def mcp_command(args: Namespace) -> int:
    """Serve the wiki to an MCP client, over stdio.

    A client starts this; `lore install` registers it with your agent. For any other client,
    `lore mcp --print-config` prints the entry, with the options that you give here.
    """
    wiki = find_wiki(args.wiki)
    if args.print_config:
        say(_client_entry(wiki, args))
        if name := wiki.settings["model"]["api_key_env"]:
            hint = "If it does not, add it under `env` in this entry."
            warn(f"The server needs ${name}, which a client may not pass on.", hint)
        return 0
    if args.prepare:
        require("mcp")
        return 0
    if not is_available("mcp") and (exit_code := _prepare_detached(wiki)):
        return exit_code
    require("mcp")
    from loregate.mcp.server import build_server

    if can_ask():
        warn("Waiting for an MCP client on stdin; Ctrl-D ends it.", "See `lore mcp --help`.")
    build_server(wiki.root, read_only=args.read_only, folders=args.ingest_from).run()
    return 0


def _client_entry(wiki: Wiki, args: Namespace) -> str:
    """Return the JSON that has a client start the server with these options."""
    from loregate.agents.steps.mcp import client_config  # heavy, and no server needs it

    options = ["--read-only"] if args.read_only else []
    for folder in args.ingest_from:
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder.", "Name a folder of documents.")
        options.append(f"--ingest-from={folder}")
    return client_config(wiki.root, *options)


def _prepare_detached(wiki: Wiki) -> int:
    """Install the libraries in a process of its own session, and return its exit code.

    A client kills a server that starts slowly. The install then goes on, for the next start.
    """
    words = lore_command("mcp", "--prepare", "--wiki", str(wiki.root))
    return subprocess.Popen(
        words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, **posix.OWN_SESSION
    ).wait()
