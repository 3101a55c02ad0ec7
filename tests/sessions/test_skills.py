"""Each skill is a valid Agent Skill, and every command and flag that it names exists."""

import json
import re

import pytest

from loregate.cli.arguments import build_parser
from loregate.cli.commands import load_command
from loregate.sessions.crystallize import crystallize
from tests.support.yaml import load_yaml
from tests.wikis import REPOSITORY, page

SPECIFIED_FIELDS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
QUOTED = r'"[^"]*"'
SKILLS = {file.parent.name: file for file in REPOSITORY.glob("loregate/skills/*/SKILL.md")}


@pytest.mark.parametrize("name", sorted(SKILLS))
def test_a_skill_is_valid_and_calls_what_exists(name):
    _, front, body = SKILLS[name].read_text().split("---\n", 2)
    fields = load_yaml(front)
    assert fields["name"] == name and re.fullmatch("[a-z]+(-[a-z]+)*", name)
    assert fields.keys() <= SPECIFIED_FIELDS
    assert "Use when" in fields["description"] and len(fields["description"]) <= 1024
    calls = re.findall(r"(?:`|^)lore ([a-z-]+)([^`\n]*)", body, re.M)
    assert calls
    for command, rest in calls:
        usage = build_parser(command, load_command(command)).format_help()
        assert all(word in usage for word in re.findall("--[a-z-]+", re.sub(QUOTED, "", rest)))


@pytest.mark.parametrize("file", ["loregate/skills/crystallize/SKILL.md", "docs/agents.md"])
def test_the_example_payload_works(a, file):
    example = re.search(r"(?ms)^\{$.*?^\}$", (REPOSITORY / file).read_text())[0]
    a.write("pages/retries.md", page("Retries"))
    done = crystallize(a, json.loads(example) | {"project": "shop"})
    assert done.outcome.findings == [] and a.status() == []
