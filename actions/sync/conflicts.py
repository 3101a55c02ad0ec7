"""The version of a file that gives way waits in review/."""

from typing import NamedTuple

from actions.review.format import MAX_PROPOSAL_BYTES, Edit, Proposal, proposal_file
from actions.sync.report import Notice
from vault.editor_files import is_editor_setting
from vault.layout import REVIEW_FOLDER, is_hidden, is_markdown, is_source, stem
from vault.snapshot import blob_id

_REASON = "Two machines changed the same lines. Accept takes this version; reject keeps the page's."


class Parked(NamedTuple):
    path: str
    data: bytes
    notice: Notice


def park(path: str, stays: bytes | None, gives_way: bytes, whose: str) -> Parked:
    """`whose` names the version that gives way. `stays` is None when no file can be replaced."""
    can_propose = is_markdown(path) and not (is_source(path) or is_hidden(path))
    is_small = len(gives_way) + len(stays or b"") < MAX_PROPOSAL_BYTES // 2
    if stays is not None and can_propose and is_small and not path.startswith(REVIEW_FOLDER):
        place, data = proposal_file(Proposal(_REASON, "sync", [Edit(path, stays, gives_way)]))
        hint = f"`lore review show {stem(place)}` compares them; then accept or reject it."
    else:
        name = path.rpartition("/")[2].lstrip(".")[-60:]
        # An editor's settings clash again and again, so each copy replaces the last.
        # The version that gives way is always in a commit too.
        key = path.encode(errors="replace") if is_editor_setting(path) else gives_way
        place, data = f"{REVIEW_FOLDER}conflict-{blob_id(key)[:8]}-{name}", gives_way
        hint = "Take what you want from that copy, then delete it."
    message = f"{path} was changed on two machines. {whose} version waits in {place}."
    return Parked(place, data, Notice("conflict", message, hint, path))


def kept_despite_removal(path: str) -> Notice:
    message = f"{path} was removed on one machine and edited on another, so it stays."
    return Notice("conflict", message, "Remove it again if it should go.", path)
