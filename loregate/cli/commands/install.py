"""Connect this machine's agent to the wiki.

It registers the hooks, the skills and the MCP server, puts `lore` on PATH and projects the rules.
Claude Code also gets the wiki's extensions, CLAUDE.md text and chosen settings. Your own stay as
they are, and running it again changes nothing. `lore uninstall` reverses it.
"""

import argparse
import compileall
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from loregate.agents.doctor import diagnose_steps
from loregate.agents.hosts import HOSTS, load_host
from loregate.agents.install import Outcome, install, install_git_only, planned_receipt
from loregate.agents.receipt import read_receipt
from loregate.agents.steps.mcp import client_config
from loregate.cli.arguments import add_dry_run, add_json, open_wiki
from loregate.cli.companion import finish_install
from loregate.cli.output import print_json, say, warn
from vault.errors import UsageError
from vault.wiki import Wiki

GROUP = "Set up"
_MOST_IN_A_FOLDER = 3


def configure(parser: argparse.ArgumentParser) -> None:
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument(
        "--agent",
        action="append",
        default=[],
        choices=sorted(HOSTS),
        help="an agent to connect; repeatable (default: claude)",
    )
    scope.add_argument("--git-only", action="store_true", help="only arm this clone's git hooks")
    parser.add_argument(
        "--unregister-hypomnema",
        action="store_true",
        help="take Hypomnema's hooks out of Claude Code's settings, without asking",
    )
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    if args.git_only and (args.dry_run or args.json or args.unregister_hypomnema):
        raise UsageError("--git-only takes no other option.", "`lore doctor git` checks the hooks.")
    if args.dry_run:
        return _preview(wiki, args)
    if args.git_only:
        install_git_only(wiki)
        say(f"Every commit in {wiki.root} is checked.")
        return 0
    return connect(wiki, args.agent, as_json=args.json, replace=args.unregister_hypomnema)


def connect(
    wiki: Wiki, agents: Sequence[str] = (), *, as_json: bool = False, replace: bool = False
) -> int:
    earlier = read_receipt()
    was_connected = earlier and earlier.wiki.root == wiki.root and "claude" in earlier.agents
    outcome = finish_install(install(wiki, agents), replace=replace, may_ask=not as_json)
    for layer in ("vault", "checks", "loregate", "hooks"):  # or the agent's first hooks would
        compileall.compile_dir(wiki.root / ".lore" / layer, quiet=2)
    titles = ", ".join(load_host(agent).title for agent in outcome.agents)
    done = f"{wiki.root} is connected to {titles}."
    code = report(outcome, done if outcome.changed else f"Nothing to change: {done}", as_json)
    if "claude" in outcome.agents and not (was_connected or as_json):
        say("\nFor Claude Desktop, add this to claude_desktop_config.json (Settings > Developer):")
        say(f"  {client_config(wiki.root)}")
    return code


def report(outcome: Outcome, done: str, as_json: bool) -> int:
    if as_json:
        print_json(outcome)
    else:
        heading = "Not every step could be done." if outcome.problems else done
        places = list(_places(outcome.changed))
        say("\n  ".join([f"{heading} Changed:", *places]) if places else heading)
        sys.stdout.flush()  # so that the order holds in a pipe too
        for line in (*outcome.notes, *outcome.problems):
            warn(line)
    return 1 if outcome.problems else 0


def _places(changed: list[str]) -> Iterator[str]:
    """Many entries of one folder take one line."""
    for folder, paths in groupby(map(Path, changed), lambda path: path.parent):
        names = sorted(path.name for path in paths)
        if len(names) > _MOST_IN_A_FOLDER:
            yield f"{folder}/: {', '.join(names)}"
        else:
            yield from (str(folder / name) for name in names)


def _preview(wiki: Wiki, args: argparse.Namespace) -> int:
    found = diagnose_steps(planned_receipt(wiki, args.agent))
    due = [each for each in found if each.severity == "error"]
    due += [each for each in found if each.area == "hypomnema" and args.unregister_hypomnema]
    if args.json:
        print_json({"checks": due})
    else:
        say("\n".join(f"To put right: {each.message}" for each in due) or "Nothing to change.")
    return 0
