"""A rule, the gates between it and the global layer, and its rank."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from loregate.rules.deny_syntax import DeadPattern, find_dead
from vault.errors import Problem
from vault.invisible import first_invisible
from vault.layout import FEEDBACK_FOLDER, is_feedback
from vault.pages.page import SUMMARIES
from vault.snapshot import Snapshot
from vault.text import composed, split_lines

# The two layers, as `targets` names them.
GLOBAL = "claude-learned"
MEMORY = "project-memory"
SHAREABLE = ("public", "sanitized")
DEMOTE = "`lore feedback --topic NAME --no-promote` demotes one."
PRIVATE = "private-rule"


class Rule(NamedTuple):
    """A valid feedback page, under the names of its fields."""

    path: str
    status: str
    scope: str
    tier: str
    targets: list[str]
    sensitivity: str
    priority: int
    updated: str
    memory_summary: str
    global_summary: str = ""
    promote_to_global: bool = False
    deny: Sequence[str] = ()

    @classmethod
    def of(cls, path: str, fields: Mapping[str, Any]) -> "Rule":
        """Return the rule of a page whose fields are valid."""
        known = {name: fields[name] for name in cls._fields[1:] if name in fields}
        return cls(path, **known)

    @property
    def slug(self) -> str:
        return slug_of(self.path)

    @property
    def project(self) -> str:
        """The one project that it is for, or "" when it is for all."""
        return self.scope.partition(":")[2]

    @property
    def is_global(self) -> bool:
        """Whether it belongs in the agents' global files."""
        return self.status == "active" and not self.failed_gates()

    @property
    def is_remembered(self) -> bool:
        """Whether it belongs in a project's memory."""
        return self.status == "active" and MEMORY in self.targets and self.sensitivity in SHAREABLE

    @property
    def dead_patterns(self) -> list[DeadPattern]:
        """What is wrong with each of its deny patterns that does nothing."""
        found = (find_dead(pattern, is_global=not self.project) for pattern in self.deny)
        return [dead for dead in found if dead]

    @property
    def working_patterns(self) -> list[str]:
        """Its deny patterns that the client applies."""
        dead = [each.pattern for each in self.dead_patterns]
        return [pattern for pattern in self.deny if pattern not in dead]

    @property
    def patterns_for_client(self) -> list[str]:
        """Its deny patterns that may match. The client complains of an invalid one."""
        dead = [each.pattern for each in self.dead_patterns if each.is_certain]
        return [pattern for pattern in self.deny if pattern not in dead]

    def reaches(self, layer: str) -> bool:
        """Return whether it belongs in a layer."""
        return self.is_global if layer == GLOBAL else self.is_remembered

    def summary(self, layer: str) -> str:
        """Return its wording for a layer."""
        return self.global_summary if layer == GLOBAL else self.memory_summary

    def failed_gates(self) -> dict[str, str]:
        """Return each field that keeps it from the global layer, and what that must be."""
        gates = (
            ("scope", self.scope == "global", "be `global`"),
            ("tier", self.tier == "L1", "be `L1`"),
            ("targets", GLOBAL in self.targets, f"include `{GLOBAL}`"),
            ("promote_to_global", self.promote_to_global, "be `true`"),
            ("sensitivity", self.sensitivity in SHAREABLE, "be `public` or `sanitized`"),
        )
        return {field: f"`{field}` must {need}" for field, passed, need in gates if not passed}

    def why_not_promoted(self) -> tuple[str, str] | None:
        """Return a message and a hint, if it asks for the global layer and a gate says no."""
        if not (self.status == "active" and self.promote_to_global and self.failed_gates()):
            return None
        needs = ", and ".join(self.failed_gates().values())
        hint = "Change that, or set `promote_to_global: false`."
        return f"It asks for the global layer, but for that {needs}.", hint


class Skipped(NamedTuple):
    """A rule that is not where its page asks to be."""

    rule: str
    kind: str  # invalid, private, gate, no-project, elsewhere, over-cap or over-limit
    reason: str
    hint: str = ""


def slug_of(path: str) -> str:
    """Return the name of the rule at a path."""
    return composed(path.removeprefix(FEEDBACK_FOLDER)[: -len(".md")])


def ranked(rules: Iterable[Rule]) -> list[Rule]:
    """Sort rules: highest priority first, then the most recently updated, then by name."""
    by_name = sorted(rules, key=lambda rule: rule.slug)
    return sorted(by_name, key=lambda rule: (rule.priority, rule.updated), reverse=True)


def feedback_paths(snapshot: Snapshot) -> list[str]:
    """Return the paths of the feedback pages, having parsed them all at once."""
    return sorted(snapshot.pages(filter(snapshot.is_page, filter(is_feedback, snapshot.files))))


def valid_rule(snapshot: Snapshot, path: str) -> Rule | None:
    """Return the rule on a page, or None if the page has a fault."""
    return None if first_fault(snapshot, path) else Rule.of(path, snapshot.fields(path))


def first_fault(snapshot: Snapshot, path: str) -> Problem | None:
    """Return the first thing that keeps a page from being a rule."""
    page = snapshot.page(path)
    if page.problems:
        return page.problems[0]
    if snapshot.fields(path).get("type") != "feedback":
        hint = "Give it `type: feedback` in its front matter, or move it to another folder."
        return Problem(page.line_of("type"), "misplaced-rule", "It is not a feedback page.", hint)
    return next(field_faults(snapshot, path), None) or hidden_character(snapshot, path)


def field_faults(snapshot: Snapshot, path: str) -> Iterator[Problem]:
    """Yield what the feedback schema finds wrong, with `sensitivity: private` first."""
    page = snapshot.page(path)
    fields = snapshot.fields(path)
    validator = snapshot.types.validator("feedback")
    assert validator
    is_private = str(fields.get("sensitivity")).strip().lower() == "private"
    if is_private:
        message = "A private rule is refused: it would enter history and every session."
        hint = "Reword it without the private detail, and set `sensitivity: sanitized`."
        yield Problem(page.line_of("sensitivity"), PRIVATE, message, hint)
    for flaw in validator.flaws(fields):
        key = str(flaw.path[0]) if flaw.path else ""
        if not (is_private and key == "sensitivity"):
            rule = "missing-field" if flaw.missing else "invalid-field"
            yield Problem(page.line_of(key), rule, flaw.message, flaw.hint)


def hidden_character(snapshot: Snapshot, path: str) -> Problem | None:
    """Return the first invisible character, in the page or in a summary's YAML escapes."""
    page = snapshot.page(path)
    fields = snapshot.fields(path)
    lines = list(enumerate(split_lines(snapshot.text(path)), start=1))
    for line, text in lines + [(page.line_of(key), str(fields.get(key))) for key in SUMMARIES]:
        if found := first_invisible(text):
            message = (
                f"The rule holds U+{ord(found[0]):04X}, which a model reads and you cannot see."
            )
            hint = f"Delete it; it is character {found.start() + 1}."
            return Problem(line, "invisible-character", message, hint)
    return None
