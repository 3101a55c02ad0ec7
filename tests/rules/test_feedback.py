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


def test_no_reach_is_guessed_and_nothing_invalid_is_written(rules, wiki, lore):
    result = lore("feedback", "Be brief")
    assert (result.code, "needs: scope." in result.err, "--global" in result.err) == (2, True, True)
    result = lore("feedback", "Be brief", "--scope=global", "--targets=claude-learned")
    assert (result.code, "needs: promote_to_global." in result.err) == (2, True)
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
    typing("global")
    assert lore("feedback", "Be brief").code == 0
    assert "promote_to_global: true" in wiki.read("pages/feedback/be-brief.md")


def test_a_wrong_or_empty_answer_is_asked_again_at_once(wiki, lore, typing):
    typing("everywhere", "", "global")
    result = lore("feedback", "Be brief", "--json")
    assert "scope: global" in wiki.read(result.json["path"])
    assert result.err.count("scope (") == 3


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


def test_a_sentence_is_enough_in_a_project(rules, wiki, home, lore, monkeypatch):
    set_installed_wiki(wiki.root)
    memories = {slug: rules.project(slug) for slug in ("shop", "mill")}
    wiki.commit()
    for slug, memory in memories.items():
        monkeypatch.chdir(home / "code" / slug)
        result = lore("feedback", "Use uv, not pip")
        for decision in (f"scope: project:{slug}", "tier: L2", "targets: project-memory"):
            assert decision in result.out
        assert all(f"  {name}: " in result.out for name in ("sensitivity", "priority", "reason"))
        assert len(rules.entries(memory)) == 1
    assert "repeats pages/feedback/use-uv-not-pip.md (project:shop)" in result.out
    assert "lore feedback --topic use-uv-not-pip --status archived" in result.out
    assert not rules.claude_md.exists()
    assert not lore("feedback", "Use uv, not pip", "--json").json["created"]


def test_global_is_enough_and_each_rule_names_its_relatives(rules, wiki, lore):
    set_installed_wiki(wiki.root)
    words = ["Use uv, not pip", "Always use uv instead of pip", "Use pip, not uv", "Be brief"]
    made = [lore("feedback", rule, "--global", "--json").json for rule in words]
    related = [{it["path"]: it["relation"] for it in rule["related"]} for rule in made]
    first, second = made[0]["path"], made[1]["path"]
    assert related == [{}, {first: "repeats"}, {first: "contradicts", second: "contradicts"}, {}]
    assert (len(made[0]["decisions"]), len(rules.entries())) == (7, 4)


def test_rules_says_where_each_is_live(rules, wiki, lore):
    assert "no rules" in lore("rules").out
    memory = rules.project("shop")
    rules.add("everywhere")
    rules.add("edited")
    rules.add("old", status="archived")
    rules.add("broken", priority="high")
    rules.add_memory("here", "project:shop")
    rules.add_memory("lost", "project:shed")
    lore("feedback-sync", "--write")
    rules.edit("Always mind edited", "Never mind")
    rules.add_memory("later", "project:shop")
    listed = {rule["name"]: rule for rule in lore("rules", "--json").json["rules"]}
    assert listed["everywhere"]["live"] == [str(rules.claude_md)]
    assert listed["here"]["live"] == [str(memory)]
    assert [listed[name]["live"] for name in ("old", "broken", "lost", "later")] == [[]] * 4
    said = lore("rules").out
    for words in ("(archived)", "(invalid)", "no project `shed`", "out of date", "MANUAL_EDIT"):
        assert words in said
