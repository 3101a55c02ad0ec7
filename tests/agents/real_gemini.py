"""Run the real Gemini CLI, headless, against a scripted mock of the Gemini API."""

import json
import os
from pathlib import Path

from tests.agents.sealed import sealed_process
from tests.mock_model import ToolUse, serving

# A user's settings that keep the client from reporting, and from looking for updates.
QUIET = """\
{
  // Mine
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "telemetry": {"enabled": false},
  "privacy": {"usageStatisticsEnabled": false} // and so it stays
}
"""


def _stream(reply):
    is_call = isinstance(reply, ToolUse)
    part = (
        {"functionCall": {"name": reply.name, "args": reply.input}} if is_call else {"text": reply}
    )
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return f"data: {json.dumps({'candidates': [candidate]})}\n\n".encode()


def trust(*folders):
    """What the client records once the user agrees."""
    trusted = dict.fromkeys(map(str, folders), "TRUST_FOLDER")
    (Path.home() / ".gemini/trustedFolders.json").write_text(json.dumps(trusted))


def gemini(folder, prompt, script=(), args=(), env=None):
    """Return what the model was sent, and what the client printed. A function makes its reply."""
    pending = list(script)

    def answer(path, _):
        if not path.endswith(":streamGenerateContent"):
            return None
        reply = pending.pop(0) if pending else "ok"
        return _stream(reply() if callable(reply) else reply)

    with serving(answer) as api:
        command = [os.environ["GEMINI_BIN"], "--model=gemini-2.5-pro", *args, "--prompt", prompt]
        own = {"GEMINI_API_KEY": "dummy-key", "GOOGLE_GEMINI_BASE_URL": api.url}
        own["GEMINI_CLI_NO_RELAUNCH"] = "1"
        with sealed_process(api, command, folder, own | (env or {})) as process:
            process.stdin.close()
            printed = process.stdout.read()
    assert process.returncode == 0, printed
    return api.requests, printed
