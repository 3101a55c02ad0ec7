"""Check this machine's set-up, and say how to put each fault right.

It looks at the git hooks, the agent's registrations, the projected rules, the environment, the
remote, the index and the hooks' recent failures. It exits with 1 if it finds an error.
"""

import argparse

from loregate.agents.doctor import areas, diagnose
from loregate.cli.arguments import add_json, open_wiki
from loregate.cli.output import print_json, say
from loregate.sessions.notices import FAILURE, forget

GROUP = "Set up"


def configure(parser: argparse.ArgumentParser) -> None:
    about = f"check only one of: {', '.join(areas())}"
    parser.add_argument("area", nargs="?", choices=areas(), metavar="AREA", help=about)
    parser.add_argument("--forget", action="store_true", help="first forget past hook failures")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    if args.forget:
        forget(wiki, FAILURE)
    found = diagnose(wiki, args.area)
    if args.json:
        print_json({"checks": found})
    else:
        for each in found:
            say(f"{each.severity:<8}{each.area:<17}{each.message}")
            for line in each.remedy.splitlines():
                say(f"{'':<25}{line}")
    return int(any(each.severity == "error" for each in found))
