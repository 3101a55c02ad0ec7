"""The steps of an install, and what they are made of. `install.STEPS` puts them in order."""

import os
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from loregate.agents.receipt import Receipt
from vault.wiki import Wiki, is_wiki


class Diagnosis(NamedTuple):
    """One line of what `lore doctor` prints."""

    severity: str  # ok, warning or error
    message: str
    remedy: str = ""
    area: str = ""  # doctor fills this in


class Step(NamedTuple):
    """One part of an install: how to do it, undo it and check it.

    `apply` and `reverse` return notes for the user. Either may be killed and run again.
    """

    name: str
    apply: Callable[[Receipt], list[str]]
    reverse: Callable[[Receipt], list[str]]
    diagnose: Callable[[Receipt], Iterable[Diagnosis]]
    agent: str = ""  # empty when every agent needs it
    follows_wiki: bool = False  # applied again after each commit and pull
    follows_code: bool = False  # the same, and straight after an upgrade: it is made from .lore/
    renew: Callable[[Receipt], list[str]] | None = None  # used at those times, in place of `apply`


def how_to_run(wiki: Wiki, arguments: str) -> str:
    """Return "Run `lore ARGUMENTS`.", spelled so that it reaches this wiki from this shell."""
    folders = (Path.cwd(), *Path.cwd().parents)
    nearest_wiki = next(filter(is_wiki, folders), wiki.root)
    # Either of these would outrank the wiki that the launcher lies in.
    if nearest_wiki != wiki.root or os.environ.get("LORE_WIKI"):
        arguments += f" --wiki {shlex.quote(str(wiki.root))}"
    on_path = find_lore()
    if on_path and os.path.realpath(on_path) == os.path.realpath(wiki.launcher):
        return f"Run `lore {arguments}`."
    return f"Run `{shlex.quote(str(wiki.launcher))} {arguments}`."


def find_lore() -> str | None:
    """Return the `lore` that a shell would run, if there is one on PATH."""
    import shutil  # slow to import, and a session's start seldom needs it

    return shutil.which("lore")


def ok_or_reinstall(wiki: Wiki, is_ok: bool, ok: str, error: str) -> Diagnosis:
    """Return the message `ok`, or else `error` with the remedy of installing again."""
    if is_ok:
        return Diagnosis("ok", ok)
    return Diagnosis("error", error, how_to_run(wiki, "install"))
