"""Register the MCP server with an agent. An entry that the user has made their own stays."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from loregate.agents.hosts import Servers, load_host
from loregate.agents.json_document import ABSENT, SettingsEntry
from loregate.agents.receipt import Receipt
from loregate.agents.settings_file import SettingsFile
from loregate.agents.steps import Diagnosis, Step, how_to_run, ok_or_reinstall
from vault.errors import LoreError
from vault.layout import LAUNCHER

NAME = "lore"


def server_entry(root: Path, *options: str) -> dict[str, Any]:
    """It names the wiki, or a client started in another wiki's folder would be served that one."""
    return {"command": str(root / LAUNCHER), "args": ["mcp", "--wiki", str(root), *options]}


def is_server_entry(value: Any) -> bool:
    """Whether it starts some wiki's server, whatever else the user has added to it."""
    if not isinstance(value, dict) or not isinstance(value.get("args"), list):
        return False
    return str(value.get("command")).endswith("/.lore/lore") and value["args"][:1] == ["mcp"]


def client_config(root: Path, *options: str) -> str:
    """The JSON that Claude Desktop, like most clients, takes."""
    return json.dumps({"mcpServers": {NAME: server_entry(root, *options)}}, ensure_ascii=False)


_SWITCHED_OFF = {"enabled": False, "disabled": True}
# The agents write these as their user approves a tool, or switches something off.
_AGENTS_OWN = {"tools", "disabledTools", *_SWITCHED_OFF}


def _settings(agent: str, servers: Servers, receipt: Receipt) -> SettingsFile:
    path = receipt.part("servers").setdefault(agent, str(servers.file(receipt.folder(agent))))
    comments = load_host(agent).allows_comments
    return SettingsFile(receipt, Path(path), f"{agent}-mcp", comments=comments)


def _wanted(servers: Servers, receipt: Receipt) -> SettingsEntry:
    return SettingsEntry(
        [servers.key, NAME], {**server_entry(receipt.wiki.root), **servers.fields}, False
    )


def _serves(found: Any, wanted: SettingsEntry) -> bool:
    """It starts this wiki's server, perhaps with options of the user's."""
    return is_server_entry(found) and found["command"] == wanted.value["command"]


def _is_plain(found: Any, wanted: SettingsEntry) -> bool:
    """It is what an install wrote, for this wiki or for one elsewhere."""
    if not is_server_entry(found):
        return False
    written = {key: value for key, value in found.items() if key not in _AGENTS_OWN}
    return written == {**wanted.value, **server_entry(Path(found["command"]).parent.parent)}


def apply(agent: str, servers: Servers, receipt: Receipt) -> list[str]:
    settings, wanted = _settings(agent, servers, receipt), _wanted(servers, receipt)
    found = settings.read().get(wanted.keys)
    if _is_plain(found, wanted) and not _serves(found, wanted):
        settings.adopt(wanted._replace(value=found))
    settings.new_mode = 0o600  # an agent keeps keys and accounts in this file
    notes = settings.claim([wanted])
    return [] if _serves(found, wanted) else notes


def reverse(agent: str, servers: Servers, receipt: Receipt) -> list[str]:
    settings, wanted = _settings(agent, servers, receipt), _wanted(servers, receipt)
    try:
        found = settings.read().get(wanted.keys)
    except LoreError:
        return settings.release()  # which complains only of a file that we wrote to
    if _is_plain(found, wanted):
        settings.adopt(wanted._replace(value=found))
    settings.release()
    stays = is_server_entry(settings.read().get(wanted.keys))
    note = f"{settings.path}: the server `{NAME}` is yours or was edited, so it stays."
    return [note] if stays else []


def diagnose(agent: str, servers: Servers, receipt: Receipt) -> Iterator[Diagnosis]:
    settings, wanted = _settings(agent, servers, receipt), _wanted(servers, receipt)
    found = settings.read().get(wanted.keys)
    serves, is_due = _serves(found, wanted), found is ABSENT or settings.differs([wanted])
    if not (serves or is_due or _is_plain(found, wanted)):
        said = f"The MCP server `{NAME}` in {settings.path} is not this wiki's."
        yield Diagnosis("warning", said, f"Remove it. {how_to_run(receipt.wiki, 'install')}")
    elif serves and any(found.get(key) is off for key, off in _SWITCHED_OFF.items()):
        yield Diagnosis("warning", "The MCP server is off.", f"Switch it on in {settings.path}.")
    else:
        well = f"The MCP server is registered in {settings.path}."
        ill = f"The MCP server is missing or out of date in {settings.path}."
        yield ok_or_reinstall(receipt.wiki, serves and not is_due, well, ill)


def step(agent: str, servers: Servers) -> Step:
    given = agent, servers
    actions = partial(apply, *given), partial(reverse, *given), partial(diagnose, *given)
    return Step(f"{agent}-mcp", *actions, agent=agent)
