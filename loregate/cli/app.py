"""Find the command, run it, and turn any failure into a sentence and an exit code.

Every hook passes through here, so help, completion, argparse and printing are imported on use.
"""

import gc
import io
import os
import sys
from contextlib import suppress
from itertools import pairwise
from typing import NoReturn

from loregate.cli.commands import load_command
from vault import posix
from vault.errors import LoreError, UsageError
from vault.failures import explain
from vault.machine import CODE_ROOT, known_wikis
from vault.wiki import find_wiki

_INTERRUPT_EXIT = 130
# These make or replace a wiki's code, or are started by the wiki's own launcher.
_NEVER_HANDED_OVER = ("init", "adopt", "upgrade", "hook", "check")


def start() -> NoReturn:
    """Run the command line of this process, and exit."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    _hand_over(sys.argv[1:])
    exit_code = main(sys.argv[1:])
    gc.freeze()  # or Python would search every import for garbage at exit
    sys.exit(exit_code)


def main(argv: list[str]) -> int:
    """Run one command line and return its exit code. No exception gets past here."""
    try:
        exit_code = _dispatch(argv)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `lore lint | head`; Python's last flush must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        _print_error(LoreError("Interrupted."))
        return _INTERRUPT_EXIT
    except Exception as error:
        explained = explain(error, "run it again")
        _print_error(explained)
        return explained.exit_code
    return exit_code


def _dispatch(argv: list[str]) -> int:
    """Run the command, or answer a request for help or completion."""
    if not argv and "_ARGCOMPLETE" in os.environ:
        from loregate.cli.commands.completion import complete

        complete()
    name, words = _name_and_words(argv)
    if name == "help" and words not in ([], ["--all"]):
        name = words[-1]
        words = ["--help"]
    if name in ("", "help", "-h", "--help", "--version"):
        from loregate.cli.overview import overview, version

        print(version() if name == "--version" else overview(whole="--all" in words))
        return 0 if name else UsageError.exit_code
    command = load_command(name)
    if command.is_internal:
        return command.run([word for word in words if word != "--"])
    from loregate.cli.arguments import run_command

    return run_command(name, command, words)


def _hand_over(argv: list[str]) -> None:
    """Replace this process by the wiki's own code, which matches its schema.

    Only a wiki that this machine knows is trusted so far.
    """
    name, words = _name_and_words(argv)
    if not name or name.startswith("-") or name in _NEVER_HANDED_OVER:
        return
    with suppress(LoreError, OSError):  # the command reports a missing wiki, if it needs one
        root = find_wiki(_named_wiki(words)).root
        code = root / ".lore"
        if code.resolve() != CODE_ROOT.resolve() and root in known_wikis():
            posix.replace_process([code / "lore", *argv])


def _name_and_words(argv: list[str]) -> tuple[str, list[str]]:
    """Split a command line into the command's name and the rest. `--wiki` may come first."""
    position = 0
    if argv and argv[0] == "--wiki":
        position = 2
    elif argv and argv[0].startswith("--wiki="):
        position = 1
    if position >= len(argv):
        return "", []
    return argv[position], argv[:position] + argv[position + 1 :]


def _named_wiki(words: list[str]) -> str | None:
    """Return the value of the last `--wiki` before any `--`, as the command's parser will."""
    named = None
    for previous, word in pairwise(["", *words]):
        if word == "--":
            break
        if previous == "--wiki":
            named = word
        elif word.startswith("--wiki="):
            named = word.removeprefix("--wiki=")
    return named


def _print_error(error: LoreError) -> None:
    from loregate.cli.output import warn

    warn(error.message, error.hint)
