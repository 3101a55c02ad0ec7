import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.agents.companion.instructions_file import InstructionsFile
from tests.machines import token

SHARED = "companion/CLAUDE.md"
MINE = "companion/machines/Laptop/claude.md"
TEXT = "# Me\n\nUse British spelling.\n"
AROUND = "---\na: b\n---\n# Me\n<learned_behaviors>\n- By hand\n</learned_behaviors>\nAfter."
SAVED = {
    "plain": TEXT.encode(),
    "no last line end": TEXT.strip().encode(),
    "BOM, CRLF, blank lines": f"\n\n{TEXT}\n".replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
}


@pytest.fixture(autouse=True)
def laptop(home, monkeypatch):
    monkeypatch.setenv("LORE_DEVICE", "laptop")


@pytest.mark.parametrize("saved", SAVED)
def test_capture_takes_no_rule_and_uninstall_gives_the_bytes_back(desk, rules, saved):
    file = desk.put("CLAUDE.md", SAVED[saved])
    rules.add("small-commits")
    desk.commit({})
    desk.install()
    desk.run("capture")
    assert desk.wiki.read(SHARED) == TEXT
    assert desk.lore("install", "--json").json["changed"] == []
    assert desk.doctor("instructions") == desk.doctor("rules") == ""
    desk.run("uninstall")
    assert file.read_bytes() == SAVED[saved]


def test_rules_in_the_middle_stay_out_of_the_wiki_and_survive_a_change(desk, rules):
    desk.put("CLAUDE.md", AROUND)
    rules.add("small-commits")
    desk.commit({})
    desk.install()
    desk.run("capture", "CLAUDE.md")
    assert desk.wiki.read(SHARED) == "# Me\n\nAfter.\n"
    desk.install({SHARED: "New.\n"})
    now = desk.read("CLAUDE.md")
    assert now.startswith("---\na: b\n---\n") and "After." not in now
    assert rules.entries() == ["- By hand", "- Always mind small-commits [[small-commits]]"]


@pytest.mark.parametrize("own", [None, "Mine.\n"])
def test_another_machine_gets_the_text_and_keeps_its_own(desk, rules, own):
    own and desk.put("CLAUDE.md", own)
    before = desk.files()
    rules.add("small-commits")
    other = "companion/machines/desktop/CLAUDE.md"
    said = desk.install({SHARED: TEXT, MINE: "No GPU here.\n", other: "Two GPUs.\n"})
    assert ("text of its own" in said) == bool(own) and said.count("\n") <= 1
    now = desk.read("CLAUDE.md")
    assert now.index(TEXT) < now.index("No GPU") and "Two GPUs" not in now
    desk.run("uninstall")
    assert desk.files() == before


def test_installing_again_after_an_uninstall_doubles_nothing(desk):
    desk.put("CLAUDE.md", TEXT)
    desk.run("capture")
    desk.install()
    desk.put("CLAUDE.md", desk.read("CLAUDE.md") + "No GPU here.\n")
    desk.run("capture", "--machine")
    assert desk.wiki.read("companion/machines/laptop/CLAUDE.md") == "No GPU here.\n"
    desk.run("uninstall")
    assert desk.read("CLAUDE.md") == TEXT + "No GPU here.\n"
    desk.put("CLAUDE.md", "First.\n" + desk.read("CLAUDE.md"))
    desk.install()
    assert [desk.read("CLAUDE.md").count(w) for w in ("First", "British", "GPU")] == [1, 1, 1]


@pytest.mark.parametrize("theirs", [TEXT, "Use Irish spelling.\n"])
@pytest.mark.parametrize("choice", [0, 1])
def test_a_hand_edit_stays_until_a_remedy_is_chosen(desk, theirs, choice):
    desk.install({SHARED: TEXT})
    desk.edit("CLAUDE.md", "British", "Indian")
    said = desk.install({SHARED: theirs})
    assert "CLAUDE.md:1: CONFLICT_MANUAL_EDIT" in said and "Indian" in desk.read("CLAUDE.md")
    assert "+Use Indian" in desk.doctor("instructions")
    if theirs != TEXT:
        assert desk.lore("capture").code == 1 and desk.wiki.read(SHARED) == theirs
    desk.run(*said.split("`")[1::2][choice].split()[1:])
    assert desk.wiki.read(SHARED) == [TEXT.replace("British", "Indian"), theirs][choice]
    assert desk.wiki.read(SHARED) in desk.read("CLAUDE.md") and desk.doctor("instructions") == ""


def test_a_lost_marker_is_mended_unless_the_text_changed_too(desk):
    desk.install({SHARED: TEXT})
    end = desk.read("CLAUDE.md").splitlines()[-1]
    desk.edit("CLAUDE.md", end, "")
    assert desk.install() == "" and desk.read("CLAUDE.md").count("British") == 1
    desk.edit("CLAUDE.md", end, "")
    desk.edit("CLAUDE.md", "British", "Indian")
    assert "lost a marker" in desk.install() and "British" not in desk.read("CLAUDE.md")
    assert desk.lore("capture", "--discard").code == desk.lore("capture", "--force").code == 1
    desk.run("uninstall")
    assert desk.read("CLAUDE.md").strip() == TEXT.replace("British", "Indian").strip()


def test_a_secret_is_neither_captured_nor_shown(desk):
    desk.install({SHARED: TEXT})
    desk.edit("CLAUDE.md", "British", token())
    result = desk.lore("capture")
    assert result.code == 1 and "credential" in result.out and desk.wiki.read(SHARED) == TEXT
    assert token() not in result.out + result.err + desk.doctor("instructions")


def test_the_wiki_may_not_hold_rule_blocks(desk):
    desk.commit({SHARED: AROUND})
    assert f"{SHARED}:5: error" in desk.lore("lint").out
    assert desk.lore("install").code == 1 and not desk.has("CLAUDE.md")


LINES = ["", " ", "a", "  a", "b ", "```", "<!--", "-->", "# é", "<learned_behaviors>"]
LINES += ["<learned_behaviors>\n- x\n</learned_behaviors>"]
CONTENTS = st.builds(str.join, st.sampled_from(["\n", "\r\n"]), st.lists(st.sampled_from(LINES)))


@given(CONTENTS)
def test_a_block_goes_in_and_out_without_a_trace(content):
    added = InstructionsFile(InstructionsFile(content, "w").put("shared", "New\n\n  text"), "w")
    assert added.text("shared") == "New\n\n  text"
    assert added.put("shared", "") == content
