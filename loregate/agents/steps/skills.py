"""Offer each skill as `lore-<name>`, in the folder that the agents share for Agent Skills.

They are copies, since a skill's name must be its folder's, and `query` or `lint` would clash.
Each ends in its own checksum, so one that the user has edited or written is known, and stays.
"""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from loregate.agents.hosts import load_host
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step, how_to_run, ok_or_reinstall
from vault.files import read_optional, write_atomic
from vault.text import decode, digest, with_newlines
from vault.wiki import Wiki

_SEAL = b"\n<!-- Written by `lore install`. Once edited, it is no longer updated. sha256=%s -->\n"
_HOW_TO_RUN = """
If the shell does not find `lore`, it is {}. It writes to the wiki, outside the workspace: where a \
sandbox refuses that, ask the user's approval to run it.
"""
_ONLY_FOR_CLAUDE = {
    r"\A(---\nname: )": r"\1lore-",
    r"(?m)^argument-hint:.*\n": "",
    r"\$ARGUMENTS": "(see the user's message)",
    r"/lore:": "lore-",
}


def skill_files(wiki: Wiki) -> list[Path]:
    """The SKILL.md of each skill in the wiki's own copy of the code."""
    return sorted(wiki.root.glob(".lore/loregate/skills/*/SKILL.md"))


def _portable(skill: bytes, launcher: Path) -> bytes:
    text = with_newlines(decode(skill).readable)
    for pattern, replacement in _ONLY_FOR_CLAUDE.items():
        text = re.sub(pattern, replacement, text)
    return _sealed(os.fsencode(text + _HOW_TO_RUN.format(shlex.quote(str(launcher)))))


def _sealed(body: bytes) -> bytes:
    return body + _SEAL % digest(body, 16).encode()


def _is_ours(file: Path) -> bool:
    data = read_optional(file) or b""
    return data == _sealed(data[: -len(_sealed(b""))])


def _is_taken(file: Path) -> bool:
    return os.path.lexists(file) and not _is_ours(file)


def _folder(agent: str, receipt: Receipt) -> Path:
    place = receipt.folder(agent) / os.path.expanduser(load_host(agent).skills)
    return Path(os.path.normpath(place))


def _wanted(agent: str, receipt: Receipt) -> dict[Path, bytes]:
    folder = _folder(agent, receipt)
    return {
        folder / f"lore-{one.parent.name}/SKILL.md": _portable(
            one.read_bytes(), receipt.wiki.launcher
        )
        for one in skill_files(receipt.wiki)
    }


def _changes(folder: Path, wanted: dict[Path, bytes]) -> dict[Path, bytes | None]:
    files = sorted({*wanted, *folder.glob("lore-*/SKILL.md")})
    ours = (file for file in files if not _is_taken(file))
    return {file: wanted.get(file) for file in ours if read_optional(file) != wanted.get(file)}


def _claim(agent: str, receipt: Receipt, wanted: dict[Path, bytes]) -> list[str]:
    for file, data in _changes(_folder(agent, receipt), wanted).items():
        receipt.will_change(file)
        if data is None:
            file.unlink()
            with suppress(OSError):
                file.parent.rmdir()
        else:
            write_atomic(file, data)
    return []


def apply(agent: str, receipt: Receipt) -> list[str]:
    return _claim(agent, receipt, _wanted(agent, receipt))


def reverse(agent: str, receipt: Receipt) -> list[str]:
    return _claim(agent, receipt, {})


def diagnose(agent: str, receipt: Receipt) -> Iterator[Diagnosis]:
    folder, wanted = _folder(agent, receipt), _wanted(agent, receipt)
    taken = list(filter(_is_taken, wanted))
    for file in taken:
        remedy = f"To get ours, move it away. {how_to_run(receipt.wiki, 'install')}"
        yield Diagnosis("warning", f"{file} is yours or was edited, so it is not updated.", remedy)
    due = [file.parent.name for file in _changes(folder, wanted)]
    well = f"{len(wanted) - len(taken)} skills are in {folder}."
    ill = f"Skills are missing or out of date in {folder}: {', '.join(due)}."
    yield ok_or_reinstall(receipt.wiki, not due, well, ill)


def step(agent: str) -> Step:
    actions = partial(apply, agent), partial(reverse, agent), partial(diagnose, agent)
    return Step(f"{agent}-skills", *actions, agent=agent, follows_code=True)
