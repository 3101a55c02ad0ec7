"""The model has finished its turn: record it, and sync without making anyone wait."""

from loregate.sessions import background, record, reminders
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from loregate.sync.state import is_due
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    if session.table_due:
        from loregate.sessions import writes  # late: it loads the gate, which most turns spare

        writes.rebuild_hot_table(wiki, session)
    record.add_entry(wiki, session.id, "reply", event.text)
    if is_due(wiki):
        background.start(wiki, "sync", "--background")
    if event.repeated:
        return Reply()
    return Reply(
        notices=reminders.offer_crystallize(wiki, session),
        refusal=reminders.ask_to_rewrite_hot(wiki, session),
    )
