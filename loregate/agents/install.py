"""Install, refresh and uninstall. A step that fails is reported, and the others go on."""

import compileall
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loregate.agents.hosts import DEFAULT_AGENT, HOSTS, load_host
from loregate.agents.receipt import Receipt, install_lock, read_receipt
from loregate.agents.steps import (
    Step,
    extensions,
    hooks,
    hypomnema,
    instructions,
    machine,
    mcp,
    path,
    preferences,
    rules,
    skills,
)
from loregate.agents.steps.hypomnema import diagnose as diagnose_hypomnema
from loregate.gate.git_hooks import arm
from loregate.rules.claude import config_dir
from loregate.rules.targets import InstructionFiles, installed_agents, set_installed_agents
from vault.display import count
from vault.errors import LoreError
from vault.locks import Busy
from vault.machine import installed_wiki, set_installed_wiki, trust
from vault.wiki import Wiki, is_wiki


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
    machine.GIT_STEP,
    path.STEP,
    preferences.STEP,  # before the deny step, which puts back a pattern that this one drops
    instructions.STEP,
    *(step for agent in HOSTS for step in _described(agent)),
    skills.CLAUDE_STEP,
    rules.DENY_STEP,
    extensions.STEP,
    rules.RULES_STEP,
    machine.SCHEDULE_STEP,
    hypomnema.STEP,
)


def steps_for(agents: Collection[str]) -> list[Step]:
    return [step for step in STEPS if not step.agent or step.agent in agents]


class InstallReport(NamedTuple):
    wiki: str
    agents: list[str]
    changed: list[str]
    notes: list[str]
    problems: list[str]


def install_git_only(wiki: Wiki) -> None:
    _require_a_whole_wiki(wiki)
    arm(wiki)
    trust(wiki.root)


def install(wiki: Wiki, agents: Sequence[str] = ()) -> InstallReport:
    """Connect these agents too. With none named: those connected already, or else the default."""
    _require_a_whole_wiki(wiki)
    with install_lock():
        old, receipt = read_receipt(), planned_receipt(wiki, agents)
        notes = _make_way(old) if old and not _continues(old, receipt) else []
        instructions = {agent: _instructions(agent, receipt) for agent in receipt.agents}
        for file in (file for each in instructions.values() for file in each.files):
            receipt.may_create(Path(file))  # by a rule that is yet to be written
        receipt.save()
        trust(wiki.root)
        set_installed_wiki(wiki.root)
        set_installed_agents(instructions)
        outcome = carry_out(receipt, (step.apply for step in steps_for(receipt.agents)))
        return outcome._replace(notes=notes + outcome.notes)


def finish_install(outcome: InstallReport, should_unregister: Callable[[int], bool]) -> None:
    """Do what only an attended install does, and add to its outcome what is left to the user.

    `should_unregister` is given the number of Hypomnema's hooks, and says whether they are to go.
    """
    # The companion is heavy, and a refresh with nothing to do needs none of it.
    from loregate.agents.companion import hypomnema as theirs
    from loregate.agents.companion.files import COMPANION, EXTENSIONS, uncommitted

    for folder in ("vault", "checks", "loregate", "hooks"):  # or the agent's first hooks would
        compileall.compile_dir(Path(outcome.wiki, ".lore", folder), quiet=2)
    receipt = read_receipt()
    if receipt is None or "claude" not in outcome.agents:
        return
    with suppress(LoreError, OSError):  # settings that cannot be read are in the outcome already
        found = theirs.registered(receipt)
        if found and should_unregister(found):
            with install_lock():
                done = carry_out(read_receipt() or receipt, [theirs.unregister])
            outcome.changed.extend(path for path in done.changed if path not in outcome.changed)
            outcome.notes.extend(done.notes)
            outcome.problems.extend(done.problems)
        for diagnosis in diagnose_hypomnema(receipt):
            outcome.notes.append(f"{diagnosis.message} {diagnosis.remedy}")
    if waiting := uncommitted(receipt.wiki, EXTENSIONS, COMPANION):
        note = f"Not committed, and so not in use: {count(len(waiting), 'file')} ({waiting[0]})."
        outcome.notes.append(f"{note} Run `lore sync`.")


