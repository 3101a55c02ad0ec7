"""A watched file changed. A note of it goes out with the next prompt."""

from contextlib import suppress

from loregate.sessions.events import Event, Reply, Section
from loregate.sessions.session import Session
from vault.layout import is_log, is_markdown
from vault.wiki import Wiki

_MOST_PAGES = 20
_SAVE_SECONDS = 10


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    if wiki.settings["hooks"]["watch"]:
        paths = filter(None, (event.in_wiki(wiki.root, path) for path in event.paths))
        pages = [path for path in paths if is_markdown(path) and not is_log(path)]
        session.changed = list(dict.fromkeys([*session.changed, *pages]))[-_MOST_PAGES:]
    return Reply()


def changes(wiki: Wiki, session: Session) -> list[Section]:
    """Decided only now, because the news of a write can arrive before the write's own hook."""
    from loregate.sessions.context import version, visible_body

    lines, paths, session.changed = [], session.changed, []
    for path in paths:
        known, now = session.versions.get(path), version(wiki, path)
        if known == now or _is_own_save(wiki, session, path):
            continue
        session.seen = [key for key in session.seen if key != path]
        if visible_body(wiki, path):
            lines.append(f"- {path} changed")
            session.versions[path] = now
        elif not (wiki.root / path).exists() and session.versions.pop(path, 0):
            lines.append(f"- {path} was removed")
    advice = Section("Wiki pages changed on disk. Read one again before you rely on it.")
    return [advice, Section("\n".join(lines), "changed pages")] if lines else []


def _is_own_save(wiki: Wiki, session: Session, path: str) -> bool:
    with suppress(OSError):
        return 0 <= session.saved - (wiki.root / path).stat().st_mtime < _SAVE_SECONDS
    return False
