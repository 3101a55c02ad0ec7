"""Doctor finds each fault, and its remedy works."""

import re
import shlex

import pytest

from tests.support.lifecycle import lend_code
from tests.support.scaffold import run
from tests.wikis import make_wiki
from vault.layout import WORKFLOW_FILE
from vault.machine import CODE_ROOT, installed_wiki


@pytest.mark.parametrize(
    ("area", "lost"),
    [
        ("git", "../wiki/.git/hooks/pre-commit"),
        ("git", "../wiki/.git/lore/installed"),
        ("path", ".local/bin/lore"),
        ("claude-hooks", ".claude/settings.json"),
        ("claude-deny", ".claude/settings.json"),
        ("claude-skills", ".claude/commands/lore/query"),
        ("rules", ".claude/CLAUDE.md"),
        ("git", ".local/share/lore/receipt.json"),
    ],
)
def test_each_fault_is_found_and_its_remedy_works(installable, wiki, rules, home, lore, area, lost):
    rules.add("small-commits")
    wiki.commit()
    lore("install")
    (home / lost).unlink()
    result = lore("doctor", area, "--json")
    (fault,) = (each for each in result.json["checks"] if each["severity"] == "error")
    assert result.code == 1
    assert lore(*shlex.split(re.search("`(.*)`", fault["remedy"])[1])[1:]).code == 0
    assert lore("doctor", area).code == 0


def test_a_remedy_means_its_own_wiki_inside_another(installable, tmp_path, lore):
    other = lend_code(make_wiki(tmp_path / "other"))
    remedy = lore("doctor", "--wiki", other.root, "--json", "path").json["checks"][0]["remedy"]
    lore(*shlex.split(re.search("`(.*)`", remedy)[1])[1:])
    assert installed_wiki() == other.root


def test_a_fault_in_the_settings_is_named_once(installable, wiki, lore):
    lore("install")
    wiki.configure("bad =")
    faults = [each for each in lore("doctor", "--json").json["checks"] if each["remedy"]]
    assert [each["area"] for each in faults] == ["settings"]


def test_doctor_on_a_whole_install_and_on_a_lost_remote(installable, wiki, tmp_path, lore):
    lore("install")
    assert {each["severity"] for each in lore("doctor", "--json").json["checks"]} == {"ok"}
    wiki.git("remote", "add", "origin", str(tmp_path / "gone.git"))
    assert "could not be reached" in lore("doctor", "remote").out


def test_the_remedy_for_a_launcher_that_does_not_run_works(real_wiki, lore):
    (real_wiki.root / ".lore/lore").chmod(0o644)
    fault = lore("doctor", "environment", "--json").json["checks"][0]
    run(*shlex.split(re.search("`(.*)`", fault["remedy"])[1]))
    assert (fault["severity"], lore("doctor", "environment").code) == ("error", 0)


def test_a_remedy_is_short_once_lore_is_on_path(installable, home, lore, monkeypatch):
    lore("install")
    (home / ".claude/settings.json").unlink()
    monkeypatch.setenv("PATH", str(home / ".local/bin"), prepend=":")
    assert "Run `lore install`." in lore("doctor", "claude-hooks").out


def test_what_the_last_sync_held_back_is_cleared_by_the_next(wiki, lore):
    wiki.write("pages/bad.md", "No front matter.\n")
    lore("sync")
    (wiki.root / "pages/bad.md").unlink()
    assert "This is from the last sync" in lore("doctor", "remote").out
    lore("sync")
    assert "Held back" not in lore("doctor", "remote").out


def test_a_workflow_with_actions_for_a_retired_node_is_reported(installable, wiki, lore):
    lore("install")
    current = next((CODE_ROOT / "template").glob("*/workflows/checks.yml")).read_text()
    wiki.write(WORKFLOW_FILE, current)
    assert "retired" not in lore("doctor", "workflow").out
    old = current.replace("checkout@v6", "checkout@v4")
    old = old.replace("python@v6", f"python@{'a' * 40} # v5.6.0")
    wiki.write(WORKFLOW_FILE, old.replace("\n", "\r\n"))
    said = lore("doctor", "workflow").out
    assert "checks.yml:11: actions/checkout@v4" in said and "actions/setup-python@v6" in said
