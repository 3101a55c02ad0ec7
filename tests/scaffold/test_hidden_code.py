"""The code in .lore/ is tracked by git, and left out of the searches of its user."""

import shutil

import pytest

from tests.support.scaffold import run


def test_git_tracks_all_the_code(real_wiki):
    tracked = real_wiki.git("ls-files").splitlines()
    assert {".lore/.ignore", ".lore/lore", ".lore/schema/VERSION"} <= set(tracked)
    assert real_wiki.git("ls-files", "--others", "--exclude=__pycache__", ".lore") == ""


@pytest.mark.skipif(not shutil.which("rg"), reason="ripgrep is not installed")
def test_ripgrep_leaves_the_code_out_even_when_it_searches_hidden_files(real_wiki):
    """Editors and agents pass --hidden."""
    searched = run("rg", "--files", "--hidden", cwd=real_wiki.root).stdout.splitlines()
    assert {"SCHEMA.md", ".gitignore"} <= set(searched)
    assert [path for path in searched if path.startswith(".lore/")] == []
