"""What `lore capture` would write: the extensions, instructions and settings that differ here."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from loregate.agents.companion import hypomnema
from loregate.agents.companion.extensions import (
    KINDS,
    extension_of,
    is_reserved,
    is_script,
    name_for,
)
from loregate.agents.companion.files import (
    EXTENSIONS,
    INSTRUCTIONS,
    MACHINE,
    PREFERENCES,
    SCOPES,
    SHARED,
    path_of,
    read_file,
    read_object,
    write_object,
)
from loregate.agents.companion.instructions import Instructions
from loregate.agents.companion.instructions_file import UNMARKED
from loregate.agents.companion.manifest import HOOK_KEYS, SUFFIX
from loregate.agents.companion.mirror import Mirror
from loregate.agents.companion.preferences import (
    PREFIX,
    Key,
    Preferences,
    Settings,
    entries_of,
    holds_our_hook,
    is_open_list,
    leaves,
    name_of_key,
    value_at,
)
from loregate.agents.companion.registry import as_script_hook, hooks_in
from loregate.agents.companion.status import BLOCKED, Status, is_executable
from loregate.agents.settings_document import ABSENT, SettingsEntry
from loregate.rules.projection import deny_patterns
from vault.reconcile import BEHIND, CONFLICTS, DIVERGED
from vault.secrets import scan
from vault.snapshot import Snapshot
from vault.text import fold

CAPTURED = "captured"
DISCARDED = "discarded"
UNCHANGED = "unchanged"
SKIPPED = "skipped"
REFUSED = "refused"

# Of one extension.
MAX_FILES = 2000
MAX_BYTES = 20 * 1024 * 1024


class CaptureRequest(NamedTuple):
    """What the user asked `lore capture` for."""

    names: list[str]  # none means everything
    for_this_machine: bool = False
    force: bool = False

    @property
    def scope(self) -> str:
        """The scope that it writes to."""
        return MACHINE if self.for_this_machine else SHARED

    def covers(self, name: str) -> bool:
        """Return whether it takes in an extension, or CLAUDE.md."""
        return not self.names or any(is_called(name, typed) for typed in self.names)

    def names_key(self, key: Key) -> bool:
        """Return whether it names a key of the settings, or one above it."""
        name = f"{name_of_key(key)}."
        return any(name.startswith(f"{typed}.") for typed in self.names if typed.startswith(PREFIX))


class Proposal(NamedTuple):
    """What is to become of one extension, setting or CLAUDE.md."""

    name: str
    status: str
    reason: str = ""
    # By their paths in the wiki; the one that matters most is first.
    files: Mapping[str, bytes] = {}
    executables: Collection[str] = ()


def refusal(status: Status) -> Proposal:
    """Return the refusal of something that the user must see to first."""
    return Proposal(status.name, REFUSED, status.note)


def is_called(name: str, typed: str) -> bool:
    """Return whether `typed` means `name`: hooks/guard.py is also hooks, guard.py and guard."""
    name = fold(name)
    typed = fold(typed).rstrip("/")
    kind, _, short = name.partition("/")
    forms = {kind}
    for form in (name, short):
        forms |= {form, f"{form}.md", form.rpartition(".")[0]}
    return bool(typed) and typed in forms


# Extensions.


def propose_extensions(mirror: Mirror, request: CaptureRequest) -> Iterator[Proposal]:
    """Yield a proposal for each of the user's extensions that the request covers."""
    folder = mirror.receipt.claude_home
    invalid = {*mirror.frozen, *(each.target for each in mirror.extensions if each.error)}
    for target, paths in sorted(_extensions_in(folder).items()):
        name = name_for(target)
        if not request.covers(name):
            continue
        files = [folder / path for path in paths]
        if target in invalid and target not in mirror.valid:
            reason = "The wiki's has a fault, which `lore doctor extensions` shows."
            yield Proposal(name, REFUSED, reason)
        elif target in mirror.removed and not request.names:
            yield Proposal(name, SKIPPED, "It was removed from the wiki. Name it to put it back.")
        elif links := [file for file in files if file.is_symlink()]:
            yield Proposal(name, SKIPPED, f"{links[0]} is a link. Put a copy in its place.")
        elif len(files) > MAX_FILES or sum(file.stat().st_size for file in files) > MAX_BYTES:
            reason = f"It has over {MAX_FILES:,} files or {MAX_BYTES >> 20} MiB."
            yield Proposal(name, REFUSED, reason)
        elif target in mirror.valid:
            yield _propose_edit(mirror, target, paths, request)
        else:
            yield _propose_new(mirror, target, paths)


def _propose_new(mirror: Mirror, target: str, paths: list[str]) -> Proposal:
    """Return the proposal for an extension that the wiki lacks."""
    source = f"{EXTENSIONS}/{target}"
    if any(each.source == source for each in mirror.extensions):
        reason = f"The wiki has {source} already, and installs it under another name."
        return Proposal(name_for(target), REFUSED, reason)
    if target.startswith("skills/") and f"{target}/SKILL.md" not in paths:
        return Proposal(name_for(target), SKIPPED, "It has no SKILL.md.")
    manifest = {}
    if target.startswith("hooks/") and (is_script(target) or mirror.registry.hooks[target]):
        manifest = _updated_manifest(mirror, target, source + SUFFIX)
    return _propose_files(mirror, target, source, paths, manifest)


