"""A scripted loopback mock of the Chat Completions API, for Copilot CLI and OpenCode."""

import json
import uuid

from tests.mock_model import ToolUse, serving


def _stream(reply):
    if isinstance(reply, ToolUse):
        function = {"name": reply.name, "arguments": json.dumps(reply.input)}
        call = {"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}
        delta, finish = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    else:
        delta, finish = {"role": "assistant", "content": reply}, "stop"
    choices = [{"index": 0, "delta": delta}, {"index": 0, "delta": {}, "finish_reason": finish}]
    header = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "model": "mock"}
    events = [json.dumps({**header, "choices": [choice]}) for choice in choices]
    return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode()


def chat_api(script=()):
    """Serve the script. A request that offers no tools (for a title) does not consume it."""
    pending = list(script)

    def answer(path, body):
        if not path.endswith("/chat/completions"):
            return None
        return _stream(pending.pop(0) if pending and body.get("tools") else "ok")

    return serving(answer)
