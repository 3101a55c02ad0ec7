"""Register the MCP server with an agent. An entry that the user has made their own stays."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from loregate.agents.hosts import Servers
from loregate.agents.receipt import Receipt
from loregate.agents.settings_document import ABSENT, SettingsEntry
from loregate.agents.settings_file import SettingsFile
from loregate.agents.steps import Diagnosis, Step, how_to_run, ok_or_reinstall
from vault.errors import LoreError
from vault.layout import LAUNCHER

NAME = "lore"

_SWITCHED_OFF = {"enabled": False, "disabled": True}
# The agents write these keys as their user approves a tool, or switches something off.
_WRITTEN_BY_AGENTS = {"tools", "disabledTools", *_SWITCHED_OFF}


def step(agent: str, servers: Servers) -> Step:
    """Return the step that registers the server with one agent."""
    actions = _AgentServer(agent, servers)
    return Step(f"{agent}-mcp", actions.apply, actions.reverse, actions.diagnose, agent=agent)


def client_config(root: Path, *options: str) -> str:
    """Return the JSON with which Claude Desktop, like most clients, starts a wiki's server."""
    return json.dumps({"mcpServers": {NAME: _command(root, *options)}}, ensure_ascii=False)


class _AgentServer(NamedTuple):
    """Our server's entry in one agent's settings."""

    agent: str
    servers: Servers

    def apply(self, receipt: Receipt) -> list[str]:
        """Write the entry, also over one that an install wrote for a wiki elsewhere."""
        file = self._file(receipt)
        wanted = self._wanted(receipt)
        found = file.read().get(wanted.keys)
        if _is_unedited(found, wanted) and not _serves_this_wiki(found, wanted):
            file.adopt(wanted._replace(value=found))
        self._claim_defaults(receipt, self.servers.file_defaults)
        notes = file.claim([wanted])
        return [] if _serves_this_wiki(found, wanted) else notes

    def reverse(self, receipt: Receipt) -> list[str]:
        """Take the entry out, unless the user has edited it."""
        file = self._file(receipt)
        wanted = self._wanted(receipt)
        try:
            found = file.read().get(wanted.keys)
        except LoreError:
            return file.release()  # which complains only of a file that we wrote to
        if any(_is_unedited(found, entry) for entry in [wanted, *file.owned()]):
            file.adopt(wanted._replace(value=found))
        file.release()
        self._claim_defaults(receipt, {})
        if _wiki_served(file.read().get(wanted.keys)):
            return [f"{file.path}: the server `{NAME}` is yours or was edited, so it stays."]
        return []

    def diagnose(self, receipt: Receipt) -> Iterator[Diagnosis]:
        """Say whether the entry is there, is this wiki's and is switched on."""
        file = self._file(receipt)
        wanted = self._wanted(receipt)
        found = file.read().get(wanted.keys)
        serves = _serves_this_wiki(found, wanted)
        needs_install = found is ABSENT or file.differs([wanted])
        if not (serves or needs_install or _is_unedited(found, wanted)):
            message = f"The MCP server `{NAME}` in {file.path} is not this wiki's."
            yield Diagnosis("warning", message, f"Remove it. {how_to_run(receipt.wiki, 'install')}")
        elif serves and any(found.get(key) is off for key, off in _SWITCHED_OFF.items()):
            yield Diagnosis("warning", "The MCP server is off.", f"Switch it on in {file.path}.")
        elif serves and not needs_install and (remedy := self._how_to_give_key(receipt, found)):
            message = f"The MCP server in {file.path} is not given the model's key."
            yield Diagnosis("warning", message, remedy)
        else:
            yield ok_or_reinstall(
                receipt.wiki,
                serves and not needs_install,
                ok=f"The MCP server is registered in {file.path}.",
                error=f"The MCP server is missing or out of date in {file.path}.",
            )

    def _wanted(self, receipt: Receipt) -> SettingsEntry:
        command = _command(receipt.wiki.root, has_args=self.servers.has_args)
        value = {**command, **self.servers.fields, **self._key_fields(receipt)}
        return SettingsEntry([self.servers.key, NAME], value, listed=False)

    def _key_fields(self, receipt: Receipt) -> dict[str, Any]:
        """Return the fields that pass on the variable with the model's key, never its value."""
        name = receipt.wiki.settings["model"]["api_key_env"]
        return self.servers.passing(name) if name and self.servers.passing else {}

    def _how_to_give_key(self, receipt: Receipt, found: dict[str, Any]) -> str:
        """Return what to do if the server would not get the model's key, or else ""."""
        name = receipt.wiki.settings["model"]["api_key_env"]
        if name in self.servers.withheld:
            return (
                f"The client keeps ${name} from its servers. Export the key under another name, "
                f"and set `api_key_env` to that. {how_to_run(receipt.wiki, 'install')}"
            )
        fields = self._key_fields(receipt)
        if fields and f'"{name}"' not in json.dumps(found):
            return f"You edited its entry, so add to it: {json.dumps(fields)}"
        return ""

    def _claim_defaults(self, receipt: Receipt, defaults: Mapping[str, str]) -> None:
        """Make these the file's keys that we fill in for the agent. A user's own value stays."""
        if self.servers.file_defaults:
            entries = [SettingsEntry([key], value, listed=False) for key, value in defaults.items()]
            self._file(receipt, "defaults").claim(entries)

    def _file(self, receipt: Receipt, part: str = "mcp") -> SettingsFile:
        """Return the agent's file. The receipt keeps its path, which can depend on a variable."""
        path_today = self.servers.file(receipt.folder(self.agent))
        path = Path(receipt.part("servers").setdefault(self.agent, str(path_today)))
        if path.parent == path_today.parent and not path.exists():  # the user has renamed it
            path = path_today
            receipt.part("servers")[self.agent] = str(path)
        file = SettingsFile(receipt, path, f"{self.agent}-{part}", agent=self.agent)
        file.new_mode = 0o600  # an agent keeps keys and accounts in this file
        return file


def _command(root: Path, *options: str, has_args: bool = True) -> dict[str, Any]:
    """Return the fields that start a wiki's server.

    They name the wiki, or a client started in another wiki's folder would be served that one.
    """
    launcher = str(root / LAUNCHER)
    args = ["mcp", "--wiki", str(root), *options]
    return {"command": launcher, "args": args} if has_args else {"command": [launcher, *args]}


def _wiki_served(entry: Any) -> Path | None:
    """Return the wiki whose server an entry starts, whatever else the user has added to it."""
    match entry:
        case {"command": str(path), "args": ["mcp", *_]} | {"command": [str(path), "mcp", *_]}:
            if path.endswith(f"/{LAUNCHER}"):
                return Path(path).parent.parent
    return None


def _serves_this_wiki(found: Any, wanted: SettingsEntry) -> bool:
    """Whether an entry starts this wiki's server, perhaps with options of the user's."""
    return _wiki_served(found) == _wiki_served(wanted.value)


def _is_unedited(found: Any, wanted: SettingsEntry) -> bool:
    """Whether an entry is as an install wrote it, for this wiki or for one elsewhere."""
    its_wiki = _wiki_served(found)
    if its_wiki is None:
        return False
    written = {key: value for key, value in found.items() if key not in _WRITTEN_BY_AGENTS}
    return written == {**wanted.value, **_command(its_wiki, has_args="args" in wanted.value)}
