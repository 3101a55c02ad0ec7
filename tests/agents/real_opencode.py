"""Run the real OpenCode, headless, against a scripted mock."""

import json
import os

from tests.agents.chat_mock import chat_api
from tests.agents.sealed import sealed_process


def _settings(url):
    """They are passed in a variable, so that the user's files stay as the test left them."""
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy-key"},
        "models": {"mock": {}},
    }
    return json.dumps({"provider": {"mock": provider}, "model": "mock/mock", "snapshot": False})


def opencode(folder, prompt, script=(), args=(), env=None):
    """Return what the model was sent, and what the client printed."""
    with chat_api(script) as api:
        # With a title it does not ask the model for one.
        command = [os.environ["OPENCODE_BIN"], "run", "--title=test", *args]
        offline = {
            "OPENCODE_CONFIG_CONTENT": _settings(api.url),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",  # it tries to download its plugin library
        }
        with sealed_process(api, command, folder, offline | (env or {})) as process:
            process.stdin.write(prompt)
            process.stdin.close()
            printed = process.stdout.read()
    assert process.returncode == 0, printed
    return api.requests, printed
