"""A loopback OpenAI-compatible server, and a PATH on which no real `claude` can be found."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest


class Asked(NamedTuple):
    task: str  # empty when the request named no schema
    instructions: str
    material: dict
    body: dict
    headers: dict


class Raw(NamedTuple):
    """A whole HTTP reply, in place of a completion."""

    status: int
    body: bytes = b""
    headers: tuple = ()


class MockModel(ThreadingHTTPServer):
    """`model.on("ask", first, second)` scripts a task's replies, and the last one repeats.

    A reply is a dict, plain text, a `Raw`, or a function from the material to one of those.
    `model.asked` holds every request.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.asked, self._scripts = [], {}

    def on(self, task, *replies):
        self._scripts[task] = list(replies)

    def materials(self, task):
        return [asked.material for asked in self.asked if asked.task == task]

    def reply_to(self, asked):
        self.asked.append(asked)
        script = self._scripts.get(asked.task, [Raw(404, b"no reply is scripted")])
        reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(asked.material) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        content = reply if isinstance(reply, str) else json.dumps(reply)
        choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
        return Raw(200, json.dumps({"choices": [choice]}).encode())

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client that gave up
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        task = body.get("response_format", {}).get("json_schema", {}).get("name", "")
        system, user = (message["content"] for message in body["messages"])
        asked = Asked(task, system, json.loads(user), body, dict(self.headers))
        reply = self.server.reply_to(asked) if self.path == "/v1/chat/completions" else Raw(404)
        self.send_response(reply.status)
        for name, value in (("Content-Length", len(reply.body)), *reply.headers):
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *args):
        pass


@pytest.fixture
def model_server():
    with MockModel() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model(wiki, model_server):
    """The mock, as the `wiki` fixture's model. [model] is last in lore.toml: add keys to it."""
    wiki.configure(f'[model]\nendpoint = "{model_server.url}"')
    wiki.commit("Choose a model")
    return model_server


@pytest.fixture
def fake_program(tmp_path, monkeypatch):
    """`fake_program("claude", python_source)` puts a program first on PATH."""
    folder = tmp_path / "fake-bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(name, source):
        (folder / name).write_text(f"#!{sys.executable} -IS\n{source}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return install


@pytest.fixture(scope="session", autouse=True)
def no_real_claude(session_home, tmp_path_factory):
    """A folder on PATH that holds a `claude` is replaced by links to its other programs."""
    folders = []
    for folder in map(Path, os.environ["PATH"].split(os.pathsep)):
        if os.path.lexists(folder / "claude"):
            programs, folder = folder.absolute().iterdir(), tmp_path_factory.mktemp("bin")
            for program in (program for program in programs if program.name != "claude"):
                (folder / program.name).symlink_to(program)
        folders.append(str(folder))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join(folders))
        yield
