"""Record a correction as a rule: a new feedback page, or one more entry on an existing one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from loregate.gate.change import Change, Outcome, editing
from loregate.rules.corrections import gist_of
from loregate.rules.rule import GLOBAL, MEMORY, Rule, feedback_paths, slug_of
from loregate.rules.rulebook import rulebook_of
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


class Decision(NamedTuple):
    """A field of a new rule that its author left open, and the value that it got."""

    field: str
    value: Any
    why: str


class Related(NamedTuple):
    """An active rule that a new one repeats or may contradict."""

    path: str
    relation: str  # repeats or contradicts
    summary: str
    scope: str

    @property
    def sentence(self) -> str:
        """The line that tells a user of it."""
        verb = "repeats" if self.relation == "repeats" else "may contradict"
        return f'It {verb} {self.path} ({self.scope}): "{self.summary}"'


class Recorded(NamedTuple):
    """What `record_feedback` wrote."""

    path: str
    created: bool
    summary: str  # what is projected, which extending a page does not change
    outcome: Outcome
    status: str = "active"
    revived: bool = False  # it was archived until this
    decisions: Sequence[Decision] = ()
    related: Sequence[Related] = ()
    has_deny: bool = False
    lifted: Sequence[str] = ()  # its working deny patterns that the given ones have replaced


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
    project: str | None = None,
) -> Recorded:
    """Write and commit a rule. `fields` are front matter; `draft` is a path in review/ to use up.

    With no `rule`, only the fields of the page named by `topic` change.
    `project` is the one that the author is in, or "" for none. Given that, the fields that a new
    rule lacks get their narrowest values; without it, they raise `Undecided`.
    """
    given = {key: value for key, value in fields.items() if value is not None}
    rule = one_line(rule)
    details = ""
    with editing(wiki) as change:
        if draft:
            rule, topic, given, details = _use_draft(change, draft, rule, topic, given)
        check_wording(rule, topic)
        given = _tidied(change.before, given)
        earlier = rulebook_of(change.before).rules
        # The same words, said in this project, must not vanish into another project's page.
        is_for_here = bool(project) and "scope" not in given
        foreign = [it.path for it in earlier if is_for_here and it.project not in ("", project)]
        path = _page_for(change.before, rule, topic, foreign)
        existing = change.read(path)
        if existing is None and not rule:
            raise LoreError(f"There is no rule `{topic}`.", "Give the rule's words to create it.")
        revived = (
            bool(rule) and "status" not in given and _status(change.before, path) == "archived"
        )
        if revived:
            given["status"] = "active"
        decisions: list[Decision] = []
        if existing is None and project is not None:
            decisions = _narrowest(given, project)
            given |= {decision.field: decision.value for decision in decisions}
        write = _new_page if existing is None else _extended
        change.write(path, write(change, path, rule, given, details))
        if change.read(path) != existing:
            change.log("feedback", f"[[{slug_of(path)}]]", rule or "changed")
        after = change.after
        summary = str(after.fields(path).get("memory_summary", ""))
        status = _status(after, path)
        deny = after.fields(path).get("deny") or []
        denied = [each for old in earlier if old.path == path for each in old.working_patterns]
        lifted = [pattern for pattern in denied if pattern not in deny]
        related = list(_related(summary, str(given["scope"]), earlier)) if existing is None else []
        verb = "Add" if existing is None else "Update"
        outcome = change.apply(dry_run=dry_run, commit=f"{verb} the rule {slug_of(path)}")
    return Recorded(
        path,
        existing is None,
        summary,
        outcome,
        status,
        revived,
        decisions,
        related,
        bool(deny),
        lifted,
    )


def topic_for(rule: str) -> str:
    """Return a page name made of a rule's first words."""
    return "-".join(slugify(rule).split("-")[:_TOPIC_WORDS])


def check_wording(rule: str, topic: str) -> None:
    """Raise if a rule is too long, or is empty and names no topic."""
    if not rule and not topic:
        raise UsageError("The rule is empty.", 'Say it in a line: lore feedback "RULE"')
    if len(rule) > MAX_RULE_CHARACTERS:
        hint = "Say it in a line, and put the rest in the page afterwards."
        raise UsageError(f"The rule is longer than {MAX_RULE_CHARACTERS:,} characters.", hint)


def _status(snapshot: Snapshot, path: str) -> str:
    return str(snapshot.fields(path).get("status", "")) if path in snapshot.files else ""


def _tidied(snapshot: Snapshot, given: Fields) -> Fields:
    tidy = snapshot.types.tidy({**given, "type": "feedback"})
    return {key: value for key, value in tidy.items() if key != "type"}


def _narrowest(given: Fields, project: str) -> list[Decision]:
    """Return a value for each field that a new rule lacks. None of them widens its reach."""
    decisions = []
    asks_for_global = GLOBAL in given.get("targets", ()) or given.get("promote_to_global") is True
    if project and not asks_for_global:
        why = "you are in it; --global is for every project"
        decisions.append(Decision("scope", f"project:{project}", why))
    if asks_for_global:
        decisions.append(Decision("tier", "L1", "it always applies"))
        decisions.append(Decision("targets", [GLOBAL], "each agent's global instructions"))
    else:
        decisions.append(Decision("tier", "L2", "it applies when relevant"))
        decisions.append(Decision("targets", [MEMORY], "a project's MEMORY.md"))
    decisions += [
        Decision("sensitivity", "public", "it is committed as you worded it"),
        Decision("priority", 3, "the middle of 1 to 5"),
        Decision("reason", "The user asked for it", "--reason gives a better one"),
    ]
    return [decision for decision in decisions if decision.field not in given]


def _related(summary: str, scope: str, earlier: list[Rule]) -> Iterator[Related]:
    """Yield the active rules that a new one repeats, or may contradict where both hold."""
    gist = gist_of(summary)
    for rule in earlier:
        if rule.status != "active":
            continue
        other = gist_of(rule.memory_summary)
        both_hold = "global" in (scope, rule.scope) or fold(scope) == fold(rule.scope)
        if gist.repeats(other):
            yield Related(rule.path, "repeats", rule.memory_summary, rule.scope)
        elif both_hold and gist.contradicts(other):
            yield Related(rule.path, "contradicts", rule.memory_summary, rule.scope)


def _page_for(snapshot: Snapshot, rule: str, topic: str, foreign: list[str]) -> str:
    """Return the path that takes a rule.

    A topic names its page. Without one, only the very same words extend a page, and never one of
    the `foreign` ones.
    """
    pages = feedback_paths(snapshot)
    if topic:
        by_name = {fold(slug_of(path)): path for path in pages}
        known = by_name.get(fold(topic.removesuffix(".md"))) or by_name.get(slugify(topic))
        return known or f"{FEEDBACK_FOLDER}{slugify(topic)}.md"
    for path in sorted(pages, key=lambda path: _status(snapshot, path) != "active"):
        wordings = [fold(str(snapshot.fields(path).get(key))) for key in SUMMARIES]
        if fold(rule) in wordings and path not in foreign:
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
    change.log("review", f"accepted `{path.removeprefix(REVIEW_FOLDER).removesuffix('.md')}`")
    details = body_of(data).strip()
    rule = rule or next(iter(summaries.values()), "")
    return rule, topic, decided | source | summaries | given, details
