import subprocess
import sys
import time

import pytest

from loregate.sync import pull as forward
from loregate.sync import remote
from loregate.sync.run import pull
from loregate.sync.state import is_due, last_report, take_news
from tests.machines import KILN
from tests.wikis import REPOSITORY, page


def test_without_a_remote_it_commits_and_a_new_remote_gets_everything(wiki, lore, tmp_path):
    wiki.write("pages/pot.md", page("Pot"))
    result = lore("sync")
    assert result.code == 0 and "Committed 1 file" in result.out and "no remote" in result.out
    wiki.git("init", "-q", "--bare", tmp_path / "new.git")
    wiki.git("remote", "add", "origin", tmp_path / "new.git")
    assert lore("sync", "--json").json["pushed"]
    assert wiki.git("rev-parse", "@{upstream}") == wiki.git("rev-parse", "HEAD")


def test_it_catches_up_after_being_offline_and_says_so_once(network, a, lore):
    a.git("remote", "set-url", "origin", "../gone.git")
    a.write("pages/pot.md", page("Pot"))
    assert lore("sync", "--background", "--wiki", a.root) == (1, "", "")
    assert [notice.kind for notice in take_news(a)] == ["offline"]
    a.sync()
    assert take_news(a) == [] and last_report(a).notices
    a.git("remote", "set-url", "origin", "../remote.git")
    assert a.synced().pushed and b"Pot" in network.remote_bytes()


def test_a_conflict_stays_news_until_it_is_shown(a, b):
    for machine in (a, b):
        machine.edit("pages/kiln.md", "Line 1.", machine.root.name)
        machine.sync()
    b.synced()
    assert [notice.kind for notice in take_news(b)] == ["conflict"]
    assert take_news(b) == []


def test_it_stands_aside_during_the_user_s_merge(a, b):
    for machine in (a, b):
        machine.edit("pages/kiln.md", "Line 1.", machine.root.name)
    a.synced()
    b.commit()
    subprocess.run(["git", "pull", "--no-rebase"], cwd=b.root, capture_output=True)
    before = b.status(), b.head()
    assert "under way" in b.sync().notices[0].message
    assert (b.status(), b.head()) == before


def test_another_wiki_s_remote_is_refused(network, wiki, lore):
    wiki.git("commit", "--amend", "-m", "Another start")
    wiki.git("remote", "add", "origin", network.remote.root)
    assert "shares no history" in lore("sync").out


def test_a_push_that_is_overtaken_merges_and_tries_again(a, b, monkeypatch):
    push = remote.push

    def overtaken(*args):
        monkeypatch.setattr(remote, "push", push)
        a.write("pages/cup.md", page("Cup"))
        a.synced()
        return push(*args)

    monkeypatch.setattr(remote, "push", overtaken)
    b.write("pages/pot.md", page("Pot"))
    assert b.synced().pushed and b.has("pages/cup.md")


def test_a_pull_touches_only_what_changed_and_commits_nothing(a, b):
    a.edit("pages/kiln.md", "Line 1.", "From a.")
    a.synced()
    b.write("pages/pot.md", page("Pot"))
    untouched = (b.root / "pages/glaze.md").stat()
    assert "pages/kiln.md" in pull(b).pulled
    assert (b.root / "pages/glaze.md").stat().st_ctime_ns == untouched.st_ctime_ns
    assert b.status() == ["?? pages/pot.md"]


def test_an_editor_s_save_during_a_pull_is_kept(a, b, monkeypatch):
    a.edit("pages/kiln.md", "Line 1.", "From a.")
    a.synced()
    read = forward._Move._read

    def save_after_reading(move, path):
        data = read(move, path)
        if data == KILN.encode():
            b.edit(path, "Line 8.", "Typed meanwhile.")
        return data

    monkeypatch.setattr(forward._Move, "_read", save_after_reading)
    b.synced()
    assert b.read("pages/kiln.md") == a.read("pages/kiln.md").replace("Line 8.", "Typed meanwhile.")


def test_a_pull_never_writes_through_a_local_symlink(a, b, tmp_path):
    a.write("pages/more/pot.md", page("Pot"))
    a.synced()
    (tmp_path / "outside").mkdir()
    (b.root / "pages/more").symlink_to(tmp_path / "outside")
    assert "in the way" in pull(b).notices[0].message
    assert not any((tmp_path / "outside").iterdir())
    (b.root / "pages/more").unlink()
    assert "pages/more/pot.md" in b.synced().pulled


def test_git_s_line_end_conversion_is_respected(a, b):
    b.git("config", "core.autocrlf", "true")
    b.write("pages/kiln.md", KILN.replace("\n", "\r\n"))
    a.edit("pages/kiln.md", "Line 1.", "From a.")
    a.synced()
    b.synced()
    assert b.read("pages/kiln.md") == a.read("pages/kiln.md").replace("\n", "\r\n")
    assert b.status() == [] and b.head() == a.head()


@pytest.mark.parametrize("change", ["edit", "removal"])
def test_a_sync_is_due_only_after_a_change(a, change):
    time.sleep(0.02)  # a change in the tick in which a sync starts counts as later
    a.synced()
    assert not is_due(a)
    if change == "edit":
        a.edit("pages/kiln.md", "Line 1.", "Line 9.")
    else:
        (a.root / "pages/glaze.md").unlink()
    assert is_due(a)
    a.configure("[sync]\nautomatic = false")
    assert not is_due(a)


def test_asking_whether_a_sync_is_due_imports_nothing_heavy():
    script = "import sys, loregate.sync.state; print(*sys.modules)"
    command = [sys.executable, "-S", "-c", script]
    loaded = subprocess.run(command, cwd=REPOSITORY, capture_output=True, check=True).stdout.split()
    assert not {b"subprocess", b"yaml", b"tomllib", b"dataclasses"} & set(loaded)


def test_a_session_start_loads_the_gate_only_when_there_is_something_to_pull():
    script = "import sys, loregate.sync.run; print(*sys.modules)"
    command = [sys.executable, "-c", script]
    loaded = subprocess.run(command, cwd=REPOSITORY, capture_output=True, check=True).stdout.split()
    assert not {b"loregate.gate.engine", b"loregate.sync.merge"} & set(loaded)


def test_a_dry_run_says_what_a_sync_then_does(a, b, lore):
    b.write("pages/pot.md", page("Pot"))
    b.synced()
    a.edit("pages/kiln.md", "Line 1.", "From a.")
    a.write("pages/bad.md", "No front matter.\n")
    before = a.head(), a.status()
    told = lore("sync", "--dry-run", "--json", "--wiki", a.root)
    assert (a.head(), a.status()) == before and told.code == 1
    assert told.json["committed"] == ["pages/kiln.md"] and "pages/pot.md" in told.json["pulled"]
    assert told.json | {"time": 0} == lore("sync", "--json", "--wiki", a.root).json | {"time": 0}
