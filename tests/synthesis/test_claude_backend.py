"""The `claude` backend: with a fake program, and with the real client against a mock model."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from loregate.synthesis.models.asking import open_model
from loregate.synthesis.models.protocol import TEXT, BadReply, Unreachable, object_of
from tests.mock_model import ToolUse
from tests.support.ingest import CONE, entry, writing
from tests.wikis import page
from vault.environment import lore_command

SCHEMA = object_of(answer=TEXT)
ECHO = """
import json, os, sys
seen = [sys.argv[1:], os.getcwd(), os.environ["LORE_HOOKS"], sys.stdin.read()]
print(json.dumps([{"type": "system"}, {"structured_output": {"answer": json.dumps(seen)}}]))
"""


def ask(wiki):
    return open_model(wiki).ask("ask", {"question": "Why?"}, SCHEMA)


def test_the_child_has_no_tools_hooks_or_project(wiki, fake_program):
    fake_program("claude", ECHO)
    wiki.configure('[model]\nname = "haiku"')
    arguments, folder, hooks, stdin = json.loads(ask(wiki)["answer"])
    assert arguments[arguments.index("--tools") + 1] == ""
    assert {"--safe-mode", "--model=haiku"} <= set(arguments)
    assert (hooks, json.loads(stdin)["question"]) == ("off", "Why?")
    assert not folder.startswith(str(wiki.root)) and not os.path.exists(folder)


@pytest.mark.parametrize(
    ("source", "error", "said"),
    [
        ("import sys; sys.exit('unknown option --safe-mode')", Unreachable, "unknown option"),
        ("""print('{"is_error": true, "result": "Not logged in"}')""", Unreachable, "logged in"),
        ("""print('{"result": "Prose."}')""", BadReply, "not a JSON object"),
    ],
)
def test_failures(wiki, fake_program, source, error, said):
    fake_program("claude", source)
    with pytest.raises(error, match=said):
        ask(wiki)


def test_a_child_that_hangs_is_killed(wiki, fake_program):
    fake_program("claude", "import os, time; os.fork(); time.sleep(600)")
    wiki.configure("[model]\ntimeout = 0.2")
    with pytest.raises(Unreachable, match="did not answer"):
        ask(wiki)


def test_the_child_and_its_own_end_with_us(studio, fake_program, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    os.mkfifo(alive := tmp_path / "alive")
    holds = f"sys.stdin.read(); held = open({str(alive)!r}, 'wb', 0); os.fork()"
    fake_program("claude", f"import os, sys, time; {holds}; time.sleep(60); held.write(b'left')")
    command = lore_command("ask", "kiln", "--wiki", str(studio.root))
    with subprocess.Popen(command) as asking, open(alive) as held:
        asking.kill()
        assert held.read() == ""  # it ends once every holder has gone


def test_an_ingest_through_the_real_client(wiki, lore, claude, guide, monkeypatch, tmp_path):
    hook = {"type": "command", "command": f"touch {tmp_path}/hook-ran"}
    claude.write_settings({"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    (claude.config / "CLAUDE.md").write_text("private-instructions")
    notes = {"summary": "Firing.", "claims": [{"text": "Hot.", "quote": CONE}], "topics": []}
    pages = writing(entry("Glass on clay.[^c1]", title="Glaze"))
    script = [ToolUse("StructuredOutput", notes), "Prose.", "More prose."]
    with claude.on_path([*script, ToolUse("StructuredOutput", pages)]) as (env, result):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        ingested = lore("ingest", guide)
    assert ingested.code == 0, ingested.err
    assert f'"{CONE}"' in wiki.git("show", "HEAD:pages/glaze.md")
    assert result.reached_model(CONE) and result.reached_model("is not a JSON object")
    assert not result.reached_model("private-instructions")
    offered = {tool["name"] for request in result.requests for tool in request.get("tools", ())}
    assert offered - {"DeferredToolPlaceholder"} == {"StructuredOutput"}  # the client's own stub
    assert not (tmp_path / "hook-ran").exists()


def test_no_text_makes_the_real_client_attach_a_file(wiki, lore, claude, monkeypatch, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("the-private-words")
    mention = f"see @{private} and @~/private.txt now"
    quote = f"Write to ann@example.com or {mention}."
    wiki.write("pages/kiln.md", page("Kiln", f"The kiln is hot, {mention}."))
    wiki.configure(f'[prompts]\nread = "{{default}} Also {mention}."')
    wiki.commit()
    document = tmp_path / "a @private.txt b.md"
    document.write_text(
        f'/init\n\n# Kiln, {mention}\n\n{quote}\n\n@"{private}"\n\n!cat {private}\n'
    )

    def notes(text):
        claims = [{"text": mention, "quote": text}]
        return ToolUse("StructuredOutput", {"summary": "A.", "claims": claims, "topics": ["kiln"]})

    script = [
        notes(f"An invented quote, {mention}."),  # so that the retry holds it too
        notes(quote.replace("@", "\\u0040", 1)),  # as a model may copy it
        ToolUse("StructuredOutput", writing(entry("Ask Ann.[^c1]", title="Help"))),
    ]
    with claude.on_path(script) as (env, result):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        Path(env["HOME"], "private.txt").write_text("the-private-words")
        ingested = lore("ingest", document)
        lore("ask", f"/init how hot is the kiln? {mention}")
    assert not result.reached_model("the-private-words")
    assert ingested.code == 0, ingested.err
    assert result.reached_model("An invented quote") and result.reached_model("/init how hot")
    assert result.reached_model("The kiln is hot")
    assert f'"{quote}"' in wiki.git("show", "HEAD:pages/help.md")


def test_a_document_that_spells_out_the_escape_keeps_it(wiki, fake_program):
    echo = "import json, sys; answer = json.load(sys.stdin)['question']"
    fake_program(
        "claude", f"{echo}; print(json.dumps({{'structured_output': {{'answer': answer}}}}))"
    )
    question = r"Is \u0040 the same as @ or \@?"
    assert open_model(wiki).ask("ask", {"question": question}, SCHEMA) == {"answer": question}
