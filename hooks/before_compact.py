"""Compaction is about to run: save a checkpoint, and stop a manual one once if work is at risk."""

from loregate.sessions.events import Event, Reply
from loregate.sessions.projects import follow
from loregate.sessions.record import save_checkpoint
from loregate.sessions.session import Session, is_unsaved
from vault.wiki import Wiki

REFUSED = "compact"
_MOST_FILES = 5


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    if wiki.settings["hooks"]["checkpoint"]:
        save_checkpoint(wiki, session)
    # Refusing an automatic compaction would leave the session stuck at its context limit.
    if event.cause != "manual" or REFUSED in session.said:
        return Reply()
    if not wiki.settings["hooks"]["guard_compact"]:
        return Reply()
    follow(wiki, session, event.folder)  # the project may be younger than the session
    if not (steps := _next_steps(wiki, session)):
        return Reply()
    session.said.append(REFUSED)
    return Reply(refusal=" ".join([*steps, "Or repeat /compact to go on as it is."]))


def _next_steps(wiki: Wiki, session: Session) -> list[str]:
    steps = []
    if faulty := _left_with_errors(wiki, session):
        files = ", ".join(faulty[:_MOST_FILES])
        steps.append(f"This session left errors in {files}. Run /lore:lint to fix them.")
    if is_unsaved(wiki, session):
        steps.append(f"The work on `{session.project}` is not in the wiki. Run /lore:crystallize.")
    return steps


def _left_with_errors(wiki: Wiki, session: Session) -> list[str]:
    """Only what this session brought in: another's errors, or old ones, are not its debt."""
    if not session.written:
        return []
    from loregate.gate.check import errors
    from loregate.sessions.writes import findings_of

    return sorted({finding.path for finding in errors(findings_of(wiki, session.written))})
