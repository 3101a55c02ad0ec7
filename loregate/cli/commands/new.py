"""Start a valid page, or a project.

  lore new concept "Retries: when to give up"
  lore new adr "Use SQLite" --project shop --set source="design review"
  lore new project "Shop" --dir ~/code/shop

A project is a copy of projects/_template/, with {{title}}, {{slug}} and {{date}} filled in.
Nothing is committed.
"""

import argparse
import sys
from pathlib import Path

from loregate.cli.arguments import add_dry_run, add_json, open_wiki
from loregate.cli.asking import ask_field
from loregate.cli.output import print_json, say, warn_of
from loregate.gate.change import editing
from loregate.upkeep.new import add_page, add_project, new_fields
from vault.errors import UsageError
from vault.pages.page import Fields
from vault.pages.parser import MAX_PAGE_BYTES
from vault.pages.types import PageTypes
from vault.wiki import Wiki

GROUP = "Write"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("type", metavar="TYPE", help="a page type, or `project`")
    parser.add_argument("title", metavar="TITLE", help="the page's or the project's name")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a field; repeatable"
    )
    parser.add_argument("--body", default="", metavar="TEXT", help="the text; `-` reads stdin")
    parser.add_argument("--project", metavar="SLUG", help="put the page in this project's folder")
    parser.add_argument("--dir", type=Path, help="for a project: the folder of its code")
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    is_project = args.type.lower() == "project"
    _refuse_stray_flags(args, is_project)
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
    warn_of(outcome)
    if args.json:
        print_json({"path": path, "written": outcome.written})
    else:
        say(f"{'Would write' if args.dry_run else 'Wrote'} {path}")
    return 0


def _refuse_stray_flags(args: argparse.Namespace, is_project: bool) -> None:
    if is_project and (args.set or args.body or args.project):
        raise UsageError("--set, --body and --project are for pages.", "Edit its index.md instead.")
    if args.dir and not is_project:
        raise UsageError("--dir is for projects.", "To put a page in a project, use --project.")
    if args.dir and not args.dir.is_dir():
        raise UsageError(f"{args.dir} is not a folder.", "Name the folder that holds the code.")


def _complete_fields(wiki: Wiki, args: argparse.Namespace, body: str) -> Fields:
    """Ask a person for what only they can know; tell a script which flags to add."""
    if any("=" not in pair for pair in args.set):
        raise UsageError("--set takes KEY=VALUE.", 'For example: --set tags="tooling, testing"')
    types, given = PageTypes.on_disk(wiki.root), dict(pair.split("=", 1) for pair in args.set)
    fields = new_fields(types, args.type, args.title, given, body)
    missing = {str(flaw.path[0]): flaw for flaw in types.flaws(fields) if flaw.missing}
    if missing and args.type.lower() == "feedback":
        raise UsageError("A rule needs decisions.", 'Use `lore feedback "RULE" --reason "WHY"`.')
    if missing and not sys.stdin.isatty():
        flags = " ".join(f'--set {key}="..."' for key in missing)
        raise UsageError(f"A page of type {args.type} needs {', '.join(missing)}.", f"Add {flags}")
    given |= {key: ask_field(types, str(fields["type"]), key) for key in missing}
    return new_fields(types, args.type, args.title, given, body)
