import json
import os

import pytest

from loregate.agents.install import planned_receipt, refresh
from loregate.rules.blocks import render
from loregate.rules.plan import plan_target
from loregate.rules.projection import deny_patterns, project_rules, remove_rules
from loregate.rules.targets import MAX_TARGET_BYTES, InstructionFiles, set_installed_agents
from vault.machine import set_installed_wiki


@pytest.fixture
def sync(lore):
    return lambda *flags: lore("feedback-sync", *flags or ["--write"])


def test_check_shows_drift_and_write_clears_it(rules, sync):
    rules.add("tests", "Run the tests")
    check = sync("--check")
    assert (check.code, rules.claude_md.exists()) == (1, False)
    assert "add tests" in check.out
    assert sync().code == 0
    assert rules.entries() == ["- Run the tests [[tests]]"]
    inode = rules.claude_md.stat().st_ino
    assert (sync("--check").code, sync().code, rules.claude_md.stat().st_ino) == (0, 0, inode)


def test_a_wiki_without_rules_creates_nothing(rules, sync):
    rules.project("kiln")
    assert (sync().code, rules.claude_md.parent.exists()) == (0, False)


@pytest.mark.parametrize(
    "original",
    [
        b"# Mine\n",
        b"No final line end",
        b"\xef\xbb\xbf# Mine\r\n<learned_behaviors>\r\n- Own\r\n</learned_behaviors>\r\nEnd\r\n",
        b"Caf\xe9 in Latin-1\n```\nan open fence\n",
        "# Mine\r\n".encode("utf-16"),
    ],
)
def test_bytes_mode_and_symlink_survive_projection_and_removal(rules, sync, home, original):
    rules.put(original, real := home / "dotfiles/claude.md")
    real.chmod(0o640)
    rules.claude_md.parent.mkdir()
    rules.claude_md.symlink_to(real)
    rules.add("tests")
    assert (sync().code, sync("--check").code) == (0, 0)
    written = real.read_bytes()
    assert written != original
    assert b"\r" not in original or written.count(b"\r") == written.count(b"\n")
    assert remove_rules("testwiki") == ([rules.claude_md], [])
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (original, 0o640)
    assert rules.claude_md.is_symlink()


@pytest.mark.parametrize(
    ("written", "projected"),
    [
        ('"Never commit to #main directly"', "Never commit to #main directly"),
        (">-\n  Folded over\n  two lines", "Folded over two lines"),
        ('"One\\ntwo"', "One two"),
        ("Avoid </learned_behaviors> and -->", "Avoid &lt;/learned_behaviors> and --&gt;"),
        ("Read @notes.md, mail a@b.org", "Read \\@notes.md, mail a@b.org"),
    ],
)
def test_a_summary_is_projected_whole_and_inert(rules, sync, written, projected):
    rules.add("a", written, promote_to_global="True", targets="\n  - claude-learned")
    assert (sync().code, sync("--check").code) == (0, 0)
    assert rules.entries() == [f"- {projected} [[a]]"]


@pytest.mark.parametrize(
    "change",
    [
        {"status": "archived"},
        {"scope": "project:kiln"},
        {"tier": "L2"},
        {"targets": "[project-memory]"},
        {"promote_to_global": "false"},
        {"sensitivity": "private"},
        {"visibility_scope": "machine:another"},
    ],
)
def test_each_gate_withdraws_a_global_rule(rules, sync, change):
    rules.add("a")
    sync()
    rules.add("a", **change)
    assert "remove a" in sync().out
    assert rules.entries() == []


@pytest.mark.parametrize("summary", ["Bread: rye", "Hidden\u202etext", "Use ghp_" + "aB3" * 12])
def test_an_invalid_page_is_reported_and_keeps_its_live_rule(rules, sync, summary):
    rules.add("a", "Good")
    sync()
    rules.add("a", summary)
    rules.add("b", summary)
    rules.add("c", "New")
    result = sync()
    assert result.code == 1
    assert "pages/feedback/a.md:" in result.out
    assert "aB3aB3" not in result.out
    assert rules.entries() == ["- Good [[a]]", "- New [[c]]"]


