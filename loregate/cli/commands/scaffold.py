"""The commands that make, upgrade and export a wiki: `init`, `adopt`, `upgrade` and `export`."""

import json
import os
import shlex
import subprocess
import sys
from argparse import SUPPRESS, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loregate.cli.asking import can_ask
from loregate.cli.command import DRY_RUN, JSON, argument, command, one_of, switch
from loregate.cli.output import Lines, Warn, print_lines, print_result, say, warn
from loregate.gate.git_hooks import arm
from loregate.scaffold import create, upgrade
from loregate.scaffold.adopt.checklist import CHECKLIST
from loregate.scaffold.adopt.plan import AdoptionPlan
from loregate.scaffold.adopt.run import adopt
from loregate.scaffold.export.bundle import export_okf
from loregate.scaffold.template import fetched
from vault.display import count, json_data
from vault.layout import LAUNCHER
from vault.text import few
from vault.wiki import Wiki, find_wiki

_MOST_VALUES_SHOWN = 8
_ANSWER_ARGUMENTS = (
    argument("--name", help="what the wiki is called (default: the folder's name)"),
    argument("--language", help="the language of most pages (default: en)"),
    switch("--no-workflow", help="leave out the GitHub Actions workflow"),
)
_SOURCE_ARGUMENTS = (
    argument(
        "--from", dest="source", metavar="SOURCE", help="a Loregate checkout, git URL or wheel"
    ),
    argument("--ref", help="the tag, branch or commit of SOURCE to use"),
)


@command(
    "Set up",
    argument("folder", metavar="DIR", help="where the wiki goes"),
    *_ANSWER_ARGUMENTS,
    *_SOURCE_ARGUMENTS,
    argument("--remote", metavar="URL", help="a git remote to sync with (default: none)"),
    switch("--install", help="then connect your agent, as `lore install` does"),
    switch("--defaults", help="ask nothing, even on a terminal"),
    # Copier's task: the files are written already, from these answers.
    argument("--copied", type=json.loads, help=SUPPRESS),
)
def init_command(args: Namespace) -> int:
    """Create a wiki in a new or empty folder.

    The result is a git repository with its first commit made and its commit checks armed. Your
    agent's files are not touched until you run `lore install`.
    """
    root = _real_path(args.folder)
    added, remote = _write_files(root, args)
    failure = create.finish_wiki(root, added, remote)
    say(f"Created a wiki in {root}. Every commit there is checked.")
    sys.stdout.flush()
    if added.kept:
        kept = ", ".join(added.kept)
        warn(f"These were there already, and are neither changed nor committed: {kept}")
    if failure:
        warn(failure.message, failure.hint)
    if args.copied and (obstacle := create.update_obstacle(root)):
        warn(obstacle.message, obstacle.hint)
    exit_code = 0  # even without a commit: after a failed task, copier would delete the wiki
    if args.install:
        exit_code = subprocess.call([str(root / LAUNCHER), "install", f"--wiki={root}"])
    print_lines(_first_steps(root, is_installed=args.install))
    return exit_code


def _write_files(root: Path, args: Namespace) -> tuple[create.AddedFiles, str]:
    """Write a new wiki's files, unless copier has. Return them, and the remote to sync with."""
    if args.copied:
        release, _ = create.new_release(root, args.copied, source=args.source)
        return create.claim_copied(root, release), args.remote
    create.require_empty(root)
    answers = _template_answers(args, "name", "language", "remote")
    ask = can_ask() and not args.defaults
    release, remote = create.new_release(root, answers, source=args.source, ref=args.ref, ask=ask)
    return create.fill(root, release), remote


def _first_steps(root: Path, *, is_installed: bool) -> Lines:
    yield "\nNext:"
    yield f"  cd {shlex.quote(str(root))}"
    if not is_installed:
        yield "  .lore/lore install                      # connect your agent"
    yield '  .lore/lore new concept "First idea"     # write a page'
    yield "  .lore/lore sync                         # commit it, and push if there is a remote"
    yield "  .lore/lore --help                       # see the rest"


