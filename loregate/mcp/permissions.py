"""What a model may do unasked: which documents it may ingest, and how far its rules may reach."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from loregate.gate.change import editing
from loregate.rules.drafts import draft_rule
from loregate.rules.feedback import Undecided, check_wording, record_feedback
from loregate.rules.projection import project_if_installed
from loregate.rules.rule import GLOBAL, MEMORY
from loregate.sources.urls import is_url
from vault.errors import LoreError, UsageError
from vault.layout import INBOX_FOLDER, is_hidden
from vault.projects import find_slug
from vault.text import one_line
from vault.wiki import Wiki


def permitted_input(wiki: Wiki, given: str, folders: Sequence[Path] = ()) -> str:
    """A URL, or the real path of something in the inbox or in one of `folders`.

    The refusal is the same whether or not the file exists.
    """
    if is_url(given):
        return given
    if given.strip() and "\0" not in given:
        real = _real(wiki.root / os.path.expanduser(given))
        # An allowed folder may hold the wiki, but does not open the wiki's hidden pages.
        places = [wiki.root / INBOX_FOLDER, *(() if real.is_relative_to(wiki.root) else folders)]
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


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


class Proposed(NamedTuple):
    status: str  # recorded, or drafted
    path: str
    next_step: str  # for a draft: why it is one, and the command with which a person finishes it
    notices: list[str]
    not_committed: str


def propose_rule(
    wiki: Wiki, rule: str, decisions: Mapping[str, object], project: str = "", topic: str = ""
) -> Proposed:
    """Only a new, fully decided rule for one project takes effect. Any other becomes a draft."""
    if not (rule := one_line(rule)):
        raise UsageError("The rule is empty.", "Say it in one imperative line.")
    check_wording(rule, topic)
    given = {key: value for key, value in decisions.items() if value not in (None, "")}
    if not project:
        why = "Only the user can give a rule to every project."
        return _drafted(wiki, rule, given, topic, why)
    if not (slug := find_slug(wiki, project)):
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
    notices = project_if_installed(wiki) or []
    return Proposed("recorded", recorded.path, "", notices, recorded.outcome.not_committed)


def _drafted(wiki: Wiki, rule: str, given: dict[str, object], topic: str, why: str) -> Proposed:
    layer = MEMORY if "scope" in given else GLOBAL
    with editing(wiki) as change:
        path = draft_rule(change, layer, rule, "mcp", topic=topic, decided=given).path
        outcome = change.apply(commit="Draft a rule")
    command = shlex.join(["lore", "feedback", "--draft", path])
    step = f"It is not in effect. {why} The user finishes it in a terminal with: {command}"
    return Proposed("drafted", path, step, [], outcome.not_committed)
