"""The steps, in the order of an install. Uninstall goes backwards."""

from collections.abc import Collection, Iterator

from loregate.agents.hosts import HOSTS, load_host
from loregate.agents.receipt import Step
from loregate.agents.steps import (
    claude_skills,
    deny,
    extensions,
    git_hooks,
    hooks,
    hypomnema,
    instructions,
    mcp,
    path,
    preferences,
    rules,
    schedule,
    skills,
)


def _described(agent: str) -> Iterator[Step]:
    """The steps that follow from an agent's description in hooks/hosts/."""
    host = load_host(agent)
    if host.hooks:
        yield hooks.step(agent, host.hooks)
    if host.skills:
        yield skills.step(agent)
    if host.servers:
        yield mcp.step(agent, host.servers)


STEPS = (
    git_hooks.STEP,
    path.STEP,
    preferences.STEP,  # before the deny step, which puts back a pattern that this one drops
    instructions.STEP,
    *(step for agent in HOSTS for step in _described(agent)),
    claude_skills.STEP,
    deny.STEP,
    extensions.STEP,
    rules.STEP,
    schedule.STEP,
    hypomnema.STEP,
)


def steps_for(agents: Collection[str]) -> list[Step]:
    return [step for step in STEPS if not step.agent or step.agent in agents]
