"""Compaction has run: keep its summary for crystallize."""

from loregate.sessions import record, reminders
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    reminders.rearm_compaction_guard(session)
    record.keep_summary(wiki, session, event.text)
    return Reply()
