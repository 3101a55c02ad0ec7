"""Failures that a user can act on. Anything else that escapes is a bug."""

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
        """For a report that has one field to say it in."""
        return f"{self.message} {self.hint}".strip()


class UsageError(LoreError):
    """The command was called wrongly."""

    exit_code = 2


class Problem(NamedTuple):
    """Something wrong at one line of a file. Readers collect these instead of raising."""

    line: int
    rule: str
    message: str
    hint: str

    def error(self, path: object) -> LoreError:
        return LoreError(f"{path}:{self.line}: {self.message}", self.hint)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return "Did you mean `x`? " for a near miss, to go before a hint, or else ""."""
    import difflib

    close = difflib.get_close_matches(word[:100].lower(), sorted(known), n=1, cutoff=0.7)
    return f"Did you mean `{close[0]}`? " if close else ""
