"""Each switch under [hooks] turns its feature on and off."""

import json

import pytest

from hooks import daily
from loregate.agents.install import install
from loregate.rules.claude import config_dir
from loregate.scaffold import upgrade
from loregate.search.hits import refresh
from loregate.sessions import notices
from loregate.sessions.record import read_checkpoint
from tests.support.lifecycle import ERROR, add_code_pages, add_project, lend_code
from tests.support.rules import Rules
from tests.wikis import REPOSITORY, SampleWiki, page

QUESTION = "At what temperature does the celadon glaze mature?"
HINT = "order more celadon"
CODE = "src/retry.py"


def pull(agent):
    agent.wiki.git("remote", "add", "origin", str(agent.folder / "gone.git"))
    return "could not be reached" in agent.start().notice


def rules(agent):
    install(lend_code(agent.wiki))
    (made := Rules(agent.wiki, config_dir().parent)).add("small-commits")
    agent.wiki.commit()
    return made.claude_md.exists() and "small-commits" in made.claude_md.read_text()


def deny(agent):
    install(lend_code(agent.wiki))
    return "sources/**" in (config_dir() / "settings.json").read_text()


def checkpoint(agent):
    agent.prompt("go on")
    agent.send("SessionEnd")
    return read_checkpoint(agent.wiki, agent.session)


def offer_project(agent):
    agent.folder = agent.folder.with_name("new")
    SampleWiki(agent.folder.parent).git("init", "-q", "new")
    return "lore new project" in agent.start().context


def update_check(agent):
    daily.run(agent.wiki)
    return notices.recent(agent.wiki)


def stage_writes(agent):
    agent.wrote(agent.wiki.write("pages/new.md", page()))
    return agent.wiki.git("diff", "--cached", "--name-only")


def approve(agent):
    request = {"tool_name": "Skill", "tool_input": {"skill": "lore:query"}}
    return agent.send("PermissionRequest", **request, permission_suggestions=[]).approves


def after_work(agent, event):
    for number in range(5):
        agent.wrote(agent.folder / f"{number}.py")
    return agent.send(event, trigger="manual")


def in_code(event, **fields):
    def show(agent):
        add_code_pages(agent.wiki, agent.folder)
        refresh(agent.wiki)
        return agent.send(event, **fields).context

    return show


def leaves(pattern):
    return lambda agent: agent.prompt(QUESTION) and list(agent.wiki.state.glob(pattern))


SHOWS = {
    **{one.__name__: one for one in (pull, rules, deny, checkpoint, offer_project)},
    **{one.__name__: one for one in (update_check, stage_writes, approve)},
    "enabled": lambda agent: any(agent.start()),
    "hot": lambda agent: "Moving" in agent.start().context,
    "project_state": lambda agent: "Glaze the bowls" in agent.start().context,
    "catalogue": lambda agent: "newest" in agent.start().context,
    "watch": lambda agent: agent.start().watch,
    "resume_summary": lambda agent: agent.start() and agent.prompt("hello").context,
    "recall": lambda agent: agent.prompt(QUESTION).context,
    "closest": lambda agent: agent.prompt(HINT).context,
    "recall_files": in_code("PostToolUse", tool_name="Read", tool_input={"file_path": CODE}),
    "recall_errors": in_code("PostToolUseFailure", tool_name="Bash", error=ERROR),
    "subagents": in_code("SubagentStart", agent_id="a"),
    "corrections": lambda agent: "feedback" in agent.prompt("never use pip").context,
    "check_writes": lambda agent: agent.wrote(agent.wiki.write("pages/bad.md", "bad")).context,
    "suggest_ingest": lambda agent: agent.send("PostToolUse", tool_name="WebSearch").context,
    "guard_compact": lambda agent: after_work(agent, "PreCompact").refusal,
    "offer_crystallize": lambda agent: after_work(agent, "Stop").notice,
    "rewrite_hot": lambda agent: after_work(agent, "Stop").refusal,
    "record": leaves("sessions/*.jsonl"),
    "usage": leaves("usage/*"),
}
SETTINGS = json.loads((REPOSITORY / "schema/settings/hooks.json").read_text())["properties"]


@pytest.mark.parametrize("is_on", [True, False])
@pytest.mark.parametrize("switch", [key for key in SETTINGS if SETTINGS[key]["type"] == "boolean"])
def test_a_switch_decides(agent, wiki, monkeypatch, switch, is_on):
    monkeypatch.setattr(upgrade, "has_update", lambda wiki: True)
    add_project(wiki, "shop", agent.folder)
    wiki.write("hot.md", "Moving the kiln.\n")
    wiki.write("pages/celadon.md", page("Celadon", "The celadon glaze matures at 1280 degrees."))
    wiki.configure(f"[hooks]\n{switch} = {json.dumps(is_on)}")
    assert bool(SHOWS[switch](agent)) == is_on
