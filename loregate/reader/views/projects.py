"""The projects, and all that the wiki and this machine remember of each."""

from collections import Counter

from starlette.responses import Response

from loregate.gate.check import Finding
from loregate.reader.markup.render import Rendered, render_page
from loregate.reader.views.rules import rules_shown
from loregate.reader.visit import Visit
from loregate.search.access import NotFound
from loregate.search.documents import named_projects
from loregate.sessions.unsaved import MOST_RESUMED, UnsavedSession, describe, unsaved_sessions
from loregate.sources.code import GONE, drift_problem
from vault import layout
from vault.pages.cached import per_page
from vault.projects import checkouts
from vault.text import fold

_HANDOFF = {"session-state.md": "What comes next", "hot.md": "Where it stands"}
_SESSION_LENGTH = 1500  # characters shown of each unsaved session
_MOST_PAGES = 30  # of those that are neither decisions nor rules


def shown_projects(visit: Visit) -> dict[str, str]:
    """Return the path of each project's index.md that may be shown, by the project's slug."""

    def find() -> dict[str, str]:
        inside = (path.split("/") for path in visit.cards if path.startswith("projects/"))
        slugs = [names[1] for names in inside if names[2:] == ["index.md"]]
        return {slug: f"projects/{slug}/index.md" for slug in slugs if slug[0] not in "._"}

    return visit.tree.once("projects", find)


def projects(visit: Visit) -> Response:
    """List the projects."""
    unsaved = Counter(session.project for session in unsaved_sessions(visit.wiki))
    return visit.show("projects.html", projects=shown_projects(visit), unsaved=unsaved)


def project(visit: Visit) -> Response:
    """Show a project's handoff, unsaved sessions, changed code, decisions, rules and pages."""
    by_name = {fold(slug): slug for slug in shown_projects(visit)}
    slug = by_name.get(fold(visit["slug"]))
    if slug is None:
        raise NotFound(f"projects/{visit['slug']}/index.md")
    own = _own_pages(visit, slug)
    decisions = [path for path in own if visit.cards[path].type == "adr" or "/decisions/" in path]
    shown_above = {*decisions, *(f"projects/{slug}/{name}" for name in ("index.md", *_HANDOFF))}
    others = [path for path in own if path not in shown_above and not layout.is_feedback(path)]
    unsaved = [each for each in unsaved_sessions(visit.wiki) if each.project == slug]
    return visit.show(
        "project.html",
        slug=slug,
        index=shown_projects(visit)[slug],
        folders=visit.redactor.scrubbed(
            [str(each) for each in checkouts(visit.wiki).get(slug, [])]
        ),
        handoff=_handoff(visit, slug),
        unsaved=[_described(visit, each) for each in unsaved[:MOST_RESUMED]],
        all_unsaved=len(unsaved),
        changed=visit.redactor.findings(_changed_code(visit, slug, set(own))),
        decisions=decisions,
        rules=rules_shown(visit, slug),
        others=others[:_MOST_PAGES],
        all_others=len(others),
    )


def _own_pages(visit: Visit, slug: str) -> list[str]:
    """Return the pages that are in a project's folder or name it, the newest first."""
    snapshot = visit.snapshot

    def read(paths: list[str]) -> dict[str, list[str]]:
        return {path: named_projects(snapshot.fields(path)) for path in snapshot.pages(paths)}

    named = visit.tree.once(
        "named projects", lambda: per_page(snapshot, "named-projects", snapshot.page_paths, read)
    )
    own = [
        path
        for path in visit.cards
        if path.startswith(f"projects/{slug}/") or fold(slug) in map(fold, named[path])
    ]
    return sorted(own, key=lambda path: (visit.last_edits[path], path), reverse=True)


def _handoff(visit: Visit, slug: str) -> list[tuple[str, str, Rendered]]:
    """Return a heading, the path and the text of each page that a session starts with."""
    paths = {heading: f"projects/{slug}/{name}" for name, heading in _HANDOFF.items()}
    return [
        (heading, path, render_page(visit, path))
        for heading, path in paths.items()
        if path in visit.cards
    ]


def _described(visit: Visit, session: UnsavedSession) -> tuple[str, list[str]]:
    """Return a session's heading and its lines."""
    masked = visit.redactor.scrubbed(session)  # before it is cut: half a secret is not found
    return session.heading(), describe(masked, _SESSION_LENGTH).splitlines()


def _changed_code(visit: Visit, slug: str, own: set[str]) -> list[Finding]:
    """Return each citation that no longer holds, of the project's code or on its own pages."""
    findings = []
    for path, citations in visit.cited_code.items():
        if path not in visit.cards or visit.cards[path].is_retired or layout.is_log(path):
            continue
        for citation in citations:
            is_ours = path in own or fold(citation.project) == fold(slug)
            if is_ours and (state := visit.checkouts.state(citation)) in GONE:
                findings.append(Finding(path, *drift_problem(citation, state), "warning"))
    return findings
