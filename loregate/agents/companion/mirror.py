"""Mirror the committed extensions into the agent's folder, and register their hooks."""

import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from loregate.agents.companion.copies import Copies
from loregate.agents.companion.extensions import (
    FILE,
    KINDS,
    SUFFIX,
    is_script,
    name_for,
    read_extensions,
    strays,
)
from loregate.agents.companion.files import Source, uncommitted
from loregate.agents.companion.registry import Registry, give_back, withdraw
from loregate.agents.companion.state import (
    BEHIND,
    BLOCKED,
    CONFLICTS,
    EDITED,
    IN_STEP,
    ORPHAN,
    Item,
    keep_copy,
    notes_of,
)
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, how_to_run
from vault.wiki import Wiki


class Mirror:
    """A view at one moment, so make a new one after a change. With no source, it uninstalls."""

    def __init__(self, receipt: Receipt, source: Source | None) -> None:
        self.receipt, self.source = receipt, source
        self.records = receipt.part("extensions")
        self.all = read_extensions(source.snapshot) if source else []
        self.sound = {each.target: each for each in self.all if not each.fault}
        # A slip in a manifest must not switch off a hook that worked, on every machine.
        faulty = {each.source for each in self.all if each.fault}
        gone = [target for target in self.records if target not in self.sound]
        self.held = [target for target in gone if self.records[target]["source"] in faulty]
        self.copies = {
            target: Copies(receipt, target, self.sound.get(target), source)
            for target in (*(target for target in gone if target not in self.held), *self.sound)
        }

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.receipt)

    def faults(self) -> list[Item]:
        return [
            Item(each.name, BLOCKED, f"{fault.path}:{fault.line}", fault.cause, fault.hint)
            for each in self.all
            if (fault := each.fault)
        ]

    def items(self, target: str) -> list[Item]:
        """How its files stand, and then its hooks."""
        copies, extension = self.copies[target], self.sound.get(target)
        if extension is None:
            return [self._leftover(copies)] if copies.due else []
        if extension.hooks is None:
            return [copies.item]
        return [copies.item, self.registry.item(target, extension.hooks, copies.record)]

    def apply(self) -> list[str]:
        """Scripts arrive before their hooks are registered, and go after they are not."""
        items = {target: self.items(target) for target in self.copies}
        ready = [t for t in self.sound if items[t][0].state in (IN_STEP, BEHIND)]
        for target in ready:
            self.copies[target].intend()
            self.records[target] |= {"source": self.sound[target].source, "was_told": False}
        self.receipt.save()
        for target in ready:
            self.copies[target].write()
        self._register(items)
        left = [note for t in self.copies if t not in self.sound for note in self._drop(t)]
        self.receipt.save()
        return [*notes_of([*self.faults(), *(i for each in items.values() for i in each)]), *left]

    def discard(self, target: str) -> list[Path]:
        """Give up what is here, so that `apply` goes ahead. Return the copies kept of it."""
        copies, extension = self.copies[target], self.sound.get(target)
        if copies.obstacle:
            return []
        if extension is None:
            copies.conflicts = copies.due
            copies.record["is_native"] = False
        kept, wanted = copies.surrender(), extension.hooks if extension else []
        is_hook = target.startswith("hooks/") and wanted is not None
        if is_hook and (theirs := self.registry.unwanted(target, wanted or [])):
            kept.append(keep_copy(self.receipt.claude_settings))
            keeper = None if "hooks" in copies.record else target  # an edit of ours is not kept
            withdraw(self.receipt, theirs.__contains__, keeper)
        self.receipt.save()
        return kept

    def _register(self, items: dict[str, list[Item]]) -> None:
        """A wiki with no hooks never opens the settings, which then need not even be valid."""
        scripts = [target for target, each in self.sound.items() if each.hooks is not None]
        if not scripts and not any(record.get("hooks") for record in self.records.values()):
            return
        for target in self.held:
            self.registry.hold(target)
        for target, copies in self.copies.items():
            if target not in self.sound and copies.record.get("was_registered"):
                self.registry.hand_back(target)
        for target in scripts:
            file, hooks = items[target]
            is_ours = file.state in (IN_STEP, BEHIND, EDITED)
            if is_ours and hooks.state not in CONFLICTS:
                self.registry.register(target, self.sound[target].hooks or [], self.records[target])
            else:
                self.registry.hold(target)
        self.registry.save()

    def _drop(self, target: str) -> list[str]:
        copies = self.copies[target]
        if not copies.due or not _stays(copies):
            copies.write()
            give_back(self.receipt, target)
            del self.records[target]
            return []
        if self.source is None:
            give_back(self.receipt, target)
            edited = (copies.file(path) for path in copies.conflicts)
            return [f"{file} was edited by hand, so it stays." for file in edited]
        if copies.record.get("was_told"):
            return []
        # Nobody sees what a background sync says, so it is said until a session has shown it.
        copies.record["was_told"] = self.receipt.session_folder is not None
        item = self._leftover(copies)
        return [f"{item.message} {item.remedy}"]

    def _leftover(self, copies: Copies) -> Item:
        why = "you made it here" if copies.record["is_native"] else "it was changed here"
        cause = f"The wiki no longer has it. It stays, because {why}."
        state = ORPHAN if _stays(copies) else BEHIND
        return Item(name_for(copies.target), state, str(copies.file(copies.target)), cause)


