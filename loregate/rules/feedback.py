"""Record a correction as a rule: a new feedback page, or one more entry on an existing one."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from loregate.gate.change import Change, Outcome, editing
from loregate.rules.rule import GLOBAL, feedback_paths, slug_of
from vault.dates import today
from vault.errors import LoreError, UsageError
from vault.layout import FEEDBACK_FOLDER, REVIEW_FOLDER
from vault.pages.body import body_of
from vault.pages.escape import as_text, slugify, unused_path
from vault.pages.page import SUMMARIES, Fields
from vault.pages.parser import parse_page
from vault.pages.writer import render_page, set_fields
from vault.snapshot import Snapshot
from vault.text import fold, one_line, text_of, with_last_newline, with_text
from vault.wiki import Wiki

MAX_RULE_CHARACTERS = 2000
DECISIONS = ("reason", "scope", "tier", "targets", "sensitivity", "priority")
_TOPIC_WORDS = 8


class Recorded(NamedTuple):
    """What `record_feedback` wrote."""

    path: str
    created: bool
    summary: str  # what is projected, which extending a page does not change
    outcome: Outcome
    status: str = "active"
    revived: bool = False  # it was archived until this


class Undecided(UsageError):
    """A new rule lacks decisions that only its author can make."""

    def __init__(self, fields: list[str]) -> None:
        self.fields = fields
        super().__init__(f"A new rule needs: {', '.join(fields)}.", "These are never guessed.")


def record_feedback(
    wiki: Wiki,
    rule: str,
    fields: Mapping[str, Any],
    *,
    topic: str = "",
    draft: str = "",
    dry_run: bool = False,
) -> Recorded:
    """Write and commit a rule. `fields` are front matter; `draft` is a path in review/ to use up.

    With no `rule`, only the fields of the page named by `topic` change.
    """
    given = {key: value for key, value in fields.items() if value is not None}
    rule = one_line(rule)
    details = ""
    with editing(wiki) as change:
        if draft:
            rule, topic, given, details = _use_draft(change, draft, rule, topic, given)
        check_wording(rule, topic)
        given = _tidied(change.before, given)
        path = _page_for(change.before, rule, topic)
        existing = change.read(path)
        if existing is None and not rule:
            raise LoreError(f"There is no rule `{topic}`.", "Give the rule's words to create it.")
        revived = (
            bool(rule) and "status" not in given and _status(change.before, path) == "archived"
        )
        if revived:
            given["status"] = "active"
        write = _new_page if existing is None else _extended
        change.write(path, write(change, path, rule, given, details))
        if change.read(path) != existing:
            change.log("feedback", f"[[{slug_of(path)}]]", rule or "changed")
        after = change.after
        summary = str(after.fields(path).get("memory_summary", ""))
        status = _status(after, path)
        verb = "Add" if existing is None else "Update"
        outcome = change.apply(dry_run=dry_run, commit=f"{verb} the rule {slug_of(path)}")
    return Recorded(path, existing is None, summary, outcome, status, revived)


def topic_for(rule: str) -> str:
    """Return a page name made of a rule's first words."""
    return "-".join(slugify(rule).split("-")[:_TOPIC_WORDS])


def check_wording(rule: str, topic: str) -> None:
    """Raise if a rule is too long, or is empty and names no topic."""
    if not rule and not topic:
        raise UsageError(
            "The rule is empty.", 'Say it in a line: lore feedback "RULE" --reason WHY'
        )
    if len(rule) > MAX_RULE_CHARACTERS:
        hint = "Say it in a line, and put the rest in the page afterwards."
        raise UsageError(f"The rule is longer than {MAX_RULE_CHARACTERS:,} characters.", hint)


def _status(snapshot: Snapshot, path: str) -> str:
    return str(snapshot.fields(path).get("status", "")) if path in snapshot.files else ""


def _tidied(snapshot: Snapshot, given: Fields) -> Fields:
    tidy = snapshot.types.tidy({**given, "type": "feedback"})
    return {key: value for key, value in tidy.items() if key != "type"}


