"""The prompt and the stop run on every turn, and most of their time goes into imports."""

import json
import pickle
import sys
import typing

import pytest

from loregate.search.hits import Listed, refresh
from tests.support.scaffold import run
from tests.wikis import REPOSITORY, page
from vault import light_typing

# With whatever these import themselves. Before adding to either list, run tests/bench/hooks.py.
LIBRARIES = """
Stemmer bisect collections.abc contextlib fcntl importlib json math pathlib
sqlite3 unicodedata zlib
"""
EVERY_HOOK = """
actions actions.sessions actions.sessions.lines actions.sessions.record actions.sessions.session
actions.sessions.usage actions.sync actions.sync.report actions.sync.state
frontends frontends.cli frontends.cli.app frontends.cli.commands frontends.cli.commands.hook
frontends.cli.light_pathlib
hooks hooks.events hooks.events.model hooks.events.notices hooks.events.run
hooks.hosts hooks.hosts.claude hooks.hosts.model hooks.hosts.output schema
vault vault.cache vault.errors vault.files vault.invisible vault.layout vault.light_typing
vault.locate vault.locks vault.machine vault.secrets vault.secrets.table vault.secrets.values
vault.secrets.named vault.secrets.vendors
vault.settings vault.text vault.wiki
"""
OWN = {
    "Stop": "hooks.stop hooks.events.work",
    "UserPromptSubmit": """
hooks.events.context hooks.events.prompt vault.claude vault.index vault.index.confidence
vault.index.hits vault.index.language vault.index.language.analyzer vault.index.language.codes
vault.index.language.letters vault.index.manifest vault.index.prompts vault.index.query
vault.index.ranking vault.index.recall vault.index.store vault.index.tables
""",
}


def after(statement, stdin=""):
    """What a bare interpreter prints, and the modules that it then holds."""
    path = f"sys.path[:] = {[str(REPOSITORY), *sys.path]!r}"
    script = f"import sys; {path}; {statement}; print(*sys.modules, file=sys.stderr)"
    result = run(sys.executable, "-I", "-S", "-c", script, stdin=stdin)
    return result.stdout, set(result.stderr.split())


@pytest.mark.parametrize("event", OWN)
def test_a_turn_imports_only_what_is_listed(wiki, event):
    wiki.configure("[sync]\nautomatic = false")
    wiki.write("pages/celadon.md", page("Celadon", "The celadon glaze matures at 1280 degrees."))
    refresh(wiki)
    payload = json.dumps({"session_id": "one", "prompt": "When does celadon glaze mature?"})
    call = f"from loregate.cli.app import main; main(['hook', {event!r}, '--wiki', '.'])"
    printed, modules = after(call, payload)
    assert ("1280" in printed) == (event != "Stop") and "systemMessage" not in printed
    _, libraries = after(f"import {', '.join(LIBRARIES.split())}")
    assert modules - libraries == set(f"{EVERY_HOOK} {OWN[event]}".split())


def test_pathlib_is_whole_without_urllib():
    start = "import frontends.cli.app, pathlib"
    assert "urllib.parse" not in after(start)[1]
    printed, _ = after(f"{start}; print(pathlib.Path('/a b').as_uri())")
    assert printed == "file:///a%20b\n"


@pytest.mark.parametrize("base", [typing.NamedTuple, light_typing.NamedTuple])
def test_the_light_named_tuple_acts_as_the_real_one(base):
    class Pot(base):
        clay: str
        fired: bool = False

        @property
        def label(self):
            return self.clay.title()

    pot = Pot("raku")
    assert pot == Pot(fired=False, clay="raku") == Pot._make(["raku", False]) == ("raku", False)
    assert (pot.clay, pot.label, repr(pot)) == ("raku", "Raku", "Pot(clay='raku', fired=False)")
    assert pot._replace(fired=True)._asdict() == {"clay": "raku", "fired": True}
    for values, named in [((), {}), ((1, 2, 3), {}), ((1,), {"clay": 1}), ((1,), {"size": 1})]:
        with pytest.raises(TypeError):
            Pot(*values, **named)
    with pytest.raises(AttributeError):
        pot.clay = "stoneware"


def test_a_light_named_tuple_passes_between_processes():
    listed = Listed("pages/kiln.md", "Kiln", "concept", "2026-01-05")
    assert repr(pickle.loads(pickle.dumps(listed))) == repr(listed)
