"""The arguments that commands share."""

import argparse
import os
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from vault.errors import UsageError
from vault.wiki import Wiki, find_wiki

# Put before a word so that argparse cannot take it for an option. No real argument holds a NUL.
_SHIELD = "\0"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = (
            f"`{self.prog} --help` shows how to call it. Put `--` before text that starts with -."
        )
        raise UsageError(message.replace(_SHIELD, "").replace("\\x00", ""), hint)


def build_parser(name: str, command: ModuleType) -> argparse.ArgumentParser:
    parser = _Parser(
        prog=f"lore {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.configure(parser)
    parser.add_argument("--wiki", metavar="DIR", help="the wiki to use")
    return parser


def run_command(name: str, command: ModuleType, arguments: list[str]) -> int:
    try:
        return int(command.run(_parse(build_parser(name, command), arguments)))
    except UsageError as error:
        error.exit_code = getattr(command, "USAGE_EXIT", error.exit_code)
        raise
    except SystemExit as stop:  # argparse, after printing --help
        return int(stop.code or 0)


def _parse(parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
    """Options may stand anywhere before `--`. `parse_intermixed_args` alone loses that mark."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    plain = [_SHIELD + word if word.startswith("-") else word for word in arguments[end + 1 :]]
    args = parser.parse_intermixed_args([*arguments[:end], *plain])
    return argparse.Namespace(**{name: _unshielded(value) for name, value in vars(args).items()})


def _unshielded(value: object) -> object:
    if isinstance(value, list):
        return [_unshielded(item) for item in value]
    if isinstance(value, Path):
        return Path(str(value).removeprefix(_SHIELD))
    return value.removeprefix(_SHIELD) if isinstance(value, str) else value


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the plan and change nothing")


def add_template_options(parser: argparse.ArgumentParser) -> None:
    """For the commands that make a wiki."""
    add = parser.add_argument
    add("--name", help="what the wiki is called (default: the folder's name)")
    add("--language", help="the language of most pages (default: en)")
    add("--no-workflow", action="store_true", help="leave out the GitHub Actions workflow")
    add("--from", dest="source", metavar="SOURCE", help="a Loregate checkout, git URL or wheel")
    add("--ref", help="the tag, branch or commit of SOURCE to use")


def positive(text: str) -> int:
    """An argparse type for counts and limits."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number of 1 or more")
    return int(text)


def real_path(typed: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(typed)))


def open_wiki(args: argparse.Namespace) -> Wiki:
    return find_wiki(args.wiki)


def wiki_path(wiki: Wiki, typed: str) -> str:
    """A typed path as a path in the wiki: from the current folder if it is there, or the root."""
    here, from_root = (Path(os.path.abspath(base / typed)) for base in (Path.cwd(), wiki.root))
    for path in (here, from_root) if here.exists() else (from_root, here):
        real = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        if real.is_relative_to(wiki.root):
            return real.relative_to(wiki.root).as_posix()
    raise UsageError(f"{typed} is outside the wiki.", f"Name a path under {wiki.root}.")
