"""What is to be ingested: named inputs, the inbox, session records and unfinished drafts."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from loregate.sessions.session import sessions_folder
from loregate.sources.acquire import refused, unchanged
from loregate.sources.library import Library
from loregate.sources.outcome import SourceOutcome
from loregate.sources.urls import is_url
from loregate.synthesis.ingest.subject import current_sources, summaries
from loregate.synthesis.page_access import is_draft
from vault.dates import local_minute
from vault.errors import LoreError
from vault.files import read_json, read_lines, read_optional, write_atomic, write_json
from vault.layout import INBOX_FOLDER, is_source
from vault.snapshot import working_tree
from vault.text import split_lines, text_of, well_formed, with_text
from vault.wiki import Wiki

MAX_FOLDER_FILES = 10_000
# A download that is still going, an editor's lock or backup, a file manager's own.
_JUNK_ENDS = (".crdownload", ".part", ".download", "~", "thumbs.db", "desktop.ini")
_JUNK_STARTS = (".", "~$", "__MACOSX")
# Where a browser or Word puts a saved page's scripts, styles and pictures, in several languages.
_PAGE_PARTS = re.compile(
    r"(.+)[_.-](?:files|fld|Dateien|fichiers|archivos|arquivos|ficheiros|bestanden|file|filer|pliki)"
)
URLS_FILE = "urls.txt"
_LIST_MARK = re.compile(r"(?:[-*+•]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?")
_WRAPPED = re.compile(r"""\[[^\]]*\]\(((?:[^\s()]|\([^\s()]*\))+)\)|[<"']([^\s<>"']+)[>"']""")
MAX_URLS_BYTES = 1024 * 1024
IDLE_SECONDS = 3600


def expand(wiki: Wiki, inputs: Iterable[str]) -> Iterator[str | SourceOutcome]:
    """Yield each input, with a folder replaced by its files.

    A SourceOutcome stands for something that is refused before it is opened.
    """
    for given in dict.fromkeys(inputs):
        if is_source(given) and not os.path.lexists(given) and os.path.lexists(wiki.root / given):
            given = str(wiki.root / given)  # as our own messages name it, from any folder
        folder = Path(os.path.expanduser(given))
        if not given or is_url(given) or not os.path.isdir(folder):
            yield given
        else:
            yield from walk(wiki, folder) or [_refusal(given, "it holds no document")]


def walk(wiki: Wiki, folder: Path) -> list[str | SourceOutcome]:
    """Return a folder's files in order.

    It follows no link, and does not enter the wiki from outside.
    """
    if folder.resolve() == wiki.root:
        return [_refusal(folder, "it is the wiki itself", "Name a folder of documents.")]
    found: list[str | SourceOutcome] = []
    for entry in _entries(wiki, folder):
        if len(found) == MAX_FOLDER_FILES:
            cause = f"it holds more than {MAX_FOLDER_FILES:,} files"
            return [_refusal(folder, cause, "Ingest its subfolders one at a time.")]
        found.append(entry)
    return found


def _entries(wiki: Wiki, top: Path) -> Iterator[str | SourceOutcome]:
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            names = sorted(name for name in os.listdir(folder) if not _is_junk(name))
        except OSError as error:
            yield _refusal(folder, f"it cannot be read ({error.strerror})")
            continue
        inner = []
        for path in (folder / name for name in names):
            if os.path.islink(path):
                yield _refusal(path, "it is a symbolic link", "Name it by itself to ingest it.")
            elif os.path.isdir(path):
                if path.resolve() != wiki.root and not _is_part_of_a_page(wiki, path):
                    inner.append(path)
            elif not _is_extracted_text(wiki, path):
                yield str(path)
        folders += reversed(inner)


def _is_junk(name: str) -> bool:
    if name.endswith(".icloud"):  # it stands for a file, and its refusal says how to get that
        return False
    return name.startswith(_JUNK_STARTS) or name.lower().endswith(_JUNK_ENDS)


def _is_part_of_a_page(wiki: Wiki, folder: Path) -> bool:
    """Return whether a folder only holds what a saved web page needs to be shown."""
    page = _PAGE_PARTS.fullmatch(folder.name)
    if not page:
        return False
    if any(os.path.isfile(folder.with_name(page[1] + end)) for end in (".html", ".htm")):
        return True
    # An ingested page has left the inbox, and its folder has stayed.
    is_in_inbox = folder.resolve().is_relative_to(wiki.root / INBOX_FOLDER)
    return is_in_inbox and any(any(folder.glob(kind)) for kind in ("*.css", "*.js"))


def _is_extracted_text(wiki: Wiki, path: Path) -> bool:
    """Return whether `path` is the text that we keep beside a source's original."""
    beside_original = path.suffix == ".md" and path.with_suffix("").is_file()
    return beside_original and path.resolve().is_relative_to(wiki.root / "sources")


def _refusal(given: object, cause: str, hint: str = "") -> SourceOutcome:
    return refused(well_formed(str(given)), LoreError(cause, hint))


def waiting(wiki: Wiki) -> list[str | SourceOutcome]:
    """Return the files in the inbox, and then the URLs that its urls.txt lists."""
    folder = wiki.root / INBOX_FOLDER
    found = walk(wiki, folder) if folder.is_dir() else []
    lists = [Path(each) for each in found if isinstance(each, str) and _is_list(wiki, Path(each))]
    files = [each for each in found if not (isinstance(each, str) and Path(each) in lists)]
    return [*files, *dict.fromkeys(url for file in lists for url in _urls(file))]


