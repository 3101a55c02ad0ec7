"""A project's hot.md and session-state.md, and the session's own log."""

import re

from actions.change import Change
from actions.crystallize import seen
from actions.crystallize.bodies import added_fields, clean, clean_body, holds, rewrite
from actions.new.body import Body, split_body
from actions.new.page import new_fields
from actions.new.project import TEMPLATE_FOLDER
from vault.pages.escape import as_text
from vault.pages.writer import render_page
from vault.shapes.dates import today
from vault.text import digest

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
