"""Turn any exception into a message and a hint. Every error boundary calls `explain`."""

from pathlib import Path

from vault import sandbox
from vault.errors import LoreError
from vault.files import write_atomic
from vault.machine import CODE_ROOT, cache_dir


class Bug(LoreError):
    """An exception that nobody expected."""

    exit_code = 70


def explain(
    error: Exception, then: str = "", *, name_file: bool = True, bug_log: Path | None = None
) -> LoreError:
    """Return what to tell the user about `error`. A `LoreError` comes back as it is.

    For a failure of the system, `then` ends the hint "Put that right and ...", and `name_file`
    says whether the file's path may be shown. A bug's traceback is saved in `bug_log`.
    """
    if isinstance(error, LoreError):
        return error
    if isinstance(error, OSError):
        place = f"{error.filename}: " if name_file and error.filename else ""
        if sandbox.is_refusal(error):
            return LoreError(
                f"{place}{error.strerror}, in the sandbox.", sandbox.remedy(error.filename)
            )
        hint = f"Put that right and {then}." if then else "Put that right."
        return LoreError(f"{place}{error.strerror or error}.", hint)
    if isinstance(error, MemoryError):
        return LoreError("There is not enough memory.", "Look for a very large file in the wiki.")
    if library := _missing_library(error):
        folder = cache_dir() / "environments"
        hint = f"Delete {folder}; the next command installs the libraries again."
        return LoreError(f"The library `{library}` does not load.", hint)
    return _log_bug(error, bug_log or cache_dir() / "last-bug.log")


def _missing_library(error: Exception) -> str | None:
    """Return the library that failed to import, if one did. Cleaners of caches cause this."""
    if not isinstance(error, ImportError) or not error.name:
        return None
    library = error.name.partition(".")[0]
    return None if (CODE_ROOT / library).is_dir() else library


def _log_bug(error: Exception, log: Path) -> Bug:
    """Save the traceback, with secrets masked, and return a message that points to it."""
    # Both are slow to import, and every hook imports this module.
    import traceback

    from vault.secrets import mask

    message = f"This is a bug in lore ({type(error).__name__})."
    details = mask("".join(traceback.format_exception(error)))
    try:
        write_atomic(log, details.encode(errors="replace"), mode=0o600)
    except OSError:
        return Bug(message, "The details could not be saved.")
    return Bug(message, f"Please report it, with the details in {log}.")
