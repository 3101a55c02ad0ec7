"""Make the mechanical fixes, and propose the others.

Fixed at once: front matter that only lacks quotes, alias bars in tables, a link with one obvious
target, and a stale catalogue. What guesses at meaning or deletes waits in `lore review`.
It exits with 1 if errors remain. Nothing is committed.
"""

import argparse

from loregate.cli.arguments import add_dry_run, add_json, open_wiki
from loregate.cli.output import print_findings, print_json, progress, say, summary, warn
from loregate.gate.check import errors
from loregate.upkeep.repair import MAX_PROPOSALS, Repairs, repair
from vault.wiki import Wiki

GROUP = "Keep"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--deep", action="store_true", help="also have the model propose pages, links and notices"
    )
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    repairs = (_deeply if args.deep else repair)(open_wiki(args), dry_run=args.dry_run)
    if args.json:
        print_json(repairs)
    else:
        _print(repairs, args.dry_run)
    return 1 if errors(repairs.findings) else 0


def _deeply(wiki: Wiki, *, dry_run: bool) -> Repairs:
    from loregate.synthesis.deep_repair import deep_repair
    from loregate.synthesis.models.asking import open_model

    open_model(wiki)  # with no model, refuse before anything is changed
    repairs = repair(wiki, dry_run=dry_run)
    with progress("Reading") as report:
        deep = deep_repair(wiki, dry_run=dry_run, progress=report)
    for finding in deep.undone:
        warn(str(finding))
    repairs.proposed.extend(deep.proposed)
    repairs.findings.extend(deep.undone)
    return repairs


def _print(repairs: Repairs, dry_run: bool) -> None:
    fixed, proposed = ("Would fix", "Would propose") if dry_run else ("Fixed", "Proposed")
    for verb, fixes in ((fixed, repairs.fixed), (proposed, repairs.proposed)):
        for fix in fixes:
            say(f"{verb} {fix.path}: {fix.what}")
    if len(repairs.proposed) >= MAX_PROPOSALS:
        say(f"One run proposes at most {MAX_PROPOSALS} changes. Run it again for more.")
    if repairs.held:
        say("Not fixed, since these must be mended at the same time:")
        print_findings(repairs.held)
    if not (repairs.fixed or repairs.proposed or repairs.held):
        say("Nothing to repair.")
    if repairs.findings:
        say(f"`lore lint` {'now' if dry_run else 'still'} finds {summary(repairs.findings)}")
