"""What git commits without its pre-commit hook passes the gate too, through the real hooks."""

import pytest

from tests.support.scaffold import run
from tests.wikis import page


def commit_unchecked(wiki):
    wiki.git("add", "-A")
    wiki.git("commit", "--no-verify", "-m", "Change")


@pytest.mark.parametrize(("ours", "theirs"), [("links", "removes"), ("removes", "links")])
def test_a_merge_that_breaks_a_link_is_refused_and_can_be_mended(real_wiki, ours, theirs):
    wiki = real_wiki
    wiki.write("pages/kiln.md", page())
    commit_unchecked(wiki)
    wiki.git("branch", "removes")
    wiki.git("checkout", "-b", "links")
    wiki.write("pages/glaze.md", page("Glaze", "See [[kiln]].\n"))
    wiki.write("pages/old-fault.md", "No front matter.\n")
    commit_unchecked(wiki)
    wiki.git("checkout", "removes")
    wiki.git("rm", "pages/kiln.md")
    commit_unchecked(wiki)

    wiki.git("checkout", ours)
    refused = run("git", "merge", "--no-edit", theirs, cwd=wiki.root, check=False)
    errors = [line for line in refused.said.splitlines() if ": error: " in line]
    assert refused.returncode == 1
    assert len(errors) == 1 and "breaks [[kiln]]" in errors[0]
    wiki.write("pages/kiln.md", page())
    assert wiki.try_commit().returncode == 0


def test_a_conflict_resolved_in_a_rebase_is_checked(real_wiki):
    wiki = real_wiki

    def go_on():
        wiki.git("add", "-A")
        rebase = ("git", "rebase", "--continue")
        return run(*rebase, cwd=wiki.root, env={"GIT_EDITOR": "true"}, check=False)

    for branch in ("theirs", "ours"):
        wiki.git("checkout", "-b", branch, "main")
        wiki.write("pages/kiln.md", page(body=f"{branch}\n"))
        commit_unchecked(wiki)
    assert run("git", "rebase", "theirs", cwd=wiki.root, check=False).returncode == 1
    refused = go_on()
    assert refused.returncode and "[merge-marker]" in refused.said
    wiki.write("pages/kiln.md", page(body="both\n"))
    assert go_on().returncode == 0
