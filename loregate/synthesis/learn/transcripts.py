"""Read what a user and an agent said to each other, one turn at a time.

The formats are Claude Code's and Codex's transcripts, this wiki's session records, and the exports
of ChatGPT and Claude. Tool calls, their results and a client's own messages are left out.
"""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from loregate.sessions.session import read_session_file

USER = "user"
ASSISTANT = "assistant"
MAX_ROW_BYTES = 8 * 1024 * 1024
MAX_CONVERSATION_CHARACTERS = 64 * 1024 * 1024
_BLOCK = 1024 * 1024
_ROLES = {
    **dict.fromkeys(("user", "human", "prompt", "user_message"), USER),
    **dict.fromkeys(("assistant", "reply", "agent_message"), ASSISTANT),
}
_TEXT_PARTS = ("text", "input_text", "output_text")
_NOT_TYPED = ("isSidechain", "isMeta", "isCompactSummary")
# How a message begins that a client wrote in the user's name.
_FROM_THE_CLIENT = re.compile(
    r"<[a-z]+[-_][a-z_-]+[ >]|\[Request interrupted|# AGENTS\.md instructions|Caveat: The messages"
)
_BEFORE_THE_PROMPT = ("</system-reminder>", "## My request for Codex:")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
# What a row of an unexpected shape raises.
_MALFORMED = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
_UNREADABLE = (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)

Row = dict[str, Any]


class Turn(NamedTuple):
    """One message of a conversation."""

    session: str
    role: str
    text: str
    time: str | float | None  # as the file has it
    folder: str = ""
    id: str = ""  # a resumed session copies its messages, with their ids

    @property
    def day(self) -> str:
        """The day on which it was said, or "" if that is not known."""
        try:
            if isinstance(self.time, str):
                return datetime.fromisoformat(self.time).date().isoformat()
            return datetime.fromtimestamp(self.time).date().isoformat() if self.time else ""
        except (ValueError, TypeError, OverflowError, OSError):
            return ""


class TranscriptReader:
    """Reads conversations, and keeps count of what it could not read."""

    def __init__(self) -> None:
        self.sessions: set[str] = set()
        self.folders: set[str] = set()
        self.skipped_rows = 0
        self.unreadable: list[str] = []  # each file, with the cause

    def turns(self, file: Path) -> Iterator[Turn]:
        """Yield a file's turns. A file that breaks off gives those before the break."""
        is_lines = file.suffix.lower() == ".jsonl"
        try:
            for turn in self._transcript(file) if is_lines else self._export(file):
                self.sessions.add(turn.session)
                self.folders.add(turn.folder)
                yield turn
        except _UNREADABLE as error:
            self.unreadable.append(f"{file}: {getattr(error, 'strerror', None) or error}.")

    def _transcript(self, file: Path) -> Iterator[Turn]:
        is_record = file.with_suffix(".lock").exists() or file.with_suffix(".json").exists()
        if is_record and file.stem in self.sessions:  # the agent's own transcript has it all
            return
        # What the rows share: Codex says it in the first row, and a record in a file beside it.
        folder = read_session_file(file.with_suffix(".json")).folder if is_record else ""
        shared: Row = {"id": file.stem if is_record else str(file), "cwd": folder}
        last = None
        with open(file, "rb") as stream:
            for line in self._lines(stream):
                try:
                    turn = _turn_in(json.loads(line), shared)
                except _MALFORMED:
                    self.skipped_rows += 1
                    continue
                if turn and turn[:3] != last:  # Codex writes each message twice
                    last = turn[:3]
                    yield turn

    def _lines(self, stream: IO[bytes]) -> Iterator[bytes]:
        """Yield the lines that are not blank. One that is too long is passed over in pieces."""
        while line := stream.readline(MAX_ROW_BYTES):
            if len(line) == MAX_ROW_BYTES and not line.endswith(b"\n"):
                self.skipped_rows += 1
                while line and not line.endswith(b"\n"):
                    line = stream.readline(_BLOCK)
            elif not line.isspace():
                yield line

    def _export(self, file: Path) -> Iterator[Turn]:
        for stream in _export_streams(file):
            for number, conversation in enumerate(_array_items(stream)):
                try:
                    yield from list(_exported_turns(conversation, f"{stream.name} {number}"))
                except _MALFORMED:
                    self.skipped_rows += 1


