"""With LORE_TRACE=1, a record of each run: one JSONL file, and its long texts stored by hash."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from loregate.synthesis.models.protocol import each_text, safe_text
from vault.errors import LoreError
from vault.files import read_lines, write_atomic
from vault.text import digest, few
from vault.wiki import Wiki

Event = dict[str, Any]

DONE, UNFINISHED = "done", "unfinished"
_GAVE_UP = "gave up"  # the event of a question to the model that no try answered

_current: ContextVar[Path | None] = ContextVar("trace", default=None)


class Run(NamedTuple):
    """One recorded run, as `lore trace` lists it."""

    id: str
    name: str
    started: str
    questions: int
    outcome: str  # "done", the error, or "unfinished" if it was killed or is still going
    subject: str = ""  # its question, its pages or its documents


@contextlib.contextmanager
def run(wiki: Wiki, name: str, subject: str = "") -> Iterator[None]:
    """Record what happens inside. Within another run, it only adds to that one."""
    if _current.get() or os.environ.get("LORE_TRACE", "").lower() in ("", "0", "off", "false"):
        try:
            yield
        except LoreError as error:  # the outer run may catch it, and go on
            record(_GAVE_UP, task=name, error=error.message)
            raise
        return
    _folder(wiki).mkdir(parents=True, exist_ok=True, mode=0o700)
    file = _folder(wiki) / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.getpid()}.jsonl"
    token = _current.set(file)
    outcome = DONE
    about: Event = {"subject": subject} if subject else {}
    record("start", name=name, **about)
    try:
        yield
    except BaseException as error:
        outcome = str(error) or type(error).__name__
        raise
    finally:
        record("end", outcome=outcome)
        _current.reset(token)


def record(event: str, texts: Mapping[str, str] | None = None, **fields: Any) -> None:
    """Add an event to the current run, if there is one. Each of `texts` is named by its hash."""
    if not (file := _current.get()):
        return
    line = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "event": event}
    line |= each_text(fields, safe_text)
    with contextlib.suppress(OSError):  # a full disk must not cost the answer that was paid for
        hashes = {name: _keep(file.parent, text) for name, text in (texts or {}).items()}
        with open(file, "a", encoding="utf-8") as opened:
            print(json.dumps(line | ({"texts": hashes} if hashes else {})), file=opened)


def runs(wiki: Wiki) -> list[Run]:
    """Return the recorded runs, oldest first."""
    return [summary(file.stem, _read(file)) for file in sorted(_folder(wiki).glob("*.jsonl"))]


def summary(run_id: str, recorded: list[Event]) -> Run:
    """Return what a run was about, and how it ended."""
    first, last = (recorded[0], recorded[-1]) if recorded else ({}, {})
    questions = sum(event["event"] == "ask" for event in recorded)
    outcome = last["outcome"] if last.get("event") == "end" else UNFINISHED
    results = [event for event in recorded if event["event"] == "source"]
    # An ingest gets over some of its model's failures, so only its results tell.
    judged = results or [it for it in recorded if it["event"] == _GAVE_UP] or recorded[-2:-1]
    failed = [it for it in judged if it.get("error") or it.get("status") == "refused"]
    if failed and outcome == DONE:
        outcome = failed[0].get("error") or failed[0].get("reason", "refused")
    documents = [Path(it["input"]).name for it in failed + results if "input" in it]
    documents = documents or [it["source"] for it in recorded if "source" in it]
    subject = first.get("subject") or few(list(dict.fromkeys(documents)), 3)
    return Run(run_id, first.get("name", ""), first.get("time", ""), questions, outcome, subject)


def events(wiki: Wiki, name: str) -> list[Event]:
    """Return the events of the run whose id starts with `name`, or of the `last` one."""
    files = sorted(_folder(wiki).glob("*.jsonl"))
    return _read(_only(files[-1:], "", "run") if name == "last" else _only(files, name, "run"))


def text(wiki: Wiki, prefix: str) -> str:
    """Return the prompt, reply or chunk whose hash starts with `prefix`."""
    return _only(list(_folder(wiki).glob("texts/*")), prefix, "text").read_text(encoding="utf-8")


def clear(wiki: Wiki) -> None:
    """Delete every trace."""
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(_folder(wiki))


def _folder(wiki: Wiki) -> Path:
    return wiki.state / "traces"


def _keep(folder: Path, content: str) -> str:
    """Store a text, masked, and return its hash."""
    data = safe_text(content).encode()
    file = folder / "texts" / digest(data)
    if not file.exists():
        write_atomic(file, data, mode=0o600, durable=False)
    return file.name


def _only(files: list[Path], prefix: str, noun: str) -> Path:
    """Return the one file whose name starts with `prefix`, or raise."""
    found = [file for file in files if file.name.startswith(prefix)]
    if len(found) != 1:
        amount = "More than one" if found else "No"
        hint = "`lore trace` lists the runs that were made with LORE_TRACE=1."
        raise LoreError(f"{amount} recorded {noun} matches `{prefix or 'last'}`.", hint)
    return found[0]


def _read(file: Path) -> list[Event]:
    return [event for event in read_lines(file) if "event" in event]
