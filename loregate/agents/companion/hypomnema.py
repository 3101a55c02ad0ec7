"""What a Hypomnema install has put in the agent's folder, apart from the user's extensions.

Its hooks go only when the user says so, and come back with an uninstall.
"""

import posixpath
from collections.abc import Iterator

from loregate.agents.companion.registry import (
    SettingsHook,
    as_script_hook,
    hooks_in,
    restore_hooks,
    withdraw_hooks,
)
from loregate.agents.json_document import JsonDocument
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, how_to_run
from vault.files import read_optional

HARM = "Both tools then inject context, commit and write rules."
_LABEL = "hypomnema"  # of its withdrawn hooks, in the receipt
_HOOKS = (
    *("session-start", "session-end", "first-prompt", "lookup", "compact-guard", "close-guard"),
    *("auto-stage", "web-fetch-ingest", "personal-check", "hot-rebuild", "session-record"),
    *("auto-commit", "auto-minimal-crystallize", "cwd-change", "file-watch"),
)
_MODULES = ("hypo-shared", "base-store", "proposal-store", "version-check", "version-check-fetch")
_FILES = {f"hooks/hypo-{name}.mjs" for name in _HOOKS} | {f"hooks/{name}.mjs" for name in _MODULES}


def is_its_file(target: str) -> bool:
    """Return whether a file in the agent's folder is Hypomnema's own."""
    return target in _FILES or target.startswith("commands/hypo/")


def is_its_hook(receipt: Receipt, hook: SettingsHook) -> bool:
    """Return whether a hook runs one of Hypomnema's scripts, and does nothing else."""
    if script_hook := as_script_hook(hook, receipt.claude_home):
        return script_hook.target in _FILES and script_hook.registration["run"] == "node {file}"
    # It names ~/.claude even when the settings are elsewhere.
    folder, name = posixpath.split(hook.command_line)
    return folder == "node $HOME/.claude/hooks" and f"hooks/{name}" in _FILES


def registered(receipt: Receipt) -> int:
    """Return how many of its hooks are in the settings."""
    return sum(is_its_hook(receipt, hook) for hook in hooks_in(_settings(receipt)))


def unregister(receipt: Receipt) -> list[str]:
    """Take its hooks out, and return a note that says so. The caller holds the install lock."""
    if count := withdraw_hooks(receipt, lambda hook: is_its_hook(receipt, hook), _LABEL):
        return [f"Hooks of Hypomnema's unregistered: {count}. `lore uninstall` puts them back."]
    return []


def restore(receipt: Receipt) -> None:
    """Undo `unregister`."""
    restore_hooks(receipt, _LABEL)


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    """Yield a warning for each way in which Hypomnema still runs."""
    if registered(receipt):
        remedy = how_to_run(receipt.wiki, "install --unregister-hypomnema")
        yield Diagnosis("warning", f"Hypomnema's hooks are registered. {HARM}", remedy)
    # As a plugin it registers its hooks elsewhere, and only the client can disable that.
    plugins = _settings(receipt).get(["enabledPlugins"])
    if not isinstance(plugins, dict):
        return
    for plugin, is_enabled in plugins.items():
        if is_enabled and plugin.partition("@")[0] in ("hypo", "hypomnema"):
            remedy = f"Run `claude plugin disable {plugin}`."
            yield Diagnosis("warning", f"Hypomnema's plugin is enabled. {HARM}", remedy)


def _settings(receipt: Receipt) -> JsonDocument:
    return JsonDocument(receipt.claude_settings, read_optional(receipt.claude_settings), {})
