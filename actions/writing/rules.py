"""A rule that a model proposes. A rule is obeyed in later sessions, so its reach is limited."""

import shlex
from collections.abc import Mapping
from typing import NamedTuple

from actions.change import editing
from actions.feedback import Undecided, check_wording, record_feedback
from actions.projection.drafts import draft_rule
from actions.projection.sync import project_rules
from vault.errors import LoreError, UsageError
from vault.machine import installed_wiki
from vault.projects import find_slug
from vault.rules.rule import GLOBAL, MEMORY
from vault.text import one_line
from vault.wiki import Wiki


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
    is_installed = installed_wiki() == wiki.root
    notices = list(project_rules(wiki, write=True).notices()) if is_installed else []
    return Proposed("recorded", recorded.path, "", notices, recorded.outcome.not_committed)


def _drafted(wiki: Wiki, rule: str, given: dict[str, object], topic: str, why: str) -> Proposed:
    layer = MEMORY if "scope" in given else GLOBAL
    with editing(wiki) as change:
        path = draft_rule(change, layer, rule, "mcp", topic=topic, decided=given).path
        outcome = change.apply(commit="Draft a rule")
    command = shlex.join(["lore", "feedback", "--draft", path])
    step = f"It is not in effect. {why} The user finishes it in a terminal with: {command}"
    return Proposed("drafted", path, step, [], outcome.not_committed)
