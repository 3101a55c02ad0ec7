"""The extensions in a wiki, the manifest beside each, and its place in the agent's folder."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from loregate.agents.companion.files import EXTENSIONS, Fault, line_of, read_object
from vault.errors import did_you_mean
from vault.layout import is_markdown, stem
from vault.snapshot import Snapshot
from vault.text import fold

SUFFIX = ".manifest.json"
FILE = "{file}"
EVENTS = (
    *("SessionStart", "SessionEnd", "Setup", "UserPromptSubmit", "UserPromptExpansion"),
    *("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Notification"),
    *("PermissionRequest", "PermissionDenied", "Elicitation", "ElicitationResult"),
    *("Stop", "StopFailure", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact"),
    *("TeammateIdle", "TaskCreated", "TaskCompleted", "ConfigChange", "InstructionsLoaded"),
    *("WorktreeCreate", "WorktreeRemove", "CwdChanged", "FileChanged", "DirectoryAdded"),
    *("Interrupt", "PreModelSwitch", "PostModelSwitch", "MessageDisplay", "PreSkillShellCommand"),
)
# These go into the agent's settings as they are.
OPTIONS: dict[str, Any] = {
    "timeout": int | float,
    "async": bool,
    "asyncRewake": bool,
    "once": bool,
    "if": str,
    "statusMessage": str,
}
HOOK_KEYS = {"event": str, "matcher": str, "run": str, **OPTIONS}
_KEYS = {"type": str, "installName": str, "hooks": list, **HOOK_KEYS}
_KIND_NAMES = {str: "text", bool: "true or false", list: "a list"}
_INTERPRETERS = {".mjs": "node", ".cjs": "node", ".js": "node", ".py": "python3", ".sh": "sh"}

Registration = dict[str, Any]  # `event` and `run`, then `matcher` and options where they are set


class Manifest(NamedTuple):
    install_name: str = ""
    hooks: list[Registration] | None = None  # None when nothing says how to register it


def read_manifest(path: str, data: bytes, kind: str) -> Manifest:
    reader = _Reader(path, data)
    fields = reader.checked(read_object(path, data), _KEYS)
    if fields.get("type", kind).strip().lower().removesuffix("s") != kind[:-1]:
        raise reader.fault("type", f"is not that of {kind}/", f'Write "type": "{kind[:-1]}".')
    name = fields.get("installName", "")
    if name and (not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name, re.ASCII) or ".." in name):
        raise reader.fault("installName", "is not a plain name", "Use letters, digits and - _ .")
    if kind != "hooks":
        return Manifest(name)
    listed = fields.get("hooks", [])
    if "event" in fields or "hooks" not in fields:  # the manifest is itself a registration
        listed = [fields, *listed]
    return Manifest(name, [reader.registration(each) for each in listed])


def with_run(hook: Registration, path: str, script: bytes) -> Registration:
    """Settle how the script is started: as the manifest says, by its `#!` line, or by suffix."""
    first_line = script[:200].partition(b"\n")[0]
    suffix = PurePosixPath(path).suffix.lower()
    interpreter = _INTERPRETERS.get(suffix)
    is_direct = first_line.startswith(b"#!") and interpreter != "node"
    run = hook.get("run") or (FILE if is_direct else interpreter and f"{interpreter} {FILE}")
    if not run:
        hint = f'Start it with a #! line, or put "run": "PROGRAM {FILE}" in its manifest.'
        raise Fault(path, 1, "Nothing says how to run this hook.", hint)
    by_shell = run.startswith(FILE) or suffix == ".sh"
    if by_shell and (first_line.endswith(b"\r") or script.startswith((b"\xef\xbb", b"\xff\xfe"))):
        cause = "A shell cannot run a script with CRLF line ends or a byte-order mark."
        raise Fault(path, 1, cause, "Save it as plain UTF-8, with LF line ends.")
    return hook | {"run": run}


def _guess(word: str, known: Iterable[str]) -> str:
    names = {name.lower(): name for name in known}
    return re.sub(r"(?<=`)\w+(?=`)", lambda found: names[found[0]], did_you_mean(word, names))


class _Reader(NamedTuple):
    path: str
    data: bytes

    def fault(self, key: str, cause: str, hint: str) -> Fault:
        return Fault(self.path, line_of(f'"{key}"', self.data), f"`{key}` {cause}.", hint)

    def checked(self, written: Any, kinds: dict[str, Any]) -> dict[str, Any]:
        """Other keys are the user's notes, unless they look like a slip of the hand."""
        if not isinstance(written, dict):
            raise self.fault("hooks", "must be a list of objects", 'Write [{"event": "Stop"}].')
        names, fields = {name.lower(): name for name in kinds}, {}
        for key, value in written.items():
            name = names.get(key.strip().lower())
            if not name and (guess := _guess(key, kinds)):
                raise self.fault(key, "is not a key of a manifest", guess.strip())
            if name and value not in (None, ""):
                if not isinstance(value, kinds[name]):
                    wanted = _KIND_NAMES.get(kinds[name], "a number, without quotes")
                    raise self.fault(key, f"must be {wanted}", "Correct the value.")
                fields[name] = value
        return fields

    def registration(self, written: Any) -> Registration:
        hook = self.checked(written, _KEYS)
        events, named = {event.lower(): event for event in EVENTS}, hook.get("event", "")
        if not (event := events.get(named.strip().lower())):
            cause = f"cannot be `{named[:60]}`" if named else "is missing"
            hint = f"{_guess(named, EVENTS)}Name one of Claude Code's, such as PreToolUse."
            raise self.fault("event", cause, hint)
        if hook.get("timeout", 1) <= 0 or hook.get("timeout") is True:
            raise self.fault("timeout", "must be above 0", "Give it in seconds.")
        if FILE not in hook.get("run", FILE):
            raise self.fault("run", f"does not name {FILE}", f'Write, say, "python3 {FILE}".')
        return {key: hook[key] for key in HOOK_KEYS if key in hook} | {"event": event}


