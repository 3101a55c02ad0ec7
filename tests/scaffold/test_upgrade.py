import errno
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from loregate.scaffold.release import read_tree, update_shared_file
from loregate.scaffold.upgrade import has_update
from tests.faults.children import Killed, in_child
from tests.support.releases import COPIER, MARKER, NEW_HOOK, OWN_HOOK
from tests.support.scaffold import run
from tests.support.yaml import load_yaml
from tests.wikis import SampleWiki, page

CONFIG = ".pre-commit-config.yaml"


def files_of(wiki, *skip):
    return read_tree(wiki.root, skip=frozenset({".git", "__pycache__", *skip}))


def users_files(wiki):
    return files_of(wiki, ".lore", CONFIG, ".copier-answers.yml")


@pytest.fixture
def upgrade(lore, monkeypatch):
    """`lore upgrade --apply` in this process, without starting the new code afterwards."""
    monkeypatch.setattr("loregate.scaffold.upgrade.finish_with_new_code", lambda wiki: None)
    return lambda *args: lore("upgrade", "--apply", *args)


@pytest.mark.parametrize("by", ["copier", "lore"])
def test_an_upgrade_to_a_new_schema_loses_nothing_and_can_be_committed(old_wiki, by):
    before = users_files(old_wiki)
    if by == "copier":
        run(*COPIER, "update", "--trust", cwd=old_wiki.root)
        commit = "git add -A && git commit -m Upgrade"
    else:
        commit = old_wiki.lore("upgrade", "--apply", check=True).stdout.splitlines()[-1]

    after = users_files(old_wiki)
    assert after.keys() - before.keys() == {"MIGRATION-v2.md", "_notes/new.txt"}
    assert {path: after[path] for path in before} == before
    assert old_wiki.read(".lore/schema/VERSION") == "2\n"
    assert (old_wiki.root / ".lore/loregate/added.py").exists()
    assert not (old_wiki.root / ".lore/schema/tip.schema.json").exists()
    assert old_wiki.read(CONFIG).endswith(NEW_HOOK + MARKER + OWN_HOOK)
    tasks = [line for line in old_wiki.read("MIGRATION-v2.md").splitlines() if "[ ]" in line]
    assert [task.partition(".md`: ")[0] for task in tasks] == ["- [ ] `pages/kiln"]
    assert "`audience` is missing" in tasks[0]

    said = run("sh", "-c", commit, cwd=old_wiki.root).said
    assert "from-the-release" in said and "my-own" in said
    assert old_wiki.git("status", "--porcelain") == ""
    old_wiki.write("pages/new.md", page("New"))
    assert "audience" in old_wiki.try_commit().said


def test_what_a_release_created_stays_deleted(old_wiki):
    old_wiki.lore("upgrade", "--apply", check=True)
    shutil.rmtree(old_wiki.root / "_notes")
    (old_wiki.root / "MIGRATION-v2.md").unlink()
    before = files_of(old_wiki)
    assert "up to date" in old_wiki.lore("upgrade", "--apply", check=True).stdout
    assert files_of(old_wiki) == before


def test_only_a_newer_release_counts_as_an_update(old_wiki):
    assert has_update(old_wiki)
    old_wiki.lore("upgrade", "--apply", check=True)
    old_wiki.write(".lore/loregate/added.py", "# edited here")
    assert not has_update(old_wiki)
    old_wiki.write(".copier-answers.yml", "_src_path: file:///gone\n")
    assert not has_update(old_wiki)


def test_a_preview_changes_nothing(old_wiki, lore):
    before = files_of(old_wiki)
    plan = lore("upgrade", "--json").json
    assert (plan["applied"], plan["checklist"]) == (False, "MIGRATION-v2.md")
    assert plan["created"] == ["_notes/new.txt"]
    assert ".lore/schema/VERSION" in plan["changed_code"]
    assert "Add --apply" in lore("upgrade").out
    assert files_of(old_wiki) == before


def test_unrelated_uncommitted_files_and_a_file_of_the_same_name_are_left_alone(old_wiki, upgrade):
    old_wiki.write("_notes/new.txt", "Mine.\n")
    old_wiki.write("pages/kiln.md", page("Kiln", "Half a thought"))
    old_wiki.write("pages/staged.md", page("Staged"))
    old_wiki.git("add", "pages/staged.md")
    before = users_files(old_wiki)
    assert upgrade().code == 0
    assert users_files(old_wiki) == before
    assert old_wiki.git("diff", "--cached", "--name-only") == "pages/staged.md\n"


def test_an_edit_to_the_code_stops_both_ways_of_upgrading_until_forced(old_wiki, upgrade):
    edited = old_wiki.read(".lore/vault/errors.py") + "# mine\n"
    old_wiki.write(".lore/vault/errors.py", edited)
    old_wiki.commit()
    by_copier = run(*COPIER, "update", "--trust", cwd=old_wiki.root, check=False)
    assert by_copier.returncode and ".lore/vault/errors.py" in by_copier.said
    refused = upgrade()
    assert refused.code == 1 and "--force" in refused.err
    assert old_wiki.git("status", "--porcelain") == ""

    assert upgrade("--force").code == 0
    assert "# mine" not in old_wiki.read(".lore/vault/errors.py")
    [copy] = old_wiki.state.glob("upgrades/*/.lore/vault/errors.py")
    assert copy.read_text() == edited


