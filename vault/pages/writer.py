"""Write a new page, or change fields of one and no other byte."""

import time
from collections.abc import Mapping
from typing import Any

from vault.dates import today
from vault.errors import LoreError
from vault.pages.front_matter import FrontMatter, read_front_matter
from vault.pages.yaml_text import yaml_line
from vault.text import text_of, with_text


def render_page(fields: Mapping[str, Any], body: str = "") -> str:
    """Return the text of a new page. Fields whose value is None are left out."""
    body = body.strip("\r\n")
    return f"---\n{_lines(fields)}---\n" + (f"\n{body}\n" if body else "")


def set_fields(data: bytes, changes: Mapping[str, Any], path: str) -> bytes:
    """Set fields, or remove those given as None. `path` names the page in a refusal."""
    front = read_front_matter(text_of(data))
    text = text_of(data, keep_invalid=True)
    if front is None:
        lines = _lines(changes)
        return with_text(data, f"---\n{lines}---\n{text}") if lines else data
    if front.problems:
        raise front.problems[0].error(path)
    changes = _as_dendron_has_them(changes, front)
    yaml = _edited(text[front.start : front.end], front, changes)
    result = with_text(data, text[: front.start] + yaml + text[front.end :])
    _verify(front, read_front_matter(text_of(result)), changes, path)
    return result


def mend_quoting(data: bytes) -> bytes | None:
    """The page with quotes added to its front matter, when that is all it lacks."""
    text = text_of(data)
    front = read_front_matter(text)
    has_invalid_bytes = text != text_of(data, keep_invalid=True)
    if front is None or front.mended is None or has_invalid_bytes:
        return None
    return with_text(data, text[: front.start] + front.mended + text[front.end :])


def _as_dendron_has_them(changes: Mapping[str, Any], front: FrontMatter) -> Mapping[str, Any]:
    """Return the changes, for a Dendron note with `desc` and with `updated` in milliseconds."""
    fields = {entry.key: entry.value for entry in front.entries}
    if not ({"id", "desc"} <= fields.keys() and str(fields.get("updated")).isdecimal()):
        return changes
    changes = dict(changes)
    if changes.get("description") and "description" not in fields:
        changes["desc"] = changes.pop("description")
    if changes.get("updated") == today():
        changes["updated"] = int(time.time() * 1000)
    return changes


def _lines(fields: Mapping[str, Any]) -> str:
    given = ((key, value) for key, value in fields.items() if value is not None)
    return "".join(yaml_line(key, value) + "\n" for key, value in given)


def _edited(yaml: str, front: FrontMatter, changes: Mapping[str, Any]) -> str:
    """Return the YAML with fields replaced or removed in place, and new ones at its end."""
    wanted = {key.lower(): value for key, value in changes.items()}
    present = {entry.key.lower() for entry in front.entries}
    for key, _, start, end in reversed(front.entries):
        if key.lower() not in wanted:
            continue
        before, after = yaml[:start], yaml[start + len(yaml[start:end].rstrip()) :]
        if (value := wanted[key.lower()]) is None:
            yaml = before + after.lstrip(" \t").removeprefix("\n")
        else:
            yaml = before + yaml_line(key, value) + after
    added = {key: value for key, value in changes.items() if key.lower() not in present}
    return yaml + _lines(added)


def _verify(
    old: FrontMatter, new: FrontMatter | None, changes: Mapping[str, Any], path: str
) -> None:
    """Raise if an edit changed other fields, as it can with anchors, flow style or indentation."""
    changed = {key.lower() for key in changes}

    def others(front: FrontMatter) -> list[tuple[str, Any]]:
        return [entry[:2] for entry in front.entries if entry.key.lower() not in changed]

    if new is None or new.problems or others(new) != others(old):
        hint = "Write its front matter as plain `key: value` lines, and try again."
        raise LoreError(f"{path}: {', '.join(changes)} cannot be set safely.", hint)
