"""Install or remove a daily ingest and a monthly lint.

It uses cron, or launchd on macOS, and leaves your other entries alone. With no action, it shows
what is installed. The output of each job's last run is in .git/lore/scheduled-<job>.log.
The scheduler calls `run JOB`, which leaves a notice for your next session if the job needs you.
"""

import argparse
import re
import time

from loregate.agents import schedule
from loregate.agents.schedule.jobs import NAMES, log_file
from loregate.cli import app
from loregate.cli.arguments import add_dry_run, add_json, open_wiki
from loregate.cli.output import print_json, say, warn
from loregate.sessions import notices
from vault.dates import local_minute
from vault.errors import UsageError
from vault.wiki import Wiki

GROUP = "Set up"

_HEADINGS = {
    "install": ("Installed:", "Would install:"),
    "remove": ("Removed:", "Would remove:"),
    "status": ("Scheduled:", "Scheduled:"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = (*_HEADINGS, "run")
    parser.add_argument("action", nargs="?", choices=actions, default="status", help="what to do")
    parser.add_argument("job", nargs="?", choices=NAMES, help="the job to run")
    parser.add_argument(
        "--at",
        type=_time,
        metavar="HH:MM",
        help="when to ingest (07:00); the lint is an hour later",
    )
    parser.add_argument("--deep", action="store_true", help="have the monthly lint ask the model")
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    if (args.action == "run") != bool(args.job):
        raise UsageError("`run` needs a job, and no other action takes one.", "See `--help`.")
    if args.job:
        return _run_job(wiki, args)
    if args.action == "install":
        entries = schedule.install(wiki, *(args.at or ()), deep=args.deep, dry_run=args.dry_run)
        if name := wiki.settings["model"]["api_key_env"]:
            warn(f"A scheduled run does not get ${name}.", "Set it in the scheduler's environment.")
    elif args.at or args.deep:
        raise UsageError("`--at` and `--deep` go with `install`.", "Run `lore schedule install`.")
    elif args.action == "remove":
        entries = schedule.remove(wiki, dry_run=args.dry_run)
    else:
        entries = schedule.installed(wiki)
    if args.json:
        print_json({"action": args.action, "entries": entries})
    elif entries:
        say("\n  ".join([_HEADINGS[args.action][args.dry_run], *entries]))
        if args.action == "status":
            say("\n".join(_last_run(wiki, name) for name in NAMES))
    else:
        say("Nothing is scheduled. `lore schedule install` adds a daily ingest and a monthly lint.")
    return 0


def _run_job(wiki: Wiki, args: argparse.Namespace) -> int:
    """Nobody watches a scheduled job, so what it finds must wait somewhere that is read."""
    is_lint = args.job == "lint"
    options = {"--deep": args.deep and is_lint, "--dry-run": args.dry_run and not is_lint}
    code = app.main([args.job, "--wiki", str(wiki.root), *filter(options.get, options)])
    topic, hint = f"{notices.FAILURE}scheduled {args.job}", f"Read {log_file(wiki, args.job)}."
    if code:
        notices.post(wiki, topic, f"The scheduled `lore {args.job}` reported a problem.", hint)
    else:
        notices.forget(wiki, topic)
    if options["--deep"] and not code:
        notices.post(wiki, "deep lint", f"The deep lint of {time.strftime('%B')} is done.", hint)
    return code


def _last_run(wiki: Wiki, name: str) -> str:
    if not (log := log_file(wiki, name)).exists():
        return f"The {name} has not run yet."
    when = local_minute(log.stat().st_mtime)
    return f"The {name} last ran on {when}; its output is in {log}."


def _time(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text)):
        raise argparse.ArgumentTypeError(f"`{text}` is not a time such as 07:30")
    return int(found[1]), int(found[2])
