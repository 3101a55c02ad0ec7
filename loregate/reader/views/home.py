"""The front page: what needs attention, the projects, and the newest and most linked pages."""

from starlette.responses import Response

from loregate.agents.status import StatusItem, status
from loregate.reader.markup.render import render_page
from loregate.reader.views.projects import shown_projects
from loregate.reader.visit import Visit
from vault import layout
from vault.links.graph import link_graph
from vault.locks import Busy

_PAGES_LISTED = 8  # of the newest pages, and of the most linked
_MOST_PAGES_TO_WAIT_FOR = 1000  # a larger wiki's status is fetched once the page is on screen


def home(visit: Visit) -> Response:
    """Show the wiki's home page. With `fragment`, show only its status."""
    if visit["fragment"]:
        return visit.show("status.html", status=_status(visit))
    snapshot = visit.snapshot
    graph = link_graph(snapshot)
    recent = [path for path in visit.last_edits if not layout.is_log(path)]
    root_files = [path for path in snapshot.files if layout.is_root_file(path)]
    return visit.show(
        "home.html",
        status=_status(visit) if visit["status"] else _status_if_quick(visit),
        projects=shown_projects(visit),
        now=render_page(visit, layout.HOT_FILE) if visit.access.shows(layout.HOT_FILE) else None,
        recent=recent[:_PAGES_LISTED],
        hubs=visit.tree.once("hubs", lambda: graph.hubs(_PAGES_LISTED)),
        links=len(graph.edges),
        roots=sorted(filter(visit.access.shows, root_files)),
    )


def _status_if_quick(visit: Visit) -> list[StatusItem] | None:
    """Return the status, or None if the wiki is large or another command is writing to it."""
    if len(visit.cards) > _MOST_PAGES_TO_WAIT_FOR:
        return None
    try:
        with visit.wiki.lock(timeout=0):
            return _status(visit)
    except (Busy, OSError):
        return None


def _status(visit: Visit) -> list[StatusItem]:
    """Return what `lore status` says, without the details that name a hidden file."""
    items = []
    for item in status(visit.wiki):
        details = list(filter(visit.redactor.without_hidden_lines, item.details))
        items.append(item._replace(details=details))
    return visit.redactor.scrubbed(items)
