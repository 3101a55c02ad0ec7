"""The tutorial's commands, run as a new user would."""

import os
import re

from tests.support.scaffold import RealWiki, run
from tests.wikis import REPOSITORY


def test_the_first_week_works(home):
    tutorial = (REPOSITORY / "docs/getting-started.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", tutorial, re.M | re.S))
    run("git", "init", home / "code/shop")
    path = {"PATH": f"{home}/.local/bin:{os.environ['PATH']}"}

    said = run("sh", "-ec", script, cwd=REPOSITORY, env=path).stdout

    wiki = RealWiki(home / "wiki")
    assert "Test the timeout path" in said
    assert "Never force-push" in (home / ".claude/CLAUDE.md").read_text()
    wiki.write("pages/firing.md", wiki.read("pages/firing.md").replace("cone 04", "cone 10"))
    assert "[unverified-quote]" in wiki.try_commit().said
