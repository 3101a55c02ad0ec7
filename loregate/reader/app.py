"""The routes, and the one boundary that turns a failure into a page."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from loregate.gate.check import Refused, errors
from loregate.reader.guard import STATIC, Guard, Tokens
from loregate.reader.templating import FOLDER, html
from loregate.reader.views import (
    ask,
    browse,
    health,
    history,
    home,
    ingest,
    pages,
    projects,
    review,
)
from loregate.reader.visit import ReadOnly, Visit, Wikis
from loregate.search.access import NotFound
from vault.errors import LoreError, UsageError
from vault.failures import explain
from vault.secrets import mask
from vault.wiki import Wiki

MAX_FORM_BYTES = 64 * 1024

Endpoint = Callable[[Request], Awaitable[Response]]
Handler = Callable[[Visit], Awaitable[Response]]

# Each view, by its method and its path below /w/WIKI/.
_VIEWS: dict[str, Callable[[Visit], Response]] = {
    "GET ": home.home,
    "GET projects": projects.projects,
    "GET projects/{slug}": projects.project,
    "GET pages": browse.pages,
    "GET sources": browse.sources,
    "GET read/{path:path}": history.following_moves("read", pages.read),
    "GET history/{path:path}": history.following_moves("history", history.history),
    "GET image/{path:path}": pages.image,
    "GET mermaid.js": pages.mermaid_script,
    "GET search": browse.search_results,
    "GET graph": browse.graph,
    "GET graph.json": browse.graph_data,
    "GET health": health.health,
    "GET review": review.queue,
    "POST review/accept": review.accept_item,
    "POST review/reject": review.reject_item,
    "GET ask": ask.conversation,
    "POST ask": ask.question,
    "POST ask/save": ask.save,
    "GET ingest": ingest.dropped,
    "GET traces": ask.traced_runs,
    "GET traces/text/{digest}": ask.traced_text,
    "GET traces/{run}": ask.traced_run,
}
_STATUS = {NotFound: 404, ReadOnly: 403, UsageError: 400}


def build_app(wiki: Wiki, tokens: Tokens) -> ASGIApp:
    """Return the reader's web application, behind its guard."""
    wikis = Wikis(wiki)

    def route(name: str, handler: Handler) -> Route:
        method, _, place = name.partition(" ")
        return Route(f"/w/{{wiki}}/{place}", _endpoint(wikis, handler), methods=[method])

    def list_wikis(visit: Visit) -> Response:
        return visit.show("wikis.html", wikis=wikis.all())

    routes = [
        Route("/", lambda _: RedirectResponse(wikis.own.base, 303)),
        Mount(STATIC.rstrip("/"), StaticFiles(directory=FOLDER / "static")),
        *(route(name, _in_a_thread(view)) for name, view in _VIEWS.items()),
        route("GET wikis", _in_a_thread(list_wikis)),
        route("POST ingest", ingest.upload),  # it streams its body, and so reads no form
    ]
    return Guard(Starlette(routes=routes, exception_handlers={404: _not_found}), tokens)


def _in_a_thread(view: Callable[[Visit], Response]) -> Handler:
    """Wrap a blocking view so that it runs in a thread of its own."""

    async def handler(visit: Visit) -> Response:
        visit.form = await _form(visit.request)
        answer = Future[Response]()
        # Not the pool, whose threads would make Ctrl-C wait for a model's reply.
        threading.Thread(target=_run_view, args=(answer, view, visit), daemon=True).start()
        return await asyncio.wrap_future(answer)

    return handler


def _run_view(answer: Future[Response], view: Callable[[Visit], Response], visit: Visit) -> None:
    """Run a view, and hand its response or its exception to `answer`."""
    if answer.set_running_or_notify_cancel():
        try:
            answer.set_result(view(visit))
        except Exception as error:
            answer.set_exception(error)


def _endpoint(wikis: Wikis, handler: Handler) -> Endpoint:
    """Wrap a handler so that it gets its wiki, and a failure becomes an error page."""

    async def endpoint(request: Request) -> Response:
        served = wikis.find(request.path_params["wiki"])
        if served is None:
            return _not_found(request)
        visit = Visit(request, served)
        try:
            return await handler(visit)
        except LoreError as error:
            failure = error
            status = _STATUS.get(type(error), 409)
        except Exception as error:
            failure = explain(error, "try again", name_file=False)
            status = 500
        return await run_in_threadpool(_failure_page, visit, failure, status)

    return endpoint


async def _form(request: Request) -> dict[str, str]:
    """Read a posted form, up to `MAX_FORM_BYTES`."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise UsageError(f"The form is larger than {MAX_FORM_BYTES >> 10} KiB.", "Shorten it.")
    return dict(parse_qsl(body.decode(errors="replace")))


def _failure_page(visit: Visit, error: LoreError, status: int) -> Response:
    """Return the page that tells of an error, with any secret in it masked."""
    message, hint = mask(error.message), mask(error.hint)
    try:
        findings = []
        if isinstance(error, NotFound):
            hint = "It may have been moved or renamed. Press `/` to search for it."
            if visit["cited"] or visit["quote"]:
                hint = "It is gone, or was never here, so what cites it cannot be checked."
        if isinstance(error, Refused):
            findings = visit.redactor.findings(errors(error.findings), refusal=True)
            message = "The checks refused this, and nothing was written."
        return visit.show("error.html", status, message=message, hint=hint, findings=findings)
    except (LoreError, OSError):  # the wiki cannot be read at all
        return html("notice.html", status, message=message, hint=hint)


def _not_found(request: Request, _: Exception | None = None) -> Response:
    return html("notice.html", 404, message="There is nothing at this address.", hint="")
