"""What adoption tells a vault's owner, and the checklist of what it leaves for them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from shlex import join

from loregate.gate.check import Finding, errors
from loregate.gate.engine import all_rules
from loregate.scaffold.adopt.survey import HYPOMNEMA, KIOKU, VaultKind
from vault import layout
from vault.layout import find_text
from vault.pages.escape import as_code, as_text
from vault.secrets import mask
from vault.snapshot import Snapshot
from vault.text import few, one_line

_MAX_NAMED = 10
_RESERVED = {
    "inbox": "`lore ingest` moves what is there into sources/",
    "review": "it is for drafts that wait for `lore review`",
    "sources": "it is for original documents, which only `lore search --sources` finds",
    "extensions": "`lore install` copies agents, commands, hooks and skills from it",
    "companion": "it is for your agent's own settings",
}

CHECKLIST = "MIGRATION-adoption.md"

_INTRODUCTION = """\
# After adoption

Adoption changed no page, so these are left for you. `lore lint` shows what is left at any time.
Delete this file when you no longer need it.
"""
_REPAIR = """
`lore repair` does the mechanical part: it quotes front matter, escapes bars in tables and mends
links that have one obvious target. `lore repair --dry-run` shows that first.
"""
_HELD = (
    "Git passes over these until you add them. Put each right, then run `git add --force FILE`."
    " `lore lint` names them until then."
)
_SECRETS = "Take each out. Revoke it too, if the file is in history or has left this machine."
_ERRORS = (
    "An error in a committed file does not stop a commit, except one that changes a rule's page."
)


def checklist(
    held: Mapping[str, str], notes: Sequence[str], findings: list[Finding], *, offers_repair: bool
) -> str:
    """Return the text of the checklist, or "" when there is nothing to do."""
    if not offers_repair:
        findings = [
            each._replace(hint="") if "lore repair" in each.hint else each for each in findings
        ]
    secrets = [each for each in findings if each.rule == "secret"]
    faults = [each for each in errors(findings) if each.rule != "secret"]
    sections = [
        ("Not committed", _HELD, [f"{as_code(path)} {why}." for path, why in held.items()]),
        ("Secrets", _SECRETS, [as_code(f"{each.path}:{each.line}") for each in secrets]),
        ("To decide", "", list(notes)),
        ("Errors", _ERRORS, list(map(_error_line, faults))),
        ("Warnings", "These never stop a commit.", list(_warning_totals(findings))),
    ]
    text = "".join(_section(heading, about, items) for heading, about, items in sections if items)
    introduction = _INTRODUCTION + _REPAIR if offers_repair else _INTRODUCTION
    return mask(introduction + text) if text else ""


def remarks(notes: Snapshot, kind: VaultKind, added: Collection[str]) -> Iterator[str]:
    """Yield what the owner should decide about this vault. `added` are the files that it gains."""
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
    yield from _about_kept_files(notes, added)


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


def unsearched_folders(notes: Snapshot, kind: VaultKind) -> Counter[str]:
    """Return the folders whose names mean something else to us, and their notes' number."""
    meant = {"sources"} if kind.has_originals else set()
    if kind is HYPOMNEMA:
        meant |= {"extensions", "_drafts"}
    found = Counter[str]()
    for path in filter(layout.is_markdown, notes.files):
        if not (layout.is_hidden(path) or layout.is_page(path) or path in notes.ignored):
            folder = _first_unsearched(path.split("/")[:-1], meant)
            if folder:
                found[folder] += 1
    return found


def _named(paths: list[str]) -> str:
    return few([as_code(path) for path in paths], _MAX_NAMED)


def _first_unsearched(folders: list[str], meant: set[str]) -> str | None:
    """Return the topmost such folder on a path, unless the vault means it as we do."""
    for depth, name in enumerate(folders):
        if name.startswith("_") or (depth == 0 and name in _RESERVED):
            is_meant = name in meant or "template" in name.lower()
            return None if is_meant else "/".join(folders[: depth + 1])
    return None


def _lacks_text(notes: Snapshot, path: str) -> bool:
    """Return whether a file is a document in sources/ that has no extracted text."""
    is_document = layout.is_source(path) and path not in notes.ignored
    return is_document and not find_text(path, notes.files)


def _about_kept_files(notes: Snapshot, added: Collection[str]) -> Iterator[str]:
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


def _section(heading: str, about: str, items: list[str]) -> str:
    lines = "".join(f"- [ ] {one_line(item)}\n" for item in items)
    introduction = f"{about}\n\n" if about else ""
    return f"\n## {heading}\n\n{introduction}{lines}"


def _error_line(finding: Finding) -> str:
    """Return an error as a task. It may quote a page, so all but its code spans is escaped."""
    said = re.sub(
        r"(`[^`]+`)|[^`\s]+|`",
        lambda piece: piece[1] or as_text(piece[0]),
        f"{finding.message} {finding.hint}",
    )
    return f"{as_code(f'{finding.path}:{finding.line}')}: {said}"


def _warning_totals(findings: list[Finding]) -> Iterator[str]:
    """Yield a line for each rule that warns, the commonest first."""
    warned = Counter(each.rule for each in findings if each.severity == "warning")
    for rule, number in warned.most_common():
        about = all_rules()[rule].description.partition(". ")[0].rstrip(".")
        yield f"`{rule}` ({number:,}): {about}."
