"""Extensions written from the first release's docs still work, with their imports as they were.

Each is put into a wiki's own code, beside the built-in ones of its kind, wherever those lie.
"""

import json
import re

import pytest

from tests.sources.samples import archive
from tests.wikis import page

CHECK = """
from checks.engine.model import Check, Finding, Rule
from checks.engine.scope import Scope
from vault.errors import did_you_mean


def run(scope: Scope):
    for path in scope.pages:
        if scope.now.fields(path).get("title") == "Klin" and b"Text" in scope.now.read(path):
            line = scope.now.page(path).line_of("title")
            yield Finding(path, line, "misspelt", "Misspelt.", did_you_mean("Klin", ["kiln"]))


CHECK = Check("schema", {"misspelt": Rule("error", "A title is misspelt.")}, run, per_file=True)
"""

FORMAT = """
from actions.extract import archive, markdown
from actions.extract.dispatch import FORMATS
from actions.extract.document import Document, Job, Refusal
from vault.sources.markup import Sheet


def extract(job: Job) -> Document:
    assert "cards" in [known.name for known in FORMATS]
    html = archive.unpack(job.data)["cards.html"].decode()
    if not html:
        raise Refusal("its box is empty", "Put a card in.")
    return Document([Sheet(markdown.html_to_markdown(html))], "Glaze cards")
"""
FORMAT_ROW = '    Format("cards", "Cards", (".cards",), "markdownify", member="cards.html"),\n'

BACKEND = """
import json
import os

from actions.models.protocol import Backend, Unreachable


def missing(settings):
    return "" if settings["timeout"] and "PARROT" in os.environ else "the parrot is out"


def send(settings, request):
    if os.environ["PARROT"] == "asleep":
        raise Unreachable("The parrot is asleep.", "Wake it.")
    assert request.task and request.instructions and request.schema["type"] == "object"
    assert "It reaches cone six." in request.material
    citation = {"path": "pages/kiln.md", "quote": "It reaches cone six."}
    statement = {"text": "The parrot says cone six.", "citations": [citation]}
    return json.dumps({"statements": [statement], "read": [], "search": []})


BACKEND = Backend(missing, send)
"""

HOST = """
from pathlib import Path

from hooks.events.model import Event, Reply
from hooks.hosts.model import Hooks, Host, Servers


def read(name, payload):
    return Event(name, payload["chat"], payload["folder"], cause="startup")


def write(name, reply, context):
    assert isinstance(reply, Reply)
    return {"event": name, "tell": context, "notices": list(reply.notices)}


HOST = Host(
    title="Potter",
    folder=lambda: Path.home() / ".potter",
    skills="skills",
    servers=Servers(lambda folder: folder / "mcp.json", "servers", {}),
    hooks=Hooks(
        file="hooks.json",
        events={"Begin": "session_start"},
        matchers={},
        options=lambda event, seconds: {"timeout": seconds},
        cap=10_000,
        shows_notices=("session_start",),
        read=read,
        write=write,
        settings="hooks.json",
        off=(["enabled"], False),
    ),
)
"""


def insert_after(wiki, pattern, addition):
    """Add text after a pattern, in the one module that has it. Returns that module's file."""
    modules = wiki.root.glob(".lore/**/*.py")
    (file,) = (file for file in modules if re.search(pattern, file.read_text()))
    file.write_text(re.sub(pattern, lambda found: found[0] + addition, file.read_text()))
    return file


def test_a_check(real_wiki):
    real_wiki.write(".lore/checks/spelling.py", CHECK)
    real_wiki.write("pages/kiln.md", page("Klin"))
    real_wiki.git("add", "pages")
    checked = real_wiki.lore("check", "schema")
    assert checked.returncode == 1
    assert "pages/kiln.md:2: error: Misspelt. [misspelt]" in checked.said
    assert "Did you mean `kiln`?" in checked.said


def test_a_format(real_wiki):
    (built_in,) = real_wiki.root.glob(".lore/**/epub.py")
    built_in.with_name("cards.py").write_text(FORMAT)
    insert_after(real_wiki, r"\nFORMATS\b.*= \(\n(?= +Format\()", FORMAT_ROW)
    real_wiki.write("inbox/glazes.cards", archive({"cards.html": "<h1>Celadon</h1><p>Jade.</p>"}))
    real_wiki.write("inbox/empty.cards", archive({"cards.html": ""}))
    ingested = real_wiki.lore("ingest", "--no-model")
    assert "Put a card in." in ingested.said
    stored = [file.read_text() for file in real_wiki.root.glob("sources/**/glazes*.md")]
    assert len(stored) == 1, ingested.said
    assert "# Celadon\n\nJade." in stored[0] and "Glaze cards" in stored[0]


@pytest.mark.parametrize("listed", ["parrot", "parrot.BACKEND"])
def test_a_backend(real_wiki, listed):
    table = insert_after(real_wiki, r"\nBACKENDS\b.*= \{", f'"parrot": {listed}, ')
    table.with_name("parrot.py").write_text(BACKEND)
    insert_after(real_wiki, r"\n(?=BACKENDS\b.*= \{)", "from . import parrot\n")
    real_wiki.configure('[model]\nbackend = "parrot"')
    real_wiki.write("pages/kiln.md", page("Kiln", "It reaches cone six.\n"))

    def ask(parrot):
        return real_wiki.lore("ask", "Which cone does the kiln reach?", env={"PARROT": parrot}).said

    assert "The parrot says cone six." in ask("awake")
    assert "The parrot is asleep." in ask("asleep")
    assert "the parrot is out" in ask(None)


def test_a_host(real_wiki, home):
    table = insert_after(real_wiki, r"\nHOSTS\b.*= \(", '"potter", ')
    table.with_name("potter.py").write_text(HOST)
    real_wiki.write("hot.md", "The kiln is cooling.\n")
    real_wiki.lore("install", "--agent=potter", check=True)
    folder = home / ".potter"
    assert "lore" in json.loads((folder / "mcp.json").read_text())["servers"]
    assert (folder / "skills/lore-query/SKILL.md").is_file()
    assert "hook Begin --agent potter" in (folder / "hooks.json").read_text()

    payload = json.dumps({"chat": "one", "folder": str(real_wiki.root)})
    reply = json.loads(real_wiki.lore("hook", "Begin", "--agent", "potter", stdin=payload).stdout)
    assert reply["event"] == "Begin" and "The kiln is cooling." in reply["tell"]

    real_wiki.lore("uninstall", check=True)
    assert not any(file.is_file() for file in folder.rglob("*"))
