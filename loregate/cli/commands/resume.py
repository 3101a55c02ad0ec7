"""Show what comes next in a project, and where it stands.

Without a name, it takes the project of the current folder. It changes nothing in the wiki.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from loregate.cli.arguments import add_json, open_wiki
from loregate.cli.output import print_json, say
from loregate.sessions.resume import Resumed, resume

GROUP = "Find"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", nargs="?", metavar="PROJECT", help="a project's slug")
    parser.add_argument(
        "--session", default="", metavar="ID", help="the id that an earlier call printed"
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    resumed = resume(wiki, args.project, Path.cwd(), args.session)
    if args.json:
        print_json(resumed)
    else:
        say(f"Wiki: {wiki.root}\n" + "\n\n".join(_sections(resumed)))
    return 0


def _sections(resumed: Resumed) -> Iterator[str]:
    yield f"Project: {resumed.project or 'none for this folder'}\nSession: {resumed.session}"
    if not resumed.project:
        others = f"`lore resume PROJECT` shows one of: {', '.join(resumed.projects)}.\n"
        yield others * bool(resumed.projects) + "`lore new project NAME --dir .` starts one here."
    for page in filter(None, (resumed.next, resumed.hot)):
        yield f"=== {page.path} ({page.updated})\n{page.text}"
    if resumed.sessions:
        lines = (f"{log.updated} {log.title} ({log.path})" for log in resumed.sessions)
        yield "\n".join(["=== Latest sessions", *lines])
    if resumed.unsaved:
        yield f"=== Earlier in this session\n{resumed.unsaved}"
