"""Give a new context the project's rules, where no memory file does."""

from pathlib import Path

from loregate.rules import claude
from loregate.rules.injection import MAX_INJECTED, line_for, rules_to_inject
from loregate.rules.rulebook import read_rulebook
from loregate.sessions.events import Event, Section
from loregate.sessions.session import Session
from vault.git import GitError
from vault.wiki import Wiki

_HEADING = "The user's rules for this project. Follow them."


def missing_rules(wiki: Wiki, session: Session, event: Event) -> list[Section]:
    """Return the committed rules that the session's agent will not read in its memory."""
    if not wiki.settings["hooks"]["rules"]:
        return []
    try:
        book = read_rulebook(wiki, "head")
    except GitError:  # projection reports it
        return []
    memory = None
    if event.agent == "claude":
        folder = claude.launch_folder() or Path(session.origin or event.folder)
        memory = claude.memory_file(claude.config_dir(), folder)
    lines = [line_for(rule) for rule in rules_to_inject(book, session.project, memory)]
    return [Section("\n".join([_HEADING, *lines]), limit=2 * MAX_INJECTED)] if lines else []
