"""The commands that propose and decide on fixes: `repair` and `review`.

The model's code is heavy, so only `--deep` imports it.
"""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable

from loregate.cli.asking import can_ask
from loregate.cli.command import DRY_RUN, JSON, argument, command, switch
from loregate.cli.output import (
    Lines,
    Warn,
    finding_lines,
    finding_totals,
    print_lines,
    print_result,
    progress,
    say,
    warn,
    write_warnings,
)
from loregate.gate.change import Outcome
from loregate.gate.check import errors
from loregate.upkeep.decide import Decisions, accept_items, project_new_rules, reject_items
from loregate.upkeep.guesses import dialect_doubt
from loregate.upkeep.repair import MAX_PROPOSALS, Repairs, repair
from loregate.upkeep.review import RULE, ReviewItem, item_diff, item_named, waiting
from vault import posix
from vault.display import count, json_data
from vault.errors import LoreError, UsageError
from vault.snapshot import working_tree
from vault.wiki import Wiki, find_wiki

_KEYS = {"a": "accept", "r": "reject", "s": "skip", "q": "quit", "": "quit"}
_PROMPT = "[a]ccept, [r]eject, [s]kip or [q]uit? "


@command(
    "Keep",
    switch("--deep", help="also have the model propose pages, links, notices and cues"),
    switch("--front-matter", help="give each rough note its title, type and date at once"),
    DRY_RUN,
    JSON,
)
def repair_command(args: Namespace) -> int:
    """Make the mechanical fixes, and propose the others.

    Fixed at once: front matter that only lacks quotes, alias bars in tables, a link with one
    obvious target, and a stale catalogue. What guesses at meaning or deletes waits in
    `lore review`. Labels, queries, templates and formulas are never edited. It exits with 1 if
    errors remain. Nothing is committed.
    """
    wiki = find_wiki(args.wiki)
    if args.deep and args.front_matter:
        raise UsageError("--deep and --front-matter are two runs.", "Run --front-matter first.")
    if args.deep:
        from loregate.synthesis.deep_repair import deep_repair

        with progress("Reading") as report:
            repairs, undone = deep_repair(wiki, dry_run=args.dry_run, progress=report)
        for finding in undone:
            warn(str(finding))
    else:
        repairs = repair(wiki, dry_run=args.dry_run, front_matter=args.front_matter)
    if doubt := dialect_doubt(working_tree(wiki)):
        warn(f"Links are left as they are: {doubt}")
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
        choices=("list", "show", "diff", "accept", "reject"),
        help="what to do (default: step through them at a terminal, and otherwise list)",
    ),
    argument("id", nargs="*", metavar="ID", help="an item's id, or a unique part of it"),
    switch("--all", help="accept or reject everything that waits"),
    argument(
        "--kind",
        action="append",
        help="all of one kind: rule, proposal, file, or an origin such as repair or learn",
    ),
    argument("--scope", default="", help="global or project:SLUG, for drafts of rules with none"),
    switch("--settings", help="let a proposal change settings or extensions"),
    DRY_RUN,
    JSON,
)
def review_command(args: Namespace) -> int:
    """List, show, accept or reject what waits in review/.

      lore review accept ID ID      lore review accept --kind rule      lore review reject --all

    An accepted proposal passes the same checks as any change. If its page was edited since, the two
    are merged when they do not clash. An item that fails keeps waiting, the others go through, and
    it exits with 1. Only an accepted rule is committed.
    """
    wiki = find_wiki(args.wiki)
    _check_usage(args)
    items = _chosen(waiting(wiki), args)
    if args.action in ("accept", "reject"):
        return _decide_items(wiki, items, args)
    if args.action in ("show", "diff"):
        _show_item(wiki, items[0], args)
    elif items and not (args.action or args.json) and can_ask() and sys.stdout.isatty():
        _step_through(wiki, items, args)
    else:
        _list_items(items, args)
    return 0


def _check_usage(args: Namespace) -> None:
    """Raise unless the action has the ids that it needs, and no more."""
    is_many = args.all or args.kind
    if args.action in ("show", "diff"):
        problem = "needs an ID, and only one" if len(args.id) != 1 or is_many else ""
    elif args.action not in ("accept", "reject"):
        problem = "takes no ID" if args.id else ""
    elif args.id:
        problem = "takes IDs or else --all or --kind, not both" if is_many else ""
    else:
        problem = "" if is_many else "needs an ID, --kind KIND or --all"
    if problem:
        raise UsageError(f"`lore review {args.action}` {problem}.", "`lore review list` has them.")


def _chosen(items: list[ReviewItem], args: Namespace) -> list[ReviewItem]:
    """Return the items that the arguments name. A wrong id raises before anything is decided."""
    if args.id:
        named = (item_named(items, name) for name in args.id)
        return list({item.path: item for item in named}.values())
    if not args.kind:
        return items
    kinds = {kind.lower().removesuffix("s") for kind in args.kind}
    chosen = [item for item in items if not kinds.isdisjoint(_kinds_of(item))]
    if items and not chosen and args.action in ("accept", "reject"):
        message = f"Nothing of the kind {' or '.join(args.kind)} is waiting."
        raise LoreError(message, f"These are: {_totals(items)}.")
    return chosen


