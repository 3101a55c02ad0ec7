import re
import shutil
import sys
import tomllib

import pytest

from loregate.gate.git_hooks import is_armed
from loregate.scaffold.create import add_missing, new_release, with_our_lines
from loregate.scaffold.release import read_tree
from tests.support.releases import COPIER
from tests.support.scaffold import RealWiki, run
from tests.support.yaml import load_yaml
from tests.wikis import page
from vault.machine import installed_wiki, known_wikis


def tracked(root):
    """Mode, blob and path of each file, but for those that name the wiki or its source."""
    own = ("\tlore.toml", "\tindex.md", "\t.copier-answers.yml", "\tpages/getting-started.md")
    listing = RealWiki(root).git("ls-files", "-s").splitlines()
    return [line for line in listing if not line.endswith(own)]


def test_copier_makes_a_committed_armed_wiki_from_a_relative_source(releases):
    wiki = RealWiki(releases / "fresh")
    assert wiki.git("log", "--format=%s") == "Create the wiki\n"
    assert wiki.git("status", "--porcelain") == ""
    assert is_armed(wiki)
    assert wiki.settings["wiki"]["name"] == "my wíki"
    answers = load_yaml(wiki.read(".copier-answers.yml"))
    assert answers["_src_path"] == str((releases / "template").resolve())
    assert ".lore/lore install" in (releases / "said").read_text()


def test_init_and_copier_make_the_same_wiki_with_different_ids(releases, pristine_wiki):
    assert tracked(pristine_wiki) == tracked(releases / "fresh")
    assert RealWiki(pristine_wiki).id != RealWiki(releases / "fresh").id


def test_a_new_wiki_passes_its_own_checks_and_gates_its_commits(real_wiki):
    assert real_wiki.lore("lint", "--json", check=True).stdout.count('"rule"') == 0
    real_wiki.write("pages/kiln.md", page(updated=None))
    refused = real_wiki.try_commit()
    assert refused.returncode and "`updated` is missing" in refused.said
    real_wiki.write("pages/kiln.md", page(body="See [[glaze]].\n"))
    accepted = real_wiki.try_commit()
    assert accepted.returncode == 0, accepted.said
    assert "warning: [[glaze]] leads to nothing yet" in accepted.said
    passed = re.findall(r"^([\w-]+)\.+Passed", accepted.said, re.MULTILINE)
    assert passed == ["schema", "feedback-gate", "managed-block", "integrity"]


def test_the_checks_run_under_prek(real_wiki):
    if not shutil.which("prek"):
        pytest.skip("prek is not on PATH")
    real_wiki.write("pages/kiln.md", page(updated=None))
    real_wiki.git("add", "-A")
    refused = run("prek", "run", check=False)
    assert refused.returncode == 1 and "`updated` is missing" in refused.said
    assert refused.said.count("Passed") == 3


def test_answers_stay_text_and_the_agents_files_are_not_touched(lore, tmp_path, home):
    name, remote = 'A "b" [[c]] #d \\ 발효', "https://user:hunter2@example.com/w.git"
    options = ("--name", name, "--language", "ko", "--remote", remote, "--no-workflow")
    result = lore("init", "a b/wíki", *options)
    wiki = RealWiki(tmp_path / "a b/wíki")
    assert (result.code, result.err) == (0, "")
    settings = tomllib.loads(wiki.read("lore.toml"))["wiki"]
    assert (settings["name"], settings["language"]) == (name, "ko")
    assert "[[c]]" not in wiki.read("index.md")
    assert wiki.git("remote", "get-url", "origin").strip() == remote
    assert run("git", "grep", "-l", "hunter2", cwd=wiki.root, check=False).stdout == ""
    assert not (wiki.root / ".github").exists()
    assert known_wikis() == [wiki.root]
    assert not list(home.glob(".claude*"))


@pytest.mark.parametrize("key", [KeyboardInterrupt, EOFError])
def test_giving_up_at_a_question_says_one_line(lore, tmp_path, typing, monkeypatch, key):
    def press(*_, **__):
        raise key

    typing()
    monkeypatch.setattr("copier._main.unsafe_prompt", press)
    result = lore("init", "wiki")
    assert (result.code, result.err) == (130, "lore: Interrupted.\n")
    assert not (tmp_path / "wiki").exists()


def test_a_wiki_that_is_there_already_is_to_be_installed(wiki, lore):
    assert "is a wiki already" in lore("init", wiki.root).err


def test_sync_makes_the_first_commit_that_init_could_not(lore, tmp_path, home):
    known = (home / ".gitconfig").read_text()
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    lore("init", "wiki")
    wiki = RealWiki(tmp_path / "wiki")
    said = wiki.lore("install").said + wiki.lore("sync").said
    assert "no commit yet" in said and "does not know who you are" in said
    assert "fatal" not in said and ".gitkeep" not in said
    (home / ".gitconfig").write_text(known)
    assert wiki.lore("sync").returncode == 0
    assert wiki.git("status", "--porcelain") == ""
    assert "/sources/**" in (home / ".claude/settings.json").read_text()


