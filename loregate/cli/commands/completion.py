"""Tab completion: the shell's script, and the answers, from the parsers that the commands use."""

import os
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterable

import argcomplete
from argcomplete.completers import BaseCompleter, FilesCompleter
from argcomplete.shell_integration import shellcode

from loregate.cli.arguments import build_parser
from loregate.cli.command import argument, command
from loregate.cli.commands import command_names, load_command
from loregate.cli.overview import GROUPS, summaries
from loregate.upkeep.review import waiting
from vault.errors import LoreError
from vault.layout import stem
from vault.pages.cards import visible_cards
from vault.pages.types import PageTypes
from vault.snapshot import working_tree
from vault.wiki import find_wiki


@command("Set up", argument("shell", choices=("bash", "zsh", "fish"), help="your shell"))
def completion_command(args: Namespace) -> int:
    """Print the script that makes Tab complete commands, options and page names.

    bash, in ~/.bashrc:                  eval "$(lore completion bash)"
    zsh, in ~/.zshrc after compinit:     eval "$(lore completion zsh)"
    fish, in ~/.config/fish/config.fish: lore completion fish | source
    """
    print(shellcode(["lore"], shell=args.shell))
    return 0


def complete() -> None:
    """Answer the shell that has Tab pressed, and end the process."""
    parser = ArgumentParser(prog="lore")
    parser.add_argument("--wiki", help="the wiki to use")
    subparsers = parser.add_subparsers()
    typed = os.environ.get("COMP_LINE", "").split(" ")[1:-1]
    name = next((word for word in typed if word in command_names()), "")
    if name and not load_command(name).is_internal:
        own_parser = build_parser(name, load_command(name))
        subparsers.add_parser(name, parents=[own_parser], add_help=False)
    else:
        for group in GROUPS:
            for name, summary in summaries(group).items():
                subparsers.add_parser(name, help=summary)
    argcomplete.autocomplete(
        parser, always_complete_options=False, default_completer=_ValueCompleter()
    )


class _ValueCompleter(BaseCompleter):
    """Offers pages, types, review items or files, by the argument's metavar."""

    def __call__(
        self, *, prefix: str, action: Action, parser: ArgumentParser, parsed_args: Namespace
    ) -> Iterable[str]:
        metavar = action.metavar or action.dest.upper()
        try:
            if metavar in ("PAGE", "INTO", "OLD"):
                paths = visible_cards(working_tree(find_wiki(parsed_args.wiki)))
                return [*paths, *map(stem, paths)]
            if metavar == "TYPE":
                return PageTypes.on_disk(find_wiki(parsed_args.wiki).root).names
            if metavar == "ID":
                return [item.id for item in waiting(find_wiki(parsed_args.wiki))]
        except LoreError:
            return []
        return FilesCompleter()(prefix)
