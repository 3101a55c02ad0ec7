"""Find the command, run it, and turn any failure into a sentence and an exit code."""

import io
import os
import sys
from typing import NoReturn

from loregate.cli.commands import load_command
from vault.errors import LoreError, UsageError
from vault.machine import CODE_ROOT, known_wikis, missing_library
from vault.wiki import find_wiki

BUG_EXIT = 70
INTERRUPT_EXIT = 130
# These make or replace a wiki's code, or are started by the wiki's own launcher.
_NEVER_HANDED_OVER = ("init", "adopt", "upgrade", "hook", "check")


def start() -> NoReturn:
    """The entry point of the process."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    _hand_over(sys.argv[1:])
    sys.exit(main(sys.argv[1:]))


def main(argv: list[str]) -> int:
    """Run one command line. This is the one error boundary."""
    try:
        code = _dispatch(argv)
        sys.stdout.flush()
    except LoreError as error:
        return _fail(error.message, error.hint, error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}.", "Put that right and run it again.", 1)
    except MemoryError:
        return _fail("There is not enough memory.", "Look for a very large file in the wiki.", 1)
    except KeyboardInterrupt:
        return _fail("Interrupted.", "", INTERRUPT_EXIT)
    except Exception as error:
        if isinstance(error, ImportError) and (cause := missing_library(error)):
            return _fail(cause.message, cause.hint, cause.exit_code)
        from vault.bugs import logged_bug

        bug = logged_bug(error)
        return _fail(bug.message, bug.hint, BUG_EXIT)
    return code


def _split(argv: list[str]) -> tuple[str, list[str]]:
    """The command and its arguments. `--wiki` may come before the command."""
    first = argv[0] if argv else ""
    skip = 2 if first == "--wiki" else int(first.startswith("--wiki="))
    return (argv[skip], argv[:skip] + argv[skip + 1 :]) if len(argv) > skip else ("", [])


def _dispatch(argv: list[str]) -> int:
    name, arguments = _split(argv)
    if not argv and "_ARGCOMPLETE" in os.environ:
        from loregate.cli.commands.completion import complete

        complete()
    if name == "help" and arguments not in ([], ["--all"]):
        name, arguments = arguments[-1], ["--help"]
    if name in ("", "help", "-h", "--help", "--version"):
        from loregate.cli.overview import overview, version

        print(version() if name == "--version" else overview(whole="--all" in arguments))
        return 0 if name else UsageError.exit_code
    command = load_command(name)
    if command.is_internal:
        return command.run([word for word in arguments if word != "--"])
    from loregate.cli.arguments import run_command

    return run_command(name, command, arguments)


def _hand_over(argv: list[str]) -> None:
    """A wiki that this machine knows is served by its own code, which matches its schema."""
    name, arguments = _split(argv)
    if not name or name.startswith("-") or name in _NEVER_HANDED_OVER:
        return
    if "--" in arguments:
        arguments = arguments[: arguments.index("--")]
    pairs = zip(arguments, arguments[1:], strict=False)  # noqa: RUF007 (no import on this path)
    named = [value for flag, value in pairs if flag == "--wiki"]
    named += [word.removeprefix("--wiki=") for word in arguments if word.startswith("--wiki=")]
    try:
        code = find_wiki(named[-1] if named else None).root / ".lore"
        if code.resolve() != CODE_ROOT.resolve() and code.parent in known_wikis():
            os.execv(code / "lore", [str(code / "lore"), *argv])
    except (LoreError, OSError):
        return  # the command itself reports a missing wiki, if it needs one


def _fail(message: str, hint: str, code: int) -> int:
    from loregate.cli.output import warn

    warn(message, hint)
    return code
