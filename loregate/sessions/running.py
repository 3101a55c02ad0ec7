"""Whether the agent of a session is still running. One that is killed sends no end event."""

import os
import re
from pathlib import Path

_SHELLS = {"sh", "bash", "dash", "zsh", "fish", "ash"}
_AGENTS = r"claude|codex|gemini|copilot|opencode"
_MOST_SHELLS = 4


def agent_process() -> str:
    """Return the identity of the agent that runs this hook. Empty if it is not known.

    It is read from /proc, so only Linux knows it.
    """
    pid = str(os.getppid())
    try:
        for _ in range(_MOST_SHELLS):
            words = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")
            names = [os.path.basename(word) for word in words[:3]]  # as in `node --flag gemini`
            if names[0] not in _SHELLS:
                is_agent = any(re.match(_AGENTS, name) for name in names)
                return _identity(pid) if is_agent else ""
            pid = _status(pid)[1]
    except OSError:
        pass
    return ""


def is_alive(process: str) -> bool:
    """Return whether a process that `agent_process` named is still there."""
    try:
        return _identity(process.partition(" ")[0]) == process
    except OSError:
        return False


def _identity(pid: str) -> str:
    """Return a process's id with its start time, since ids are reused. Empty for a zombie."""
    status = _status(pid)
    return "" if status[0] == "Z" else f"{pid} {status[19]}"


def _status(pid: str) -> list[str]:
    """Return the fields of /proc/PID/stat after the name: the state, the parent, and so on."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
