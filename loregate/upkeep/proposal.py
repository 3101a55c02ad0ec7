"""A proposal as a Markdown file: readable in any editor, and exact to the byte."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote_from_bytes, unquote_to_bytes

from vault.errors import LoreError
from vault.layout import REVIEW_FOLDER, stem
from vault.pages.escape import as_text, slugify
from vault.pages.front_matter import read_front_matter
from vault.pages.writer import render_page
from vault.secrets import mask, scan
from vault.snapshot import blob_id
from vault.text import (
    Text,
    decode,
    digest,
    line_at,
    one_line,
    text_as_saved,
    text_of,
    undecodable_line,
    with_newlines,
)

ROLES = ("new", "delete", "base", "base-id")

_OPENING = re.compile(r"^(~{4,})([^\n]*)\n", re.M)
_UNESCAPED = bytes(range(32, 127)).replace(b"%", b"") + b"\n\t"
_MARKS = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
}
MAX_PROPOSAL_BYTES = 32 * 1024 * 1024
MAX_REASON = 1000

_HELP = "`lore review` shows, accepts or rejects this. You may edit the new text first."


class FileBlock(NamedTuple):
    """One version of one file, as a fenced block of a proposal holds it."""

    role: str
    path: str
    data: bytes


class Edit(NamedTuple):
    """The change that a proposal makes to one file."""

    path: str
    base: bytes | None  # what it was made against; None for no file
    new: bytes | None  # None deletes the file
    withheld: str = ""  # the blob id of a base that is not stored, because it holds a secret


class Proposal(NamedTuple):
    """Edits that wait for a person's decision, and why they are proposed."""

    reason: str
    origin: str  # what made it, in a word: repair, ingest, sync
    edits: Sequence[Edit]


def proposal_file(proposal: Proposal) -> tuple[str, bytes]:
    """The path and bytes of a proposal. They are the same on every machine, on any day."""
    fields = {"proposal": _origin(proposal), "reason": _reason(proposal)}
    sections = [part for edit in _in_order(proposal) for part in _section(edit)]
    data = render_page(fields, "\n\n".join([_HELP, *sections])).encode(errors="replace")
    if len(data) > MAX_PROPOSAL_BYTES:
        message = f"A proposal cannot be larger than {MAX_PROPOSAL_BYTES >> 20} MiB."
        raise LoreError(message, "Make this change by hand.")
    return f"{REVIEW_FOLDER}{topic(proposal)}{digest(data, 8)}.md", data


def topic(proposal: Proposal) -> str:
    """The start of a proposal's name. It stays the same when only the texts differ."""
    paths = [edit.path for edit in _in_order(proposal)]
    about = json.dumps([_reason(proposal), paths]).encode()
    return f"{_origin(proposal)}-{slugify(stem(paths[0]))[:30].strip('-')}-{digest(about, 6)}"


def read_proposal(path: str, data: bytes) -> Proposal | None:
    """Read a proposal. None for a file that is none, such as a draft. A damaged one raises."""
    content = text_of(data[:MAX_PROPOSAL_BYTES])
    front = read_front_matter(content)
    fields = {entry.key.lower(): entry.value for entry in front.entries} if front else {}
    if not front or "proposal" not in fields:
        return None
    try:
        if len(data) > MAX_PROPOSAL_BYTES:
            raise ValueError(f"it is larger than {MAX_PROPOSAL_BYTES >> 20} MiB")
        edits = _edits(read_blocks(content, front.body_start))
    except ValueError as error:
        hint = f"Mend the file, or drop it with `lore review reject {stem(path)}`."
        raise LoreError(f"{path} is a damaged proposal: {error}.", hint) from None
    found = Proposal(str(fields.get("reason") or ""), str(fields["proposal"]), edits)
    return Proposal(_reason(found), _origin(found), edits)


