"""What `lore capture` would write: the extensions, instructions and settings that differ here."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from loregate.agents.companion import extensions, hypomnema
from loregate.agents.companion.extensions import KINDS, is_reserved, is_script, name_for, owner_of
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
from loregate.agents.companion.instructions import LOOSE, Instructions
from loregate.agents.companion.mirror import Mirror
from loregate.agents.companion.preferences import (
    PREFIX,
    Key,
    Preferences,
    drop,
    entries_of,
    holds_our_hook,
    is_set,
    is_within,
    leaves,
    put,
    value_at,
)
from loregate.agents.companion.registry import hooks_in, script_of
from loregate.agents.companion.state import BEHIND, BLOCKED, CONFLICTS, DIVERGED, EDITED, Item
from loregate.agents.json_document import ABSENT, SettingsEntry
from vault.secrets import scan
from vault.snapshot import Snapshot
from vault.text import fold

CAPTURED, UNCHANGED, SKIPPED, REFUSED = "captured", "unchanged", "skipped", "refused"


class Request(NamedTuple):
    names: list[str]  # none means everything
    for_this_machine: bool = False
    force: bool = False

    @property
    def scope(self) -> str:
        return MACHINE if self.for_this_machine else SHARED

    def covers(self, name: str) -> bool:
        return not self.names or any(is_called(name, typed) for typed in self.names)


class Proposal(NamedTuple):
    name: str
    status: str
    reason: str = ""
    # By their paths in the wiki; the one that matters most is first.
    files: Mapping[str, bytes] = {}
    executables: Collection[str] = ()


def refusal(item: Item) -> Proposal:
    return Proposal(item.name, REFUSED, f"{item.message} {item.remedy}")


def is_called(name: str, typed: str) -> bool:
    """hooks/guard.py answers to that, and to hooks, guard.py and guard."""
    name, typed = fold(name), fold(typed).rstrip("/")
    kind, _, rest = name.partition("/")
    forms = (name, rest, f"{name}.md", f"{rest}.md", kind)
    return bool(typed) and typed in (*forms, *(form.rpartition(".")[0] for form in forms[:2]))


MAX_FILES = 2000
MAX_BYTES = 20 * 1024 * 1024


def propose_extensions(mirror: Mirror, snapshot: Snapshot, request: Request) -> Iterator[Proposal]:
    folder = mirror.receipt.claude_home
    faulty = {*mirror.held, *(each.target for each in mirror.all if each.fault)} - {*mirror.sound}
    for target, paths in sorted(_on_this_machine(folder).items()):
        name = name_for(target)
        if not request.covers(name):
            continue
        is_orphan = target in mirror.copies and target not in mirror.sound
        if target in faulty:
            reason = "The wiki's has a fault, which `lore doctor extensions` shows."
            yield Proposal(name, REFUSED, reason)
        elif is_orphan and not request.names:
            yield Proposal(name, SKIPPED, "It was removed from the wiki. Name it to put it back.")
        elif link := next((path for path in paths if (folder / path).is_symlink()), None):
            yield Proposal(name, SKIPPED, f"{folder / link} is a link. Put a copy in its place.")
        elif len(paths) > MAX_FILES or sum((folder / p).stat().st_size for p in paths) > MAX_BYTES:
            reason = f"It has over {MAX_FILES:,} files or {MAX_BYTES >> 20} MiB."
            yield Proposal(name, REFUSED, reason)
        elif target in mirror.sound:
            yield _edited(mirror, snapshot, target, paths, request)
        else:
            yield _new(mirror, snapshot, target, paths)


def _new(mirror: Mirror, snapshot: Snapshot, target: str, paths: list[str]) -> Proposal:
    source = f"{EXTENSIONS}/{target}"
    if any(each.source == source for each in mirror.all):
        reason = f"The wiki has {source} already, and installs it under another name."
        return Proposal(name_for(target), REFUSED, reason)
    if target.startswith("skills/") and f"{target}/SKILL.md" not in paths:
        return Proposal(name_for(target), SKIPPED, "It has no SKILL.md.")
    described = {}
    if target.startswith("hooks/") and (is_script(target) or mirror.registry.hooks[target]):
        described = _manifest(mirror, snapshot, target, source + extensions.SUFFIX)
    return _proposal(mirror, target, source, paths, described)


def _edited(
    mirror: Mirror, snapshot: Snapshot, target: str, paths: list[str], request: Request
) -> Proposal:
    extension, copies, items = mirror.sound[target], mirror.copies[target], mirror.items(target)
    for item in items:
        if item.state == BLOCKED or (item.state == DIVERGED and not request.force):
            return refusal(item)
    is_registered = target.startswith("hooks/") and mirror.registry.hooks[target]
    described = {}
    if is_registered and (extension.hooks is None or items[1].state in CONFLICTS):
        described = _manifest(mirror, snapshot, target, extension.manifest)
    changed = [path for path in paths if path in copies.conflicts or path not in copies.now]
    # A run bit that the user has set is an edit too.
    plain = (p for p in copies.wanted if p not in copies.due and not copies.must_run(p))
    changed += [p for p in plain if copies.record["is_native"] and _runs(copies.file(p))]
    return _proposal(mirror, target, extension.source, changed, described)


def _proposal(
    mirror: Mirror, target: str, source: str, paths: list[str], described: dict[str, bytes]
) -> Proposal:
    ordered = sorted(paths, key=lambda path: path != f"{target}/SKILL.md")
    folder = mirror.receipt.claude_home
    files = {source + path.removeprefix(target): folder / path for path in ordered}
    contents = {path: file.read_bytes() for path, file in files.items()} | described
    executables = [path for path, file in files.items() if _runs(file)]
    return Proposal(
        name_for(target), CAPTURED if contents else UNCHANGED, "", contents, executables
    )


def _manifest(mirror: Mirror, snapshot: Snapshot, target: str, path: str) -> dict[str, bytes]:
    """Whatever else the manifest says stays in it."""
    old = read_object(path, snapshot.read(path) or b"")
    hooks = mirror.registry.registrations(target)
    about_hooks = {key.lower() for key in ("hooks", *extensions.HOOK_KEYS)}
    rest = {key: value for key, value in old.items() if key.strip().lower() not in about_hooks}
    new = hooks[0] if len(hooks) == 1 else {"hooks": hooks}
    return {path: write_object({"type": "hook"} | rest | new)}


def _runs(file: Path) -> bool:
    return bool(file.stat().st_mode & 0o100)


def _on_this_machine(folder: Path) -> dict[str, list[str]]:
    found = defaultdict(list)
    for kind in KINDS:
        for path in _walk(folder, kind):
            is_linked_skill = kind == "skills" and (folder / path).is_dir() and path.count("/") == 1
            owner = path if is_linked_skill else owner_of(path)
            is_ours = is_reserved(path) or hypomnema.is_its_file(path)
            if owner and not is_ours and not path.endswith((".log", ".pyc")):
                found[owner].append(path)
    return found


def _walk(root: Path, folder: str) -> Iterator[str]:
    """Files and links. It does not enter a link, or a folder that nothing is mirrored from."""
    if not (root / folder).is_dir():
        return
    for entry in sorted(os.scandir(root / folder), key=str):
        path = f"{folder}/{entry.name}"
        if entry.is_symlink() or entry.is_file():
            yield path
        elif entry.is_dir() and owner_of(f"{path}/any.md"):
            yield from _walk(root, path)


def propose_instructions(
    instructions: Instructions, snapshot: Snapshot, request: Request
) -> Iterator[Proposal]:
    body, files = instructions.read(), {}
    for scope in SCOPES:
        item, wanted = instructions.item(body, scope), instructions.wanted[scope]
        if body.is_damaged(scope) or (item.state == DIVERGED and not request.force):
            yield refusal(item)
            return
        takes_loose = scope == request.scope and bool(body.text(LOOSE))
        text = body.text(scope, LOOSE) if takes_loose else body.text(scope)
        if text == wanted or not (takes_loose or item.state in CONFLICTS):
            continue
        if item.state == BEHIND and wanted:
            reason = "The wiki has a text that this machine lacks. Run `lore install` first."
            yield Proposal(INSTRUCTIONS, REFUSED, reason)
            return
        path = path_of(INSTRUCTIONS, scope, snapshot.files)
        files[path] = f"{text}\n".encode(errors="surrogateescape")
    if files or request.names:
        yield Proposal(INSTRUCTIONS, CAPTURED if files else UNCHANGED, files=files)


def propose_preferences(
    preferences: Preferences, snapshot: Snapshot, request: Request
) -> Iterator[Proposal]:
    paths = {scope: path_of(PREFERENCES, scope, snapshot.files) for scope in SCOPES}
    layers = {scope: read_object(path, read_file(snapshot, path)) for scope, path in paths.items()}
    items, values = preferences.items(), _users_values(preferences)
    changed = {}
    for key in _keys(request, items, values):
        value, item, name = values.get(key, ABSENT), items.get(key), PREFIX + ".".join(key)
        is_override = request.for_this_machine or value_at(layers[MACHINE], key) is not ABSENT
        scope = MACHINE if is_override else request.scope
        is_new_override = is_override and value_at(layers[MACHINE], key) is ABSENT
        if item and item.state == DIVERGED and not (request.force or is_new_override):
            yield refusal(item)
        elif _is_as_chosen(key, value, preferences) and not is_new_override:
            yield Proposal(name, UNCHANGED)
        elif item and item.state == BEHIND:
            yield Proposal(name, REFUSED, "It is behind the wiki. Run `lore install` first.")
        elif kind := _secret_in(key, value, preferences):
            yield Proposal(name, REFUSED, f"It looks like a credential ({kind}), so it stays here.")
        else:
            _set(layers[scope], key, value, is_override)
            changed[name] = scope
    for name, scope in changed.items():
        yield Proposal(name, CAPTURED, files={paths[scope]: write_object(layers[scope])})


def is_named(key: Key, names: list[str]) -> bool:
    typed = (name.removeprefix(PREFIX) for name in names if name.startswith(PREFIX))
    return any(is_within(key, each) for each in typed)


def _keys(request: Request, items: dict[Key, Item], values: dict[Key, Any]) -> list[Key]:
    """Only a key that is named is taken out of the wiki: a file that was reset must not do that."""
    if request.names:
        return [key for key in {**items, **values} if is_named(key, request.names)]
    edited = (key for key, item in items.items() if item.state in (EDITED, DIVERGED))
    return [key for key in edited if key in values]


def _set(layer: dict[str, Any], key: Key, value: Any, is_override: bool) -> None:
    if value is ABSENT and not is_override:
        drop(layer, key)
    else:
        put(layer, key, None if value is ABSENT else value)


def _is_as_chosen(key: Key, value: Any, preferences: Preferences) -> bool:
    chosen = preferences.wanted.get(key, ABSENT)
    if is_set(key, chosen) and (value is ABSENT or is_set(key, value)):
        now = [] if value is ABSENT else value
        return all(each in now for each in chosen) and all(each in chosen for each in now)
    return bool(value == chosen)


def _users_values(preferences: Preferences) -> dict[Key, Any]:
    """The settings without what Loregate, Hypomnema or an extension has put there."""
    foreign, values = _not_theirs(preferences), {}
    for key, value in leaves(preferences.read()):
        chosen = entries_of(key, preferences.wanted.get(key))
        entries = [e for e in entries_of(key, value) if e in chosen or not _is_among(e, foreign)]
        if entries and value is not None:
            values[key] = [entry.value for entry in entries] if is_set(key, value) else value
    return values


def _not_theirs(preferences: Preferences) -> list[SettingsEntry]:
    from loregate.rules.projection import deny_patterns

    receipt, file = preferences.receipt, preferences.file
    entries = file.owned_by_others()
    entries += [
        SettingsEntry(["permissions", "deny"], each) for each in deny_patterns(receipt.wiki)
    ]
    for found in hooks_in(file.read()):
        is_managed = holds_our_hook(found.hook) or hypomnema.is_its_hook(receipt, found)
        if is_managed or script_of(found, receipt.claude_home):
            entries.append(found.entry)
    return entries


def _is_among(entry: SettingsEntry, foreign: list[SettingsEntry]) -> bool:
    """The guard of sources/ is known by its looks too, in case the receipt was lost."""
    text = entry.value if entry.keys == ["permissions", "deny"] else None
    is_guard = (
        isinstance(text, str) and text.startswith("Edit(//") and text.endswith("/sources/**)")
    )
    return is_guard or entry in foreign


def _secret_in(key: Key, value: Any, preferences: Preferences) -> str:
    """The gate would refuse the whole file. This keeps back the one key."""
    text = json.dumps({key[-1]: None if value is ABSENT else value}, ensure_ascii=False)
    found = scan(text, preferences.receipt.wiki.settings["secrets"]["allow"])
    return f"{found[0].kind}, fingerprint {found[0].fingerprint}" if found else ""
