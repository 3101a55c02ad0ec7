"""Run the real GitHub Copilot CLI, headless, against a scripted mock."""

import os
from pathlib import Path

from tests.agents.chat_mock import chat_api
from tests.agents.sealed import sealed_process


def copilot(folder, prompt, script=(), args=(), env=None):
    """Return what the model was sent, and what the client printed."""
    program = os.environ["COPILOT_BIN"]
    with chat_api(script) as api:
        command = [program, "--no-auto-update", *args, "--prompt", prompt]
        offline = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{api.url}/v1",
            "COPILOT_MODEL": "mock",
            # It unpacks itself at its first start, by default into each new HOME.
            "COPILOT_PKG_CACHE_HOME": str(Path(program).with_name("unpacked")),
        }
        with sealed_process(api, command, folder, offline | (env or {})) as process:
            process.stdin.close()
            printed = process.stdout.read()
    assert process.returncode == 0, printed
    return api.requests, printed