def test_an_empty_folder_is_no_wiki_and_removes_nothing(rules, sync, tmp_path):
    rules.add("a")
    sync()
    (tmp_path / "empty").mkdir()
    assert sync("--write", "--wiki", tmp_path / "empty").code != 0
    assert len(rules.entries()) == 1


def test_over_the_cap_the_ten_best_are_projected_and_the_rest_named(rules, sync):
    for number in range(11):
        rules.add(f"r{number:02}", priority=1 if number == 4 else 3)
    rules.add("top", priority=5, deny='["Bash(git push --force*)"]')
    rules.add("r04", priority=1, deny='["Bash(rm *)"]')
    result = sync("--write", "--json")
    assert result.code == 2
    assert [item["rule"] for item in result.json["targets"][0]["skipped"]] == ["r10", "r04"]
    assert (len(rules.entries()), rules.entries()[0]) == (10, "- Always mind top [[top]]")
    rules.wiki.commit()
    assert deny_patterns(rules.wiki) == ["Bash(git push --force*)"]


def test_another_wikis_blocks_and_lines_between_ours_stay(rules, sync):
    rules.add("a"), rules.add("b")
    sync()
    other = render("other", "a", "- Theirs [[a]]").replace("Theirs", "Theirs, edited")
    rules.edit("END -->\n", f"END -->\n- By hand\n{other}")
    before = rules.claude_md.read_text()
    assert (sync().code, rules.claude_md.read_text()) == (0, before)
    remove_rules("testwiki")
    assert rules.entries() == ["- By hand", "- Theirs, edited [[a]]"]


def test_a_projects_rule_reaches_only_that_project(rules, sync):
    kiln, garden = rules.project("kiln"), rules.project("garden")
    rules.put("- [Note](note.md) — the model's\n", kiln)
    rules.add_memory("heat", "project:kiln", "Heat")
    rules.add_memory("all", "global", "All")
    assert sync().code == 0
    assert rules.entries(kiln)[:2] == ["- All [[all]]", "- Heat [[heat]]"]
    assert rules.entries(garden) == ["- All [[all]]"]
    moved = rules.project("kiln", rules.home / "elsewhere")
    sync()
    assert "Heat" in moved.read_text()
    assert "Heat" not in kiln.read_text()
    remove_rules("testwiki")
    assert (kiln.read_text(), garden.exists()) == ("- [Note](note.md) — the model's\n", False)


def test_a_memory_that_two_projects_read_gets_the_rules_of_neither(rules, sync):
    memory = rules.project("one", rules.home / "a-b")
    assert rules.project("two", rules.home / "a/b") == memory
    rules.add_memory("secret-plan", "project:one")
    assert "shares its MEMORY.md" in sync().out
    assert not memory.exists()


def test_the_clients_memory_settings_are_followed(rules, sync, home):
    usual = rules.project("kiln")
    rules.add_memory("heat", "project:kiln"), rules.add_memory("all", "global", "All")
    rules.put(json.dumps({"autoMemoryEnabled": False}), home / ".claude/settings.json")
    assert "turned off" in sync().out
    rules.put(json.dumps({"autoMemoryDirectory": "~/memory"}), home / ".claude/settings.json")
    sync()
    assert (rules.entries(home / "memory/MEMORY.md"), usual.exists()) == (["- All [[all]]"], False)


def test_rules_stay_inside_what_the_client_reads(rules, sync):
    memory = rules.project("kiln")
    for number in range(30):
        rules.add_memory(f"r{number:02}", "project:kiln", "word " * 90 + "end")
    rules.put(
        "---\nname: x\n---\n" + "- A note that the model wrote about this project\n" * 300, memory
    )
    result = sync()
    assert result.code == 2
    assert "`r29`" in result.out
    assert memory.read_text().startswith("---\nname: x\n---\n<!-- LORE")
    assert 12_000 < sum(len(line) + 1 for line in rules.entries(memory) if "[[" in line) <= 12_500