def planned_receipt(wiki: Wiki, agents: Sequence[str] = ()) -> Receipt:
    """The receipt that an install of this wiki would start from. Nothing is written."""
    old = read_receipt()
    connected = old.agents if old else installed_agents() if installed_wiki() else []
    chosen = [agent for agent in HOSTS if agent in (*agents, *connected)] or [DEFAULT_AGENT]
    folders = {agent: str(load_host(agent).folder()) for agent in chosen}
    receipt = Receipt(str(wiki.root), wiki.id, str(config_dir()), folders)
    if old and _continues(old, receipt):
        receipt.done = old.done
    return receipt


def uninstall(keep: Sequence[Step] = ()) -> InstallReport | None:
    """None when nothing is installed. After a problem the receipt stays, for a second try."""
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
    """If the receipt is lost, the steps still know their hooks and their blocks by sight."""
    root = installed_wiki()
    return read_receipt() or (planned_receipt(Wiki(root)) if root and is_wiki(root) else None)


def steps_to_reverse(receipt: Receipt) -> list[Step]:
    return steps_for(receipt.agents)[::-1]


def carry_out(receipt: Receipt, actions: Iterable[Callable[[Receipt], list[str]]]) -> InstallReport:
    notes, problems = [], []
    for action in actions:
        try:
            notes += action(receipt)
        except LoreError as error:
            problems.append(error.with_hint)
        except OSError as error:
            problems.append(f"{error.filename}: {error.strerror}. Put that right and try again.")
    changed = list(dict.fromkeys(map(str, receipt.changed)))
    return InstallReport(
        str(receipt.wiki.root), receipt.agents, changed, notes, [*dict.fromkeys(problems)]
    )


def _continues(old: Receipt, new: Receipt) -> bool:
    """The same wiki, even if it has moved, for the same clients."""
    in_place = old.wiki.root == new.wiki.root or not is_wiki(old.wiki.root)
    return in_place and old.wiki_id == new.wiki_id and old.folders.items() <= new.folders.items()


def _instructions(agent: str, receipt: Receipt) -> InstructionFiles:
    host = load_host(agent)
    files = [str(receipt.folder(agent) / name) for name in host.instructions]
    return InstructionFiles(files, host.instructions_limit)


def _make_way(old: Receipt) -> list[str]:
    outcome = uninstall(keep=[machine.SCHEDULE_STEP])  # the jobs need no agent
    if outcome and outcome.problems:
        raise LoreError("The earlier install could not be removed.", "\n".join(outcome.problems))
    folders = ", ".join(old.folders.values())
    said = f"One install is active at a time, so {old.wiki.root} left {folders}."
    return [said, *(outcome.notes if outcome else ())]


def _require_a_whole_wiki(wiki: Wiki) -> None:
    wiki.require_git()
    if not os.access(wiki.launcher, os.X_OK):
        hint = "Restore it with `git restore .lore`, or add it with `lore upgrade --apply`."
        raise LoreError(f"{wiki.root} has no launcher at .lore/lore.", hint)


_LOCK_WAIT_SECONDS = 5


def refresh(wiki: Wiki, session_folder: Path | None = None) -> list[str]:
    """Apply the steps that follow the wiki or its code, and return the lines to show the user.

    Nothing happens unless this wiki is the installed one.
    """
    if installed_wiki() != wiki.root:
        return []
    if not wiki.settings["hooks"]["rules"]:
        return refresh_skills(wiki)  # a pull may have brought an upgrade
    return _reapply(wiki, session_folder, skills_only=False)


def refresh_skills(wiki: Wiki) -> list[str]:
    """Apply only the steps that follow the code. An upgrade may move or rewrite the skills."""
    if installed_wiki() != wiki.root:
        return []
    return _reapply(wiki, None, skills_only=True)


def _reapply(wiki: Wiki, session_folder: Path | None, *, skills_only: bool) -> list[str]:
    try:
        with install_lock(_LOCK_WAIT_SECONDS):
            receipt = read_receipt()
            if receipt is None or receipt.wiki.root != wiki.root:
                undone = "no skill was updated" if skills_only else "no rule was projected"
                return [f"The install receipt is lost, so {undone}. Run `lore install`."]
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
