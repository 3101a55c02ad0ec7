"""Mirror the committed extensions into the agent's folder, and register their hooks."""

import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from loregate.agents.companion.copies import Copies
from loregate.agents.companion.extensions import (
    KINDS,
    Extension,
    is_script,
    name_for,
    read_extensions,
    unmirrored_files,
)
from loregate.agents.companion.files import EXTENSIONS, CommittedFolder
from loregate.agents.companion.manifest import FILE, SUFFIX
from loregate.agents.companion.registry import HookRegistry, restore_hooks, withdraw_hooks
from loregate.agents.companion.status import (
    BLOCKED,
    ORPHAN,
    Status,
    back_up,
    diagnose_uncommitted,
    diagnoses_of,
    notes_of,
)
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis
from vault.reconcile import BEHIND, CONFLICTS, EDITED, IN_STEP
from vault.snapshot import Snapshot


class Mirror:
    """The wiki's extensions and their copies at one moment, so make a new one after a change.

    With no `committed` folder, it uninstalls.
    """

    def __init__(self, receipt: Receipt, committed: CommittedFolder | None) -> None:
        self.receipt = receipt
        self.is_uninstall = committed is None
        self.committed = committed or CommittedFolder(Snapshot(receipt.wiki, {}), frozenset())
        self.records = receipt.part("extensions")
        self.extensions = read_extensions(self.committed.snapshot)
        self.valid = {each.target: each for each in self.extensions if not each.error}
        # A slip in a manifest must not switch off a hook that worked, on every machine.
        invalid = {each.source for each in self.extensions if each.error}
        unwanted = [target for target in self.records if target not in self.valid]
        self.frozen = [target for target in unwanted if self.records[target]["source"] in invalid]
        self.removed = [target for target in unwanted if target not in self.frozen]
        self.copies = {
            target: Copies(receipt, target, self.valid.get(target), self.committed)
            for target in (*self.removed, *self.valid)
        }

    @cached_property
    def registry(self) -> HookRegistry:
        """The hooks in the agent's settings, which are read only if needed."""
        return HookRegistry(self.receipt)

    def statuses(self, target: str) -> list[Status]:
        """Return how an extension's files stand, and then its hooks."""
        copies = self.copies[target]
        extension = self.valid.get(target)
        if extension is None:
            return [_leftover_status(copies)] if copies.differing else []
        if extension.hooks is None:
            return [copies.status()]
        return [copies.status(), self.registry.status(target, extension.hooks, copies.record)]

    def apply(self) -> list[str]:
        """Bring the agent's folder into line, and return notes on what could not be.

        A script arrives before its hooks are registered, and goes only after they have gone.
        """
        statuses = {target: self.statuses(target) for target in self.copies}
        ready = [target for target in self.valid if statuses[target][0].state in (IN_STEP, BEHIND)]
        for target in ready:
            self.copies[target].prepare()
            self.records[target] |= {"source": self.valid[target].source, "was_told": False}
        self.receipt.save()
        for target in ready:
            self.copies[target].write()
        self._register(statuses)
        notes = notes_of(self._errors())
        for each in statuses.values():
            notes += notes_of(each)
        for target in self.removed:
            notes += self._remove(target)
        self.receipt.save()
        return notes

    def discard(self, target: str) -> list[Path]:
        """Give up this machine's version, so that `apply` goes ahead. Return its backups."""
        copies = self.copies[target]
        extension = self.valid.get(target)
        if copies.obstacle:
            return []
        if extension is None:
            copies.record["is_native"] = False
        backups = copies.allow_overwrite(copies.conflicts if extension else copies.differing)
        wanted = extension.hooks if extension else []
        is_hook = target.startswith("hooks/") and wanted is not None
        if is_hook and (theirs := self.registry.conflicting(target, wanted or [])):
            backups.append(back_up(self.receipt.claude_settings))
            is_edit_of_ours = "hooks" in copies.record  # which is never restored
            withdraw_hooks(self.receipt, theirs.__contains__, None if is_edit_of_ours else target)
        self.receipt.save()
        return backups

    def diagnose(self) -> Iterator[Diagnosis]:
        """Yield what differs from the wiki, what cannot be mirrored or run, and the orphans."""
        wiki = self.receipt.wiki
        statuses = self._errors()
        for target in self.copies:
            statuses += self.statuses(target)
        yield from diagnoses_of(wiki, statuses, f"Extensions mirrored: {len(self.valid)}.")
        for error in unmirrored_files(self.committed.snapshot, self.extensions):
            yield Diagnosis("warning", error.message, error.hint)
        for extension in self.valid.values():
            yield from _diagnose_hook(extension)
        yield from diagnose_uncommitted(wiki, EXTENSIONS)
        yield from self._diagnose_orphans()

    def _errors(self) -> list[Status]:
        """Return the status of each extension that cannot be mirrored."""
        statuses = []
        for extension in self.extensions:
            if extension.error:
                problem = extension.error.problem
                place = f"{extension.error.path}:{problem.line}"
                name = name_for(extension.target)
                statuses.append(Status(name, BLOCKED, place, problem.message, problem.hint))
        return statuses

    def _register(self, statuses: dict[str, list[Status]]) -> None:
        """Register the scripts' hooks. With none, the settings need not even be valid."""
        scripts = {key: each.hooks for key, each in self.valid.items() if each.hooks is not None}
        if not scripts and not any(record.get("hooks") for record in self.records.values()):
            return
        for target in self.frozen:
            self.registry.keep(target)
        for target in self.removed:
            if self.records[target].get("was_registered"):
                self.registry.leave_to_user(target)
        for target, wanted in scripts.items():
            of_file, of_hooks = statuses[target]
            is_our_script = of_file.state in (IN_STEP, BEHIND, EDITED)
            if is_our_script and of_hooks.state not in CONFLICTS:
                self.registry.register(target, wanted, self.records[target])
            else:
                self.registry.keep(target)
        self.registry.save()

    def _remove(self, target: str) -> list[str]:
        """Remove an extension that is not wanted, or return notes on why it stays."""
        copies = self.copies[target]
        if not copies.differing or not _must_stay(copies):
            copies.write()
            restore_hooks(self.receipt, target)
            del self.records[target]
            return []
        if self.is_uninstall:
            restore_hooks(self.receipt, target)
            edited = map(copies.file, copies.conflicts)
            return [f"{file} was edited by hand, so it stays." for file in edited]
        if copies.record.get("was_told"):
            return []
        # Nobody sees what a background sync says, so it is said until a session has shown it.
        copies.record["was_told"] = self.receipt.session_folder is not None
        return [_leftover_status(copies).note]

    def _diagnose_orphans(self) -> Iterator[Diagnosis]:
        """Yield the orphans that no receipt knows: Hypomnema's copies, and hooks with no script."""
        folder = self.receipt.claude_home
        known = {*self.copies, *self.frozen, *(each.target for each in self.extensions)}
        for kind in KINDS:
            for file in sorted(folder.glob(f"{kind}/hypo-ext-*")):
                target = file.relative_to(folder).as_posix()
                if target not in known and not target.endswith(SUFFIX):
                    message = f"{file} is an orphan: the wiki does not have it."
                    remedy = f"Delete it, or run `lore capture {target}`."
                    yield Diagnosis("warning", message, remedy)
        for target, hooks in self.registry.hooks.items():
            if hooks and target not in self.valid and not (folder / target).exists():
                event = hooks[0].in_settings.event
                message = f"A {event} hook is an orphan: {folder / target} is missing."
                yield Diagnosis("warning", message, f"Take it out of {self.registry.file.path}.")


