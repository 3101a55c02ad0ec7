"""The places where ruamel.yaml and jsonschema, left to themselves, would give a wrong result."""

import random

import pytest

from tests.support.yaml import load_yaml
from vault.pages.parser import parse_page
from vault.pages.writer import set_fields
from vault.pages.yaml_text import YamlFault, read_mapping, yaml_line
from vault.schemas import Validator

DRAFT_7 = "http://json-schema.org/draft-07/schema#"


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r'"\ud83d\ude00"', "😀"),
        (r'["a \uD83D\uDE00\ud83d\ude01 \u00e9"]', ["a 😀😁 é"]),
        (r'"\\ud83d\\ude00"', r"\ud83d\ude00"),
        (r"'\ud83d\ude00'", r"\ud83d\ude00"),
        (r"\ud83d\ude00", r"\ud83d\ude00"),
        ("[project:shop, std::map, 10:30]", ["project:shop", "std::map", "10:30"]),
        ("[https://example.org/?a=b]", ["https://example.org/?a=b"]),
        ("[Why?, Pourquoi ?, hi :)]", ["Why?", "Pourquoi ?", "hi :)"]),
        ('{"a":"b:c", d: e?}', {"a": "b:c", "d": "e?"}),
        ('["\\U000F0000", \U000f0001a:b]', ["\U000f0000", "\U000f0001a:b"]),
    ],
)
def test_valid_yaml_is_read_and_the_next_field_is_set_in_place(written, value):
    data = f"---\nkey: {written}\nlast: 1 # why\n---\n".encode()
    page = parse_page(data)
    assert not page.problems and page.written["key"] == value
    assert set_fields(data, {"last": 2}, "a.md") == data.replace(b"last: 1", b"last: 2")


def test_deep_nesting_is_a_fault_and_no_crash():
    with pytest.raises(YamlFault, match="nested"):
        read_mapping("a: " + "[" * 30_000 + "]" * 30_000)


def test_what_is_written_is_one_line_that_reads_back():
    pieces = [*"ab1.:?,[]{}#&*!|>'\"\\ \t\n\0\x7f\x85\u2028\ufeffé😀", "no", r"\ud83d\ude00"]
    chance = random.Random(1)
    for _ in range(200):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 5)))
        value = [text, {text: text * 40}]
        line = yaml_line("key", value)
        assert len(line.splitlines()) == 1
        assert read_mapping(line) == load_yaml(line) == {"key": value}


@pytest.mark.parametrize(
    ("about", "good", "bad", "said"),
    [
        ({"pattern": "^a$"}, "a", "a\n", "cannot be"),
        ({"pattern": r"^\d[\w-]$"}, "3-", "٣é", "cannot be"),
        ({"pattern": r"^(?<name>\p{L})[$]\$$"}, "é$$", "1$$", "cannot be"),
        ({"multipleOf": 0.01}, 19.99, 0.001, "0.001 is not a multiple of 0.01"),
        ({"minItems": 2}, [1, 2], ["a"], '["a"] has less than 2 items'),
        ({"minLength": 1}, "a", "", '"" is shorter than 1 character.'),
        ({"format": "date-time"}, "2026-01-05T10:00:00Z", "2026", 'is not a "date-time"'),
        ({"format": "uri"}, "https://example.org/a", "a b", 'is not a "uri"'),
        ({"format": "email"}, "a@example.org", "@", 'is not a "email"'),
        ({"dependentRequired": {"a": ["b"]}}, {}, {"a": 1}, "`key.b` is missing"),
        ({"$schema": DRAFT_7, "required": ["a"]}, {"a": 1}, {}, "`key.a` is missing"),
        ({"properties": {"a": False}}, {}, {"a": 1}, "`key.a` is not valid"),
        ({"patternProperties": {"^(a|aa)+$": {}}}, {"a": 1}, {"a" * 90 + "!": 1}, "too long"),
    ],
)
def test_a_keyword_passes_and_fails(about, good, bad, said):
    shape = Validator({"properties": {"key": about}})
    assert shape.fault() is None and not shape.flaws({"key": good})
    (flaw,) = shape.flaws({"key": bad})
    assert said in flaw.message


def test_a_reference_to_another_file_is_never_followed(tmp_path):
    (other := tmp_path / "other.json").write_text("{}")
    for reference in (other.as_uri(), "#/$defs/absent", "#/properties/a/$ref"):
        assert (
            "is no schema in this file"
            in Validator({"properties": {"a": {"$ref": reference}}}).fault()
        )


def test_a_type_that_is_only_itself_is_a_finding():
    assert "refers to itself" in Validator({"$ref": "#"}).flaws({})[0].message
