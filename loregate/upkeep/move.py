"""Rename or move a page, an attachment, a source or a folder. Links follow."""

import os
import posixpath
import stat
from pathlib import Path

from loregate.gate.change import Change, confined, editing
from loregate.sources.library import Library
from loregate.sources.store import move_source
from loregate.upkeep.relink import Relinker, Spellings, follow
from loregate.upkeep.report import UpkeepReport, done_already, files_in, refuse_own_file
from vault import layout
from vault.errors import LoreError
from vault.files import read_json, write_json
from vault.links import logseq
from vault.links.editing import Splice, spliced
from vault.links.names import NoSuchFile, find_file
from vault.pages.escape import as_code
from vault.pages.page import LOGSEQ
from vault.pages.writer import set_fields
from vault.snapshot import Snapshot
from vault.text import fold
from vault.wiki import Wiki

MOVES_REMEMBERED = 20


def move(wiki: Wiki, old: str, new: str, *, dry_run: bool = False) -> UpkeepReport:
    """Move a file or folder. `new` is a path, a folder to move into, or a name without `.md`."""
    with editing(wiki) as change:
        try:
            old, new, moves = _plan(change.before, old, new)
        except NoSuchFile:
            if done := done_already(change, "move", old):
                return done
            raise
        change.modes = {to: mode for path, to in moves.items() if (mode := _mode(wiki.root / path))}
        moves = _move_files(change, moves)
        relinker = Relinker(change.before, moves, _undone(wiki, moves))
        followed = follow(relinker)
        for path, data in followed.files.items():
            change.write(moves.get(path, path), data)
        (old_folder, old_slug), (new_folder, new_slug) = map(posixpath.split, (old, new))
        if old_folder == new_folder == "projects" and not layout.is_markdown(old):
            followed.steps.extend(_follow_project(change, old_slug, new_slug))
            note = f"Rules with `scope: project:{old_slug}` need the new slug, {new_slug}."
            followed.left.append(note)
        change.log("move", f"{as_code(old)} to {as_code(new)}")
        if not dry_run:
            _remember(wiki, moves, relinker.record)
        outcome = change.apply(dry_run=dry_run)
        steps = [f"move {path} to {to}" for path, to in moves.items()]
        return UpkeepReport.of(steps + followed.steps, followed.left, outcome)


def _plan(snapshot: Snapshot, old: str, new: str) -> tuple[str, str, dict[str, str]]:
    """Return the old path, the new path, and the new path of each file that moves."""
    inside = files_in(snapshot, old)
    old = old if inside else Library(snapshot).original_of(find_file(snapshot, old))
    new = _destination(snapshot, old, new, is_folder=bool(inside))
    if new == old or new.startswith(f"{old}/"):
        raise LoreError(f"{old} cannot be moved to itself, or into itself.", "Give another place.")
    moves = {path: new + path.removeprefix(old) for path in inside or [old]}
    staying = {fold(path) for path in snapshot.files if path not in moves}
    for path, to in moves.items():
        refuse_own_file(path)
        _check_free(snapshot, path, to, staying)
    return old, new, moves


def _destination(snapshot: Snapshot, old: str, new: str, *, is_folder: bool) -> str:
    """Return the whole path that `new` stands for."""
    folder, name = posixpath.split(old)
    is_there = fold(new) != fold(old) and (snapshot.wiki.root / new).is_dir()
    if new.endswith("/") or is_there:
        return posixpath.normpath(posixpath.join(new, name))
    if is_folder or not layout.is_markdown(old) or layout.is_markdown(new):
        return new
    if snapshot.dialect == LOGSEQ and not files_in(snapshot, new.partition("/")[0]):
        new = new.replace("/", logseq.slash_in_a_file_name(logseq.config_text(snapshot)))
    return f"{new if '/' in new else posixpath.join(folder, new)}.md"


def _check_free(snapshot: Snapshot, path: str, to: str, staying: set[str]) -> None:
    """Raise unless `path` can move to `to`. `staying` are the other files' folded paths."""
    file = confined(snapshot.wiki, to)
    if path in snapshot.symlinks:
        raise LoreError(f"{path} is a symbolic link.", "Move it with `git mv`.")
    if not to.isprintable() or (layout.is_hidden(to) and not layout.is_hidden(path)):
        raise LoreError(f"{to!r} is not a name that links can reach.", "Choose another.")
    is_itself = fold(to) == fold(path) and to not in snapshot.files  # as macOS sees it
    if fold(to) in staying or (os.path.lexists(file) and not is_itself):
        raise LoreError(f"{to} exists already.", "Choose another name, or use `lore merge`.")
    if blocker := next((up for up in file.parents if up.is_file()), None):
        raise LoreError(f"{blocker.name} is a file, not a folder.", "Choose another place.")


def _move_files(change: Change, planned: dict[str, str]) -> dict[str, str]:
    """Move the files, and return every move: a source takes its text along."""
    library = Library(change.before)
    moves = dict[str, str]()
    for path, to in planned.items():
        if path in moves:
            continue
        if layout.is_source(path):
            suffix = path.removeprefix(library.original_of(path))
            moves |= move_source(change, path, to.removesuffix(suffix))
        else:
            data = change.read(path) or b""
            change.delete(path)
            change.write(to, data)
            moves[path] = to
    return {path: to for path, to in moves.items() if path in change.before.files}


def _mode(file: Path) -> int | None:
    return stat.S_IMODE(file.stat().st_mode) if file.exists() else None


def _follow_project(change: Change, old_slug: str, new_slug: str) -> list[str]:
    """Give a renamed project's new slug to `project` fields and citations of code. Return steps."""
    after = change.after
    steps = []
    for path, page in after.pages().items():
        citing = {
            Splice(*each.address_span, f"<code:{new_slug}/{each.path.replace('%', '%25')}>")
            for each in page.code_citations
            if fold(each.project) == fold(old_slug)
        }
        belongs = fold(str(after.fields(path).get("project", ""))) == fold(old_slug)
        if (citing or belongs) and not page.problems:
            data = spliced(change.read(path) or b"", citing)
            change.write(path, set_fields(data, {"project": new_slug}, path) if belongs else data)
            steps.append(f"update the project's slug in {path}")
    return steps


def _undone(wiki: Wiki, moves: dict[str, str]) -> Spellings | None:
    """How links were spelled before the opposite move, so that moving back restores each byte."""
    opposite = {to: path for path, to in moves.items()}
    history = read_json(wiki.state / "moves.json", [])
    return next((record for made, record in reversed(history) if made == opposite), None)


def _remember(wiki: Wiki, moves: dict[str, str], record: Spellings) -> None:
    history = [*read_json(wiki.state / "moves.json", []), (moves, record)]
    write_json(wiki.state / "moves.json", history[-MOVES_REMEMBERED:], durable=False)