def _propose_edit(
    mirror: Mirror, target: str, paths: list[str], request: CaptureRequest
) -> Proposal:
    """Return the proposal for what differs here in an extension that the wiki has."""
    extension = mirror.valid[target]
    copies = mirror.copies[target]
    statuses = mirror.statuses(target)
    for status in statuses:
        if status.state == BLOCKED or (status.state == DIVERGED and not request.force):
            return refusal(status)
    manifest = {}
    is_registered = target.startswith("hooks/") and mirror.registry.hooks[target]
    if is_registered and (extension.hooks is None or statuses[1].state in CONFLICTS):
        manifest = _updated_manifest(mirror, target, extension.manifest)
    changed = [path for path in paths if path in copies.conflicts or path not in copies.paths]
    if copies.record["is_native"]:  # then a run bit that the user has set is an edit too
        for path in copies.wanted:
            is_plain = path not in copies.differing and not copies.must_run(path)
            if is_plain and is_executable(copies.file(path)):
                changed.append(path)
    return _propose_files(mirror, target, extension.source, changed, manifest)


def _propose_files(
    mirror: Mirror, target: str, source: str, paths: list[str], manifest: dict[str, bytes]
) -> Proposal:
    """Return the proposal to copy these paths of `target` to `source`, with any new manifest."""
    ordered = sorted(paths, key=lambda path: path != f"{target}/SKILL.md")
    folder = mirror.receipt.claude_home
    files = {source + path.removeprefix(target): folder / path for path in ordered}
    contents = {path: file.read_bytes() for path, file in files.items()} | manifest
    executables = [path for path, file in files.items() if is_executable(file)]
    status = CAPTURED if contents else UNCHANGED
    return Proposal(name_for(target), status, "", contents, executables)


def _updated_manifest(mirror: Mirror, target: str, path: str) -> dict[str, bytes]:
    """Return the manifest at `path` with this machine's registrations. Its other keys stay."""
    old = read_object(path, mirror.committed.snapshot.read(path) or b"")
    hook_keys = {key.lower() for key in ("hooks", *HOOK_KEYS)}
    rest = {key: value for key, value in old.items() if key.strip().lower() not in hook_keys}
    hooks = mirror.registry.registrations(target)
    new = hooks[0] if len(hooks) == 1 else {"hooks": hooks}
    return {path: write_object({"type": "hook"} | rest | new)}


def _extensions_in(folder: Path) -> dict[str, list[str]]:
    """Return the paths of each of the user's extensions in the agent's folder, by target."""
    found = defaultdict(list)
    for kind in KINDS:
        for path in _walk(folder, kind):
            is_linked_skill = kind == "skills" and (folder / path).is_dir() and path.count("/") == 1
            target = path if is_linked_skill else extension_of(path)
            is_from_a_tool = is_reserved(path) or hypomnema.is_its_file(path)
            if target and not is_from_a_tool and not path.endswith((".log", ".pyc")):
                found[target].append(path)
    return found


def _walk(root: Path, folder: str) -> Iterator[str]:
    """Yield files and links. It does not enter a link, or a folder that is never mirrored."""
    if not (root / folder).is_dir():
        return
    for entry in sorted(os.scandir(root / folder), key=str):
        path = f"{folder}/{entry.name}"
        if entry.is_symlink() or entry.is_file():
            yield path
        elif entry.is_dir() and extension_of(f"{path}/any.md"):
            yield from _walk(root, path)


# CLAUDE.md.


def propose_instructions(
    instructions: Instructions, snapshot: Snapshot, request: CaptureRequest
) -> Iterator[Proposal]:
    """Yield the proposal for the edits in the blocks, and for the text outside them."""
    file = instructions.read()
    files = {}
    for scope in SCOPES:
        status = instructions.status(file, scope)
        wanted = instructions.wanted[scope]
        if file.is_damaged(scope) or (status.state == DIVERGED and not request.force):
            yield refusal(status)
            return
        takes_unmarked = scope == request.scope and bool(file.text(UNMARKED))
        text = file.text(scope, UNMARKED) if takes_unmarked else file.text(scope)
        if text == wanted or not (takes_unmarked or status.state in CONFLICTS):
            continue
        if status.state == BEHIND and wanted:
            reason = "The wiki has a text that this machine lacks. Run `lore install` first."
            yield Proposal(INSTRUCTIONS, REFUSED, reason)
            return
        path = path_of(INSTRUCTIONS, scope, snapshot.files)
        files[path] = f"{text}\n".encode(errors="surrogateescape")
    if files or request.names:
        yield Proposal(INSTRUCTIONS, CAPTURED if files else UNCHANGED, files=files)


# Settings.


