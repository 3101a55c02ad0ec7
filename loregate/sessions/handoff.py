"""A project's handoff, and which of its texts a session has read.

A session may replace what it has read, and must keep what another session wrote meanwhile.
"""

from collections.abc import Iterable

from loregate.sessions.session import session_file, sessions_folder
from vault.files import read_json, read_optional, write_json
from vault.locks import locked
from vault.pages.body import body_of
from vault.text import digest, with_newlines
from vault.wiki import Wiki

KEPT_HEADING = "## From another session"
HANDOFF_FILES = {"hot": "hot.md", "next": "session-state.md"}


def clean(text: str) -> str:
    """Return a text with LF line ends and no blank lines around it."""
    return with_newlines(text).strip("\n").rstrip()


def clean_body(data: bytes | None) -> str:
    """Return a page's body, as `clean` gives it."""
    return clean(body_of(data, keep_invalid=True))


def is_handoff(path: str) -> bool:
    """Return whether a path is a project's hot.md or session-state.md."""
    names = path.split("/")
    return len(names) == 3 and names[0] == "projects" and names[2] in HANDOFF_FILES.values()


def joined(parts: Iterable[str]) -> str:
    """Return the body of a handoff with these parts, each once."""
    return f"\n\n{KEPT_HEADING}\n\n".join(dict.fromkeys(parts))


def parts_of(body: str) -> list[str]:
    """Split a handoff's body: it has a part for each session whose text is still to be read."""
    parts = (part.strip("\n").rstrip() for part in f"\n{body}\n".split(f"\n{KEPT_HEADING}\n"))
    return list(filter(None, parts))


def note_read(wiki: Wiki, session_id: str, slug: str) -> None:
    """Note that the session has just been shown this project's handoff."""

    for name in HANDOFF_FILES.values():
        path = f"projects/{slug}/{name}"
        remember(wiki, session_id, path, parts_of(clean_body(read_optional(wiki.root / path))))


def remember(wiki: Wiki, session_id: str, path: str, parts: Iterable[str]) -> None:
    """Note that the session knows these parts of a handoff file."""
    file = session_file(wiki, session_id, ".seen")
    sessions_folder(wiki).mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(wiki.state / "seen.lock", 5):
        known = _known_hashes(wiki, session_id)
        if new := {_part_hash(path, part) for part in parts} - known:
            write_json(file, sorted(known | new), durable=False)


def unknown(wiki: Wiki, session_id: str, path: str, parts: Iterable[str]) -> list[str]:
    """Return the parts that the session has neither read nor written."""
    known = _known_hashes(wiki, session_id)
    return [part for part in parts if _part_hash(path, part) not in known]


def _known_hashes(wiki: Wiki, session_id: str) -> set[str]:
    stored = read_json(session_file(wiki, session_id, ".seen"))
    return set(map(str, stored)) if isinstance(stored, list) else set()


def _part_hash(path: str, part: str) -> str:
    return digest(f"{path}\n{part}", 16)
