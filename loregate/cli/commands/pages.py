"""The commands that change pages: `new`, `mv`, `merge` and `rm`."""

import os
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from loregate.cli.arguments import wiki_path
from loregate.cli.asking import ask_field, can_ask, confirm
from loregate.cli.command import DRY_RUN, JSON, argument, command, switch
from loregate.cli.output import Lines, Warn, print_lines, print_result, write_warnings
from loregate.gate.change import editing
from loregate.upkeep.merge import merge
from loregate.upkeep.move import move
from loregate.upkeep.new import add_page, add_project, new_fields
from loregate.upkeep.remove import remove
from loregate.upkeep.report import UpkeepReport
from vault.errors import LoreError, UsageError
from vault.layout import is_source
from vault.pages.page import Fields
from vault.pages.parser import MAX_PAGE_BYTES
from vault.pages.types import PageTypes
from vault.wiki import Wiki, find_wiki


@command(
    "Write",
    argument("type", metavar="TYPE", help="a page type, or `project`"),
    argument("title", metavar="TITLE", help="the page's or the project's name"),
    argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a field; repeatable"),
    argument("--body", default="", metavar="TEXT", help="the text; `-` reads stdin"),
    argument("--project", metavar="SLUG", help="put the page in this project's folder"),
    argument("--dir", type=Path, help="for a project: the folder of its code"),
    DRY_RUN,
    JSON,
)
def new_command(args: Namespace) -> int:
    """Start a valid page, or a project.

      lore new concept "Retries: when to give up"
      lore new adr "Use SQLite" --project shop --set source="design review"
      lore new project "Shop" --dir ~/code/shop

    A project is a copy of projects/_template/, with {{title}}, {{slug}} and {{date}} filled in.
    Nothing is committed.
    """
    wiki = find_wiki(args.wiki)
    is_project = args.type.lower() == "project"
    _refuse_stray_flags(args, is_project=is_project)
    body = sys.stdin.read(MAX_PAGE_BYTES + 1) if args.body == "-" else args.body
    if len(body) > MAX_PAGE_BYTES:
        raise UsageError(f"The text is larger than {MAX_PAGE_BYTES >> 20} MiB.", "Split it.")
    fields = {} if is_project else _complete_fields(wiki, args, body)
    with editing(wiki) as change:
        if is_project:
            path = f"projects/{add_project(change, args.title, args.dir)}/index.md"
        else:
            path = add_page(change, fields, body, args.project)
        outcome = change.apply(dry_run=args.dry_run)
    print_lines(write_warnings(outcome))
    verb = "Would write" if args.dry_run else "Wrote"
    print_result(args, {"path": path, "written": outcome.written}, [f"{verb} {path}"])
    return 0


def _refuse_stray_flags(args: Namespace, *, is_project: bool) -> None:
    if is_project and (args.set or args.body or args.project):
        raise UsageError("--set, --body and --project are for pages.", "Edit its index.md instead.")
    if args.dir and not is_project:
        raise UsageError("--dir is for projects.", "To put a page in a project, use --project.")
    if args.dir and not args.dir.is_dir():
        raise UsageError(f"{args.dir} is not a folder.", "Name the folder that holds the code.")


def _complete_fields(wiki: Wiki, args: Namespace, body: str) -> Fields:
    """Return a new page's fields. Ask a person for missing ones; tell a script the flags."""
    if any("=" not in pair for pair in args.set):
        raise UsageError("--set takes KEY=VALUE.", 'For example: --set tags="tooling, testing"')
    types = PageTypes.on_disk(wiki.root)
    given = dict(pair.split("=", 1) for pair in args.set)
    fields = new_fields(types, args.type, args.title, given, body)
    missing = {str(flaw.path[0]): flaw for flaw in types.flaws(fields) if flaw.missing}
    if missing and args.type.lower() == "feedback":
        raise UsageError("A rule needs decisions.", 'Use `lore feedback "RULE" --reason "WHY"`.')
    if missing and not can_ask():
        flags = " ".join(f'--set {key}="..."' for key in missing)
        raise UsageError(f"A page of type {args.type} needs {', '.join(missing)}.", f"Add {flags}")
    for key in missing:
        given[key] = ask_field(types, str(fields["type"]), key)
    return new_fields(types, args.type, args.title, given, body)


