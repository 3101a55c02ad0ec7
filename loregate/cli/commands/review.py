"""List, show, accept or reject what waits in review/.

An accepted proposal passes the same checks as any change. If its page was edited since, the two
are merged when they do not clash, and otherwise nothing is written. Nothing is committed.
"""

import argparse

from loregate.cli.arguments import add_dry_run, add_json, open_wiki
from loregate.cli.output import count, print_json, say, warn_of
from loregate.upkeep.review import accept, diff, find_item, reject, waiting
from vault.errors import UsageError
from vault.wiki import Wiki

GROUP = "Keep"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = ("list", "show", "diff", "accept", "reject")
    parser.add_argument("action", nargs="?", default="list", choices=actions, help="what to do")
    parser.add_argument("id", nargs="?", metavar="ID", help="an item's id, or a unique part of it")
    parser.add_argument(
        "--settings", action="store_true", help="let a proposal change settings or extensions"
    )
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    if (args.action == "list") != (args.id is None):
        need = "takes no" if args.id else "needs an"
        raise UsageError(f"`lore review {args.action}` {need} ID.", "`lore review` lists them.")
    if args.action == "list":
        _list(wiki, args)
    elif args.action in ("show", "diff"):
        _show(wiki, args)
    else:
        _decide(wiki, args)
    return 0


def _list(wiki: Wiki, args: argparse.Namespace) -> None:
    items = [item.masked() for item in waiting(wiki)]
    if args.json:
        return print_json({"items": items, "findings": [item.finding for item in items]})
    for item in items:
        say("\n    ".join(filter(None, [item.id, item.reason, ", ".join(item.files)])))
    how = "Next: `lore review show ID`, then `accept ID` or `reject ID`. Part of an ID will do."
    return say(f"{count(len(items), 'item')} waiting. {how}" if items else "Nothing is waiting.")


def _show(wiki: Wiki, args: argparse.Namespace) -> None:
    item = find_item(wiki, args.id)
    text = diff(wiki, item.path)
    item = item.masked()
    if args.json:
        return print_json({**item._asdict(), "diff": text})
    return say(f"{item.id}\n{item.reason}\n\n{text.rstrip()}")


def _decide(wiki: Wiki, args: argparse.Namespace) -> None:
    if args.action == "accept":
        outcome = accept(wiki, args.id, settings=args.settings, dry_run=args.dry_run)
    else:
        outcome = reject(wiki, args.id, dry_run=args.dry_run)
    if args.json:
        return print_json(outcome)
    wrote, removed = ("Would write", "Would remove") if args.dry_run else ("Wrote", "Removed")
    for verb, paths in ((wrote, outcome.written), (removed, outcome.removed)):
        for path in paths:
            say(f"{verb} {path}")
    return warn_of(outcome)
