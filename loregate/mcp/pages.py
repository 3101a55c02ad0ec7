"""Write or delete one page for a caller who sees the wiki only through `loregate.search.access`."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from loregate.gate.catalogue import page_link
from loregate.gate.change import Change, editing
from loregate.gate.check import Finding
from loregate.gate.commit import commit_paths
from loregate.gate.journal import keep_uncommitted
from loregate.search.access import Access
from loregate.search.reading import Document, citation_link, is_read_whole, load, version_of
from loregate.upkeep.new import add_page, new_fields, split_body
from loregate.upkeep.remove import remove
from loregate.upkeep.report import UpkeepReport
from vault.errors import LoreError, UsageError
from vault.layout import FEEDBACK_FOLDER, is_instructions
from vault.pages.edits import inserted, touched
from vault.pages.page import Fields
from vault.pages.parser import MAX_PAGE_BYTES
from vault.pages.writer import set_fields
from vault.projects import find_slug, project_for
from vault.text import fold, one_line, text_of, with_newlines, with_text
from vault.wiki import Wiki

Mode = Literal["whole", "edit", "append"]

_UNLINKABLE = re.compile(r"[][#|^:\\]|%%|^\s|\s$")


class WrittenPage(NamedTuple):
    """A page after a write, with the version that the next write must name."""

    cite: str
    path: str
    action: str  # created, updated or unchanged
    version: str
    findings: list[Finding]  # none is an error
    not_committed: str


class VersionConflict(LoreError):
    """The page is not the one that the caller read."""

    def __init__(self, path: str, version: str) -> None:
        cause = "has changed since it was read" if version else "exists already"
        super().__init__(f"{path} {cause}; nothing was done.", "Read it, and pass its `version`.")


def write_note(
    wiki: Wiki,
    title: str,
    body: str,
    tags: Sequence[str] = (),
    project: str | None = None,
    cues: Sequence[str] = (),
) -> WrittenPage:
    """Create and commit a page of type `note`. With a `project`, it goes in that one's folder."""
    _check_size(body)
    with editing(wiki) as change:
        lists = {"tags": [*tags], "cues": [one_line(cue) for cue in cues if cue.strip()]}
        given: Fields = {key: items for key, items in lists.items() if items}
        slug = find_slug(wiki, project) if project else _default_project(wiki, body)
        if slug:
            given["project"] = slug
        fields = new_fields(change.before.types, "note", title, given, body)
        path = add_page(change, fields, with_newlines(body), project)
        _check_place(Access(wiki), path)
        return _commit(change, path, "created")


def write_page(
    wiki: Wiki, path: str, text: str, version: str = "", mode: Mode = "whole", old_text: str = ""
) -> WrittenPage:
    """Create, replace, edit or append to a page, and commit it.

    Only appending, which can lose nothing, may change a page without its `version`.
    """
    _check_size(text)
    if bool(old_text) != (mode == "edit"):
        raise UsageError("`old_text` and the mode `edit` go together.", "Give both, or neither.")
    with editing(wiki) as change:
        access = Access(wiki)
        _check_place(access, path)
        old = change.read(path)
        if old is None:
            return _create(change, path, text, is_expected=bool(version) or mode != "whole")
        if version != version_of(old) and (version or mode != "append"):
            raise VersionConflict(path, version)
        shown = load(access, path)
        if mode == "append":
            new = _appended(change, path, old, text)
        else:
            new = _revised(shown, old, text, mode, old_text)
        if new == old:
            return WrittenPage(citation_link(path), path, "unchanged", version_of(old), [], "")
        change.write(path, new if mode == "whole" else touched(new, path))
        change.log("edit", page_link(path, ""))
        if mode != "append":
            keep_uncommitted(wiki, [path])
        return _commit(change, path, "updated")


def delete_page(wiki: Wiki, name: str, version: str, reason: str = "") -> UpkeepReport:
    """Remove a page that is still as it was read, and commit that."""
    with editing(wiki):  # the lock is held from the comparison to the removal
        access = Access(wiki)
        document = load(access, name)
        _check_place(access, document.path)
        if version != document.version:
            raise VersionConflict(document.path, version or "none")
        report = remove(wiki, [document.path], reason=reason)
        try:
            commit_paths(wiki, [*report.written, *report.removed], f"Remove {document.path}")
        except LoreError as error:
            report.left.append(f"It is not committed. {error.with_hint}")
        return report


def _check_size(text: str) -> None:
    if len(text) > MAX_PAGE_BYTES:
        raise UsageError(f"The text is larger than {MAX_PAGE_BYTES >> 20} MiB.", "Split it.")


