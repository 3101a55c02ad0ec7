"""The one way to write to a wiki: under its lock, through the gate, all or nothing.

with editing(wiki) as change:
    change.write("pages/kiln.md", text)
    change.log("note", "[[kiln]]")
    outcome = change.apply()
"""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from loregate.gate.catalogue import generated_files, generated_paths
from loregate.gate.check import Finding, Refused, errors
from loregate.gate.commit import commit_paths
from loregate.gate.engine import gate
from loregate.gate.git_state import require_settled, unsettled
from loregate.gate.history import track_new
from loregate.gate.journal import Journal
from loregate.gate.own_writes import note_own_writes, saved_by_hand
from vault.dates import today
from vault.errors import LoreError
from vault.files import is_read_only
from vault.layout import LOG_FILE
from vault.pages.escape import as_text
from vault.secrets import mask
from vault.snapshot import Snapshot, committed, read_as_git_does, working_tree
from vault.text import fold, one_line, text_of, with_last_newline, with_text
from vault.wiki import Wiki

MAX_LOG_ENTRY = 300


class Outcome(NamedTuple):
    """What a change wrote and removed, and what the gate said of it."""

    written: list[str]
    removed: list[str]
    findings: list[Finding]  # none is an error
    not_committed: str = ""  # why, if a commit was asked for and could not be made


class Change:
    """Writes that are collected in memory, until `apply`. Get one from `editing`."""

    def __init__(self, wiki: Wiki) -> None:
        self.wiki = wiki
        self.pending: dict[str, bytes | None] = {}  # None deletes the file
        self.modes: dict[str, int] = {}  # for new files that are not to get the default
        self._found: dict[str, bytes | None] = {}  # each file as it was when first touched
        self._untracked: set[str] = set()

    @cached_property
    def before(self) -> Snapshot:
        """The working tree."""
        return working_tree(self.wiki)

    @property
    def after(self) -> Snapshot:
        """The working tree with the pending writes. It is built anew, so keep it while you can."""
        tracked = self.pending.keys() - self._untracked
        return self.before.changed({path: self.pending[path] for path in sorted(tracked)})

    def read(self, path: str) -> bytes | None:
        """Return a file as this change would leave it, or None if there would be none."""
        return self.pending[path] if path in self.pending else self._original(path)

    def write(self, path: str, content: str | bytes) -> None:
        """Add or replace a file. `apply` refuses if the file changes on disk meanwhile."""
        self._original(path)
        if os.path.islink(self.wiki.root / path):
            raise LoreError(f"{path} is a symbolic link.", "Write to the file that it points to.")
        if isinstance(content, str):
            content = content.encode(errors="replace")
        self.pending[path] = content

    def text(self, path: str) -> str:
        """Return a file's text as this change would leave it. An absent file is empty."""
        return text_of(self.read(path))

    def write_text(self, path: str, text: str) -> None:
        """Replace a file's text. It keeps its encoding, and unchanged lines keep their bytes."""
        self.write(path, with_text(self.read(path), text))

    def write_untracked(self, path: str, content: bytes) -> None:
        """Write a file that git ignores and the gate does not see. Write its ignore line first."""
        self.write(path, content)
        self._untracked.add(path)

    def delete(self, path: str) -> None:
        """Remove a file."""
        self._original(path)
        self.pending[path] = None

    def log(self, kind: str, entry: str, words: str = "") -> None:
        """Add one line to log.md. `entry` is our own Markdown; `words`, a user's, stay text."""
        log = self.text(LOG_FILE) or "# Log\n\n"
        line = f"- {today()} {kind}: {log_entry(entry, words)}\n"
        self.write_text(LOG_FILE, with_last_newline(log) + line)

    def findings(self) -> list[Finding]:
        """Return what the gate says of the pending writes."""
        return gate(self.before, self.after)

    def apply(self, *, dry_run: bool = False, commit: str | None = None) -> Outcome:
        """Write everything, or raise `Refused`. With a message in `commit`, also commit it.

        It raises `Unsettled` on a detached HEAD, in a rebase or the like, which could drop a write.
        """
        # Generated text alone is made again if dropped, and making it settles a merge's conflict.
        can_be_lost = not dry_run and bool(self.pending or commit)
        if can_be_lost:
            require_settled(self.wiki)  # before the gate, whose findings may come of that state
        if errors(findings := self.findings()):
            raise Refused(findings)
        _regenerate(self)
        new = self._real_changes()
        written = sorted(path for path in new if new[path] is not None)
        removed = sorted(new.keys() - written)
        if dry_run or not (new or commit):
            return Outcome(written, removed, findings)
        if can_be_lost:
            require_settled(self.wiki)  # the gate takes time, and git does not take our lock
        self._refuse_if_edited_meanwhile(new)
        being_typed = self._being_typed(written)
        journal = Journal(self.wiki)
        journal.carry_out(self._found, new, commit, list(self.pending), self.modes)
        note_own_writes(self.wiki, set(written) - being_typed)
        track_new(self.wiki, [path for path in written if self._found[path] is None])
        not_committed = _commit(self.wiki, list(self.pending), commit)
        journal.close()
        self._start_afresh()
        return Outcome(written, removed, findings, not_committed)

    def _being_typed(self, paths: list[str]) -> set[str]:
        """Return the files with a person's fresh, uncommitted edit. Our write leaves it theirs."""
        recent = saved_by_hand(self.wiki, paths, self.before.settings["sync"]["still_seconds"])
        if not recent:
            return set()
        head = committed(self.wiki)
        return {path for path in recent if self.before.files.get(path) != head.files.get(path)}

    def _start_afresh(self) -> None:
        self.pending = {}
        self.modes = {}
        self._found = {}
        del self.before

    def _real_changes(self) -> dict[str, bytes | None]:
        """Return the pending writes that differ from what is on disk."""
        # On macOS, Kiln.md seems to exist already while kiln.md does, but goes when that goes.
        gone = {fold(path) for path, data in self.pending.items() if data is None}
        return {
            path: data
            for path, data in self.pending.items()
            if data != self._found[path] or (data is not None and fold(path) in gone)
        }

    def _original(self, path: str) -> bytes | None:
        """Return a file as it was on disk when this change first touched it."""
        if path not in self._found:
            self._found[path] = read_as_git_does(str(confined(self.wiki, path)))
        return self._found[path]

    def _refuse_if_edited_meanwhile(self, new: dict[str, bytes | None]) -> None:
        """Raise if a file to write has changed: neither an editor nor git takes our lock."""
        if Journal(self.wiki).pending():  # `editing` had to leave it, and git has settled since
            raise LoreError("An earlier change is not finished; nothing was written.", "Try again.")
        for path in new:
            if read_as_git_does(str(self.wiki.root / path)) != self._found[path]:
                raise LoreError(f"{path} was edited meanwhile; nothing was written.", "Try again.")


