"""An event and its reply, in no agent's shape. hooks/hosts/ translates both."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# Every event, and the time after which its hook gives up.
SECONDS = {
    "session_start": 20,
    "prompt": 5,
    "tool_used": 20,
    "permission": 10,
    "subagent_start": 10,
    "folder_changed": 5,
    "file_changed": 20,  # it may have to wait for the check of the same write
    "before_compact": 20,
    "after_compact": 5,
    "stop": 15,
    "stop_failed": 15,
    "session_end": 3,
}


class Event(NamedTuple):
    """Something that happened in a session."""

    name: str
    session_id: str
    folder: str  # where the session is; it never decides which wiki is meant
    # session_start: startup, resume, clear, compact or fork. before_compact: manual or auto.
    # session_end: clear, or any other reason.
    # tool_used: read, write, command, fetch, search, skill, or subagent when one has finished.
    # permission: read, write, command or skill, and `text` is the command or the skill's name.
    # prompt: notification, if the agent itself wrote it.
    cause: str = ""
    text: str = ""  # the prompt, the summary, the last reply, a fetched URL or a command's error
    paths: Sequence[str] = ()  # read, written or changed; absolute, or relative to `folder`
    repeated: bool = False  # a stop that a stop hook's refusal led to
    unheard: bool = False  # the agent takes no context now, so it waits for the next event
    subagent: str = ""  # the id of the subagent that it happened in, if the agent says
    agent: str = ""  # the one that sent it, as `--agent` names it

    def in_wiki(self, root: Path, path: str) -> str | None:
        """Return one of `paths` as a path in the wiki. None if it lies elsewhere."""
        real = Path(os.path.realpath(os.path.join(self.folder, path)))
        return real.relative_to(root).as_posix() if real.is_relative_to(root) else None


class Section(NamedTuple):
    """Something for the model: the wiki's text if it has a `source`, or else our own words."""

    text: str
    source: str = ""
    limit: int = 2_000


class Reply(NamedTuple):
    """What a hook answers."""

    context: Sequence[Section] = ()  # the most important first
    notices: Sequence[str] = ()  # for the user
    refusal: str = ""  # of a compaction, to the user; of a stop, to the model
    watch: Sequence[str] = ()  # files and folders whose changes we want to hear of
    commands: str = ""  # a folder to add to the PATH of the model's shell
    approves: bool = False  # a request for permission
