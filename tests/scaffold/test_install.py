"""Loregate installed outside the checkout."""

import shutil
import sys

import pytest

from tests.support.scaffold import RealWiki, run
from tests.wikis import page

UV = (sys.executable, "-m", "uv")


@pytest.mark.parametrize("kind", ["wheel", "git URL"])
def test_an_installed_lore_makes_a_wiki_that_gates_and_upgrades(releases, tmp_path, kind):
    source = tmp_path / "source"
    run("git", "clone", "-q", releases / "template", source)
    run("git", "reset", "-q", "--hard", "HEAD~", cwd=source)
    package = f"git+file://{source}"
    if kind == "wheel":
        run(*UV, "build", "--python", sys.executable, "--out-dir", tmp_path / "dist", source)
        [package] = tmp_path.glob("dist/*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", "tool")
    run(*UV, "pip", "install", "--python", "tool/bin/python", package)
    commit = run("git", "rev-parse", "--short", "HEAD", cwd=source).stdout.strip()
    shutil.rmtree(source)
    installed = {
        path.name.partition("-")[0] for path in tmp_path.glob("tool/lib/*/site-packages/*")
    }
    assert installed == {"loregate"}

    run("tool/bin/lore", "init", "wiki")
    wiki = RealWiki(tmp_path / "wiki")
    assert wiki.git("ls-files") == RealWiki(releases / "fresh").git("ls-files")
    assert "up to date" in run(tmp_path / "tool/bin/lore", "upgrade", cwd=wiki.root).stdout
    assert commit in run("tool/bin/lore", "--version").stdout
    shutil.rmtree(tmp_path / "tool")
    assert commit in wiki.lore("--version", check=True).stdout
    wiki.write("pages/kiln.md", page(updated=None))
    assert "`updated` is missing" in wiki.try_commit().said
    if kind == "wheel":
        wiki.lore("upgrade", "--apply", "--from", package, check=True)
        assert str(package) in wiki.read(".copier-answers.yml")
