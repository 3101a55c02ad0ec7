"""Once a day, in the background: prune the records, and look for a newer template."""

import zlib

from loregate.sessions import background, notices
from loregate.sessions.record import prune
from loregate.sessions.usage import prune_usage
from vault.files import read_optional
from vault.wiki import Wiki

_DAY_SECONDS = 86_400
_UPDATE = "The wiki's template has an update.", "`lore upgrade` shows what would change."


def start_if_due(wiki: Wiki) -> None:
    if background.is_time_for(wiki.state / "daily.stamp", _DAY_SECONDS):
        background.start(wiki, "hook", "daily")


def run(wiki: Wiki) -> None:
    prune(wiki)
    prune_usage(wiki)
    if wiki.settings["hooks"]["update_check"]:
        _look_for_update(wiki)


def _look_for_update(wiki: Wiki) -> None:
    """The user is told once for each version that the wiki has."""
    from loregate.scaffold.release import MANIFEST_FILE
    from loregate.scaffold.upgrade import has_update

    topic = f"update {zlib.crc32(read_optional(wiki.root / MANIFEST_FILE) or b''):08x}"
    is_behind = has_update(wiki)
    if not is_behind or topic not in notices.recent(wiki):
        notices.forget(wiki, "update")
    if is_behind:
        notices.post(wiki, topic, *_UPDATE)
