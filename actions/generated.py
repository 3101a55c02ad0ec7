"""Generated text that every change brings up to date."""

from typing import TYPE_CHECKING

from checks.engine.gate import gate
from checks.engine.model import errors
from vault.catalogue import generated_files, generated_paths
from vault.files import is_read_only
from vault.pages.escape import as_text
from vault.secrets import mask
from vault.snapshot import Snapshot
from vault.snapshots import committed
from vault.text import one_line

if TYPE_CHECKING:
    from actions.change import Change

MAX_LOG_ENTRY = 300


def log_entry(entry: str, words: str = "") -> str:
    """A line of log.md: `entry` is our own Markdown, and `words` are a user's, which stay text."""
    # Masking comes first, since a backslash in a secret would disguise it.
    entry, words = one_line(mask(entry)), one_line(mask(words))
    if len(entry) > MAX_LOG_ENTRY:
        # The cut may fall in a code span, and set free what it holds.
        return as_text(entry[:MAX_LOG_ENTRY])
    # A comment left open would hide every later line.
    entry = entry.replace("<!--", "&lt;!--").replace("%%", "%")
    room = max(0, MAX_LOG_ENTRY - len(entry) - 1)
    return f"{entry} {as_text(words[:room])}".strip()


def regenerate(change: "Change") -> None:
    """Add index.md and hot.md to a change that has passed the gate, where that is safe."""
    after = change.after
    if not (paths := generated_paths(after)):
        return
    head = committed(change.wiki)
    held = _held_back(change, head, after)
    # A held-back page counts as it was last committed, which is what other machines see.
    pages = held.difference(paths)
    shareable = after.changed(dict.fromkeys(pages) | dict(head.read_many(pages)))
    for path, data in generated_files(shareable, [change.before, head]).items():
        # Rewriting a file that is itself held back would draw it into this change's commit.
        stays_held = path in held and _still_fails(head, after, path, data)
        if not (stays_held or is_read_only(change.wiki.root / path)):
            change.write(path, data)


def _held_back(change: "Change", head: Snapshot, after: Snapshot) -> set[str]:
    """Uncommitted pages and root files that the gate would refuse."""
    edited = [path for path in change.before.differences(head) if after.has_links(path)]
    if not edited:
        return set()
    failing = {finding.path for finding in errors(gate(head, after))}
    return failing.intersection(edited)


def _still_fails(head: Snapshot, after: Snapshot, path: str, data: bytes) -> bool:
    return any(each.path == path for each in errors(gate(head, after.changed({path: data}))))