def _check_place(access: Access, path: str) -> None:
    """Refuse a path that is no ordinary page: a source, a rule, or an agent's instructions."""
    if not access.may_hold_page(path) or is_instructions(fold(path)):
        hint = (
            "Use the path of a page, such as pages/kiln.md. "
            "Sources and the wiki's own files are changed with the `lore` command."
        )
        message = f"`{one_line(path)[:200]}` is not a page that can be changed from here."
        raise LoreError(message, hint)
    if fold(path).startswith(FEEDBACK_FOLDER):
        raise LoreError(f"{path} is a rule, which its owner decides on.", "Use `feedback`.")


def _create(change: Change, path: str, text: str, is_expected: bool) -> WrittenPage:
    if is_expected:
        hint = "It may have been moved. To create it, give the whole page and no `version`."
        raise LoreError(f"{path} does not exist; nothing was done.", hint)
    _check_name(change, path)
    content = _with_final_newline(with_newlines(text))
    change.write(path, content)
    takes_project = not path.startswith("projects/") and change.after.fields(path)
    if takes_project and (slug := _default_project(change.wiki, text)):
        change.write(path, set_fields(content.encode(), {"project": slug}, path))
    change.log("new", page_link(path, ""))
    return _commit(change, path, "created")


def _default_project(wiki: Wiki, text: str) -> str | None:
    """Return the project of the folder that the client started the server in.

    None if the front matter of `text` has a `project`; an empty one means every project.
    """
    if "project" in map(str.lower, split_body(text).fields):
        return None
    return project_for(wiki, Path.cwd())


def _check_name(change: Change, path: str) -> None:
    """Refuse a name that no link can reach, or that some machine could not check out."""
    parts = path.removesuffix(".md").split("/")
    if not path.isprintable() or any(_UNLINKABLE.search(part) for part in parts):
        hint = "Use letters, digits and hyphens, such as pages/raku-firing.md."
        raise LoreError(f"{path!r} is not a name that links can reach.", hint)
    files = change.before.files
    innermost = {PurePosixPath(file.rpartition("/")[0]) for file in files}
    folders = {str(up) for folder in innermost for up in (folder, *folder.parents)}
    new_folders = {fold(str(up)) for up in PurePosixPath(path).parents if str(up) not in folders}
    if not {fold(path), *new_folders}.isdisjoint(map(fold, (*files, *folders))):
        message = f"{path} clashes with a file, or differs from a path only in letter case."
        raise LoreError(message, "Choose another name, or spell its folder as it is.")


def _appended(change: Change, path: str, data: bytes, text: str) -> bytes:
    """Return the page with the text at its end. The text's front matter may add, not replace."""
    body = split_body(with_newlines(text))
    present = change.before.fields(path)
    if not body.text.strip():
        raise UsageError("There is no text to append.")
    added = body.fields_for(change.before.types, present)
    for key, value in added.items():
        if key in present and not (isinstance(value, list) and isinstance(present[key], list)):
            message = f"The text's front matter would change `{key}` in {path}; nothing was done."
            raise LoreError(message, "Leave it out, or change it with the mode `edit`.")
    return inserted(set_fields(data, added, path) if added else data, body.text.strip("\n"))


def _revised(shown: Document, data: bytes, text: str, mode: Mode, old_text: str) -> bytes:
    """Return the page edited or replaced, in the file's own encoding and line ends."""
    if not shown.exact:  # even an edit elsewhere could take away what makes a secret recognisable
        message = f"Part of {shown.path} is masked or unreadable, so it cannot be rewritten here."
        raise LoreError(message, "Use the mode `append`, or ask its owner to edit it.")
    if mode == "edit":
        edited = _replace_once(text_of(data), with_newlines(old_text), text, shown.path)
        return with_text(data, edited)
    if not is_read_whole(shown):
        message = f"{shown.path} is longer than one read, so replacing it could lose its end."
        raise LoreError(message, "Use the mode `edit` or `append`.")
    if _with_final_newline(with_newlines(text)) == _with_final_newline(shown.text):
        return data
    return with_text(data, _with_final_newline(text))


def _replace_once(page: str, old: str, new: str, path: str) -> str:
    """Return the page's text with `new` for `old`, which must stand in it exactly once."""
    if (start := page.find(old)) < 0:
        raise LoreError(f"`old_text` is not in {path}.", "Copy it exactly from a read.")
    if page.find(old, start + 1) >= 0:
        raise LoreError(f"`old_text` is in {path} more than once.", "Give more of its context.")
    return page.replace(old, with_newlines(new))


def _with_final_newline(text: str) -> str:
    return text if text.endswith(("\n", "\r")) else f"{text}\n"


def _commit(change: Change, path: str, action: str) -> WrittenPage:
    verb = "Add" if action == "created" else "Update"
    outcome = change.apply(commit=f"{verb} {path}")
    version = version_of(change.read(path) or b"")
    return WrittenPage(
        citation_link(path), path, action, version, outcome.findings, outcome.not_committed
    )