def test_without_a_git_identity_the_wiki_is_kept_and_the_remedy_works(lore, tmp_path, home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    result = lore("init", "wiki")
    remedies = re.findall(r"`(git [^`]+)`", result.err)
    assert result.code == 0 and len(remedies) == 3
    said = run("sh", "-ec", "\n".join(remedies), cwd=tmp_path / "wiki").said
    assert said.count("Passed") == 4 and "warning" not in said
    assert RealWiki(tmp_path / "wiki").git("status", "--porcelain") == ""


@pytest.mark.parametrize("taken", ["notes/a.md", "notes/.hidden", "notes"])
def test_a_destination_that_is_not_empty_is_refused_untouched(lore, tmp_path, taken):
    (tmp_path / "in" / taken).parent.mkdir(parents=True)
    (tmp_path / "in" / taken).write_text("Mine")
    result = lore("init", "in/notes")
    assert result.code == 1 and "lore adopt" in result.err
    assert list(read_tree(tmp_path / "in")) == [taken]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--from", "nowhere"), "no template"),
        (("--from", "home"), "could not be fetched"),
        (("--name", "two\nlines"), "one line"),
    ],
)
def test_a_bad_option_leaves_nothing_behind(lore, tmp_path, options, said):
    result = lore("init", "wiki", *options)
    assert result.code == 1 and said in result.err
    assert not (tmp_path / "wiki").exists()


def test_copier_neither_replaces_nor_commits_what_was_there(releases, tmp_path):
    wiki = RealWiki(tmp_path / "notes")
    wiki.write("CLAUDE.md", "Mine\n")
    wiki.write("pages/diary.md", "Private\n")
    run(*COPIER, "copy", "--trust", "--defaults", releases / "template", wiki.root)
    assert wiki.read("CLAUDE.md") == "Mine\n"
    assert wiki.git("status", "--porcelain") == "?? CLAUDE.md\n?? pages/diary.md\n"


def test_skip_tasks_then_git_init_and_pre_commit_install(releases, tmp_path):
    wiki = RealWiki(tmp_path / "wiki")
    run(*COPIER, "copy", "--trust", "--defaults", "--skip-tasks", releases / "template", wiki.root)
    wiki.git("init", "-q")
    run(sys.executable, "-m", "pre_commit", "install", cwd=wiki.root)
    first = wiki.try_commit()
    assert first.returncode == 0 and re.search(r"integrity\.+Passed", first.said)
    assert wiki.git("status", "--porcelain") == ""


def test_adding_to_a_folder_replaces_nothing(tmp_path):
    notes = RealWiki(tmp_path / "notes")
    for path in ("index.md", "journal", ".gitignore"):
        notes.write(path, "mine\n")
    release, _ = new_release(notes.root, {"starter": False})
    added = add_missing(notes.root, release)
    assert {"index.md", ".gitignore", "journal/daily/.gitkeep"} < set(added.kept)
    assert notes.read("index.md") == notes.read("journal") == notes.read(".gitignore") == "mine\n"
    assert not (notes.root / "pages/getting-started.md").exists()
    joined = with_our_lines(b"mine\n", ours := release[".gitignore"].data)
    assert re.match(r"/inbox/.*below it.\nmine\n$", joined.decode(), re.DOTALL)
    assert with_our_lines(joined, ours) == joined


def test_git_keeps_the_bytes_of_sources_and_ignores_the_inbox(real_wiki):
    real_wiki.git("config", "core.autocrlf", "input")
    real_wiki.write("sources/a.txt", b"one\r\ntwo\r\n")
    real_wiki.write("inbox/b.txt", "waiting")
    real_wiki.commit()
    assert real_wiki.git("cat-file", "-s", "HEAD:sources/a.txt") == "10\n"
    assert real_wiki.git("ls-files", "inbox") == "inbox/.gitkeep\n"
    assert real_wiki.git("check-attr", "merge", "log.md") == "log.md: merge: lore\n"


def test_the_workflow_catches_what_no_verify_let_through(real_wiki):
    workflow = load_yaml(real_wiki.read(".github/workflows/checks.yml"))
    script = workflow["jobs"]["checks"]["steps"][-1]["run"]
    base = real_wiki.git("rev-parse", "HEAD").strip()
    real_wiki.write("pages/kiln.md", page(updated=None))
    real_wiki.commit()
    for before in ("0" * 40, base):
        result = run("sh", "-ec", script, env={"BASE": before}, check=False)
        assert result.returncode and "`updated` is missing" in result.said


def test_init_can_go_on_to_install(lore, tmp_path):
    result = lore("init", "wiki", "--install")
    assert result.code == 0, result.err
    assert installed_wiki() == (tmp_path / "wiki").resolve()
