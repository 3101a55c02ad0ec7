"""A prompt: give the model what the wiki knows about it, and otherwise keep quiet."""

from loregate.sessions import knowledge, offers, record, reminders
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    if event.cause == "notification" or reminders.is_own_request(wiki, event.text):
        return Reply()  # the user did not type it
    if event.subagent:  # its task, which the user did not type
        return Reply(knowledge.recalled_passages(wiki, session, event.text))
    reminder = reminders.remind_to_save(wiki, session)  # of the work before this prompt
    session.note_prompt(event)
    record.add_entry(wiki, session.id, "prompt", event.text)
    context = reminders.ask_for_resume_summary(session)
    context += offers.offer_rule(wiki, session, event.text)
    context += reminder
    if session.has_news(event):
        # Imported late: they load the page parser, and most prompts bring no news.
        from loregate.sessions import projects, watch

        context += projects.state_after_move(wiki, session, event.folder)
        context += watch.changed_pages(wiki, session)
    context += knowledge.recalled_passages(wiki, session, event.text)
    context += session.take_waiting_context()
    return Reply(context)