def _stays(copies: Copies) -> bool:
    is_native = copies.record["is_native"] and not copies.record["replaced"]
    return bool(is_native or copies.conflicts or copies.obstacle)


def waiting(wiki: Wiki, folder: str) -> Iterator[Diagnosis]:
    for path in uncommitted(wiki, folder):
        message = f"{path} has a change that is not committed, and so not in use."
        yield Diagnosis("warning", message, how_to_run(wiki, "sync"))


def unregistered(mirror: Mirror) -> Iterator[Diagnosis]:
    for fault in strays(mirror.source.snapshot, mirror.all) if mirror.source else ():
        yield Diagnosis("warning", fault.message, fault.hint)
    for target, each in mirror.sound.items():
        is_hook = target.startswith("hooks/") and target.count("/") == 1 and is_script(target)
        if is_hook and each.hooks is None:
            remedy = f'Put {{"event": "Stop"}} in {each.manifest}, or {{"hooks": []}} for a helper.'
            message = f"{each.source} has no manifest, so it cannot be registered."
            yield Diagnosis("warning", message, remedy)
        programs = {hook["run"].split()[0] for hook in each.hooks or ()} - {FILE}
        for program in sorted(programs):
            if program.replace("-", "").isalnum() and not shutil.which(program):
                message = f"{target} needs `{program}`, which is not on PATH."
                yield Diagnosis("warning", message, f"Install {program} on this machine.")


def orphans(mirror: Mirror) -> Iterator[Diagnosis]:
    """Those that no receipt knows: Hypomnema's copies, and hooks whose script is gone."""
    folder, known = mirror.receipt.claude_home, {*mirror.copies, *mirror.held}
    known |= {each.target for each in mirror.all}
    for file in (file for kind in KINDS for file in sorted(folder.glob(f"{kind}/hypo-ext-*"))):
        target = file.relative_to(folder).as_posix()
        if target not in known and not target.endswith(SUFFIX):
            remedy = f"Delete it, or run `lore capture {target}`."
            yield Diagnosis("warning", f"{file} is an orphan: the wiki does not have it.", remedy)
    for target, hooks in mirror.registry.hooks.items():
        if hooks and target not in mirror.sound and not (folder / target).exists():
            message = f"A {hooks[0].found.event} hook is an orphan: {folder / target} is missing."
            yield Diagnosis("warning", message, f"Take it out of {mirror.registry.file.path}.")
