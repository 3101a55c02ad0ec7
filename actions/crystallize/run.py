"""Carry out a payload: all of it in one commit, or none of it."""

import json
from pathlib import Path
from typing import NamedTuple

from actions.change import Change, Outcome, editing
from actions.crystallize import kept, pages, seen
from actions.crystallize.handoff import own_text, short_id, write_handoff, write_session_log
from actions.crystallize.payload import Payload, check_complete, validated
from actions.history.operations import Unsettled, require_settled
from actions.new.body import split_body
from actions.resume import choose_project
from actions.sessions.session import current_session_id, mark_saved
from vault.errors import LoreError
from vault.text import one_line
from vault.wiki import Wiki


class Crystallized(NamedTuple):
    project: str | None
    session_log: str
    kept_both: list[str]  # handoff files that also hold what another session wrote meanwhile
    outcome: Outcome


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
    request = kept.Request(payload, session, str(folder or ""), minimal)
    if check:
        return _carry_out(wiki, request, check=True)
    try:
        require_settled(wiki)
        save_kept(wiki, instead=request)  # first, so that the newest handoff is the one that stays
        done = _carry_out(wiki, request)
    except Unsettled as error:
        file = kept.keep(wiki, request)
        safe = f"The summary is not in the wiki yet. It is kept in {file},"
        hint = f"{error.hint}\n{safe}\nand the next `lore sync` on a branch writes it."
        raise Unsettled(error.message, hint) from None
    mark_saved(wiki, current_session_id() or session)
    return done


def save_kept(wiki: Wiki, instead: kept.Request | None = None) -> tuple[list[str], list[LoreError]]:
    """Write the payloads that had to wait. Returns the paths, and an error for each that stays.

    The caller is about to carry out `instead`, so an earlier copy of that is only dropped.
    """
    paths: list[str] = []
    failures = []
    with wiki.lock():
        for file, request in kept.waiting(wiki):
            try:
                if request != instead:
                    paths += _carry_out(wiki, request).outcome.written
                file.unlink()
            except LoreError as error:
                message = f"A session's summary could not be written. {error.message}"
                remedy = f"Mend the payload in {file} and run `lore sync`, or delete that file."
                failures.append(LoreError(message, f"{error.hint}\n{remedy}".strip()))
    return paths, failures


def _carry_out(wiki: Wiki, request: kept.Request, *, check: bool = False) -> Crystallized:
    payload, session = validated(request.payload), request.session
    folder = Path(request.folder) if request.folder else None
    slug = choose_project(wiki, payload.get("project"), folder, session)
    check_complete(payload, slug, minimal=request.minimal)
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
    story = split_body(payload.get("log", ""))
    following = f"### Next\n\n{split_body(payload['next']).text}" if slug else ""
    story = story._replace(text=f"{story.text}\n\n{following}")
    log = write_session_log(change, slug, session, payload["summary"], story)
    source = f"[[{log[:-3]}]]"
    for item in payload.get("pages", ()):
        pages.create(change, item, slug, source)
    for item in payload.get("decisions", ()):
        own = split_body(item["body"]).fields
        status = {} if "status" in map(str.lower, own) else {"status": "accepted"}
        fields = {**status, **item.get("fields", {})}
        pages.create(change, {**item, "type": "adr", "fields": fields}, slug, source)
    for item in payload.get("updates", ()):
        pages.update(change, item, log)
    keys = [key for key in seen.HANDOFF_FILES if key in payload]
    shared = [write_handoff(change, slug, key, payload[key], session) for key in keys if slug]
    if change.pending:
        change.log("session", source, payload["summary"])
    return log, [path for path in shared if path]


def _remember_own(wiki: Wiki, payload: Payload, slug: str | None, session: str) -> None:
    """Before the write, so that after a kill the session still knows its own text."""
    for key, name in seen.HANDOFF_FILES.items():
        if key in payload:
            seen.remember(wiki, session, f"projects/{slug}/{name}", [own_text(key, payload[key])])
