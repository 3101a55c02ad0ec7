"""Record a correction as a rule for your agent.

  lore feedback "Run the tests before saying done" --reason "A build broke" \\
      --global --sensitivity public --priority 4

A new rule needs its reason, scope, tier, targets, sensitivity and priority: give them as flags,
or answer at the terminal. An existing --topic gets one more dated entry, and any field you give.
"""

import argparse
import shlex
import sys
from typing import Any

from loregate.cli.arguments import add_dry_run, add_json, open_wiki, wiki_path
from loregate.cli.asking import ask_field
from loregate.cli.output import print_json, say, warn, warn_of
from loregate.rules.feedback import Recorded, Undecided, record_feedback
from loregate.rules.projection import project_rules
from loregate.rules.rule import GLOBAL, slug_of
from vault.errors import UsageError
from vault.machine import installed_wiki
from vault.pages.types import PageTypes
from vault.wiki import Wiki

GROUP = "Write"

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
_PROMOTE = "may it reach CLAUDE.md, and so every session? yes or no"
_SHORTCUT = "For a rule that holds in every session, --global stands for scope, tier and targets."
_GLOBAL = {"scope": "global", "tier": "L1", "targets": GLOBAL, "promote_to_global": True}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rule", nargs="?", default="", metavar="RULE", help="the rule, in one line")
    add("--topic", default="", help="the page's name (default: from the rule's first words)")
    add("--draft", metavar="PATH", help="accept this draft from review/feedback/")
    add(
        "--global",
        dest="everywhere",
        action="store_true",
        help="short for --scope global --tier L1 --targets claude-learned --promote",
    )
    add(
        "--promote",
        "--promote-to-global",
        dest="promote_to_global",
        action=argparse.BooleanOptionalAction,
        help="whether it may reach CLAUDE.md",
    )
    for name, about in _FIELDS.items():
        add(_flag(name), help=about)
    add("--deny", action="append", metavar="PATTERN", help="a permission for the client to refuse")
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    recorded = _record(wiki, args)
    projected = not args.dry_run and installed_wiki() == wiki.root
    if projected:
        refusal = recorded.outcome.not_committed or ""  # it names a conflict too, with its remedy
        for notice in project_rules(wiki, write=True).notices():
            if notice.rpartition(": ")[2] not in refusal:
                warn(notice)
    warn_of(recorded.outcome)
    if recorded.status != "active" and not args.status:
        revive = ["lore", "feedback", "--topic", slug_of(recorded.path), "--status", "active"]
        cause = f"{recorded.path} is {recorded.status}, so your agent does not get it."
        warn(cause, f"To bring it back: {shlex.join(revive)}")
    if args.json:
        print_json({"path": recorded.path, "created": recorded.created, "projected": projected})
    else:
        _show(recorded, args, projected)
    return 0


def _record(wiki: Wiki, args: argparse.Namespace) -> Recorded:
    """Questions come between attempts, so that nobody waits on the wiki's lock for an answer."""
    typed = {name: getattr(args, name) for name in (*_FIELDS, "promote_to_global", "deny")}
    fields: dict[str, Any] = dict(_GLOBAL) if args.everywhere else {}
    fields |= {name: value for name, value in typed.items() if value is not None}
    draft = wiki_path(wiki, args.draft) if args.draft else ""
    while True:
        try:
            return record_feedback(
                wiki, args.rule, fields, topic=args.topic, draft=draft, dry_run=args.dry_run
            )
        except Undecided as undecided:
            fields |= _ask(undecided)


def _ask(undecided: Undecided) -> dict[str, str]:
    about = {name: _FIELDS.get(name, _PROMOTE) for name in undecided.fields}
    lines = [f"{_flag(name)}: {text}" for name, text in about.items()]
    lines += [_SHORTCUT] * ("scope" in about)
    if not sys.stdin.isatty():
        raise UsageError(undecided.message, "\n  ".join([undecided.hint, *lines]))
    types = PageTypes({})  # a wiki cannot replace this type
    return {name: ask_field(types, "feedback", name, text) for name, text in about.items()}


def _show(recorded: Recorded, args: argparse.Namespace, projected: bool) -> None:
    verb = "Would write" if args.dry_run else "Wrote" if recorded.created else "Updated"
    say(f"{verb} {recorded.path}")
    if recorded.revived:
        say(f"It was archived, and {'would be' if args.dry_run else 'is'} active again.")
    if args.rule and not recorded.created and recorded.summary != args.rule:
        say(
            f'It still reads "{recorded.summary}"; --memory-summary and --global-summary reword it.'
        )
    if not projected and not args.dry_run:
        say("`lore feedback-sync --write` gives it to your agent; after `lore install`, hooks do.")


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")
