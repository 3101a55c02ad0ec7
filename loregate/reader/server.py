"""Listen on loopback, and serve until told to stop."""

import contextlib
import os
import socket
import sys
import webbrowser

import uvicorn

from loregate.reader.app import build_app
from loregate.reader.drops import leaving_no_drops
from loregate.reader.guard import Keys
from vault.errors import LoreError
from vault.wiki import Wiki

ADDRESS = "127.0.0.1"
USUAL_PORT = 4873


class Reader(contextlib.AbstractContextManager["Reader"]):
    """It listens from the start, so its link works as soon as it is printed."""

    def __init__(self, wiki: Wiki, port: int | None = None) -> None:
        self._wiki, self._socket = wiki, _listen(port)
        self._keys = Keys(self._socket.getsockname()[1])
        self.origin = f"http://{ADDRESS}:{self._keys.port}"
        self.url = f"{self.origin}/?token={self._keys.token}"
        config = uvicorn.Config(
            build_app(wiki, self._keys),
            log_config=None,
            log_level="critical",  # a view's failure is shown in the browser
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)

    def serve(self) -> None:
        with contextlib.suppress(KeyboardInterrupt), leaving_no_drops(self._wiki):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    def open_browser(self) -> None:
        """Other users can read a command line, so the browser gets a link that works once."""
        places = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
        # With no screen, Python would start a text browser over our terminal.
        if sys.platform == "darwin" or any(map(os.environ.get, places)):
            webbrowser.open(f"{self.origin}/?token={self._keys.new_ticket()}")

    def __exit__(self, *_: object) -> None:
        self._socket.close()


def _listen(port: int | None) -> socket.socket:
    try:
        made = socket.create_server((ADDRESS, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        message = f"Port {port} cannot be used: {os.strerror(error.errno or 0)}."
        raise LoreError(message, "Choose another with --port, or leave it out.") from None
    made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return made