def clear(wiki: Wiki, given: str, result: SourceOutcome) -> SourceOutcome:
    """Take an ingested file or URL out of the inbox.

    A file goes only if sources/ holds the same bytes on this machine, at this moment.
    """
    if not result.path:
        return result
    try:
        if is_url(given):
            _remove_url(wiki, given)
        elif read_optional(Path(given)) in (None, read_optional(wiki.root / result.path)):
            Path(given).unlink(missing_ok=True)
        else:
            why = f"{result.path} here is not a copy of it"
            return result.noting(f"It stays in the inbox, as {why}")
    except OSError as error:
        return result.noting(f"It could not be cleared from the inbox: {error.strerror}")
    return result


def _is_list(wiki: Wiki, file: Path) -> bool:
    return file.parent == wiki.root / INBOX_FOLDER and file.name.lower() == URLS_FILE


def _urls(file: Path) -> list[str | SourceOutcome]:
    """Return the URLs of a list, and a refusal for each line that is none."""
    if os.path.isfile(file) and os.path.getsize(file) > MAX_URLS_BYTES:
        cause = f"it is larger than {MAX_URLS_BYTES >> 20} MiB"
        return [_refusal(INBOX_FOLDER + file.name, cause, "List fewer URLs at a time.")]
    lines = split_lines(text_of(read_optional(file)))
    error = LoreError("this line is not a URL", "Write one URL a line, or start it with `#`.")
    return [
        url if is_url(url) else refused(f"{INBOX_FOLDER}{file.name}:{number}", error)
        for number, line in enumerate(lines, 1)
        if (url := _url(line))
    ]


def _url(line: str) -> str:
    """Return the URL on a line, bare or in Markdown.

    What follows the URL, such as a comment or `; key=value`, is not read.
    """
    line = line.strip()
    item = line[mark.end() :] if (mark := _LIST_MARK.match(line)) else line
    if wrapped := _WRAPPED.match(item):
        return wrapped[1] or wrapped[2]
    words = item.split()
    return words[0].rstrip(";") if words and not words[0].startswith("#") else ""


def _remove_url(wiki: Wiki, url: str) -> None:
    """Delete a URL's lines from urls.txt.

    The list is read again, since lines may have been added while we worked.
    """
    with wiki.lock():
        for file in (it for it in (wiki.root / INBOX_FOLDER).iterdir() if _is_list(wiki, it)):
            data = file.read_bytes()
            lines = split_lines(text_of(data, keep_invalid=True))
            kept = [line for line in lines if _url(line) != url]
            write_atomic(file, with_text(data, "".join(kept)))


def export_sessions(wiki: Wiki, *, dry_run: bool = False) -> int:
    """Write each idle session's record into the inbox if lore.toml asks, and return how many.

    Of a session that was resumed, only the new part is written.
    """
    if not wiki.settings["inbox"]["sessions"]:
        return 0
    ledger = wiki.state / "ingested-sessions.json"
    with wiki.lock():
        files = sorted(sessions_folder(wiki).glob("*.jsonl"))
        known = read_json(ledger, {})
        done = {file.stem: known.get(file.stem, 0) for file in files}
        count = 0
        for file in (it for it in files if it.stat().st_mtime < time.time() - IDLE_SECONDS):
            entries = [it for it in read_lines(file) if {"time", "kind", "text"} <= it.keys()]
            fresh = entries[done[file.stem] :]
            if any(entry["kind"] == "prompt" for entry in fresh):
                count += 1
                if not dry_run:
                    _export(wiki, file, fresh)
                    done[file.stem] = len(entries)
                    write_json(ledger, done)
    return count


def _export(wiki: Wiki, file: Path, entries: list[dict[str, Any]]) -> None:
    start = time.localtime(entries[0]["time"])
    blocks = [f"# Session of {local_minute(entries[0]['time'])}"]
    blocks += [f"## {str(entry['kind']).capitalize()}\n\n{entry['text']}" for entry in entries]
    name = f"session-{time.strftime('%Y-%m-%d-%H%M%S', start)}-{file.stem[:8]}.md"
    text = "\n\n".join(blocks) + "\n"
    write_atomic(wiki.root / INBOX_FOLDER / name, text.encode(errors="replace"))


def unfinished(wiki: Wiki) -> tuple[list[SourceOutcome], list[str]]:
    """Return the sources whose summary is still a draft: those to finish, and those given up.

    A model has failed at the latter on this machine, and a daily run would pay for them every day.
    """
    now = working_tree(wiki)
    drafted = {source for source, summary in summaries(now) if is_draft(now, summary)}
    sources = [source for source in current_sources(now) if source in drafted]
    about = Library(now).extracted
    tried = _tried(wiki)
    to_finish = [unchanged(path, path, about[path]) for path in sources if path not in tried]
    return to_finish, [path for path in sources if path in tried]


def give_up(wiki: Wiki, source: str) -> None:
    """Leave a draft until its source is named again."""
    with wiki.lock():
        write_json(wiki.state / "ingest-tried.json", sorted({*_tried(wiki), source}))


def _tried(wiki: Wiki) -> set[str]:
    return set(read_json(wiki.state / "ingest-tried.json", []))
