"""The model has finished its turn: record it, and sync without making anyone wait."""

from loregate.rules.postponed import take_postponed_projection
from loregate.sessions import background, notices, record, reminders
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from loregate.sync.state import is_due
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    record.add_entry(wiki, session.id, "reply", event.text)
    finish_turn(wiki, session)
    if event.repeated:
        return Reply()
    return Reply(
        notices=reminders.offer_crystallize(wiki, session),
        refusal=reminders.ask_to_rewrite_hot(wiki, session),
    )


def finish_turn(wiki: Wiki, session: Session) -> None:
    """Bring up to date what the turn's writes have changed, and start the sync."""
    if session.table_due:
        from loregate.sessions import writes  # late: it loads the gate, which most turns spare

        writes.rebuild_hot_table(wiki, session)
    if take_postponed_projection(wiki):
        from hooks import projection  # late: it loads every step of an install

        for line in projection.project(wiki, session.origin):
            notices.post(wiki, f"projection {line}", line)
    if is_due(wiki):
        background.start(wiki, "sync", "--background")
