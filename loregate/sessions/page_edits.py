"""The edits that crystallize makes: pages, the handoff and the log. Each is safe to repeat."""

import re
from typing import Any

from loregate.gate.change import Change
from loregate.sessions import handoff
from loregate.sessions.handoff import clean, clean_body
from loregate.upkeep.new import TEMPLATE_FOLDER, Body, add_page, new_fields, split_body
from vault.dates import today
from vault.errors import LoreError
from vault.layout import is_feedback
from vault.links.names import files_named, suggest_page
from vault.pages.body import body_start
from vault.pages.cards import cards
from vault.pages.escape import as_text
from vault.pages.page import Fields
from vault.pages.writer import render_page, set_fields
from vault.snapshot import Snapshot
from vault.text import (
    digest,
    fold,
    one_line,
    text_of,
    with_last_newline,
    with_text,
)

_RULE_HINT = 'Use `lore feedback "RULE" --reason "WHY"`, which asks the user where it applies.'
_NEW_HANDOFFS = {
    "hot": ("reference", "where it stands"),
    "next": ("session-state", "what comes next"),
}


def create_page(change: Change, item: dict[str, Any], slug: str | None, source: str) -> None:
    """Add one of the payload's `pages`, unless it is there already.

    `source` names the session, for the types that ask where a page comes from.
    """
    types = change.before.types
    kind = item["type"].lower()
    body = clean(item["body"])
    if kind == "feedback":
        raise LoreError(
            f"`{item['title']}` is a rule, which crystallize does not write.", _RULE_HINT
        )
    given = item.get("fields", {})
    fields = new_fields(types, kind, item["title"], given, body)
    fields |= _added_cues(fields, item)
    if slug and "project" not in map(str.lower, [*given, *split_body(body).fields]):
        fields["project"] = slug
    if any(flaw.missing and flaw.path == ("source",) for flaw in types.flaws(fields)):
        fields["source"] = source
    validator = types.validator(kind)
    project = slug if validator and "{project}" in validator.schema.get("x-folder", "") else None
    twins = _same_title(change.after, str(fields["title"]), kind, project)
    text = clean(split_body(body).text)
    if any(_holds(clean_body(change.read(twin)), text) for twin in twins):
        return
    if twins:
        hint = f'Add to it instead: "updates": [{{"page": "{twins[0]}", "append": "..."}}]'
        raise LoreError(f"{twins[0]} has that title already, and another text.", hint)
    add_page(change, fields, body, project)


def update_page(change: Change, item: dict[str, Any], session_log: str) -> None:
    """Apply one of the payload's `updates`. Applying it twice changes nothing more."""
    path = _find(change.after, item["page"])
    if not item.keys() - {"page"}:
        hint = "Give `append`, or `old` and `new`, or `cues`, or `fields`."
        raise LoreError(f"The update of {path} changes nothing.", hint)
    body = clean_body(change.read(path))
    if "old" in item:
        body = _replace_once(change, path, clean(item["old"]), clean(item["new"]), session_log)
    appended = split_body(item.get("append", ""))
    if (text := clean(appended.text)) and not _holds(body, text):
        body = clean(f"{body}\n\n{text}")
    fields = _added_fields(change, path, appended) | item.get("fields", {})
    fields |= _added_cues({**change.after.fields(path), **fields}, item)
    _rewrite(change, path, body, fields)


def write_handoff(change: Change, slug: str, key: str, text: str, session_id: str) -> list[str]:
    """Write the `hot` or the `next` text. Returns the path if another session's was kept too."""
    name = handoff.HANDOFF_FILES[key]
    path = f"projects/{slug}/{name}"
    own = own_text(key, text)
    if (data := change.read(path)) is None:
        kind, about = _NEW_HANDOFFS[key]
        fields = new_fields(change.before.types, kind, f"{slug}: {about}", {}, text)
        change.write(path, render_page(fields, own))
        return []
    present = handoff.parts_of(clean_body(data))
    blank = clean_body(change.read(TEMPLATE_FOLDER + name))
    others = handoff.unknown(change.wiki, session_id, path, present)
    others = [part for part in others if not _holds(own, part) and not _is_filled_from(blank, part)]
    _rewrite(
        change, path, handoff.joined([own, *others]), _added_fields(change, path, split_body(text))
    )
    return [path] if others else []


def own_text(key: str, text: str) -> str:
    """Return a handoff's text as one part, even if the model copied the dividing heading."""
    text = "\n\n".join(handoff.parts_of(clean(split_body(text).text)))
    return f"## Next Up\n\n{text}" if key == "next" and not re.match(r"#+ ", text) else text


