"""These hooks run on every turn or tool, and most of their time goes into imports."""

import json
import sys

import pytest

from loregate.search.hits import refresh
from tests.support.lifecycle import add_project
from tests.support.scaffold import run
from tests.wikis import REPOSITORY, page
from vault.projects import projects

HEAVY = {
    "argparse",
    "dataclasses",
    "filelock",
    "httpx",
    "jinja2",
    "jsonschema",
    "markdown_it",
    "numpy",
    "pathspec",
    "pydantic",
    "rich",
    "ruamel",
    "subprocess",
    "tomlkit",
}


@pytest.mark.parametrize("event", ["UserPromptSubmit", "PostToolUse", "Stop"])
def test_a_turn_imports_no_heavy_library(wiki, home, event):
    wiki.configure("[sync]\nautomatic = false")
    text = "The celadon glaze matures at 1280 degrees, as in src/glaze.py."
    wiki.write("pages/celadon.md", page("Celadon", text))
    folder = add_project(wiki, "shop", home / "shop")
    projects(wiki)  # a session's start fills this cache
    refresh(wiki)
    read = {"tool_name": "Read", "tool_input": {"file_path": f"{folder}/src/glaze.py"}}
    payload = json.dumps({"session_id": "one", "prompt": "When does celadon glaze mature?", **read})
    script = f"""
import sys
sys.path[:] = {[str(REPOSITORY), *sys.path]!r}
from loregate.cli.app import main
main(["hook", {event!r}, "--wiki", "."])
print(*sys.modules, file=sys.stderr)
"""
    result = run(sys.executable, "-I", "-S", "-c", script, stdin=payload)
    assert ("1280" in result.stdout) == (event != "Stop")
    assert "systemMessage" not in result.stdout
    assert HEAVY & set(result.stderr.split()) == set()
