"""Save a session: its pages, handoff and log, all in one commit or none of it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from loregate.gate.change import Change, Outcome, editing
from loregate.gate.git_state import Unsettled, require_settled
from loregate.sessions import handoff
from loregate.sessions.page_edits import (
    create_page,
    own_text,
    short_id,
    update_page,
    write_handoff,
    write_session_log,
)
from loregate.sessions.payload import (
    CrystallizeCall,
    Payload,
    check_complete,
    keep_for_later,
    kept_calls,
    validated,
)
from loregate.sessions.resume import choose_project
from loregate.sessions.session import current_session_id, mark_saved
from loregate.sessions.unsaved import fold_in
from loregate.upkeep.new import split_body
from vault.errors import LoreError
from vault.text import one_line
from vault.wiki import Wiki


class Crystallized(NamedTuple):
    """What `crystallize` wrote."""

    project: str | None
    session_log: str
    kept_both: list[str]  # handoff files that also hold what another session wrote meanwhile
    outcome: Outcome
    folded: Sequence[str] = ()  # the ids of the unsaved sessions that count as saved with it


def crystallize(
    wiki: Wiki,
    payload: Payload,
    folder: Path | None = None,
    *,
    minimal: bool = False,
    check: bool = False,
) -> Crystallized:
    """Write a payload. `folder` is where the session works. With `check`, nothing is written.

    While git cannot take a write, the payload is kept for the next sync, and the error says so.
    """
    payload = validated(payload)
    # With no id, the payload itself is one, so that a retry finds the same session log.
    session = payload.get("session") or current_session_id()
    session = session or short_id(json.dumps(payload, sort_keys=True))
    call = CrystallizeCall(payload, session, str(folder or ""), minimal)
    if check:
        return _write(wiki, call, check=True)
    try:
        require_settled(wiki)
        save_kept(wiki, instead=call)  # first, so that the newest handoff is the one that stays
        done = _write(wiki, call)
    except Unsettled as error:
        file = keep_for_later(wiki, call)
        safe = f"The summary is not in the wiki yet. It is kept in {file},"
        hint = f"{error.hint}\n{safe}\nand the next `lore sync` on a branch writes it."
        raise Unsettled(error.message, hint) from None
    mark_saved(wiki, current_session_id() or session)
    return done._replace(folded=fold_in(wiki, current_session_id() or session, done.project or ""))


def save_kept(
    wiki: Wiki, instead: CrystallizeCall | None = None
) -> tuple[list[str], list[LoreError]]:
    """Write the payloads that had to wait. Returns the paths, and an error for each that stays.

    The caller is about to carry out `instead`, so an earlier copy of that is only dropped.
    """
    paths: list[str] = []
    failures = []
    with wiki.lock():
        for file, call in kept_calls(wiki):
            try:
                if call != instead:
                    paths += _write(wiki, call).outcome.written
                file.unlink()
            except LoreError as error:
                message = f"A session's summary could not be written. {error.message}"
                remedy = f"Mend the payload in {file} and run `lore sync`, or delete that file."
                failures.append(LoreError(message, f"{error.hint}\n{remedy}".strip()))
    return paths, failures


def _write(wiki: Wiki, call: CrystallizeCall, *, check: bool = False) -> Crystallized:
    """Write and commit one call's payload."""
    payload = validated(call.payload)
    session = call.session
    folder = Path(call.folder) if call.folder else None
    slug = choose_project(wiki, payload.get("project"), folder, session)
    check_complete(payload, slug, minimal=call.minimal)
    with editing(wiki) as change:
        log, kept_both = _prepare(change, payload, slug, session)
        if not check:
            _remember_own(wiki, payload, slug, session)
        subject = f"Crystallize{f' {slug}' if slug else ''}: {one_line(payload['summary'])}"
        outcome = change.apply(dry_run=check, commit=subject)
    return Crystallized(slug, log, kept_both, outcome)


def _prepare(
    change: Change, payload: Payload, slug: str | None, session: str
) -> tuple[str, list[str]]:
    """Put a payload into a change. Return the log, and the handoffs that kept both texts."""
    story = split_body(payload.get("log", ""))
    following = f"### Next\n\n{split_body(payload['next']).text}" if slug else ""
    story = story._replace(text=f"{story.text}\n\n{following}")
    log = write_session_log(change, slug, session, payload["summary"], story)
    source = f"[[{log[:-3]}]]"
    for item in payload.get("pages", ()):
        create_page(change, item, slug, source)
    for item in payload.get("decisions", ()):
        own = split_body(item["body"]).fields
        status = {} if "status" in map(str.lower, own) else {"status": "accepted"}
        fields = {**status, **item.get("fields", {})}
        create_page(change, {**item, "type": "adr", "fields": fields}, slug, source)
    for item in payload.get("updates", ()):
        update_page(change, item, log)
    kept_both = []
    for key in handoff.HANDOFF_FILES:
        if slug and key in payload:
            kept_both += write_handoff(change, slug, key, payload[key], session)
    if change.pending:
        change.log("session", source, payload["summary"])
    return log, kept_both


def _remember_own(wiki: Wiki, payload: Payload, slug: str | None, session: str) -> None:
    """Note the session's own handoff texts before the write, so that a kill loses nothing."""
    for key, name in handoff.HANDOFF_FILES.items():
        if key in payload:
            handoff.remember(
                wiki, session, f"projects/{slug}/{name}", [own_text(key, payload[key])]
            )
