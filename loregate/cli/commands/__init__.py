"""The commands, in a module for each subject. `loregate.cli.command` shows how to declare one."""

import importlib

from loregate.cli.command import Command
from vault.errors import UsageError, did_you_mean

# The commands of each module. Only the module of the command that runs is loaded, so a quick
# command does not share one with heavy imports.
# `lore feedback-sync` is the function `feedback_sync_command`.
MODULES = {
    "agents": ("install", "uninstall", "doctor", "capture", "schedule"),
    "completion": ("completion",),
    "hooks": ("hook", "check", "merge-driver"),
    "learn": ("learn",),
    "lint": ("lint",),
    "pages": ("new", "mv", "merge", "rm"),
    "reports": ("graph", "stats", "trace"),
    "rules": ("feedback", "feedback-sync", "rules"),
    "scaffold": ("init", "adopt", "upgrade", "export"),
    "search": ("search", "reindex"),
    "servers": ("serve", "mcp"),
    "sessions": ("resume", "crystallize", "decline"),
    "status": ("status",),
    "sync": ("sync",),
    "synthesis": ("ingest", "ask", "eval"),
    "upkeep": ("repair", "review"),
    "verify": ("verify",),
}


def command_names() -> list[str]:
    """Return the name of every command, in alphabetical order."""
    return sorted(name for names in MODULES.values() for name in names)


def load_command(name: str) -> Command:
    """Import and return the command of this name."""
    for module_name, names in MODULES.items():
        if name in names:
            module = importlib.import_module(f"{__name__}.{module_name}")
            found: Command = getattr(module, f"{name.replace('-', '_')}_command")
            return found
    hint = f"{did_you_mean(name, command_names())}`lore --help` lists the commands."
    raise UsageError(f"`{name}` is not a command.", hint)
