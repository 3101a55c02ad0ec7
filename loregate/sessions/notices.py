"""What a hook could not say when it happened. Each notice waits, and is shown once."""

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from loregate.sessions.record import masked
from vault.failures import explain
from vault.files import read_json, read_optional, write_json
from vault.locks import locked
from vault.wiki import Wiki

FAILURE = "failure: "
_FILE = "notices.json"
_KEEP_SECONDS = 7 * 86_400
_LONGEST = 500


class SessionNotice(NamedTuple):
    """Something to tell the user, as it is stored."""

    message: str
    hint: str
    time: float  # of the last occurrence
    shown: bool = False


def recent(wiki: Wiki) -> dict[str, SessionNotice]:
    """Return the notices of the last week, by topic."""
    with suppress(AttributeError, TypeError):
        stored = {
            topic: SessionNotice(*row) for topic, row in read_json(wiki.state / _FILE, {}).items()
        }
        return {key: one for key, one in stored.items() if time.time() - one.time < _KEEP_SECONDS}
    return {}


def failures(wiki: Wiki) -> list[SessionNotice]:
    """Return the notices of the hooks and jobs that have failed in the last week."""
    return [notice for topic, notice in recent(wiki).items() if topic.startswith(FAILURE)]


def post(wiki: Wiki, topic: str, message: str, hint: str = "") -> None:
    """Store a topic's one notice. If it says what it said before, it is not shown again."""
    notice = SessionNotice(masked(message, _LONGEST), masked(hint, _LONGEST), time.time())
    with _editing(wiki) as notices:
        same = topic in notices and notices[topic].message == notice.message
        notices[topic] = notice._replace(shown=same and notices[topic].shown)


def take_unshown(wiki: Wiki) -> list[str]:
    """Return a line for each notice that is still to be shown, and mark it as shown."""
    if all(notice.shown for notice in recent(wiki).values()):
        return []
    with _editing(wiki) as notices:
        unshown = [notice for notice in notices.values() if not notice.shown]
        notices.update({topic: notice._replace(shown=True) for topic, notice in notices.items()})
    return [f"{notice.message} {notice.hint}".strip() for notice in unshown]


def forget(wiki: Wiki, prefix: str) -> None:
    """Delete the notices whose topic starts with `prefix`."""
    with _editing(wiki) as notices:
        for topic in [topic for topic in notices if topic.startswith(prefix)]:
            del notices[topic]


def note_update(wiki: Wiki, manifest: Path, *, is_behind: bool) -> None:
    """Tell the user of a newer template, once for each version of the wiki's own `manifest`."""
    topic = f"update {zlib.crc32(read_optional(manifest) or b''):08x}"
    if not is_behind or topic not in recent(wiki):
        forget(wiki, "update")
    if is_behind:
        hint = "`lore upgrade` shows what would change."
        post(wiki, topic, "The wiki's template has an update.", hint)


def note_failure(wiki: Wiki, what: str, error: Exception) -> None:
    """Post a notice that a hook failed. It never raises, so the session goes on."""
    with suppress(Exception):
        failure = explain(error, bug_log=wiki.state / "hook-bug.log")
        cause = failure.message
        # One cause, such as a fault in lore.toml, fails every hook. It is told of once.
        earlier = (topic for topic, one in recent(wiki).items() if one.message.endswith(cause))
        what = next(earlier, what).removeprefix(FAILURE)
        post(wiki, FAILURE + what, f"A hook failed ({what}). {cause}", failure.hint)


@contextmanager
def noting_failure(wiki: Wiki, what: str) -> Iterator[None]:
    """Turn an exception in the block into a notice."""
    try:
        yield
    except Exception as error:
        note_failure(wiki, what, error)


@contextmanager
def _editing(wiki: Wiki) -> Iterator[dict[str, SessionNotice]]:
    """Lock and yield the notices, and store them afterwards."""
    with locked(wiki.state / "notices.lock", 1):
        notices = recent(wiki)
        yield notices
        write_json(wiki.state / _FILE, notices, durable=False)
