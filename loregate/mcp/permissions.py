"""What a model may do unasked: what it may ingest, where it saves, how far its rules reach."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from loregate.gate.change import editing
from loregate.rules.drafts import draft_rule
from loregate.rules.feedback import Undecided, check_wording, record_feedback
from loregate.rules.projection import project_if_installed
from loregate.rules.rule import GLOBAL, MEMORY
from loregate.search.access import Access
from loregate.sessions.crystallize import crystallize
from loregate.sessions.handoff import HANDOFF_FILES
from loregate.sessions.payload import Payload
from loregate.sessions.resume import choose_project
from loregate.sources.urls import is_url
from vault.errors import LoreError, UsageError
from vault.layout import INBOX_FOLDER, is_hidden
from vault.projects import find_slug
from vault.text import one_line
from vault.wiki import Wiki


class Proposed(NamedTuple):
    """What became of a rule."""

    status: str  # recorded, or drafted
    path: str
    next_step: str  # for a draft: why it is one, and the command with which a person finishes it
    notices: list[str]
    not_committed: str


class Saved(NamedTuple):
    """What saving a session wrote."""

    project: str | None
    written: list[str]
    kept_both: list[str]  # handoffs that also hold what another session wrote meanwhile
    not_committed: str


def permitted_input(wiki: Wiki, given: str, folders: Sequence[Path] = ()) -> str:
    """Return a URL, or the real path of something in the inbox or in one of `folders`.

    Anything else is refused. The refusal is the same whether or not the file exists.
    """
    if is_url(given):
        return given
    if given.strip() and "\0" not in given:
        real = _real(wiki.root / os.path.expanduser(given))
        places = [wiki.root / INBOX_FOLDER]
        # An allowed folder may hold the wiki, but does not open the wiki's hidden pages.
        if not real.is_relative_to(wiki.root):
            places += folders
        for place in map(_real, places):
            below = "/".join(real.parts[len(place.parts) :])
            if real.is_relative_to(place) and not is_hidden(below):
                return str(real)
    allowed = "".join(f", or in {folder}" for folder in folders)
    raise LoreError(
        f"`{one_line(given)[:200]}` may not be ingested from here; nothing was done.",
        f"Give a URL, or a file in the wiki's inbox/{allowed}. Hidden files are never taken. "
        "For any other, ask the user to move it to inbox/, or to run `lore ingest` on it.",
    )


def save_session(wiki: Wiki, texts: dict[str, str], pages: list[dict[str, Any]]) -> Saved:
    """Save a session's log, handoff and new pages, unless the project is hidden from clients."""
    slug = choose_project(wiki, texts["project"], Path.cwd(), texts["session"])
    handoffs = [f"projects/{slug}/{name}" for name in HANDOFF_FILES.values()]
    if slug and not all(map(Access(wiki).may_hold_page, handoffs)):
        hint = "Ask the user to save this session with the `lore` command."
        raise LoreError("That project cannot be changed from here; nothing was done.", hint)
    decisions = [page for page in pages if page["type"].lower() == "adr"]
    payload: Payload = {
        **texts,
        "decisions": [{key: page[key] for key in page if key != "type"} for page in decisions],
        "pages": [page for page in pages if page not in decisions],
    }
    done = crystallize(wiki, payload, Path.cwd(), minimal=True)
    return Saved(done.project, done.outcome.written, done.kept_both, done.outcome.not_committed)


def propose_rule(
    wiki: Wiki, rule: str, decisions: Mapping[str, object], project: str = "", topic: str = ""
) -> Proposed:
    """Record a new, fully decided rule for one project. Keep any other as a draft."""
    rule = one_line(rule)
    if not rule:
        raise UsageError("The rule is empty.", "Say it in one imperative line.")
    check_wording(rule, topic)
    given = {key: value for key, value in decisions.items() if value not in (None, "")}
    if not project:
        why = "Only the user can give a rule to every project."
        return _drafted(wiki, rule, given, topic, why)
    slug = find_slug(wiki, project)
    if not slug:
        raise LoreError(f"There is no project `{project}`.", "List the folder `projects`.")
    given |= {"scope": f"project:{slug}", "targets": [MEMORY]}
    with editing(wiki):
        try:
            if topic or not record_feedback(wiki, rule, given, dry_run=True).created:
                why = "Only the user can change an existing rule."
                return _drafted(wiki, rule, given, topic, why)
        except Undecided as undecided:
            return _drafted(wiki, rule, given, topic, undecided.message)
        recorded = record_feedback(wiki, rule, given)
    notices = [other.sentence for other in recorded.related]
    notices += project_if_installed(wiki) or []
    return Proposed("recorded", recorded.path, "", notices, recorded.outcome.not_committed)


def _drafted(wiki: Wiki, rule: str, given: dict[str, object], topic: str, why: str) -> Proposed:
    """Commit the rule as a draft, and return how the user finishes it."""
    layer = MEMORY if "scope" in given else GLOBAL
    with editing(wiki) as change:
        path = draft_rule(change, layer, rule, "mcp", topic=topic, decided=given).path
        outcome = change.apply(commit="Draft a rule")
    command = shlex.join(["lore", "feedback", "--draft", path])
    step = f"It is not in effect. {why} The user finishes it in a terminal with: {command}"
    return Proposed("drafted", path, step, [], outcome.not_committed)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
