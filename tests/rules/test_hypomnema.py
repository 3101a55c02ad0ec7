import shutil

import pytest

MEMORY = ".claude/projects/-home-user-code-ledger-api/memory"


@pytest.fixture
def taken(shared, wiki, home):
    sample = shared / "data/vaults/hypomnema"
    copy = {"copy_function": shutil.copyfile, "dirs_exist_ok": True}
    shutil.copytree(sample / "claude-home", home / ".claude", **copy)
    for folder in ("pages/feedback", "projects"):
        shutil.copytree(sample / "vault" / folder, wiki.root / folder, **copy)
    return home / MEMORY


def test_its_blocks_are_taken_over_with_no_rule_lost_or_doubled(taken, rules, lore):
    assert lore("feedback-sync", "--write", "--strict").code == 0
    assert rules.entries() == [
        "- [2026-10-02] Ask before adding a dependency",
        "- Prefer pathlib (undated)",
        "- Run the tests before saying done [[run-tests]]",
        "- Never force-push a shared branch [[no-force-push]]",
    ]
    assert rules.entries(taken / "MEMORY.md") == [
        *rules.entries()[2:],
        "- Use Decimal for money [[money-decimal]]",
        "- [Prefers small PRs](feedback_small_prs.md) — keep PRs under 300 lines",
    ]
    assert sorted(file.name for file in taken.iterdir()) == ["MEMORY.md", "feedback_small_prs.md"]
    assert lore("feedback-sync", "--check").code == 0


def test_what_the_wiki_does_not_have_stays(taken, rules, lore):
    (rules.wiki.root / "pages/feedback/no-force-push.md").unlink()
    rules.edit("# run-tests", "# run-tests\nMy own note", taken / "feedback_run-tests.md")
    rules.edit("] Run the tests", "] Run all the tests")
    result = lore("feedback-sync", "--write")
    assert (result.code, "differs from its page" in result.out) == (3, True)
    assert rules.claude_md.read_text().count("HYPO:FEEDBACK-SYNC:START") == 2
    assert (taken / "feedback_run-tests.md").exists()
    assert (taken / "feedback_no-force-push.md").exists()


def test_a_scope_made_from_a_path_follows_its_project(taken, rules, lore):
    memory = rules.project("ledger-api")
    rules.wiki.configure('[rules.scopes]\n"-home-user-code-ledger-api" = "ledger-api"')
    lore("feedback-sync", "--write")
    assert "- Use Decimal for money [[money-decimal]]" in rules.entries(memory)


def test_bootstrap_drafts_its_hand_written_rules(taken, rules, lore):
    drafts = lore("feedback-sync", "--bootstrap", "--json").json["drafts"]
    assert [draft["summary"] for draft in drafts] == [
        "Use British spelling.",
        "Ask before adding a dependency",
        "Prefer pathlib (undated)",
        "keep PRs under 300 lines",
    ]
    assert "UNIQUEBODY" in rules.wiki.read(drafts[3]["path"])
