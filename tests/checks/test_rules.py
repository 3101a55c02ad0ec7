import pytest

from tests.wikis import page

REQUIRED = ["status", "scope", "tier", "targets", "sensitivity", "priority", "memory_summary"]
REQUIRED += ["reason", "source", "global_summary", "promote_to_global"]


@pytest.fixture
def check(wiki, lore):
    def run(hook="feedback-gate"):
        wiki.git("add", "-A")
        return lore("check", hook)

    return run


def test_each_required_field_is_named(rules, check):
    for field in REQUIRED:
        rules.add(field, **{field: None})
    result = check()
    assert (result.code, result.out.count("[missing-field]")) == (1, len(REQUIRED))
    assert all(f"`{field}`" in result.out for field in REQUIRED)


def test_a_private_rule_is_refused_once(rules, check):
    rules.add("a", sensitivity="Private")
    result = check()
    assert (result.code, result.out.count("error:"), "[private-rule]" in result.out) == (1, 1, True)


@pytest.mark.parametrize(
    "change", [{"scope": "project:kiln"}, {"tier": "L2"}, {"targets": "[project-memory]"}]
)
def test_a_page_is_told_which_gate_it_fails(rules, check, change):
    rules.project("kiln")
    rules.add("a", **change)
    assert f"`{next(iter(change))}` must" in check().out


def test_the_eleventh_is_refused_and_the_remedy_works(rules, check, lore):
    for number in range(10):
        rules.add(f"r{number}", priority=1 if number == 6 else 4)
    assert check() == (0, "", "")
    rules.wiki.commit()
    rules.add("new", priority=5)
    result = check()
    assert (result.code, "demote: r6 (priority 1)" in result.out) == (1, True)
    assert lore("feedback", "--topic", "r6", "--no-promote").code == 0
    assert check().code == 0


def test_a_merge_may_pass_the_cap_and_the_wiki_can_then_mend(rules, wiki, check, lore):
    wiki.configure("[rules]\nglobal_cap = 1")
    wiki.commit()
    for branch in ("a", "b"):
        wiki.git("checkout", "-qb", branch, "main")
        rules.add(branch)
        wiki.commit()
    wiki.git("merge", "--no-commit", "a")
    assert (check().code, "[over-cap]" in check().out) == (0, True)
    wiki.commit()
    rules.add("a", "Reworded")
    assert (check().code, "[over-cap]" in lore("lint").out) == (0, True)


def test_a_rule_that_can_reach_nobody_gets_a_warning(rules, wiki, check):
    rules.project("garden")
    rules.add_memory("a", "project:gardn")
    wiki.write("pages/b.md", wiki.read("pages/feedback/a.md"))
    wiki.write("pages/feedback/c.md", page())
    out = check().out
    assert (out.count("[misplaced-rule]"), "Did you mean `garden`" in out) == (2, True)


@pytest.mark.parametrize(
    ("summary", "code"),
    [
        ("a\u200bb", 1),
        ("a\u200db", 1),
        ('"a\\u202eb"', 1),
        ("a\U000e0041", 1),
        ("می\u200cخواهم 👨\u200d👩 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3", 0),
    ],
)
def test_hidden_characters_are_refused_but_scripts_and_emoji_pass(rules, check, summary, code):
    rules.add("a", summary)
    assert check("integrity").code == code