def _must_stay(copies: Copies) -> bool:
    """Return whether an extension that is not wanted holds something of the user's."""
    is_native = copies.record["is_native"] and not copies.record["replaced"]
    return bool(is_native or copies.conflicts or copies.obstacle)


def _leftover_status(copies: Copies) -> Status:
    """Return the status of an extension that is here, and that the wiki does not have."""
    why = "you made it here" if copies.record["is_native"] else "it was changed here"
    cause = f"The wiki no longer has it. It stays, because {why}."
    state = ORPHAN if _must_stay(copies) else BEHIND
    return Status(name_for(copies.target), state, str(copies.file(copies.target)), cause)


def _diagnose_hook(extension: Extension) -> Iterator[Diagnosis]:
    """Yield a warning if a hook has no manifest, or needs a program that is missing."""
    target = extension.target
    is_hook = target.startswith("hooks/") and target.count("/") == 1 and is_script(target)
    if is_hook and extension.hooks is None:
        message = f"{extension.source} has no manifest, so it cannot be registered."
        manifest = extension.manifest
        remedy = f'Put {{"event": "Stop"}} in {manifest}, or {{"hooks": []}} for a helper.'
        yield Diagnosis("warning", message, remedy)
    programs = {hook["run"].split()[0] for hook in extension.hooks or ()} - {FILE}
    for program in sorted(programs):
        if program.replace("-", "").isalnum() and not shutil.which(program):
            message = f"{target} needs `{program}`, which is not on PATH."
            yield Diagnosis("warning", message, f"Install {program} on this machine.")
