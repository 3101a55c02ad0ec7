"""Install, refresh and uninstall. A step that fails is reported, and the others go on."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loregate.agents.hosts import DEFAULT_AGENT, HOSTS, load_host
from loregate.agents.receipt import Receipt, install_lock, read_receipt, receipt_of
from loregate.agents.steps import Step, companion, hooks, machine, mcp, rules, skills
from loregate.gate.git_hooks import arm
from loregate.rules.claude import config_dir
from loregate.rules.targets import (
    InstructionFiles,
    installed_agents,
    set_installed_agents,
    stored_agents,
)
from vault.display import count
from vault.errors import LoreError
from vault.failures import explain
from vault.locks import Busy
from vault.machine import installed_wiki, set_installed_wiki, trust
from vault.wiki import Wiki, is_wiki

_LOCK_WAIT_SECONDS = 5  # for a refresh, which a hook waits for


def _steps_of_host(agent: str) -> Iterator[Step]:
    """Yield the steps that follow from an agent's description in hooks/hosts/."""
    host = load_host(agent)
    if host.hooks:
        yield hooks.step(agent, host.hooks)
    if host.skills:
        yield skills.step(agent)
    if host.servers:
        yield mcp.step(agent, host.servers)


STEPS = (
    machine.GIT_STEP,
    machine.PATH_STEP,
    companion.PREFERENCES_STEP,  # before the deny step, which puts back a pattern that it drops
    companion.INSTRUCTIONS_STEP,
    *(step for agent in HOSTS for step in _steps_of_host(agent)),
    skills.CLAUDE_STEP,
    rules.DENY_STEP,
    rules.PROJECT_DENY_STEP,
    companion.EXTENSIONS_STEP,
    rules.RULES_STEP,
    machine.SCHEDULE_STEP,
    companion.HYPOMNEMA_STEP,
)


def steps_for(agents: Collection[str]) -> list[Step]:
    """Return the steps that these agents need, in the order of an install."""
    return [step for step in STEPS if not step.agent or step.agent in agents]


class InstallReport(NamedTuple):
    """What an install or an uninstall did."""

    wiki: str
    agents: list[str]
    changed: list[str]
    notes: list[str]
    problems: list[str]


def install_git_only(wiki: Wiki) -> None:
    """Arm this clone's git hooks and trust its code, but connect no agent."""
    _require_git_and_launcher(wiki)
    arm(wiki)
    trust(wiki.root)


def install(wiki: Wiki, agents: Sequence[str] = ()) -> InstallReport:
    """Connect these agents too. With none named: those connected already, or else the default."""
    _require_git_and_launcher(wiki)
    with install_lock():
        old = read_receipt()
        receipt = planned_receipt(wiki, agents)
        notes = []
        if old and not _continues(old, receipt):
            notes = _remove_earlier_install(old)
        _register_instructions(receipt)
        trust(wiki.root)
        set_installed_wiki(wiki.root)
        outcome = carry_out(receipt, (step.apply for step in steps_for(receipt.agents)))
        return outcome._replace(notes=notes + outcome.notes)


def finish_install(outcome: InstallReport, should_unregister: Callable[[int], bool]) -> None:
    """Do what only an attended install does, and add to its outcome what is left to the user.

    `should_unregister` is given the number of Hypomnema's hooks, and says whether they are to go.
    """
    # The companion is heavy, and a refresh with nothing to do needs none of it.
    from loregate.agents.companion import hypomnema
    from loregate.agents.companion.files import COMPANION, EXTENSIONS, uncommitted

    _compile_code(Path(outcome.wiki))
    receipt = read_receipt()
    if receipt is None or "claude" not in outcome.agents:
        return
    with suppress(LoreError, OSError):  # settings that cannot be read are in the outcome already
        found = hypomnema.registered(receipt)
        if found and should_unregister(found):
            with install_lock():
                done = carry_out(read_receipt() or receipt, [hypomnema.unregister])
            outcome.changed.extend(path for path in done.changed if path not in outcome.changed)
            outcome.notes.extend(done.notes)
            outcome.problems.extend(done.problems)
        for diagnosis in hypomnema.diagnose(receipt):
            outcome.notes.append(f"{diagnosis.message} {diagnosis.remedy}")
    if waiting := uncommitted(receipt.wiki, EXTENSIONS, COMPANION):
        note = f"Not committed, and so not in use: {count(len(waiting), 'file')} ({waiting[0]})."
        outcome.notes.append(f"{note} Run `lore sync`.")


def planned_receipt(wiki: Wiki, agents: Sequence[str] = ()) -> Receipt:
    """Return the receipt that an install of this wiki would start from. Nothing is written."""
    old = read_receipt()
    connected = []
    if old:
        connected = old.agents
    elif installed_wiki():  # the receipt is lost
        connected = installed_agents()
    chosen = [agent for agent in HOSTS if agent in (*agents, *connected)] or [DEFAULT_AGENT]
    folders = {agent: str(load_host(agent).folder()) for agent in chosen}
    receipt = Receipt(str(wiki.root), wiki.id, str(config_dir()), folders)
    if old and _continues(old, receipt):
        receipt.done = old.done
    return receipt