@command(
    "Set up",
    argument("folder", metavar="DIR", help="the folder that holds the notes"),
    *_ANSWER_ARGUMENTS,
    *_SOURCE_ARGUMENTS,
    DRY_RUN,
    JSON,
)
def adopt_command(args: Namespace) -> int:
    """Turn a folder of notes into a wiki, in place.

    It reads Obsidian, Foam, Hypomnema and KIOKU vaults, llmwiki-marimo workspaces, OKF bundles and
    plain Markdown, with or without git. No page is changed, and your history and git hooks are
    kept. Your agent's files are not touched until you run `lore install`.
    """
    root = _real_path(args.folder)
    answers = _template_answers(args, "name", "language")
    plan = adopt(root, answers, arm, source=args.source, ref=args.ref, dry_run=args.dry_run)
    value = {"applied": not args.dry_run, **_adoption_json(plan)}
    print_result(args, value, _adoption_lines(root, plan, dry_run=args.dry_run))
    return 0


def _adoption_json(plan: AdoptionPlan) -> dict[str, object]:
    """Return the plan without the files' contents, and with all of `.lore/` as one entry."""
    created = {".lore/" if path.startswith(".lore/") else path for path in plan.created}
    return plan._asdict() | {
        "format": plan.format.name,
        "created": sorted(created),
        "extended": list(plan.extended),
        "imported": len(plan.imported),
    }


def _adoption_lines(root: Path, plan: AdoptionPlan, *, dry_run: bool) -> Lines:
    verb = "Would adopt" if dry_run else "Adopted"
    yield f"{verb} {root}, {plan.format.title} with {count(plan.pages, 'page')}:"
    for action, what in _adoption_steps(plan):
        yield f"  {action:<10}{what}"
    if plan.notes:
        yield "\nTo decide:"
    for note in plan.notes:
        yield f"  - {note}"
    severities = [finding.severity for finding in plan.findings]
    totals = " and ".join(count(severities.count(word), word) for word in ("error", "warning"))
    listed = f" What is left to do goes in {CHECKLIST}." if CHECKLIST in plan.created else ""
    yield f"\nThe checks find {totals}.{listed}"
    if dry_run:
        yield "Nothing was changed."
    else:
        yield from _steps_after_adoption(root, plan)


def _adoption_steps(plan: AdoptionPlan) -> Iterator[tuple[str, str]]:
    """Yield each step of the plan as a verb and its object."""
    if plan.imported:
        yield "commit", f"{count(len(plan.imported), 'file')} as they are, to start the history"
    top_level = {"".join(path.partition("/")[:2]) for path in plan.created}
    yield "create", " ".join(sorted(top_level, key=str.lower))
    if plan.extended:
        yield "add to", f"{' '.join(plan.extended)} (your lines stay)"
    if kept := [path for path in plan.kept if "/" not in path]:
        yield "keep", " ".join(kept)
    yield from (("move", f"{old} back to {new}") for old, new in plan.moved.items())
    if plan.retired_hook:
        yield "retire", "Hypomnema's git hook, as .git/hooks/pre-commit.hypomnema"
    for table, values in plan.settings.items():
        for key, value in values.items():
            if value or value is False:
                yield "set", f"[{table}] {key} = {_setting_text(value)}"
    for path, why in plan.held.items():
        yield "leave out", f"{path}, which {why}"
    with_secrets = {finding.path for finding in plan.findings if finding.rule == "secret"}
    for path in sorted(with_secrets - plan.held.keys()):
        yield "warn", f"{path} holds a secret, and git has the file already"


def _setting_text(value: Any) -> str:
    """Return a setting's text, or the first few entries of its list."""
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else few(list(value), _MOST_VALUES_SHOWN)


def _steps_after_adoption(root: Path, plan: AdoptionPlan) -> Lines:
    steps = {"install": "connect your agent", "search WORDS": "find a page"}
    if plan.format.name == "hypomnema":
        steps["install"] = "take over from Hypomnema"
    if plan.offers_repair:
        steps["repair --dry-run"] = "see what can be mended mechanically"
    yield "Every commit there is now checked. Next:\n"
    yield f"  cd {shlex.quote(str(root))}"
    for words, why in steps.items():
        yield f"  .lore/lore {words:<20}# {why}"


