"""interface.txt pins what programs rely on. A release may add to it, and never takes from it."""

import os
import shlex
from pathlib import Path

from loregate.gate.engine import all_checks
from loregate.sessions.payload import payload_schema
from tests.compatibility import calls, facts
from tests.compatibility.stored import FOLDER
from tests.support.rules import Rules
from vault.settings import settings_schema

PIN = Path(__file__).with_name("interface.txt")


def hold(kind, found):
    """With LORE_TEST_PIN=1, what is new is added to the pin."""
    found, lines = set(found), set(PIN.read_text().splitlines())
    if os.environ.get("LORE_TEST_PIN"):
        lines |= facts.without_implied(found)
        PIN.write_text("".join(f"{line}\n" for line in sorted(lines)))
    pinned = {line for line in lines if line.startswith(f"{kind} ")}
    assert pinned
    assert facts.broken(pinned, found) == []


def test_commands_flags_and_arguments():
    hold("cli", facts.of_commands())


def test_rule_ids_settings_and_the_payload():
    hold("rule", (f"rule {name}" for check in all_checks().values() for name in check.rules))
    hold("setting", facts.of_schema("setting $", settings_schema()))
    hold("payload", facts.of_schema("payload $", payload_schema()))


def test_exit_codes(restore, lore, home):
    wiki = restore(FOLDER / "1.json")
    codes = calls.exits(wiki, lore, Rules(wiki, home))
    hold("exit", (f"exit {case}: {code}" for case, code in codes))


def test_json_shapes(restore, lore, home, model_server, fake_program, monkeypatch):
    calls.prepare(restore(FOLDER / "1.json"), home, model_server)
    for scheduler in ("crontab", "launchctl"):
        fake_program(scheduler, "")
    monkeypatch.setenv("LORE_TRACE", "1")
    monkeypatch.setattr("loregate.reader.server.Reader.serve", lambda *_: None)
    found = set()
    for name, call in calls.SHAPES.items():
        result = lore(*shlex.split(call), "--json")
        assert result.out, (call, result.err)
        found.update(facts.of_json(f"json {name} $", result.json))
    found.update(facts.of_json("json mcp --print-config $", lore("mcp", "--print-config").json))
    hold("json", found)


def test_every_command_that_prints_json_is_called():
    parsers = facts.parsers().items()
    with_json = {name for name, parser in parsers if "--json" in parser._option_string_actions}
    assert with_json <= calls.SHAPES.keys(), "Add a call to tests/compatibility/calls.py."


def test_mcp_tools(mcp):
    hold("mcp", facts.of_tools(mcp.tools()))


def test_the_readers_routes(site):
    routes = facts.of_routes(site.app.app.routes)
    graph = facts.of_json("reader graph.json $", site.get("graph.json").json())
    hold("reader", [*routes, *graph])


def test_the_pin_allows_more_and_refuses_less():
    pinned = {"cli mv --json: switch", "cli mv needs: a b"}
    assert not facts.broken(pinned, {"cli mv --json: switch", "cli mv needs: a", "cli cp"})
    assert facts.broken(pinned, {"cli mv --json: value", "cli mv needs: a b c"}) == sorted(pinned)
