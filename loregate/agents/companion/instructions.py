"""Keep the wiki's text in the user's CLAUDE.md: one block for every machine, one for this."""

from collections.abc import Iterator
from pathlib import Path

from loregate.agents.companion.files import COMPANION, INSTRUCTIONS, SCOPES, path_of, read_file
from loregate.agents.companion.instructions_file import (
    UNMARKED,
    InstructionsFile,
    read_instructions,
)
from loregate.agents.companion.status import (
    Status,
    back_up,
    diagnose_uncommitted,
    diagnoses_of,
    notes_of,
)
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis
from loregate.rules.projection import projection_lock, save
from loregate.rules.targets import read_target
from vault.errors import LoreError
from vault.reconcile import BEHIND, CONFLICTS, DIVERGED, IN_STEP, reconcile
from vault.snapshot import Snapshot
from vault.text import Text, digest

_LOCK_WAIT_SECONDS = 3


class Instructions:
    """The wiki's text for each scope, and the user's CLAUDE.md. With no snapshot, it uninstalls."""

    def __init__(self, receipt: Receipt, snapshot: Snapshot | None) -> None:
        self.receipt = receipt
        self.path = receipt.claude_home / INSTRUCTIONS
        self.wanted = {scope: _text_in(snapshot, scope) if snapshot else "" for scope in SCOPES}

    def read(self) -> InstructionsFile:
        """Return the user's CLAUDE.md as it is now."""
        text = read_target(self.path) or Text("")
        return InstructionsFile(text.content, self.receipt.wiki_id)

    def statuses(self) -> list[Status]:
        """Return the status of each scope that has a text, in the wiki or here."""
        file = self.read()
        scopes = [scope for scope in SCOPES if self.wanted[scope] or file.marker_lines[scope]]
        return [self.status(file, scope) for scope in scopes]

    def status(self, file: InstructionsFile, scope: str) -> Status:
        """Return how one scope's block stands to the wiki's text."""
        state = self._state(file, scope)
        if state not in CONFLICTS:
            return Status(INSTRUCTIONS, state, str(self.path))
        place = f"{self.path}:{file.marker_lines[scope][0] + 1}"
        if file.is_damaged(scope):
            cause = f"The {scope} text has lost a marker, or is there twice."
            hint = "Leave one START and one END marker around it, then run `lore install`."
            return Status(INSTRUCTIONS, state, place, cause, hint)
        also = ", and has changed in the wiki too" if state == DIVERGED else ""
        cause = f"The {scope} text was edited by hand{also}."
        sides = self.wanted[scope].encode(), file.text(scope).encode(errors="replace")
        return Status(INSTRUCTIONS, state, place, cause, sides=sides)

    def apply(self, *, discard: bool = False) -> list[str]:
        """Bring the blocks into line, and return notes. `discard` overwrites hand edits."""
        with projection_lock(_LOCK_WAIT_SECONDS):
            found = read_target(self.path)
            text = found or Text("")
            content = text.content
            notes = []
            for scope in SCOPES:
                content, said = self._updated(content, scope, discard)
                notes += said
            if content != text.content:
                self.receipt.will_replace(self.path, found.encode(found.content) if found else None)
                save(self.path, text, content)
        return list(dict.fromkeys(notes))

    def discard(self) -> list[Path]:
        """Overwrite the blocks that were edited by hand. Return the backup, if there were any."""
        file = self.read()
        states = [self._state(file, scope) for scope in SCOPES if scope in file.blocks]
        if not any(state in CONFLICTS for state in states):
            return []
        backup = back_up(self.path)
        self.apply(discard=True)
        return [backup]

    def diagnose(self) -> Iterator[Diagnosis]:
        """Yield what differs from the wiki, and what in companion/ is not committed."""
        statuses = self.statuses()
        ok = f"{self.path} has the wiki's text." if statuses else "No text follows the wiki."
        if self.read().text(UNMARKED):
            ok += " `lore capture CLAUDE.md` would add this machine's own."
        yield from diagnoses_of(self.receipt.wiki, statuses, ok)
        yield from diagnose_uncommitted(self.receipt.wiki, COMPANION)

    def _state(self, file: InstructionsFile, scope: str) -> str:
        wanted = self.wanted[scope]
        if block := file.blocks.get(scope):
            written = [block.start.fields.get("sha256")]
            state = reconcile(digest(wanted), written, digest(file.text(scope)))
        else:
            state = DIVERGED if file.is_damaged(scope) else BEHIND
        # In these two cases only the markers have to change, which loses nothing.
        if state == IN_STEP and not file.is_intact(scope):
            return BEHIND
        if state in CONFLICTS and (not wanted or file.find(scope, wanted)):
            return BEHIND
        return state

    def _updated(self, content: str, scope: str, discard: bool) -> tuple[str, list[str]]:
        """Return the content with one scope's block brought into line, and notes."""
        file = InstructionsFile(content, self.receipt.wiki_id)
        wanted = self.wanted[scope]
        status = self.status(file, scope)
        if status.state == IN_STEP:
            return content, []
        if status.state in CONFLICTS and not (discard and scope in file.blocks):
            return content, notes_of([status])
        if not wanted:
            return self._without_block(file, scope)
        found = file.find(scope, wanted)
        # A change in spacing alone finds the block's own lines, which makes nothing the user's.
        is_own_block = file.is_intact(scope) and all(file.parts[line] == scope for line in found)
        if found and not is_own_block:
            return self._verified(file.wrap(scope, wanted, found), scope), []
        notes = []
        if scope not in file.blocks and file.text(UNMARKED):
            notes.append(
                f"{self.path} has text of its own, which stays on this machine, below the wiki's. "
                "Delete what is now said twice, or share it with `lore capture CLAUDE.md`."
            )
        return self._verified(file.put(scope, wanted), scope), notes

    def _without_block(self, file: InstructionsFile, scope: str) -> tuple[str, list[str]]:
        """Return the content without a block, and notes. Text that the user wrote in it stays."""
        block = file.blocks.get(scope)
        if block is None or block.is_native:
            return file.unwrap(scope), []
        if file.is_intact(scope):
            return file.put(scope, ""), []
        note = f"{self.path}: The {scope} text was edited by hand, so it stays."
        return file.unwrap(scope), [note]

    def _verified(self, content: str, scope: str) -> str:
        """Return the content, or raise if the block in it does not hold the wanted text."""
        if InstructionsFile(content, self.receipt.wiki_id).text(scope) != self.wanted[scope]:
            hint = "Close every code fence and <learned_behaviors> tag, in it and in the wiki's."
            raise LoreError(f"{self.path} would not read back as it was written.", hint)
        return content


def _text_in(snapshot: Snapshot, scope: str) -> str:
    path = path_of(INSTRUCTIONS, scope, snapshot.files)
    return read_instructions(path, read_file(snapshot, path))
