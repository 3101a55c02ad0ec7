"""Stop offering to create a project for a code repository.

It holds for this machine. `lore new project` still creates one whenever you want.
"""

import argparse
from pathlib import Path

from loregate.cli.arguments import open_wiki
from loregate.cli.output import say
from loregate.sessions.projects import decline
from vault.errors import UsageError
from vault.projects import checkout_root

GROUP = "Set up"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", default=".", metavar="DIR", help="the repository (default: this one)"
    )


def run(args: argparse.Namespace) -> int:
    root = checkout_root(Path(args.folder).absolute())
    if root is None:
        raise UsageError(f"{args.folder} is not in a git repository.", "Name the code's folder.")
    decline(open_wiki(args), root)
    say(f"No project will be offered for {root}.")
    return 0