def test_blocks_that_the_model_pushed_down_return_to_the_top(rules, sync):
    memory = rules.project("kiln")
    rules.add_memory("heat", "project:kiln", "Heat")
    sync()
    rules.put("# Memory\n" + memory.read_text(), memory)
    assert sync("--check").code == 0
    rules.put("- Note\n" * 200 + memory.read_text(), memory)
    sync()
    assert rules.entries(memory) == ["- Heat [[heat]]"] + ["- Note"] * 200


def test_the_config_folder_and_one_project_can_be_chosen(rules, sync, home, monkeypatch):
    kiln, garden = rules.project("kiln"), rules.project("garden")
    rules.add("a"), rules.add_memory("all", "global")
    sync("--write", f"--project-id={kiln.parent.parent.name}")
    assert (kiln.exists(), garden.exists()) == (True, False)
    assert "Did you mean `garden`" in sync("--write", "--project-id", "gardn").err
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "one"))
    sync(), sync("--write", "--claude-home", home / "two")
    assert rules.entries(home / "one/CLAUDE.md") == rules.entries(home / "two/CLAUDE.md") != []


def test_strict_fails_on_a_warning_and_misuse_has_its_own_code(rules, sync):
    rules.add("a", tier="L2")
    assert (sync("--check").code, sync("--check", "--strict").code) == (0, 1)
    assert (sync("--wirte").code, sync("--write", "--check").code) == (64, 64)
    rules.add("a")
    assert (sync("--write", "--dry-run").code, rules.claude_md.exists()) == (1, False)


def test_other_agents_get_the_same_rules_within_their_limits(rules, sync, home):
    rules.put("x" * 5650 + "\n", windsurf := home / ".codeium/windsurf/memories/global_rules.md")
    codex, limited = (
        InstructionFiles([str(home / ".codex/AGENTS.md")]),
        InstructionFiles([str(windsurf)], 6000),
    )
    set_installed_agents({"codex": codex, "cursor": InstructionFiles(), "windsurf": limited})
    rules.add("a"), rules.add("b")
    assert sync().code == 2
    assert len(rules.entries(home / ".codex/AGENTS.md")) == 2
    assert (len(rules.entries(windsurf)), len(windsurf.read_text()) <= 6000) == (1, True)
    assert not rules.claude_md.exists()


def test_one_unwritable_target_does_not_stop_the_others(rules, sync):
    memory = rules.project("kiln")
    rules.add("a"), rules.add_memory("heat", "project:kiln")
    rules.put("Mine\n")
    os.chmod(rules.claude_md, 0o444)
    result = sync()
    assert (result.code, "read-only" in result.out, memory.exists()) == (1, True, True)


def test_hooks_project_only_committed_rules_of_the_installed_wiki(rules, wiki, home):
    rules.add("a", "Committed"), rules.add_memory("all", "global")
    wiki.commit()
    rules.add("a", "Uncommitted")
    planned_receipt(wiki).save()
    assert (refresh(wiki), rules.claude_md.exists()) == ([], False)
    set_installed_wiki(wiki.root)
    assert refresh(wiki, home) == []
    assert rules.entries() == ["- Committed [[a]]"]
    assert [list(target.live) for target in project_rules(wiki).targets] == [["a"], ["all"]]


def test_an_edit_made_while_we_plan_is_not_lost(rules, sync, monkeypatch):
    edits = ["Written meanwhile\n"]

    def plan_while_the_model_writes(*args, **options):
        if edits:
            rules.put(edits.pop())
        return plan_target(*args, **options)

    monkeypatch.setattr("loregate.rules.projection.plan_target", plan_while_the_model_writes)
    rules.add("a")
    assert sync().code == 0
    assert rules.claude_md.read_text().startswith("Written meanwhile\n\n<learned_behaviors>")


def test_a_huge_file_is_refused_untouched(rules, sync):
    rules.put(huge := "x" * (MAX_TARGET_BYTES + 1))
    rules.add("a")
    result = sync()
    assert (result.code, "larger than 2 MiB" in result.out) == (1, True)
    assert rules.claude_md.read_text() == huge
