"""What a manifest may say, and what its author is told when it does not fit the schema."""

import json

import pytest

from loregate.agents.companion.manifest import Manifest, read_manifest
from vault.errors import ProblemError
from vault.schemas import Validator
from vault.wiki import Wiki


@pytest.fixture
def read(home):
    def read(fields, kind="hooks"):
        return read_manifest(Wiki(home), "m.json", json.dumps(fields, indent=1).encode(), kind)

    return read


def test_letter_case_empty_values_and_notes_do_not_matter(read):
    written = {"Type": "Hooks", "TIMEOUT": 2.5, " event": "stop ", "matcher": "", "why": "Mine"}
    assert read(written) == Manifest("", [{"event": "Stop", "timeout": 2.5}])
    assert read({"hooks": []}) == Manifest("", [])
    assert read({"installName": "a.b"}, "skills") == Manifest("a.b", None)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({}, "m.json:1: `event` is missing. Name one of Claude Code's"),
        ({"event": "Stp"}, "m.json:2: `event` cannot be `Stp`. Did you mean `Stop`? Name one"),
        ({"event": "Stop", "Once": "yes"}, "m.json:3: `once` must be true or false."),
        ({"event": "Stop", "timeout": 0}, "`timeout` must be above 0. Give it in seconds."),
        ({"event": "Stop", "timeout": True}, "`timeout` must be a number"),
        ({"event": "Stop", "installName": "a..b"}, "`installName` is not a plain name."),
        ({"event": "Stop", "installName": "é"}, "`installName` is not a plain name."),
        ({"event": "Stop", "type": "skill"}, "`type` is not that of hooks/."),
        ({"hooks": {"event": "Stop"}}, "`hooks` must be a list."),
        ({"hooks": ["Stop"]}, "`hooks` must be a list of objects."),
        ({"hooks": [{"event": "Stop", "run": "sh"}]}, "m.json:5: `run` does not name {file}."),
    ],
)
def test_a_value_that_does_not_fit_is_named(read, fields, said):
    with pytest.raises(ProblemError) as raised:
        read(fields)
    assert said in raised.value.with_hint


def test_an_unchanged_manifest_is_not_validated_again(read, monkeypatch):
    first = read({"event": "Stop"})
    monkeypatch.delattr(Validator, "flaws")
    assert read({"event": "Stop"}) == first
    with pytest.raises(AttributeError):
        read({"event": "Setup"})
