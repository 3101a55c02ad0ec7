"""The command that says what is wrong: `lint`. It is run often, so it loads nothing that writes.

The model's code is heavy, so only `--deep` imports it.
"""

from argparse import Namespace

from loregate.cli.arguments import wiki_path
from loregate.cli.command import JSON, argument, command, switch
from loregate.cli.output import Lines, finding_lines, finding_totals, print_result, progress
from loregate.gate.check import Finding, errors
from loregate.gate.lint import lint
from vault.errors import UsageError
from vault.snapshot import commit_id
from vault.wiki import Wiki, find_wiki


@command(
    "Keep",
    argument("paths", nargs="*", metavar="PATH", help="only these files or folders"),
    argument(
        "--since", metavar="REV", help="find links broken and sources changed since this commit"
    ),
    switch("--deep", help="also have the model look for contradictions and gaps"),
    JSON,
)
def lint_command(args: Namespace) -> int:
    """Check the working tree, and report everything that is wrong.

    It runs the commit hooks' checks on every file, and adds advice that never blocks a commit.
    It exits with 1 if it finds an error.
    """
    wiki = find_wiki(args.wiki)
    if args.since and not commit_id(wiki, args.since):
        raise UsageError(f"`{args.since}` is not a commit.", "`git log --oneline` lists them.")
    prefixes = tuple(_path_prefix(wiki, typed) for typed in args.paths) or ("",)
    findings = lint(wiki, args.since or "HEAD")
    findings = [finding for finding in findings if f"{finding.path}/".startswith(prefixes)]
    if args.deep:
        from loregate.synthesis.deep_lint import deep_findings

        with progress("Reading") as report:
            findings += deep_findings(wiki, prefixes, report)
    print_result(args, {"findings": findings}, _lint_lines(findings))
    return 1 if errors(findings) else 0


def _path_prefix(wiki: Wiki, typed: str) -> str:
    """Return what `PATH/` starts with for every file at or under the typed path."""
    path = wiki_path(wiki, typed)
    if not (wiki.root / path).exists():
        raise UsageError(f"{typed} does not exist.", "Name a file or a folder in the wiki.")
    return "" if path == "." else f"{path}/"


def _lint_lines(findings: list[Finding]) -> Lines:
    yield from finding_lines(findings)
    yield finding_totals(findings)
