"""Only fake `crontab` and `launchctl` programs run here: the fixture puts them first on PATH."""

import json
import plistlib
import subprocess

import pytest

from loregate.sessions import notices
from tests.wikis import make_wiki

THEIRS = b"MAILTO=me\n# caf\xe9\n\n5 4 * * * backup --all\n"
CRONTAB = """
import os, sys
table = os.environ["HOME"] + "/table"
if os.path.exists(table + ".denied"):
    sys.exit("You are not allowed to use this program")
if sys.argv[1] == "-":
    open(table, "wb").write(sys.stdin.buffer.read())
elif os.path.exists(table):
    sys.stdout.buffer.write(open(table, "rb").read())
else:
    sys.exit("no crontab for you")
"""
LAUNCHCTL = "import os, sys; print(*sys.argv[1:], file=open(os.environ['HOME'] + '/calls', 'a'))"


@pytest.fixture(autouse=True)
def odd(tmp_path, fake_program, monkeypatch):
    fake_program("crontab", CRONTAB)
    fake_program("launchctl", LAUNCHCTL)
    wiki = make_wiki(tmp_path / "my 100% wiki's $HOME")
    echo = fake_program("echo-arguments", "import json, sys; print(json.dumps(sys.argv[1:]))")
    wiki.write(".lore/lore", echo.read_bytes()).chmod(0o755)
    monkeypatch.chdir(wiki.root)
    monkeypatch.setattr("platform.system", lambda: "Linux")
    return wiki


def logged(wiki, name):
    return json.loads((wiki.state / f"scheduled-{name}.log").read_text())


def test_cron_keeps_other_entries_and_its_lines_run(odd, lore, home):
    (home / "table").write_bytes(THEIRS)
    assert lore("schedule", "install").code == 0
    assert lore("schedule", "install", "--at", "23:30", "--deep").code == 0
    lines = (home / "table").read_bytes().removeprefix(THEIRS).decode().splitlines()
    assert [line.split()[:5] for line in lines] == [["30", "23", *"***"], ["30", "0", *"1**"]]
    assert lore("schedule", "--json").json["entries"] == lines
    for command in (line.split(" ", 5)[5] for line in lines):
        assert "%" not in command.replace("\\%", "")
        subprocess.run(["/bin/sh", "-c", command.replace("\\%", "%")], env={}, check=True)
    assert logged(odd, "ingest") == ["schedule", "run", "ingest", "--wiki", str(odd.root)]
    assert logged(odd, "lint")[-1] == "--deep"
    assert "The ingest last ran on" in lore("schedule").out
    assert lore("schedule", "remove").code == 0
    assert (home / "table").read_bytes() == THEIRS


def test_a_job_that_fails_is_told_once_and_forgotten_when_it_passes(odd, lore):
    file = odd.write("inbox/empty.txt", "")
    for shown in (1, 0):
        assert lore("schedule", "run", "ingest").code == 1
        assert sum("scheduled-ingest.log" in said for said in notices.take_unshown(odd)) == shown
    file.unlink()
    assert lore("schedule", "run", "ingest").code == 0
    assert notices.recent(odd) == {}
    assert lore("schedule", "run").code == lore("schedule", "remove", "lint").code == 2


def test_another_wikis_jobs_stay(lore, home, tmp_path):
    lore("schedule", "install")
    assert "Nothing" in lore("schedule", "remove", "--wiki", make_wiki(tmp_path / "b").root).out
    assert len((home / "table").read_text().splitlines()) == 2


def test_nothing_is_written_on_a_dry_run_misuse_or_an_unreadable_table(lore, home):
    assert "Would install" in lore("schedule", "install", "--dry-run").out
    assert lore("schedule", "install", "--at", "25:00").code == 2
    (home / "table.denied").touch()
    assert "not allowed" in lore("schedule", "install").err
    assert not (home / "table").exists()


def test_launchd(odd, lore, home, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    assert lore("schedule", "install").code == 0
    files = sorted((home / "Library/LaunchAgents").iterdir())
    ingest, lint = (plistlib.loads(file.read_bytes()) for file in files)
    assert lint["StartCalendarInterval"] == {"Day": 1, "Hour": 8, "Minute": 0}
    subprocess.run(ingest["ProgramArguments"], env=ingest["EnvironmentVariables"], check=True)
    assert logged(odd, "ingest") == ["schedule", "run", "ingest", "--wiki", str(odd.root)]
    assert lore("schedule", "remove").code == 0
    calls = [line.split()[0] for line in (home / "calls").read_text().splitlines()]
    assert calls == ["bootstrap"] * 2 + ["bootout"] * 2
    assert not any(file.exists() for file in files)
