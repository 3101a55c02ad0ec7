"""`lore init` and `lore adopt` take over from a run that was killed in `git init`."""

from unittest import mock

import pytest

from loregate.gate.git_hooks import is_armed
from loregate.scaffold import create
from tests.support.scaffold import RealWiki

# What git has written at several moments. It makes objects/ last.
LEFTOVERS = [
    {"description": ""},
    {"HEAD.lock": ""},
    {"HEAD": "ref: refs/heads/main\n", "config.lock": "[core]\n"},
    {"HEAD": "ref: refs/heads/main\n", "config": "[core]\n"},
]


@pytest.mark.parametrize("left", LEFTOVERS)
def test_adopt_finishes_the_repository(notes, adopt, left):
    vault = notes({"kiln.md": "Hot.\n"} | {f".git/{name}": text for name, text in left.items()})
    assert adopt(vault).code == 0
    assert vault.git("show", "HEAD:kiln.md") == "Hot.\n"


def test_a_damaged_repository_with_history_is_left_alone(notes):
    vault = notes({"kiln.md": "Hot.\n"}, git=True)
    (vault.root / ".git/HEAD").unlink()
    create.finish_git_init(vault.root)
    assert not (vault.root / ".git/HEAD").exists()


def test_init_is_finished_by_the_next(lore, rendered, tmp_path, monkeypatch):
    wiki = RealWiki(tmp_path / "new")

    def killed(root):
        wiki.write(".git/config.lock", "")
        raise KeyboardInterrupt

    monkeypatch.setattr(create, "new_release", lambda *_, **__: rendered)
    with mock.patch.object(create, "_git_init", killed):
        assert lore("init", wiki.root).code == 130
    assert lore("init", wiki.root).code == 0
    assert is_armed(wiki) and wiki.git("status", "--porcelain") == ""
    assert wiki.git("log", "--format=%s") == "Create the wiki\n"
    assert "is a wiki already" in lore("init", wiki.root).err
