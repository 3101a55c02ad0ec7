"""Small inputs that could cost without bound, and large ones that must never be held whole."""

import json
import sys

import pytest

from tests.limits.caps import capped
from tests.limits.table import write_sparse
from tests.wikis import TOKEN, page
from vault import snapshot
from vault.snapshot import working_tree

VIDEO = b"\0\1\2\3" * 2000


def rules_of(result):
    return {each["rule"] for each in result.json["findings"] if each["severity"] == "error"}


def lint_with_type(wiki, lore, schema, **fields):
    wiki.write("types/pot.schema.json", json.dumps(schema))
    wiki.write("pages/pot.md", page(type="pot", **fields))
    return capped(lambda: lore("lint", "--json"))


@pytest.mark.parametrize("pointer", ["#/$defs/a", "#a"])
def test_references_that_double_at_each_step_are_refused(wiki, lore, pointer):
    steps = {
        f"a{n}": {"$anchor": f"a{n}", "allOf": [{"$ref": f"{pointer}{n + 1}"}] * 2}
        for n in range(40)
    }
    schema = {"$defs": {**steps, "a40": {"$anchor": "a40"}}, "$ref": f"{pointer}0"}
    assert "references expand" in lint_with_type(wiki, lore, schema).out


def test_a_recursive_type_works(wiki, lore):
    tree = {"properties": {side: {"$ref": "#/$defs/tree"} for side in "ab"}, "required": ["n"]}
    schema = {"$defs": {"tree": tree}, "properties": {"tree": {"$ref": "#/$defs/tree"}}}
    assert not rules_of(lint_with_type(wiki, lore, schema, tree="{n: 1, a: {n: 2}}"))
    assert "`tree.a.n` is missing" in lint_with_type(wiki, lore, schema, tree="{n: 1, a: {}}").out


@pytest.mark.parametrize(
    ("pattern", "said"),
    [(r"^(a+)+(?=b)\1$", "cannot be"), (r"^(a|aa)+$", "takes too long to match")],
)
def test_a_pattern_that_backtracks_is_a_finding(wiki, lore, pattern, said):
    schema = {"properties": {"glaze": {"pattern": pattern}}}
    assert f"`glaze` {said}" in lint_with_type(wiki, lore, schema, glaze="a" * 90 + "!").out


@pytest.mark.parametrize("start", [VIDEO, b"Plain text. " * 1000], ids=["binary", "text"])
def test_a_file_larger_than_memory_is_refused(wiki, lore, start):
    write_sparse(wiki.root / "pages/firing.dat", start, 128 * 2**20)
    result = capped(lambda: lore("lint", "--json"), memory=100 * 2**20)
    assert rules_of(result) == {"file-too-large"}


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_FILE_BYTES", len(VIDEO) - 1)


def test_sync_holds_back_only_the_large_file(wiki, lore, low_limit):
    wiki.write("pages/kiln.md", page())
    blob = wiki.git("hash-object", wiki.write("pages/firing.mp4", VIDEO)).strip()
    assert working_tree(wiki).files["pages/firing.mp4"] == blob
    report = lore("sync", "--json").json
    assert [notice["path"] for notice in report["notices"]] == ["pages/firing.mp4"]
    assert report["committed"] == ["pages/kiln.md"]


def test_a_large_file_that_git_stores_as_a_pointer_passes(wiki, lore, low_limit):
    wiki.git("config", "filter.pointer.clean", "cksum")
    wiki.write(".gitattributes", "*.mp4 filter=pointer\n")
    wiki.write("pages/firing.mp4", VIDEO)
    assert "pages/firing.mp4" in lore("sync", "--json").json["committed"]


@pytest.mark.parametrize("allowed_by", ["a setting", "history"])
def test_large_text_that_may_enter_history_is_scanned(wiki, lore, low_limit, allowed_by):
    wiki.write("pages/firings.csv", "cone,6\n" * 2000)
    if allowed_by == "history":
        wiki.commit()
    else:
        wiki.configure('[severity]\nfile-too-large = "off"')
    wiki.write("pages/firings.csv", "cone,6\n" * 2000 + TOKEN)
    assert "secret" in rules_of(lore("lint", "--json"))


def test_endless_text_on_stdin(wiki, lore, monkeypatch):
    with open("/dev/zero") as endless:
        monkeypatch.setattr(sys, "stdin", endless)
        result = capped(lambda: lore("new", "concept", "Kiln", "--body", "-"))
    assert (result.code, "larger than 2 MiB" in result.err) == (2, True)


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not enforce a cap on memory")
def test_running_out_of_memory_is_not_called_a_bug(wiki, lore):
    write_sparse(wiki.root / ".loreignore", b"", 2**31)
    result = capped(lambda: lore("search", "kiln"))
    assert (result.code, "not enough memory" in result.err) == (1, True)


def test_a_commit_hook_that_hangs(wiki, lore, monkeypatch):
    monkeypatch.setattr("loregate.gate.commit.HOOK_SECONDS", 0.1)
    wiki.write(".git/hooks/pre-commit.before-lore", "#!/bin/sh\nsleep 600\n").chmod(0o755)
    wiki.write("pages/kiln.md", page())
    result = lore("sync")
    assert (result.code, "took more than 0.1 s" in result.out + result.err) == (1, True)
    assert "kiln" not in wiki.git("ls-files")
