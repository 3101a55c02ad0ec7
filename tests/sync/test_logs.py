"""A merge of two versions of a log keeps every entry whole."""

import random

import pytest

from loregate.sync.logs import merge_logs
from tests.wikis import page

LOG = "projects/shop/session-log/2026-01-05.md"
PIECES = ("### Failed\n", "```\nerror\n```\n", "- No.\n", "```md\n## Failed\n```\n", "---\n")


def entry(name):
    return f"\n## {name}\n\n### Failed\n\n```\nerror in {name}\n```\n"


def log(body, **fields):
    return page("Session", body, type="session-log", **fields)


def merged(base, ours, theirs):
    return merge_logs(LOG, base.encode(), ours.encode(), theirs.encode()).decode()


def random_entries(chance, side, fewest):
    return [
        "\n".join([f"\n## {side} {number}\n", *chance.choices(PIECES, k=chance.randint(1, 5))])
        for number in range(chance.randint(fewest, 4))
    ]


@pytest.mark.parametrize("seed", range(4))
def test_appended_entries_stay_whole_and_in_order(seed):
    chance = random.Random(seed)
    for _ in range(50):
        old, shared = (random_entries(chance, name, 0) for name in ("Old", "Shared"))
        own, other = (random_entries(chance, name, 1) for name in ("Own", "Other"))
        base, ours, theirs, both = (
            log("".join(old + added))
            for added in ([], shared + own, shared + other, shared + other + own)
        )
        assert merged(base, ours, theirs) == both
        assert merged(base, both, theirs) == both  # as when a killed pull is done again


@pytest.mark.parametrize("seed", range(4))
def test_entries_stay_whole_when_earlier_ones_are_edited_or_added_on_top(seed):
    chance = random.Random(seed)
    for _ in range(50):
        old = "".join(random_entries(chance, "Old", 2))
        own, other = ("".join(random_entries(chance, name, 1)) for name in ("Own", "Other"))
        ours = old.replace("Old 0", "Mended 0") + own
        theirs = chance.choice([old + other, other + old])
        result = merged(log(old), log(ours), log(theirs))
        assert own in result and other in result and "Mended 0" in result
        assert sorted(result.split("\n")) == sorted(log(ours + other).split("\n"))


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("a\nb\n", "a\n", "a\nb\nc\n", "a\nc\n"),
        ("a\n", "b\n", "c\n", "c\nb\n"),
        ("a", "a\nb", "a\nc", "a\nc\nb\n"),
        ("## A\n", "## A\nmore\n", "## A\n\n## B\n", "## A\nmore\n\n## B\n"),
        ("", "## Day\nx\ny\n", "## Day\nx\nz\n", "## Day\nx\nz\n## Day\nx\ny\n"),
        (
            "",
            "- 2026-01-05 b\n- 2026-01-05 both\n",
            "- 2026-01-05 both\n- 2026-01-05 c\n",
            "- 2026-01-05 both\n- 2026-01-05 c\n- 2026-01-05 b\n",
        ),
    ],
)
def test_edits_and_removals(base, ours, theirs, expected):
    assert merged(base, ours, theirs) == expected


def test_a_field_that_only_the_other_side_set_is_kept():
    theirs = log("b\n", description="Theirs").replace("Session", "Other")
    result = merged("", log("a\n"), theirs)
    assert "description: Theirs" in result and "title: Session" in result


def test_it_is_saved_the_way_ours_is():
    ours = "\ufeff" + log(entry("B")).replace("\n", "\r\n")
    expected = "\ufeff" + log(entry("A") + entry("B")).replace("\n", "\r\n")
    assert merged(log(""), ours, log(entry("A"))) == expected


def test_sync_keeps_both_entries(a, b):
    a.write(LOG, log(entry("First")))
    a.synced()
    b.synced()
    a.write(LOG, log(entry("First") + entry("A")))
    b.write(LOG, log(entry("First") + entry("B"), updated="2026-02-01"))
    a.synced()
    b.synced()
    assert b.read(LOG) == log(entry("First") + entry("A") + entry("B"), updated="2026-02-01")


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_plain_git_keeps_both_entries(real_wiki, command):
    wiki = real_wiki
    # As the first release wrote it.
    wiki.write(".gitattributes", "/log.md merge=union\n")
    starts = {"log.md": "# Log\n", "journal/session-log/day.md": log(entry("First"))}
    for branch, added in (("main", ""), ("a", entry("A")), ("b", entry("B"))):
        wiki.git("checkout", "-B", branch, "main")
        for path, start in starts.items():
            wiki.write(path, start + added)
        wiki.git("add", "-A")
        wiki.git("commit", "--no-verify", "-m", branch)
    wiki.git(command, "a")
    for path, start in starts.items():
        orders = (start + entry("A") + entry("B"), start + entry("B") + entry("A"))
        assert wiki.read(path) in orders
