"""Extract a document's text in a child process, so that it cannot hang or exhaust this one."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from loregate.sources.document import OUT_OF_MEMORY, UNSUPPORTED, Document, Job, Refusal, is_unicode
from loregate.sources.formats import FORMATS, Format, format_named, is_archive
from loregate.sources.text import Sheet
from vault.environment import python_command

_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


def extract(job: Job) -> Document:
    """Extract in this process, with no limit. Use `limited.extract_limited` on a user's file."""
    _refuse_ole(job.data)
    found = _recognise(job)
    if found is None:
        raise Refusal(UNSUPPORTED, "If it is an archive of documents, unpack it first.")
    document: Document = import_module(f"loregate.sources.formats.{found.name}").extract(job)
    if not any(char.isalnum() for sheet in document.sheets for char in sheet.body):
        raise Refusal("it has no usable text")
    return document._replace(format=found.name)


def needs_libraries(job: Job) -> bool:
    """A note in Unicode is read without them, so a first ingest need not wait for an install."""
    found = None if is_archive(job.data) else _recognise(job)
    return found is None or bool(found.library) or not is_unicode(job.data)


def _recognise(job: Job) -> Format | None:
    """Containers come first, since one may hold a document of another format."""
    members = _members(job.data) if is_archive(job.data) else []
    for known in FORMATS:
        if known.member and any(re.fullmatch(known.member, name) for name in members):
            return known
    fitting = (known for known in FORMATS if known.matches and known.matches(job.data, job.name))
    return next(fitting, None)


def _members(data: bytes) -> list[str]:
    from loregate.sources.archive import unpack  # start-up is most of a short PDF's time

    return list(unpack(data))


def _refuse_ole(data: bytes) -> None:
    if not data.startswith(_OLE):
        return
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise Refusal("it is password-protected", "Save a copy without the password.")
    raise Refusal("it is in an old binary Office format", "Save it as DOCX, PPTX or PDF.")


def extractor_of(format_name: str) -> str:
    """The library that reads a format, and its version."""
    from importlib.metadata import version

    library = format_named(format_name).library
    return f"{library} {version(library)}" if library else "verbatim"


def extract_limited(job: Job) -> Document:
    """Raises Refusal, whatever went wrong with the document."""
    request = {"name": job.name, "settings": dict(job.settings), "charset": job.charset}
    command = python_command("loregate.sources.extract", json.dumps(request))
    with tempfile.TemporaryFile() as given:
        given.write(job.data)
        given.seek(0)
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, stdin=given, **pipes) as child:
            try:
                document = _listen(child.stdout or (), job)
            except BaseException:
                child.kill()
                raise
    if document is None:
        raise _cause_of_death(child.returncode, job)
    return document


def _listen(lines: Iterable[bytes], job: Job) -> Document | None:
    for line in lines:
        if not line.endswith(b"\n"):  # cut short by a limit
            break
        kind, value = json.loads(line)
        if kind == "refusal":
            raise Refusal(*value)
        if kind == "document":
            return Document([Sheet(*sheet) for sheet in value[0]], *value[1:])
        job.progress(*value)
    return None


def _cause_of_death(status: int, job: Job) -> Refusal:
    if status == -signal.SIGALRM:
        seconds = job.settings["extract_seconds"]
        return Refusal(f"reading it took over {seconds} s", _raise("extract_seconds"))
    memory = f"{job.settings['extract_memory_mb']} MB of memory"
    if status == OUT_OF_MEMORY:
        return Refusal(f"reading it took over {memory}", _raise("extract_memory_mb"))
    cause = f"its reader stopped (status {status}): it is damaged, or needs over {memory}"
    return Refusal(cause, _raise("extract_memory_mb"))


def _raise(setting: str) -> str:
    return f"If you trust the file, raise `{setting}` under [ingest] in lore.toml."


def main() -> None:
    request = json.loads(sys.argv[1])
    _limit(request["settings"]["extract_seconds"], request["settings"]["extract_memory_mb"] * 2**20)
    sys.setrecursionlimit(20_000)  # old web pages nest deeply by never closing a tag
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints must not reach the parent as an answer

    def send(kind: str, value: object) -> None:
        print(json.dumps([kind, value]), file=channel, flush=True)

    try:
        job = Job(sys.stdin.buffer.read(), **request, progress=lambda *at: send("progress", at))
        send("document", extract(job))
    except Refusal as refusal:
        send("refusal", [refusal.message, refusal.hint])
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    except ImportError as error:
        send("refusal", [f"its reader could not be loaded ({error})", "Run `lore doctor`."])
    except Exception as error:  # each library has its own ways to choke on a damaged file
        cause = f"it is damaged ({type(error).__name__}: {str(error)[:200]})"
        send("refusal", [cause, "Open it in its own program and save a fresh copy."])
    os._exit(0)


def _limit(seconds: int, memory: int) -> None:
    """The kernel ends the process at the alarm, even inside a C library or with no parent left."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    signal.alarm(seconds)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "darwin":  # which does not enforce a limit on memory
        threading.Thread(target=_watch_memory, args=(memory,), daemon=True).start()
    else:
        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        memory = memory if ceiling == resource.RLIM_INFINITY else min(memory, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (memory, ceiling))


def _watch_memory(limit: int) -> None:
    while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss <= limit:
        time.sleep(0.02)
    os._exit(OUT_OF_MEMORY)


if __name__ == "__main__":
    main()
