"""Offer each skill as `/lore:<name>`.

A skill's folder under `commands/lore/` gets that name and still triggers by its description.
Under `skills/` it could have the name only as a plugin, which would clash with the marketplace's.
"""

from collections.abc import Iterator
from pathlib import Path

from loregate.agents.receipt import Receipt, claim_links, is_taken, target_of
from loregate.agents.steps import Diagnosis, Step, how_to_run, ok_or_reinstall
from loregate.agents.steps.skills import skill_files


def _wanted(receipt: Receipt) -> dict[Path, Path]:
    commands = receipt.claude_home / "commands/lore"
    return {commands / skill.parent.name: skill.parent for skill in skill_files(receipt.wiki)}


def apply(receipt: Receipt) -> list[str]:
    claim_links(receipt, STEP.name, _wanted(receipt))
    return []


def reverse(receipt: Receipt) -> list[str]:
    claim_links(receipt, STEP.name, {})
    return []


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    wanted = _wanted(receipt)
    for link in filter(is_taken, wanted):
        remedy = f"Move it away. {how_to_run(receipt.wiki, 'install')}"
        yield Diagnosis("warning", f"{link} is yours, so /lore:{link.name} is not ours.", remedy)
    free = [link for link in wanted if not is_taken(link)]
    missing = [f"/lore:{link.name}" for link in free if target_of(link) != wanted[link]]
    well, ill = f"{len(free)} skills are linked.", f"Skills are missing: {', '.join(missing)}."
    yield ok_or_reinstall(receipt.wiki, not missing, well, ill)


STEP = Step("claude-skills", apply, reverse, diagnose, agent="claude", follows_code=True)
