"""Disconnect this machine's agents. The wiki is kept.

It takes out what `lore install` and `lore schedule` put in, and nothing else, even if the wiki has
moved or is gone.
"""

import argparse

from loregate.agents.install import Outcome, receipt_to_reverse, steps_to_reverse, uninstall
from loregate.cli.arguments import add_dry_run, add_json
from loregate.cli.commands.install import report
from loregate.cli.output import print_json, say

GROUP = "Set up"
_NOTHING = "Nothing is installed."


def configure(parser: argparse.ArgumentParser) -> None:
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.dry_run:
        return _preview(args.json)
    if outcome := uninstall():
        return report(outcome, f"{outcome.wiki} is disconnected, and kept.", args.json)
    return report(Outcome("", [], [], [], []), _NOTHING, args.json)


def _preview(as_json: bool) -> int:
    receipt = receipt_to_reverse()
    steps = [step.name for step in steps_to_reverse(receipt)] if receipt else []
    if as_json:
        print_json({"steps": steps})
    else:
        say(f"Would disconnect {receipt.wiki.root}: {', '.join(steps)}." if receipt else _NOTHING)
    return 0
