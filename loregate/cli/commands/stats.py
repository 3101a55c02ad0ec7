"""Show the wiki's size and health, or a week's use of it.

lore stats --week                    lookups, hits, ingests, corrections and injected tokens
lore stats --week 2026-W05 --write   also put them on that week's page in journal/weekly/
"""

import argparse

from loregate.cli.arguments import add_json, open_wiki
from loregate.cli.output import print_json, say
from loregate.sessions.week import week_page, week_usage, write_week
from loregate.upkeep.stats import Stats, stats
from vault.errors import UsageError

GROUP = "Find"

_NEXT_STEPS = {
    "orphans": "lore graph orphans",
    "wanted": "lore lint",
    "overdue": "lore verify",
    "stale": "lore verify",
    "in_review": "lore review",
    "uncommitted": "lore sync",
    "errors": "lore lint",
    "warnings": "lore lint",
}


def configure(parser: argparse.ArgumentParser) -> None:
    about = "the use in the week of a day, or in one such as 2026-W05 (default: this week)"
    parser.add_argument("--week", nargs="?", const="", metavar="WHEN", help=about)
    parser.add_argument("--write", action="store_true", help="write the week's journal page")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.week is not None:
        return _week(args)
    if args.write:
        raise UsageError("`--write` goes with `--week`.", "Run `lore stats --week --write`.")
    found = stats(open_wiki(args))
    (print_json if args.json else _print)(found)
    return 0


def _week(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    week = week_usage(wiki, args.week)
    if args.write:
        write_week(wiki, week)
    if args.json:
        print_json(week._asdict() | {"page": week_page(week) if args.write else None})
        return 0
    say(f"Week {week.week}, {week.first_day} to {week.last_day}")
    for what, figure in week.rows():
        say(f"  {what:<17}{figure}")
    if args.write:
        say(f"Wrote {week_page(week)}")
    return 0


def _print(found: Stats) -> None:
    notes = {name: f"`{command}`" for name, command in _NEXT_STEPS.items()}
    notes["pages"] = ", ".join(f"{total:,} {kind}" for kind, total in found.types.items())
    for name, total in found._asdict().items():
        if isinstance(total, int):
            note = notes.get(name, "") if total else ""
            say(f"{name.replace('_', ' ').capitalize():<12}{total:>8,}  {note}".rstrip())
