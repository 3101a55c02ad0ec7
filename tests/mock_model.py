"""A scripted loopback mock of the Messages API, which records what it is sent."""

import contextlib
import json
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from tests.private_network import private_listener

Json = dict[str, Any]
SUMMARY = "<summary>Mock summary.</summary>"


@dataclass(frozen=True)
class Text:
    """A text reply. `input_tokens=95_000` with `--autocompact 100000` forces compaction."""

    text: str
    input_tokens: int = 10


@dataclass(frozen=True)
class ToolUse:
    """A reply asking the client to run one tool."""

    name: str
    input: Json
    input_tokens: int = 10


@dataclass(frozen=True)
class Failure:
    """A request that the API refuses. The client tries a few simpler ones before it gives up."""

    status: int = 400


Reply = str | Text | ToolUse | Failure


def strings(value: Any) -> Iterator[str]:
    """Yield every string value nested in decoded JSON."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def request_kind(body: Json) -> str:
    """Return "compact" (summary request), "side" (no tools offered) or "main"."""
    tail: list[Json] = []
    for message in body.get("messages", []):
        tail = [] if message["role"] == "assistant" else [*tail, message]
    if any("create a detailed summary of" in text for text in strings(tail)):
        return "compact"
    return "main" if body.get("tools") else "side"


def _sse(reply: Text | ToolUse, model: str) -> bytes:
    """Encode one reply as a complete server-sent event stream."""
    uid = uuid.uuid4().hex
    block: Json = {"type": "text", "text": ""}
    if isinstance(reply, ToolUse):
        block = {"type": "tool_use", "id": f"toolu_{uid}", "name": reply.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.input)}
    else:
        delta = {"type": "text_delta", "text": reply.text}
    stop = "tool_use" if isinstance(reply, ToolUse) else "end_turn"
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 1}
    message = {"id": f"msg_{uid}", "type": "message", "role": "assistant", "model": model}
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()


class Api(NamedTuple):
    url: str
    requests: list[Json]
    prefix: list[str]  # starts a command in the network where `url` answers


@contextlib.contextmanager
def mock_api(script: Sequence[Reply] = ()) -> Iterator[Api]:
    """Serve the script, and record each request. Only "main" requests consume the script."""
    pending = list(script)

    def answer(path: str, body: Json) -> bytes | Failure | None:
        if path != "/v1/messages":
            return None
        kind = request_kind(body)
        reply: Reply = SUMMARY if kind == "compact" else "ok"
        if kind == "main" and pending:
            reply = pending.pop(0)
        if isinstance(reply, Failure):
            return reply
        return _sse(Text(reply) if isinstance(reply, str) else reply, body["model"])

    with serving(answer) as api:
        yield api


@contextlib.contextmanager
def serving(answer: Callable[[str, Json], bytes | Failure | None]) -> Iterator[Api]:
    """`answer` gives the event stream for a path and a body, or None for a path it lacks."""
    requests: list[Json] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            if (data := answer(self.path.partition("?")[0], body)) is None:
                self.send_error(404)
                return
            requests.append(body)
            if isinstance(data, Failure):
                self.send_error(data.status)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, format: str, *args: Any) -> None:
            """Stay quiet."""

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
    with server.socket, private_listener() as (server.socket, prefix):
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield Api(f"http://127.0.0.1:{server.socket.getsockname()[1]}", requests, prefix)
        finally:
            server.shutdown()
