"""Real releases of the template, as git repositories made from this checkout."""

import json
import shutil
import sys

import pytest

from tests.support.scaffold import RealWiki, copy_wiki, run
from tests.wikis import REPOSITORY, SampleWiki, page

COPIER = (sys.executable, "-m", "copier")
MARKER = "  # Upgrades rewrite what is above this line. Add your own below it.\n"
NEW_HOOK = """\
      - id: from-the-release
        name: from-the-release
        entry: "true"
        language: system
        always_run: true
"""
OWN_HOOK = """\
  - repo: local
    hooks:
      - id: my-own
        name: my-own
        entry: "true"
        language: system
        always_run: true
"""


def copy_checkout(root):
    """The files of this checkout, uncommitted ones included, as a repository with one commit."""
    listing = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=REPOSITORY).stdout
    for name in listing.split("\0")[:-1]:
        if not name.startswith(("tests/", "docs/")) and (REPOSITORY / name).exists():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(REPOSITORY / name, root / name, follow_symlinks=False)
    template = SampleWiki(root)
    template.git("init", "-q")
    template.commit("Version 1")
    return template


def release_version_2(template):
    """Concepts need an `audience`; code, a hook and a user's file are added; prose is changed."""
    concept = json.loads(template.read("schema/concept.schema.json"))
    concept["required"].append("audience")
    template.write("schema/concept.schema.json", json.dumps(concept))
    template.write("schema/VERSION", "2\n")
    template.write("loregate/added.py", '"""New in version 2."""\n')
    (template.root / "schema/tip.schema.json").unlink()
    config = "template/.pre-commit-config.yaml.jinja"
    template.write(config, template.read(config).replace(MARKER, NEW_HOOK + MARKER))
    template.write("template/_notes/new.txt", "New in version 2.\n")
    template.write("template/SCHEMA.md", "# Rewritten in version 2\n")
    template.write("template/projects/_template/hot.md", "Rewritten in version 2\n")
    (template.root / "template/overview.md").unlink()
    template.commit("Version 2")


def live_in(wiki):
    """What a user does to a wiki between two releases."""
    wiki.write("pages/kiln.md", page("Kiln").replace("\n", "\r\n"))
    wiki.write("pages/glaze.md", page("Glaze", audience="potters"))
    wiki.write("SCHEMA.md", wiki.read("SCHEMA.md") + "\nMy own convention.\n")
    wiki.write(".pre-commit-config.yaml", wiki.read(".pre-commit-config.yaml") + OWN_HOOK)
    (wiki.root / "pages/getting-started.md").unlink()
    wiki.commit("Live in it")


@pytest.fixture(scope="session")
def releases(once, shared_cache):
    """`template` is at version 2 (HEAD~ is 1); `wiki` came from 1 by `copier copy`, and was used.

    `fresh` is that wiki as copier left it, and `said` what copier printed.
    """

    def build(folder):
        template = copy_checkout(folder / "template")
        copy = ("copy", "--trust", "--defaults", "--quiet", "./template", "my wíki")
        (folder / "said").write_text(run(*COPIER, *copy, cwd=folder).said)
        shutil.copytree(folder / "my wíki", folder / "fresh", symlinks=True)
        live_in(RealWiki((folder / "my wíki").rename(folder / "wiki")))
        release_version_2(template)

    return once("releases", build)


@pytest.fixture
def old_wiki(releases, tmp_path, monkeypatch):
    wiki = copy_wiki(releases / "wiki", tmp_path / "old wiki")
    monkeypatch.chdir(wiki.root)
    return wiki
