"""TOML, and JSON with comments, in any layout."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.agents.json_document import JsonDocument, without_comments
from loregate.agents.settings_document import SettingsEntry
from loregate.agents.toml_document import TomlDocument
from vault.errors import LoreError

PATH = Path("settings")
SERVER = SettingsEntry(
    ["mcp_servers", "lore"], {"command": '/é "\\\x7f\n😀', "args": ["#"], "n": 3}, False
)
HOOK = SettingsEntry(["hooks", "Stop"], {"url": "http://x/*y*/"})
TOML_PARTS = [
    "",
    "# [mcp_servers.lore] 'it",
    'a = """\n[mcp_servers.lore]\n\\""" """"',
    "b = '''\n[mcp_servers.lore]\n''''",
    'c = [\n  ["mcp_servers"], # ]\n]',
    "d = { e = ']\\', f = \"[#\" }",
    "[ 'mcp_servers' . other ] # mine\ncommand = 'x'",
    "[mcp_servers.lore-two]",
    "[[skills.config]]\nwhen = 2026-01-05",
]
GAPS = st.sampled_from(["", " ", "\n  ", '// a, "b}\n', "/* ], */", " /* c\n// */ ", " // d\n\n"])
WITH_COMMAS = '{ "a" : ",}" , "hooks" : { "Stop" : [ 1 , ] , } , }'
TOKENS = '{ "a" : "//" , "hooks" : { "Stop" : [ ] , "b" : [ 1 , 2 ] } , "mcp_servers" : { } }'


@given(st.lists(st.sampled_from(TOML_PARTS), unique=True), st.booleans(), st.booleans(), st.data())
def test_a_table_comes_and_goes_without_a_trace(parts, ends_line, crlf, data):
    newline = "\r\n" if crlf else "\n"
    text = ("\n".join(parts) + "\n" * ends_line).replace("\n", newline)
    document = TomlDocument(PATH, text.encode(), blanks := {})
    document.add(SERVER)
    assert document.text.startswith(text)
    assert tomllib.loads(document.text)["mcp_servers"]["lore"] == SERVER.value
    later = data.draw(st.sampled_from(["", "\n# Mine\n[later]\nx = 1\n"])) if ends_line else ""
    document = TomlDocument(PATH, document.data() + later.encode(), blanks)
    document.remove(document.find(SERVER))
    assert document.data() == (text + later).encode()


@given(st.sampled_from(["{ }", '{ "a" : 1 }', TOKENS]), st.permutations([SERVER, HOOK]), st.data())
def test_comments_survive_in_json(tokens, order, data):
    text = "".join(data.draw(GAPS) + token for token in [*tokens.split(), ""])
    document = JsonDocument(PATH, text.encode(), blanks := {}, comments=True)
    document.add(SERVER), document.add(HOOK)
    read = json.loads(without_comments(document.text))
    assert (read["mcp_servers"]["lore"], read["hooks"]["Stop"]) == (SERVER.value, [HOOK.value])
    document = JsonDocument(PATH, document.data(), blanks, comments=True)
    for entry in order:
        document.remove(document.find(entry))
    assert document.data() == text.encode()


@given(st.permutations([SERVER, HOOK]), st.data())
def test_trailing_commas_survive_in_json(order, data):
    text = "".join(data.draw(GAPS) + token for token in WITH_COMMAS.split())
    document = JsonDocument(PATH, text.encode(), {}, comments=True, trailing_commas=True)
    document.add(SERVER), document.add(HOOK)
    assert (document.get(["a"]), document.get(HOOK.keys)) == (",}", [1, HOOK.value])
    for entry in order:
        document.remove(document.find(entry))
    assert document.data() == text.encode()


@pytest.mark.parametrize("text", ["{,}", '{"a": [ ,]}', '{"a": 1,,}', '{"a":,}'])
def test_a_comma_must_follow_something(text):
    with pytest.raises(LoreError, match="not valid JSON"):
        JsonDocument(PATH, text.encode(), {}, trailing_commas=True)


@given(st.sampled_from([["a"], ["hooks", "b", 0], ["hooks", "b", 1], ["mcp_servers"]]), st.data())
def test_removing_a_member_keeps_the_comments_around_it(keys, data):
    text = "".join(data.draw(GAPS) + token for token in TOKENS.split())
    document, expected = JsonDocument(PATH, text.encode(), {}, comments=True), json.loads(TOKENS)
    document.remove(keys)
    (expected["hooks"]["b"] if keys[1:] else expected).pop(keys[-1])
    assert document.get([]) == expected
    assert not keys[1:] or document.text.count("/") == text.count("/")


@pytest.mark.parametrize("text", ['"' + '\\"/' * 200_000, "/* " * 200_000], ids=["text", "comment"])
def test_what_is_never_closed_is_read_in_one_pass(text):
    assert len(without_comments(text)) == len(text)


def test_toml_keeps_comments_in_our_table_and_the_order_of_a_scattered_array():
    before = "[[skills.config]]\nn = 1\n[mcp_servers.other]\n[[skills.config]]\nn = 2\n"
    ours = '\n[mcp_servers.lore]\nargs = [\n  ["x"],\n]\n  # Mine\n\n[mcp_servers.lore.e]\nA = 1\n'
    after = "\n# Also mine\n[later]\n"
    document = TomlDocument(PATH, (before + ours + after).encode(), {})
    document.remove(SERVER.keys)
    assert document.text == before + "  # Mine\n" + after


@pytest.mark.parametrize("text", ["mcp_servers = {}", "[mcp_servers]\nlore.command = 'x'\n"])
def test_toml_without_headers_is_refused(text):
    with pytest.raises(LoreError, match=r"not written as `\[mcp_servers.NAME\]`"):
        TomlDocument(PATH, text.encode(), {}).add(SERVER)
