"""Turn a folder of notes into a wiki, in place.

It reads Obsidian, Foam, Hypomnema and KIOKU vaults, llmwiki-marimo workspaces, OKF bundles and
plain Markdown, with or without git. No page is changed, and your history and git hooks are kept.
Your agent's files are not touched until you run `lore install`.
"""

import argparse
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from loregate.cli.arguments import add_dry_run, add_json, add_template_options, real_path
from loregate.cli.output import count, print_json, say

if TYPE_CHECKING:
    from loregate.scaffold.adopt.plan import Plan

GROUP = "Set up"

_SHOWN = 8


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the folder that holds the notes")
    add_template_options(parser)
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from loregate.gate.git_hooks import arm
    from loregate.scaffold.adopt.run import adopt

    root = real_path(args.folder)
    given = {"name": args.name, "language": args.language, "workflow": not args.no_workflow}
    answers = {key: value for key, value in given.items() if value is not None}
    plan = adopt(root, answers, arm, source=args.source, ref=args.ref, dry_run=args.dry_run)
    if args.json:
        print_json({"applied": not args.dry_run, **_summary(plan)})
        return 0
    verb = "Would adopt" if args.dry_run else "Adopted"
    say(f"{verb} {root}, {plan.format.title} with {count(plan.pages, 'page')}:")
    say("\n".join(f"  {action:<10}{what}" for action, what in _steps(plan)))
    if plan.notes:
        say("\nTo decide:\n" + "\n".join(f"  - {note}" for note in plan.notes))
    say(f"\n{_verdict(plan)}")
    say("Nothing was changed." if args.dry_run else _next_steps(root, plan))
    return 0


def _summary(plan: "Plan") -> dict[str, object]:
    created = sorted({".lore/" if path.startswith(".lore/") else path for path in plan.created})
    brief = {"format": plan.format.name, "created": created, "extended": list(plan.extended)}
    return plan._asdict() | brief | {"imported": len(plan.imported)}


def _steps(plan: "Plan") -> Iterator[tuple[str, str]]:
    if plan.imported:
        yield "commit", f"{count(len(plan.imported), 'file')} as they are, to start the history"
    tops = {"".join(path.partition("/")[:2]) for path in plan.created}
    yield "create", " ".join(sorted(tops, key=str.lower))
    if plan.extended:
        yield "add to", f"{' '.join(plan.extended)} (your lines stay)"
    if kept := [path for path in plan.kept if "/" not in path]:
        yield "keep", " ".join(kept)
    yield from (("move", f"{old} back to {new}") for old, new in plan.moved.items())
    if plan.retired_hook:
        yield "retire", "Hypomnema's git hook, as .git/hooks/pre-commit.hypomnema"
    for table, values in plan.settings.items():
        for key, value in (pair for pair in values.items() if pair[1]):
            yield "set", f"[{table}] {key} = {_few([value] if isinstance(value, str) else value)}"
    yield from (("leave out", f"{path}, which {why}") for path, why in plan.held.items())
    secrets = (each for each in plan.findings if each.rule == "secret")
    for path in sorted({each.path for each in secrets} - plan.held.keys()):
        yield "warn", f"{path} holds a secret, and git has the file already"


def _few(words: Iterable[str]) -> str:
    words = list(words)
    more = f" and {len(words) - _SHOWN:,} more" if len(words) > _SHOWN else ""
    return ", ".join(words[:_SHOWN]) + more


def _verdict(plan: "Plan") -> str:
    from loregate.scaffold.adopt.checklist import CHECKLIST

    severities = [finding.severity for finding in plan.findings]
    tally = " and ".join(count(severities.count(word), word) for word in ("error", "warning"))
    listed = f" What is left to do goes in {CHECKLIST}." if CHECKLIST in plan.created else ""
    return f"The checks find {tally}.{listed}"


def _next_steps(root: Path, plan: "Plan") -> str:
    is_hypomnema = plan.format.name == "hypomnema"
    install = "take over from Hypomnema" if is_hypomnema else "connect your agent"
    steps = {"install": install, "search WORDS": "find a page"}
    if plan.findings:
        steps["repair --dry-run"] = "see what can be mended mechanically"
    lines = "".join(f"\n  .lore/lore {command:<20}# {why}" for command, why in steps.items())
    return f"Every commit there is now checked. Next:\n\n  cd {shlex.quote(str(root))}{lines}"
