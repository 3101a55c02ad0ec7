"""Offer the wiki's skills to the agents.

Claude Code gets a link to each skill's folder under `commands/lore/`. That names it `/lore:<name>`,
and it still triggers by its description. Under `skills/` it could have that name only as a plugin,
which would clash with the marketplace's.

The other agents get `lore-<name>`, in the folder that they share for Agent Skills. Those are
copies, since a skill's name must be its folder's, and `query` or `lint` would clash.
"""

import os
import re
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from loregate.agents.hosts import load_host
from loregate.agents.own_paths import OwnLinks, SealedFiles
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step, how_to_run, ok_or_reinstall
from vault.text import text_of
from vault.wiki import Wiki

_HOW_TO_RUN = """
If the shell does not find `lore`, it is {}. It writes to the wiki, outside the workspace: where a \
sandbox refuses that, ask the user's approval to run it.
"""
# What only Claude Code understands in a skill, and what the other agents get in its place.
_REPLACEMENTS = {
    r"\A(---\nname: )": r"\1lore-",
    r"(?m)^(argument-hint|allowed-tools):.*\n": "",
    r"\$ARGUMENTS": "(see the user's message)",
    r"/lore:": "lore-",
}


def skill_files(wiki: Wiki) -> list[Path]:
    """Return the SKILL.md of each skill in the wiki's own copy of the code."""
    return sorted(wiki.root.glob(".lore/loregate/skills/*/SKILL.md"))


# Links, for Claude Code.


def _links(receipt: Receipt, skills: list[Path]) -> OwnLinks:
    commands = receipt.claude_home / "commands/lore"
    wanted = {commands / skill.parent.name: skill.parent for skill in skills}
    return OwnLinks(receipt, CLAUDE_STEP.name, wanted)


def _link(receipt: Receipt) -> list[str]:
    _links(receipt, skill_files(receipt.wiki)).apply()
    return []


def _unlink(receipt: Receipt) -> list[str]:
    _links(receipt, []).apply()
    return []


def _diagnose_links(receipt: Receipt) -> Iterator[Diagnosis]:
    links = _links(receipt, skill_files(receipt.wiki))
    for link in links.taken:
        remedy = f"Move it away. {how_to_run(receipt.wiki, 'install')}"
        yield Diagnosis("warning", f"{link} is yours, so /lore:{link.name} is not ours.", remedy)
    missing = [f"/lore:{link.name}" for link in links.due if link in links.wanted]
    ok = f"{len(links.wanted) - len(links.taken)} skills are linked."
    error = f"Skills are missing: {', '.join(missing)}."
    yield ok_or_reinstall(receipt.wiki, not missing, ok, error)


CLAUDE_STEP = Step(
    "claude-skills", _link, _unlink, _diagnose_links, agent="claude", follows_code=True
)


# Copies, for the other agents.


def step(agent: str) -> Step:
    """Return the step that copies the skills into this agent's folder for Agent Skills."""
    return Step(
        f"{agent}-skills",
        partial(_copy, agent),
        partial(_remove_copies, agent),
        partial(_diagnose_copies, agent),
        agent=agent,
        follows_code=True,
    )


def _copy(agent: str, receipt: Receipt) -> list[str]:
    _copies(agent, receipt, skill_files(receipt.wiki)).apply()
    return []


def _remove_copies(agent: str, receipt: Receipt) -> list[str]:
    _copies(agent, receipt, []).apply()
    return []


def _diagnose_copies(agent: str, receipt: Receipt) -> Iterator[Diagnosis]:
    folder = _skills_folder(agent, receipt)
    copies = _copies(agent, receipt, skill_files(receipt.wiki))
    for file in copies.taken:
        remedy = f"To get ours, move it away. {how_to_run(receipt.wiki, 'install')}"
        yield Diagnosis("warning", f"{file} is yours or was edited, so it is not updated.", remedy)
    due = [file.parent.name for file in copies.due]
    ok = f"{len(copies.wanted) - len(copies.taken)} skills are in {folder}."
    error = f"Skills are missing or out of date in {folder}: {', '.join(due)}."
    yield ok_or_reinstall(receipt.wiki, not due, ok, error)


def _copies(agent: str, receipt: Receipt, skills: list[Path]) -> SealedFiles:
    folder = _skills_folder(agent, receipt)
    wanted = {
        folder / f"lore-{skill.parent.name}/SKILL.md": _for_other_agents(skill, receipt.wiki)
        for skill in skills
    }
    return SealedFiles(receipt, wanted, folder.glob("lore-*/SKILL.md"))


def _skills_folder(agent: str, receipt: Receipt) -> Path:
    folder = receipt.folder(agent) / os.path.expanduser(load_host(agent).skills)
    return Path(os.path.normpath(folder))


def _for_other_agents(skill: Path, wiki: Wiki) -> str:
    """Return a skill's text without what only Claude Code understands."""
    text = text_of(skill.read_bytes())
    for pattern, replacement in _REPLACEMENTS.items():
        text = re.sub(pattern, replacement, text)
    return text + _HOW_TO_RUN.format(shlex.quote(str(wiki.launcher)))