def write_session_log(
    change: Change, slug: str | None, session_id: str, summary: str, story: Body
) -> str:
    """Add an entry to the session's log, and return its path.

    One file for each session, so that two machines never write the same one.
    """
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
    elif not _holds(clean_body(data), entry):
        _rewrite(change, path, f"{clean_body(data)}\n\n{entry}", _added_fields(change, path, story))
    return path


def short_id(session_id: str) -> str:
    """Return the form of a session's id that file names use."""
    return digest(session_id, 10)


def _same_title(now: Snapshot, title: str, kind: str, project: str | None) -> list[str]:
    """Return the pages of this type and project that have this title."""
    folder = f"projects/{project}/" if project else ""
    alike = (path for path, card in cards(now).items() if card.type == kind)
    alike = (path for path in alike if path.startswith(folder))
    return [path for path in now.pages(alike) if fold(one_line(now.title(path))) == fold(title)]


def _find(now: Snapshot, name: str) -> str:
    """Return the path of the one page, not a rule, that an update names."""
    name = name.strip().removeprefix("[[").removesuffix("]]")
    paths = files_named(now, name)
    if not any(map(now.is_page, paths)):
        hint = f"{suggest_page(now, name)}`lore search` finds pages. A new one goes under `pages`."
        raise LoreError(f"`{name}` is not a page.", hint)
    if len(paths) > 1:
        raise LoreError(f"`{name}` can mean {' or '.join(paths)}.", "Give the whole path.")
    path = paths[0]
    if is_feedback(path):
        raise LoreError(f"{path} is a rule, which crystallize does not change.", _RULE_HINT)
    return path


def _replace_once(change: Change, path: str, old: str, new: str, session_log: str) -> str:
    """The page's body with `old` replaced.

    `new` may stand in the page by chance, so it does not prove a retry. A mark in the session's
    log, written in the same commit as the replacement, does.
    """
    body = clean_body(change.read(path))
    log = clean_body(change.read(session_log))
    mark = f"<!-- replaced {digest(repr((path, old, new)), 10)} -->"
    if _holds(log, mark) and (new in body or old not in body):
        return body
    if old in new and new in body and body.count(old) == new.count(old):
        return body  # the only `old` is within `new`, so the page reads as was asked
    if body.count(old) != 1:
        message = f"{path} holds the `old` text {body.count(old)} times, not once: {old[:80]!r}"
        hint = "Read the page again, and copy enough of it exactly."
        if new in body:
            hint += " If the `new` text is in its place already, leave this update out."
        raise LoreError(message, hint)
    if not _holds(log, mark):
        _rewrite(change, session_log, f"{log}\n\n{mark}")
    return body.replace(old, new)


def _is_filled_from(template: str, part: str) -> bool:
    """Return whether a part is still the template's text, with its placeholders filled."""
    pattern = ".{0,300}?".join(map(re.escape, re.split(r"\{\{[ \w]*\}\}", template)))
    return bool(re.fullmatch(pattern, part))


def _holds(body: str, lines: str) -> bool:
    """Return whether these whole lines are in the body already."""
    return f"\n{lines}\n" in f"\n{body}\n"


def _added_fields(change: Change, path: str, given: Body) -> Fields:
    """Return what the front matter that came with a text changes in a page."""
    if not given.fields:
        return {}
    return given.fields_for(change.before.types, change.after.fields(path))


def _added_cues(fields: Fields, item: dict[str, Any]) -> Fields:
    """Return the `cues` field of a page with the item's cues added. Empty if none is new."""
    present = fields.get("cues") or []
    if not isinstance(present, list):
        present = [present]
    new = [cue for cue in dict.fromkeys(map(one_line, item.get("cues", ()))) if cue not in present]
    return {"cues": present + new} if new else {}


def _rewrite(change: Change, path: str, body: str, fields: Fields | None = None) -> None:
    """Give a page this body and these fields. Only a page that changes gets a new date."""
    old = change.read(path) or b""
    new = set_fields(old, fields, path) if fields else old
    if body != clean_body(new):
        text = text_of(new)
        start = body_start(text)
        rest = text[start:]
        gap = rest[: len(rest) - len(rest.lstrip("\n"))]
        new = with_text(new, f"{with_last_newline(text[:start])}{gap}{body}\n")
    if new != old:
        is_dated = body_start(text_of(new)) and "updated" not in (fields or {})
        change.write(path, set_fields(new, {"updated": today()}, path) if is_dated else new)
