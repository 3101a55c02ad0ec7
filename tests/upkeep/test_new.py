import shutil
import subprocess

import pytest

from loregate.upkeep.new import new_fields
from tests.wikis import REPOSITORY
from vault.pages.types import PageTypes, built_in_types
from vault.projects import checkouts, project_for, remote_key
from vault.snapshot import working_tree


@pytest.fixture
def templated(wiki):
    shutil.copytree(REPOSITORY / "template/projects", wiki.root / "projects")
    return wiki


def serious(lore):
    return [each for each in lore("lint", "--json").json["findings"] if each["severity"] != "info"]


def needed(kind):
    """A flag for each field that only the author can know. `1` is text, a number and a list."""
    types = PageTypes({})
    for flaw in types.flaws(new_fields(types, kind, "A title", {})):
        about = types.validator(kind).schema["properties"].get(flaw.path[0], {})
        value = "2026-01-05" if about.get("format") == "date" else about.get("enum", [1])[0]
        yield f"--set={flaw.path[0]}={value}"


def test_every_type_gives_a_valid_page(wiki, lore):
    for kind in set(built_in_types()) - {"feedback"}:
        assert lore("new", kind, f"A {kind}", *needed(kind)).code == 0
    assert serious(lore) == []


def test_a_title_stays_text(wiki, lore):
    title = "Soil: pH # notes [[x]] <!-- %% `"
    path = lore("new", "concept", title, "--json").json["path"]
    now = working_tree(wiki)
    assert (path, now.title(path), now.page(path).links) == ("pages/soil-ph-notes-x.md", title, ())


def test_meaning_is_never_guessed(wiki, lore):
    result = lore("new", "learning", "Rye")
    assert (result.code, '--set source="..."' in result.err) == (2, True)
    assert "Did you mean `concept`?" in lore("new", "concpet", "Rye").err
    assert wiki.git("status", "--porcelain") == ""


def test_an_existing_page_is_never_replaced(wiki, lore):
    lore("new", "concept", "C", "--body", "mine")
    assert lore("new", "concept", "c").code == 1
    assert lore("new", "concept", "C++", "--json").json["path"] == "pages/c-2.md"
    assert "mine" in wiki.read("pages/c.md")


def test_a_page_never_becomes_an_instruction_file(wiki, lore):
    assert lore("new", "concept", "Agents", "--json").json["path"] == "pages/agents-2.md"


def test_a_project_comes_from_the_users_template(templated, lore):
    templated.write("projects/_template/own.md", "---\ntitle: {{title}}\ntype: note\n---\n{{slug}}")
    assert lore("new", "project", 'Tea: "Shop"').code == 0
    assert working_tree(templated).title("projects/tea-shop/own.md") == 'Tea: "Shop"'
    paths = [lore("new", "adr", n, "--project", "tea-shop", *needed("adr"), "--json") for n in "ab"]
    assert paths[1].json["path"] == "projects/tea-shop/decisions/0002-b.md"
    assert serious(lore) == []
    assert lore("new", "project", "tea shop").code == 1


def test_a_project_is_found_by_folder_remote_and_worktree(wiki, lore, home):
    def checkout(name, remote):
        script = f"git init -q {name}; cd {name}; git commit -qm a --allow-empty; mkdir src"
        subprocess.run(
            f"{script}; git remote add origin {remote}", shell=True, cwd=home, check=True
        )
        return home / name

    first = checkout("shop", "https://me:hunter2@example.com/me/shop.git")
    second = checkout("elsewhere", "git@example.com:me/shop")
    other = checkout("other", "git@example.com:me/other")
    subprocess.run(["git", "worktree", "add", "-q", "../tree"], cwd=second, check=True)
    assert lore("new", "project", "Shop", "--dir", first / "src").code == 0
    assert "hunter2" not in wiki.read("projects/shop/index.md")
    found = [project_for(wiki, folder) for folder in (first / "src", home / "tree", other, home)]
    assert found == ["shop", "shop", None, None]
    assert checkouts(wiki) == {"shop": [first.resolve(), second.resolve()]}


def test_addresses_of_one_repository_match():
    urls = ("ssh://git@Host:22/a/b.git", "git@host:a/b", "https://host/a/b/")
    assert set(map(remote_key, urls)) == {"host/a/b"}


def test_a_terminal_is_asked_and_ctrl_d_writes_nothing(wiki, lore, typing):
    typing()
    result = lore("new", "learning", "Rye")
    assert (result.code, "got no answer" in result.err) == (2, True)
    assert wiki.git("status", "--porcelain") == ""
    typing("", "A failed loaf")
    assert "source: A failed loaf" in wiki.read(
        lore("new", "Learning", "Rye", "--json").json["path"]
    )
