"""Where each rule reaches a model on this machine: through a file, or through a start hook."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from loregate.agents.hosts import load_host
from loregate.agents.receipt import Receipt, receipt_of
from loregate.agents.run_hook import is_switched_off
from loregate.agents.steps import hooks
from loregate.rules import claude
from loregate.rules.injection import rules_to_inject
from loregate.rules.projection import ProjectionReport
from loregate.rules.rulebook import read_rulebook
from vault.errors import LoreError
from vault.wiki import Wiki


def where_live(wiki: Wiki, report: ProjectionReport) -> dict[str, list[str]]:
    """Return, for each live rule, the files and the hooks that give it to a model."""
    receipt = receipt_of(wiki)
    places = defaultdict(list)
    for target in report.targets:
        if receipt and _lacks_plugin(receipt, target.agent):
            continue
        outdated = {change.rule for change in target.drift}
        for rule in target.live:
            if rule not in outdated:
                places[rule].append(target.path)
    if receipt:
        for rule, place in _given_at_start(wiki, receipt):
            places[rule].append(place)
    return dict(places)


def _lacks_plugin(receipt: Receipt, agent: str) -> bool:
    """Return whether an agent reads its rules through our plugin, and that is not in order."""
    described = load_host(agent).hooks if agent in receipt.agents else None
    return bool(described and described.plugin) and not _has_hooks(receipt, agent)


def _given_at_start(wiki: Wiki, receipt: Receipt) -> Iterator[tuple[str, str]]:
    """Yield each rule that a start hook gives, with the agent and the folder in words."""
    switches = wiki.settings["hooks"]
    if not (switches["enabled"] and switches["rules"]) or is_switched_off():
        return
    book = read_rulebook(wiki, "head")
    others = [agent for agent in receipt.agents if agent != "claude" and _has_hooks(receipt, agent)]
    for project, folders in book.checkouts.items():
        for folder in dict.fromkeys(filter(os.path.isdir, folders)):
            for agent, memory in _hooked_agents(receipt, others, folder):
                for rule in rules_to_inject(book, project, memory):
                    yield rule.slug, f"{load_host(agent).title}'s start hook, in {folder}"


def _hooked_agents(
    receipt: Receipt, others: list[str], folder: Path
) -> Iterator[tuple[str, Path | None]]:
    """Yield each agent that runs our start hook in a folder, with the memory that it reads."""
    settings = claude.settings_for(receipt.claude_home, folder)
    is_off = settings.get("disableAllHooks") or settings.get("allowManagedHooksOnly")
    registered = json.dumps(claude.read_settings(receipt.claude_settings).get("hooks"))
    if "claude" in receipt.agents and " hook SessionStart " in registered and not is_off:
        yield "claude", claude.memory_file(receipt.claude_home, folder)
    for agent in others:
        yield agent, None


def _has_hooks(receipt: Receipt, agent: str) -> bool:
    """Return whether an agent's own hooks are registered, switched on and trusted."""
    described = load_host(agent).hooks
    if described is None:
        return False
    try:
        diagnoses = list(hooks.step(agent, described).diagnose(receipt))
    except (LoreError, OSError):
        return False
    return all(each.severity == "ok" for each in diagnoses)