def propose_preferences(
    preferences: Preferences, snapshot: Snapshot, request: CaptureRequest
) -> Iterator[Proposal]:
    """Yield a proposal for each key that is named or, with none named, was edited."""
    paths = {scope: path_of(PREFERENCES, scope, snapshot.files) for scope in SCOPES}
    in_wiki = {scope: read_object(path, read_file(snapshot, path)) for scope, path in paths.items()}
    statuses = preferences.statuses()
    values = _users_values(preferences)
    changed = {}
    for key in _keys_to_capture(request, statuses, values):
        name = name_of_key(key)
        value = values.get(key, ABSENT)
        state = statuses[key].state if key in statuses else None
        is_overridden = value_at(in_wiki[MACHINE], key) is not ABSENT
        is_new_override = request.for_this_machine and not is_overridden
        if state == DIVERGED and not (request.force or is_new_override):
            yield refusal(statuses[key])
        elif _is_as_wanted(key, value, preferences) and not is_new_override:
            yield Proposal(name, UNCHANGED)
        elif state == BEHIND:
            yield Proposal(name, REFUSED, "It is behind the wiki. Run `lore install` first.")
        elif kind := _secret_in(key, value, preferences):
            yield Proposal(name, REFUSED, f"It looks like a credential ({kind}), so it stays here.")
        else:
            scope = MACHINE if is_overridden else request.scope
            if value is not ABSENT:
                _put(in_wiki[scope], key, value)
            elif scope == MACHINE:
                _put(in_wiki[scope], key, None)  # which leaves the shared key out
            else:
                _drop(in_wiki[scope], key)
            changed[name] = scope
    for name, scope in changed.items():
        yield Proposal(name, CAPTURED, files={paths[scope]: write_object(in_wiki[scope])})


def _keys_to_capture(
    request: CaptureRequest, statuses: dict[Key, Status], values: dict[Key, Any]
) -> list[Key]:
    """Return the keys to look at. A removed one must be named, as the file may have been reset."""
    if request.names:
        return [key for key in {**statuses, **values} if request.names_key(key)]
    return [key for key, status in statuses.items() if status.state in CONFLICTS and key in values]


def _put(settings: Settings, key: Key, value: Any) -> None:
    """Set a key, and make the objects on the way to it."""
    for name in key[:-1]:
        if not isinstance(settings.get(name), dict):
            settings[name] = {}
        settings = settings[name]
    settings[key[-1]] = value


def _drop(settings: Settings, key: Key) -> None:
    """Take a key out, and the objects that held nothing else."""
    inner = settings.get(key[0])
    if key[1:] and isinstance(inner, dict):
        _drop(inner, key[1:])
    if not key[1:] or inner == {}:
        settings.pop(key[0], None)


def _is_as_wanted(key: Key, value: Any, preferences: Preferences) -> bool:
    """Return whether the wiki has this value already. An open list may be in any order."""
    wanted = preferences.wanted.get(key, ABSENT)
    items = [] if value is ABSENT else value
    if is_open_list(key, wanted) and is_open_list(key, items):
        return all(item in items for item in wanted) and all(item in wanted for item in items)
    return bool(value == wanted)


def _users_values(preferences: Preferences) -> dict[Key, Any]:
    """Return the settings without what Loregate, Hypomnema or an extension has put there."""
    managed = _managed_entries(preferences)
    values = {}
    for key, value in leaves(preferences.read()):
        wanted = entries_of(key, preferences.wanted.get(key))
        own = [
            entry.value
            for entry in entries_of(key, value)
            if entry in wanted or not (entry in managed or _guards_sources(entry))
        ]
        if own and value is not None:
            values[key] = own if is_open_list(key, value) else value
    return values


def _managed_entries(preferences: Preferences) -> list[SettingsEntry]:
    """Return the entries of the other steps, of Hypomnema and of the extensions."""
    receipt = preferences.receipt
    entries = preferences.file.owned_by_others()
    for pattern in deny_patterns(receipt.wiki):
        entries.append(SettingsEntry(["permissions", "deny"], pattern))
    for hook in hooks_in(preferences.file.read()):
        is_from_a_tool = holds_our_hook(hook.hook) or hypomnema.is_its_hook(receipt, hook)
        if is_from_a_tool or as_script_hook(hook, receipt.claude_home):
            entries.append(hook.entry)
    return entries


def _guards_sources(entry: SettingsEntry) -> bool:
    """Return whether an entry looks like our guard of sources/, in case the receipt was lost."""
    if entry.keys != ["permissions", "deny"] or not isinstance(entry.value, str):
        return False
    return entry.value.startswith("Edit(//") and entry.value.endswith("/sources/**)")


def _secret_in(key: Key, value: Any, preferences: Preferences) -> str:
    """Return the kind of credential in a value, if any. The gate would refuse the whole file."""
    text = json.dumps({key[-1]: None if value is ABSENT else value}, ensure_ascii=False)
    found = scan(text, preferences.receipt.wiki.settings["secrets"]["allow"])
    return f"{found[0].kind}, fingerprint {found[0].fingerprint}" if found else ""
