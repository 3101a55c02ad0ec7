"""Commit every valid change in the working tree, in one commit whose message says what changed.

The commit is built in an index of its own, so nothing is ever stashed or reverted: what is held
back stays on disk as it is.
"""

from collections.abc import Sequence
from shlex import join
from typing import NamedTuple

from loregate.gate.change import Change, editing
from loregate.gate.check import Refused, Scope
from loregate.gate.commit import (
    CONFIG_FILE,
    HookRefused,
    as_on_disk,
    commit_entries,
    satisfy_user_hooks,
)
from loregate.gate.history import TreeEntries, TreeEntry, require_movable_branch, with_entries
from loregate.gate.own_writes import saved_by_hand
from loregate.sync.selection import Selection, first_to_fail, removed_together
from loregate.sync.state import SyncNotice
from vault.display import count
from vault.editor_files import is_editor_file
from vault.errors import LoreError
from vault.git import SUBMODULE, git_paths
from vault.layout import ANSWERS_FILE, MANIFEST_FILE, REVIEW_FOLDER, is_markdown, is_root_file, stem
from vault.snapshot import Snapshot, commit_id, committed
from vault.text import few, fold, one_line
from vault.visibility import Visibility
from vault.wiki import Wiki

_MAX_SUBJECT = 72
_MAX_BODY_LINES = 100
_VERBS = ("add", "rename", "update", "remove")
_MAX_HOOK_SEARCHES = 5
_CODE_HINT = "Undo it with `git restore .lore`, or commit it yourself with `git commit`."
_TWIN_REMOVED = "It is gone along with a file that macOS takes for the same one."
_TWIN_HINT = "If both should go, commit that yourself with `git commit`."


class CommitResult(NamedTuple):
    """The paths that were committed, and a notice for each change that was held back."""

    paths: list[str]
    held_back: list[SyncNotice]
    postponed: Sequence[str] = ()  # pages that are still being typed in, and what needs them


def commit_valid(wiki: Wiki, still_seconds: float = 0) -> CommitResult:
    """Commit the changes that pass the gate and the user's own hooks, and hold back the rest.

    A page that a person has saved in the last `still_seconds` is left for a later sync.
    """
    with editing(wiki) as change:
        require_movable_branch(wiki)
        _regenerate(change)
        head = commit_id(wiki)
        before = committed(wiki, head)
        selection, entries = _select(wiki, head, before, still_seconds)
        if _refusal(wiki, head, entries):  # a formatter fails once, having mended the files
            selection, entries = _select(wiki, head, before, still_seconds)
            entries = _hold_until_hooks_pass(wiki, head, selection, entries)
        if entries:
            commit_entries(wiki, head, entries, _commit_message(before, entries))
        return CommitResult(sorted(entries), selection.notices, selection.postponed)


def preview_commit(wiki: Wiki) -> CommitResult:
    """Return what `commit_valid` would do, but for the user's own hooks, which may change files."""
    with wiki.lock():
        require_movable_branch(wiki)
        head = commit_id(wiki)
        selection, entries = _select(wiki, head, committed(wiki, head))
        return CommitResult(sorted(entries), selection.notices)


def _regenerate(change: Change) -> None:
    """Bring the generated text on disk up to date, if that can be done."""
    try:
        change.apply()
    except (Refused, PermissionError):
        return  # the commit's own copy of the generated text is made either way


def _select(
    wiki: Wiki, head: str | None, before: Snapshot, still_seconds: float = 0
) -> tuple[Selection, dict[str, TreeEntry | None]]:
    """Return the selection of valid changes, and the entries that commit it."""
    changes = _changes(wiki, head, before)
    selection = Selection(before, changes)
    if head:  # otherwise this is the first commit, which `lore init` could not make
        _hold_code(wiki, selection)
    for path in removed_together(changes):
        selection.hold(path, _TWIN_REMOVED, _TWIN_HINT)
    for path, entry in changes.items():
        if entry and entry.mode == SUBMODULE:
            selection.hold(path, "It is a repository of its own.", "Commit it with `git commit`.")
    entries = selection.settle()
    # What a pull puts in review/ is not noted as lore's own write, and must go at once.
    pages = [p for p in selection.chosen if is_markdown(p) and not p.startswith(REVIEW_FOLDER)]
    if being_typed := saved_by_hand(wiki, pages, still_seconds):
        entries = selection.postpone(being_typed)
    return selection, entries


def _hold_code(wiki: Wiki, selection: Selection) -> None:
    """Hold back the changes to Loregate's own code, under one notice.

    An upgrade changes hundreds of files, and what it writes beside them needs the new code.
    """
    code = [path for path in selection.chosen if fold(path).split("/")[0] == ".lore"]
    if not code:
        return

    beside = [
        p for p in selection.chosen if p.startswith((ANSWERS_FILE, CONFIG_FILE, "MIGRATION-"))
    ]
    if MANIFEST_FILE in code:
        git = join(["git", "-C", str(wiki.root)])
        commit = f'{git} add {join([".lore", *beside])} && {git} commit -m "Upgrade Loregate"'
        hint = f"Look it over, then commit it: {commit}"
        selection.hold_as_one(".lore/", [*code, *beside], "Sync never commits an upgrade.", hint)
    else:
        name = code[0] if len(code) == 1 else ".lore/"
        selection.hold_as_one(name, code, "Sync never commits Loregate's own code.", _CODE_HINT)


