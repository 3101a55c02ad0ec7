"""A tool has run: check what it wrote in the wiki, and recall what bears on its file or error."""

from loregate.sessions import record, reminders, tool_recall
from loregate.sessions.events import Event, Reply, Section
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    context: list[Section] = []
    if event.cause == "write":
        context += _after_write(wiki, session, event)
    elif event.cause == "skill":
        session.note_skill(event.text)
    elif event.cause == "command":
        context += tool_recall.pages_for_error(wiki, session, event)
    elif event.cause in ("fetch", "search") and not session.is_in_subagent(event):
        # A subagent cannot offer the user anything, and would use up the one suggestion.
        context += reminders.suggest_ingest(wiki, session, event.text)
    context += tool_recall.pages_for_files(wiki, session, event)
    context += session.take_waiting_context()
    return Reply(context)


def _after_write(wiki: Wiki, session: Session, event: Event) -> list[Section]:
    """Record each written file, and return what is wrong with those that lie in the wiki."""
    findings = []
    for file in event.paths:
        record.add_entry(wiki, session.id, "edit", file)
        path = event.in_wiki(wiki.root, file)
        if path is None:
            session.edits += 1
            continue
        from loregate.sessions import writes  # late: it loads the gate, which most edits spare

        writes.note_write(wiki, session, path)
        findings += writes.check_write(wiki, path)
    return findings
