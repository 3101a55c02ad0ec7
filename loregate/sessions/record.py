"""The raw record of a session, and the checkpoint that is made from it without any model."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from loregate.sessions.events import Event, Section
from loregate.sessions.session import (
    Session,
    read_session_file,
    session_file,
    sessions_folder,
    updating,
)
from vault.files import append_line, read_lines, read_optional, write_atomic
from vault.secrets import mask
from vault.text import one_line, text_of, well_formed
from vault.wiki import Wiki

LONGEST_ENTRY = 2_000
_TAIL_BYTES = 256 * 1024
# Masking comes before the cut, which could otherwise leave half a credential that looks harmless.
_MARGIN = 8_192
# The heading, the kind of entry, how many of the last ones, and how much of each.
_CHECKPOINT_PARTS = (
    ("Last prompts", "prompt", 5, 250),
    ("Last reply", "reply", 1, 800),
    ("Files edited", "edit", 15, 150),
)
_CHECKPOINT_SUMMARY = 1_500
_CHECKPOINT_LIMIT = 2_500
_LONGEST_SUMMARY = 30_000
_LONGEST_REPLY = 30_000
_RECOVER_SECONDS = 3_600


class RecordEntry(NamedTuple):
    """One line of a session's record."""

    time: float
    kind: str  # prompt, edit, reply or summary
    text: str


def masked(text: str, limit: int = LONGEST_ENTRY) -> str:
    """Return the start of a text of any size, with no credential in it."""
    head = text[: limit + _MARGIN]
    if len(head) < len(text):
        head = head[:-200] + head[-200:].rpartition(" ")[0]
    return mask(head)[:limit]


def excerpt(text: str, limit: int) -> str:
    """Return a text, or its start and its end if it is longer than `limit`."""
    if len(text) <= limit:
        return text
    half = (limit - 3) // 2
    return f"{text[:half]} … {text[-half:]}"


def add_entry(wiki: Wiki, session_id: str, kind: str, text: str) -> None:
    """Add a prompt, an edit, a reply or a summary to the session's record."""
    if text and wiki.settings["hooks"]["record"]:
        # A reply says at its end what is left to do, so a long one keeps its end too.
        is_reply = kind == "reply"
        kept = excerpt(masked(text, _LONGEST_REPLY), LONGEST_ENTRY) if is_reply else masked(text)
        entry = RecordEntry(time.time(), kind, kept)
        append_line(session_file(wiki, session_id, ".jsonl"), entry._asdict())


def keep_summary(wiki: Wiki, session: Session, output: str) -> None:
    """Keep the summary in a compaction's output, for crystallize and the checkpoint."""
    if wiki.settings["hooks"]["record"]:
        # What comes before the tag is the summariser's own scratch work.
        summary = output.split("<summary>", 1)[-1].rsplit("</summary>", 1)[0].strip()
        session.summary = masked(summary, _LONGEST_SUMMARY)
        add_entry(wiki, session.id, "summary", summary)


def recent_entries(wiki: Wiki, session_id: str) -> list[RecordEntry]:
    """Return the end of the record, oldest first."""
    return list(all_entries(wiki, session_id, _TAIL_BYTES))


def all_entries(
    wiki: Wiki, session_id: str, last_bytes: int | None = None
) -> Iterator[RecordEntry]:
    """Yield a session's record, oldest first, without its damaged lines."""
    for line in read_lines(session_file(wiki, session_id, ".jsonl"), last_bytes):
        match line:
            case {"time": int() | float() as when, "kind": str(kind), "text": str(text)}:
                if not text.startswith("<task-notification>"):  # which an older record may hold
                    yield RecordEntry(when, kind, well_formed(text))


def recorded_sessions(wiki: Wiki) -> Iterator[tuple[Session, float]]:
    """Yield each session that has a record, and when that was last written; the newest first."""
    records = []
    for file in sessions_folder(wiki).glob("*.jsonl"):
        with suppress(FileNotFoundError):  # it has just been pruned
            records.append((file.stat().st_mtime, file))
    for written, file in sorted(records, reverse=True):
        session = read_session_file(file.with_suffix(".json"))
        session.id = session.id or file.stem
        yield session, written


def prune_sessions(wiki: Wiki) -> None:
    """Delete every file of each session that has been idle for longer than `keep_days`."""
    oldest = time.time() - wiki.settings["hooks"]["keep_days"] * 86_400
    files = list(sessions_folder(wiki).glob("*"))
    with suppress(FileNotFoundError):  # another process is pruning too
        active = {file.stem for file in files if file.stat().st_mtime >= oldest}
        for file in files:
            if file.stem not in active:
                file.unlink()


def save_checkpoint(wiki: Wiki, session: Session) -> None:
    """Write the session's last prompts, reply, edits and summary to one short file."""
    if not wiki.settings["hooks"]["checkpoint"]:
        return
    entries = recent_entries(wiki, session.id)
    parts = []
    for heading, kind, most, longest in _CHECKPOINT_PARTS:
        newest = dict.fromkeys(entry.text for entry in reversed(entries) if entry.kind == kind)
        if lines := [f"- {one_line(text)[:longest]}" for text in list(newest)[:most]]:
            parts.append("\n".join([f"## {heading}", *reversed(lines)]))
    if session.summary:
        parts.append(f"## Summary\n{one_line(session.summary)[:_CHECKPOINT_SUMMARY]}")
    text = "\n\n".join(parts).encode(errors="replace")
    write_atomic(session_file(wiki, session.id, ".md"), text, mode=0o600, durable=False)


def read_checkpoint(wiki: Wiki, session_id: str) -> str:
    """Return what `save_checkpoint` wrote. Empty if it never ran."""
    return text_of(read_optional(session_file(wiki, session_id, ".md")))


def recover_checkpoint(wiki: Wiki, session: Session, event: Event) -> list[Section]:
    """After `/clear`, return the cleared session's checkpoint, and take over its unsaved work."""
    if event.cause != "clear" or not wiki.settings["hooks"]["checkpoint"]:
        return []
    cleared = _just_cleared(wiki, event.folder)
    if cleared is None:
        return []
    with updating(wiki, cleared.id, timeout=2) as stored:
        stored.ended = "recovered"
    session.project = cleared.project
    session.written = cleared.written
    session.edits = cleared.edits
    session.prompts = cleared.prompts
    session.inherited |= cleared.inherited | {cleared.id: time.time()}
    checkpoint = read_checkpoint(wiki, cleared.id)
    return [Section(checkpoint, "checkpoint before /clear", _CHECKPOINT_LIMIT)]


def _just_cleared(wiki: Wiki, folder: str) -> Session | None:
    """Return the session that `/clear` ended last in a folder. The agent does not name it."""
    found = []
    for file in sessions_folder(wiki).glob("*.json"):
        with suppress(FileNotFoundError):
            if (age := time.time() - file.stat().st_mtime) < _RECOVER_SECONDS:
                found.append((age, read_session_file(file)))
    for _, session in sorted(found, key=lambda pair: pair[0]):
        if session.ended == "clear" and folder in (session.origin, session.folder):
            return session
    return None
