"""The last check before a push. A commit made with `--no-verify` has had no other."""

import re
from collections.abc import Collection, Iterator
from itertools import chain, pairwise, zip_longest

from loregate.gate import history
from loregate.gate.check import Finding, Scope, errors
from loregate.gate.engine import all_checks, run_check
from loregate.gate.history import TreeEntry
from vault.editor_files import is_temporary
from vault.errors import LoreError
from vault.git import git_line, git_paths, read_blobs
from vault.layout import SETTINGS_FILE
from vault.secrets import mask, scan
from vault.snapshot import Snapshot, committed
from vault.text import decode
from vault.wiki import Wiki

_BATCH = 100
_CONTEXT_LINES = 12  # a credential's name, or a key's first line, may stand above it
_CELL_BORDER = re.compile(rb"[|,;\t]")
_LEAKS = {"secrets": "secret", "ignored": "ignored-path"}  # check and rule
_TEMPORARY = "temporary-file"
_FULL_DIFFS = ("--raw", "--no-abbrev", "--no-renames", "--root", "-m")


def refuse_leaks(wiki: Wiki, head: str, theirs: str | None) -> None:
    """Raise if a push would send a secret, an ignored file or an editor's temporary file.

    Every version of every file that the remote lacks counts, even one removed since.
    """
    span = [head, f"^{theirs}"] if theirs else [head]
    now, there = committed(wiki, head), committed(wiki, theirs)
    versions = _new_versions(wiki, there, span)
    leaks = chain(
        _temporary_files(now, versions), _in_files(now, there, versions), _in_messages(now, span)
    )
    if leak := next(leaks, None):
        where = f"{leak.path}:{leak.line}" if leak.line else leak.path
        message = f"Nothing was pushed. In a commit made here, {where}: {leak.message}"
        raise LoreError(mask(message), _remedy(wiki, leak, head, theirs))


def _temporary_files(now: Snapshot, versions: dict[str, list[TreeEntry]]) -> Iterator[Finding]:
    message = "This is an editor's temporary file, which may hold private text."
    known = now.files.keys() | versions.keys()
    for path in versions:
        if is_temporary(path, known):
            yield Finding(path, 0, _TEMPORARY, message, "")


def _in_files(
    now: Snapshot, there: Snapshot, versions: dict[str, list[TreeEntry]]
) -> Iterator[Finding]:
    """Yield the leaks in the new versions of files, except secrets that the remote has already."""
    versions = worth_scanning(now.wiki, versions, now.settings["secrets"]["allow"])
    for layer in zip_longest(*versions.values()):
        entries = {path: entry for path, entry in zip(versions, layer, strict=True) if entry}
        then = history.with_entries(now, entries)
        # Today's settings decide, so that allowing a harmless value also frees earlier commits.
        then.checked_settings = now.checked_settings
        then.ignored = now.ignored
        if found := _leaks(then, list(entries)):
            known = {(f.path, f.message) for f in _leaks(there, [f.path for f in found])}
            yield from (f for f in found if f.rule != "secret" or (f.path, f.message) not in known)


def _new_versions(wiki: Wiki, there: Snapshot, span: list[str]) -> dict[str, list[TreeEntry]]:
    """Return the contents of each path that the remote lacks, the newest first."""
    sent = (git_line(wiki.root, "rev-list", "--objects", *span) or "").split("\n")
    new = {line.partition(" ")[0] for line in sent}
    words = git_paths(wiki.root, "log", *_FULL_DIFFS, "--format=", *span, "--")
    versions: dict[str, dict[TreeEntry, None]] = {}
    for raw, path in zip(words[::2], words[1::2], strict=True):
        entry = history.read_difference(raw).new
        if entry and entry.id in new and there.files.get(path) != entry.id:
            versions.setdefault(path, {})[entry] = None
    return {path: list(entries) for path, entries in versions.items()}


def _leaks(snapshot: Snapshot, paths: list[str]) -> list[Finding]:
    """Return what the checks for secrets and ignored files find in `paths`."""
    scope = Scope(snapshot, snapshot, paths)
    checks = all_checks()
    found = [f for name in _LEAKS for f in run_check(checks[name], scope, snapshot.settings)]
    return [finding for finding in errors(found) if finding.rule in _LEAKS.values()]


