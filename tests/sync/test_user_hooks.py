"""Hooks that the user added run on automatic commits, and no edit is ever set aside."""

import pytest

from loregate.gate.commit import commit_paths, has_user_hooks
from tests.wikis import REPOSITORY, page
from vault.errors import LoreError

OURS = (REPOSITORY / "template/.pre-commit-config.yaml.jinja").read_text()
THEIRS = """\
  - repo: local
    hooks:
      - {id: mine, name: mine, entry: sh .git/mine.sh, language: system, files: ^pages/}
"""


def add_hook(wiki, script):
    wiki.write(".git/mine.sh", script)
    wiki.write(".pre-commit-config.yaml", OURS + THEIRS)
    wiki.commit()


def test_our_own_hooks_start_no_pre_commit(wiki):
    wiki.write(".pre-commit-config.yaml", OURS + "# - id: example\n")
    assert not has_user_hooks(wiki)


def test_an_unstaged_edit_is_never_reverted_while_an_editor_saves_again(wiki):
    wiki.write("pages/a.md", page("A"))
    add_hook(
        wiki, "cp pages/a.md .git/seen; [ -e .git/saved ] || echo Again >>pages/a.md; >.git/saved"
    )
    wiki.write("pages/a.md", page("A", "Unstaged\n"))
    wiki.write("pages/b.md", page("B"))
    commit_paths(wiki, ["pages/b.md"], "Add b")
    assert "Unstaged" in wiki.read(".git/seen")
    assert wiki.read("pages/a.md") == page("A", "Unstaged\nAgain\n")
    assert wiki.git("show", "--name-only", "--format=") == "pages/b.md\n"


def test_a_commit_that_only_removes_sets_nothing_aside(wiki):
    wiki.write("pages/a.md", page("A"))
    wiki.write("pages/b.md", page("B"))
    add_hook(wiki, "cp pages/a.md .git/seen")
    wiki.write(
        ".pre-commit-config.yaml", OURS + THEIRS.replace("files: ^pages/", "always_run: true")
    )
    wiki.write("pages/a.md", page("A", "Unstaged\n"))
    (wiki.root / "pages/b.md").unlink()
    assert commit_paths(wiki, ["pages/b.md"], "Remove b")
    assert "Unstaged" in wiki.read(".git/seen")


def test_a_formatter_s_result_is_committed(a):
    add_hook(a, 'for f; do sed s/colour/color/ "$f" >.git/new; cat .git/new >"$f"; done')
    a.write("pages/pot.md", page("Pot", "colour\n"))
    a.synced()
    assert a.git("show", "HEAD:pages/pot.md") == page("Pot", "color\n")


def test_only_the_file_that_a_hook_minds_is_held_back(a):
    script = "#!/bin/sh\n! git diff --cached | grep TODO\n"
    a.write(".git/hooks/pre-commit.before-lore", script).chmod(0o755)
    for name in "pqrs":
        a.write(f"pages/{name}.md", page(name, "TODO\n" if name == "r" else "Done\n"))
    report = a.sync()
    assert [(n.path, n.hint) for n in report.notices] == [("pages/r.md", "+TODO")]
    assert a.status()[-1] == "?? pages/r.md" and "pages/s.md" in report.committed
    with pytest.raises(LoreError, match="hook of yours"):
        commit_paths(a, ["pages/r.md"], "Add r")
