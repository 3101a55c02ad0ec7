"""The commands of the rules: `feedback` records, `rules` lists, and `feedback-sync` projects."""

import shlex
from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loregate.agents.install import refresh
from loregate.agents.live_rules import where_live
from loregate.cli.arguments import wiki_path
from loregate.cli.asking import ask_field, can_ask
from loregate.cli.command import DRY_RUN, JSON, argument, command, one_of, switch
from loregate.cli.output import Lines, print_lines, print_result, warn, write_warnings
from loregate.rules.conflicts import REMEDY
from loregate.rules.denials import LACKS
from loregate.rules.drafts import Draft, bootstrap, import_edits
from loregate.rules.feedback import Decision, Recorded, Undecided, record_feedback
from loregate.rules.listing import ListedRule, deny_warnings, list_rules
from loregate.rules.postponed import POSTPONED, postpone_projection
from loregate.rules.projection import (
    ProjectionReport,
    TargetReport,
    project_if_installed,
    project_rules,
)
from loregate.rules.rule import GLOBAL, Skipped, slug_of
from loregate.rules.targets import named_destinations
from vault.display import count, json_data
from vault.errors import UsageError
from vault.layout import stem
from vault.pages.types import PageTypes
from vault.projects import checkout_root, project_for
from vault.wiki import Wiki, find_wiki, is_wiki

# The fields of a rule that have a flag, with the flag's help.
_FIELDS = {
    "reason": "why the rule exists",
    "scope": "global, or project:SLUG",
    "tier": "L1 if it always applies, L2 if only when relevant",
    "targets": "project-memory for MEMORY.md, claude-learned for CLAUDE.md, or both with a comma",
    "sensitivity": "public, or sanitized if you took private detail out",
    "priority": "1 to 5; the highest comes first",
    "memory_summary": "the line for MEMORY.md (default: the rule)",
    "global_summary": "the line for CLAUDE.md (default: the rule)",
    "title": "the page's title (default: the rule)",
    "status": "active, superseded or archived",
    "source": "where it comes from (default: today's session)",
    "failure_type": "the kind of mistake, such as false-completion",
}
_GLOBAL_DECISIONS = (
    Decision("scope", "global", "it holds in every project"),
    Decision("tier", "L1", "it always applies"),
    Decision("targets", [GLOBAL], "each agent's global instructions"),
    Decision("promote_to_global", True, "it counts towards the cap on global rules"),
)
_NOT_INSTALLED = (
    "`lore feedback-sync --write` gives it to your agent; after `lore install`, hooks do."
)
_PROMOTE_QUESTION = "may it reach CLAUDE.md, and so every session? yes or no"
_SYNC_MODES = {
    "check": "show the drift and change nothing (the default)",
    "write": "bring the agents' files into line",
    "import": "keep each hand edit as a draft page, then restore its block",
    "discard": "drop each hand edit",
    "bootstrap": "make drafts from rules that you wrote by hand",
}
_DRAFT_STATUS = {"drafted": "draft", "waiting": "already drafted as", "duplicate": "duplicate of"}


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")


@command(
    "Write",
    argument("rule", nargs="?", default="", metavar="RULE", help="the rule, in one line"),
    argument("--topic", default="", help="the page's name (default: from the rule's first words)"),
    argument("--draft", metavar="PATH", help="accept this draft from review/feedback/"),
    switch(
        "--global",
        dest="everywhere",
        help="short for --scope global --tier L1 --targets claude-learned --promote",
    ),
    argument(
        "--promote",
        "--promote-to-global",
        dest="promote_to_global",
        action=BooleanOptionalAction,
        help="whether it may reach CLAUDE.md",
    ),
    *(argument(_flag(field), help=about) for field, about in _FIELDS.items()),
    argument(
        "--deny", action="append", metavar="PATTERN", help="a permission for the client to refuse"
    ),
    DRY_RUN,
    JSON,
)
def feedback_command(args: Namespace) -> int:
    """Record a correction as a rule for your agent.

      lore feedback "Use uv, not pip"
      lore feedback "Run the tests before saying done" --global --reason "A build broke"

    In a project's folder the rule is for that project; --global makes it hold everywhere. Each
    field that you leave out gets its narrowest value, and is printed. An existing --topic gets one
    more dated entry, and any field you give.
    """
    wiki = find_wiki(args.wiki)
    recorded = _record(wiki, args)
    is_postponed = not args.dry_run and postpone_projection(wiki)
    applies = not (args.dry_run or is_postponed)
    applies_deny = applies and recorded.has_deny
    failures = refresh(wiki) if applies_deny else []
    notices = project_if_installed(wiki) if applies else None
    projected = notices is not None
    if notices:
        refusal = recorded.outcome.not_committed or ""  # it names a conflict too, with its remedy
        for notice in notices:
            if notice.rpartition(": ")[2] not in refusal:
                warn(notice)
    print_lines(write_warnings(recorded.outcome))
    if applies_deny:
        _warn_if_not_enforced(wiki, recorded.path, failures)
    for pattern in recorded.lifted:
        warn(f"`{pattern}` is no longer denied.", "--deny replaces them all, so give each again.")
    if recorded.status != "active" and not args.status:
        revive = ["lore", "feedback", "--topic", slug_of(recorded.path), "--status", "active"]
        cause = f"{recorded.path} is {recorded.status}, so your agent does not get it."
        warn(cause, f"To bring it back: {shlex.join(revive)}")
    value: dict[str, object] = {
        "path": recorded.path,
        "created": recorded.created,
        "projected": projected,
    }
    value |= {"decisions": recorded.decisions, "related": recorded.related}
    lines = list(_feedback_lines(recorded, args))
    if is_postponed:
        lines.append(POSTPONED)
    elif applies and not projected:
        lines.append(_NOT_INSTALLED)
    print_result(args, value, lines)
    return 0


