"""`lore status` and `lore --version`."""

import subprocess
import tomllib

from tests.support.lifecycle import add_project
from tests.wikis import REPOSITORY, page


def commands(lore, wiki):
    found = lore("status", "--json", "--wiki", wiki.root).json
    return {kind: [item["command"] for item in items] for kind, items in found.items() if items}


def test_a_wiki_at_rest_needs_nothing(wiki, lore):
    assert lore("status") == (0, "Nothing needs attention.\n", "")


def test_everything_fits_one_screen_with_its_command(a, lore):
    for number in range(12):
        a.write(f"pages/old-{number}.md", page(f"Old {number}", stale="The supplier changed."))
    a.commit()
    for number in range(12):
        a.write(f"review/draft-{number}.md", "A draft.\n")
        a.write(f"pages/bad-{number}.md", "no front matter")
        a.write(f"inbox/note-{number}.txt", "A note.")
    before = a.status(), a.head()
    assert commands(lore, a) == {
        "waiting": ["lore review", "lore ingest"],
        "held_back": ["lore sync"],
        "stale": ["lore verify"],
        "unsynced": ["lore sync", "lore sync"],
    }
    shown = lore("status", "--wiki", a.root).out
    assert len(shown.splitlines()) < 24
    assert "pages/bad-0.md:1" in shown and "1 commit not pushed to origin/main" in shown
    assert (a.status(), a.head()) == before


def test_a_mended_page_is_not_held_back_any_more(a, lore):
    a.write("pages/pot.md", "no front matter")
    a.sync()
    assert commands(lore, a) == {"held_back": ["lore sync"]}
    a.write("pages/pot.md", page("Pot"))
    assert commands(lore, a) == {"unsynced": ["lore sync"]}
    a.synced()
    assert commands(lore, a) == {}


def test_only_files_that_differ_count_as_not_committed(a, lore):
    a.write("pages/pot.md", page("Pot"))
    (item,) = lore("status", "--json", "--wiki", a.root).json["unsynced"]
    assert item["details"] == ["pages/pot.md"]


def test_a_pull_that_waits_and_a_remote_that_is_gone(a, b, lore):
    b.configure("[sync]\nidle_minutes = 5")
    b.synced()
    a.sync()
    assert commands(lore, a) == {"waiting": ["lore sync --accept"]}
    b.git("remote", "set-url", "origin", "../gone.git")
    b.sync()
    assert "did not finish" in lore("status", "--wiki", b.root).out


def test_a_part_that_fails_hides_no_other(wiki, lore):
    wiki.write("review/draft.md", "A draft.\n")
    wiki.git("checkout", "-q", "--detach")
    assert commands(lore, wiki) == {"waiting": ["lore review"], "failed": ["lore doctor"]}


def test_faulty_settings_are_named(wiki, lore):
    wiki.write("lore.toml", "[sync\n")
    assert "lore.toml" in lore("status", "--json").json["held_back"][0]["details"][0]


def test_a_secret_in_a_name_is_masked(wiki, lore):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    wiki.write(f"inbox/{token}.txt", "A note.")
    shown = lore("status", "--json").out
    assert "inbox/" in shown and token not in shown


def test_the_version_names_the_release_and_its_commit(lore):
    release = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    head = ["git", "rev-parse", "--short", "HEAD"]
    commit = subprocess.run(head, cwd=REPOSITORY, capture_output=True, text=True).stdout.strip()
    shown = lore("--version").out
    assert shown.startswith(f"lore {release} (commit ") and (commit or "unknown") in shown


def test_an_unsaved_session_comes_with_a_command_that_shows_it(wiki, agent, lore):
    add_project(wiki, "shop", agent.folder)
    wiki.commit()
    agent.start(session="one")
    agent.prompt("add retries to the importer")
    [item] = lore("status", "--json").json["unsaved"]
    assert item["command"] == "lore resume shop" and "add retries" in item["details"][0]
    assert "add retries" in lore(*item["command"].split()[1:]).out
