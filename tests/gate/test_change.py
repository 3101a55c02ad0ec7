import pytest

from loregate.gate.change import editing
from loregate.gate.check import Refused
from loregate.gate.journal import Journal
from tests.wikis import page
from vault.errors import LoreError


def write(wiki, files, **options):
    with editing(wiki) as change:
        for path, content in files.items():
            change.write(path, content)
        return change.apply(**options)


def test_one_bad_page_stops_the_whole_change(wiki):
    with pytest.raises(Refused, match="no-front-matter"):
        write(wiki, {"pages/good.md": page(), "pages/bad.md": "text"})
    assert wiki.git("status", "--porcelain") == ""


def test_a_failed_write_undoes_those_before_it(wiki):
    wiki.write("pages/b.md", page()).chmod(0o444)
    with pytest.raises(PermissionError):
        write(wiki, {"pages/a.md": page(), "pages/b.md": page("New")})
    assert not (wiki.root / "pages/a.md").exists()
    assert Journal(wiki).pending() is None


@pytest.mark.parametrize("path", ["../x", "/x", ".git/config", ".LORE/lore", "a/../../x", "out/x"])
def test_no_write_leaves_the_wiki(wiki, tmp_path, path):
    (wiki.root / "out").symlink_to(tmp_path)
    with pytest.raises(LoreError, match="not a place in the wiki"):
        write(wiki, {path: "text"})


def test_an_editor_s_save_is_never_overwritten(wiki):
    wiki.write("pages/a.md", page())
    with editing(wiki) as change:
        change.write("pages/a.md", page("Ours"))
        wiki.write("pages/a.md", page("Theirs"))
        with pytest.raises(LoreError, match="edited meanwhile"):
            change.apply()
    assert wiki.read("pages/a.md") == page("Theirs")


def test_a_killed_change_is_finished_and_committed_by_the_next(wiki, monkeypatch):
    put = Journal._put

    def die_at_b(journal, path, data):
        if path == "pages/b.md":
            raise KeyboardInterrupt
        put(journal, path, data)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Journal, "_put", die_at_b)
        write(wiki, {f"pages/{name}.md": page(name) for name in "abc"}, commit="Add three")
    wiki.write("pages/c.md", page("Typed since"))
    write(wiki, {})
    assert wiki.git("show", "HEAD:pages/b.md") == page("b")
    assert wiki.read("pages/c.md") == page("Typed since")
    assert any(page("c") in file.read_text() for file in (wiki.root / "review").iterdir())


def test_a_commit_holds_the_change_and_nothing_else(wiki):
    wiki.write("pages/staged.md", page())
    wiki.git("add", "-A")
    assert write(wiki, {"pages/a.md": page()}, commit="Add a").not_committed == ""
    assert "pages/staged.md" not in wiki.git("show", "--name-only")
    assert wiki.git("status", "--porcelain") == "A  pages/staged.md\n"


def test_a_file_that_needs_no_write_is_still_committed(wiki):
    wiki.write("assets/a.txt", "dropped in by hand")
    write(wiki, {"assets/a.txt": "dropped in by hand"}, commit="Adopt a")
    assert wiki.git("show", "HEAD:assets/a.txt") == "dropped in by hand"


def test_a_rename_of_letter_case_writes_even_where_the_new_name_seems_taken(wiki):
    for name in ("kiln", "Kiln"):
        wiki.write(f"pages/{name}.md", page())
    with editing(wiki) as change:
        change.write("pages/Kiln.md", page())
        change.delete("pages/kiln.md")
        assert "pages/Kiln.md" in change.apply().written
