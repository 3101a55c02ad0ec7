"""Hooks called in this process as Claude Code would call them, and wikis that can be installed."""

import io
import json
import os
import sys
from typing import NamedTuple

import jsonschema
import pytest

from loregate.sessions import background, notices
from tests.wikis import REPOSITORY, page
from vault.text import utf16_length

OUTPUT = jsonschema.Draft202012Validator(
    json.loads((REPOSITORY / "tests/hooks/output.schema.json").read_text())
)


class Said(NamedTuple):
    context: str = ""
    notice: str = ""
    refusal: str = ""
    watch: tuple[str, ...] = ()
    approves: bool = False


def read_output(event, printed):
    """What a hook printed, once it has passed the schema of its event."""
    output = json.loads(printed or "{}")
    OUTPUT.validate({event: output})
    nested = output.get("hookSpecificOutput", {"hookEventName": event})
    context, watch = nested.get("additionalContext", ""), tuple(nested.get("watchPaths", ()))
    assert nested["hookEventName"] == event
    assert "additionalContext" not in output
    assert utf16_length(context) <= 10_000
    notice, refusal = output.get("systemMessage", ""), output.get("reason", "")
    return Said(context, notice, refusal, watch, "decision" in nested)


def add_project(wiki, slug, folder, upcoming="Glaze the bowls"):
    folder.mkdir(parents=True, exist_ok=True)
    fields = {"status": "active", "started": "2026-01-05", "working_dir": folder}
    wiki.write(f"projects/{slug}/index.md", page(slug, type="project-index", **fields))
    wiki.write(f"projects/{slug}/hot.md", page("Hot", f"Standing of {slug}.\n", type="reference"))
    state = page("Next", f"## Next Up\n- {upcoming}\n", type="session-state")
    wiki.write(f"projects/{slug}/session-state.md", state)
    return folder


NAMES = "Never raise the number of tries"
EXPLAINS = "Close the ledger cursor before forking"
ERROR = "sqlite3.OperationalError: database table is locked: ledger_entries"


def add_code_pages(wiki, folder):
    """Give the project `shop` a file, a page that names it, and a page that explains an error."""
    (folder / "src").mkdir()
    (folder / "src/retry.py").write_text("MAX_TRIES = 3\n")
    wiki.write("pages/tries.md", page("Three tries", f"{NAMES} in `src/retry.py`.", project="shop"))
    text = f"The import dies with `{ERROR}`. {EXPLAINS}."
    wiki.write("pages/locked.md", page("Locked ledger table", text, project="shop"))


class Agent:
    """`started` collects the background commands, which are not run."""

    def __init__(self, wiki, folder, lore, patch):
        self.wiki, self.folder, self.session, self.started = wiki, folder, "one", []
        self._lore, self._patch, self.may_fail = lore, patch, False
        patch.setattr(background, "start", lambda _, *words: self.started.append(words))

    def send_bytes(self, event, data):
        self._patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        result = self._lore("hook", event, "--wiki", self.wiki.root)
        assert result.code == 0
        failures = [each for each in notices.recent(self.wiki) if each.startswith(notices.FAILURE)]
        bug = self.wiki.state / "hook-bug.log"
        assert self.may_fail or not failures, bug.read_text() if bug.exists() else failures
        return read_output(event, result.out)

    def send(self, event, **fields):
        payload = {"session_id": self.session, "cwd": str(self.folder), **fields}
        return self.send_bytes(event, json.dumps(payload, default=str).encode())

    def start(self, source="startup", session=None):
        self.session = session or self.session
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def used(self, tool, file, **fields):
        return self.send("PostToolUse", tool_name=tool, tool_input={"file_path": file}, **fields)

    def wrote(self, file):
        return self.used("Write", file)


@pytest.fixture
def agent(wiki, home, lore, monkeypatch):
    (home / "code").mkdir()
    return Agent(wiki, home / "code", lore, monkeypatch)


def lend_code(wiki):
    """Give a light wiki this checkout as its `.lore/`."""
    (wiki.root / ".lore").symlink_to(REPOSITORY)
    wiki.write(".git/info/exclude", "/.lore\n")
    return wiki


@pytest.fixture
def installable(wiki, home, monkeypatch):
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{os.environ['PATH']}")
    return lend_code(wiki)
