import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.scaffold.adopt.hypomnema import translate
from tests.support.adopt import contents, copy_vault
from tests.wikis import page
from vault.patterns import Patterns

GUARD = """\
#!/bin/sh
# hypo-managed:pre-commit:start
node '/gone/hooks/hypo-pre-commit.mjs'
exit $?
# hypo-managed:pre-commit:end
"""
FILES = ["a.md", "pages/a.md", "pages/old/b.md", "pages/tokens/c.md", "pages/tokenizer.md"]
MEMORY = ".claude/projects/-home-user-code-ledger-api/memory/MEMORY.md"


def rule(scope):
    fields = {"status": "active", "tier": "L2", "targets": "[project-memory]", "priority": 3}
    fields |= {"sensitivity": "public", "memory_summary": "Use Decimal", "source": "x"}
    return page(type="feedback", scope=f"project:{scope}", reason="rounding", **fields)


def project(folder):
    return page(type="project-index", status="active", started="2026-01-05", working_dir=folder)


@pytest.mark.parametrize(
    ("line", "hidden", "remark"),
    [
        ("old/", ["pages/old/b.md"], None),
        ("pages/*.md", ["pages/a.md", "pages/tokenizer.md"], None),
        ("pages/old", ["pages/old/b.md"], "everything in a folder of that name. It hides 1 more"),
        ("/a.md", ["a.md"], "matched nothing"),
        ("[ab].md", FILES[:3], "brackets"),
        ("pages/**.md", FILES[1:], "no longer crosses folders"),
        ("*token*", FILES[3:], "hides 1 of your pages for their names"),
        ("a.md\n!a.md", FILES[:2], "copied as a comment"),
    ],
)
def test_patterns_that_now_mean_something_else_are_reported(line, hidden, remark):
    made = translate(".hypoignore", f"\ufeff# Mine\r\n  {line} \r\n".encode(), FILES)
    assert [path for path in FILES if path in Patterns(made.lines)] == hidden
    assert remark in " ".join(made.notes) if remark else made.notes == []


@given(st.text("ab*/?[]\\", min_size=1, max_size=6))
def test_a_file_named_just_like_a_pattern_stays_hidden(line):
    if "" not in line.split("/"):
        assert line in Patterns(translate(".hypoignore", line.encode(), [line]).lines)


def test_its_ignore_files_are_honoured(notes, adopt, lore, gated):
    files = {f"{name}/a.md": page(body="zebra\n") for name in ("pages", "diary", "drafts")}
    vault = notes(files | {".hypoignore": "diary/\n*secret*\n", ".hyposcanignore": "drafts/\n"})
    adopt(vault)
    hits = lore("search", "zebra", "--json", "--wiki", vault.root).json["hits"]
    assert [hit["path"] for hit in hits] == ["pages/a.md"]
    assert gated(vault) == []
    assert set(files) - set(vault.git("ls-files").splitlines()) == {"diary/a.md"}
    vault.write("diary/b.md", page())
    assert gated(vault) == [("diary/b.md", "ignored-path")]


def test_scopes_are_mapped_only_where_the_path_says_so(plan):
    scopes = ("-srv-my-site-io", "-Users-ann-code-api", "-opt-ledger-api")
    files = {f"pages/feedback/{number}.md": rule(name) for number, name in enumerate(scopes)}
    files["projects/site/index.md"] = project("/srv/my-site.io/")
    files["projects/api/index.md"] = project("~/code/api")
    made = plan(files | {"hypo-config.md": ""})
    assert made.settings["rules.scopes"] == {scopes[0]: "site", scopes[1].lower(): "api"}
    assert [note for note in made.notes if '`"-opt-ledger-api" = "api"`' in note]


def test_a_mapped_scope_keeps_the_memory_that_it_had(notes, adopt, lore, home):
    files = {"pages/feedback/money.md": rule("-Users-ann-code-api"), "hypo-config.md": ""}
    vault = notes(files | {"projects/api/index.md": project("/home/ann/code/api")})
    (memory := home / ".claude/projects/-Users-ann-code-api/memory").mkdir(parents=True)
    adopt(vault)
    lore("feedback-sync", "--write", "--claude-home", home / ".claude", "--wiki", vault.root)
    assert "Use Decimal" in (memory / "MEMORY.md").read_text()


@pytest.mark.parametrize("own", ["", "echo mine\n"])
def test_its_git_hook_is_retired_unless_it_holds_more(own, notes, adopt):
    vault = notes({"hypo-config.md": ""}, git=True)
    vault.write(".git/hooks/pre-commit", GUARD + own).chmod(0o755)
    said = adopt(vault).out
    assert (
        vault.read(f".git/hooks/pre-commit.{'before-lore' if own else 'hypomnema'}") == GUARD + own
    )
    assert ("still calls Hypomnema" in said) == bool(own)


@pytest.fixture
def moved_in(shared, tmp_path, home, adopt):
    sample = shared / "data/vaults/hypomnema"
    copy_vault(sample / "claude-home", home / ".claude")
    vault = copy_vault(sample / "vault", tmp_path / "vault")
    # Hypomnema never quotes, so real vaults have pages like this one.
    path = "pages/feedback/no-force-push.md"
    vault.write(path, vault.read(path).replace("reason: corrected", "reason: why: corrected"))
    before = contents(home / ".claude")
    assert adopt(vault, code=True).code == 0
    assert contents(home / ".claude") == before
    return vault


def test_the_whole_journey_loses_and_doubles_no_rule(moved_in, home, lore):
    def run(*words):
        return lore(*words, "--wiki", moved_in.root)

    def assert_each_rule_once(old_blocks):
        claude_md, memory = (home / ".claude/CLAUDE.md").read_text(), (home / MEMORY).read_text()
        both = ("Run the tests before saying done", "Never force-push a shared branch")
        for words in (*both, "Ask before adding a dependency", "Prefer pathlib", "British"):
            assert claude_md.count(words) == 1
        for words in (*both, "Use Decimal for money", "keep PRs under 300 lines"):
            assert memory.count(words) == 1
        assert "Decimal" not in claude_md
        assert (claude_md + memory).count("HYPO:FEEDBACK-SYNC:START") == old_blocks

    offered = run("install")
    assert "--unregister-hypomnema" in offered.out + offered.err
    assert_each_rule_once(old_blocks=2)  # those of the page that cannot be read yet
    run("repair")
    moved_in.commit()
    assert run("install", "--unregister-hypomnema").code == 0
    settings = (home / ".claude/settings.json").read_text()
    assert (re.findall(r"hypo-[\w-]+", settings), "echo mine" in settings) == (
        ["hypo-ext-noop"],
        True,
    )
    mirrored = {"commands/standup.md", "hooks/hypo-ext-noop.mjs", "skills/release-notes/SKILL.md"}
    assert mirrored < contents(home / ".claude").keys()
    assert_each_rule_once(old_blocks=0)
    differing_or_own = {"feedback_no-force-push.md", "feedback_small_prs.md"}
    assert set(os.listdir((home / MEMORY).parent)) == {"MEMORY.md", *differing_or_own}
    flags = (f"--claude-home={home}/.claude", "--project-id=-home-user-code-ledger-api")
    checked = run("feedback-sync", "--check", "--strict", "--json", *flags)
    assert (checked.code, [len(each["live"]) for each in checked.json["targets"]]) == (0, [2, 3])
