"""The JSON editor, on any layout."""

import json

from hypothesis import given
from hypothesis import strategies as st

from loregate.agents.json_document import JsonDocument
from loregate.agents.receipt import Receipt
from loregate.agents.settings_document import SettingsEntry
from loregate.agents.settings_file import SettingsFile

TEXT = st.text('a"\\{],é\n', max_size=3)
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "before": VALUES,
        "hooks": st.fixed_dictionaries({}, optional={"Stop": st.lists(VALUES, max_size=2)}),
        "after": VALUES,
    },
)
ENTRIES = [
    SettingsEntry(["hooks", "Stop"], {"ours": [1]}),
    SettingsEntry(["hooks", "Start"], "é"),
    SettingsEntry(["servers", "lore"], {"command": "x"}, listed=False),
]


@given(SETTINGS, st.sampled_from([None, 0, 2, "\t"]), st.booleans(), st.permutations(ENTRIES))
def test_removing_what_was_added_restores_every_byte(settings, indent, crlf, order):
    text = json.dumps(settings, indent=indent) + "\n"
    data = (text.replace("\n", "\r\n") if crlf else text).encode()
    document = JsonDocument("settings.json", data, blanks := {})
    for entry in ENTRIES:
        document.add(entry)
    assert json.loads(document.data())["hooks"]["Stop"][-1] == {"ours": [1]}
    document = JsonDocument("settings.json", document.data(), blanks)
    for entry in order:
        document.remove(document.find(entry))
    assert document.data() == data


def test_a_key_that_the_user_set_is_theirs(home):
    file, receipt = home / "settings.json", Receipt(str(home), "id", str(home), {})
    settings = SettingsFile(receipt, file, "step")
    assert settings.claim([SettingsEntry(["a"], 1, False), SettingsEntry(["b"], 1, False)]) == []
    file.write_text('{"a": 1, "b": "mine"}')
    (note,) = settings.claim([SettingsEntry(["a"], 2, False), SettingsEntry(["b"], 2, False)])
    assert "`b`" in note and json.loads(file.read_text()) == {"a": 2, "b": "mine"}
    settings.release()
    assert json.loads(file.read_text()) == {"b": "mine"}
