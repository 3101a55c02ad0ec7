"""Who may talk to the reader: this user's browser, from the reader's own pages."""

import secrets
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from loregate.reader.templating import html

STATIC = "/static/"
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
SVG_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; sandbox"
_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


class Tokens:
    """The secrets that open one running reader. They are new at each start."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.token = secrets.token_urlsafe(24)
        self.cookie = f"lore-{port}"  # a browser shares its cookies between ports
        self._ticket = ""

    def new_ticket(self) -> str:
        """Return a token that works once."""
        self._ticket = secrets.token_urlsafe(24)
        return self._ticket

    def is_token(self, given: str) -> bool:
        """Whether `given` is the lasting token."""
        return _same(given, self.token)

    def redeem(self, given: str) -> bool:
        """Whether `given` is the token or the ticket. The ticket is then used up."""
        if self._ticket and _same(given, self._ticket):
            self._ticket = ""
            return True
        return self.is_token(given)


class Guard:
    """Middleware that admits a request only with our host, our origin and the token.

    It also sets the security headers of every response.
    """

    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self.app = app
        self.tokens = tokens
        port = "" if tokens.port == 80 else f":{tokens.port}"
        self.hosts = {f"127.0.0.1{port}", f"localhost{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if scope["path"].startswith(STATIC) else "no-store"
                headers = MutableHeaders(scope=message)
                headers.update({**_HEADERS, "Cache-Control": caching})
                headers.setdefault("Content-Security-Policy", _PAGE_POLICY)
            await send(message)

        if scope["type"] == "http":
            answer = self._intercept(Request(scope)) or self.app
            await answer(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        """Return a refusal, or the redirect that sets the cookie. None lets the request in."""
        host = request.headers.get("host", "").lower()
        origin = request.headers.get("origin")
        only_reads = request.method in ("GET", "HEAD")
        if host not in self.hosts:
            return PlainTextResponse("The reader answers only as 127.0.0.1 or localhost.", 403)
        if origin != f"http://{host}" and not (only_reads and origin is None):
            return PlainTextResponse("The request did not come from the reader's own page.", 403)
        if request.scope["path"].startswith(STATIC):
            return None
        if only_reads and self.tokens.redeem(request.query_params.get("token", "")):
            return self._set_cookie(request)
        if self.tokens.is_token(request.cookies.get(self.tokens.cookie, "")):
            return None
        return html("locked.html", 403)

    def _set_cookie(self, request: Request) -> Response:
        """Move the token from the address bar into a cookie."""
        response = RedirectResponse("/" + quote(request.scope["path"].lstrip("/")), 303)
        response.set_cookie(self.tokens.cookie, self.tokens.token, httponly=True, samesite="strict")
        return response


def _same(given: str, wanted: str) -> bool:
    """Compare two secrets in constant time."""
    return secrets.compare_digest(given.encode(errors="replace"), wanted.encode())
