import json
import shutil

import pytest

from tests.wikis import SampleWiki

PATTERN = "Bash(pip install*)"
LOCAL = ".claude/settings.local.json"


@pytest.fixture
def shop(installable, rules, wiki, home, lore, monkeypatch):
    """A project's repository, which is the current folder."""
    rules.project("shop")
    wiki.commit()
    shop = SampleWiki(home / "code/shop")
    shop.git("init", "-q")
    assert lore("install").code == 0
    monkeypatch.chdir(shop.root)
    return shop


def deny(lore):
    return lore("feedback", "Use uv, not pip", "--deny", PATTERN)


@pytest.mark.parametrize(
    "undo", [["uninstall"], ["feedback", "--topic=use-uv-not-pip", "--status=archived"]]
)
def test_a_pattern_holds_in_its_project_and_leaves_no_trace(shop, home, lore, undo):
    shop.write(".git/info/exclude", "mine")
    assert deny(lore).err == ""
    assert json.loads(shop.read(LOCAL)) == {"permissions": {"deny": [PATTERN]}}
    assert shop.git("status", "--porcelain") == ""
    assert PATTERN not in (home / ".claude/settings.json").read_text()
    assert f"denies {PATTERN} in {shop.root / LOCAL}" in lore("rules").out
    assert lore("doctor", "claude-project-deny").code == 0
    assert lore(*undo).code == 0
    assert not (shop.root / LOCAL).exists() and shop.read(".git/info/exclude") == "mine"


def test_the_user_s_own_local_settings_come_back_whole(shop, lore):
    shop.write(LOCAL, theirs := '{ "permissions": {"allow": ["Bash(ls)"]} }')
    assert deny(lore).err == "" and PATTERN in shop.read(LOCAL)
    assert (lore("uninstall").code, shop.read(LOCAL)) == (0, theirs)


def test_a_deleted_checkout_is_not_made_again(shop, home, lore, monkeypatch):
    deny(lore)
    monkeypatch.chdir(home)
    shutil.rmtree(shop.root)
    assert "No checkout of `shop`" in lore("rules").out
    assert (lore("uninstall").code, shop.root.exists()) == (0, False)


@pytest.mark.parametrize("cause", ["git tracks", "share", ".gitignore", "not valid", "installed"])
def test_a_warning_says_why_it_is_not_enforced(shop, rules, wiki, lore, monkeypatch, cause):
    if cause == "git tracks":
        shop.write(LOCAL, "{}")
        shop.git("add", "-f", LOCAL)
    elif cause == "share":
        rules.project("mill", shop.root / "mill")
        wiki.commit()
    elif cause == ".gitignore":
        shop.write(".gitignore", "!*.json")
    elif cause == "not valid":
        shop.write(LOCAL, "{,")
    else:
        lore("uninstall")
        monkeypatch.setenv("LORE_WIKI", str(wiki.root))
    before = shop.git("status", "--porcelain"), shop.read(".git/info/exclude")
    result = deny(lore)
    assert result.code == 0 and "not enforced" in result.err and cause in result.err
    assert (shop.git("status", "--porcelain"), shop.read(".git/info/exclude")) == before
