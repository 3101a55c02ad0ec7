"""What the owner of a vault should know about how its folders and files are treated from now on."""

from collections import Counter
from collections.abc import Collection, Iterator
from shlex import join

from actions.adopt.formats import HYPOMNEMA, KIOKU, Format
from vault import layout
from vault.pages.escape import as_code
from vault.snapshot import Snapshot
from vault.sources.paths import find_text
from vault.text import few

_MAX_NAMED = 10
_RESERVED = {
    "inbox": "`lore ingest` moves what is there into sources/",
    "review": "it is for drafts that wait for `lore review`",
    "sources": "it is for original documents, which only `lore search --sources` finds",
    "extensions": "`lore install` copies agents, commands, hooks and skills from it",
    "companion": "it is for your agent's own settings",
}


def remarks(notes: Snapshot, kind: Format, added: Collection[str]) -> Iterator[str]:
    for folder, number in sorted(unsearched_folders(notes, kind).items()):
        why = _RESERVED.get(folder, "its name starts with `_`")
        cause = f"{as_code(folder + '/')} holds no pages: {why}."
        yield f"{cause} To have its notes ({number:,}) searched and checked, rename the folder."
    if any(_lacks_text(notes, path) for path in notes.files):
        yield "Some documents in `sources/` have no text to search or quote: `lore ingest sources`."
    if kind is KIOKU:
        yield "`raw-sources/` is not searched. `lore ingest raw-sources` copies it into `sources/`."
    if "wiki/hot.md" in notes.files and "hot.md" not in notes.files:
        how = "copy your notes there" if "hot.md" in added else "`lore mv wiki/hot.md hot.md`"
        yield f"A session opens with `hot.md` at the top, not with `wiki/hot.md`: {how}."
    yield from _kept_files(notes, added)


def about_editor_files(tracked: list[str], untracked: list[str]) -> Iterator[str]:
    """Say which of an editor's own files git has, and which stay out of it."""
    if tracked:
        command = join(["git", "rm", "--cached", "--", *tracked[:_MAX_NAMED]])
        yield (
            f"Git tracks {_named(tracked)}, which an editor keeps for one machine. Sync commits "
            f"no change to such a file. To take it out of git and keep it: {as_code(command)}."
        )
    if untracked:
        yield f"An editor's temporary and state files stay out of git: {_named(untracked)}."


def _named(paths: list[str]) -> str:
    return few([as_code(path) for path in paths], _MAX_NAMED)


def unsearched_folders(notes: Snapshot, kind: Format) -> Counter[str]:
    """Folders of notes whose names mean something else to us, with how many notes each has."""
    meant = {"sources"} if kind.has_originals else set()
    meant |= {"extensions", "_drafts"} if kind is HYPOMNEMA else set()
    found = Counter[str]()
    for path in filter(layout.is_markdown, notes.files):
        if not (layout.is_hidden(path) or layout.is_page(path) or path in notes.ignored):
            folders = path.split("/")[:-1]
            found.update(_first_unsearched(folders, meant))
    return found


def _first_unsearched(folders: list[str], meant: set[str]) -> list[str]:
    for depth, name in enumerate(folders):
        if name.startswith("_") or (depth == 0 and name in _RESERVED):
            is_meant = name in meant or "template" in name.lower()
            return [] if is_meant else ["/".join(folders[: depth + 1])]
    return []


def _lacks_text(notes: Snapshot, path: str) -> bool:
    is_document = layout.is_source(path) and path not in notes.ignored
    return is_document and not find_text(path, notes.files)


def _kept_files(notes: Snapshot, added: Collection[str]) -> Iterator[str]:
    own = notes.read("CLAUDE.md")
    if own is not None and "AGENTS.md" in added and b"@AGENTS.md" not in own:
        yield "Add the line `@AGENTS.md` to your `CLAUDE.md`, so that Claude learns the commands."
    if ".pre-commit-config.yaml" in notes.files:
        yield (
            "Your `.pre-commit-config.yaml` runs after the wiki's checks. If it has a formatter, "
            "give it `exclude: ^(\\.lore|sources)/`."
        )
    if layout.SETTINGS_FILE in notes.files:
        yield "Your `lore.toml` is kept as it was, so it makes no allowance for these notes."
