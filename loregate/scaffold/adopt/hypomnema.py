"""What only a Hypomnema vault has: its ignore files, scopes made from paths, types and git hook."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from loregate.rules.claude import path_id
from loregate.rules.rulebook import scope_key
from vault.files import read_optional
from vault.git import git_line
from vault.layout import SCHEMA_FILE, is_feedback, is_page
from vault.pages.escape import as_code
from vault.patterns import Patterns, literal
from vault.snapshot import Snapshot
from vault.text import split_lines, text_of
from vault.wiki import Wiki

_NAMES_FOR_SECRETS = ("*credentials*", "*secret*", "*token*", "*password*", "*passwd*")
_GLOBS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}

RETIRED_HOOK = "pre-commit.hypomnema"

_HOME = r"(?:~|/root|/(?:home|Users)/[^/]+)(/.+)"
_HOME_ID = r"-(?:root|(?:home|users)-[^-]+)"
_GUARD = re.compile(rb"# hypo-managed:pre-commit:start.*?# hypo-managed:pre-commit:end", re.S)


class Translation(NamedTuple):
    """An ignore file's patterns in git's syntax, and remarks on those whose meaning changed."""

    lines: list[str]
    notes: list[str]  # they name no file, since the checklist is committed


def translate(name: str, data: bytes, paths: Collection[str]) -> Translation:
    """Turn Hypomnema's ignore file `name` into patterns that hide at least the same `paths`."""
    lines: list[str] = []
    notes: list[str] = []
    for number, line in enumerate(map(str.strip, split_lines(text_of(data))), 1):
        if not line or line.startswith("#"):
            continue
        spelled = _in_git_syntax(line)
        old = _hypomnema_matcher(line)
        new = Patterns(spelled)
        before = {path for path in paths if old.fullmatch(path)}
        after = {path for path in paths if path in new}
        lines += [*spelled, *map(literal, sorted(before - after))]
        remarks = _remarks(line, spelled, after - before, before)
        notes += (f"{name}:{number}: {as_code(line)} {remark}" for remark in remarks)
    return Translation(lines, notes)


def scope_slugs(notes: Snapshot) -> dict[str, str]:
    """Return the project behind each scope made from a path, where only one has that path."""
    known = _working_dirs(notes)
    found = {name: _projects_at(name, known) for name in _path_scopes(notes)}
    return {name: slugs[0] for name, slugs in found.items() if len(slugs) == 1}


def declared_types(notes: Snapshot) -> list[str]:
    """Return the first column of the "Page Type Taxonomy" table in SCHEMA.md."""
    inside = False
    names = []
    for line in split_lines(notes.text(SCHEMA_FILE).lower()):
        if line.startswith("## "):
            inside = "page type taxonomy" in line
        elif inside and (cell := re.match(r"\s*\|\s*`([\w-]+)`", line)):
            names.append(cell[1])
    return names


def guard_hook(wiki: Wiki) -> Path | None:
    """Return Hypomnema's git hook, if it holds nothing else. It would refuse our file names."""
    hook = _pre_commit_hook(wiki)
    if hook is None:
        return None
    rest, blocks = _GUARD.subn(b"", read_optional(hook) or b"")
    return hook if blocks and rest.strip() == b"#!/bin/sh" else None


def hypomnema_notes(notes: Snapshot, scopes: dict[str, str]) -> Iterator[str]:
    """Yield what the owner must see to: scopes with no project, held-back text, the hook."""
    wiki = notes.wiki
    slugs = _working_dirs(notes)
    for name in _path_scopes(notes):
        if name in scopes:
            continue
        alike = (slug for slug in slugs if scope_key(name).endswith(scope_key(f"-{slug}")))
        line = as_code(f'"{name}" = "{max(alike, key=len, default="SLUG")}"')
        cause = f"No one project has the path of the scope {as_code(name)}"
        yield f"{cause}. To give it one, add {line} under `[rules.scopes]` in lore.toml."
    if any((wiki.root / ".cache/proposals").glob("*")):
        yield "`.cache/proposals/` holds text that Hypomnema held back. It is not in git: read it."
    hook = _pre_commit_hook(wiki)
    if hook and not guard_hook(wiki) and _GUARD.search(read_optional(hook) or b""):
        yield (
            "Your git hook, now `.git/hooks/pre-commit.before-lore`, still calls Hypomnema, which "
            "may refuse an upgrade of `.lore/`. Delete its `hypo-managed` block."
        )


