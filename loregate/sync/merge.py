"""Merge two commits, without touching the working tree.

Edits follow renames, and an edit wins over a removal. In a clash the remote's version stays, and
this machine's waits in review/. What the two sides broke together is reported, and does not stop
the push.
"""

from typing import NamedTuple

from loregate.gate import history
from loregate.gate.catalogue import generated_files
from loregate.gate.check import errors
from loregate.gate.engine import gate
from loregate.gate.history import Difference, DraftTree, TreeEntry
from loregate.sync.state import SyncNotice
from loregate.sync.texts import merge_versions
from loregate.upkeep.proposal import MAX_PROPOSAL_BYTES, Edit, Proposal, proposal_file
from vault.editor_files import is_editor_file, is_editor_setting
from vault.layout import REVIEW_FOLDER, is_hidden, is_markdown, is_source, parents, stem
from vault.snapshot import Snapshot, blob_id, committed
from vault.text import fold
from vault.wiki import Wiki

_REASON = "Two machines changed the same lines. Accept takes this version; reject keeps the page's."


class Parked(NamedTuple):
    """The file in review/ that keeps the version that gave way, and the notice about it."""

    path: str
    data: bytes
    notice: SyncNotice


def park(path: str, stays: bytes | None, gives_way: bytes, whose: str) -> Parked:
    """Return a proposal, or else a plain copy, that keeps the version that gives way.

    `whose` names the version that gives way. `stays` is None when no file can be replaced.
    """
    can_propose = is_markdown(path) and not (is_source(path) or is_hidden(path))
    is_small = len(gives_way) + len(stays or b"") < MAX_PROPOSAL_BYTES // 2
    if stays is not None and can_propose and is_small and not path.startswith(REVIEW_FOLDER):
        place, data = proposal_file(Proposal(_REASON, "sync", [Edit(path, stays, gives_way)]))
        hint = f"`lore review show {stem(place)}` compares them; then accept or reject it."
    else:
        name = path.rpartition("/")[2].lstrip(".")[-60:]
        # An editor's settings clash again and again, so each copy replaces the last.
        # The version that gives way is always in a commit too.
        key = path.encode(errors="replace") if is_editor_setting(path) else gives_way
        place = f"{REVIEW_FOLDER}conflict-{blob_id(key)[:8]}-{name}"
        data = gives_way
        hint = "Take what you want from that copy, then delete it."
    message = f"{path} was changed on two machines. {whose} version waits in {place}."
    return Parked(place, data, SyncNotice("conflict", message, hint, path))


def kept_despite_removal(path: str) -> SyncNotice:
    """Return the notice for a file that one machine removed and another edited."""
    message = f"{path} was removed on one machine and edited on another, so it stays."
    return SyncNotice("conflict", message, "Remove it again if it should go.", path)


class MergeCommit(NamedTuple):
    """A merge commit that no branch points at yet, and what to tell the user about it."""

    commit: str
    notices: list[SyncNotice]


def merge(wiki: Wiki, base: str, ours: str, theirs: str, remote: str) -> MergeCommit:
    """Make the commit that merges `ours` and `theirs`.

    In a clash their version stays: other machines may have built on it already.
    """
    here, there = committed(wiki, ours), committed(wiki, theirs)
    work = _Merge(wiki, base, ours, theirs, [there, here])
    work.combine(there)
    generated = generated_files(history.with_entries(there, work.entries), [here, there])
    for path, data in generated.items():
        work.entries[path] = history.store_blob(wiki, data)
    body = "".join(f"\n{notice.message}" for notice in work.notices)
    commit = (
        DraftTree(wiki, theirs).put(work.entries).commit(f"Merge {remote}\n{body}", ours, theirs)
    )
    broken = _broken_together(here, there, history.with_entries(there, work.entries))
    return MergeCommit(commit, work.notices + broken)


