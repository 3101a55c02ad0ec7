"""Check the working tree, and report everything that is wrong.

It runs the commit hooks' checks on every file, and adds advice that never blocks a commit.
It exits with 1 if it finds an error.
"""

import argparse

from loregate.cli.arguments import add_json, open_wiki, wiki_path
from loregate.cli.output import print_findings, print_json, progress, say, summary
from loregate.gate.check import errors
from loregate.gate.lint import lint
from vault.errors import UsageError
from vault.snapshot import commit_id
from vault.wiki import Wiki

GROUP = "Keep"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")
    parser.add_argument(
        "--since", metavar="REV", help="find links broken and sources changed since this commit"
    )
    parser.add_argument(
        "--deep", action="store_true", help="also have the model look for contradictions and gaps"
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    if args.since and not commit_id(wiki, args.since):
        raise UsageError(f"`{args.since}` is not a commit.", "`git log --oneline` lists them.")
    prefixes = tuple(_prefix(wiki, typed) for typed in args.paths) or ("",)
    findings = lint(wiki, args.since or "HEAD")
    findings = [finding for finding in findings if f"{finding.path}/".startswith(prefixes)]
    if args.deep:
        from loregate.synthesis.deep_lint import deep_findings

        with progress("Reading") as report:
            findings += deep_findings(wiki, prefixes, report)
    if args.json:
        print_json({"findings": findings})
    else:
        print_findings(findings)
        say(summary(findings))
    return 1 if errors(findings) else 0


def _prefix(wiki: Wiki, typed: str) -> str:
    path = wiki_path(wiki, typed)
    if not (wiki.root / path).exists():
        raise UsageError(f"{typed} does not exist.", "Name a file or a folder in the wiki.")
    return "" if path == "." else f"{path}/"