@command(
    "Write",
    argument("old", metavar="OLD", help="a path, or a page's name"),
    argument("new", metavar="NEW", help="a path, a folder to move into, or a new name"),
    DRY_RUN,
    JSON,
)
def mv_command(args: Namespace) -> int:
    """Rename or move a page, an attachment, a source or a folder; links follow.

    Only the targets of links change. A source takes its text along. If it is interrupted, run it
    again. Nothing is committed.
    """
    if not (args.old.strip() and args.new.strip()):
        raise UsageError("OLD and NEW cannot be empty.", "For example: lore mv kiln oven")
    wiki = find_wiki(args.wiki)
    old = wiki_path(wiki, args.old)
    report = move(wiki, old, _destination(wiki, args.old, args.new), dry_run=args.dry_run)
    print_result(args, report, _change_lines(report, args))
    return 0


def _destination(wiki: Wiki, old: str, new: str) -> str:
    """Return NEW as a path in the wiki. It starts from the current folder if OLD does."""
    is_bare_name = "/" not in new and "." not in new
    if is_bare_name and not os.path.isdir(old):
        return wiki_path(wiki, new)
    from_here = os.path.lexists(old) and not os.path.isabs(old)
    path = wiki_path(wiki, os.path.abspath(new) if from_here else new)
    return f"{path}/" if new.endswith("/") else path


@command(
    "Write",
    argument("old", metavar="PAGE", help="the page that goes"),
    argument("into", metavar="INTO", help="the page that stays"),
    DRY_RUN,
    JSON,
)
def merge_command(args: Namespace) -> int:
    """Fold one page into another; links follow.

    The first page's text is appended to the second, with its tags, aliases, relations and sources,
    and the first is removed. If it is interrupted, run it again. Nothing is committed.
    """
    wiki = find_wiki(args.wiki)
    old = wiki_path(wiki, args.old)
    report = merge(wiki, old, wiki_path(wiki, args.into), dry_run=args.dry_run)
    print_result(args, report, _change_lines(report, args))
    return 0


@command(
    "Write",
    argument("paths", nargs="+", metavar="PATH", help="a path, or a page's name"),
    argument("--reason", default="", help="why, for the log and a source's tombstone"),
    switch("-r", "--recursive", help="remove a whole folder"),
    switch("-y", "--yes", help="do not ask about a source"),
    DRY_RUN,
    JSON,
)
def rm_command(args: Namespace) -> int:
    """Remove pages, attachments or sources, recoverably.

    Links to a page or an attachment become plain words. A source leaves a tombstone: its own
    summary goes with it, and other pages that cite it are marked stale. What git does not have is
    first copied to .git/lore/removed/. Nothing is committed.
    """
    wiki = find_wiki(args.wiki)
    names = [wiki_path(wiki, typed) for typed in args.paths]
    removal = partial(remove, wiki, names, reason=args.reason, recursive=args.recursive)
    if can_ask() and not (args.yes or args.dry_run or args.json):
        _confirm_if_source(removal(dry_run=True))
    report = removal(dry_run=args.dry_run)
    print_result(args, report, _change_lines(report, args))
    return 0


def _confirm_if_source(plan: UpkeepReport) -> None:
    """Ask before a source is removed, and raise if the answer is no."""
    if any(map(is_source, plan.written)):
        print_lines(["This would:", *_step_lines(plan)])
        if not confirm("Go ahead?"):
            raise LoreError("Nothing was removed.")


def _change_lines(report: UpkeepReport, args: Namespace) -> Lines:
    """Yield what `mv`, `merge` or `rm` did, or would do."""
    if report.steps:
        yield "Would:" if args.dry_run else "Done, and not yet committed:"
    yield from _step_lines(report)
    for finding in report.findings:
        yield Warn(str(finding))


def _step_lines(report: UpkeepReport) -> Lines:
    for step in report.steps:
        yield f"  {step}"
    yield from report.left
