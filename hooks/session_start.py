"""A session starts, or starts over: bring the machine up to date, and say where things stand."""

from hooks import projection
from loregate.sessions import (
    background,
    offers,
    projects,
    record,
    reminders,
    rules,
    running,
    unsaved,
    watch,
)
from loregate.sessions.catalogue import catalogue
from loregate.sessions.events import Event, Reply, Section
from loregate.sessions.notices import noting_failure
from loregate.sessions.session import Session, folder_for_path
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    session.note_start(event)
    session.process = running.agent_process()
    if event.cause == "compact":
        reply = Reply(projects.hot_state(wiki, session, event.folder))
    else:
        reply = _begin(wiki, session, event)
    first = offers.standing_request(wiki)
    with noting_failure(wiki, "rules"):
        first += rules.missing_rules(wiki, session, event)
    reply = reply._replace(context=[*first, *reply.context])
    return reply._replace(watch=watch.watched_paths(wiki, session), commands=folder_for_path(wiki))


def _begin(wiki: Wiki, session: Session, event: Event) -> Reply:
    """Do each part of a fresh start. A failure in one must not cost the session the others."""
    notices: list[str] = []
    context: list[Section] = []
    with noting_failure(wiki, "pull"):
        if wiki.settings["hooks"]["pull"] and event.cause != "clear":
            from loregate.sync.run import pull  # late: slow to load, and it may be switched off

            pull(wiki)
    with noting_failure(wiki, "checkpoint"):
        context += record.recover_checkpoint(wiki, session, event)
    with noting_failure(wiki, "hot state"):
        context += projects.hot_state(wiki, session, event.folder)
    with noting_failure(wiki, "unsaved sessions"):
        context = unsaved.earlier_work(wiki, session) + context
    if context:
        reminders.schedule_resume_summary(wiki, session)
    with noting_failure(wiki, "projection"):
        notices += projection.project(wiki, event.folder)
    with noting_failure(wiki, "catalogue"):
        context += catalogue(wiki, session, context)
    with noting_failure(wiki, "offer"):
        context = projects.offer_project(wiki, session) + context
    with noting_failure(wiki, "daily"):
        background.start_daily(wiki)
    return Reply(context, notices)
