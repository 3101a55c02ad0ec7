"""Writers meet a detached HEAD, a stopped git command, a rewritten remote and faulty settings."""

import json
import re
import subprocess

import pytest

from loregate.rules.projection import deny_patterns, project_rules
from tests.faults.world import RULE
from tests.wikis import page

STATES = {
    "detached": "git switch --detach",
    "merge": "git merge other",
    "rebase": "git rebase other",
    "cherry-pick": "git cherry-pick other",
    "revert": "git revert --no-commit HEAD",
    "am": "git format-patch -1 --stdout other | git am",
    "bisect": "git bisect start HEAD HEAD~2",
}


def follow(hint):
    """Run the first git command that a message gives."""
    command = re.search(r"`(git -C .*?)`", hint)[1]
    subprocess.run(command.replace("--continue", "--abort"), shell=True, check=True)


@pytest.mark.parametrize("state", STATES)
def test_a_write_is_refused_and_a_summary_is_kept(wiki, lore, tmp_path, state):
    wiki.git("branch", "other")
    for branch in ("other", "main"):
        wiki.git("switch", branch)
        wiki.commit()
        wiki.write("pages/kiln.md", page("Kiln", f"On {branch}.\n"))
        wiki.commit()
    subprocess.run(STATES[state], shell=True, capture_output=True)
    before = wiki.git("status", "--porcelain"), wiki.git("rev-parse", "HEAD")
    payload = tmp_path / "payload.json"
    payload.write_text(json.dumps({"summary": "Fired the kiln"}))
    refused = [lore("feedback", "Mind it", *RULE), lore("crystallize", "--minimal", payload)]
    assert [result.code for result in refused] == [1, 1] and "is kept" in refused[1].err
    assert (wiki.git("status", "--porcelain"), wiki.git("rev-parse", "HEAD")) == before
    follow(refused[0].err)
    assert lore("sync").code == 0 and "Fired the kiln" in wiki.git("show", "main:log.md")
    assert not list(wiki.state.glob("kept/*"))


@pytest.mark.parametrize("meanwhile", ["nothing", "fetch", "fetch with no record", "work"])
def test_a_purged_page_is_not_pushed_back(network, a, b, meanwhile):
    a.write("pages/purged.md", page("Purged"))
    a.commit()
    a.git("push")
    b.synced()
    a.git("reset", "--hard", "HEAD~")
    a.git("push", "--force")
    if meanwhile.startswith("fetch"):
        b.git("fetch")
    if meanwhile == "fetch with no record":
        next(b.state.glob("remote-*.json")).unlink()
    if meanwhile == "work":
        b.edit("pages/kiln.md", "Line 1.", "From b.")
    for _ in range(2):
        [notice] = b.sync().notices
        assert "rewritten" in notice.message
        assert network.remote.git("rev-parse", "main").strip() == a.head()
    follow(notice.hint)
    b.synced()
    assert not network.remote.git("log", "main", "--", "pages/purged.md")
    assert ("From b." in network.remote.git("show", "main:pages/kiln.md")) == (meanwhile == "work")


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("faulty", ["[wiki\n", "", '[wiki]\nid = "testwiki"\n[snyc]\n'])
def test_faulty_settings_do_not_push(a, faulty, is_committed):
    a.configure("[sync]\npush = false")
    a.commit()
    a.write("lore.toml", faulty)
    if is_committed:
        a.commit()
    report = a.sync()
    assert not report.pushed and "last valid" in str(report.notices[0])
    assert ("hooks do nothing" in str(report.notices[0])) == bool(faulty)


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_lost_ignore_file_frees_nothing(network, a, is_committed):
    a.write(".loreignore", "/private/\n")
    a.commit()
    (a.root / ".loreignore").unlink()
    if is_committed:
        a.commit()
    a.write("private/diary.txt", "Dear diary")
    for _ in range(2):
        assert "last valid" in str(a.sync().notices[0])
    assert b"Dear diary" not in network.remote_bytes()


@pytest.mark.parametrize("fault", [{"priority": "high"}, {"deny": "["}, {"status": None}])
def test_an_invalid_rule_keeps_its_block_and_its_deny_pattern(wiki, rules, fault):
    for fields in ({}, fault):
        rules.add("a", "Good", **{"deny": '["Bash(rm *)"]'} | fields)
        wiki.commit()
    assert deny_patterns(wiki) == ["Bash(rm *)"]
    assert "last valid" in project_rules(wiki, write=True, source="head").notices()[0]
    assert rules.entries() == ["- Good [[a]]"]
