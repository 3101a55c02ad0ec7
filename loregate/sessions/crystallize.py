"""Save a session: its pages, handoff and log, all in one commit or none of it."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from loregate.gate.change import Change, Outcome, editing
from loregate.gate.git_state import Unsettled, require_settled
from loregate.sessions import handoff as seen
from loregate.sessions import payload as kept
from loregate.sessions.handoff import added_fields, clean, clean_body, holds, rewrite
from loregate.sessions.payload import Payload, check_complete, validated
from loregate.sessions.resume import choose_project
from loregate.sessions.session import current_session_id, mark_saved
from loregate.upkeep.new import TEMPLATE_FOLDER, Body, add_page, new_fields, split_body
from vault.dates import today
from vault.errors import LoreError, did_you_mean
from vault.layout import is_feedback, stem
from vault.pages.cards import cards
from vault.pages.escape import as_text
from vault.pages.writer import render_page
from vault.snapshot import Snapshot
from vault.text import digest, fold, one_line
from vault.wiki import Wiki

_RULE_HINT = 'Use `lore feedback "RULE" --reason "WHY"`, which asks the user where it applies.'


def create(change: Change, item: dict[str, Any], slug: str | None, source: str) -> None:
    """`source` names the session, for the types that ask where a page comes from."""
    types, kind, body = change.before.types, item["type"].lower(), clean(item["body"])
    if kind == "feedback":
        raise LoreError(
            f"`{item['title']}` is a rule, which crystallize does not write.", _RULE_HINT
        )
    fields = new_fields(types, kind, item["title"], item.get("fields", {}), body)
    if any(flaw.missing and flaw.path == ("source",) for flaw in types.flaws(fields)):
        fields["source"] = source
    shape = types.shape(kind)
    project = slug if shape and "{project}" in shape.schema.get("x-folder", "") else None
    twins = _same_title(change.after, str(fields["title"]), kind, project)
    text = clean(split_body(body).text)
    if any(holds(clean_body(change.read(twin)), text) for twin in twins):
        return
    if twins:
        hint = f'Add to it instead: "updates": [{{"page": "{twins[0]}", "append": "..."}}]'
        raise LoreError(f"{twins[0]} has that title already, and another text.", hint)
    add_page(change, fields, body, project)


def update(change: Change, item: dict[str, Any], session_log: str) -> None:
    path = _find(change.after, item["page"])
    if not item.keys() - {"page"}:
        hint = "Give `append`, or `old` and `new`, or `fields`."
        raise LoreError(f"The update of {path} changes nothing.", hint)
    body = clean_body(change.read(path))
    if "old" in item:
        body = _replace_once(change, path, clean(item["old"]), clean(item["new"]), session_log)
    appended = split_body(item.get("append", ""))
    if (text := clean(appended.text)) and not holds(body, text):
        body = clean(f"{body}\n\n{text}")
    rewrite(change, path, body, added_fields(change, path, appended) | item.get("fields", {}))


def _same_title(now: Snapshot, title: str, kind: str, project: str | None) -> list[str]:
    folder = f"projects/{project}/" if project else ""
    alike = (path for path, card in cards(now).items() if card.type == kind)
    alike = (path for path in alike if path.startswith(folder))
    return [path for path in now.pages(alike) if fold(one_line(now.title(path))) == fold(title)]


def _find(now: Snapshot, name: str) -> str:
    name = name.strip().removeprefix("[[").removesuffix("]]")
    path = now.resolver.find(name)
    if not path or not now.is_page(path):
        near = did_you_mean(stem(name), map(stem, now.page_paths))
        hint = f"{near}`lore search` finds pages. A new one goes under `pages`."
        raise LoreError(f"`{name}` is not a page.", hint)
    if "/" not in name and len(others := now.resolver.namesakes(path)) > 1:
        raise LoreError(f"`{name}` can mean {' or '.join(sorted(others))}.", "Give the whole path.")
    if is_feedback(path):
        raise LoreError(f"{path} is a rule, which crystallize does not change.", _RULE_HINT)
    return path


def _replace_once(change: Change, path: str, old: str, new: str, session_log: str) -> str:
    """The page's body with `old` replaced.

    `new` may stand in the page by chance, so it does not prove a retry. A mark in the session's
    log, written in the same commit as the replacement, does.
    """
    body, log = clean_body(change.read(path)), clean_body(change.read(session_log))
    mark = f"<!-- replaced {digest(repr((path, old, new)), 10)} -->"
    if holds(log, mark) and (new in body or old not in body):
        return body
    if old in new and new in body and body.count(old) == new.count(old):
        return body  # the only `old` is within `new`, so the page reads as was asked
    if body.count(old) != 1:
        message = f"{path} holds the `old` text {body.count(old)} times, not once: {old[:80]!r}"
        hint = "Read the page again, and copy enough of it exactly."
        if new in body:
            hint += " If the `new` text is in its place already, leave this update out."
        raise LoreError(message, hint)
    if not holds(log, mark):
        rewrite(change, session_log, f"{log}\n\n{mark}")
    return body.replace(old, new)


_STARTS = {"hot": ("reference", "where it stands"), "next": ("session-state", "what comes next")}


def write_handoff(change: Change, slug: str, key: str, text: str, session_id: str) -> str | None:
    """Write the `hot` or the `next` text. Returns the path if another session's was kept too."""
    name = seen.HANDOFF_FILES[key]
    path, own = f"projects/{slug}/{name}", own_text(key, text)
    if (data := change.read(path)) is None:
        kind, about = _STARTS[key]
        fields = new_fields(change.before.types, kind, f"{slug}: {about}", {}, text)
        change.write(path, render_page(fields, own))
        return None
    present, blank = (
        seen.parts_of(clean_body(data)),
        clean_body(change.read(TEMPLATE_FOLDER + name)),
    )
    others = seen.unknown(change.wiki, session_id, path, present)
    others = [part for part in others if not holds(own, part) and not _is_filled_from(blank, part)]
    rewrite(change, path, seen.joined([own, *others]), added_fields(change, path, split_body(text)))
    return path if others else None


