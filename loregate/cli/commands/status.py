"""The command that says what needs attention: `status`."""

from argparse import Namespace

from loregate.agents.status import KINDS, StatusItem, status
from loregate.cli.command import JSON, command
from loregate.cli.output import Lines, print_result
from vault.text import clipped
from vault.wiki import find_wiki

_SCREEN_LINES = 23
_MOST_DETAILS = 3
_LABEL_WIDTH = 11
_DETAIL_WIDTH = 100


@command("Keep", JSON)
def status_command(args: Namespace) -> int:
    """Show what is waiting, held back, unsaved, stale or unsynced.

    Each line ends with the command that deals with it. It asks no remote, so it compares with
    what the last sync fetched. --json lists every file, page and session.
    """
    items = status(find_wiki(args.wiki))
    by_kind = {kind: [item for item in items if item.kind == kind] for kind in KINDS}
    print_result(args, by_kind, _lines(items))
    return 0


def _lines(items: list[StatusItem]) -> Lines:
    """Yield a line for each item, with as many of its details as fit one screen."""
    if not items:
        yield "Nothing needs attention."
        return
    room = min(_MOST_DETAILS, max(0, _SCREEN_LINES // len(items) - 1))
    for item in items:
        label = item.kind.replace("_", " ").capitalize()
        yield f"{label:<{_LABEL_WIDTH}}{item.summary.rstrip('.')}: `{item.command}`"
        for detail in item.details[:room]:
            yield f"{'':<{_LABEL_WIDTH}}  {clipped(detail, _DETAIL_WIDTH)}"
