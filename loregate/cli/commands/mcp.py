"""Serve the wiki to an MCP client, over stdio.

A client starts this; `lore install` registers it with your agent. For any other client,
`lore mcp --print-config` prints the entry, with the options that you give here.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from loregate.agents.steps.mcp import client_config
from loregate.cli.arguments import open_wiki
from loregate.cli.output import say, warn
from vault.environment import is_available, lore_command, require
from vault.errors import UsageError
from vault.wiki import Wiki

GROUP = "Find"


def configure(parser: argparse.ArgumentParser) -> None:
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--read-only", action="store_true", help="offer only the reading tools")
    scope.add_argument(
        "--ingest-from",
        action="append",
        default=[],
        type=_folder,
        metavar="DIR",
        help="let `ingest` read this folder too, beside inbox/; repeatable",
    )
    parser.add_argument("--print-config", action="store_true", help="print a client's JSON entry")
    parser.add_argument("--prepare", action="store_true", help="only install its libraries")


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    if args.print_config:
        if missing := [folder for folder in args.ingest_from if not folder.is_dir()]:
            raise UsageError(f"{missing[0]} is not a folder.", "Name a folder of documents.")
        folders = [f"--ingest-from={folder}" for folder in args.ingest_from]
        say(client_config(wiki.root, *["--read-only"] * args.read_only, *folders))
        return 0
    if not (args.prepare or is_available("mcp")) and (failure := _prepare_apart(wiki)):
        return failure
    require("mcp")
    if args.prepare:
        return 0
    from loregate.mcp.server import build_server

    if sys.stdin.isatty():
        warn("Waiting for an MCP client on stdin; Ctrl-D ends it.", "See `lore mcp --help`.")
    build_server(wiki.root, read_only=args.read_only, folders=args.ingest_from).run()
    return 0


def _prepare_apart(wiki: Wiki) -> int:
    """A client kills a server that starts slowly. The install goes on, for the next start."""
    command = lore_command("mcp", "--prepare", "--wiki", str(wiki.root))
    nothing = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=nothing, stdout=nothing, start_new_session=True).wait()


def _folder(typed: str) -> Path:
    """A client starts the server in any folder, and with no shell to expand `~`."""
    if not typed.startswith(("/", "~/")):
        raise argparse.ArgumentTypeError(f"`{typed}` is not a full path, such as ~/Downloads")
    return Path(typed).expanduser()
