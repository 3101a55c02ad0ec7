"""Upgrade this wiki's code and schema.

Without --apply it only shows what would change. Your pages, SCHEMA.md and settings are never
changed, and nothing is committed. If the schema version rises, MIGRATION-v<N>.md lists what each
page now lacks.
"""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from loregate.cli.arguments import add_json, open_wiki
from loregate.cli.output import count, print_json, say, warn
from vault.errors import LoreError
from vault.machine import CODE_ROOT, known_wikis
from vault.wiki import Wiki

if TYPE_CHECKING:
    from loregate.scaffold.upgrade import Plan

GROUP = "Set up"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--apply", action="store_true", help="make the changes")
    mode.add_argument("--dry-run", action="store_true", help="only show them, as without --apply")
    add("--from", dest="source", metavar="SOURCE", help="a Loregate checkout, git URL or wheel")
    add("--ref", help="the tag, branch or commit of SOURCE to use")
    add("--force", action="store_true", help="replace edits to .lore/, keeping a copy of them")
    add_json(parser)
    # `guard` and `copied` are copier's migrations; `finish` is how old code hands over to new.
    add("--step", choices=("guard", "copied", "finish"), help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    from loregate.scaffold import upgrade
    from loregate.scaffold import upgrade as applying
    from loregate.scaffold.source import fetched

    wiki = open_wiki(args)
    if args.step:
        return _run_step(wiki, args.step, args.source)
    with fetched(args.source or _recorded_source(wiki), args.ref) as source:
        plan = upgrade.plan_upgrade(wiki, source)
    if args.apply:
        upgrade.refuse_edits([] if args.force else plan.edited_code)
        _mention_copies(plan, applying.apply_upgrade(wiki, plan))
        applying.finish_with_new_code(wiki)
    if args.json:
        print_json({"applied": args.apply, "source": source.address, **plan.summary()})
    else:
        say(_describe(wiki, plan, source.address, args.apply))
    return 0


def _recorded_source(wiki: Wiki) -> str:
    """A folder that we merely stand in must not choose the code that is fetched and run."""
    from loregate.scaffold.source import upgrade_address

    if wiki.root not in known_wikis() and CODE_ROOT.resolve() != wiki.root / ".lore":
        hint = "If you trust it, run its own `.lore/lore upgrade`; or name a source with --from."
        raise LoreError(f"{wiki.root} was not created or installed on this machine.", hint)
    return upgrade_address(wiki.root)


def _run_step(wiki: Wiki, step: str, address: str) -> int:
    from loregate.agents.install import refresh_skills
    from loregate.gate.git_hooks import refresh
    from loregate.scaffold import upgrade
    from loregate.scaffold import upgrade as applying
    from loregate.scaffold.migration import migrate
    from loregate.scaffold.source import fetched

    if step == "guard":
        upgrade.refuse_edits(upgrade.edited_code(wiki.root))
        return 0
    if step == "copied":
        with fetched(address) as source:
            plan = upgrade.plan_upgrade(wiki, source, by_copier=True)
        _mention_copies(plan, applying.apply_upgrade(wiki, plan))
    applying.remove_emptied_folders(wiki.root)
    for line in refresh_skills(wiki):
        warn(line)
    if checklist := migrate(wiki):
        say(f"The schema version rose. {checklist} lists what each page now lacks.")
    refresh(wiki)
    return 0


def _mention_copies(plan: "Plan", copies: Path | None) -> None:
    if plan.edited_code:
        warn(f"Your edits to the code were replaced. A copy is in {copies}.")
    for path in plan.unmerged:
        hint = f"Take what you need from the new version, {copies}/{path}."
        warn(f"{path} was left as it is: your edits are in the way of this release's.", hint)


def _describe(wiki: Wiki, plan: "Plan", address: str, applied: bool) -> str:
    if not plan.paths and not plan.unmerged:
        return f"Already up to date with {address}."
    lines = [f"{'Upgraded' if applied else 'Would upgrade'} from {address}:"]
    if plan.changed_code:
        lines.append(f"  replace   {count(len(plan.changed_code), 'file')} in .lore/")
    lines += [f"  update    {path}" for path in plan.updated]
    lines += [f"  create    {path}" for path in plan.created]
    if plan.checklist:
        versions = f"schema version {plan.old_schema} to {plan.new_schema}"
        lines.append(f"  create    {plan.checklist}, the checklist for {versions}")
    if applied:
        git = "git" if Path.cwd() == wiki.root else f"git -C {shlex.quote(str(wiki.root))}"
        commit = f'{git} add {shlex.join(plan.paths)} && {git} commit -m "Upgrade Loregate"'
        return "\n".join([*lines, "Look it over, then commit it:", f"  {commit}"])
    lines += [f"  edited    {path} (needs --force)" for path in plan.edited_code]
    lines += [f"  keep      {path} (your edits conflict)" for path in plan.unmerged]
    return "\n".join([*lines, "Nothing was changed. Add --apply to upgrade."])
