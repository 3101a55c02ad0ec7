"""Answer the shell when Tab is pressed, from the parsers that the commands really use."""

import os
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable, Iterable

import argcomplete
from argcomplete.completers import BaseCompleter, FilesCompleter

from loregate.cli.app import command_names, load_command
from loregate.cli.arguments import build_parser, open_wiki
from loregate.cli.overview import GROUPS, summaries
from vault.errors import LoreError
from vault.layout import stem
from vault.wiki import Wiki


def complete() -> None:
    """This ends the process."""
    parser = ArgumentParser(prog="lore")
    parser.add_argument("--wiki", help="the wiki to use")
    commands = parser.add_subparsers()
    typed = os.environ.get("COMP_LINE", "").split(" ")[1:-1]
    name = next((word for word in typed if word in command_names()), "")
    if name and hasattr(command := load_command(name), "configure"):
        commands.add_parser(name, parents=[build_parser(name, command)], add_help=False)
    else:
        for name, summary in (pair for group in GROUPS for pair in summaries(group).items()):
            commands.add_parser(name, help=summary)
    argcomplete.autocomplete(parser, always_complete_options=False, default_completer=_Values())


class _Values(BaseCompleter):
    def __call__(
        self, *, prefix: str, action: Action, parser: ArgumentParser, parsed_args: Namespace
    ) -> Iterable[str]:
        names = _NAMES.get(str(action.metavar or action.dest.upper()))
        try:
            return names(open_wiki(parsed_args)) if names else FilesCompleter()(prefix)
        except LoreError:
            return []


def _pages(wiki: Wiki) -> Iterable[str]:
    from vault.pages.cards import visible_cards
    from vault.snapshot import working_tree

    paths = visible_cards(working_tree(wiki))
    return [*paths, *map(stem, paths)]


def _types(wiki: Wiki) -> Iterable[str]:
    from vault.pages.types import PageTypes

    return PageTypes.on_disk(wiki.root).names


def _waiting(wiki: Wiki) -> Iterable[str]:
    from loregate.upkeep.review import waiting

    return [item.id for item in waiting(wiki)]


# By an argument's metavar.
_NAMES: dict[str, Callable[[Wiki], Iterable[str]]] = {
    "PAGE": _pages,
    "INTO": _pages,
    "OLD": _pages,
    "TYPE": _types,
    "ID": _waiting,
}
