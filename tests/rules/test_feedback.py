from concurrent.futures import ThreadPoolExecutor

import pytest

from loregate.rules.feedback import record_feedback
from vault.machine import set_installed_wiki

DECIDED = ["--global", "--reason", "It broke: twice", "--sensitivity=Public", "--priority=4"]


@pytest.mark.parametrize(
    "rule", ["Never commit to #main: ever", "정원에 물 주기", "``` <!-- [x] %%"]
)
def test_a_rule_is_written_committed_and_projected(rules, wiki, lore, rule):
    set_installed_wiki(wiki.root)
    result = lore("feedback", rule, *DECIDED, "--json")
    assert (result.code, result.err, wiki.git("status", "--porcelain")) == (0, "", "")
    assert lore("lint", "--json").json["findings"] == []
    assert rules.entries()[0].startswith(f"- {rule.replace('<!--', '&lt;!--')} [[")


def test_nothing_is_guessed_and_nothing_invalid_is_written(rules, wiki, lore):
    result = lore("feedback", "Be brief", "--reason", "Long", "--scope", "global")
    assert (result.code, "tier, targets, sensitivity, priority" in result.err) == (2, True)
    assert lore("feedback", "Be brief", *DECIDED, "--sensitivity=private").code == 1
    assert lore("feedback", "Use ghp_" + "aB3" * 12, *DECIDED).code == 1
    assert lore("feedback", " ", *DECIDED).code == 2
    assert lore("feedback", "Be brief", *DECIDED, "--dry-run").code == 0
    assert (wiki.git("status", "--porcelain"), wiki.git("ls-files", "pages")) == ("", "")


def test_a_hand_edit_that_refuses_the_commit_is_named_once(rules, wiki, lore):
    set_installed_wiki(wiki.root)
    lore("feedback", "Be brief", *DECIDED)
    rules.edit("Be brief", "Be terse")
    said = lore("feedback", "Be kind", *DECIDED).err
    assert said.count("CONFLICT_MANUAL_EDIT") == 1 and "--import" in said


def test_a_terminal_is_asked(wiki, lore, typing):
    typing("Long", "global", "l1", "claude-learned", "public", "3", "yes")
    assert lore("feedback", "Be brief").code == 0
    assert "promote_to_global: true" in wiki.read("pages/feedback/be-brief.md")


def test_a_wrong_or_empty_answer_is_asked_again_at_once(wiki, lore, typing):
    typing("Long", "everywhere", "global", "", "L2", "4", "project-memory", "public", "9", "3")
    result = lore("feedback", "Be brief", "--json")
    assert "priority: 3" in wiki.read(result.json["path"])
    assert [result.err.count(f"{name} (") for name in ("reason", "scope", "tier")] == [1, 2, 2]


def test_an_existing_topic_is_extended_in_its_own_line_ends(rules, wiki, lore):
    file = rules.add("Tests", "Run tests")
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    result = lore(
        "feedback", "The slow ones too", "--topic=tests", "--reason=Again", "--priority=5"
    )
    text = wiki.read("pages/feedback/Tests.md")
    assert 'still reads "Run tests"' in result.out
    assert text.count("\n") == text.count("\r\n")
    for kept in (
        "Text.",
        "reason: It went wrong once",
        "priority: 5",
        "The slow ones too",
        "Again",
    ):
        assert kept in text


def test_rules_that_start_alike_get_their_own_pages(wiki, lore):
    start = "One two three four five six seven eight"
    rules = [f"{start} red", f"{start} blue", f"{start} RED"]
    paths = [lore("feedback", rule, *DECIDED, "--json").json["path"] for rule in rules]
    assert paths[0] == paths[2] != paths[1]


def test_eight_at_once_each_keep_their_line_in_the_log(wiki):
    fields = {"scope": "global", "tier": "L2", "targets": "project-memory", "priority": 3}
    fields |= {"sensitivity": "public", "reason": "Why"}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: record_feedback(wiki, f"Rule {number}", fields), range(8)))
    assert all(f"[[rule-{number}]]" in wiki.git("show", "HEAD:log.md") for number in range(8))


def test_an_archived_rule_s_words_bring_it_back(rules, wiki, lore):
    set_installed_wiki(wiki.root)
    rules.add("brief", "Be brief", status="archived")
    assert "active again" in lore("feedback", "be brief", "--reason", "Again").out
    assert rules.entries()[0].startswith("- Be brief")


def test_a_superseded_rule_says_why_it_stays_out(rules, wiki, lore):
    set_installed_wiki(wiki.root)
    rules.add("brief", "Be brief", status="superseded")
    said = lore("feedback", "Be brief").err
    assert "is superseded" in said
    assert lore(*said.rpartition(": lore ")[2].split()).code == 0
    assert rules.entries()[0].startswith("- Be brief")
