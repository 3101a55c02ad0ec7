"""How a command is found, parsed and loaded, and how a failure ends it."""

import importlib
import sys

import pytest

from loregate.cli.arguments import build_parser, parse
from loregate.cli.command import Command
from loregate.cli.commands import MODULES, command_names, load_command
from loregate.search.hits import refresh
from tests.support.scaffold import run
from tests.wikis import REPOSITORY, page


def test_the_table_of_modules_lists_every_declared_command():
    files = (REPOSITORY / "loregate/cli/commands").glob("[!_]*.py")
    assert {file.stem for file in files} == set(MODULES)
    for module, names in MODULES.items():
        values = vars(importlib.import_module(f"loregate.cli.commands.{module}")).values()
        declared = {value.run for value in values if isinstance(value, Command)}
        assert declared == {load_command(name).run for name in names}


def test_a_misspelt_command_gets_a_suggestion(lore):
    result = lore("serach")
    assert result.code == 2
    assert "`serach` is not a command" in result.err and "`search`" in result.err


@pytest.mark.parametrize(("name", "code"), [("lint", 2), ("feedback-sync", 64)])
def test_misuse_exits_with_the_commands_own_code(lore, name, code):
    result = lore(name, "--no-such-flag")
    assert result.code == code and f"`lore {name} --help`" in result.err


def test_the_wiki_may_be_named_before_or_after_the_command(wiki, lore, monkeypatch):
    wiki.write("pages/kiln.md", page("Kiln"))
    monkeypatch.chdir(wiki.root.parent)
    for words in (["--wiki", str(wiki.root)], [f"--wiki={wiki.root}"]):
        assert lore(*words, "search", "kiln").out.startswith("pages/kiln.md")
        assert lore("search", "kiln", *words).out.startswith("pages/kiln.md")


def test_two_dashes_end_the_options(wiki, lore):
    wiki.write("pages/a.md", page(body="Never push with --force or --json.\n"))
    assert lore("search", "--json", "--", "--force").json["hits"][0]["path"] == "pages/a.md"
    assert lore("search", "push", "--", "--json", "--").out.startswith("pages/a.md")
    assert lore("new", "--", "note", "--help").code == 0
    assert "--help" in wiki.read("pages/help.md")
    assert "'-x'" in lore("graph", "--", "-x").err
    assert lore("check", "--", "schema").code == 0


@pytest.mark.parametrize("name", command_names())
def test_every_command_takes_a_dashed_word_after_two_dashes(name):
    if (command := load_command(name)).is_internal:
        return
    parser = build_parser(name, command)
    places = parser._get_positional_actions()
    words = [next(iter(place.choices or ["--odd"])) for place in places]
    needed = ["--okf=out"] if name == "export" else []
    args = parse(parser, [*needed, "--", *words])
    for place, word in zip(places, words, strict=True):
        value = getattr(args, place.dest)
        values = value if isinstance(value, list) else [value]
        assert [str(each) for each in values] == [word]


@pytest.mark.parametrize(
    ("words", "unneeded"),
    [
        (["search", "kiln"], {"agents", "rules", "scaffold", "sessions", "sync", "synthesis"}),
        (["check", "schema"], {"sessions", "search", "sync", "synthesis"}),
        (["hook", "Stop", "--wiki", "."], {"scaffold", "synthesis", "upkeep"}),
    ],
)
def test_a_frequent_command_loads_no_other_subject(wiki, words, unneeded):
    wiki.configure("[sync]\nautomatic = false")
    refresh(wiki)
    script = f"""
import sys
sys.path[:] = {[str(REPOSITORY), *sys.path]!r}
from loregate.cli.app import main
print(main({words!r}), *sys.modules, file=sys.stderr)
"""
    said = run(sys.executable, "-I", "-S", "-c", script, stdin='{"session_id": "one"}').stderr
    code, *modules = said.split()
    assert code == "0"
    assert {f"loregate.{subject}" for subject in unneeded} & set(modules) == set()
    assert sum(module.startswith("loregate.cli.commands.") for module in modules) == 1