def own_text(key: str, text: str) -> str:
    """As one part, even if the model copied the heading that divides them."""
    text = "\n\n".join(seen.parts_of(clean(split_body(text).text)))
    return f"## Next Up\n\n{text}" if key == "next" and not re.match(r"#+ ", text) else text


def write_session_log(
    change: Change, slug: str | None, session_id: str, summary: str, story: Body
) -> str:
    """One file for each session, so that two machines never write the same one."""
    folder = f"projects/{slug}/session-log/" if slug else "journal/session-log/"
    ending = f"-{short_id(session_id)}.md"
    earlier = (
        p for p in sorted(change.before.files) if p.startswith(folder) and p.endswith(ending)
    )
    path = next(earlier, f"{folder}{today()}{ending}")
    entry = clean(f"## {as_text(summary)}\n\n{clean(story.text)}")
    if (data := change.read(path)) is None:
        fields = new_fields(change.before.types, "session-log", summary, {}, story.head)
        change.write(path, render_page(fields, entry))
    elif not holds(clean_body(data), entry):
        rewrite(change, path, f"{clean_body(data)}\n\n{entry}", added_fields(change, path, story))
    return path


def short_id(session_id: str) -> str:
    return digest(session_id, 10)


def _is_filled_from(template: str, part: str) -> bool:
    """Whether it is still the template's text. A placeholder stands for part of a line."""
    pattern = ".{0,300}?".join(map(re.escape, re.split(r"\{\{[ \w]*\}\}", template)))
    return bool(re.fullmatch(pattern, part))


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
        create(change, item, slug, source)
    for item in payload.get("decisions", ()):
        own = split_body(item["body"]).fields
        status = {} if "status" in map(str.lower, own) else {"status": "accepted"}
        fields = {**status, **item.get("fields", {})}
        create(change, {**item, "type": "adr", "fields": fields}, slug, source)
    for item in payload.get("updates", ()):
        update(change, item, log)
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
