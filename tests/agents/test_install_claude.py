"""Install and uninstall, on the user's real kinds of files."""

import json
import os
import shutil

import pytest

from hooks.hosts import claude
from loregate.agents import receipt, settings_file
from loregate.agents.install import refresh
from loregate.gate.git_hooks import is_armed
from tests.support.lifecycle import lend_code
from tests.wikis import make_wiki
from vault.machine import data_dir, installed_wiki

THEIRS = {"type": "command", "command": "say done"}
SETTINGS = {"model": "é", "hooks": {"Stop": [{"hooks": [THEIRS]}]}, "permissions": {"deny": ["X"]}}
SAVED = {
    "absent": None,
    "empty": b"",
    "blank": b"{ }",
    "blank containers": b'{"hooks": {\n}, "permissions": {"deny": [ ]}, "n": 1.50}',
    "compact": json.dumps(SETTINGS).encode(),
    "tabs, BOM, CRLF": json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": json.dumps(SETTINGS, indent=4, ensure_ascii=False).encode("utf-16"),
}


def files_of(home):
    """Everything in a home but our own data."""
    paths = (path for path in home.rglob("*") if not path.is_relative_to(home / ".local/share"))
    return {
        path: os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in paths
        if path != home / ".local"
    }


@pytest.fixture
def settings(installable, home):
    return home / ".claude/settings.json"


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def read(file):
    return json.loads(file.read_bytes())


@pytest.mark.parametrize("saved", SAVED)
def test_install_twice_then_uninstall_restores_every_byte(settings, wiki, rules, home, lore, saved):
    rules.add("no-force", deny='["Bash(git push --force*)"]')
    wiki.commit()
    if SAVED[saved] is not None:
        put(settings, SAVED[saved])
        rules.put("My own notes.\r\n")
    before = files_of(home)
    assert lore("install", "--dry-run").code == 0 and files_of(home) == before
    assert lore("install").code == 0
    assert read(settings)["permissions"]["deny"][-2:] == [
        f"Edit(/{wiki.root}/sources/**)",
        "Bash(git push --force*)",
    ]
    assert "no-force" in rules.claude_md.read_text()
    assert (home / ".claude/commands/lore/query/SKILL.md").is_file()
    assert os.path.samefile(shutil.which("lore"), wiki.root / ".lore/lore")
    times = [file.stat().st_mtime_ns for file in (settings, receipt.receipt_file())]
    assert lore("install", "--json").json["changed"] == []
    assert times == [file.stat().st_mtime_ns for file in (settings, receipt.receipt_file())]
    assert lore("uninstall").code == 0
    assert (files_of(home), installed_wiki(), is_armed(wiki)) == (before, None, False)
    assert lore("uninstall").out == "Nothing is installed.\n"


def test_uninstall_leaves_an_instructions_file_that_was_empty(settings, wiki, rules, home, lore):
    rules.add("gloves")
    wiki.commit()
    rules.put("")
    before = files_of(home)
    assert lore("install").code == 0 and "gloves" in rules.claude_md.read_text()
    assert lore("uninstall").code == 0
    assert (files_of(home), rules.claude_md.read_bytes()) == (before, b"")


def test_new_code_brings_its_hooks_but_a_commit_puts_none_back(settings, wiki, lore, monkeypatch):
    with monkeypatch.context() as older:
        older.delitem(claude.HOST.hooks.events, "SubagentStart")
        older.setitem(claude.HOST.hooks.matchers, "PostToolUse", "Write")
        lore("install")
        edited = read(settings)
        del edited["hooks"]["Stop"]
        put(settings, edited)
        assert refresh(wiki) == [] and read(settings) == edited
    assert refresh(wiki) == []
    (group,) = read(settings)["hooks"]["PostToolUse"]
    assert "Read" in group["matcher"] and lore("doctor", "claude-hooks").code == 0


def test_what_the_user_changed_since_survives(settings, wiki, lore):
    put(settings, {"permissions": {"deny": [f"Edit(/{wiki.root}/sources/**)"]}})
    lore("install")
    edited = read(settings) | {"theme": "dark"}
    edited["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    edited["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] = 9
    put(settings, edited)
    lore("uninstall")
    assert read(settings) == edited | {"hooks": {"Stop": [{"hooks": [THEIRS]}]}}


@pytest.mark.parametrize("bad", [b'{\n"a": 1,\n}', b"[]", b'{"hooks": [], "permissions": 1}'])
def test_settings_that_do_not_parse_are_left_alone(settings, lore, bad):
    put(settings, bad)
    result = lore("install")
    assert (result.code, settings.read_bytes()) == (1, bad)
    assert str(settings) in result.err and "left alone" in result.err
    assert lore("doctor", "claude-hooks").code == 1
    assert (lore("uninstall").code, settings.read_bytes()) == (0, bad)


def test_an_uninstall_that_failed_can_be_finished(settings, lore):
    lore("install")
    put(settings, (good := settings.read_bytes()) + b",")
    assert lore("uninstall").code == 1
    put(settings, good)
    assert lore("uninstall").code == 0 and not settings.exists()


@pytest.mark.parametrize("writes", [1, 2, 3, 4, 5, 6, 7, 12, 13])
def test_a_killed_install_can_be_rerun_and_reversed(settings, home, lore, monkeypatch, writes):
    put(settings, SAVED["blank containers"])
    before, left, write = files_of(home), iter(range(writes)), receipt.write_atomic

    def write_or_die(*args, **options):
        if next(left, None) is None:
            raise KeyboardInterrupt
        write(*args, **options)

    with monkeypatch.context() as patch:
        for module in (receipt, settings_file):
            patch.setattr(module, "write_atomic", write_or_die)
        assert lore("install").code == 130
    assert lore("install").code == lore("uninstall").code == 0
    assert files_of(home) == before


