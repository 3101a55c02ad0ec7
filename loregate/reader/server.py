"""Listen on loopback, and serve until told to stop."""

import contextlib
import os
import socket
import webbrowser
from collections.abc import Callable

import uvicorn

from loregate.reader.app import build_app
from loregate.reader.drops import keeping_drops
from loregate.reader.guard import Tokens
from vault import posix
from vault.errors import LoreError
from vault.wiki import Wiki

ADDRESS = "127.0.0.1"
USUAL_PORT = 4873


class Reader(contextlib.AbstractContextManager["Reader"]):
    """The reader's server. It listens from the start, so its link works once it is printed."""

    def __init__(
        self, wiki: Wiki, port: int | None = None, warn: Callable[[str], None] = print
    ) -> None:
        self._wiki = wiki
        self._warn = warn  # is told of dropped files that were not ingested
        self._socket = _listen(port)
        self._tokens = Tokens(self._socket.getsockname()[1])
        self.origin = f"http://{ADDRESS}:{self._tokens.port}"
        self.url = f"{self.origin}/?token={self._tokens.token}"
        config = uvicorn.Config(
            build_app(wiki, self._tokens),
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
        """Answer requests until Ctrl-C or `stop`."""
        with contextlib.suppress(KeyboardInterrupt), keeping_drops(self._wiki, self._warn):
            self._server.run([self._socket])

    def stop(self) -> None:
        """Make `serve` return. Another thread may call this."""
        self._server.should_exit = True

    def open_browser(self) -> None:
        """Open the reader with a link that works once, as other users can read a command line."""
        variables = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
        # With no screen, Python would start a text browser over our terminal.
        if posix.is_macos() or any(map(os.environ.get, variables)):
            webbrowser.open(f"{self.origin}/?token={self._tokens.new_ticket()}")

    def __exit__(self, *_: object) -> None:
        self._socket.close()


def _listen(port: int | None) -> socket.socket:
    """Listen on `port`. With none, take the usual port, or any free one if that is in use."""
    try:
        listener = socket.create_server((ADDRESS, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        message = f"Port {port} cannot be used: {os.strerror(error.errno or 0)}."
        raise LoreError(message, "Choose another with --port, or leave it out.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
