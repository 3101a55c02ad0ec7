"""The model has finished its turn: record it, and sync without making anyone wait."""

from contextlib import suppress

from loregate.sessions.events import Event, Reply
from loregate.sessions.record import record
from loregate.sessions.session import Session, is_substantial
from loregate.sync.state import is_due
from vault.locks import Busy
from vault.wiki import Wiki

_LOCK_WAIT_SECONDS = 1
_OFFER = "This session's work is not in the wiki yet. `/lore:crystallize --minimal` saves it."
_REWRITE = (
    "Before you stop, bring the notes in {root}/hot.md up to date with this session, in a few "
    "lines. Leave its generated table alone. The file is pushed, so write nothing private."
)


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    if session.table_due:
        _rebuild_table(wiki, session)
    record(wiki, session.id, "reply", event.text)
    if is_due(wiki):
        from loregate.sessions import background

        background.start(wiki, "sync", "--background")
    if event.repeated or not is_substantial(wiki, session):
        return Reply()
    settings = wiki.settings["hooks"]
    offer = settings["offer_crystallize"] and session.first_time("crystallize")
    rewrite = settings["rewrite_hot"] and session.first_time("rewrite hot.md")
    refusal = _REWRITE.format(root=wiki.root) if rewrite else ""
    return Reply(notices=[_OFFER] if offer else [], refusal=refusal)


def _rebuild_table(wiki: Wiki, session: Session) -> None:
    """Sync does this for every writer's changes, but later, and it may be switched off."""
    from loregate.gate.change import editing

    with suppress(Busy), editing(wiki, _LOCK_WAIT_SECONDS) as change:
        change.apply()
        session.table_due = False
