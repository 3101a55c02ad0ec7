"""Folders of notes, and adoption with the template rendered only once."""

import os
import pickle
import shutil

import pytest

from loregate.scaffold.adopt import run as adoption
from loregate.scaffold.adopt.plan import plan_adoption
from loregate.scaffold.create import new_release
from tests.support.scaffold import RealWiki


def contents(root):
    """Every file outside .git, with its bytes."""
    files = (file for file in root.rglob("*") if file.is_file())
    found = {file.relative_to(root).as_posix(): file for file in files}
    return {path: file.read_bytes() for path, file in found.items() if not path.startswith(".git/")}


def copy_vault(original, root):
    shutil.copytree(original, root, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for folder, _, _ in os.walk(root):
        os.chmod(folder, 0o755)
    return RealWiki(root)


@pytest.fixture(scope="session")
def rendered(once):
    def build(file):
        file.write_bytes(pickle.dumps(new_release(file.with_name("notes"), {"starter": False})))

    return pickle.loads(once("rendered", build).read_bytes())


@pytest.fixture
def notes(tmp_path):
    """`notes(files)` is a folder that holds them, and with `git=True` a commit of them too."""

    def make(files, git=False):
        folder = RealWiki(tmp_path / "my nötes")
        for path, content in files.items():
            folder.write(path, content)
        if git:
            folder.git("init", "-q")
            folder.commit("My notes")
        return folder

    return make


@pytest.fixture
def plan(notes, rendered):
    return lambda files, git=False: plan_adoption(notes(files, git).root, rendered.release)


@pytest.fixture
def adopt(lore, rendered, monkeypatch):
    """Run `lore adopt`. Unless `code` is asked for, the wiki gets only the launcher of ours."""

    def run(folder, *options, code=False):
        release = rendered.release
        brief = {p: f for p, f in release.items() if not p.startswith(".lore/") or p.count("/") < 2}
        given = rendered._replace(release=release if code else brief)
        monkeypatch.setattr(adoption, "new_release", lambda *_, **__: given)
        return lore("adopt", folder.root, *options)

    return run


@pytest.fixture
def gated(lore):
    """Stage everything, and return the errors for which the gate would refuse the commit."""
    from loregate.gate.check import HOOKS, errors
    from loregate.gate.engine import gate
    from vault.snapshot import head_and_staged

    def run(wiki):
        wiki.git("add", "-A")
        return [(each.path, each.rule) for each in errors(gate(*head_and_staged(wiki), HOOKS))]

    return run
