"""A subagent starts with an empty context: give it the rules and the state of the project."""

from loregate.sessions import projects, rules
from loregate.sessions.events import Event, Reply
from loregate.sessions.session import Session
from vault.wiki import Wiki


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    context = rules.missing_rules(wiki, session, event)
    return Reply(context + projects.state_for_subagent(wiki, session, event.folder))