def _in_git_syntax(line: str) -> list[str]:
    """Return the patterns that come nearest to one of Hypomnema's."""
    if line.startswith("!"):
        return [f"# {line}"]
    line = line.replace("\\", "\\\\")
    if "/" not in line.rstrip("/"):
        return [line]
    # To git, a `**` that shares its segment is only a `*`.
    crossing = re.sub(r"(?<=[^/*])\*\*", "*/**", line)
    crossing = re.sub(r"\*\*(?=[^/*])", "**/*", crossing)
    return list(dict.fromkeys([line, crossing]))


def _hypomnema_matcher(line: str) -> re.Pattern[str]:
    """Return an expression for the paths that a pattern matched in Hypomnema."""
    pieces = re.findall(r"\*\*/|\*\*|.", re.sub(r"\*{3,}", "**", line.rstrip("/")))
    glob = "".join(_GLOBS.get(piece) or re.escape(piece) for piece in pieces)
    if "/" not in line.rstrip("/"):
        glob = "(?:.*/)?" + glob.replace(_GLOBS["**"], _GLOBS["*"])
    return re.compile(glob + ("/.*" if line.endswith("/") else ""), re.S)


def _remarks(line: str, spelled: list[str], gained: set[str], hidden: set[str]) -> Iterator[str]:
    """Yield how a pattern's meaning has changed. It hid `hidden`, and now hides `gained` too."""
    more = f" It hides {len(gained):,} more of your files." if gained else ""
    if line.startswith("!"):
        yield "did nothing, but would now show hidden files. It is copied as a comment."
    elif line.startswith("/"):
        yield f"matched nothing, and now matches from the top of the wiki.{more}"
    elif re.search(r"\[.+\]", line):
        yield f"took its brackets literally; they now match any one character in them.{more}"
    elif len(spelled) > 1:
        yield f"no longer crosses folders, so {as_code(spelled[1])} is added."
    elif gained or ("/" in line and not re.search(r"/$|\*$|\.\w+$", line)):
        yield f"matched only files, and now also hides everything in a folder of that name.{more}"
    if line == "*.pdf":
        yield "now also hides the text of each ingested PDF from search. Delete it to find them."
    if line in _NAMES_FOR_SECRETS and (pages := sum(map(is_page, hidden))):
        cause = f"hides {pages:,} of your pages for their names."
        yield f"{cause} Commits are now scanned for secrets, so you can delete the line."


def _pre_commit_hook(wiki: Wiki) -> Path | None:
    common = git_line(wiki.root, "rev-parse", "--git-common-dir") if wiki.git_dir else None
    return wiki.root / common / "hooks/pre-commit" if common else None


def _path_scopes(notes: Snapshot) -> list[str]:
    """Return the rules' project scopes that are a folder's path with dashes for slashes."""
    scopes = {str(notes.fields(path).get("scope")) for path in notes.pages() if is_feedback(path)}
    return sorted(scope.partition(":")[2] for scope in scopes if scope.startswith("project:-"))


def _working_dirs(notes: Snapshot) -> dict[str, str]:
    """Return each project's `working_dir`, by its slug."""
    folders = {}
    for path in notes.page_paths:
        if index := re.fullmatch(r"projects/([^/]+)/index\.md", path):
            folders[index[1]] = str(notes.fields(path).get("working_dir", "")).rstrip("/")
    return folders


def _projects_at(name: str, folders: dict[str, str]) -> list[str]:
    """Return the projects whose working_dir is that path, or else is it under another home."""
    key = scope_key(name)
    if exact := [slug for slug, folder in folders.items() if scope_key(path_id(folder)) == key]:
        return exact
    in_home = {slug: re.fullmatch(_HOME, folder) for slug, folder in folders.items()}
    tails = {slug: scope_key(path_id(found[1])) for slug, found in in_home.items() if found}
    return [slug for slug, tail in tails.items() if re.fullmatch(_HOME_ID + tail, key)]