@command(
    "Set up",
    one_of(
        switch("--apply", help="make the changes"),
        switch("--dry-run", help="only show them, as without --apply"),
    ),
    *_SOURCE_ARGUMENTS,
    switch("--force", help="replace edits to .lore/, keeping a copy of them"),
    JSON,
    # `guard` and `copied` are copier's migrations; `finish` is how old code hands over to new.
    argument("--step", choices=("guard", "copied", "finish"), help=SUPPRESS),
)
def upgrade_command(args: Namespace) -> int:
    """Upgrade this wiki's code and schema.

    Without --apply it only shows what would change. Your pages, SCHEMA.md and settings are never
    changed, and nothing is committed. If the schema version rises, MIGRATION-v<N>.md lists what
    each page now lacks.
    """
    wiki = find_wiki(args.wiki)
    if args.step:
        upgrade.run_step(wiki, args.step, args.source, say, warn)
        return 0
    with fetched(args.source or upgrade.trusted_address(wiki), args.ref) as source:
        plan = upgrade.plan_upgrade(wiki, source)
    if args.apply:
        if not args.force:
            upgrade.refuse_edits(plan.edited_code)
        upgrade.apply_upgrade(wiki, plan, warn)
        upgrade.finish_with_new_code(wiki)
    value = {"applied": args.apply, "source": source.address, **plan.summary()}
    print_result(args, value, _upgrade_lines(wiki, plan, source.address, applied=args.apply))
    return 0


def _upgrade_lines(wiki: Wiki, plan: upgrade.UpgradePlan, address: str, *, applied: bool) -> Lines:
    if not plan.paths and not plan.unmerged:
        yield f"Already up to date with {address}."
        return
    yield f"{'Upgraded' if applied else 'Would upgrade'} from {address}:"
    if plan.changed_code:
        yield f"  replace   {count(len(plan.changed_code), 'file')} in .lore/"
    yield from (f"  update    {path}" for path in plan.updated)
    yield from (f"  create    {path}" for path in plan.created)
    if plan.checklist:
        versions = f"schema version {plan.old_schema} to {plan.new_schema}"
        yield f"  create    {plan.checklist}, the checklist for {versions}"
    if applied:
        git = "git" if Path.cwd() == wiki.root else f"git -C {shlex.quote(str(wiki.root))}"
        yield "Look it over, then commit it:"
        yield f'  {git} add {shlex.join(plan.paths)} && {git} commit -m "Upgrade Loregate"'
    else:
        yield from (f"  edited    {path} (needs --force)" for path in plan.edited_code)
        yield from (f"  keep      {path} (your edits conflict)" for path in plan.unmerged)
        yield "Nothing was changed. Add --apply to upgrade."


@command(
    "Keep",
    argument("--okf", required=True, metavar="DIR", help="a new or empty folder outside the wiki"),
    DRY_RUN,
    JSON,
)
def export_command(args: Namespace) -> int:
    """Write the wiki as an Open Knowledge Format bundle.

    Links become standard Markdown, and citations become `sources`. Ignored and machine-scoped pages
    stay behind. So does a file that holds a secret or cannot be read, and then the exit code is 1.
    """
    folder = _real_path(args.okf)
    done = export_okf(find_wiki(args.wiki), folder, dry_run=args.dry_run)
    what = f"{count(len(done.pages), 'page')} and {count(len(done.files), 'other file')}"
    lines = [f"{'Would export' if args.dry_run else 'Exported'} {what} to {folder}."]
    for old, new in done.renamed.items():
        lines.append(f"  {old} is {new} there, as OKF reserves its name")
    if done.private:
        lines.append(f"  {count(len(done.private), 'private or machine-scoped page')} left out")
    warnings = [Warn(f"{path} is left out: {why}") for path, why in done.faulty.items()]
    value = {"applied": not args.dry_run, "folder": folder, **json_data(done)}
    print_result(args, value, [*lines, *warnings])
    return 1 if done.faulty else 0


def _template_answers(args: Namespace, *names: str) -> dict[str, Any]:
    """Return the answers to the template's questions that were given as flags."""
    answers = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    answers["workflow"] = not args.no_workflow
    return answers


def _real_path(typed: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(typed)))
