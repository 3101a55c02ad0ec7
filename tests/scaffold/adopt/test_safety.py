import os

import pytest

from loregate.scaffold.adopt import run as adoption
from loregate.scaffold.adopt.checklist import CHECKLIST
from tests.support.adopt import contents
from tests.support.scaffold import RealWiki, run
from tests.wikis import TOKEN
from vault.errors import LoreError
from vault.git import git as git_output

KILN = {"kiln.md": "Hot.\n"}


def everything(root):
    return {file: file.is_file() and file.read_bytes() for file in root.rglob("*")}


@pytest.mark.parametrize("git", [False, True])
def test_a_dry_run_shows_the_plan_and_writes_nothing(git, notes, adopt, home):
    vault = notes(KILN | {"key.md": TOKEN, ".gitignore": "x\n"}, git)
    before = everything(vault.root), everything(home)
    shown = adopt(vault, "--dry-run", "--json").json
    assert "Nothing was changed." in adopt(vault, "--dry-run").out
    assert (everything(vault.root), everything(home)) == before
    assert adopt(vault, "--json").json == shown | {"applied": True}


@pytest.mark.parametrize("git", [False, True])
def test_a_secret_is_named_and_stays_out_of_git(git, notes, adopt, lore, gated):
    vault = notes(KILN, git)
    vault.write("keys [old].md", f"---\ntitle: Zebra\n---\n{TOKEN}\n")
    vault.write(".obsidian/plugins/x/data.json", f'{{"key": "{TOKEN}"}}')
    vault.write("private/diary.md", "Dear diary.\n")
    said = adopt(vault).out
    assert "keys [old].md, which holds a secret" in said
    assert "data.json, which holds a secret" in said
    assert "`keys [old].md:4`" in vault.read(CHECKLIST)
    assert gated(vault) == []
    stored = git_output(vault.root, "cat-file", "--batch-all-objects", "--batch").decode("latin-1")
    assert not any(word in stored + said for word in (TOKEN, "Zebra", "diary"))

    def waiting():
        found = lore("lint", "--json", "--wiki", vault.root).json["findings"]
        return [each["path"] for each in found if each["rule"] == "left-out"]

    assert waiting() == [".obsidian/plugins/x/data.json", "keys [old].md"]
    vault.write("keys [old].md", "Gone.\n")
    vault.git("add", "--force", "keys [old].md")
    assert (gated(vault), waiting()) == ([], [".obsidian/plugins/x/data.json"])


def test_a_secret_in_history_is_named(notes, adopt):
    said = adopt(notes({"key.md": TOKEN}, git=True)).out
    assert "key.md holds a secret, and git has the file already" in said


def test_large_files_and_other_repositories_are_named(notes, adopt, monkeypatch, gated):
    monkeypatch.setattr("vault.snapshot.MAX_FILE_BYTES", 1000)
    vault = notes(KILN | {"film.mov": "x" * 1001, "clone/a.md": ""})
    run("git", "init", vault.root / "clone")
    os.symlink("/nowhere", vault.root / "link.md")
    assert list(adopt(vault, "--json").json["held"]) == ["clone/", "film.mov"]
    assert vault.git("status", "--porcelain") == ""


def test_work_in_progress_stays_as_it_was(notes, adopt):
    vault = notes(KILN | {"staged.md": "One.\n", "gone.md": ""}, git=True)
    vault.write("staged.md", "Two.\n")
    vault.git("add", "staged.md")
    vault.write("kiln.md", "Hotter.\n")
    vault.write("untracked.md", "New.\n")
    (vault.root / "gone.md").unlink()
    status = vault.git("status", "--porcelain")
    adopt(vault)
    assert vault.git("status", "--porcelain") == status
    assert "untracked" not in vault.read("index.md")


@pytest.mark.parametrize("folder", [".git/hooks", ".githooks"])
def test_own_hooks_are_kept_but_cannot_touch_the_adoption(folder, notes, adopt):
    vault = notes(KILN | {".gitignore": "*secret*\nhooks/\n"}, git=True)
    vault.write(f"{folder}/pre-commit", "#!/bin/sh\necho ran >> kiln.md\nexit 1\n").chmod(0o755)
    if folder == ".githooks":
        vault.git("config", "core.hooksPath", folder)
    adopt(vault)
    assert vault.read("kiln.md") == "Hot.\n"
    vault.write(".lore/lore", "#!/bin/sh\n")
    vault.write(".lore/hooks/secrets.py", "")
    assert vault.try_commit().returncode == 1
    assert vault.read("kiln.md") == "Hot.\nran\n"
    assert ".lore/hooks/secrets.py" in vault.git("ls-files")


def test_a_run_that_is_cut_short_is_finished_by_the_next(notes, adopt, monkeypatch):
    vault = notes(KILN | {".gitignore": "mine\n", "key.md": TOKEN, "b.md": "---\ntype: x\n---\n"})
    commit = adoption._commit

    def fail_last(wiki, paths, message):
        if message.startswith("Adopt"):
            raise LoreError("The disk is full.")
        commit(wiki, paths, message)

    with monkeypatch.context() as patch:
        patch.setattr(adoption, "_commit", fail_last)
        assert adopt(vault).code == 1
    halfway = contents(vault.root)
    assert adopt(vault).code == 0
    assert contents(vault.root) == halfway
    assert vault.git("status", "--porcelain") == ""
    assert "is a wiki already" in adopt(vault).err


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": ""}, "has no Markdown file"),
        (KILN | {".lore/mine": ""}, "where the wiki's code would go"),
        (KILN | {".copier-answers.yml": "_src_path: x\n"}, "belongs to another template"),
        ({}, "is not a folder"),
    ],
)
def test_refusals_change_nothing(files, cause, notes, adopt):
    vault = notes(files)
    before = everything(vault.root)
    result = adopt(vault)
    assert (result.code, cause in result.err, everything(vault.root)) == (1, True, before)


def test_it_refuses_where_history_or_home_is_at_stake(notes, adopt, home):
    outer = notes({"docs/a.md": ""}, git=True)
    assert "git subtree split --prefix=docs" in adopt(RealWiki(outer.root / "docs")).err
    assert "whole home folder" in adopt(RealWiki(home)).err
    outer.write(".git/MERGE_HEAD", outer.git("rev-parse", "HEAD"))
    assert "merge or rebase" in adopt(outer).err


def test_it_asks_for_a_git_identity_first(notes, adopt, home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    vault = notes(KILN)
    assert "user.email" in adopt(vault).err
    assert os.listdir(vault.root) == ["kiln.md"]


def test_an_editor_s_tracked_file_is_named_with_the_remedy(notes, adopt):
    vault = notes(KILN | {".obsidian/workspace.json": "{}"}, git=True)
    assert "git rm --cached -- .obsidian/workspace.json" in " ".join(adopt(vault).out.split())


def test_an_editor_s_temporary_files_are_not_imported(notes, adopt):
    vault = notes(KILN | {".kiln.md.swp": TOKEN, "kiln.txt.bak": "Old.\n"})
    assert "kiln.txt.bak" in adopt(vault).out
    assert vault.git("ls-files", "*kiln*") == "kiln.md\n"
