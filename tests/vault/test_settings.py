import pytest

from vault.errors import LoreError

CLEAN = '[wiki]\nid = "abc"\nlanguage = "en"\n\n[severity]\nbroken-link = "error"\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        ("\n\n" + CLEAN).encode("utf-16"),
        CLEAN.replace("[wiki]", "[Wiki]").replace("id", "ID").replace("error", "Error").encode(),
    ],
)
def test_saved_forms_read_alike(wiki, saved):
    wiki.write("lore.toml", saved)
    assert wiki.settings["wiki"] == {"id": "abc", "name": "Wiki", "language": "en"}
    assert wiki.settings["severity"] == {"broken-link": "error"}


@pytest.mark.parametrize(
    ("content", "message", "hint"),
    [
        ('[wiki]\nid = "a"\nlangauge = "en"\n', "lore.toml:3: `wiki.langauge`", "`language`?"),
        ('[wiki]\nid = "a\n', "lore.toml:2: The file is not valid TOML", "key = "),
        ('\n[severity]\norphan = "warn"\n', "lore.toml:3: `severity.orphan`", "`warning`?"),
        ("wiki = 3\n", "lore.toml:1: `wiki` must be a table", "Write a table"),
        ("a = " + "[" * 5000, "nested too deeply", "key = "),
        ("#" * 300_000, "larger than 256 KiB", "Shorten"),
    ],
    ids=["typo", "syntax", "enum", "kind", "deep", "large"],
)
def test_faults_name_line_cause_and_fix(wiki, content, message, hint):
    wiki.write("lore.toml", content)
    with pytest.raises(LoreError) as raised:
        _ = wiki.settings
    assert message in raised.value.message
    assert hint in raised.value.hint
