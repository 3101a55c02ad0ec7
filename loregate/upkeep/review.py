"""The review queue: file a proposal, list what waits, and tell what each item would do."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from shlex import quote
from typing import NamedTuple

from loregate.gate.change import Change, confined
from loregate.gate.check import Finding
from loregate.gate.journal import id_of
from loregate.upkeep.compose import composed
from loregate.upkeep.proposal import Edit, Proposal, proposal_file, read_proposal, topic
from vault.diffs import diff_lines
from vault.errors import LoreError, UsageError
from vault.layout import LOG_FILE, REVIEW_FOLDER, SETTINGS_FILE, is_hidden, is_markdown, is_page
from vault.merging import merge_cleanly
from vault.pages.page import SUMMARIES, Fields
from vault.pages.parser import parse_page
from vault.secrets import mask
from vault.snapshot import Snapshot, read_as_git_does
from vault.text import fold, one_line, text_of
from vault.visibility import Visibility, is_page_for_this_machine
from vault.wiki import Wiki

INGEST = "ingest"  # the origin of a proposal that an ingest made
CUES = "cues"  # the origin of one that gives pages their cues
FRONT_MATTER = "front-matter"  # the origin of one that gives rough notes their fields
RULE = "rule"  # the kind that selects drafts of rules
_BY_HAND = "Copy what you want from the proposal by hand, then reject it."
ACCEPTED, REJECTED = "accepted", "rejected"


class ReviewItem(NamedTuple):
    """A file that waits in review/."""

    id: str
    path: str
    kind: str  # "proposal", "damaged", or "file" for anything else that lies in review/
    origin: str
    reason: str
    files: list[str]  # what accepting it would write or delete

    @property
    def is_rule(self) -> bool:
        """Whether it is the draft of a rule."""
        return self.kind == "file" and _is_rule_draft(self.path)

    @property
    def group(self) -> str:
        """What it is counted under: `rule`, a proposal's origin, `file` or `damaged`."""
        return RULE if self.is_rule else self.origin or self.kind

    @property
    def finding(self) -> Finding:
        """The item as lint reports it."""
        hint = f"See it with: lore review show {quote(self.id)}"
        return Finding(self.path, 1, "waiting-for-review", self.reason, hint, "info")

    def masked(self) -> "ReviewItem":
        """The item as it may be printed: a file's name can hold a credential."""
        files = [mask(file) for file in self.files]
        reason = mask(self.reason)
        return self._replace(id=mask(self.id), path=mask(self.path), reason=reason, files=files)


def waiting(wiki: Wiki) -> list[ReviewItem]:
    """Everything in review/ that this machine may show."""
    visibility = Visibility(wiki)
    items = (_item(wiki, path) for path in review_paths(wiki) if visibility.allows(path))
    return [item for item in items if item]


def item_named(items: Sequence[ReviewItem], name: str) -> ReviewItem:
    """Return the item with this id or path, or the only one whose id contains `name`."""
    found = [item for item in items if name in (item.id, item.path)]
    found = found or [item for item in items if name in (mask(item.id), mask(item.path))]
    found = found or [item for item in items if name and name in item.id]
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f"`{name}` fits {len(found)} items.", "Give more of the name.")
    raise LoreError(f"Nothing named `{name}` is waiting.", "`lore review` lists what is.")


def item_diff(wiki: Wiki, item: ReviewItem) -> str:
    """Return what accepting would do now, as a unified diff. For a plain file, its text."""
    data = _read(wiki, item.path) or b""
    if not (proposal := read_proposal(item.path, data)):
        return mask("".join(diff_lines(item.path, None, data)))
    return mask("".join(line for edit in proposal.edits for line in _edit_lines(wiki, edit)))


def check_still_applies(wiki: Wiki, item: ReviewItem) -> None:
    """Raise what accepting would, if a file has changed since in a way that clashes."""
    proposal = read_proposal(item.path, _read(wiki, item.path) or b"")
    if proposal is None:
        return
    for edit in proposal.edits:
        check_target(wiki, edit.path)
        rebased(edit, _read(wiki, edit.path))


