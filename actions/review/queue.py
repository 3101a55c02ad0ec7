"""What is waiting in review/, and what accepting it would do."""

import os
from collections.abc import Iterator
from shlex import quote
from typing import NamedTuple

from actions.review.format import Edit, read_proposal
from actions.review.rebase import check_target, rebased
from checks.engine.model import Finding
from vault.diffs import diff_lines
from vault.errors import LoreError, UsageError
from vault.layout import REVIEW_FOLDER, is_page
from vault.pages.parser import parse_page
from vault.pages.types import PageTypes
from vault.secrets import mask
from vault.snapshot import read_as_git_does
from vault.text import decode
from vault.visibility import Visibility, is_for_this_machine
from vault.wiki import Wiki


class Item(NamedTuple):
    id: str
    path: str
    kind: str  # "proposal", "damaged", or "file" for anything else that lies in review/
    origin: str
    reason: str
    files: list[str]  # what accepting it would write or delete

    @property
    def finding(self) -> Finding:
        hint = f"See it with: lore review show {quote(self.id)}"
        return Finding(self.path, 1, "waiting-for-review", self.reason, hint, "info")

    def masked(self) -> "Item":
        """The item as it may be printed: a file's name can hold a credential."""
        files = [mask(file) for file in self.files]
        reason = mask(self.reason)
        return self._replace(id=mask(self.id), path=mask(self.path), reason=reason, files=files)


def waiting(wiki: Wiki) -> list[Item]:
    """Everything in review/ that this machine may show."""
    visibility = Visibility(wiki)
    items = (_item(wiki, path) for path in review_paths(wiki) if visibility.allows(path))
    return [item for item in items if item]


def find_item(wiki: Wiki, name: str) -> Item:
    """By its id, its path, or a part of its id that fits no other."""
    items = waiting(wiki)
    found = [item for item in items if name in (item.id, item.path, mask(item.id))]
    found = found or [item for item in items if name and name in item.id]
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f"`{name}` fits {len(found)} items.", "Give more of the name.")
    raise LoreError(f"Nothing named `{name}` is waiting.", "`lore review` lists what is.")


def diff(wiki: Wiki, name: str) -> str:
    """What accepting would do now, as a unified diff. For a plain file, its text."""
    item = find_item(wiki, name)
    data = _read(wiki, item.path) or b""
    if not (proposal := read_proposal(item.path, data)):
        return mask("".join(diff_lines(item.path, None, data)))
    return mask("".join(line for edit in proposal.edits for line in _edit_lines(wiki, edit)))


def check_still_applies(wiki: Wiki, item: Item) -> None:
    """Raises what `accept` would, if a file has changed since in a way that clashes."""
    proposal = read_proposal(item.path, _read(wiki, item.path) or b"")
    for edit in proposal.edits if proposal else ():
        check_target(wiki, edit.path)
        rebased(edit, _read(wiki, edit.path))


def _edit_lines(wiki: Wiki, edit: Edit) -> Iterator[str]:
    check_target(wiki, edit.path)
    current = _read(wiki, edit.path)
    try:
        old, new = current, rebased(edit, current)
    except LoreError as clash:
        yield f"# {clash.message} This is what was proposed then:\n"
        old, new = edit.base, edit.new
    yield from diff_lines(edit.path, old, new)


def _item(wiki: Wiki, path: str) -> Item | None:
    name, data = path.removeprefix(REVIEW_FOLDER).removesuffix(".md"), _read(wiki, path) or b""
    try:
        proposal = read_proposal(path, data)
    except LoreError as error:
        return Item(name, path, "damaged", "", mask(error.message), [])
    if proposal is None:
        return Item(name, path, "file", "", _about(path), []) if _is_ours(data) else None
    pages = [edit for edit in proposal.edits if is_page(edit.path)]
    if not all(_is_ours(data) for edit in pages for data in (edit.base, edit.new) if data):
        return None
    files = [edit.path for edit in proposal.edits]
    return Item(name, path, "proposal", proposal.origin, proposal.reason, files)


def _about(path: str) -> str:
    if path.startswith(f"{REVIEW_FOLDER}interrupted-"):
        return "What an interrupted command would have written. Copy what you want, then reject it."
    if path.startswith(f"{REVIEW_FOLDER}feedback/"):
        return f"A draft of a rule. Finish it with `lore feedback --draft {quote(path)}`."
    return f"A draft. Make it a page with `lore mv {quote(path)} pages/`."


def _is_ours(data: bytes) -> bool:
    if "visibility_scope" not in decode(data).content.lower():
        return True
    return is_for_this_machine(PageTypes({}).tidy(parse_page(data).written))


def review_paths(wiki: Wiki) -> list[str]:
    walk = os.walk(wiki.root / REVIEW_FOLDER)
    files = (os.path.join(folder, name) for folder, _, names in walk for name in names)
    return sorted(os.path.relpath(file, wiki.root) for file in files)


def _read(wiki: Wiki, path: str) -> bytes | None:
    return read_as_git_does(str(wiki.root / path))
