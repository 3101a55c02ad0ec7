"""How a command is declared. Its docstring is its help, and the first line is its summary.

    @command("Find", argument("query", help="the words to look for"), JSON)
    def search_command(args: Namespace) -> int:
        '''Find pages.'''

It returns the exit code. `loregate.cli.commands.MODULES` says in which module it is found.
Every hook loads this module, so argparse stays out of it; `loregate.cli.arguments` parses.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from vault.errors import UsageError


class Argument(NamedTuple):
    """What argparse's `add_argument` is given for one argument."""

    names: tuple[str, ...]
    options: dict[str, Any]


class OneOf(NamedTuple):
    """Arguments of which at most one may be given."""

    arguments: tuple[Argument, ...]


class Command(NamedTuple):
    """A command: its function, its heading in `lore --help`, and what it takes."""

    run: Callable[[Any], int]
    group: str | None  # None for an internal command
    arguments: tuple[Argument | OneOf, ...] = ()
    usage_exit: int = UsageError.exit_code

    @property
    def is_internal(self) -> bool:
        """Whether only programs call it. It is then unlisted, and gets its words unparsed."""
        return self.group is None

    @property
    def summary(self) -> str:
        """The first line of the help, without its full stop."""
        return self.description.partition("\n")[0].rstrip(".")

    @property
    def description(self) -> str:
        """The whole help text."""
        from textwrap import dedent  # not at the top: a hook has no use for it

        first, _, rest = (self.run.__doc__ or "").partition("\n")
        return f"{first}\n{dedent(rest)}"


def command(
    group: str, *arguments: Argument | OneOf, usage_exit: int = UsageError.exit_code
) -> Callable[[Callable[[Any], int]], Command]:
    """Declare a command. `group` is a key of `loregate.cli.overview.GROUPS`."""
    return lambda run: Command(run, group, arguments, usage_exit)


def internal_command(run: Callable[[list[str]], int]) -> Command:
    """Declare a command that git or an agent calls, and that starts without argparse."""
    return Command(run, group=None)


def argument(*names: str, **options: Any) -> Argument:
    """Declare an argument, in the terms of argparse's `add_argument`."""
    return Argument(names, options)


def switch(*names: str, **options: Any) -> Argument:
    """Declare a flag that takes no value."""
    return argument(*names, action="store_true", **options)


def one_of(*arguments: Argument) -> OneOf:
    """Declare arguments that exclude each other."""
    return OneOf(arguments)


JSON = switch("--json", help="print JSON")
DRY_RUN = switch("--dry-run", help="show the plan and change nothing")
