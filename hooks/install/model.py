"""A step of the install, and what it can say about its own health."""

import os
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from hooks.install.receipt import Receipt
from vault.wiki import Wiki, is_wiki


class Diagnosis(NamedTuple):
    severity: str  # ok, warning or error
    message: str
    remedy: str = ""
    area: str = ""  # doctor fills this in


class Step(NamedTuple):
    """`apply` and `reverse` may be killed and run again. They return notes for the user."""

    name: str
    apply: Callable[[Receipt], list[str]]
    reverse: Callable[[Receipt], list[str]]
    diagnose: Callable[[Receipt], Iterable[Diagnosis]]
    agent: str = ""  # empty when every agent needs it
    follows_wiki: bool = False  # applied again after each commit and pull
    follows_code: bool = False  # the same, and straight after an upgrade: it is made from .lore/


def run_it(wiki: Wiki, arguments: str) -> str:
    """A remedy that works from any folder, whether or not `lore` is on PATH."""
    import shutil  # a session's start imports this module, and seldom needs a remedy

    nearest = next(filter(is_wiki, (Path.cwd(), *Path.cwd().parents)), wiki.root)
    if nearest != wiki.root or os.environ.get("LORE_WIKI"):  # either would outrank the launcher
        arguments += f" --wiki {shlex.quote(str(wiki.root))}"
    is_on_path = os.path.realpath(shutil.which("lore") or "/") == os.path.realpath(wiki.launcher)
    return f"Run `{'lore' if is_on_path else shlex.quote(str(wiki.launcher))} {arguments}`."


def verdict(wiki: Wiki, is_well: bool, well: str, ill: str) -> Diagnosis:
    """For something that installing again puts right."""
    return Diagnosis("ok", well) if is_well else Diagnosis("error", ill, run_it(wiki, "install"))
