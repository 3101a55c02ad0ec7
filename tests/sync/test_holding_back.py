import re
import subprocess

import pytest

from loregate.gate.change import editing
from loregate.sources.acquire import acquire
from loregate.sources.store import store
from tests.machines import KILN, token
from tests.wikis import page


def held(report):
    assert {notice.kind for notice in report.notices} <= {"held-back"}, report.notices
    return [notice.path for notice in report.notices]


def test_valid_changes_go_in_one_commit_and_the_rest_waits(network, a):
    a.write("pages/pot.md", page("Pot", "See [[bad]].\n"))
    a.write('pages/발효 "기록".md', page("Other"))
    a.edit("pages/kiln.md", "Line 1.", "First.")
    a.write("pages/bad.md", "No front matter.\n")
    a.write("pages/key.md", page("Unmentionable", token()))
    a.write(".lore/vault/wiki.py", "broken")
    a.write(".loreignore", "/private/\n")
    a.write("private/diary.md", "Dear diary")
    start = a.head()
    assert held(a.sync()) == [".lore/vault/wiki.py", "pages/bad.md", "pages/key.md"]
    subject = network.remote.git("log", "--format=%s", f"{start}..main")
    assert subject == 'Add .loreignore, pot, 발효 "기록"; update kiln\n'
    assert not re.search(rb"ghp_|Unmentionable|Dear diary|broken", network.remote_bytes())
    assert [line[:2] for line in a.status()] == ["??"] * 4
    assert not a.sync().committed


def test_both_halves_of_a_rename_wait_with_the_pages_that_follow_it(a):
    (a.root / "pages/kiln.md").unlink()
    a.write("pages/oven.md", KILN + token())
    a.edit("pages/glaze.md", "[[kiln]]", "[[oven]]")
    a.write("pages/pot.md", page("Pot"))
    assert held(a.sync()) == ["pages/glaze.md", "pages/kiln.md", "pages/oven.md"]
    a.edit("pages/oven.md", token(), "")
    a.synced()
    assert a.git("log", "-1", "--format=%s") == "Rename kiln to oven; update glaze\n"


def test_a_removal_that_breaks_a_link_waits_but_not_the_page_that_links(a):
    (a.root / "pages/kiln.md").unlink()
    a.edit("pages/glaze.md", "Fired", "Baked")
    report = a.sync()
    assert held(report) == ["pages/kiln.md"] and "pages/glaze.md" in report.committed


def test_a_source_waits_with_its_text_and_its_citers(a, tmp_path):
    (tmp_path / "plan.txt").write_text("The kiln is fired twice, and cools for a whole day.\n")
    with editing(a) as change:
        stored = store(change, acquire(a, str(tmp_path / "plan.txt")))
        change.apply()
    a.write(stored.path, "Something else.\n")
    a.write("pages/pot.md", page("Pot", f"So.[^1]\n\n[^1]: [[{stored.path}]]\n"))
    assert held(a.sync()) == sorted(["pages/pot.md", stored.path, stored.text_path])


def test_the_cause_of_an_error_elsewhere_is_found(a):
    a.write("lore.toml", a.read("lore.toml") + "[sync]\npush = 3\n")
    a.write("pages/pot.md", page("Pot"))
    report = a.sync()
    assert held(report) == ["lore.toml"] and report.pushed


@pytest.mark.parametrize("place", ["file", "earlier commit", "message", "ignored file"])
def test_a_commit_made_without_the_checks_leaks_nothing(network, a, place):
    a.write(".loreignore", ".env\n")
    a.synced()
    a.write("pages/pot.md", page("Pot", token() if place in ("file", "earlier commit") else "x"))
    if place == "ignored file":
        a.write(".env", "Zq8Lm3Xv9")
    a.commit(token() if place == "message" else "Change")
    if place == "earlier commit":
        a.write("pages/pot.md", page("Pot"))
    a.write("pages/cup.md", page("Cup"))
    [notice] = a.sync().notices
    assert "Nothing was pushed" in notice.message and token() not in str(notice)
    a.git(*re.search(r"`git (reset \w+)`", notice.hint)[1].split())
    assert a.sync().pushed
    assert b"Zq8Lm3Xv9" not in network.remote_bytes() and b"Cup" in network.remote_bytes()


def test_allowing_a_harmless_value_frees_the_push(a):
    a.write("pages/pot.md", page("Pot", token()))
    a.commit()
    fingerprint = re.search(r"fingerprint (\w+)", a.sync().notices[0].message)[1]
    a.configure(f'[secrets]\nallow = ["{fingerprint}"]')
    assert a.synced().pushed


def test_a_file_taken_out_of_git_stays_on_disk(a):
    a.write(".loreignore", "glaze.md\n")
    a.git("rm", "-q", "--cached", "pages/glaze.md")
    a.synced()
    assert a.has("pages/glaze.md") and "glaze" not in a.git("ls-tree", "-r", "HEAD")


def test_an_upgrade_waits_as_a_whole_under_one_notice(a):
    upgrade = (".lore/manifest.json", ".lore/new.py", ".pre-commit-config.yaml", "MIGRATION-v2.md")
    for path in upgrade:
        a.write(path, "# New\n")
    a.write("pages/pot.md", page("Pot"))
    report = a.sync()
    [notice] = report.notices
    assert report.committed == ["index.md", "pages/pot.md"]
    subprocess.run(notice.hint.partition(": ")[2], shell=True, cwd=a.root, check=True)
    assert a.status() == [] and a.synced().pushed


def test_further_errors_in_a_held_back_page_are_counted(a):
    a.write("pages/pot.md", page("Pot", token(), type="nonsense"))
    [notice] = a.sync().notices
    assert "1 more error: `lore lint pages/pot.md`" in notice.hint


def test_a_placeholder_is_not_the_subject(a):
    a.write("pages/pots/.gitkeep", "")
    a.write("pages/pot.md", page("Pot"))
    a.sync()
    assert a.git("log", "-1", "--format=%s") == "Add pot\n"


def test_the_command_for_a_held_upgrade_works_from_any_folder(a, tmp_path):
    a.write(".lore/manifest.json", "{}")
    (notice,) = a.sync().notices
    subprocess.run(notice.hint.partition("commit it: ")[2], shell=True, cwd=tmp_path, check=True)
    assert a.git("status", "--porcelain") == ""
