"""Fixtures for tests that fetch or extract documents."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        route = self.server.routes.get(self.path.partition("?")[0], (404, {}, b""))
        with contextlib.suppress(OSError):  # the client is meant to hang up on some of these
            if callable(route):
                route(self.wfile)
                return
            status, headers, body = route
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def web_site():
    """`routes[path]` is (status, headers, body), or a function that writes the raw reply."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.routes, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def extraction_in_process(monkeypatch):
    """Saves a process for each document, where the limits are not what is tested."""
    from loregate.sources.extract import extract

    monkeypatch.setattr("loregate.sources.acquire.extract_limited", extract)
