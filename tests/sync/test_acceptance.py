import pytest

from loregate.sync.acceptance import guarded_changes
from loregate.sync.run import pull
from tests.wikis import page

GUARDED = [
    ".lore/vault/wiki.py",
    ".LORE/x.py",
    ".lo\u200cre/x.py",
    "extensions/hooks/x.md",
    "Extensions./x.md",
    "companion/CLAUDE.md",
    "LORE.toml",
    ".copier-answers.yml",
    ".pre-commit-config.yaml",
    "pages/.GitAttributes",
    "tools/linked.md",
    "tools/named.py",
    ".gitignore",
]


def test_what_waits(a):
    (a.root / "extensions").mkdir()
    (a.root / "extensions/x.md").symlink_to("../tools/linked.md")
    a.write("tools/named.py", "")
    a.write(".pre-commit-config.yaml", "entry: python ./tools/named.py\n")
    a.commit()
    start = a.head()
    for path in (*GUARDED, "pages/extensions.md", "extensions-notes.md", ".loreignore"):
        a.write(path, "new\n")
    a.write("tools/run", "new\n").chmod(0o755)
    (a.root / "pages/link").symlink_to("../.lore")
    a.commit()
    assert set(guarded_changes(a, start, a.head())) == {*GUARDED, "tools/run", "pages/link"}


def test_local_commits_go_on_until_the_change_is_accepted(a, b, lore):
    a.write("extensions/hooks/run.sh", "echo hello\n").chmod(0o755)
    a.synced()
    b.write("pages/pot.md", page("Pot"))
    assert pull(b).waiting
    waiting = lore("sync", "--wiki", b.root)
    assert waiting.code == 1 and "lore sync --accept" in waiting.out
    assert not b.has("extensions") and b.status() == []
    accepted = lore("sync", "--accept", "--wiki", b.root)
    assert accepted.code == 0 and "+echo hello" in accepted.out and "Pushed" in accepted.out
    assert (b.root / "extensions/hooks/run.sh").stat().st_mode & 0o100


def test_a_long_patch_goes_through_the_pager(a, b, lore, typing, monkeypatch):
    a.write("extensions/hooks/run.sh", "echo \x1b[2Jhello\n" * 200)
    a.synced()
    paged = []
    monkeypatch.setattr("pydoc.pager", paged.append)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    typing("y")
    assert "hello" not in lore("sync", "--accept", "--wiki", b.root).out
    assert paged[0].count("+echo [2Jhello") == 200 and b.has("extensions")


@pytest.mark.parametrize(("later", "taken"), [("extensions/b", False), ("pages/b.txt", True)])
def test_acceptance_covers_only_what_was_shown(a, b, later, taken):
    a.write("extensions/a", "a")
    a.synced()
    shown = b.sync().waiting
    a.write(later, "b")
    a.synced()
    b.sync(accepted=shown)
    assert b.has("extensions/a") == taken


def test_a_pull_by_hand_counts(a, b):
    a.configure("[sync]\npull_seconds = 5")
    a.synced()
    assert b.sync().waiting
    b.git("pull", "--ff-only")
    b.synced()


def test_a_dry_run_shows_the_change_without_taking_it(a, b, lore):
    a.configure("[sync]\nidle_minutes = 3")
    a.synced()
    assert "+idle_minutes = 3" in lore("sync", "--accept", "--dry-run", "--wiki", b.root).out
    assert "idle_minutes" not in b.read("lore.toml") and b.sync().waiting
