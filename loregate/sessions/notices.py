"""What a hook could not say when it happened. Each notice waits, and is shown once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from vault.failures import explain
from vault.files import read_json, write_json
from vault.locks import locked
from vault.wiki import Wiki

FAILURE = "failure: "
_FILE = "notices.json"
_KEEP_SECONDS = 7 * 86_400
_LONGEST = 500


class Notice(NamedTuple):
    message: str
    hint: str
    time: float  # of the last occurrence
    shown: bool = False


def recent(wiki: Wiki) -> dict[str, Notice]:
    """By topic."""
    with suppress(AttributeError, TypeError):
        stored = {topic: Notice(*row) for topic, row in read_json(wiki.state / _FILE, {}).items()}
        return {key: one for key, one in stored.items() if time.time() - one.time < _KEEP_SECONDS}
    return {}


def post(wiki: Wiki, topic: str, message: str, hint: str = "") -> None:
    """A topic has one notice. If it says what it said before, it is not shown again."""
    from loregate.sessions.record import masked

    notice = Notice(masked(message, _LONGEST), masked(hint, _LONGEST), time.time())
    with _editing(wiki) as notices:
        same = topic in notices and notices[topic].message == notice.message
        notices[topic] = notice._replace(shown=same and notices[topic].shown)


def take_unshown(wiki: Wiki) -> list[str]:
    if all(notice.shown for notice in recent(wiki).values()):
        return []
    with _editing(wiki) as notices:
        unshown = [notice for notice in notices.values() if not notice.shown]
        notices.update({topic: notice._replace(shown=True) for topic, notice in notices.items()})
    return [f"{notice.message} {notice.hint}".strip() for notice in unshown]


def forget(wiki: Wiki, prefix: str) -> None:
    with _editing(wiki) as notices:
        for topic in [topic for topic in notices if topic.startswith(prefix)]:
            del notices[topic]


def note_failure(wiki: Wiki, what: str, error: Exception) -> None:
    """Never raises: if even this cannot be written, the session still goes on."""
    with suppress(Exception):
        failure = explain(error, bug_log=wiki.state / "hook-bug.log")
        cause = failure.message
        # One cause, such as a fault in lore.toml, fails every hook. It is told of once.
        earlier = (topic for topic, one in recent(wiki).items() if one.message.endswith(cause))
        what = next(earlier, what).removeprefix(FAILURE)
        post(wiki, FAILURE + what, f"A hook failed ({what}). {cause}", failure.hint)


@contextmanager
def noting_failure(wiki: Wiki, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        note_failure(wiki, what, error)


@contextmanager
def _editing(wiki: Wiki) -> Iterator[dict[str, Notice]]:
    with locked(wiki.state / "notices.lock", 1):
        yield (notices := recent(wiki))
        write_json(wiki.state / _FILE, notices, durable=False)