def _in_messages(now: Snapshot, span: list[str]) -> Iterator[Finding]:
    """Yield the secrets in the messages of the commits that would be pushed."""
    options = ("--format=%h %B", *span, "--")
    for text in git_paths(now.wiki.root, "log", *options):
        for secret in scan(text, now.settings["secrets"]["allow"]):
            yield Finding(f"the message of {text.split()[0]}", 0, "secret", secret.message(), "")


def _remedy(wiki: Wiki, leak: Finding, head: str, theirs: str | None) -> str:
    """Return the hint that says how to allow a leak, or how to take its commit back."""
    first = ("rev-list", "--first-parent", "--max-parents=0", head)
    start = git_line(wiki.root, *(("merge-base", head, theirs) if theirs else first)) or head
    allow = f"`[secrets] allow` in {SETTINGS_FILE}"
    if_harmless = {
        "secret": f"If it is harmless, add its fingerprint to {allow}.\n",
        _TEMPORARY: "If it is harmless, push these commits yourself with `git push`.\n",
    }
    return if_harmless.get(leak.rule, "") + (
        "To take back the commits that were never pushed, keeping every file as it is now, run\n"
        f"`git reset {start[:12]}`, then `lore sync`."
    )


def worth_scanning(
    wiki: Wiki, versions: dict[str, list[TreeEntry]], allowed: Collection[str]
) -> dict[str, list[TreeEntry]]:
    """Return each path's newest version, and the older ones that may hold a secret of their own."""
    chosen = {path: entries[:1] for path, entries in versions.items()}
    several = {path: entries for path, entries in versions.items() if len(entries) > 1}
    last_path = None
    newer = b""
    for path, entry, data in _contents(wiki, several):
        if path == last_path and _may_hold_more(data, newer, allowed):
            chosen[path].append(entry)
        last_path = path
        newer = data
    return chosen


def _contents(
    wiki: Wiki, versions: dict[str, list[TreeEntry]]
) -> Iterator[tuple[str, TreeEntry, bytes]]:
    """Yield each version with its bytes, reading a batch at a time."""
    listed = [(path, entry) for path, entries in versions.items() for entry in entries]
    for start in range(0, len(listed), _BATCH):
        batch = listed[start : start + _BATCH]
        blobs = read_blobs(wiki.root, [entry.id for _, entry in batch])
        for (path, entry), data in zip(batch, blobs, strict=True):
            yield path, entry, data


def _may_hold_more(data: bytes, newer: bytes, allowed: Collection[str]) -> bool:
    """Return whether `data` may hold a secret that `newer` does not."""
    if b"\0" in data or b"\0" in newer:  # UTF-16 or binary: the check itself knows what to do
        return True
    if data.endswith(b"\n") and newer.startswith(data):
        return False
    lines = data.splitlines()
    near = _near_changes(lines, newer.splitlines())
    excerpt = b"".join(lines[number] + b"\n" for number in sorted(near))
    return bool(scan(decode(excerpt).content, allowed))


def _near_changes(lines: list[bytes], newer: list[bytes]) -> set[int]:
    """Return the numbers of the lines around each place where `lines` differ from `newer`."""
    # Lines compare in pairs, so that a place also counts where `newer` put a line between two.
    known = set(pairwise([None, *newer, None]))
    near: set[int] = set()
    for number, pair in enumerate(pairwise([None, *lines, None])):
        if pair not in known:
            start, end = number - _CONTEXT_LINES, number + _CONTEXT_LINES
            near.update(range(max(start, 0), min(end, len(lines))))
    # A column's heading names every cell below it, however far.
    for table in _tables(lines):
        if not near.isdisjoint(table):
            near.update(table)
    return near


def _tables(lines: list[bytes]) -> Iterator[range]:
    """Yield each run of lines that could be a Markdown, CSV or TSV table, and is no list."""
    start = None
    for number, line in enumerate([*lines, b""]):
        has_cells = _CELL_BORDER.search(line)
        if start is None and has_cells and not line.startswith(b"- "):
            start = number
        elif start is not None and not has_cells:
            yield range(start, number)
            start = None