def _warn_if_not_enforced(wiki: Wiki, path: str, failures: list[str]) -> None:
    """Say where a rule's deny patterns do not hold, with what went wrong in writing them."""
    warnings = deny_warnings(wiki, path)
    for warning in warnings:
        warn(f"{path}: {warning}")
    if any(LACKS in warning for warning in warnings):
        for failure in failures:
            warn(failure)


def _record(wiki: Wiki, args: Namespace) -> Recorded:
    """Record the rule, and ask for the fields that it lacks.

    Questions come between attempts, so that nobody waits on the wiki's lock for an answer.
    """
    fields: dict[str, Any] = {}
    for name in (*_FIELDS, "promote_to_global", "deny"):
        if getattr(args, name) is not None:
            fields[name] = getattr(args, name)
    draft = wiki_path(wiki, args.draft) if args.draft else ""
    # A draft was written elsewhere, so the current folder says nothing of its scope.
    project = "" if draft else project_for(wiki, Path.cwd()) or ""
    everywhere = args.everywhere
    while True:
        implied = _implied_by_global(fields) if everywhere else []
        given = fields | {decision.field: decision.value for decision in implied}
        try:
            recorded = record_feedback(
                wiki,
                args.rule,
                given,
                topic=args.topic,
                draft=draft,
                dry_run=args.dry_run,
                project=project,
            )
        except Undecided as undecided:
            answers = _ask_missing_fields(undecided)
            everywhere = everywhere or answers.get("scope", "").lower() == "global"
            fields |= answers
        else:
            return recorded._replace(decisions=[*implied, *recorded.decisions])


def _implied_by_global(fields: dict[str, Any]) -> list[Decision]:
    """Return what --global decides, but for the fields that have a flag of their own."""
    return [decision for decision in _GLOBAL_DECISIONS if decision.field not in fields]


def _ask_missing_fields(undecided: Undecided) -> dict[str, str]:
    """Ask a person for the fields; tell a script which flags to add."""
    about = {name: _FIELDS.get(name, _PROMOTE_QUESTION) for name in undecided.fields}
    if not can_ask():
        hints = [undecided.hint, *(f"{_flag(name)}: {text}" for name, text in about.items())]
        if "scope" in about:
            hints += _scope_hints()
        raise UsageError(undecided.message, "\n  ".join(hints))
    types = PageTypes({})  # a wiki cannot replace this type
    return {name: ask_field(types, "feedback", name, text) for name, text in about.items()}


def _scope_hints() -> Iterator[str]:
    """Yield the ways to give a rule its scope."""
    yield "For a rule that holds in every session, add --global."
    root = checkout_root(Path.cwd())
    if root and not is_wiki(root):
        create = shlex.join(["lore", "new", "project", root.name.lstrip("-"), "--dir", str(root)])
        yield f"For this repository alone, if it has no project yet, first run: {create}"
    else:
        yield "For one project, run this in its folder, or add --scope project:SLUG."


def _decision_line(decision: Decision) -> str:
    value = decision.value
    if isinstance(value, list):
        value = ", ".join(value)
    elif isinstance(value, bool):
        value = str(value).lower()
    return f"  {decision.field}: {value} ({decision.why})"


def _feedback_lines(recorded: Recorded, args: Namespace) -> Lines:
    if args.dry_run:
        yield f"Would write {recorded.path}"
    else:
        yield f"{'Wrote' if recorded.created else 'Updated'} {recorded.path}"
    yield from map(_decision_line, recorded.decisions)
    for other in recorded.related:
        yield other.sentence
        retire = ["lore", "feedback", "--topic", stem(other.path), "--status", "archived"]
        yield f"  To retire that one: {shlex.join(retire)}"
    if recorded.revived:
        yield f"It was archived, and {'would be' if args.dry_run else 'is'} active again."
    if args.rule and not recorded.created and recorded.summary != args.rule:
        how = "--memory-summary and --global-summary reword it."
        yield f'It still reads "{recorded.summary}"; {how}'


@command("Find", JSON)
def rules_command(args: Namespace) -> int:
    """List the rules, and where each is live."""
    wiki = find_wiki(args.wiki)
    report = project_rules(wiki)
    rules = list_rules(wiki, report, where_live(wiki, report))
    print_result(args, {"rules": rules}, _rules_lines(rules))
    return 0