def uninstall(keep: Sequence[Step] = ()) -> InstallReport | None:
    """Reverse every step but those in `keep`. Return None if nothing is installed.

    After a problem the receipt stays, for a second try.
    """
    with install_lock():
        receipt = receipt_to_reverse()
        if receipt is None:
            return None
        set_installed_wiki(None)  # first, so that no commit puts back what is being removed
        steps = [step for step in steps_to_reverse(receipt) if step not in keep]
        outcome = carry_out(receipt, (step.reverse for step in steps))
        if not outcome.problems:
            set_installed_agents({})
            receipt.discard()
        return outcome


def receipt_to_reverse() -> Receipt | None:
    """Return the install's receipt, or None if nothing is installed.

    For a lost one it makes a new one: the steps recognise their hooks and blocks without it.
    """
    root = installed_wiki()
    receipt = read_receipt()
    if receipt is None and root and is_wiki(root):
        return planned_receipt(Wiki(root))
    return receipt


def steps_to_reverse(receipt: Receipt) -> list[Step]:
    """Return an install's steps in the order of an uninstall, which is backwards."""
    return steps_for(receipt.agents)[::-1]


def carry_out(receipt: Receipt, actions: Iterable[Callable[[Receipt], list[str]]]) -> InstallReport:
    """Run each action, whether or not an earlier one failed, and report on them all."""
    notes = []
    problems = []
    for action in actions:
        try:
            notes += action(receipt)
        except (LoreError, OSError) as error:
            problem = explain(error, "try again").with_hint
            if problem not in problems:  # several steps may fail on one file
                problems.append(problem)
    changed = list(dict.fromkeys(map(str, receipt.changed)))
    return InstallReport(str(receipt.wiki.root), receipt.agents, changed, notes, problems)


def _continues(old: Receipt, new: Receipt) -> bool:
    """Whether a new install is of the same wiki, even if that has moved, for the same agents."""
    in_place = old.wiki.root == new.wiki.root or not is_wiki(old.wiki.root)
    return in_place and old.wiki_id == new.wiki_id and old.folders.items() <= new.folders.items()


def _register_instructions(receipt: Receipt) -> None:
    """Save the receipt, and tell projection the files in which each agent reads global rules."""
    instructions = {}
    if "claude" in receipt.agents:
        receipt.may_create(receipt.claude_home / "CLAUDE.md")
    for agent in receipt.agents:
        host = load_host(agent)
        files = [str(receipt.folder(agent) / name) for name in host.instructions]
        more_files = [str(file) for file in host.more_instructions()]
        for file in (*files, *more_files):
            receipt.may_create(Path(file))  # by a rule that is yet to be written
        instructions[agent] = InstructionFiles(files, host.instructions_limit, more_files)
    receipt.save()
    set_installed_agents(instructions)


def _has_unregistered_instructions() -> bool:
    """Whether an agent has files for rules that the release which connected it did not know."""
    return any(
        load_host(agent).more_instructions() and not stored.more_files
        for agent, stored in stored_agents().items()
        if agent in HOSTS
    )


def _remove_earlier_install(old: Receipt) -> list[str]:
    """Uninstall another wiki, or this one from other folders. Return notes that say so."""
    outcome = uninstall(keep=[machine.SCHEDULE_STEP])  # the jobs need no agent
    if outcome and outcome.problems:
        raise LoreError("The earlier install could not be removed.", "\n".join(outcome.problems))
    folders = ", ".join(old.folders.values())
    notes = [f"One install is active at a time, so {old.wiki.root} left {folders}."]
    if outcome:
        notes += outcome.notes
    return notes


def _compile_code(root: Path) -> None:
    """Compile the wiki's copy of the code, which would otherwise slow the agent's first hooks."""
    import compileall  # slow to import, and a session's start imports this module

    for folder in ("vault", "checks", "loregate", "hooks"):
        compileall.compile_dir(root / ".lore" / folder, quiet=2)


def _require_git_and_launcher(wiki: Wiki) -> None:
    """Refuse a wiki that lacks git or its launcher."""
    wiki.require_git()
    if not os.access(wiki.launcher, os.X_OK):
        hint = "Restore it with `git restore .lore`, or add it with `lore upgrade --apply`."
        raise LoreError(f"{wiki.root} has no launcher at .lore/lore.", hint)


def refresh(
    wiki: Wiki, session_folder: Path | None = None, *, skills_only: bool = False
) -> list[str]:
    """Apply the steps that follow the wiki or its code, and return the lines to show the user.

    `skills_only` applies those that follow the code, which an upgrade may have moved or rewritten.
    Nothing happens unless this wiki is the installed one.
    """
    if installed_wiki() != wiki.root:
        return []
    skills_only = skills_only or not wiki.settings["hooks"]["rules"]
    try:
        with install_lock(_LOCK_WAIT_SECONDS):
            receipt = receipt_of(wiki)
            if receipt is None:
                undone = "no skill was updated" if skills_only else "no rule was projected"
                return [f"The install receipt is lost, so {undone}. Run `lore install`."]
            if _has_unregistered_instructions():
                _register_instructions(receipt)
            receipt.session_folder = session_folder
            steps = [
                step
                for step in steps_for(receipt.agents)
                if step.follows_code or (step.follows_wiki and not skills_only)
            ]
            outcome = carry_out(receipt, (step.renew or step.apply for step in steps))
            return outcome.problems + outcome.notes
    except Busy as error:
        undone = "The skills were not updated" if skills_only else "The rules were not projected"
        return [f"{undone}. {error.message} Run `lore install` afterwards."]
