import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.gate import catalogue
from loregate.gate.catalogue import blank_regions, generated_files
from loregate.gate.change import editing
from tests.wikis import TOKEN, page
from vault.merging import merge_cleanly
from vault.pages.parser import parse_page
from vault.pages.writer import render_page
from vault.regions import fill_region, find_regions
from vault.snapshot import committed, working_tree
from vault.text import decode
from vault.wiki import Wiki


def add(wiki, name, commit=None, **fields):
    with editing(wiki) as change:
        change.write(f"pages/{name}.md", page(name.title(), **fields))
        return change.apply(commit=commit)


@pytest.fixture
def listed(wiki):
    wiki.write("index.md", "# Mine\n")
    wiki.write("hot.md", "Notes.\n")
    add(wiki, "kiln", description="Gets hot")
    wiki.commit()
    return wiki


def test_a_new_wiki_is_up_to_date(pristine_wiki):
    assert generated_files(working_tree(Wiki(pristine_wiki))) == {}


def test_the_region_is_appended_and_adds_no_link(listed):
    text = listed.read("index.md")
    assert text.startswith("# Mine\n\n<!-- LORE:CATALOGUE:START -->\n")
    assert "## concept\n\n- [[pages/kiln|Kiln]] — Gets hot\n" in text
    assert parse_page(text.encode()).links == ()
    assert generated_files(committed(listed)) == {}


@given(
    st.text(alphabet="a \n\r-<!>", max_size=12),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_filling_keeps_the_rest_and_settles(own, codec):
    once = fill_region(own.encode(codec), "X", ["- a"], list)
    assert once.startswith(own.encode(codec)) and len(find_regions(decode(once).content)) == 1
    assert fill_region(fill_region(once, "X", ["- b"], list), "X", ["- a"], list) == once


def test_what_is_typed_inside_moves_below(listed):
    typed = listed.read("index.md").replace("Gets hot\n", "Gets hot\n- [[someday]] my note\n")
    listed.write("index.md", typed.replace("\n", "\r\n"))
    add(listed, "glaze")
    text = listed.read("index.md")
    assert text.endswith("END -->\r\n\r\n- [[someday]] my note\r\n")
    assert text.count("pages/kiln") == text.count("pages/glaze") == 1


def test_a_conflict_inside_is_regenerated(listed):
    listed.git("checkout", "-qb", "other")
    add(listed, "glaze", commit="Glaze")
    listed.git("checkout", "-q", "main")
    add(listed, "clay", commit="Clay")
    with pytest.raises(AssertionError, match="CONFLICT"):
        listed.git("merge", "other")
    with editing(listed) as change:
        change.apply()
    text = listed.read("index.md")
    assert "<<<" not in text and text.endswith("END -->\n") and text.count("- [[") == 3


def test_blanked_files_merge(listed):
    base = listed.read("index.md").encode()
    add(listed, "glaze")
    ours = listed.read("index.md").replace("# Mine", "# Ours").encode()
    theirs = base.replace(b"Gets hot\n", b"Gets hot\nTheirs.\n")
    sides = [blank_regions("index.md", data, [committed(listed)]) for data in (base, ours, theirs)]
    merged = merge_cleanly(*sides).decode()
    assert "# Ours" in merged and merged.endswith("END -->\n\nTheirs.\n") and "kiln" not in merged


def test_what_other_machines_cannot_see_is_left_out(listed):
    listed.write(".loreignore", "/private/\n")
    listed.write("private/diary.md", page("Diary"))
    listed.write("pages/mine.md", page("Local", visibility_scope="machine:here"))
    listed.write("pages/invalid.md", page("Invalid", updated=None))
    listed.write("pages/kiln.md", page("Broken now", updated="soon"))
    listed.write("pages/valid.md", page("Valid"))
    add(listed, "glaze")
    entries = [line for line in listed.read("index.md").splitlines() if line.startswith("- ")]
    assert entries == [
        "- [[pages/glaze|Glaze]]",
        "- [[pages/kiln|Kiln]] — Gets hot",
        "- [[pages/valid|Valid]]",
    ]


def test_titles_stay_text_and_hold_no_secret(listed):
    title = f"]] <!-- LORE:CATALOGUE:END --> %% `{TOKEN}"
    fields = {"title": title, "type": "note", "updated": "2026-01-05", "description": title}
    listed.write("pages/C# [1].md", render_page(fields))
    listed.commit()
    assert add(listed, "glaze", commit="Add").not_committed == ""
    text = listed.read("index.md")
    assert TOKEN not in text and "(pages/C%23%20%5B1%5D.md)" in text
    assert text.count("\n<!-- LORE:") == 2 and parse_page(text.encode()).links == ()


@pytest.mark.parametrize("fault", ["markers", "read-only", "symlink"])
def test_a_troubled_index_fails_no_write(listed, fault):
    index = listed.root / "index.md"
    if fault == "markers":
        listed.write("index.md", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n" + listed.read("index.md"))
    elif fault == "read-only":
        index.chmod(0o444)
    else:
        index.unlink()
        index.symlink_to("hot.md")
    before = index.read_bytes()
    assert add(listed, "glaze", commit="Add").not_committed == ""
    assert index.read_bytes() == before


def test_a_large_wiki_lists_the_newest_of_each_type(listed, monkeypatch):
    monkeypatch.setattr(catalogue, "MAX_LISTED", 3)
    for day in range(1, 6):
        listed.write(f"pages/n{day}.md", page(f"N{day}", type="note", updated=f"2026-02-0{day}"))
    text = generated_files(working_tree(listed))["index.md"].decode()
    assert "kiln" in text and "- [[pages/n4|N4]]\n- [[pages/n5|N5]]\n\n*…and 3 older" in text


def test_the_project_table(listed):
    for slug, status, day in (("old", "archived", 9), ("web", "active", 2), ("api", "active", 1)):
        fields = {"status": status, "started": "2026-01-01", "updated": f"2026-02-0{day}"}
        listed.write(f"projects/{slug}/index.md", page(slug, type="project-index", **fields))
    listed.write("projects/api/hot.md", page(updated="2026-03-01"))
    rows = generated_files(working_tree(listed))["hot.md"].decode().split("|---|\n")[1]
    assert rows.startswith(
        "| [[projects/api/index\\|api]] | active | 2026-03-01 | [[projects/api/hot\\|hot]] |\n"
        "| [[projects/web/index\\|web]] | active | 2026-02-02 |  |\n\n<!--"
    )
