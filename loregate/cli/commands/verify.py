"""The command that lists and records re-checks of pages: `verify`."""

from argparse import Namespace

from loregate.cli.arguments import positive, wiki_path
from loregate.cli.command import JSON, argument, command, one_of
from loregate.cli.output import finding_lines, print_result, write_warnings
from loregate.upkeep.verify import DEFAULT_DAYS, due, record_check
from vault.display import count
from vault.errors import UsageError
from vault.wiki import find_wiki


@command(
    "Keep",
    argument("page", nargs="?", metavar="PAGE", help="the page that was re-checked"),
    one_of(
        argument("--next", default="", metavar="DATE", help="when it is next due"),
        argument(
            "--days",
            type=positive,
            metavar="N",
            help=f"or in how many days (default {DEFAULT_DAYS})",
        ),
    ),
    argument("--note", default="", help="what was checked, for the log"),
    JSON,
)
def verify_command(args: Namespace) -> int:
    """List the pages that are due for a re-check, or record one.

    A page is due when its `verify_by_date` has passed, when it is marked `stale`, or when code that
    it cites has changed; only a new quote mends that. Naming a page says that it still holds: this
    sets `last_verified_at`, clears `stale` and moves the date on.
    """
    wiki = find_wiki(args.wiki)
    if args.page is not None:
        name = wiki_path(wiki, args.page)
        outcome = record_check(wiki, name, next_date=args.next, days=args.days, note=args.note)
        print_result(args, outcome, [f"Recorded the re-check of {name}.", *write_warnings(outcome)])
        return 0
    if args.next or args.days or args.note:
        raise UsageError("These options record a re-check, which needs a PAGE.")
    findings = due(wiki)
    pages = {finding.path for finding in findings}
    lines = [*finding_lines(findings), f"{count(len(pages), 'page')} to re-check."]
    print_result(args, {"findings": findings}, lines)
    return 0