def _edit_lines(wiki: Wiki, edit: Edit) -> Iterator[str]:
    """Yield the diff of one edit against today's file or, if they clash, against its base."""
    check_target(wiki, edit.path)
    current = _read(wiki, edit.path)
    try:
        old, new = current, rebased(edit, current)
    except LoreError as clash:
        yield f"# {clash.message} This is what was proposed then:\n"
        old, new = edit.base, edit.new
    yield from diff_lines(edit.path, old, new)


def _item(wiki: Wiki, path: str) -> ReviewItem | None:
    """Read a file in review/. None if it concerns another machine's page."""
    name = _id_of(path)
    data = _read(wiki, path) or b""
    try:
        proposal = read_proposal(path, data)
    except LoreError as error:
        return ReviewItem(name, path, "damaged", "", mask(error.message), [])
    if proposal is None:
        return (
            ReviewItem(name, path, "file", "", _about(path, data), [])
            if _is_for_this_machine(data)
            else None
        )
    pages = [edit for edit in proposal.edits if is_page(edit.path)]
    if not all(
        _is_for_this_machine(data) for edit in pages for data in (edit.base, edit.new) if data
    ):
        return None
    files = [edit.path for edit in proposal.edits]
    return ReviewItem(name, path, "proposal", proposal.origin, proposal.reason, files)


def _id_of(path: str) -> str:
    return path.removeprefix(REVIEW_FOLDER).removesuffix(".md")


def _is_rule_draft(path: str) -> bool:
    return path.startswith(f"{REVIEW_FOLDER}feedback/") and is_markdown(path)


def scope_of_draft(fields: Fields) -> str:
    """Return where a draft's rule would hold, or "" if it does not say.

    One that was taken from the global instructions has only a global summary, and stays global.
    """
    is_from_global = "global_summary" in fields and not fields.keys() & {"memory_summary", "topic"}
    return str(fields.get("scope") or ("global" if is_from_global else ""))


def lacks_scope(wiki: Wiki, item: ReviewItem) -> bool:
    """Return whether an item is the draft of a new rule, and does not say where that holds."""
    if not item.is_rule:
        return False
    fields = parse_page(_read(wiki, item.path) or b"").written
    return "topic" not in fields and not scope_of_draft(fields)


def _about(path: str, data: bytes) -> str:
    """Return what a file that is no proposal is, and what to do with it."""
    if path.startswith(f"{REVIEW_FOLDER}interrupted-"):
        return "What an interrupted command would have written. Copy what you want, then reject it."
    if path.startswith(f"{REVIEW_FOLDER}{INGEST}-") and path.endswith("-unverified.md"):
        return (
            "Claims that an ingest left out, because the model's quotes for them are not in the "
            "source. They may be invented. Check them against it, then reject this."
        )
    if path.startswith(f"{REVIEW_FOLDER}conflict-"):
        return "A version of a file that two machines changed. Copy what you want, then reject it."
    if _is_rule_draft(path):
        fields = parse_page(data).written
        summary = next((str(fields[key]) for key in SUMMARIES if key in fields), "")
        scope = scope_of_draft(fields) or ("an edit" if "topic" in fields else "no scope yet")
        return one_line(mask(f"A draft of a rule ({scope}): {summary or 'it has no words yet'}"))
    return f"A draft. Make it a page with `lore mv {quote(path)} pages/`."


def _is_for_this_machine(data: bytes) -> bool:
    # Looking for the key first spares parsing most pages.
    has_scope = "visibility_scope" in text_of(data).lower()
    return not has_scope or is_page_for_this_machine(parse_page(data))


def review_paths(wiki: Wiki) -> list[str]:
    """Return the path of every file in review/."""
    walk = os.walk(wiki.root / REVIEW_FOLDER)
    files = (os.path.join(folder, name) for folder, _, names in walk for name in names)
    return sorted(os.path.relpath(file, wiki.root) for file in files)


def _read(wiki: Wiki, path: str) -> bytes | None:
    return read_as_git_does(str(wiki.root / path))


