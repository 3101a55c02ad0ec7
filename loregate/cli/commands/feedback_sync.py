"""Project the wiki's rules into CLAUDE.md and each project's MEMORY.md.

Exits 1 on drift, an invalid page or a file that cannot be written; 2 when rules are over the cap
or a size limit; 3 on CONFLICT_MANUAL_EDIT; 64 on misuse. The highest wins.
"""

import argparse
import os
from pathlib import Path

from loregate.cli.arguments import add_dry_run, add_json, open_wiki
from loregate.cli.output import count, print_json, say
from loregate.rules import claude
from loregate.rules.drafts import Draft, bootstrap, import_edits
from loregate.rules.plan import REMEDY
from loregate.rules.projection import Report, TargetReport, project_rules
from loregate.rules.rule import Skipped
from loregate.rules.targets import Reach

GROUP = "Keep"
USAGE_EXIT = 64

_MODES = {
    "check": "show the drift and change nothing (the default)",
    "write": "bring the agents' files into line",
    "import": "keep each hand edit as a draft page, then restore its block",
    "discard": "drop each hand edit",
    "bootstrap": "make drafts from rules that you wrote by hand",
}
_DRAFT_STATUS = {"drafted": "draft", "waiting": "already drafted as", "duplicate": "duplicate of"}


def configure(parser: argparse.ArgumentParser) -> None:
    modes = parser.add_mutually_exclusive_group()
    for mode, about in _MODES.items():
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=about)
    add = parser.add_argument
    add("--project-id", default="", metavar="ID", help="one memory only: a slug, or =-its-folder")
    add("--claude-home", metavar="DIR", help="instead of $CLAUDE_CONFIG_DIR or ~/.claude")
    add("--strict", action="store_true", help="exit 1 on a warning too")
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki, reach = open_wiki(args), _reach(args)
    drafts: list[Draft] = []
    if args.mode == "bootstrap":
        drafts, report = bootstrap(wiki, reach, dry_run=args.dry_run), Report([], [])
    elif args.mode == "import":
        drafts, report = import_edits(wiki, reach, dry_run=args.dry_run)
    else:
        write = args.mode in ("write", "discard") and not args.dry_run
        report = project_rules(wiki, write=write, reach=reach, discard=args.mode == "discard")
    if args.json:
        print_json({**report._asdict(), "drafts": drafts})
    else:
        _show_report(report)
        _show_drafts(drafts, args)
    return _exit_code(report, args.strict)


def _reach(args: argparse.Namespace) -> Reach:
    """A named config folder stands alone. The current folder counts if the client has run there."""
    reach = Reach(only_project=args.project_id)
    if args.claude_home:
        home = Path(os.path.expanduser(args.claude_home)).absolute()
        reach = reach._replace(agents=["claude"], claude_home=home)
    is_known = claude.memory_dir(reach.config, claude.project_id(Path.cwd())).parent.is_dir()
    return reach._replace(folder=Path.cwd()) if is_known else reach


def _exit_code(report: Report, strict: bool) -> int:
    if report.conflicts:
        return 3
    if report.skipped_as("over-cap", "over-limit"):
        return 2
    failed = report.skipped_as("invalid") or any(target.error for target in report.targets)
    warned = report.skipped_as("private", "gate", "no-project")
    noted = any(target.notes for target in report.targets)
    return int(bool(report.drifted or failed or (strict and (warned or noted))))


def _show_report(report: Report) -> None:
    for target in report.targets:
        _show_target(target)
    for item in report.skipped:
        _show_skipped(item, "")
    if report.conflicts:
        say(REMEDY)
    elif report.drifted and not any(target.error for target in report.targets):
        say("`lore feedback-sync --write` makes these changes.")


def _show_target(target: TargetReport) -> None:
    state = "written" if target.written else "out of date" if target.drift else "up to date"
    state = "in conflict" if target.conflicts else state
    say(f"{target.path}: " + (target.error or f"{state}, {count(len(target.live), 'rule')}"))
    for change in target.drift:
        say(f"  {change.action} {change.rule or 'the order and markers of the blocks'}")
    for conflict in target.conflicts:
        say(f"  line {conflict.line}: {conflict.message}")
        say("\n".join(f"    {line}" for line in conflict.diff.splitlines()))
    for item in target.skipped:
        _show_skipped(item, "  ")
    for note in target.notes:
        say(f"  {note}")


def _show_skipped(item: Skipped, indent: str) -> None:
    kept = " Any block that it already has stays." if item.kind == "invalid" else ""
    say(f"{indent}Not projected: `{item.rule}`. {item.reason}{kept}")
    for line in item.hint.splitlines():
        say(f"{indent}  {line}")


def _show_drafts(drafts: list[Draft], args: argparse.Namespace) -> None:
    for draft in drafts:
        say(f"{draft.origin}: {draft.summary}\n  {_DRAFT_STATUS[draft.status]} {draft.path}")
    if args.dry_run and drafts:
        say("Nothing was written.")
    elif any(draft.status != "duplicate" for draft in drafts):
        say("Accept a draft with `lore feedback --draft PATH`, or delete it.")
    if args.mode == "bootstrap":
        done = "Once a rule has its page, delete the hand-written line."
        say(done if drafts else "There are no hand-written rules.")
