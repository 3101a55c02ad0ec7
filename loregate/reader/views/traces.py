"""What was sent to the model, and what came back."""

import json
from contextlib import suppress

from starlette.responses import PlainTextResponse, Response

from loregate.reader.visit import Visit
from loregate.synthesis import traces

MAX_RUNS = 200


def runs(visit: Visit) -> Response:
    """List the traced runs."""
    return visit.show("traces.html", runs=traces.runs(visit.wiki)[::-1][:MAX_RUNS])


def run(visit: Visit) -> Response:
    """Show one traced run."""
    return visit.show("trace.html", events=traces.events(visit.wiki, visit["run"]))


def text(visit: Visit) -> Response:
    """Show a text that a trace stored."""
    content = traces.text(visit.wiki, visit["digest"])
    with suppress(ValueError, RecursionError):  # a prompt is not JSON, and a reply may not be
        content = json.dumps(json.loads(content), ensure_ascii=False, indent=2)
    return PlainTextResponse(content.encode(errors="replace"))
