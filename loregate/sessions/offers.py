"""Have the model offer a rule when the user corrects it. The model judges, and the user decides."""

import json
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from loregate.rules.corrections import Gist, correction_in, gist_of
from loregate.sessions.events import Section
from loregate.sessions.record import masked
from loregate.sessions.session import Session, session_file, sessions_folder
from vault.files import append_line, read_lines
from vault.wiki import Wiki

if TYPE_CHECKING:
    from loregate.rules.rule import Rule
    from loregate.rules.rulebook import Rulebook

# Named as one of the session's files, so that it is deleted with them.
_SUFFIX = ".corrections"
_LONGEST_PROMPT = 200_000
_LONGEST_KEPT = 300
_LONGEST_QUOTED = 120
_STANDING = (
    "When the user corrects how you work, or states a lasting preference, offer to keep it as a "
    "rule with the feedback skill. Save it only after a yes."
)
_SKILL = "/lore:feedback"
_OFFER = "offer to keep it as a rule with the feedback skill, and save it only after a yes."


def standing_request(wiki: Wiki) -> list[Section]:
    """Return the line that asks the model to catch the corrections that the hook misses."""
    return [Section(_STANDING)] if wiki.settings["hooks"]["corrections"] else []


def offer_rule(wiki: Wiki, session: Session, prompt: str) -> list[Section]:
    """Return one line for the model if a prompt looks like a lasting correction."""
    words = masked_correction(prompt) if wiki.settings["hooks"]["corrections"] else ""
    if not words:
        return []
    if _SKILL not in session.offered:
        session.offered.append(_SKILL)
    gist = gist_of(words)
    line = _about_rule(wiki, session, gist) or _about_repeat(wiki, gist)
    if wiki.settings["hooks"]["record"]:
        entry = {"time": round(time.time()), "text": words}
        append_line(session_file(wiki, session.id, _SUFFIX), entry)
    return [Section(line or f"This prompt may be a lasting correction. If it is, {_OFFER}")]


def masked_correction(prompt: str) -> str:
    """Return the correction in a prompt, as it may be kept. Empty if there is none."""
    if not correction_in(prompt):
        return ""
    # The whole prompt is masked, since a few lines out of a key would not be known for one.
    return correction_in(masked(prompt, _LONGEST_PROMPT))[:_LONGEST_KEPT]


def _about_repeat(wiki: Wiki, gist: Gist) -> str:
    """Return a line that names the earlier corrections that say the same, if there are any."""
    same = sorted(each for each in _earlier(wiki) if gist.repeats(gist_of(each[1])))
    if not same:
        return ""
    when, words = same[-1]
    day = time.strftime("%Y-%m-%d", time.localtime(when))
    quoted = json.dumps(words[:_LONGEST_QUOTED], ensure_ascii=False)
    return (
        f"This prompt repeats an earlier correction, so it has been made {len(same) + 1} times "
        f"(on {day}: {quoted}). Say so, {_OFFER}"
    )


def _earlier(wiki: Wiki) -> Iterator[tuple[int, str]]:
    """Yield the time and words of each correction in the sessions that are still kept."""
    for file in sessions_folder(wiki).glob(f"*{_SUFFIX}"):
        for entry in read_lines(file):
            if isinstance(entry.get("time"), int) and isinstance(entry.get("text"), str):
                yield entry["time"], entry["text"]


def _about_rule(wiki: Wiki, session: Session, gist: Gist) -> str:
    """Return a line that names the rule that says the same, if there is one."""
    # Imported late: it loads git and the page parser, and most prompts are no correction.
    from loregate.rules.rulebook import read_rulebook
    from vault.git import GitError

    try:
        book = read_rulebook(wiki, "head")
    except GitError:  # no commit yet, so no rule is live
        return ""
    same = [rule for rule in book.rules if gist.repeats(gist_of(rule.memory_summary))]
    if not same:
        return ""
    for rule in same:
        if not _why_not_live(rule, book, session.project):
            return (
                f"This prompt repeats the rule {rule.path}, which is live here. Follow it, and "
                "offer to sharpen it with the feedback skill. Make no second rule."
            )
    why = _why_not_live(same[0], book, session.project)
    return (
        f"This prompt repeats the rule {same[0].path}, which exists but is not live here: {why}. "
        "Offer to make it live with the feedback skill, and change it only after a yes."
    )


def _why_not_live(rule: "Rule", book: "Rulebook", project: str) -> str:
    """Return why a session in `project` is not given a rule. Empty if it is given it."""
    if rule.status != "active":
        return f"it is {rule.status}"
    if rule.project and rule.project != project:
        return f"it is for the project {rule.project}"
    if rule.is_remembered or rule in book.global_rules:
        return ""
    return "it is over the cap on global rules" if rule.is_global else "it is not promoted"
