"""The raw record of a session, and the checkpoint that is made from it without any model."""

import time
from contextlib import suppress
from typing import NamedTuple

from loregate.sessions.session import Session, read_session_file, session_file, sessions_folder
from vault.files import append_line, read_lines, read_optional, write_atomic
from vault.secrets import mask
from vault.text import one_line
from vault.wiki import Wiki

LONGEST_ENTRY = 2_000
_TAIL_BYTES = 256 * 1024
# Masking comes before the cut, which could otherwise leave half a credential that looks harmless.
_MARGIN = 8_192


class Entry(NamedTuple):
    time: float
    kind: str  # prompt, edit, reply or summary
    text: str


def masked(text: str, limit: int = LONGEST_ENTRY) -> str:
    """The start of a text of any size, with no credential in it."""
    head = text[: limit + _MARGIN]
    if len(head) < len(text):
        head = head[:-200] + head[-200:].rpartition(" ")[0]
    return mask(head)[:limit]


def record(wiki: Wiki, session_id: str, kind: str, text: str) -> None:
    if text and wiki.settings["hooks"]["record"]:
        entry = Entry(round(time.time()), kind, masked(text))
        append_line(session_file(wiki, session_id, ".jsonl"), entry._asdict())


def recent_entries(wiki: Wiki, session_id: str) -> list[Entry]:
    """The end of the record, oldest first."""
    lines = read_lines(session_file(wiki, session_id, ".jsonl"), _TAIL_BYTES)
    return [Entry(**line) for line in lines if tuple(line) == Entry._fields]


def prune(wiki: Wiki) -> None:
    """Delete every file of each session that has been idle for longer than `keep_days`."""
    oldest = time.time() - wiki.settings["hooks"]["keep_days"] * 86_400
    files = list(sessions_folder(wiki).glob("*"))
    with suppress(FileNotFoundError):  # another process is pruning too
        active = {file.stem for file in files if file.stat().st_mtime >= oldest}
        for file in files:
            if file.stem not in active:
                file.unlink()


# The heading, the kind of entry, how many of the last ones, and how much of each.
_PARTS = (
    ("Last prompts", "prompt", 5, 250),
    ("Last reply", "reply", 1, 800),
    ("Files edited", "edit", 15, 150),
)
_LONGEST_SUMMARY = 1_500
_RECOVER_SECONDS = 3_600


def save_checkpoint(wiki: Wiki, session: Session) -> None:
    entries, parts = recent_entries(wiki, session.id), []
    for heading, kind, most, longest in _PARTS:
        newest = dict.fromkeys(entry.text for entry in reversed(entries) if entry.kind == kind)
        if lines := [f"- {one_line(text)[:longest]}" for text in list(newest)[:most]]:
            parts.append("\n".join([f"## {heading}", *reversed(lines)]))
    if session.summary:
        parts.append(f"## Summary\n{one_line(session.summary)[:_LONGEST_SUMMARY]}")
    text = "\n\n".join(parts).encode(errors="replace")
    write_atomic(session_file(wiki, session.id, ".md"), text, mode=0o600, durable=False)


def read_checkpoint(wiki: Wiki, session_id: str) -> str:
    return (read_optional(session_file(wiki, session_id, ".md")) or b"").decode(errors="replace")


def just_cleared(wiki: Wiki, folder: str) -> Session | None:
    """The session that `/clear` ended last in a folder. The agent does not name it."""
    found = []
    for file in sessions_folder(wiki).glob("*.json"):
        with suppress(FileNotFoundError):
            if (age := time.time() - file.stat().st_mtime) < _RECOVER_SECONDS:
                found.append((age, read_session_file(file)))
    newest_first = (session for _, session in sorted(found, key=lambda pair: pair[0]))
    cleared = (each for each in newest_first if each.ended == "clear")
    return next((each for each in cleared if folder in (each.origin, each.folder)), None)