def propose(
    change: Change,
    reason: str,
    origin: str,
    files: Mapping[str, str | bytes | None],
    *,
    once: bool = False,
) -> str | None:
    """Add a proposal to write `files` (None deletes), against what `change` holds for them now.

    Returns its path, or None if it would alter nothing. With `once`, for what a rerun would
    suggest again, it replaces an older one of the same reason and paths, and gives None if such
    a one was rejected.
    """
    edits = [Edit(path, change.read(path), _as_bytes(new)) for path, new in files.items()]
    proposal = Proposal(reason, origin, [edit for edit in edits if edit.base != edit.new])
    if not proposal.edits or (once and was_rejected(change.read(LOG_FILE), proposal)):
        return None
    for edit in proposal.edits:
        check_target(change.wiki, edit.path)
    path, data = proposal_file(proposal)
    if once:
        for older in untouched_proposals(change, topic(proposal)):
            if older != path:
                change.delete(older)
    if change.read(path) is None:  # one that is there may have been edited by hand
        change.write(path, data)
    return path


def was_rejected(log: bytes | None, proposal: Proposal) -> bool:
    """Return whether the log, which every machine has, records this proposal as rejected."""
    return f"{REJECTED} `{topic(proposal)}" in text_of(log)


def past_decision(wiki: Wiki, name: str) -> str:
    """Return ACCEPTED or REJECTED, as the log last says of an item's id or path; or else ""."""
    log = text_of(_read(wiki, LOG_FILE))
    item_id = _id_of(name)
    places = {each: log.rfind(f"review: {each} `{item_id}`") for each in (ACCEPTED, REJECTED)}
    last = max(places, key=places.__getitem__)
    return last if places[last] >= 0 else ""


def pages_with_cues_reviewed(now: Snapshot) -> set[str]:
    """Return the pages for which cues wait in review/, or were rejected on any machine."""
    proposed = (path for item in waiting(now.wiki) if item.origin == CUES for path in item.files)
    return {*pages_rejected(now, CUES), *proposed}


def pages_rejected(now: Snapshot, origin: str) -> set[str]:
    """Return the pages for which cues or front matter, by `origin`, were rejected."""
    log = text_of(now.read(LOG_FILE))
    return set(re.findall(rf"review: {REJECTED} {origin} for `+ ?(.+?) ?`+$", log, re.M))


def untouched_proposals(change: Change, start: str) -> Iterator[str]:
    """Yield the waiting proposals whose id begins with `start`, and that nobody has edited."""
    for path in review_paths(change.wiki):
        if not path.startswith(REVIEW_FOLDER + start):
            continue
        try:
            older = read_proposal(path, change.read(path) or b"")
        except LoreError:
            continue
        if older and proposal_file(older) == (path, change.read(path)):
            yield path


def _as_bytes(content: str | bytes | None) -> bytes | None:
    return content.encode(errors="replace") if isinstance(content, str) else content


def check_target(wiki: Wiki, path: str) -> None:
    """Raise unless a proposal may change this path. It may have been pulled or hand-edited."""
    if not path.isprintable():
        raise LoreError(f"A proposal cannot change {path!r}: the name is not plain text.", _BY_HAND)
    confined(wiki, path)
    if fold(path).startswith(REVIEW_FOLDER) or path in Visibility(wiki).ignored:
        raise LoreError(
            f"A proposal cannot change {path}: it is ignored or in {REVIEW_FOLDER}.", _BY_HAND
        )


def is_setting(path: str) -> bool:
    """Whether a file is code that would be run, or steers the checks."""
    folded = fold(path)
    return is_hidden(path) or folded == SETTINGS_FILE or folded.startswith("extensions/")


def rebased(edit: Edit, current: bytes | None) -> bytes | None:
    """What the file becomes. Later edits to it are kept, or else this raises."""
    if id_of(current) == (edit.withheld or id_of(edit.base)) or current == edit.new:
        return edit.new
    if current is not None and edit.base is not None and edit.new is not None:
        versions = (edit.base, current, edit.new)
        merged = composed(edit.path, *versions) if is_page(edit.path) else merge_cleanly(*versions)
        if merged is not None:
            return merged
    what = "was removed" if current is None else "has changed"
    raise LoreError(f"{edit.path} {what} since this was proposed, and the two clash.", _BY_HAND)
