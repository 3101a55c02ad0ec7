"""Put `lore` on PATH. A shell's start-up files are never edited."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from loregate.agents.own_paths import OwnLinks
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step, ok_or_reinstall

_OFF_PATH = "~/.local/bin is not on PATH, so your shell does not find `lore`."
_ADD_TO_PATH = """Add `export PATH="$HOME/.local/bin:$PATH"` to your shell's start-up file."""


def _link() -> Path:
    return Path(os.path.expanduser("~/.local/bin/lore"))


def _is_off_path() -> bool:
    return not shutil.which("lore") and _link().parent not in map(Path, os.get_exec_path())


def apply(receipt: Receipt) -> list[str]:
    links = OwnLinks(receipt, STEP.name, {_link(): receipt.wiki.launcher})
    links.apply()
    if links.taken:
        return [f"{_link()} was there already, and stays."]
    return [f"{_OFF_PATH} {_ADD_TO_PATH}"] if _is_off_path() else []


def reverse(receipt: Receipt) -> list[str]:
    OwnLinks(receipt, STEP.name, {}).apply()
    return []


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    if _link() in OwnLinks(receipt, STEP.name, {_link(): receipt.wiki.launcher}).due:
        yield ok_or_reinstall(receipt.wiki, False, "", f"{_link()} does not lead to this wiki.")
    elif _is_off_path():
        yield Diagnosis("warning", _OFF_PATH, _ADD_TO_PATH)
    else:
        yield Diagnosis("ok", f"`lore` is {shutil.which('lore') or _link()}.")


STEP = Step("path", apply, reverse, diagnose)