def _kinds_of(item: ReviewItem) -> set[str]:
    """Return the words that select an item, in the singular. A rule is not a mere `file`."""
    return {RULE} if item.is_rule else {item.group.removesuffix("s"), item.kind}


def _totals(items: list[ReviewItem]) -> str:
    totals = Counter(item.group for item in items)
    return ", ".join(f"{group} {total}" for group, total in totals.most_common())


def _list_items(found: list[ReviewItem], args: Namespace) -> None:
    items = [item.masked() for item in found]
    lines = []
    for item in items:
        lines.append(item.id)
        lines += [f"    {detail}" for detail in (item.reason, ", ".join(item.files)) if detail]
    if items:
        lines += [
            f"{count(len(items), 'item')} waiting. By kind: {_totals(items)}.",
            "Next: `lore review show ID`, then `accept` or `reject` with IDs, --kind KIND or --all."
            " Part of an ID will do.",
        ]
    value = {"items": items, "findings": [item.finding for item in items]}
    print_result(args, value, lines or ["Nothing is waiting."])


def _show_item(wiki: Wiki, item: ReviewItem, args: Namespace) -> None:
    text = item_diff(wiki, item)
    item = item.masked()
    print_result(args, json_data(item) | {"diff": text}, [item.id, item.reason, "", text.rstrip()])


def _decide_items(wiki: Wiki, items: list[ReviewItem], args: Namespace) -> int:
    """Accept or reject the items, print what happened, and return the exit code."""
    plain = []
    if args.action == "accept" and not args.id:  # a plain file has nothing to apply
        plain = [item for item in items if item.group == "file"]
        items = [item for item in items if item.group != "file"]
    done = _decide(wiki, args.action, items, args)
    if len(args.id) == 1 and done.failed:
        raise LoreError(done.failed[0].message, done.failed[0].hint)
    lines = list(_decision_lines(done, dry_run=args.dry_run))
    lines += [f"Left {item.id}: {item.reason}" for item in map(ReviewItem.masked, plain)]
    if len(args.id) != 1:
        verb = f"Would {args.action}" if args.dry_run else f"{args.action.capitalize()}ed"
        left = f"; {len(done.failed)} failed, and still waiting" if done.failed else ""
        total = f"{verb} {count(len(done.decided), 'item')}{left}."
        lines.append(total if items or plain else "Nothing is waiting.")
    print_result(args, done, lines)
    return 1 if done.failed else 0


def _decide(wiki: Wiki, action: str, items: list[ReviewItem], args: Namespace) -> Decisions:
    """Accept or reject the items, and give the agent any rule that this made."""
    if action == "reject":
        return reject_items(wiki, items, dry_run=args.dry_run)
    done = accept_items(wiki, items, settings=args.settings, scope=args.scope, dry_run=args.dry_run)
    if not args.dry_run:
        for notice in project_new_rules(wiki, items, done):
            warn(notice)
    return done


def _decision_lines(done: Decisions, *, dry_run: bool) -> Lines:
    wrote, removed = ("Would write", "Would remove") if dry_run else ("Wrote", "Removed")
    yield from (f"{wrote} {path}" for path in done.written)
    yield from (f"{removed} {path}" for path in done.removed)
    yield from done.notes
    yield from write_warnings(Outcome([], [], done.findings, done.not_committed))
    for failure in done.failed:
        yield Warn(f"{failure.id}: {failure.message}", failure.hint)


def _step_through(wiki: Wiki, items: list[ReviewItem], args: Namespace) -> None:
    """Show each item, and decide it with one key."""
    say(f"{count(len(items), 'item')} waiting. By kind: {_totals(items)}.")
    decided = 0
    with posix.single_keys() as read_key:
        for number, item in enumerate(items, 1):
            say(f"\n[{number}/{len(items)}] {item.masked().id}\n{item.masked().reason}")
            action = _ask_about(wiki, item, read_key)
            if action == "quit":
                break
            if action != "skip":
                done = _decide(wiki, action, [item], args)
                print_lines(_decision_lines(done, dry_run=args.dry_run))
                decided += len(done.decided)
    verb = "Would decide" if args.dry_run else "Decided"
    say(f"\n{verb} {decided} of {count(len(items), 'item')}.")


def _ask_about(wiki: Wiki, item: ReviewItem, read_key: Callable[[], str]) -> str:
    """Show an item's diff and return the action chosen. It asks again if the diff changes."""
    while True:
        shown = _diff_or_problem(wiki, item)
        say(f"\n{shown.rstrip()}\n")
        print(_PROMPT, end="", flush=True)
        while (key := read_key()) not in _KEYS:
            pass
        action = _KEYS[key]
        say(action)
        if action in ("skip", "quit") or _diff_or_problem(wiki, item) == shown:
            return action
        say("This changed while you were reading it.")


def _diff_or_problem(wiki: Wiki, item: ReviewItem) -> str:
    try:
        return item_diff(wiki, item)
    except LoreError as error:
        return error.with_hint
