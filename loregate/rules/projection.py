"""Project the wiki's rules into the agents' files, say how they differ, or take them out."""

import contextlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from loregate.rules import claude
from loregate.rules.blocks import find_blocks, read_lines
from loregate.rules.conflicts import Conflict
from loregate.rules.injection import MAX_INJECTED
from loregate.rules.placement import limit_in_words, overflows, splice, without_empty_container
from loregate.rules.plan import Drift, TargetPlan, plan_target
from loregate.rules.postponed import POSTPONED, postpone_projection
from loregate.rules.rule import MEMORY, Skipped
from loregate.rules.rulebook import Rulebook, RuleSource, read_rulebook
from loregate.rules.targets import (
    Destinations,
    Target,
    files_with,
    find_targets,
    installed_agents,
    read_target,
    within_limit,
)
from vault.files import read_optional, write_atomic
from vault.layout import FEEDBACK_FOLDER
from vault.locks import locked
from vault.machine import data_dir, installed_wiki
from vault.text import Text, text_of
from vault.wiki import Wiki

_ATTEMPTS = 3
BY_HOOK = f"Where hooks run, a session's start gives such rules, up to {MAX_INJECTED:,} characters."


class TargetReport(NamedTuple):
    """What projection found in one file, and what it did."""

    path: str
    agent: str
    layer: str  # claude-learned or project-memory
    projects: Sequence[str] = ()
    live: Sequence[str] = ()  # the rules that the file holds once the drift is written
    drift: Sequence[Drift] = ()
    conflicts: Sequence[Conflict] = ()
    skipped: Sequence[Skipped] = ()
    notes: Sequence[str] = ()
    error: str = ""
    written: bool = False


class ProjectionReport(NamedTuple):
    """What projection found in every file."""

    targets: list[TargetReport]
    skipped: list[Skipped]  # for reasons that hold in every target

    @property
    def conflicts(self) -> list[Conflict]:
        """Every file's conflicts."""
        return [conflict for target in self.targets for conflict in target.conflicts]

    @property
    def drifted(self) -> bool:
        """Some file still differs from the wiki."""
        return any(target.drift and not target.written for target in self.targets)

    def skipped_as(self, *kinds: str) -> list[Skipped]:
        """Return the skipped rules of these kinds, each once."""
        everywhere = [*self.skipped, *(item for target in self.targets for item in target.skipped)]
        return list(dict.fromkeys(item for item in everywhere if item.kind in kinds))

    def notices(self) -> list[str]:
        """Return one line for each thing that needs a person; none when all is well."""
        lines = [f"{target.path}: {target.error}" for target in self.targets if target.error]
        lines += [f"{item.path}:{item.line}: {item.message}" for item in self.conflicts]
        invalid = self.skipped_as("invalid")
        lines += [f"The rule `{item.rule}` is invalid. {item.reason}" for item in invalid]
        faults = self.skipped_as("private", "over-cap", "over-limit")
        return lines + [
            f"The rule `{item.rule}` is not projected. {item.reason}" for item in faults
        ]


def project_rules(
    wiki: Wiki,
    *,
    write: bool = False,
    source: RuleSource = "worktree",
    destinations: Destinations | None = None,
    discard: bool = False,
    timeout: float = 30,
) -> ProjectionReport:
    """Project the rules. Without `write`, nothing changes. `discard` overwrites hand edits.

    One target's conflict or failure never holds up another.
    """
    destinations = destinations or Destinations()
    with projection_lock(timeout) if write else contextlib.nullcontext():
        book = read_rulebook(wiki, source)  # under the lock, so an older view never lands last
        targets = find_targets(book, destinations)
        reports = [_project_target(wiki, book, target, write, discard) for target in targets]
    return ProjectionReport(
        reports, [*book.skipped, *_rules_without_memory(book, targets, destinations)]
    )


def project_if_installed(wiki: Wiki) -> list[str] | None:
    """Project a rule that was just recorded, and return the lines to show the user.

    Returns None, and projects nothing, if this machine's agents do not use this wiki.
    """
    if installed_wiki() != wiki.root:
        return None
    if postpone_projection(wiki):
        return [POSTPONED]
    return project_rules(wiki, write=True).notices()


def deny_patterns(wiki: Wiki) -> list[str]:
    """Return the `deny` entries of the committed global rules, for the client's permissions."""
    live = read_rulebook(wiki, "head").global_rules
    return sorted({pattern for rule in live for pattern in rule.patterns_for_client})


def remove_rules(wiki_id: str, claude_home: Path | None = None) -> tuple[list[Path], list[str]]:
    """Take a wiki's blocks out. Return the files that changed, and a line for what had to stay.

    It needs only the id, so it works after the wiki is gone. A hand-edited block is the user's.
    """
    changed = []
    left = []
    agents = sorted({"claude", *installed_agents()})
    with projection_lock():
        for path, text in files_with(Destinations(agents, claude_home), f" wiki={wiki_id} "):
            own = [
                block for block in find_blocks(read_lines(text.content)) if block.wiki == wiki_id
            ]
            left += [
                f"{path}: `{b.source}` was edited by hand, so it stays." for b in own if b.flaw
            ]
            rest = splice(text, [block for block in own if not block.flaw], [], contained=False)
            try:
                if rest != text.content:
                    save(path, text, without_empty_container(rest, text.newline))
                    changed.append(path)
            except OSError as error:
                left.append(f"{path}: {error.strerror}.")
    return changed, left