def _page_for(snapshot: Snapshot, rule: str, topic: str) -> str:
    """Return the path that takes a rule.

    A topic names its page. Without one, only the very same words extend a page.
    """
    pages = feedback_paths(snapshot)
    if topic:
        by_name = {fold(slug_of(path)): path for path in pages}
        known = by_name.get(fold(topic.removesuffix(".md"))) or by_name.get(slugify(topic))
        return known or f"{FEEDBACK_FOLDER}{slugify(topic)}.md"
    for path in sorted(pages, key=lambda path: _status(snapshot, path) != "active"):
        if fold(rule) in (fold(str(snapshot.fields(path).get(key))) for key in SUMMARIES):
            return path
    # A name that any other page has would make links to that page ambiguous.
    taken = (FEEDBACK_FOLDER + path.rpartition("/")[2] for path in snapshot.page_paths)
    return unused_path(FEEDBACK_FOLDER + topic_for(rule), ".md", taken)


def _new_page(change: Change, path: str, rule: str, given: Fields, details: str) -> bytes:
    """Return a new rule's page, or raise `Undecided`."""
    is_for_global = GLOBAL in given.get("targets", ())
    needed = [*DECISIONS, "promote_to_global"] if is_for_global else DECISIONS
    if missing := [name for name in needed if name not in given]:
        raise Undecided(missing)
    fields = {"title": rule, "type": "feedback", "updated": today(), "status": "active"}
    summaries = {"memory_summary": rule, "global_summary": rule if is_for_global else None}
    facts = {"source": f"session:{today()}", "corrected_at": today()}
    body = _entry(rule, given, details)
    return render_page(fields | summaries | given | facts | given, body).encode(errors="replace")


def _extended(change: Change, path: str, rule: str, given: Fields, details: str) -> bytes:
    """Return a rule's page with the given fields, and one more dated entry.

    The reason joins the new entry; the page keeps the one that it began with.
    """
    old = change.before.fields(path)
    changes = {key: value for key, value in given.items() if not (rule and key == "reason")}
    if GLOBAL in given.get("targets", ()) and "global_summary" not in old:
        changes.setdefault("global_summary", old.get("memory_summary"))
    if not rule and not changes:
        raise UsageError("Nothing would change.", "Give the rule's words, or a field to set.")
    data = set_fields(change.read(path) or b"", changes | {"updated": today()}, path)
    text = text_of(data)
    entry = _entry(rule, given, details)
    is_retry = old.get("updated") == today() and text.endswith(f"{entry}\n")
    if not rule or is_retry:
        return data
    return with_text(data, f"{with_last_newline(text)}\n## {today()}\n\n{entry}\n")


def _entry(rule: str, given: Fields, details: str) -> str:
    """Return the text that records one correction."""
    parts = {"Rule": rule, "Why": given.get("reason")}
    labelled = [f"**{label}:** {as_text(text)}" for label, text in parts.items() if text]
    return "\n\n".join(labelled + ([details] if details and details != rule else []))


def _use_draft(
    change: Change, path: str, rule: str, topic: str, given: Fields
) -> tuple[str, str, Fields, str]:
    """Delete a draft, and return the rule, topic, fields and details, filled in from it."""
    data = change.read(path) if path.startswith(REVIEW_FOLDER) else None
    if data is None:
        raise LoreError(f"{path} is not a draft.", "Name a file in review/feedback/.")
    page = parse_page(data)
    if page.problems:
        raise page.problems[0].error(path)
    written = change.before.types.tidy(page.written)
    summaries = {key: rule or str(written[key]) for key in SUMMARIES if key in written}
    topic = topic or str(written.get("topic", ""))
    decided = {key: written[key] for key in (*DECISIONS, "promote_to_global") if key in written}
    source = {"source": written["source"]} if "source" in written and not topic else {}
    change.delete(path)
    details = body_of(data).strip()
    rule = rule or next(iter(summaries.values()), "")
    return rule, topic, decided | source | summaries | given, details
