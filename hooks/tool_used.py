"""A tool has run: check what it wrote in the wiki, or suggest keeping what it read on the web."""

from loregate.sessions import record, reminders
from loregate.sessions.events import Event, Reply, Section
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    context: list[Section] = []
    if event.cause in ("fetch", "search"):
        context += reminders.suggest_ingest(wiki, session, event.text)
    elif event.cause == "write":
        for file in event.paths:
            record.add_entry(wiki, session.id, "edit", file)
            path = event.in_wiki(wiki.root, file)
            if path is None:
                session.edits += 1
                continue
            from loregate.sessions import writes  # late: it loads the gate, which most edits spare

            writes.note_write(wiki, session, path)
            context += writes.check_write(wiki, path)
    return Reply(context)
