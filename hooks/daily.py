"""Once a day, in the background: prune the records, and look for a newer template."""

from loregate.scaffold import upgrade
from loregate.sessions import notices, record, usage
from vault.layout import MANIFEST_FILE
from vault.wiki import Wiki


def run(wiki: Wiki) -> None:
    record.prune_sessions(wiki)
    usage.prune_usage(wiki)
    if wiki.settings["hooks"]["update_check"]:
        notices.note_update(wiki, wiki.root / MANIFEST_FILE, is_behind=upgrade.has_update(wiki))
