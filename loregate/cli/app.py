"""Find the command, run it, and turn any failure into a sentence and an exit code."""

import importlib
import io
import os
import sys
from types import ModuleType
from typing import NoReturn

from vault.errors import LoreError, UsageError, did_you_mean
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


def command_names() -> list[str]:
    files = os.listdir(os.path.join(os.path.dirname(__file__), "commands"))
    names = (file[:-3] for file in files if file.endswith(".py") and file != "__init__.py")
    return sorted(name.replace("_", "-") for name in names)


def load_command(name: str) -> ModuleType:
    if name not in command_names():
        hint = f"{did_you_mean(name, command_names())}`lore --help` lists the commands."
        raise UsageError(f"`{name}` is not a command.", hint)
    return importlib.import_module(f"loregate.cli.commands.{name.replace('-', '_')}")


def _split(argv: list[str]) -> tuple[str, list[str]]:
    """The command and its arguments. `--wiki` may come before the command."""
    first = argv[0] if argv else ""
    skip = 2 if first == "--wiki" else int(first.startswith("--wiki="))
    return (argv[skip], argv[:skip] + argv[skip + 1 :]) if len(argv) > skip else ("", [])


def _dispatch(argv: list[str]) -> int:
    name, arguments = _split(argv)
    if not argv and "_ARGCOMPLETE" in os.environ:
        from loregate.cli.completing import complete

        complete()
    if name == "help" and arguments not in ([], ["--all"]):
        name, arguments = arguments[-1], ["--help"]
    if name in ("", "help", "-h", "--help", "--version"):
        from loregate.cli.overview import overview, version

        print(version() if name == "--version" else overview(whole="--all" in arguments))
        return 0 if name else UsageError.exit_code
    command = load_command(name)
    if hasattr(command, "main"):
        return int(command.main([word for word in arguments if word != "--"]))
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
