"""The commands that propose and decide on fixes: `repair` and `review`.

The model's code is heavy, so only `--deep` imports it.
"""

from argparse import Namespace

from loregate.cli.command import DRY_RUN, JSON, argument, command, switch
from loregate.cli.output import (
    Lines,
    finding_lines,
    finding_totals,
    print_result,
    progress,
    warn,
    write_warnings,
)
from loregate.gate.check import errors
from loregate.upkeep.repair import MAX_PROPOSALS, Repairs, repair
from loregate.upkeep.review import accept, diff, find_item, reject, waiting
from vault.display import count, json_data
from vault.errors import UsageError
from vault.wiki import Wiki, find_wiki


@command(
    "Keep",
    switch("--deep", help="also have the model propose pages, links, notices and cues"),
    DRY_RUN,
    JSON,
)
def repair_command(args: Namespace) -> int:
    """Make the mechanical fixes, and propose the others.

    Fixed at once: front matter that only lacks quotes, alias bars in tables, a link with one
    obvious target, and a stale catalogue. What guesses at meaning or deletes waits in
    `lore review`. It exits with 1 if errors remain. Nothing is committed.
    """
    wiki = find_wiki(args.wiki)
    if args.deep:
        from loregate.synthesis.deep_repair import repair_with_model

        with progress("Reading") as report:
            repairs, undone = repair_with_model(wiki, dry_run=args.dry_run, progress=report)
        for finding in undone:
            warn(str(finding))
    else:
        repairs = repair(wiki, dry_run=args.dry_run)
    print_result(args, repairs, _repair_lines(repairs, dry_run=args.dry_run))
    return 1 if errors(repairs.findings) else 0


def _repair_lines(repairs: Repairs, *, dry_run: bool) -> Lines:
    for fix in repairs.fixed:
        yield f"{'Would fix' if dry_run else 'Fixed'} {fix.path}: {fix.what}"
    for fix in repairs.proposed:
        yield f"{'Would propose' if dry_run else 'Proposed'} {fix.path}: {fix.what}"
    if len(repairs.proposed) >= MAX_PROPOSALS:
        yield f"One run proposes at most {MAX_PROPOSALS} changes. Run it again for more."
    if repairs.held:
        yield "Not fixed, since these must be mended at the same time:"
        yield from finding_lines(repairs.held)
    if not (repairs.fixed or repairs.proposed or repairs.held):
        yield "Nothing to repair."
    if repairs.findings:
        when = "now" if dry_run else "still"
        yield f"`lore lint` {when} finds {finding_totals(repairs.findings)}"


@command(
    "Keep",
    argument(
        "action",
        nargs="?",
        default="list",
        choices=("list", "show", "diff", "accept", "reject"),
        help="what to do",
    ),
    argument("id", nargs="?", metavar="ID", help="an item's id, or a unique part of it"),
    switch("--settings", help="let a proposal change settings or extensions"),
    DRY_RUN,
    JSON,
)
def review_command(args: Namespace) -> int:
    """List, show, accept or reject what waits in review/.

    An accepted proposal passes the same checks as any change. If its page was edited since, the two
    are merged when they do not clash, and otherwise nothing is written. Nothing is committed.
    """
    wiki = find_wiki(args.wiki)
    if (args.action == "list") != (args.id is None):
        need = "takes no" if args.id else "needs an"
        raise UsageError(f"`lore review {args.action}` {need} ID.", "`lore review` lists them.")
    if args.action == "list":
        _list_items(wiki, args)
    elif args.action in ("show", "diff"):
        _show_item(wiki, args)
    else:
        _decide_item(wiki, args)
    return 0


def _list_items(wiki: Wiki, args: Namespace) -> None:
    items = [item.masked() for item in waiting(wiki)]
    lines = []
    for item in items:
        lines.append(item.id)
        lines += [f"    {detail}" for detail in (item.reason, ", ".join(item.files)) if detail]
    how = "Next: `lore review show ID`, then `accept ID` or `reject ID`. Part of an ID will do."
    lines.append(f"{count(len(items), 'item')} waiting. {how}" if items else "Nothing is waiting.")
    print_result(args, {"items": items, "findings": [item.finding for item in items]}, lines)


def _show_item(wiki: Wiki, args: Namespace) -> None:
    item = find_item(wiki, args.id)
    text = diff(wiki, item.path)
    item = item.masked()
    print_result(args, json_data(item) | {"diff": text}, [item.id, item.reason, "", text.rstrip()])


def _decide_item(wiki: Wiki, args: Namespace) -> None:
    if args.action == "accept":
        outcome = accept(wiki, args.id, settings=args.settings, dry_run=args.dry_run)
    else:
        outcome = reject(wiki, args.id, dry_run=args.dry_run)
    wrote, removed = ("Would write", "Would remove") if args.dry_run else ("Wrote", "Removed")
    lines = [f"{wrote} {path}" for path in outcome.written]
    lines += [f"{removed} {path}" for path in outcome.removed]
    print_result(args, outcome, [*lines, *write_warnings(outcome)])
