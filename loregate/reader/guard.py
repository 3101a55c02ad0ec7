"""Who may talk to the reader: this user's browser, from the reader's own pages."""

import secrets
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from loregate.reader.templating import html

STATIC = "/static/"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


class Keys:
    def __init__(self, port: int) -> None:
        self.port, self.token = port, secrets.token_urlsafe(24)
        self.cookie = f"lore-{port}"  # a browser shares its cookies between ports
        self._ticket = ""

    def new_ticket(self) -> str:
        """A token that works once."""
        self._ticket = secrets.token_urlsafe(24)
        return self._ticket

    def is_token(self, given: str) -> bool:
        return _same(given, self.token)

    def redeem(self, given: str) -> bool:
        if self._ticket and _same(given, self._ticket):
            self._ticket = ""
            return True
        return self.is_token(given)


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self.app, self.keys = app, keys
        port = "" if keys.port == 80 else f":{keys.port}"
        self.hosts = {f"127.0.0.1{port}", f"localhost{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if scope["path"].startswith(STATIC) else "no-store"
                MutableHeaders(scope=message).update({**_HEADERS, "Cache-Control": caching})
            await send(message)

        if scope["type"] == "http":
            answer = self._own_answer(Request(scope)) or self.app
            await answer(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        only_reads = request.method in ("GET", "HEAD")
        if host not in self.hosts:
            return PlainTextResponse("The reader answers only as 127.0.0.1 or localhost.", 403)
        if origin != f"http://{host}" and not (only_reads and origin is None):
            return PlainTextResponse("The request did not come from the reader's own page.", 403)
        if request.scope["path"].startswith(STATIC):
            return None
        if only_reads and self.keys.redeem(request.query_params.get("token", "")):
            return self._welcome(request)
        if self.keys.is_token(request.cookies.get(self.keys.cookie, "")):
            return None
        return html("locked.html", status=403)

    def _welcome(self, request: Request) -> Response:
        """Move the token from the address bar into a cookie."""
        response = RedirectResponse("/" + quote(request.scope["path"].lstrip("/")), 303)
        response.set_cookie(self.keys.cookie, self.keys.token, httponly=True, samesite="strict")
        return response


def _same(given: str, wanted: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), wanted.encode())