def test_a_source_that_moved_is_named_with_from_and_remembered(old_wiki, releases, upgrade):
    old_wiki.write(".copier-answers.yml", "_src_path: /gone/template\n_commit: abc1234\n")
    refused = old_wiki.lore("upgrade")
    assert refused.returncode == 1 and "--from" in refused.stderr
    assert upgrade("--from", f"file://{releases}/template").code == 0
    answers = load_yaml(old_wiki.read(".copier-answers.yml"))
    assert answers["_src_path"] == f"file://{releases}/template"
    assert answers["_commit"] in SampleWiki(releases / "template").git("rev-parse", "HEAD")


def test_a_source_with_uncommitted_changes_is_taken_as_it_stands(old_wiki, releases, upgrade):
    source = shutil.copytree(releases / "template", old_wiki.root.parent / "src", symlinks=True)
    (source / "loregate/draft.py").write_text("")
    assert upgrade("--from", source).code == 0
    assert (old_wiki.root / ".lore/loregate/draft.py").exists()
    assert "_commit" not in old_wiki.read(".copier-answers.yml")
    (source / "loregate/draft.py").unlink()
    assert upgrade().code == 0
    assert not (old_wiki.root / ".lore/loregate/draft.py").exists()


def test_an_older_release_is_refused(old_wiki, upgrade):
    upgrade()
    refused = upgrade("--ref", "HEAD~")
    assert refused.code == 1 and "older" in refused.err
    assert old_wiki.read(".lore/schema/VERSION") == "2\n"


def test_a_wiki_without_a_manifest_is_read_from_its_history(old_wiki, upgrade):
    (old_wiki.root / ".lore/manifest.json").unlink()
    assert upgrade().code == 0
    assert not (old_wiki.root / "pages/getting-started.md").exists()
    assert old_wiki.read("_notes/new.txt")
    assert old_wiki.read(CONFIG).endswith(NEW_HOOK + MARKER + OWN_HOOK)


def test_a_shared_file_without_its_marker_is_kept_and_the_new_one_saved(old_wiki, upgrade):
    old_wiki.write(CONFIG, "repos: []\n")
    result = upgrade()
    assert old_wiki.read(CONFIG) == "repos: []\n"
    [copy] = old_wiki.state.glob(f"upgrades/*/{CONFIG}")
    assert str(copy) in result.err and NEW_HOOK in copy.read_text()


def test_a_wiki_unknown_to_this_machine_does_not_choose_the_source(releases, lore):
    refused = lore("upgrade", "--wiki", releases / "wiki")
    assert refused.code == 1 and "not created or installed" in refused.err


OLD, NEW = (f"a\nb\nc\n{added}{MARKER}".encode() for added in ("", "d\n"))


@pytest.mark.parametrize(
    ("current", "expected"),
    [
        (OLD + b"mine", NEW + b"mine"),
        (OLD.rstrip(), NEW),
        (NEW + b"mine", NEW + b"mine"),
        (b"top\n" + OLD + b"mine", b"top\n" + NEW + b"mine"),
        (b"\xef\xbb\xbf" + OLD, b"\xef\xbb\xbf" + NEW),
        (OLD.replace(b"\n", b"\r\n") + b"mine\n", NEW.replace(b"\n", b"\r\n") + b"mine\n"),
        (OLD.replace(b"c\n", b"c\nmine\n"), None),
    ],
)
def test_our_part_of_a_shared_file_is_merged(current, expected):
    assert update_shared_file(current, OLD, NEW) == expected


def test_an_upgrade_stopped_between_its_two_renames_keeps_the_old_code(
    old_wiki, upgrade, monkeypatch
):
    before = read_tree(old_wiki.root / ".lore")
    rename = Path.rename

    def failing_for_the_new_code(path, target):
        if path.name == ".lore" and path.parent != old_wiki.root:
            raise OSError(errno.EIO, "Input/output error", str(path))
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", failing_for_the_new_code)
    assert upgrade("--wiki", old_wiki.root).code == 1
    assert read_tree(old_wiki.root / ".lore") == before


def test_an_upgrade_killed_between_its_two_renames_can_be_finished(old_wiki, upgrade):
    def killed_after_the_first():
        rename = Path.rename
        Path.rename = lambda *paths: (rename(*paths), os.kill(os.getpid(), signal.SIGKILL))
        upgrade("--wiki", old_wiki.root)

    before = users_files(old_wiki)
    with pytest.raises(Killed):
        in_child(killed_after_the_first)
    assert not (old_wiki.root / ".lore").exists()

    advice = re.search("`(git restore .*)`", old_wiki.try_commit().said)
    run("sh", "-c", advice[1], cwd=old_wiki.root)
    old_wiki.lore("upgrade", "--apply", check=True)
    assert old_wiki.read(".lore/schema/VERSION") == "2\n"
    assert not (old_wiki.root / ".lore-upgrade.tmp").exists()
    assert before.items() <= users_files(old_wiki).items()
