"""Which handoff texts a session knows. It may replace those, and must keep any other."""

from collections.abc import Iterable

from loregate.gate.change import Change
from loregate.sessions.session import session_file, sessions_folder
from loregate.upkeep.new import Body
from vault.dates import today
from vault.files import read_json, read_optional, write_json
from vault.locks import locked
from vault.pages.front_matter import body_start
from vault.pages.page import Fields
from vault.pages.writer import set_fields
from vault.text import decode, digest, with_newlines
from vault.wiki import Wiki


def clean(text: str) -> str:
    return with_newlines(text).strip("\n").rstrip()


def clean_body(data: bytes | None) -> str:
    text = decode(data or b"")
    return clean(text.content[body_start(text.readable) :])


def holds(body: str, lines: str) -> bool:
    """Whether these whole lines are there already."""
    return f"\n{lines}\n" in f"\n{body}\n"


def added_fields(change: Change, path: str, given: Body) -> Fields:
    """What the front matter that came with a text changes in a page."""
    if not given.fields:
        return {}
    return given.fields_for(change.before.types, change.after.fields(path))


def rewrite(change: Change, path: str, body: str, fields: Fields | None = None) -> None:
    """Give a page this body and these fields. Only a page that changes gets a new date."""
    old = change.read(path) or b""
    new = set_fields(old, fields, path) if fields else old
    if body != clean_body(new):
        text = decode(new)
        start = body_start(text.readable)
        rest = text.content[start:]
        gap = rest[: len(rest) - len(rest.lstrip("\r\n"))]
        head = text.content[:start]
        if head and not head.endswith(("\r", "\n")):
            head += text.newline
        new = text.encode(head + gap + with_newlines(f"{body}\n", text.newline))
    if new != old:
        is_dated = body_start(decode(new).readable) and "updated" not in (fields or {})
        change.write(path, set_fields(new, {"updated": today()}, path) if is_dated else new)


KEPT_HEADING = "## From another session"
HANDOFF_FILES = {"hot": "hot.md", "next": "session-state.md"}


def is_handoff(path: str) -> bool:
    names = path.split("/")
    return len(names) == 3 and names[0] == "projects" and names[2] in HANDOFF_FILES.values()


def joined(parts: Iterable[str]) -> str:
    return f"\n\n{KEPT_HEADING}\n\n".join(dict.fromkeys(parts))


def parts_of(body: str) -> list[str]:
    """A handoff has one part for each session whose text is still to be read."""
    parts = (part.strip("\n").rstrip() for part in f"\n{body}\n".split(f"\n{KEPT_HEADING}\n"))
    return list(filter(None, parts))


def note_read(wiki: Wiki, session_id: str, slug: str) -> None:
    """The session has just been shown this project's handoff."""

    for name in HANDOFF_FILES.values():
        path = f"projects/{slug}/{name}"
        remember(wiki, session_id, path, parts_of(clean_body(read_optional(wiki.root / path))))


def remember(wiki: Wiki, session_id: str, path: str, parts: Iterable[str]) -> None:
    file = session_file(wiki, session_id, ".seen")
    sessions_folder(wiki).mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(wiki.state / "seen.lock", 5):
        marks = _marks(wiki, session_id)
        if new := {_mark(path, part) for part in parts} - marks:
            write_json(file, sorted(marks | new), durable=False)


def unknown(wiki: Wiki, session_id: str, path: str, parts: Iterable[str]) -> list[str]:
    marks = _marks(wiki, session_id)
    return [part for part in parts if _mark(path, part) not in marks]


def _marks(wiki: Wiki, session_id: str) -> set[str]:
    stored = read_json(session_file(wiki, session_id, ".seen"))
    return set(map(str, stored)) if isinstance(stored, list) else set()


def _mark(path: str, part: str) -> str:
    return digest(f"{path}\n{part}", 16)
