"""The last check before a push. A commit made with `--no-verify` has had no other."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from actions.history import trees
from actions.history.trees import Entry
from actions.sync.versions import worth_scanning
from checks.engine.model import Finding, errors
from checks.engine.registry import all_checks, run_check
from checks.engine.scope import Scope
from vault.editor_files import is_temporary
from vault.errors import LoreError
from vault.git import git_line, git_paths
from vault.layout import SETTINGS_FILE
from vault.secrets import mask, scan
from vault.snapshot import Snapshot
from vault.snapshots import committed
from vault.wiki import Wiki

_LEAKS = {"secrets": "secret", "ignored": "ignored-path"}  # check and rule
_TEMPORARY = "temporary-file"
_FULL_DIFFS = ("--raw", "--no-abbrev", "--no-renames", "--root", "-m")


def refuse_leaks(wiki: Wiki, head: str, theirs: str | None) -> None:
    """Every version of every file that the remote lacks counts, even one removed since."""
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


def _temporary_files(now: Snapshot, versions: dict[str, list[Entry]]) -> Iterator[Finding]:
    message = "This is an editor's temporary file, which may hold private text."
    known = now.files.keys() | versions.keys()
    for path in versions:
        if is_temporary(path, known):
            yield Finding(path, 0, _TEMPORARY, message, "")


def _in_files(
    now: Snapshot, there: Snapshot, versions: dict[str, list[Entry]]
) -> Iterator[Finding]:
    versions = worth_scanning(now.wiki, versions, now.settings["secrets"]["allow"])
    for layer in zip_longest(*versions.values()):
        entries = {path: entry for path, entry in zip(versions, layer, strict=True) if entry}
        then = trees.with_entries(now, entries)
        # Today's settings decide, so that allowing a harmless value also frees earlier commits.
        then.checked_settings, then.ignored = now.checked_settings, now.ignored
        if found := _leaks(then, list(entries)):
            known = {(f.path, f.message) for f in _leaks(there, [f.path for f in found])}
            yield from (f for f in found if f.rule != "secret" or (f.path, f.message) not in known)


def _new_versions(wiki: Wiki, there: Snapshot, span: list[str]) -> dict[str, list[Entry]]:
    """The contents of each path that the remote lacks, the newest first."""
    sent = (git_line(wiki.root, "rev-list", "--objects", *span) or "").split("\n")
    new = {line.partition(" ")[0] for line in sent}
    words = git_paths(wiki.root, "log", *_FULL_DIFFS, "--format=", *span, "--")
    versions: dict[str, dict[Entry, None]] = {}
    for raw, path in zip(words[::2], words[1::2], strict=True):
        entry = trees.read_difference(raw).new
        if entry and entry.id in new and there.files.get(path) != entry.id:
            versions.setdefault(path, {})[entry] = None
    return {path: list(entries) for path, entries in versions.items()}


def _leaks(snapshot: Snapshot, paths: list[str]) -> list[Finding]:
    scope, checks = Scope(snapshot, snapshot, paths), all_checks()
    found = [f for name in _LEAKS for f in run_check(checks[name], scope, snapshot.settings)]
    return [finding for finding in errors(found) if finding.rule in _LEAKS.values()]


def _in_messages(now: Snapshot, span: list[str]) -> Iterator[Finding]:
    options = ("--format=%h %B", *span, "--")
    for text in git_paths(now.wiki.root, "log", *options):
        for secret in scan(text, now.settings["secrets"]["allow"]):
            yield Finding(f"the message of {text.split()[0]}", 0, "secret", secret.message(), "")


def _remedy(wiki: Wiki, leak: Finding, head: str, theirs: str | None) -> str:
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