@contextmanager
def editing(wiki: Wiki, timeout: float = 120) -> Iterator[Change]:
    """Yield a `Change` under the wiki's lock. First finish any that was killed halfway."""
    with wiki.lock(timeout):
        journal = Journal(wiki)
        if (plan := journal.pending()) and not unsettled(wiki):
            journal.finish(plan)
            track_new(wiki, [step.path for step in plan.steps if step.old is None])
            _commit(wiki, plan.paths, plan.commit)
            journal.close()
        yield Change(wiki)


def confined(wiki: Wiki, path: str) -> Path:
    """Return the file at a wiki path. Raise if it leaves the wiki, or enters `.git` or `.lore`."""
    file = wiki.root / path
    parts = fold(path).split("/")
    is_plain = (
        path == posixpath.normpath(path) and "\0" not in path and parts[0] not in ("", ".", "..")
    )
    # Git does not follow a linked folder either, so a write through one would not be gated.
    is_direct = is_plain and os.path.realpath(file.parent) == str(file.parent)
    if is_direct and ".git" not in parts and parts[0] != ".lore":
        return file
    hint = "Use a plain path from the wiki's root, such as pages/kiln.md."
    raise LoreError(f"{path!r} is not a place in the wiki that can be written.", hint)


def _commit(wiki: Wiki, paths: list[str], message: str | None) -> str:
    """Commit the paths if there is a message. Return why that failed, or ""."""
    try:
        if message:
            commit_paths(wiki, paths, message)
    except LoreError as error:
        return error.with_hint
    return ""


def log_entry(entry: str, words: str = "") -> str:
    """Return a line for log.md. `entry` is our own Markdown; `words`, a user's, stay text."""
    # Masking comes first, since a backslash in a secret would disguise it.
    entry, words = one_line(mask(entry)), one_line(mask(words))
    if len(entry) > MAX_LOG_ENTRY:
        # The cut may fall in a code span, and set free what it holds.
        return as_text(entry[:MAX_LOG_ENTRY])
    # A comment left open would hide every later line.
    entry = entry.replace("<!--", "&lt;!--").replace("%%", "%")
    characters_left = max(0, MAX_LOG_ENTRY - len(entry) - 1)
    return f"{entry} {as_text(words[:characters_left])}".strip()


def _regenerate(change: Change) -> None:
    """Add index.md and hot.md to a change that has passed the gate, where that is safe."""
    after = change.after
    if not (paths := generated_paths(after)):
        return
    head = committed(change.wiki)
    held = _held_back(change, head, after)
    # A held-back page counts as it was last committed, which is what other machines see.
    pages = held.difference(paths)
    shareable = after.changed(dict.fromkeys(pages) | dict(head.read_many(pages)))
    for path, data in generated_files(shareable, [change.before, head]).items():
        # Rewriting a file that is itself held back would draw it into this change's commit.
        stays_held = path in held and _still_fails(head, after, path, data)
        if not (stays_held or is_read_only(change.wiki.root / path)):
            change.write(path, data)


def _held_back(change: Change, head: Snapshot, after: Snapshot) -> set[str]:
    """Return the uncommitted pages and root files that the gate would refuse."""
    edited = [path for path in change.before.differences(head) if after.has_links(path)]
    if not edited:
        return set()
    failing = {finding.path for finding in errors(gate(head, after))}
    return failing.intersection(edited)


def _still_fails(head: Snapshot, after: Snapshot, path: str, data: bytes) -> bool:
    """Return whether the gate would refuse `path` with `data` in it."""
    return any(each.path == path for each in errors(gate(head, after.changed({path: data}))))
