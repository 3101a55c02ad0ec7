"""Results as JSON data."""

from dataclasses import dataclass

from loregate.rules.plan import Conflict
from vault.display import json_data


@dataclass
class Checked:
    conflicts: tuple[Conflict, ...]


def test_a_record_that_only_starts_like_a_finding_keeps_its_fields():
    conflict = Conflict("CLAUDE.md", 3, "tests", "edited", "It was edited.", "text", "-a\n+b")
    assert json_data(Checked((conflict,))) == {"conflicts": [conflict._asdict()]}