def _section(edit: Edit) -> Iterator[str]:
    """Yield the paragraphs of one edit: a heading, the new text and the old one."""
    if edit.new is None:
        verb = "Delete"
    elif edit.base is None:
        verb = "Create"
    else:
        verb = "Change"
    yield f"## {verb} {as_text(edit.path)}"
    yield render_block(
        FileBlock("delete" if edit.new is None else "new", edit.path, edit.new or b"")
    )
    if edit.base is not None:
        yield "It was made against:"
        if scan(text_as_saved(edit.base)):
            yield render_block(FileBlock("base-id", edit.path, f"{blob_id(edit.base)}\n".encode()))
        else:
            yield render_block(FileBlock("base", edit.path, edit.base))


def _edits(blocks: Iterator[FileBlock]) -> list[Edit]:
    """Return the edits that the blocks make up. Raises ValueError."""
    by_path: dict[str, dict[str, bytes]] = {}
    for role, path, data in blocks:
        if role in by_path.setdefault(path, {}):
            raise ValueError(f"{path!r} has two `{role}` blocks")
        by_path[path][role] = data
    if not by_path:
        raise ValueError("it changes no file")
    return [_edit(path, roles) for path, roles in by_path.items()]


def _edit(path: str, roles: dict[str, bytes]) -> Edit:
    if ("new" in roles) == ("delete" in roles):
        raise ValueError(f"{path!r} needs one `new` or one `delete` block")
    withheld = roles.get("base-id", b"").decode(errors="replace").strip()
    return Edit(path, roles.get("base"), roles.get("new"), withheld)


def _in_order(proposal: Proposal) -> list[Edit]:
    return sorted(proposal.edits, key=lambda edit: edit.path)


def _reason(proposal: Proposal) -> str:
    return one_line(mask(proposal.reason))[:MAX_REASON]


def _origin(proposal: Proposal) -> str:
    return "-".join(re.findall("[a-z0-9]+", proposal.origin.lower()))[:30] or "proposal"


def render_block(block: FileBlock) -> str:
    """Return a block as fenced text. Its first line says how to restore the exact bytes."""
    body, form = _as_text(block.data)
    if body and not body.endswith("\n"):
        body = body + "\n"
        form = {**form, "last-newline": False}
    fence = "~" * max([4, *(len(run) + 1 for run in re.findall("~{4,}", body))])
    about = json.dumps({block.role: block.path, **form}, ensure_ascii=not block.path.isprintable())
    return f"{fence} text {about}\n{body}{fence}"


def read_blocks(content: str, position: int) -> Iterator[FileBlock]:
    """Yield the blocks after `position` in a text with LF line ends. Raises ValueError."""
    while opening := _OPENING.search(content, position):
        closing = re.compile(rf"^{opening[1]}[ \t]*$", re.M).search(content, opening.end())
        try:
            if not closing:
                raise ValueError("it is never closed")
            about = json.loads(opening[2].strip().removeprefix("text"))
            block = _block(about, content[opening.end() : closing.start()])
        except (ValueError, TypeError, LookupError, RecursionError):
            line = line_at(content, opening.start())
            raise ValueError(f"the block at line {line} cannot be read") from None
        yield block
        position = closing.end()


def _as_text(data: bytes) -> tuple[str, dict[str, Any]]:
    """Return a file as text for a block, and what is needed to restore its bytes."""
    text = decode(data)
    body = with_newlines(text.content)
    form: dict[str, Any] = {"bom": text.codec} if text.mark else {}
    if text.newline != "\n":
        form["newline"] = text.newline
    if undecodable_line(text) or with_newlines(body, text.newline) != text.content:
        return quote_from_bytes(data, _UNESCAPED), {"percent-encoded": True}
    return body, form


def _block(about: Any, body: str) -> FileBlock:
    """Return the block that a first line's JSON and a body stand for. It undoes `_as_text`."""
    (role,) = (role for role in ROLES if role in about)
    newline = about.get("newline", "\n") if isinstance(about, dict) else None
    if newline not in ("\n", "\r\n", "\r") or not isinstance(about[role], str):
        raise ValueError(role)
    body = body if about.get("last-newline", True) else body.removesuffix("\n")
    if about.get("percent-encoded"):
        return FileBlock(role, about[role], unquote_to_bytes(body))
    text = Text("", about["bom"], _MARKS[about["bom"]]) if "bom" in about else Text("")
    return FileBlock(role, about[role], text.encode(with_newlines(body, newline)))
