"""The one cache: it gives back what was saved, and any failure of it is a miss."""

import sqlite3

import pytest

from vault import cache
from vault.cache import Cache
from vault.errors import Problem


def test_values_come_back_whole_and_only_for_their_version(tmp_path):
    problem = Problem(1, "rule", "Odd \udcff name.", "")
    Cache(tmp_path, "pots", "1").put_many({"a": problem, "b": {1}})
    assert Cache(tmp_path, "pots", "1").get_many(["a", "c"]) == {"a": problem}
    assert Cache(tmp_path, "pots", "1").get("a").message == problem.message
    assert Cache(tmp_path, "pots", "2").get("a") is None
    Cache(tmp_path, "pots", "2").put("b", 2)
    assert Cache(tmp_path, "pots", "1").get("a") is None


def test_latest_computes_again_only_for_other_inputs(tmp_path):
    calls = []
    for inputs in ("a", "a", "b", "b"):
        assert Cache(tmp_path, "pots").latest(inputs, lambda: calls.append(1)) is None
    assert len(calls) == 2


def test_idle_and_old_entries_go(tmp_path):
    pots = Cache(tmp_path, "pots")
    pots.put_many({"a": 1, "b": 2, "c": 3})
    pots.keep_only(["a"], spare=2)
    pots.forget_older_than(60)
    assert len(pots.get_many("abc")) == 3
    pots.keep_only(["a"], spare=1)
    assert pots.get_many("abc") == {"a": 1}
    pots.forget_older_than(-60)
    assert pots.get("a") is None


@pytest.mark.parametrize("damage", ["file", "value"])
def test_a_damaged_cache_is_empty_and_then_works_again(tmp_path, damage):
    pots = Cache(tmp_path, "pots")
    pots.put("a", 1)
    if damage == "file":
        pots.file.write_bytes(b"junk" * 500)
    else:
        with sqlite3.connect(pots.file) as db:
            db.execute("UPDATE entries SET value = x'00'")
        db.close()
    assert pots.get("a") is None
    pots.put("a", 2)
    assert pots.get("a") == 2


def test_a_cache_that_cannot_be_written_still_computes(tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert Cache(tmp_path, "pots").latest("a", lambda: 7) == 7


def test_a_stamp_follows_only_the_folders_that_it_names(tmp_path, monkeypatch):
    for folder in ("schema", "vault", "checks", "loregate"):
        (tmp_path / folder).mkdir()
    monkeypatch.setattr(cache, "CODE_ROOT", tmp_path)
    monkeypatch.setattr(cache, "_first_stamp", cache._stamp)
    base, whole = cache.code_stamp(), cache.code_stamp(*cache.ALL_CODE)
    (tmp_path / "checks/own.py").write_text("")
    assert cache.code_stamp() == base
    assert cache.code_stamp(*cache.ALL_CODE) != whole
