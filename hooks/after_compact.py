"""Compaction has run: keep its summary for crystallize."""

from hooks.before_compact import REFUSED
from loregate.sessions.events import Event, Reply
from loregate.sessions.record import masked, record
from loregate.sessions.session import Session
from vault.wiki import Wiki

_LONGEST_SUMMARY = 30_000


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    session.said = [what for what in session.said if what != REFUSED]
    if wiki.settings["hooks"]["record"]:
        # What comes before the tag is the summariser's own scratch work.
        summary = event.text.split("<summary>", 1)[-1].rsplit("</summary>", 1)[0].strip()
        session.summary = masked(summary, _LONGEST_SUMMARY)
        record(wiki, session.id, "summary", summary)
    return Reply()