def test_a_linked_settings_file_and_the_users_commands_stay(settings, home, lore):
    put(real := home / "dotfiles/settings.json", SETTINGS)
    real.chmod(0o600)
    for theirs in (".local/bin/lore", ".claude/commands/lore/query/SKILL.md"):
        put(home / theirs, b"mine")
    settings.symlink_to(real)
    before = files_of(home)
    assert lore("install").code == 0
    assert "SessionStart" in read(real)["hooks"] and real.stat().st_mode & 0o777 == 0o600
    assert "is yours" in lore("doctor", "claude-skills").out
    lore("uninstall")
    assert files_of(home) == before


def test_a_moved_wiki_is_installed_in_place_of_itself(settings, wiki, home, lore, monkeypatch):
    before = files_of(home)
    lore("install")
    monkeypatch.chdir(moved := wiki.root.rename(wiki.root.with_name("it's moved [1]")))
    assert "no longer at" in lore("doctor", "git").out
    assert lore("install").code == 0
    assert f"{wiki.root}/" not in settings.read_text() and len(read(settings)["hooks"]["Stop"]) == 1
    monkeypatch.chdir(home)
    shutil.rmtree(moved)
    assert lore("uninstall").code == 0 and files_of(home) == before


def test_one_wiki_is_installed_at_a_time(settings, wiki, tmp_path, lore):
    lore("install")
    other = lend_code(make_wiki(tmp_path / "other"))
    assert str(wiki.root) in lore("install", "--wiki", other.root).err
    assert f"{wiki.root}/" not in settings.read_text() and installed_wiki() == other.root
    assert not (wiki.state / "installed").exists()


@pytest.fixture
def crontab(settings, home, lore, fake_program, monkeypatch):
    """The table of a stand-in for `crontab`, with a job of the user's and the wiki's own."""
    (table := home / "table").write_text("5 4 * * * backup\n")
    read_or_replace = f"""
import sys
if sys.argv[1] == "-":
    open({str(table)!r}, "w").write(sys.stdin.read())
else:
    print(open({str(table)!r}).read(), end="")"""
    fake_program("crontab", read_or_replace)
    monkeypatch.setattr("platform.system", lambda: "Linux")
    assert lore("install").code == lore("schedule", "install").code == 0
    return table


def test_uninstall_ends_the_schedule_but_another_install_does_not(crontab, tmp_path, lore):
    jobs = crontab.read_text()
    lore("install", "--wiki", lend_code(make_wiki(tmp_path / "other")).root)
    lore("uninstall")
    lore("install")
    assert crontab.read_text() == jobs and "loregate" in jobs
    assert "scheduled jobs" in lore("uninstall").err
    assert crontab.read_text() == "5 4 * * * backup\n"


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_the_jobs_of_a_moved_wiki_are_removed(crontab, wiki, lore, monkeypatch, command):
    monkeypatch.chdir(wiki.root.rename(wiki.root.with_name("moved")))
    assert lore(command).err.count("scheduled jobs") == 1
    assert crontab.read_text() == "5 4 * * * backup\n"


def test_a_lost_receipt_registers_nothing_twice(settings, lore):
    lore("install")
    once = settings.read_bytes()
    shutil.rmtree(data_dir())
    assert lore("install").code == 0 and settings.read_bytes() == once
    lore("uninstall")
    assert ".lore/lore" not in settings.read_text()


def test_git_only_touches_no_agent(settings, wiki, lore):
    assert lore("install", "--git-only").code == 0
    assert is_armed(wiki) and not settings.parent.exists() and installed_wiki() is None
    lore("install")
    lore("uninstall")
    assert is_armed(wiki)


def test_a_commit_or_a_pull_makes_a_rule_live(installable, wiki, rules, home, lore, monkeypatch):
    settings = home / "elsewhere/settings.json"
    with monkeypatch.context() as patch:  # a git client may lack the variable
        patch.setenv("CLAUDE_CONFIG_DIR", str(settings.parent))
        lore("install")
    wiki.git("branch", "before")
    rules.add("no-force", deny='["Bash(git push --force*)"]')
    wiki.commit()
    assert "--force" in settings.read_text()
    assert "no-force" in settings.with_name("CLAUDE.md").read_text()
    wiki.git("checkout", "-q", "before")
    lore("hook", "post-commit")
    assert "--force" not in settings.read_text()
    wiki.git("pull", "-q", ".", "main")
    assert "--force" in settings.read_text() and not (home / ".claude").exists()
    wiki.git("reset", "-q", "--hard", "HEAD~")
    wiki.write("hot.md", "Local work.")
    wiki.commit()
    assert "--force" not in settings.read_text()
    wiki.git("pull", "-q", "--rebase", ".", "main")
    assert "--force" in settings.read_text()
    rules.add("no-force", deny='["Bash(git push --force*)"]', status="archived")
    wiki.commit()
    assert "--force" not in settings.read_text()


def test_the_entry_for_claude_desktop_is_printed_once(installable, lore):
    assert "claude_desktop_config.json" in lore("install").out
    assert len(lore("install").out.splitlines()) == 1


def test_status_names_a_rule_that_was_edited_by_hand(settings, wiki, rules, lore):
    rules.add("gloves")
    wiki.commit()
    assert lore("install").code == 0
    assert lore("status", "--json").json["waiting"] == []
    rules.edit("mind gloves", "mind mittens")
    (item,) = lore("status", "--json").json["waiting"]
    assert item["details"][0].startswith(f"{rules.claude_md}:")
    assert "--import" in "".join(lore(*item["command"].split()[1:])[1:])