def _turn_in(row: Row, shared: Row) -> Turn | None:
    """Return the turn in a transcript's row, if it holds one. Codex's headings update `shared`."""
    kind = row.get("type")
    if kind in ("session_meta", "turn_context"):
        shared.update({key: row["payload"].get(key, shared.get(key)) for key in ("id", "cwd")})
        shared.setdefault("is_subagent", isinstance(row["payload"].get("source"), dict))
        return None
    if shared.get("is_subagent") or any(map(row.get, _NOT_TYPED)):
        return None
    if kind in (USER, ASSISTANT):
        role, content = kind, row["message"]["content"]
    elif kind == "event_msg":
        role, content = row["payload"].get("type"), row["payload"].get("message")
    elif kind in ("response_item", "message"):
        message = row.get("payload", row)
        role, content = message.get("role"), message.get("content")
    else:
        role, content = row.get("kind"), row.get("text")
    if role not in _ROLES or not (text := _text_of(content)):
        return None
    session = str(row.get("sessionId") or shared["id"])
    folder = str(row.get("cwd") or shared["cwd"] or "")
    time = row.get("timestamp") or row.get("time")
    return Turn(session, _ROLES[role], text, time, folder, str(row.get("uuid", "")))


def _text_of(content: str | Iterable[str | Row]) -> str:
    """Return the words in a message, which is a text or a list of parts."""
    texts = []
    for part in [content] if isinstance(content, str) else content:
        if isinstance(part, str):
            text = part
        elif part.get("type") in _TEXT_PARTS:
            text = part["text"]
        else:
            continue
        if text.startswith(("<system-reminder>", "# Context from my IDE")):
            for marker in _BEFORE_THE_PROMPT:
                text = text.rpartition(marker)[2]
        text = text.partition("<system-reminder>")[0].strip()
        if text and not _FROM_THE_CLIENT.match(text):
            texts.append(text)
    return "\n".join(texts)


def _exported_turns(conversation: Row, fallback_id: str) -> Iterator[Turn]:
    """Yield the turns of one conversation in an export of Claude or of ChatGPT."""
    session = str(conversation.get("uuid") or conversation.get("id") or fallback_id)
    if "chat_messages" in conversation:
        said = [
            (each["sender"], each.get("text") or each.get("content"), each.get("created_at"))
            for each in conversation["chat_messages"]
        ]
    else:
        messages = filter(None, (node.get("message") for node in conversation["mapping"].values()))
        said = [
            (each["author"]["role"], each["content"].get("parts"), each.get("create_time"))
            for each in sorted(messages, key=lambda each: each.get("create_time") or 0)
        ]
    began = conversation.get("created_at") or conversation.get("create_time")
    for role, content, time in said:
        if role in _ROLES and (text := _text_of(content or "")):
            yield Turn(session, _ROLES[role], text, time or began)


def _export_streams(file: Path) -> Iterator[IO[bytes]]:
    """Yield each list of conversations in an export, without unpacking it."""
    if file.suffix.lower() != ".zip":
        with open(file, "rb") as stream:
            yield stream
        return
    with zipfile.ZipFile(file) as archive:
        names = [it for it in archive.namelist() if PurePosixPath(it).match("conversations*.json")]
        if not names:
            raise ValueError("It holds no conversations.json, so it is no ChatGPT or Claude export")
        for name in names:
            with archive.open(name) as member:
                yield member


def _array_items(stream: IO[bytes]) -> Iterator[Any]:
    """Yield the items of a JSON array, and hold only one of them in memory."""
    reader = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
    text = reader.read(_BLOCK).lstrip()
    if not text.startswith("["):
        raise ValueError("It is not a list of conversations")
    decoder = json.JSONDecoder(strict=False)
    position = 1
    while True:
        position = _BETWEEN_ITEMS.match(text, position).end()  # type: ignore[union-attr]
        if text.startswith("]", position):
            return
        try:
            item, position = decoder.raw_decode(text, position)
        except ValueError:  # as a rule, the item goes on in the next block
            text = text[position:]
            more = reader.read(max(_BLOCK, len(text)))
            if not more or len(text) > MAX_CONVERSATION_CHARACTERS:
                raise ValueError("It is cut short or damaged, so the rest was not read") from None
            text += more
            position = 0
        else:
            yield item