KINDS = ("agents", "commands", "hooks", "skills")
_RESERVED = ("commands/lore/", "skills/lore/")
_DATA = (".json", ".jsonl", ".md", ".txt", ".toml", ".yaml", ".yml", ".ini", ".wav", ".mp3")
_LITTER = (".git", ".gitkeep", ".DS_Store", ".venv", "__pycache__", "node_modules")


class Extension(NamedTuple):
    source: str  # its file in the wiki or, for a skill, its folder
    target: str  # the same in the agent's folder
    files: dict[str, str]  # from each path there to the one in the wiki
    manifest: str  # where it is in the wiki, or would be
    hooks: list[Registration] | None = None
    fault: Fault | None = None

    @property
    def name(self) -> str:
        return name_for(self.target)


def name_for(target: str) -> str:
    """What the user calls it: commands/standup, skills/notes, hooks/guard.py."""
    return target[:-3] if target.startswith(("agents/", "commands/")) else target


def manifest_for(source: str, files: Container[str]) -> str:
    """guard.py.manifest.json or, failing that, guard.manifest.json, as Hypomnema names it."""
    full, short = (name + SUFFIX for name in (source, posixpath.splitext(source)[0]))
    kind = source.split("/")[1]
    has_suffix = kind in ("agents", "commands") or (kind == "hooks" and is_script(source))
    return short if has_suffix and full not in files and short in files else full


def is_script(path: str) -> bool:
    """Of a file in hooks/: it is not the data that a script keeps beside it."""
    return posixpath.splitext(path)[1].lower() not in _DATA


def owner_of(target: str) -> str | None:
    """The extension that a file in the agent's folder is, or is a part of."""
    kind, *rest = parts = target.split("/")
    is_litter = any(part in _LITTER or part.startswith(".lore-") for part in parts)
    if kind not in KINDS or not rest or is_litter or rest[0].startswith("."):
        return None
    if kind == "skills":
        return f"skills/{rest[0]}" if len(rest) > 1 else None
    is_one = not target.endswith(SUFFIX) if kind == "hooks" else is_markdown(target)
    return target if is_one else None


def is_reserved(target: str) -> bool:
    return f"{fold(target)}/".startswith(_RESERVED)


def read_extensions(snapshot: Snapshot) -> list[Extension]:
    grouped = defaultdict(list)
    for path in _paths(snapshot):
        if owner := owner_of(path.partition("/")[2]):
            grouped[f"{EXTENSIONS}/{owner}"].append(path)
    found: list[Extension] = []
    taken: dict[str, str] = {}
    for source, paths in grouped.items():
        extension = _read(snapshot, source, paths)
        if (first := taken.setdefault(fold(extension.target), source)) != source:
            fault = Fault(paths[0], 1, f"{first} is installed under the same name.", "Rename one.")
            extension = extension._replace(fault=fault)
        found.append(extension)
    return found


def strays(snapshot: Snapshot, extensions: list[Extension]) -> list[Fault]:
    """Files that look as if they were meant to be mirrored, and are not."""
    known = {path for each in extensions for path in (each.manifest, *each.files.values())}
    faults = []
    for path in (path for path in _paths(snapshot) if path not in known):
        name = posixpath.basename(path)
        if name.endswith(SUFFIX):
            hint = f"Put `{name.removesuffix(SUFFIX)}` beside it, or delete it."
            faults.append(Fault(path, 1, "This manifest belongs to no extension.", hint))
        elif not name.startswith(".") and stem(fold(name)) != "readme":
            hint = "Use agents/NAME.md, commands/NAME.md, hooks/FILE or skills/NAME/SKILL.md."
            faults.append(Fault(path, 1, "This file is no extension, so it is not mirrored.", hint))
    return faults


def _paths(snapshot: Snapshot) -> list[str]:
    return sorted(path for path in snapshot.files if path.startswith(f"{EXTENSIONS}/"))


def _read(snapshot: Snapshot, source: str, paths: list[str]) -> Extension:
    target = source.partition("/")[2]
    kind, hooks, fault = target.partition("/")[0], None, None
    described = manifest_for(source, snapshot.files)
    try:
        data = snapshot.read(described)
        about = Manifest() if data is None else read_manifest(described, data, kind)
        if about.install_name:
            suffix = "" if kind == "skills" else posixpath.splitext(source)[1]
            name = about.install_name.removesuffix(suffix) + suffix
            target = f"{posixpath.dirname(target)}/{name}"
        _require_a_place(snapshot, source, target, paths)
        if about.hooks is not None:
            hooks = [with_run(hook, source, snapshot.read(source) or b"") for hook in about.hooks]
    except Fault as error:
        fault = error
    files = {target + path.removeprefix(source): path for path in paths}
    return Extension(source, target, files, described, hooks, fault)


def _require_a_place(snapshot: Snapshot, source: str, target: str, paths: list[str]) -> None:
    for path in paths:
        if path in snapshot.symlinks:
            raise Fault(path, 1, "A symbolic link is not mirrored.", "Put the file itself here.")
        if {".", ".."} & set(path.split("/")):  # git's own tools make no such tree, but others can
            raise Fault(path, 1, "This path leaves its folder.", "Remove it.")
    if is_reserved(target):
        raise Fault(paths[0], 1, "The name `lore` is Loregate's own.", "Rename it.")
    if target.startswith("skills/") and f"{source}/SKILL.md" not in paths:
        raise Fault(paths[0], 1, "This skill has no SKILL.md.", f"Add {source}/SKILL.md.")
