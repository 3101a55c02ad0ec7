"""What was learned, as new pages and as changes to old ones. Doing either twice does it once."""

from typing import Any

from actions.change import Change
from actions.crystallize.bodies import added_fields, clean, clean_body, holds, rewrite
from actions.new.body import split_body
from actions.new.page import add_page, new_fields
from vault.errors import LoreError, did_you_mean
from vault.layout import is_feedback, stem
from vault.pages.cards import cards
from vault.snapshot import Snapshot
from vault.text import digest, fold, one_line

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