def _changes(wiki: Wiki, head: str | None, before: Snapshot) -> dict[str, TreeEntry | None]:
    """Return each uncommitted change that sync may commit. None stands for a removal."""
    lines = git_paths(wiki.root, "status", "--porcelain", "-uall", "--no-renames")
    if any("U" in line[:2] or line[:2] in ("AA", "DD") for line in lines):
        hint = "Resolve those that `git status` lists, then run `lore sync`."
        raise LoreError("Git has conflicts that are not resolved.", hint)
    paths = {line[3:] for line in lines}
    known = paths | before.files.keys()
    editors = {path for path in paths if is_editor_file(path, known)}
    # Both versions count: a line taken out of .loreignore lets files go only once it is committed.
    ignored = _ignored(wiki, before, paths)
    removed = {line[3:] for line in lines if line[0] == "D"} & ignored  # by `git rm --cached`
    # Of an editor's file that git tracks, only the removal is committed.
    removed |= {line[3:] for line in lines if "D" in line[:2]} & editors & before.files.keys()
    wanted = {p for p in paths - removed - editors if p in before.files or p not in ignored}
    wanted = {path for path in wanted if not path.endswith("/")}
    return (as_on_disk(wiki, head, wanted) if wanted else {}) | dict.fromkeys(removed)


def _ignored(wiki: Wiki, before: Snapshot, paths: set[str]) -> set[str]:
    on_disk = Visibility(wiki).ignored
    return {path for path in paths if path in on_disk or path in before.ignored}


def _refusal(wiki: Wiki, head: str | None, entries: TreeEntries) -> HookRefused | None:
    """Run the user's hooks on `entries`, and return their refusal if there is one."""
    try:
        satisfy_user_hooks(wiki, head, entries)
    except HookRefused as refusal:
        return refusal
    return None


def _hold_until_hooks_pass(
    wiki: Wiki, head: str | None, selection: Selection, entries: dict[str, TreeEntry | None]
) -> dict[str, TreeEntry | None]:
    """Hold back files until the user's hooks pass, and return the rest.

    A hook does not say which file it minds, so search for it; after a few, hold back all.
    """

    def fails(paths: Sequence[str]) -> bool:
        return bool(_refusal(wiki, head, {path: selection.chosen[path] for path in paths}))

    searches = 0
    while refusal := _refusal(wiki, head, entries):
        if not (paths := sorted(selection.chosen)):
            return {}
        searches += 1
        refused = paths if searches > _MAX_HOOK_SEARCHES else [first_to_fail(paths, fails)]
        for path in refused:
            selection.hold(path, refusal.message, refusal.hint)
        entries = selection.settle()
    return entries


def _commit_message(before: Snapshot, entries: TreeEntries) -> str:
    """Return a message that sums up the changes, and then lists them."""
    scope = Scope(with_entries(before, entries), before)
    origins = {path: scope.origin(path) for path in sorted(entries) if entries[path]}
    done = [(_verb(path, old), old or path, path) for path, old in origins.items()]
    moved = set(origins.values())
    done += [("remove", p, p) for p in sorted(entries) if not entries[p] and p not in moved]
    done.sort(key=lambda step: _VERBS.index(step[0]))
    lines = [f"{verb} {old}" + (f" to {new}" if old != new else "") for verb, old, new in done]
    if len(lines) > _MAX_BODY_LINES:
        lines[_MAX_BODY_LINES:] = [f"and {len(lines) - _MAX_BODY_LINES} more"]
    subject = _subject([step for step in done if _belongs_in_subject(step[2])] or done)
    return "\n".join([subject[0].upper() + subject[1:], "", *map(one_line, lines)])


def _belongs_in_subject(path: str) -> bool:
    """Return whether a path is worth naming in a commit's subject.

    The catalogue and the log change with almost everything, and a placeholder says nothing.
    """
    return not is_root_file(path) and not path.endswith("/.gitkeep")


def _verb(path: str, origin: str | None) -> str:
    if origin is None:
        return "add"
    return "update" if origin == path else "rename"


def _subject(done: list[tuple[str, str, str]]) -> str:
    """Return a subject for (verb, old path, new path) steps, with as many names as fit."""
    names: dict[str, list[str]] = {}
    for verb, old, new in done:
        name = _name(new) if _name(old) == _name(new) else f"{_name(old)} to {_name(new)}"
        names.setdefault(verb, []).append(name)
    for limit in (3, 2, 1):
        subject = "; ".join(f"{verb} {few(each, limit)}" for verb, each in names.items())
        if len(subject) <= _MAX_SUBJECT:
            return subject
    return "; ".join(f"{verb} {count(len(each), 'file')}" for verb, each in names.items())


def _name(path: str) -> str:
    """Return a page's short name, with its project if it has one."""
    top, *rest = path.split("/")
    project = f"{rest[0]}/" if top == "projects" and len(rest) > 1 else ""
    return one_line(project + stem(path))
