"""Compaction is about to run: save a checkpoint, and stop a manual one once if work is at risk."""

from loregate.sessions import record, reminders
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    record.save_checkpoint(wiki, session)
    return Reply(refusal=reminders.guard_compaction(wiki, session, event))
