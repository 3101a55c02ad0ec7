"""Where the hooks on this machine give the rules that no memory file brings."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from loregate.agents.hosts import load_host
from loregate.agents.receipt import Receipt, read_receipt
from loregate.agents.run_hook import is_switched_off
from loregate.agents.steps import hooks
from loregate.rules import claude
from loregate.rules.injection import rules_to_inject
from loregate.rules.rulebook import read_rulebook
from vault.errors import LoreError
from vault.wiki import Wiki


def injected_rules(wiki: Wiki) -> dict[str, list[str]]:
    """Return, for each rule that a start hook gives, the agents and folders in which it does."""
    receipt = read_receipt()
    switches = wiki.settings["hooks"]
    is_on = switches["enabled"] and switches["rules"] and not is_switched_off()
    if not (is_on and receipt and receipt.wiki.root == wiki.root):
        return {}
    book = read_rulebook(wiki, "head")
    others = [agent for agent in receipt.agents if agent != "claude" and _has_hooks(receipt, agent)]
    places = defaultdict(list)
    for project, folders in book.checkouts.items():
        for folder in dict.fromkeys(filter(os.path.isdir, folders)):
            for agent, memory in _hooked_agents(receipt, others, folder):
                for rule in rules_to_inject(book, project, memory):
                    places[rule.slug].append(f"{load_host(agent).title}'s start hook, in {folder}")
    return dict(places)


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
