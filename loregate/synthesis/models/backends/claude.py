"""`claude -p`: the user's own client and sign-in, with no tools, hooks, memory or MCP servers."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from loregate.synthesis.models.protocol import (
    Backend,
    BadReply,
    Declined,
    ModelSettings,
    Request,
    Unreachable,
    too_slow,
)
from vault.git import git_environment
from vault.processes import run_bounded
from vault.text import one_line

_HINT = "See that `claude -p hello` works here, or choose another backend under [model]."
# Set by a session that runs us. The child is no part of that session or of its project.
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SSE_PORT")
# What the client says when the fault lies with one question, so that the next may succeed.
_OF_ONE_REQUEST = re.compile(r"API Error: (400|413|500)|too long|usage policy", re.IGNORECASE)
_AT_SIGN = r"\u0040"  # as JSON may spell it


def missing(settings: ModelSettings) -> str:
    """Return what this backend lacks, or "" if it can be used."""
    return "" if shutil.which("claude") else "`claude` is not on PATH"


def send(settings: ModelSettings, request: Request) -> str:
    """Run the client in an empty folder, and return the text of the model's reply."""
    command = [os.path.abspath(shutil.which("claude") or "claude"), "-p", "--safe-mode"]
    command += ["--no-session-persistence", "--tools", "", "--output-format", "json"]
    command += ["--system-prompt", request.instructions]
    command += ["--json-schema", json.dumps(request.schema)]
    if settings["name"]:
        command.append(f"--model={settings['name']}")
    with tempfile.TemporaryDirectory(prefix="lore-model-") as folder:
        reply = _reply(_run(command, _inert(request.material), folder, settings["timeout"]))
    return _with_at_signs(reply, request.material)


def _inert(material: str) -> str:
    """Return the same JSON with no `@`, since the client attaches the file that `@path` names.

    It starts with a brace, so the client cannot take it for a slash command either.
    """
    return material.replace("@", _AT_SIGN)


def _with_at_signs(reply: str, material: str) -> str:
    """Undo the escape where a model copied it letter by letter, so that its quote verifies."""
    copied = "\\" + _AT_SIGN
    return reply if copied in material else reply.replace(copied, "@")


def _run(
    command: list[str], stdin: str, folder: str, timeout: float
) -> subprocess.CompletedProcess[bytes]:
    """Run the client outside any session, with our hooks off."""
    env = {key: value for key, value in git_environment().items() if key not in _SESSION_VARIABLES}
    env |= {"LORE_HOOKS": "off", "PWD": folder}
    try:
        return run_bounded(command, Path(folder), env, timeout, stdin=stdin.encode())
    except OSError as error:
        raise Unreachable(f"`claude` did not start: {error.strerror}.", _HINT) from None
    except subprocess.TimeoutExpired:
        raise too_slow(timeout) from None


def _reply(run: subprocess.CompletedProcess[bytes]) -> str:
    """Return the answer that the client printed, or raise with its reason."""
    result = _result(run.stdout)
    if "structured_output" in str(result.get("subtype")):
        raise BadReply("The answer did not fit the schema.")
    if run.returncode or result.get("is_error") or not result:
        said = result.get("result") or (run.stderr or run.stdout).decode(errors="replace")
        reason = one_line(said)[:300].rstrip(".") or f"exit code {run.returncode}"
        if result.get("stop_reason") == "refusal" or _OF_ONE_REQUEST.search(reason):
            raise Declined(f"`claude` did not take this one: {reason}.")
        raise Unreachable(f"`claude` failed: {reason}.", _HINT)
    # A model that answers in prose leaves `structured_output` out, and the exit code at 0.
    structured = result.get("structured_output")
    return str(result.get("result", "")) if structured is None else json.dumps(structured)


def _result(output: bytes) -> dict[str, object]:
    """Return the result object in the client's output.

    With `verbose` in the user's settings, the result is the last of a list of events.
    """
    try:
        printed = json.loads(output)
    except ValueError:
        return {}
    last = printed[-1] if isinstance(printed, list) and printed else printed
    return last if isinstance(last, dict) else {}


BACKEND = Backend(missing, send)
