import pytest

from loregate.rules.blocks import END, render

DAMAGE = {
    "edited": lambda block: block.replace("Alpha", "Alpha, by hand"),
    "no-end-marker": lambda block: block.replace(f"{END}\n", ""),
    "no-start-marker": lambda block: block.partition("\n")[2],
    "duplicate": lambda block: block * 2,
}


@pytest.fixture
def synced(rules, lore):
    rules.add("a", "Alpha"), rules.add("b", "Beta")
    rules.put("# Mine\n")
    lore("feedback-sync", "--write")
    rules.wiki.commit()
    return rules


def damage(rules, kind):
    block = render("testwiki", "a", "- Alpha [[a]]")
    rules.edit(block, DAMAGE[kind](block))
    return DAMAGE[kind](block)


@pytest.mark.parametrize("remedy", ["--discard", "--import"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_a_conflict_holds_only_its_own_block_and_each_remedy_clears_it(synced, lore, kind, remedy):
    clean, damaged = synced.claude_md.read_text(), damage(synced, kind)
    synced.add("b", "Better")
    result = lore("feedback-sync", "--write", "--json")
    [conflict] = result.json["targets"][0]["conflicts"]
    assert (result.code, conflict["rule"], conflict["kind"]) == (3, "a", kind)
    assert damaged in synced.claude_md.read_text()
    assert "- Better [[b]]" in synced.entries()
    synced.add("b", "Beta")
    assert lore("feedback-sync", remedy, "--dry-run").code == 3
    assert (lore("feedback-sync", remedy).code, lore("feedback-sync").code) == (0, 0)
    assert synced.claude_md.read_text() == clean
    assert damaged in (synced.wiki.state / "discarded/claude/CLAUDE.md").read_text()
    drafts = list(synced.wiki.root.glob("review/feedback/*"))
    assert len(drafts) == (kind == "edited" and remedy == "--import")


def test_an_imported_edit_can_be_accepted(synced, lore):
    damage(synced, "edited")
    [draft] = lore("feedback-sync", "--import", "--json").json["drafts"]
    assert lore("feedback", "--draft", draft["path"]).code == 0
    lore("feedback-sync", "--write")
    assert synced.entries()[0] == "- Alpha, by hand [[a]]"
    assert synced.wiki.git("status", "--porcelain") + synced.wiki.git("ls-files", "review") == ""


def test_making_the_page_match_the_edit_clears_the_conflict(synced, lore):
    damage(synced, "edited")
    synced.add("a", "Alpha, by hand")
    assert (lore("feedback-sync", "--write").code, lore("feedback-sync").code) == (0, 0)


def test_the_hook_refuses_a_commit_of_rules_and_warns_on_others(synced, lore):
    assert lore("check", "managed-block") == (0, "", "")
    damage(synced, "edited")
    warned = lore("check", "managed-block")
    assert (warned.code, "warning: CONFLICT_MANUAL_EDIT" in warned.out) == (0, True)
    synced.add("b", "Better")
    synced.wiki.git("add", "-A")
    refused = lore("check", "managed-block")
    assert (refused.code, "+- Alpha, by hand [[a]]" in refused.out) == (1, True)
    synced.claude_md.unlink()
    assert lore("check", "managed-block").code == 0


def test_a_credential_in_a_hand_edit_is_never_shown_or_drafted(synced, lore):
    token = "ghp_" + "aB3" * 12
    synced.edit("Alpha", f"Use {token}")
    said = lore("feedback-sync").out + lore("feedback-sync", "--import").out
    assert token not in said + synced.wiki.read("review/feedback/a-edit.md")


def test_bootstrap_drafts_once_and_reports_duplicates(rules, lore):
    rules.add("tests", "Run the tests before saying that it is done")
    rules.put(
        "# Mine\nProse.\n- Use British\n  spelling\n```\n- code\n```\n<learned_behaviors>\n"
        "- [2026-01-02] run the tests before saying it is done.\n"
        "Never run the tests before saying that it is done\n</learned_behaviors>\n"
    )
    lore("feedback-sync", "--write")
    before = rules.claude_md.read_text()
    first, again = (lore("feedback-sync", "--bootstrap", "--json").json["drafts"] for _ in range(2))
    assert [draft["status"] for draft in first] == ["drafted", "duplicate", "drafted"]
    assert [draft["status"] for draft in again] == ["waiting", "duplicate", "waiting"]
    assert (first[0]["summary"], rules.claude_md.read_text()) == ("Use British spelling", before)
    assert lore("feedback", "--draft", first[0]["path"]).code == 2
    decisions = ["--global", "--reason=Habit", "--sensitivity=public", "--priority=2"]
    assert lore("feedback", "--draft", first[0]["path"], *decisions).code == 0
    assert "source: CLAUDE.md" in rules.wiki.read("pages/feedback/use-british-spelling.md")
