import json

import pytest

from tests.machines import token
from tests.support.companion import hook

SHARED = "companion/settings.json"
MINE = "companion/machines/laptop/settings.json"


@pytest.fixture(autouse=True)
def laptop(home, monkeypatch):
    monkeypatch.setenv("LORE_DEVICE", "laptop")


def chosen(desk, path=SHARED):
    return json.loads(desk.wiki.git("show", f"HEAD:{path}"))


def test_chosen_keys_arrive_with_overrides_and_leave_again(desk):
    desk.set(theme="dark", env={"OWN": "1"}, permissions={"allow": ["Read"]})
    before = desk.files()
    shared = {"model": "opus", "env": {"A": "1", "B": "1"}, "permissions": {"allow": ["Bash(ls)"]}}
    assert desk.install({SHARED: shared, MINE: {"model": "haiku", "env": {"B": None}}}) == ""
    now = desk.settings
    assert (now["model"], now["theme"], now["env"]) == ("haiku", "dark", {"OWN": "1", "A": "1"})
    assert now["permissions"]["allow"] == ["Read", "Bash(ls)"]
    assert desk.lore("install", "--json").json["changed"] == []
    desk.install({MINE: None})
    assert desk.settings["model"] == "opus" and desk.doctor("preferences") == ""
    desk.run("uninstall")
    assert desk.files() == before


def test_capture_takes_only_what_is_named_and_nothing_of_ours(desk, rules):
    rules.add("no-force", deny='["Bash(git push --force*)"]')
    desk.commit({})
    desk.put("hooks/a.sh", "true\n")
    hooks = {"Stop": [hook("say done"), hook("sh ~/.claude/hooks/a.sh")]}
    env = {"EDITOR": "vi", "GH_TOKEN": token()}
    desk.set(model="opus", theme="dark", env=env, hooks=hooks, permissions={"deny": ["X"]})
    before = desk.files()
    desk.install()
    assert len(desk.settings["permissions"]["deny"]) == 3
    names = [f"settings.{key}" for key in ("model", "env", "hooks", "permissions")]
    result = desk.lore("capture", *names)
    assert result.code == 1 and "credential" in result.out and token() not in result.out
    assert chosen(desk) == {
        "model": "opus",
        "env": {"EDITOR": "vi"},
        "hooks": {"Stop": [hook("say done")]},
        "permissions": {"deny": ["X"]},
    }
    assert desk.lore("install", "--json").json["changed"] == []
    desk.run("uninstall")
    assert desk.files() == before


def test_captured_values_follow_the_wiki(desk):
    desk.set(model="opus", theme="dark", permissions={"allow": ["A", "B"]})
    desk.install()
    desk.run("capture", "settings.model", "settings.theme", "settings.permissions.allow")
    assert desk.install({SHARED: {"model": "haiku", "permissions": {"allow": ["B", "C"]}}}) == ""
    assert desk.settings["permissions"]["allow"] == ["B", "C"]
    desk.run("uninstall")
    assert desk.settings == {"model": "haiku", "theme": "dark", "permissions": {"allow": ["B"]}}


@pytest.mark.parametrize("theirs", ["opus", "sonnet"])
@pytest.mark.parametrize("mine", ["haiku", None])
@pytest.mark.parametrize("choice", [0, 1])
def test_an_edit_stays_until_a_remedy_is_chosen(desk, theirs, mine, choice):
    desk.install({SHARED: {"model": "opus"}})
    desk.set(model=mine)
    said = desk.install({SHARED: {"model": theirs}})
    assert desk.install() == said and "CONFLICT_MANUAL_EDIT" in said
    assert desk.settings.get("model") == mine
    desk.run(*said.split("`")[3::2][choice].split()[1:])
    assert desk.settings.get("model") == chosen(desk).get("model") == [mine, theirs][choice]
    assert desk.doctor("preferences") == ""


@pytest.mark.parametrize("own", ["mine", {"command": "mine"}])
def test_a_value_that_was_there_first_stays_or_comes_back(desk, own):
    desk.set(statusLine=own)
    assert "CONFLICT" in desk.install({SHARED: {"statusLine": {"command": "theirs"}}})
    assert desk.settings["statusLine"] == own
    desk.run("capture", "--discard", "settings.statusLine")
    assert desk.settings["statusLine"] == {"command": "theirs"}
    desk.run("uninstall")
    assert desk.settings == {"statusLine": own}


def test_an_override_settles_a_conflict_and_takes_later_edits(desk):
    desk.set(model="haiku")
    desk.install({SHARED: {"model": "opus"}})
    desk.run("capture", "--machine", "settings.model")
    desk.set(model="sonnet")
    desk.run("capture")
    assert (chosen(desk), chosen(desk, MINE)) == ({"model": "opus"}, {"model": "sonnet"})


def test_an_item_that_was_taken_out_stays_out_and_holds_up_no_other(desk):
    desk.install({SHARED: {"permissions": {"allow": ["A", "B"]}}})
    desk.set(permissions=desk.settings["permissions"] | {"allow": ["B"]})
    assert 'has lost "A"' in desk.install({SHARED: {"permissions": {"allow": ["A", "B", "C"]}}})
    assert desk.settings["permissions"]["allow"] == ["B", "C"]


def test_a_value_may_change_its_kind(desk):
    for value in ("text", {"a": {"b": 1}}, ["list"], {"a": 2}):
        assert desk.install({SHARED: {"key": value}}) == ""
        assert desk.settings["key"] == value


def test_a_pattern_that_a_rule_denies_too_is_there_once_while_either_wants_it(desk, rules):
    rule = rules.add("no-rm", deny='["Bash(rm *)"]')
    desk.commit({})
    desk.install()
    for files in ({SHARED: {"permissions": {"deny": ["Bash(rm *)"]}}}, {rule: None}):
        assert desk.install(files) == ""
        assert desk.settings["permissions"]["deny"].count("Bash(rm *)") == 1


@pytest.mark.parametrize(
    "bad", ['{"a": 1,}', "[]", '{"a": NaN}', '{"a": "\\ud800"}', '{"hooks": "[ ! -x /.lore/lore"}']
)
def test_a_faulty_file_is_an_error_and_changes_nothing(desk, bad):
    desk.install({SHARED: {"model": "opus"}})
    desk.commit({SHARED: bad})
    assert "invalid-companion" in desk.lore("lint").out
    assert f"{SHARED}:1" in desk.lore("install").err and desk.settings["model"] == "opus"