def projection_lock(timeout: float = 30) -> AbstractContextManager[None]:
    """Return the lock on agents' files. The machine has one, as two wikis may share a file."""
    return locked(data_dir() / "projection.lock", timeout)


def save(path: Path, text: Text, content: str) -> None:
    """Write an agent's file, or delete it if it held nothing but our blocks."""
    if content or path.is_symlink():
        write_atomic(path, within_limit(path, text.encode(content), "would be"))
    else:
        path.unlink()


def _project_target(
    wiki: Wiki, book: Rulebook, target: Target, write: bool, discard: bool
) -> TargetReport:
    """Plan one file, and write it unless it changed meanwhile; then plan again."""
    report = TargetReport(str(target.path), target.agent, target.layer, target.projects)
    try:
        for _ in range(_ATTEMPTS):
            before = read_target(target.path)
            text = before or Text("")
            plan = plan_target(book, target, text, discard=discard)
            report = _with_plan(report, plan, target, text)
            if not write or not plan.drift:
                return report
            # The model edits these files too, and takes no lock.
            if read_target(target.path) == before:
                return _write(wiki, target, text, plan, report, discard)
    except OSError as error:
        return report._replace(error=f"{error.strerror}. Put that right and project again.")
    return report._replace(error="Another program keeps changing the file. Project again.")


def _write(
    wiki: Wiki, target: Target, text: Text, plan: TargetPlan, report: TargetReport, discard: bool
) -> TargetReport:
    """Carry out a plan. A file whose hand edits are discarded is backed up first."""
    notes = list(report.notes)
    if discard and plan.conflicts:
        name = f"{target.memory_id or target.agent}/{target.path.name}"
        backup = wiki.state / "discarded" / name
        write_atomic(backup, text.encode(text.content), mode=0o600)
        notes.append(f"The file as it was is kept in {backup}.")
        report = report._replace(conflicts=[])
    save(target.path, text, plan.content)
    if target.layer == MEMORY:
        notes += _delete_hypomnema_copies(wiki, target.path, text.content, plan.content)
    return report._replace(written=True, notes=notes)


def _with_plan(report: TargetReport, plan: TargetPlan, target: Target, text: Text) -> TargetReport:
    """Return the report with what the plan found, and notes on what the agent will not read."""
    notes = []
    if plan.live and target.limit and overflows(plan.content, target.limit):
        notes.append(f"The agent reads only the first {limit_in_words(target.limit)}; shorten it.")
    if plan.live and text.codec != "utf-8":
        notes.append("The file is UTF-16, but agents expect UTF-8; save it as UTF-8.")
    return report._replace(
        live=plan.live,
        drift=plan.drift,
        conflicts=plan.conflicts,
        skipped=plan.skipped,
        notes=notes,
    )


def _rules_without_memory(
    book: Rulebook, targets: list[Target], destinations: Destinations
) -> Iterator[Skipped]:
    """Yield the rules that ask for a project's memory and find none."""
    if destinations.only_project:
        return
    memories = [target for target in targets if target.layer == MEMORY]
    for rule in book.rules:
        if rule.is_remembered and not rule.is_global and not any(m.serves(rule) for m in memories):
            yield Skipped(rule.slug, *_why_no_memory(rule.project, book, memories, destinations))


def _why_no_memory(
    project: str, book: Rulebook, memories: list[Target], destinations: Destinations
) -> tuple[str, str, str]:
    """Return the kind, the reason and the hint for such a rule."""
    config = destinations.config
    folders = [folder for folder in book.checkouts.get(project, ()) if folder.is_dir()]
    is_on = [claude.memory_is_on(config, folder) for folder in folders]
    if not any(is_on or [claude.memory_is_on(config)]):
        return "elsewhere", "Claude Code's memory is turned off.", BY_HOOK
    if claude.shared_memory_dir(config) or any(project in m.projects for m in memories):
        return "elsewhere", f"`{project}` shares its MEMORY.md with other projects.", BY_HOOK
    if folders and "claude" in destinations.agent_names:
        return "elsewhere", f"The settings of `{project}` move Claude Code's memory.", BY_HOOK
    if folders:
        return "elsewhere", "Only Claude Code has a memory file.", BY_HOOK
    if project and project not in book.checkouts:
        hint = "Correct its `scope`, or create the project with `lore new project NAME`."
        return "no-project", f"The wiki has no project `{project}`.", hint
    subject = f"`{project}`" if project else "any project"
    hint = "Set `working_dir` in the project's index.md, or start a session in its checkout."
    return "elsewhere", f"No checkout of {subject} is known on this machine.", hint


def _delete_hypomnema_copies(wiki: Wiki, index: Path, before: str, after: str) -> Iterator[str]:
    """Delete the copies that say nothing the wiki does not, and name the ones that stay."""
    for slug in sorted(_hypomnema_rules(before) - _hypomnema_rules(after)):
        side_file = index.parent / f"feedback_{slug}.md"
        marker, _, copy = _text(side_file).partition("\n")
        if marker != f"<!-- HYPO:FEEDBACK-SYNC source={slug} -->" or side_file.name in after:
            continue
        if copy.strip() == _text(wiki.root / f"{FEEDBACK_FOLDER}{slug}.md").strip():
            side_file.unlink()
        else:
            yield f"{side_file} differs from its page, so it stays. Compare them, then delete it."


def _hypomnema_rules(content: str) -> set[str]:
    return {block.source for block in find_blocks(read_lines(content)) if block.family == "HYPO"}


def _text(path: Path) -> str:
    return text_of(read_optional(path), keep_invalid=True)
