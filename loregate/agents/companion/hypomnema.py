"""What a Hypomnema install has put in the agent's folder, apart from the user's extensions."""

import posixpath

from loregate.agents.companion.registry import Found, hooks_in, script_of, withdraw
from loregate.agents.json_document import JsonDocument
from loregate.agents.receipt import Receipt
from vault.files import read_optional

KEEPER = "hypomnema"
HARM = "Both tools then inject context, commit and write rules."
_HOOKS = (
    *("session-start", "session-end", "first-prompt", "lookup", "compact-guard", "close-guard"),
    *("auto-stage", "web-fetch-ingest", "personal-check", "hot-rebuild", "session-record"),
    *("auto-commit", "auto-minimal-crystallize", "cwd-change", "file-watch"),
)
_MODULES = ("hypo-shared", "base-store", "proposal-store", "version-check", "version-check-fetch")
_FILES = {f"hooks/{name}.mjs" for name in (*_MODULES, *(f"hypo-{hook}" for hook in _HOOKS))}


def is_its_file(target: str) -> bool:
    return target in _FILES or target.startswith("commands/hypo/")


def is_its_hook(receipt: Receipt, found: Found) -> bool:
    """It names ~/.claude even when the settings are elsewhere. A line that does more stays."""
    script = script_of(found, receipt.claude_home)
    if script:
        return script[0] in _FILES and script[1]["run"] == "node {file}"
    folder, name = posixpath.split(found.line)
    return folder == "node $HOME/.claude/hooks" and f"hooks/{name}" in _FILES


def registered(receipt: Receipt) -> int:
    return sum(is_its_hook(receipt, found) for found in hooks_in(_settings(receipt)))


def plugins(receipt: Receipt) -> list[str]:
    """As a plugin it registers its hooks elsewhere, and only the client can disable that."""
    enabled = _settings(receipt).get(["enabledPlugins"])
    names = [name for name, is_on in enabled.items() if is_on] if isinstance(enabled, dict) else []
    return [name for name in names if name.partition("@")[0] in ("hypo", "hypomnema")]


def unregister(receipt: Receipt) -> list[str]:
    """The caller holds the install lock."""
    if count := withdraw(receipt, lambda found: is_its_hook(receipt, found), KEEPER):
        return [f"Hooks of Hypomnema's unregistered: {count}. `lore uninstall` puts them back."]
    return []


def _settings(receipt: Receipt) -> JsonDocument:
    return JsonDocument(path := receipt.claude_settings, read_optional(path), {})
