"""Find the extensions in a wiki, and the place of each in the agent's folder.

A source is a path in the wiki, such as extensions/hooks/guard.py. A target is the same in the
agent's folder: hooks/guard.py.
"""

import posixpath
from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from loregate.agents.companion.files import EXTENSIONS
from loregate.agents.companion.manifest import (
    SUFFIX,
    Manifest,
    Registration,
    read_manifest,
    with_run,
)
from vault.errors import ProblemError
from vault.layout import is_markdown, stem
from vault.snapshot import Snapshot
from vault.text import fold

KINDS = ("agents", "commands", "hooks", "skills")
_RESERVED = ("commands/lore/", "skills/lore/")
_DATA = (".json", ".jsonl", ".md", ".txt", ".toml", ".yaml", ".yml", ".ini", ".wav", ".mp3")
_NEVER_MIRRORED = (".git", ".gitkeep", ".DS_Store", ".venv", "__pycache__", "node_modules")


class Extension(NamedTuple):
    """One agent, command, hook or skill in the wiki."""

    source: str  # its file or, for a skill, its folder
    target: str
    files: dict[str, str]  # from each path in the agent's folder to the one in the wiki
    manifest: str  # where it is in the wiki, or would be
    hooks: list[Registration] | None = None
    error: ProblemError | None = None  # why it cannot be mirrored


def read_extensions(snapshot: Snapshot) -> list[Extension]:
    """Return the wiki's extensions, those with an error too."""
    paths_by_source = defaultdict(list)
    for path in _paths(snapshot):
        if target := extension_of(path.removeprefix(f"{EXTENSIONS}/")):
            paths_by_source[f"{EXTENSIONS}/{target}"].append(path)
    extensions = []
    first_by_target: dict[str, str] = {}
    for source, paths in paths_by_source.items():
        extension = _read_extension(snapshot, source, paths)
        first = first_by_target.setdefault(fold(extension.target), source)
        if first != source:
            cause = f"{first} is installed under the same name."
            extension = extension._replace(error=ProblemError(paths[0], 1, cause, "Rename one."))
        extensions.append(extension)
    return extensions


def unmirrored_files(snapshot: Snapshot, extensions: list[Extension]) -> list[ProblemError]:
    """Return an error for each file that looks meant to be mirrored, and is in no extension."""
    known = {path for each in extensions for path in (each.manifest, *each.files.values())}
    errors = []
    for path in _paths(snapshot):
        if path in known:
            continue
        name = posixpath.basename(path)
        if name.endswith(SUFFIX):
            hint = f"Put `{name.removesuffix(SUFFIX)}` beside it, or delete it."
            errors.append(ProblemError(path, 1, "This manifest belongs to no extension.", hint))
        elif not name.startswith(".") and stem(fold(name)) != "readme":
            cause = "This file is no extension, so it is not mirrored."
            hint = "Use agents/NAME.md, commands/NAME.md, hooks/FILE or skills/NAME/SKILL.md."
            errors.append(ProblemError(path, 1, cause, hint))
    return errors


def extension_of(path: str) -> str | None:
    """Return the target that a file in the agent's folder is, or is a part of."""
    parts = path.split("/")
    kind = parts[0]
    if kind not in KINDS or len(parts) == 1 or parts[1].startswith("."):
        return None
    if any(part in _NEVER_MIRRORED or part.startswith(".lore-") for part in parts):
        return None
    if kind == "skills":
        return f"skills/{parts[1]}" if len(parts) > 2 else None
    if kind == "hooks":
        return None if path.endswith(SUFFIX) else path
    return path if is_markdown(path) else None


def name_for(target: str) -> str:
    """Return what the user calls an extension: commands/standup, skills/notes, hooks/guard.py."""
    return target[: -len(".md")] if target.startswith(("agents/", "commands/")) else target


def is_script(path: str) -> bool:
    """Return whether a file in hooks/ is a script, and not data that one keeps beside it."""
    return posixpath.splitext(path)[1].lower() not in _DATA


def is_reserved(target: str) -> bool:
    """Return whether a target is where Loregate's own skills go."""
    return f"{fold(target)}/".startswith(_RESERVED)


def _paths(snapshot: Snapshot) -> list[str]:
    return sorted(path for path in snapshot.files if path.startswith(f"{EXTENSIONS}/"))


def _read_extension(snapshot: Snapshot, source: str, paths: list[str]) -> Extension:
    target = source.removeprefix(f"{EXTENSIONS}/")
    kind = target.partition("/")[0]
    manifest_path = _manifest_path(source, kind, snapshot.files)
    hooks = None
    error = None
    try:
        manifest = Manifest()
        if (data := snapshot.read(manifest_path)) is not None:
            manifest = read_manifest(snapshot.wiki, manifest_path, data, kind)
        if manifest.install_name:
            suffix = "" if kind == "skills" else posixpath.splitext(source)[1]
            name = manifest.install_name.removesuffix(suffix) + suffix
            target = f"{posixpath.dirname(target)}/{name}"
        _check_paths(snapshot, source, target, paths)
        if manifest.hooks is not None:
            script = snapshot.read(source) or b""
            hooks = [with_run(hook, source, script) for hook in manifest.hooks]
    except ProblemError as raised:
        error = raised
    files = {target + path.removeprefix(source): path for path in paths}
    return Extension(source, target, files, manifest_path, hooks, error)


def _manifest_path(source: str, kind: str, files: Container[str]) -> str:
    """Return guard.py.manifest.json, unless there is only Hypomnema's guard.manifest.json."""
    full = source + SUFFIX
    short = posixpath.splitext(source)[0] + SUFFIX
    has_suffix = kind in ("agents", "commands") or (kind == "hooks" and is_script(source))
    return short if has_suffix and full not in files and short in files else full


def _check_paths(snapshot: Snapshot, source: str, target: str, paths: list[str]) -> None:
    """Raise unless an extension's files can be copied to `target`."""
    for path in paths:
        if path in snapshot.symlinks:
            cause = "A symbolic link is not mirrored."
            raise ProblemError(path, 1, cause, "Put the file itself here.")
        if {".", ".."} & set(path.split("/")):  # git's own tools make no such tree, but others can
            raise ProblemError(path, 1, "This path leaves its folder.", "Remove it.")
    if is_reserved(target):
        raise ProblemError(paths[0], 1, "The name `lore` is Loregate's own.", "Rename it.")
    if target.startswith("skills/") and f"{source}/SKILL.md" not in paths:
        raise ProblemError(paths[0], 1, "This skill has no SKILL.md.", f"Add {source}/SKILL.md.")
