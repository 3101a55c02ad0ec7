"""Parse a command's arguments, and turn typed words into numbers and paths."""

import argparse
import os
from pathlib import Path
from typing import NoReturn

from loregate.cli.command import Command, OneOf
from vault.errors import UsageError
from vault.wiki import Wiki

# Put before a word so that argparse cannot take it for an option. No real argument holds a NUL.
_ESCAPE = "\0"


class _Parser(argparse.ArgumentParser):
    """A parser that raises a `UsageError`, where argparse would exit."""

    def error(self, message: str) -> NoReturn:
        hint = (
            f"`{self.prog} --help` shows how to call it. Put `--` before text that starts with -."
        )
        raise UsageError(message.replace(_ESCAPE, "").replace("\\x00", ""), hint)


def run_command(name: str, command: Command, words: list[str]) -> int:
    """Parse the words, run the command, and return its exit code."""
    try:
        return command.run(parse(build_parser(name, command), words))
    except UsageError as error:
        error.exit_code = command.usage_exit
        raise
    except SystemExit as stop:  # argparse, after printing --help
        return int(stop.code or 0)


def build_parser(name: str, command: Command) -> argparse.ArgumentParser:
    """Return the parser of a command's own arguments and `--wiki`."""
    parser = _Parser(
        prog=f"lore {name}",
        description=command.description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    for declared in command.arguments:
        if isinstance(declared, OneOf):
            group = parser.add_mutually_exclusive_group()
            for member in declared.arguments:
                group.add_argument(*member.names, **member.options)
        else:
            parser.add_argument(*declared.names, **declared.options)
    parser.add_argument("--wiki", metavar="DIR", help="the wiki to use")
    return parser


def parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Parse words in which options may stand anywhere before `--`.

    `parse_intermixed_args` alone loses that mark, so the words after it are escaped.
    """
    end = words.index("--") if "--" in words else len(words)
    escaped = [_ESCAPE + word if word.startswith("-") else word for word in words[end + 1 :]]
    args = parser.parse_intermixed_args([*words[:end], *escaped])
    return argparse.Namespace(**{name: _unescaped(value) for name, value in vars(args).items()})


def positive(text: str) -> int:
    """Return a count or a limit, as an argparse type."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number of 1 or more")
    return int(text)


def wiki_path(wiki: Wiki, typed: str) -> str:
    """Return a typed path as a path in the wiki.

    It starts from the current folder if the file is there, and otherwise from the wiki's root.
    """
    from_here = Path(os.path.abspath(typed))
    from_root = Path(os.path.abspath(wiki.root / typed))
    candidates = (from_here, from_root) if from_here.exists() else (from_root, from_here)
    for path in candidates:
        real = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        if real.is_relative_to(wiki.root):
            return real.relative_to(wiki.root).as_posix()
    raise UsageError(f"{typed} is outside the wiki.", f"Name a path under {wiki.root}.")


def _unescaped(value: object) -> object:
    if isinstance(value, list):
        return [_unescaped(item) for item in value]
    if isinstance(value, Path):
        return Path(str(value).removeprefix(_ESCAPE))
    if isinstance(value, str):
        return value.removeprefix(_ESCAPE)
    return value