class _Merge:
    """Works out `entries`: what to change in their tree."""

    def __init__(
        self, wiki: Wiki, base: str, ours: str, theirs: str, sides: list[Snapshot]
    ) -> None:
        self.wiki = wiki
        self.sides = sides
        self.ours, self.theirs = (history.differences(wiki, base, side) for side in (ours, theirs))
        self.entries: dict[str, TreeEntry | None] = {}
        self.notices: list[SyncNotice] = []
        self._follow_renames(base, theirs, self.theirs, self.ours)
        self._follow_renames(base, ours, self.ours, self.theirs)

    def combine(self, there: Snapshot) -> None:
        """Apply each of our changes to their tree, merging where both sides changed a file."""
        for path, (old, new) in self.ours.items():
            other = self.theirs[path].new if path in self.theirs else old
            if other != new:
                self.entries[path] = new if other == old else self._both(path, old, new, other)
        self._clear_collisions(there)

    def _follow_renames(
        self, base: str, tip: str, mover: dict[str, Difference], editor: dict[str, Difference]
    ) -> None:
        """Count an edit to a file that the other side moved as an edit at the new place."""
        edited = {
            p for p, change in editor.items() if change.new and p in mover and not mover[p].new
        }
        moves = history.renames(self.wiki, base, tip) if edited else {}
        for old, new in moves.items():
            if old in edited and new not in editor:
                edit = editor[old]
                editor[new], editor[old] = edit, mover[old]
                mover[new] = Difference(edit.old, mover[new].new)
                self.entries |= {old: None, new: mover[new].new}

    def _both(
        self, path: str, old: TreeEntry | None, ours: TreeEntry | None, theirs: TreeEntry | None
    ) -> TreeEntry | None:
        """Return the entry for a file that both sides changed."""
        if is_editor_file(path, self.sides[1].files):
            return theirs if ours else None  # not worth a conflict, and a removal is welcome
        if ours is None or theirs is None:
            self.notices.append(kept_despite_removal(path))
            return ours or theirs
        base, own, other = (history.read_entry(self.wiki, entry) for entry in (old, ours, theirs))
        if ours.is_file and theirs.is_file:
            mode = theirs.mode if old and old.mode == ours.mode else ours.mode
            if (merged := merge_versions(path, base, own, other, self.sides)) is not None:
                return history.store_blob(self.wiki, merged, mode)
        self._park(path, other if theirs.is_file else None, own)
        return theirs

    def _clear_collisions(self, there: Snapshot) -> None:
        """Park each of our new files whose name collides with one of theirs.

        A name cannot be a file and a folder at once, nor on macOS two files.
        """
        new_there = (path for path in self.theirs if path not in self.sides[1].files)
        added = (there.files.keys() & new_there) - {p for p, e in self.entries.items() if not e}
        files = {fold(path) for path in added}
        folders = {folder for path in files for folder in parents(path)}
        for path, entry in list(self.entries.items()):
            name = fold(path)
            collides = name in files or name in folders or not files.isdisjoint(parents(name))
            if entry and collides and path not in there.files:
                self.entries[path] = None
                self._park(path, None, history.read_entry(self.wiki, entry))

    def _park(self, path: str, stays: bytes | None, gives_way: bytes) -> None:
        parked = park(path, stays, gives_way, "This machine's")
        self.entries[parked.path] = history.store_blob(self.wiki, parked.data)
        self.notices.append(parked.notice)


def _broken_together(here: Snapshot, there: Snapshot, result: Snapshot) -> list[SyncNotice]:
    """Return a notice for each error that only the merge brings.

    Seen from both sides: a link to a removed page had worked on only one of them.
    """
    found = [*errors(gate(here, result, merged=there)), *errors(gate(there, result, merged=here))]
    return [
        SyncNotice(
            "broken", f"After the merge, {f.path}:{f.line}: {f.message} [{f.rule}]", f.hint, f.path
        )
        for f in dict.fromkeys(found)
    ]