def _rules_lines(rules: list[ListedRule]) -> Lines:
    if not rules:
        yield 'There are no rules. `lore feedback "RULE"` records one.'
    for rule in rules:
        about = rule.scope if rule.status == "active" else rule.status
        yield f"{rule.path} ({about})"
        if rule.summary:
            yield f"  {rule.summary}"
        yield from (f"  live in {file}" for file in rule.live)
        if not rule.live:
            yield "  not live on this machine"
        yield from (f"  denies {', '.join(rule.deny)} in {file}" for file in rule.enforced)
        yield from (f"  {note}" for note in rule.notes)


@command(
    "Keep",
    one_of(
        *(
            argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=about)
            for mode, about in _SYNC_MODES.items()
        )
    ),
    argument(
        "--project-id", default="", metavar="ID", help="one memory only: a slug, or =-its-folder"
    ),
    argument("--claude-home", metavar="DIR", help="instead of $CLAUDE_CONFIG_DIR or ~/.claude"),
    switch("--strict", help="exit 1 on a warning too"),
    DRY_RUN,
    JSON,
    usage_exit=64,
)
def feedback_sync_command(args: Namespace) -> int:
    """Project the wiki's rules into CLAUDE.md and each project's MEMORY.md.

    Exits 1 on drift, an invalid page or a file that cannot be written; 2 when rules are over the
    cap or a size limit; 3 on CONFLICT_MANUAL_EDIT; 64 on misuse. The highest wins.
    """
    wiki = find_wiki(args.wiki)
    destinations = named_destinations(args.project_id, args.claude_home)
    drafts: list[Draft] = []
    if args.mode == "bootstrap":
        drafts = bootstrap(wiki, destinations, dry_run=args.dry_run)
        report = ProjectionReport([], [])
    elif args.mode == "import":
        drafts, report = import_edits(wiki, destinations, dry_run=args.dry_run)
    else:
        write = args.mode in ("write", "discard") and not args.dry_run
        report = project_rules(
            wiki, write=write, destinations=destinations, discard=args.mode == "discard"
        )
    lines = [*_projection_lines(report), *_draft_lines(drafts, args)]
    print_result(args, json_data(report) | {"drafts": drafts}, lines)
    return _exit_code(report, strict=args.strict)


def _exit_code(report: ProjectionReport, *, strict: bool) -> int:
    if report.conflicts:
        return 3
    if report.skipped_as("over-cap", "over-limit"):
        return 2
    failed = report.skipped_as("invalid") or any(target.error for target in report.targets)
    if report.drifted or failed:
        return 1
    warned = report.skipped_as("private", "gate", "no-project")
    noted = any(target.notes for target in report.targets)
    return 1 if strict and (warned or noted) else 0


def _projection_lines(report: ProjectionReport) -> Lines:
    for target in report.targets:
        yield from _target_lines(target)
    for item in report.skipped:
        yield from _skipped_lines(item, indent="")
    if report.conflicts:
        yield REMEDY
    elif report.drifted and not any(target.error for target in report.targets):
        yield "`lore feedback-sync --write` makes these changes."


def _target_lines(target: TargetReport) -> Lines:
    if target.error:
        yield f"{target.path}: {target.error}"
    else:
        yield f"{target.path}: {_target_state(target)}, {count(len(target.live), 'rule')}"
    for change in target.drift:
        yield f"  {change.action} {change.rule or 'the order and markers of the blocks'}"
    for conflict in target.conflicts:
        yield f"  line {conflict.line}: {conflict.message}"
        yield "\n".join(f"    {line}" for line in conflict.diff.splitlines())
    for item in target.skipped:
        yield from _skipped_lines(item, indent="  ")
    for note in target.notes:
        yield f"  {note}"


def _target_state(target: TargetReport) -> str:
    if target.conflicts:
        return "in conflict"
    if target.written:
        return "written"
    return "out of date" if target.drift else "up to date"


def _skipped_lines(item: Skipped, indent: str) -> Lines:
    kept = " Any block that it already has stays." if item.kind == "invalid" else ""
    yield f"{indent}Not projected: `{item.rule}`. {item.reason}{kept}"
    for line in item.hint.splitlines():
        yield f"{indent}  {line}"


def _draft_lines(drafts: list[Draft], args: Namespace) -> Lines:
    for draft in drafts:
        yield f"{draft.origin}: {draft.summary}"
        yield f"  {_DRAFT_STATUS[draft.status]} {draft.path}"
    if args.dry_run and drafts:
        yield "Nothing was written."
    elif any(draft.status != "duplicate" for draft in drafts):
        yield "Accept a draft with `lore feedback --draft PATH`, or delete it."
    if args.mode == "bootstrap" and drafts:
        yield "Once a rule has its page, delete the hand-written line."
    elif args.mode == "bootstrap":
        yield "There are no hand-written rules."
