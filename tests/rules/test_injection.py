"""A project's rules reach the model wherever its memory is, and are called live only if they do."""

import json

import pytest

from loregate.rules import claude

RULE = "Keep prices in pence"
OFF, MOVED = {"autoMemoryEnabled": False}, {"autoMemoryDirectory": "~/elsewhere"}


@pytest.fixture
def shop(installable, rules, wiki, agent, lore, home, monkeypatch):
    """Install a wiki with one rule, and return a function that changes a settings file."""
    monkeypatch.setattr(claude, "_MANAGED_ON_LINUX", home / "managed")
    monkeypatch.setattr(claude, "_MANAGED_ON_MACOS", home / "managed")
    rules.project("shop", agent.folder)
    rules.add_memory("pence", "project:shop", RULE)
    wiki.commit()
    assert lore("install").code == 0

    def change(name, settings):
        file = home / name
        rules.put(json.dumps(claude.read_settings(file) | settings), file)

    return change


def live(lore):
    return lore("rules", "--json").json["rules"][0]["live"]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("code/.claude/settings.json", MOVED),
        (".claude/settings.json", MOVED),
        ("code/.claude/settings.json", {"env": {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "yes"}}),
        ("managed/managed-settings.d/10.json", OFF),
    ],
)
def test_the_start_hook_stands_in_for_the_memory(shop, agent, lore, name, settings):
    assert RULE not in agent.start().context
    shop(name, settings)
    assert RULE in agent.start("compact").context
    assert RULE in agent.send("SubagentStart", agent_id="a").context
    assert live(lore) == [f"Claude Code's start hook, in {agent.folder}"]
    shop("code/.claude/settings.local.json", {"disableAllHooks": True})
    doctor = lore("doctor", "rules").out
    assert live(lore) == [] and "live: 0" in doctor and "does not reach the model" in doctor


def test_a_project_may_turn_its_memory_on_again(shop, agent, lore):
    shop(".claude/settings.json", OFF)
    shop("code/.claude/settings.json", {"autoMemoryEnabled": True})
    assert RULE not in agent.start().context and live(lore)[0].endswith("MEMORY.md")


def test_a_rule_that_finds_no_room_is_not_live(shop, rules, wiki, agent, lore):
    for number in range(4):
        rules.add_memory(f"long-{number}", "project:shop", f"Rule {number}" + " word" * 300)
    wiki.commit()
    shop(".claude/settings.json", OFF)
    context = agent.start().context
    listed = lore("rules", "--json").json["rules"]
    given = [rule["summary"] in context for rule in listed]
    assert [bool(rule["live"]) for rule in listed] == given and set(given) == {True, False}
    assert "shorten or retire one" in lore("doctor", "rules").out
