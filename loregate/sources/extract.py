"""Extract a document's text in a child process, so that it cannot hang or exhaust this one.

The child runs this module. It reads the bytes on stdin and answers in lines of JSON, each a kind
(progress, refusal or document) and a value. Its start-up is most of a short PDF's time.
"""

import gc
import json
import os
import re
import sys
from collections.abc import Iterable
from importlib import import_module

from loregate.sources import unreadable
from loregate.sources.document import Document, Job, NotText, Refusal, is_unicode, over_limit
from loregate.sources.formats import FORMATS, Format, format_named, is_archive
from loregate.sources.losses import lost_text
from loregate.sources.text import Sheet
from vault import posix


def extract_limited(job: Job) -> Document:
    """Extract in a child, within the settings' time and memory. Any failure is a `Refusal`."""
    import subprocess  # the child, which imports this module too, needs none of these
    import tempfile

    from vault.environment import python_command

    request = {
        "name": job.name,
        "settings": dict(job.settings),
        "charset": job.charset,
        "folder": job.folder,
    }
    command = python_command("loregate.sources.extract", json.dumps(request))
    with tempfile.TemporaryFile() as given:
        given.write(job.data)
        given.seek(0)
        with subprocess.Popen(
            command, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as child:
            try:
                document = _read_answer(child.stdout or (), job)
            except BaseException:
                child.kill()
                raise
    if document is None:
        raise _why_it_stopped(child.returncode, job)
    return document


def extract(job: Job) -> Document:
    """Extract in this process, with no limit. Use `extract_limited` on a user's file."""
    unreadable.refuse_other_kinds(job.data, job.name)
    found = _recognise(job)
    if found is None:
        raise unreadable.unknown_container(_members(job.data), job.name)
    try:
        document: Document = import_module(f"loregate.sources.formats.{found.name}").extract(job)
    except NotText:
        raise unreadable.not_text(job.name) from None
    if not any(char.isalnum() for sheet in document.sheets for char in sheet.body):
        raise Refusal("it has no usable text")
    losses = [*document.losses, *lost_text(document.sheets)]
    notes = [*unreadable.misnamed(job.name, found), *document.notes]
    sheets = [sheet._replace(reading="") for sheet in document.sheets]
    return document._replace(sheets=sheets, format=found.name, notes=notes, losses=losses)


def needs_libraries(job: Job) -> bool:
    """Return whether extracting this takes the `ingest` extra.

    A note in Unicode is read without them, so a first ingest need not wait for an install.
    """
    found = None if is_archive(job.data) else _recognise(job)
    return found is None or bool(found.library) or not is_unicode(job.data)


def extractor_of(format_name: str) -> str:
    """Return the name and version of the library that reads a format.

    Only text is stored verbatim. Any other format without a library is converted by our own code.
    """
    from importlib.metadata import version  # slow to import, and the child does not need it

    library = format_named(format_name).library
    if library:
        return f"{library} {version(library)}"
    return "verbatim" if format_name == "text" else "loregate"


def _recognise(job: Job) -> Format | None:
    """Return the format of the content, if it has one that we know.

    Containers come first, since one may hold a document of another format.
    """
    members = _members(job.data) if is_archive(job.data) else []
    for known in FORMATS:
        has_member = known.member and any(re.fullmatch(known.member, name) for name in members)
        if has_member and (not known.matches or known.matches(job.data, job.name)):
            return known
    others = (known for known in FORMATS if not known.member)
    fitting = (known for known in others if known.matches and known.matches(job.data, job.name))
    return next(fitting, None)


def _members(data: bytes) -> list[str]:
    from loregate.sources.archive import unpack  # slow to import, and a PDF does not need it

    return list(unpack(data))


def _read_answer(lines: Iterable[bytes], job: Job) -> Document | None:
    """Pass on the child's progress, and return its document. None if it stopped without one."""
    for line in lines:
        if not line.endswith(b"\n"):  # cut short by a limit
            break
        kind, value = json.loads(line)
        if kind == "refusal":
            raise Refusal(*value)
        if kind == "document":
            sheets, *other_fields = value
            return Document([Sheet(*sheet) for sheet in sheets], *other_fields)
        job.progress(*value)
    return None


def _why_it_stopped(status: int, job: Job) -> Refusal:
    """Return the refusal for a child that exited with this status and no answer."""
    if status == posix.OUT_OF_TIME:
        seconds = job.settings["extract_seconds"]
        return over_limit(f"reading it took over {seconds} s", "extract_seconds")
    memory = f"{job.settings['extract_memory_mb']} MB of memory"
    if status == posix.OUT_OF_MEMORY:
        return over_limit(f"reading it took over {memory}", "extract_memory_mb")
    cause = f"its reader stopped (status {status}): it is damaged, or needs over {memory}"
    return over_limit(cause, "extract_memory_mb")


def _serve_parent() -> None:
    """Be the child: limit this process, extract, and send the answer."""
    request = json.loads(sys.argv[1])
    settings = request["settings"]
    posix.limit_this_process(settings["extract_seconds"], settings["extract_memory_mb"] * 2**20)
    sys.setrecursionlimit(20_000)  # old web pages nest deeply by never closing a tag
    gc.set_threshold(50_000)  # a short life makes little garbage, and looking for it takes time
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints must not reach the parent as an answer

    def send(kind: str, value: object) -> None:
        print(json.dumps([kind, value]), file=channel, flush=True)

    data = b""
    try:
        data = sys.stdin.buffer.read()
        job = Job(data, **request, progress=lambda *at: send("progress", at))
        send("document", extract(job))
    except Refusal as refusal:
        send("refusal", [refusal.message, refusal.hint])
    except MemoryError:
        os._exit(posix.OUT_OF_MEMORY)  # an orderly exit needs memory too
    except ImportError as error:
        send("refusal", [f"its reader could not be loaded ({error})", "Run `lore doctor`."])
    except Exception:  # each library has its own ways to choke on a damaged file
        damage = unreadable.damaged(data, request["name"])
        send("refusal", [damage.message, damage.hint])
    os._exit(0)  # freeing a large document object by object would keep the parent waiting


if __name__ == "__main__":
    _serve_parent()
