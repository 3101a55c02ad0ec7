"""Run the real Codex against a scripted mock of the Responses API.

It is driven as its own terminal interface drives it, through `codex app-server`.
"""

import contextlib
import json
import os
import subprocess
import uuid

from tests.agents.sealed import sealed_process
from tests.mock_model import ToolUse, serving

_SERVER_STATUS = "mcpServer/startupStatus/updated"
_OPTIONS = {
    "model": "gpt-5.5",
    "model_provider": "mock",
    "model_providers.mock.name": "Mock",
    "check_for_update_on_startup": False,
    "analytics.enabled": False,
    "feedback.enabled": False,
    "otel.metrics_exporter": "none",
    "features.plugins": False,
    "features.apps": False,
    "features.shell_snapshot": False,
    "allow_login_shell": False,
}


def _stream(reply):
    uid = uuid.uuid4().hex
    if not isinstance(reply, ToolUse):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "role": "assistant", "id": uid, "content": content}
    elif reply.name == "tool_search":
        item = {"type": "tool_search_call", "call_id": uid, "execution": "client"}
        item["arguments"] = reply.input
    elif isinstance(reply.input, str):
        item = {"type": "custom_tool_call", "call_id": uid, "name": reply.name}
        item["input"] = reply.input
    else:
        namespace, _, name = reply.name.rpartition(".")
        item = {"type": "function_call", "call_id": uid, "namespace": namespace or None}
        item |= {"name": name, "arguments": json.dumps(reply.input)}
    events = [
        {"type": "response.created", "response": {"id": uid}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": uid}},
    ]
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()


class Codex:
    """`requests` is what the model was sent, and `events` what the user was told."""

    def __init__(self, process, requests, folder):
        self.process, self.requests, self.folder, self.events = process, requests, str(folder), []
        self.call("initialize", clientInfo={"name": "test", "version": "1"})

    def call(self, method, **params):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params}) + "\n")
        self.process.stdin.flush()
        answer = self._wait_for(None)
        assert "result" in answer, answer
        return answer["result"]

    def _wait_for(self, method):
        for line in self.process.stdout:
            self.events.append(event := json.loads(line))
            if event.get("method") == method:
                return event
            assert not ("id" in event and "method" in event), f"Codex asks: {event}"
        raise AssertionError(f"Codex ended after {self.events[-3:]}")

    def hooks(self):
        (listed,) = self.call("hooks/list", cwds=[self.folder])["data"]
        assert not listed["warnings"] and not listed["errors"], listed
        return listed["hooks"]

    def trust_hooks(self):
        """What `/hooks` does once the user agrees."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        self.call("config/batchWrite", edits=[edit], reloadUserConfig=True)

    def start(self, **options):
        # The commands are the test's own, and Codex's sandbox cannot start within every container.
        options = {"approvalPolicy": "never", "sandbox": "danger-full-access", **options}
        self.thread = self.call("thread/start", cwd=self.folder, **options)["thread"]["id"]

    def wait_for_server(self):
        """Codex starts its MCP servers in the background, and a turn does not wait for them."""
        while not (states := self._server_states() - {"starting"}):
            self._wait_for(_SERVER_STATUS)
        assert states == {"ready"}, self.events[-1]

    def _server_states(self):
        return {each["params"]["status"] for each in self._told(_SERVER_STATUS)}

    def _told(self, method):
        return (event for event in self.events if event.get("method") == method)

    def say(self, text):
        self.call("turn/start", threadId=self.thread, input=[{"type": "text", "text": text}])
        self._wait_for("turn/completed")

    def compact(self):
        self.call("thread/compact/start", threadId=self.thread)
        self._wait_for("turn/completed")

    def hook_runs(self):
        return [event["params"]["run"] for event in self._told("hook/completed")]


def is_subagents(request):
    return "x-openai-subagent" in request.get("client_metadata", {})


@contextlib.contextmanager
def codex(folder, script=(), subagent_script=(), env=None):
    own, subagents = list(script), list(subagent_script)

    def answer(path, request):
        pending = subagents if is_subagents(request) else own
        return _stream(pending.pop(0) if pending else "ok") if path == "/responses" else None

    with serving(answer) as api:
        options = _OPTIONS | {"model_providers.mock.base_url": api.url}
        settings = [f"--config={key}={json.dumps(value)}" for key, value in options.items()]
        command = [os.environ["CODEX_BIN"], *settings, "app-server"]
        with sealed_process(api, command, folder, env or {}, stderr=subprocess.DEVNULL) as process:
            yield Codex(process, api.requests, folder)
