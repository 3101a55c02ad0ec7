"""What the hook approves in the user's place, and what it leaves to them."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.sessions.approvals import _literal_words
from tests.wikis import SampleWiki, page


@pytest.fixture
def approves(agent, wiki, rules):
    wiki.write("pages/kiln.md", page("Kiln"))
    wiki.write("pages/private.md", page("Private"))
    wiki.write("pages/away.md", page("Away", visibility_scope="machine:another"))
    wiki.write("review/a.md", "A proposal")
    wiki.write(".loreignore", "private.md\n")
    rules.add("no-force", "Never force-push", deny='["Bash(git push -f*)"]')

    def ask(tool, what, **fields):
        key = {"Bash": "command", "Skill": "skill"}.get(tool, "file_path")
        value = wiki.root / what if key == "file_path" else what
        request = {"tool_name": tool, "tool_input": {key: value}, "permission_suggestions": []}
        return agent.send("PermissionRequest", **request | fields).approves

    return ask


def test_only_a_page_that_may_be_shown_is_read_unasked(approves, wiki):
    (wiki.root / "pages/link.md").symlink_to(wiki.root / ".git/config")
    hidden = ["pages/private.md", "pages/away.md", "pages/link.md", ".git/config", "../other.md"]
    assert [path for path in ["pages/kiln.md", *hidden] if approves("Read", path)] == [
        "pages/kiln.md"
    ]


def test_a_skill_edits_plain_pages_through_the_user_s_answer(approves, agent):
    assert not approves("Edit", "pages/kiln.md")
    agent.prompt("/lore:lint")
    assert approves("Write", "pages/new.md") and approves("Edit", "overview.md")
    kept = ["pages/feedback/no-force.md", "review/a.md", "lore.toml", "CLAUDE.md", "a/AGENTS.md"]
    kept += ["pages/AGENTS.override.md"]
    kept += [".lore/a.md", "extensions/a.md", "sources/a.md", "pages/private.md", "hot.md"]
    assert [path for path in kept if approves("Write", path)] == []
    assert not approves("Edit", "pages/kiln.md", permission_mode="plan")
    agent.prompt("yes")
    assert approves("Edit", "pages/kiln.md")
    agent.prompt("something else")
    assert not approves("Edit", "pages/kiln.md")


def test_the_model_starts_a_rule_unasked_only_after_a_correction(approves, agent):
    agent.prompt("summarise that web page")
    assert approves("Skill", "lore:query") and not approves("Skill", "lore:feedback")
    agent.prompt("never use pip")
    assert approves("Skill", "lore:feedback") and not approves("Skill", "lore:ingest")


def test_a_skill_runs_only_its_own_commands(approves, agent):
    assert approves("Bash", "lore search kiln") and approves("Bash", "lore resume")
    assert not approves("Bash", "lore feedback 'Be brief'") and not approves("Bash", "lore sync")
    for name in ("lint", "feedback", "crystallize", "ingest"):
        agent.send("PostToolUse", tool_name="Skill", tool_input={"skill": f"lore:{name}"})
    steps = ["lore sync", "lore mv kiln oven", "lore mv pages/kiln.md pages/old/", "lore lint"]
    openings = ['lore crystallize <<"END" 2>&1', "cat <<'END' | lore crystallize --minimal"]
    steps += [f"{opening}\n{{}}\nEND" for opening in openings]
    assert [step for step in steps if not approves("Bash", step)] == []
    others = [
        "lore sync --accept",
        "lore review accept a",
        "lore feedback --dr''aft=review/a.md",
        "lore feedback --topic=No-Force --status archived",
        "lore feedback 'never force-push' --no-promote",
        "lore feedback a --wiki /elsewhere",
        "lore mv review/a.md pages/a.md",
        "lore mv no-force pages/a.md",
        "lore mv kiln extensions",
        "lore mv kiln pages/feedback/",
        'lore feedback "`id`"',
        "lore lint; id",
        "lore lint\nid",
        "lore lint > a",
        "lore crystallize <<JSON\n$(id)\nJSON",
        "lore crystallize <<'JSON'\n{}\nJSON\nid\nJSON",
        "lore crystallize <<'JSON' | sh\n{}\nJSON",
        "cat <<JSON | lore crystallize\n$(id)\nJSON",
        "cat <<'JSON' | lore crystallize; id\n{}\nJSON",
        "cat <<'JSON' | lore crystallize\nJSON\nid\nJSON",
    ]
    assert [command for command in others if approves("Bash", command)] == []


def test_a_command_that_a_hook_offers_is_approved(approves, agent):
    SampleWiki(agent.folder).git("init", "-q")
    offered = agent.start().context.split("`")[1:4:2]
    assert [approves("Bash", command) for command in offered] == [True, True]
    assert not approves("Bash", "lore decline /elsewhere")


@given(st.lists(st.text(), min_size=1))
def test_any_quoted_words_are_read_back(words):
    quoted = ["'" + word.replace("'", "'\\''") + "'" for word in words]
    command = f"lore {' '.join(quoted)} <<'JSON'\n{json.dumps(words)}\nJSON"
    assert _literal_words(command) == shlex.split(f"lore {' '.join(quoted)}") == ["lore", *words]
