"""A secret in any outgoing version of a file is found, though few versions are scanned whole."""

import random

import pytest

from loregate.gate.history import store_blob
from loregate.sync.push import worth_scanning
from tests.machines import token

LINES = [f"- 2026-01-05 session: number {number}\n" for number in range(60)]
KEY = [
    "-----BEGIN PRIVATE" + " KEY-----\n",
    "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgE\n",
]


def chosen(wiki, oldest_first, codec="utf-8"):
    entries = [store_blob(wiki, "".join(lines).encode(codec)) for lines in oldest_first]
    return [entries.index(e) for e in worth_scanning(wiki, {"log.md": entries[::-1]}, ())["log.md"]]


@pytest.mark.parametrize("seed", range(5))
def test_only_the_version_with_the_secret_is_scanned_besides_the_newest(wiki, seed):
    chance, lines, history = random.Random(seed), [], []
    for start in range(0, len(LINES), 6):
        at = chance.choice([0, len(lines), chance.randint(0, len(lines))])
        lines = [*lines[:at], *LINES[start : start + 6], *lines[at:]]
        history.append(lines)
    guilty = chance.randrange(len(history) - 1)
    history[guilty].insert(chance.randint(0, len(history[guilty])), f"{token()}\n")
    assert chosen(wiki, history) == [len(history) - 1, guilty]


def test_a_secret_that_a_later_insertion_breaks_up(wiki):
    assert chosen(wiki, [[*LINES, *KEY], [*LINES, KEY[0], "(removed)\n", KEY[1]]]) == [1, 0]


def test_a_secret_in_utf_16(wiki):
    assert chosen(wiki, [[token()], LINES], "utf-16") == [1, 0]


@pytest.mark.parametrize(
    ("heading", "row"), [("| Site | {} |\n|---|---|\n", "| {} | {} |\n"), ("site,{}\n", "{},{}\n")]
)
def test_a_cell_far_below_the_heading_that_names_it(wiki, heading, row):
    rows = [row.format(f"site{number}", "none") for number in range(40)]
    secret = row.format("shop", "Zq8Lm3Xv9!Tb2Kd7")
    with_secret = [heading.format("Password"), *rows, secret, *rows]
    assert chosen(wiki, [with_secret, [heading.format("Password"), *rows, *rows]]) == [1, 0]
    assert chosen(wiki, [with_secret, [heading.format("Note"), *with_secret[1:]]]) == [1, 0]
