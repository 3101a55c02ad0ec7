"""Which version of a page the model knows, and telling it when the page changes on disk."""

import os
import zlib

from loregate.sessions.events import Event, Section
from loregate.sessions.session import Session
from vault.files import read_optional
from vault.layout import HOT_FILE, is_log, is_markdown
from vault.pages.body import body_of
from vault.pages.parser import MAX_PAGE_BYTES
from vault.regions import find_regions
from vault.text import text_as_saved
from vault.visibility import Visibility
from vault.wiki import Wiki

_MOST_PAGES = 20
_SAVE_SECONDS = 10


def watched_paths(wiki: Wiki, session: Session) -> list[str]:
    """Return what the client should watch: hot.md and the session's project.

    Not every page, because the client starts one process for each file that a pull changes.
    """
    if not wiki.settings["hooks"]["watch"]:
        return []
    paths = [HOT_FILE, f"projects/{session.project}"] if session.project else [HOT_FILE]
    return [str(wiki.root / path) for path in paths]


def note_changes(wiki: Wiki, session: Session, event: Event) -> None:
    """Remember the pages that an event says have changed, for `changed_pages`."""
    if wiki.settings["hooks"]["watch"]:
        paths = filter(None, (event.in_wiki(wiki.root, path) for path in event.paths))
        pages = [path for path in paths if is_markdown(path) and not is_log(path)]
        session.changed = list(dict.fromkeys([*session.changed, *pages]))[-_MOST_PAGES:]


def changed_pages(wiki: Wiki, session: Session) -> list[Section]:
    """Return a note of the pages that someone else has changed since the last prompt.

    That is decided only now, because the news of a write can arrive before the write's own hook.
    """
    paths = session.changed
    session.changed = []
    lines = []
    for path in paths:
        now = page_version(wiki, path)
        if session.versions.get(path) == now or _is_own_save(wiki, session, path):
            continue
        session.forget_seen(path)
        if visible_body(wiki, path):
            lines.append(f"- {path} changed")
            session.versions[path] = now
        elif not (wiki.root / path).exists() and session.versions.pop(path, 0):
            lines.append(f"- {path} was removed")
    advice = Section("Wiki pages changed on disk. Read one again before you rely on it.")
    return [advice, Section("\n".join(lines), "changed pages")] if lines else []


def visible_body(wiki: Wiki, path: str) -> str:
    """Return a page without front matter and markers. Empty if it is absent or not to be shown."""
    page = Visibility(wiki).page(path)
    if page is None:
        return ""
    lines = body_of(page.data[:MAX_PAGE_BYTES]).split("\n")
    return "\n".join(line for line in lines if not _is_comment(line.strip())).strip()


def page_version(wiki: Wiki, path: str) -> int:
    """Return a checksum of a page that ignores its generated regions."""
    content = text_as_saved(_read(wiki, path))
    for region in reversed(find_regions(content)):
        content = content[: region.start] + content[region.end :]
    return zlib.crc32(content.encode())


def _read(wiki: Wiki, path: str) -> bytes:
    file = wiki.root / path
    return (read_optional(file) or b"")[:MAX_PAGE_BYTES] if os.path.isfile(file) else b""


def _is_comment(line: str) -> bool:
    return line.startswith("<!--") and line.find("-->") == len(line) - 3


def _is_own_save(wiki: Wiki, session: Session, path: str) -> bool:
    """Return whether this session's crystallize has just written the page."""
    try:
        return 0 <= session.saved - (wiki.root / path).stat().st_mtime < _SAVE_SECONDS
    except OSError:
        return False
