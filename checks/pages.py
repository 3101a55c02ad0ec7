"""Every page can be read, and has the fields that its type asks for."""

from collections.abc import Iterator

from loregate.gate.check import Check, Finding, Rule, Scope
from loregate.gate.fields import FIELD_RULES, without_own_fields
from vault import layout
from vault.errors import did_you_mean
from vault.pages.page import Page
from vault.patterns import Patterns
from vault.snapshot import Snapshot

_FILLED_IN = ("`title`", "`type`", "`updated`")
_ROUGH_NOTE_HINT = (
    "`lore repair --front-matter` gives every such page a title, a type and a date. "
    f"To need none, list it in `front_matter_optional`, under [pages] in {layout.SETTINGS_FILE}."
)


def run(scope: Scope) -> Iterator[Finding]:
    """Yield what is wrong with each page."""
    now = scope.now
    optional = Patterns(now.settings["pages"]["front_matter_optional"])
    for path, page in now.pages(None if _standards_changed(scope) else scope.pages).items():
        if page.problems:
            yield from (Finding.of(path, problem) for problem in page.problems)
        elif page.has_front_matter:
            for finding in _field_findings(now, path, page):
                if finding.rule != "missing-field":
                    yield finding
                elif path not in optional:
                    yield _with_remedy(finding)
        elif path not in optional:
            message = "The page has no front matter."
            yield Finding(path, 1, "no-front-matter", message, _hint_for(path))


def _hint_for(path: str) -> str:
    """Return how a page gets its front matter. Repair leaves rules alone."""
    if layout.is_feedback(path):
        return 'Make the rule with `lore feedback "RULE"`, or move this file to pages/.'
    return _ROUGH_NOTE_HINT


def _with_remedy(missing: Finding) -> Finding:
    """Return a finding of a missing field, with the command that fills it in, if there is one."""
    if layout.is_feedback(missing.path) or not any(key in missing.message for key in _FILLED_IN):
        return missing
    return missing._replace(hint=f"{missing.hint} {_ROUGH_NOTE_HINT}".strip())


def _standards_changed(scope: Scope) -> bool:
    """Return whether a type or an exemption changed, which can fail untouched pages."""
    if any(map(layout.is_type_schema, scope.changed)) or layout.IGNORE_FILE in scope.changed:
        return True
    touched = layout.SETTINGS_FILE in scope.changed
    return touched and scope.now.settings["pages"] != scope.before.settings["pages"]


def _field_findings(now: Snapshot, path: str, page: Page) -> Iterator[Finding]:
    """Yield what is wrong with a page's fields."""
    fields = now.fields(path)
    types = now.types
    kind = fields.get("type")
    # The feedback gate reports a rule's own fields.
    is_rule = kind == "feedback" and layout.is_feedback(path)
    flaws = types.common.flaws(fields) if is_rule else types.flaws(fields)
    for flaw in without_own_fields(now, path, flaws):
        line = page.line_of(str(flaw.path[0])) if flaw.path else 1
        yield Finding.of(path, flaw.as_problem(line))
    if isinstance(kind, str) and kind and kind not in types.names:
        choices = f"Use one from SCHEMA.md, or define it in types/{kind}.schema.json."
        hint = did_you_mean(kind, types.names) + choices
        yield Finding(path, page.line_of("type"), "unknown-type", f"`{kind}` is not a type.", hint)


CHECK = Check(
    "schema",
    {
        **FIELD_RULES,
        "no-front-matter": Rule("error", "A page does not start with front matter."),
        "invalid-yaml": Rule("error", "Front matter is not valid YAML, or is past a limit."),
        "unknown-type": Rule("error", "`type` is neither built in nor defined in types/."),
        "merge-marker": Rule("error", "A merge left conflict markers in the file."),
        "encoding": Rule("error", "A page is neither UTF-8 nor UTF-16 with a byte-order mark."),
        "page-too-large": Rule("error", "A page is past the size limit."),
    },
    run,
    per_file=True,
)
