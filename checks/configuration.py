"""`lore.toml` and the user's own types are valid."""

from collections.abc import Iterator

from loregate.gate.check import Check, Finding, Rule, Scope
from loregate.gate.engine import all_rules
from vault.errors import did_you_mean
from vault.layout import IGNORE_FILE, SETTINGS_FILE, is_type_schema
from vault.settings import is_blank, is_readable, line_of_setting


def run(scope: Scope) -> Iterator[Finding]:
    """Yield what is wrong in `lore.toml`, `.loreignore` and types/."""
    is_emptied = SETTINGS_FILE in scope.paths and is_blank(scope.now.read(SETTINGS_FILE))
    if SETTINGS_FILE in scope.removed or is_emptied:
        hint = f"Restore it with `git checkout HEAD -- {SETTINGS_FILE}`."
        yield Finding(SETTINGS_FILE, 1, "invalid-settings", "A wiki needs this file.", hint)
    if SETTINGS_FILE in scope.paths:
        yield from (Finding.of(SETTINGS_FILE, each) for each in scope.now.checked_settings[1])
        yield from _unknown_rules(scope)
    if IGNORE_FILE in scope.removed:
        hint = f"Restore it with `git checkout HEAD -- {IGNORE_FILE}`. To ignore nothing, empty it."
        yield Finding(IGNORE_FILE, 1, "invalid-settings", "The file is missing.", hint)
    elif IGNORE_FILE in scope.paths and not is_readable(scope.now.read(IGNORE_FILE)):
        message = "The file is not UTF-8 text."
        yield Finding(IGNORE_FILE, 1, "invalid-settings", message, "Save it as UTF-8.")
    for path in filter(is_type_schema, scope.paths):
        if problem := scope.now.types.problems.get(path):
            yield Finding.of(path, problem)


def _unknown_rules(scope: Scope) -> Iterator[Finding]:
    """Yield each name under `[severity]` that is no rule."""
    rules = all_rules()
    for name in scope.now.settings["severity"].keys() - rules.keys():
        content = scope.now.text(SETTINGS_FILE)
        hint = did_you_mean(name, rules) + "A finding ends with its rule's id, in brackets."
        line = line_of_setting(("severity", name), content)
        yield Finding(SETTINGS_FILE, line, "invalid-settings", f"`{name}` is not a rule.", hint)


CHECK = Check(
    "schema",
    {
        "invalid-settings": Rule(
            "error", "`lore.toml` is missing, unreadable or has a bad setting."
        ),
        "invalid-type-schema": Rule("error", "A file in types/ is not a usable JSON Schema."),
    },
    run,
    per_file=True,
)
