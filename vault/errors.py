"""How Loregate says what is wrong. Each form has a message, and a hint on how to put it right.

- `LoreError` is raised for a failure that the user can act on. Anything else is a bug.
- `Problem` is something wrong at one line of a text. Readers collect them, or raise one as a
  `ProblemError`.
- `Finding`, in `loregate/gate/check.py`, is a problem with its file's path and a severity.
"""

from collections.abc import Iterable
from typing import NamedTuple


class LoreError(Exception):
    """An expected failure: what went wrong, and how to put it right."""

    exit_code = 1

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    @property
    def with_hint(self) -> str:
        """The message and the hint as one text."""
        return f"{self.message} {self.hint}".strip()


class UsageError(LoreError):
    """The command was called wrongly."""

    exit_code = 2


class Problem(NamedTuple):
    """Something wrong at one line of a file. `rule` names its kind, as `lore lint` shows it."""

    line: int
    rule: str
    message: str
    hint: str

    def error(self, path: object) -> "ProblemError":
        """Return this problem of the file `path` as an exception to raise."""
        return ProblemError(str(path), self.line, self.message, self.hint, self.rule)


class ProblemError(LoreError):
    """A raised `Problem`. Its message begins with the file and the line."""

    def __init__(self, path: str, line: int, message: str, hint: str, rule: str = "") -> None:
        super().__init__(f"{path}:{line}: {message}", hint)
        self.path = path
        self.problem = Problem(line, rule, message, hint)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return "Did you mean `x`? " for a near miss, to go before a hint, or else ""."""
    import difflib  # slow to import, and every hook imports this module

    close = difflib.get_close_matches(word[:100].lower(), sorted(known), n=1, cutoff=0.7)
    return f"Did you mean `{close[0]}`? " if close else ""
