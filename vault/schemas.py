"""Validate a value against a JSON Schema, and say in plain words what to change."""

import json
import re
from functools import cached_property
from typing import Any, NamedTuple

from vault.dates import date_readings
from vault.errors import Problem, did_you_mean

Schema = dict[str, Any]

MAX_EXPANDED_VALUES = 200_000

_KIND_NAMES = {
    "null": "null",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "array": "a list",
    "object": "a table of keys and values",
}
_COUNTED = {"maxItems": "items", "maxLength": "characters"}
_MISSING = ("required", "dependentRequired")
# Of several errors in one value, the most basic comes first.
_RANKS = {"type": 0, "const": 1, "enum": 2, "pattern": 4, "format": 5}
_USUAL_RANK = 3
_TOO_SLOW = "takes too long to match against its pattern"
_TOO_SLOW_HINT = "Simplify the type's `pattern`."
# The library's own messages show Python's spelling of values, and often leave the limit out.
_WORDING = {
    None: "False schema does not allow {value}",
    "anyOf": "{value} is not valid under any of the schemas listed in the 'anyOf' keyword",
    "const": "{limit} was expected",
    "contains": "None of {value} are valid under the given schema",
    "exclusiveMaximum": "{value} is greater than or equal to the maximum of {limit}",
    "exclusiveMinimum": "{value} is less than or equal to the minimum of {limit}",
    "format": "{value} is not a {limit}",
    "maxContains": "{value} has more than {limit} {items} valid under the given schema",
    "maximum": "{value} is greater than the maximum of {limit}",
    "maxLength": "{value} is longer than {limit} {characters}",
    "maxProperties": "{value} has more than {limit} {properties}",
    "minContains": "{value} has less than {limit} {items} valid under the given schema",
    "minimum": "{value} is less than the minimum of {limit}",
    "minItems": "{value} has less than {limit} {items}",
    "minLength": "{value} is shorter than {limit} {characters}",
    "minProperties": "{value} has less than {limit} {properties}",
    "multipleOf": "{value} is not a multiple of {limit}",
    "not": "{limit} is not allowed for {value}",
    "oneOf": "{value} is not valid under any of the schemas listed in the 'oneOf' keyword",
    "pattern": "{value} does not match {limit}",
    "type": "{value} is not of type {limit}",
    "uniqueItems": "{value} has non-unique elements",
}
_FITS_SEVERAL = "{value} is valid under more than one of the schemas listed in the 'oneOf' keyword"


class Flaw(NamedTuple):
    """One way in which a value does not fit its schema. It has a key path but no line yet."""

    path: tuple[str | int, ...]  # the keys and indexes that lead to the value
    message: str
    hint: str
    missing: bool = False  # a required key is absent

    def as_problem(self, line: int, rule: str = "") -> Problem:
        """Return it as a problem at `line`. The default rule is that of a page's field."""
        field_rule = "missing-field" if self.missing else "invalid-field"
        return Problem(line, rule or field_rule, self.message, self.hint)


class Validator:
    """Checks values against one schema, compiled on first use. It never fetches a `$ref`."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    @cached_property
    def _validator(self) -> Any:
        from vault.schema_keywords import make_validator  # jsonschema is slow to import

        return make_validator(self.schema)

    def fault(self) -> str | None:
        """Return why this is not a usable schema, or None if it is one."""
        from vault.schema_keywords import broken_reference, expands_beyond, schema_error

        if error := schema_error(self.schema):
            return _worded(error)[:200]
        if reference := broken_reference(self.schema):
            return f"`{reference}` is no schema in this file; keep shared parts under $defs"
        if expands_beyond(self.schema, MAX_EXPANDED_VALUES):
            return f"its references expand to more than {MAX_EXPANDED_VALUES:,} values"
        return None

    def flaws(self, value: Any) -> list[Flaw]:
        """Return each way in which `value` does not fit, with missing keys first."""
        plain = json.loads(json.dumps(value, default=str))  # TOML has dates, JSON does not
        try:
            errors = list(self._validator.iter_errors(plain))
        except TimeoutError:
            return [Flaw((), f"A key {_TOO_SLOW}.", _TOO_SLOW_HINT)]
        except re.error as error:  # under `unevaluatedProperties`, the library matches keys itself
            return [Flaw((), f"A pattern for keys cannot be used: {error}.", _TOO_SLOW_HINT)]
        except RecursionError:
            return [Flaw((), "The type refers to itself without end.", "Correct its `$ref`.")]
        return [self._explain(error) for error in _in_order(errors)]

    def _explain(self, error: Any) -> Flaw:
        """Return one of jsonschema's errors in our words."""
        path = tuple(error.path)
        if error.validator in _MISSING:
            return self._missing(path[:-1], path[-1], error.instance)
        if error.validator == "additionalProperties":
            known = self._schema_at(path[:-1]).get("properties", {})
            hint = f"{did_you_mean(path[-1], known)}The known keys are {', '.join(known)}."
            return Flaw(path, f"`{_name(path)}` is not a known key.", hint)
        cause, hint = _wrong_value(error, self._schema_at(path).get("description", ""))
        return Flaw(path, f"`{_name(path)}` {cause}." if path else f"{_worded(error)}.", hint)

    def _missing(self, path: tuple[str | int, ...], key: str, holder: dict[str, Any]) -> Flaw:
        """Return the flaw that `holder` lacks `key`, and point out a likely typo of it."""
        about = self._schema_at((*path, key))
        unknown = [
            name for name in holder if name not in self._schema_at(path).get("properties", {})
        ]
        typo = next((name for name in unknown if did_you_mean(name, [key])), None)
        choices = about.get("enum") or about.get("items", {}).get("enum")
        hint = f"Did you mean `{key}` for `{typo}`?" if typo else f"Add `{key}:` with its value."
        if "description" in about:
            hint += f" {about['description']}"
        if choices:
            hint += f" Choose from {', '.join(map(str, choices))}."
        return Flaw((*path, key), f"`{_name((*path, key))}` is missing.", hint, missing=True)

    def _schema_at(self, path: tuple[str | int, ...]) -> Schema:
        """Return the part of the schema that describes the value at `path`; empty if none does."""
        about = self.schema
        for step in path:
            if isinstance(step, str):
                inner = about.get("properties", {}).get(step)
            else:
                inner = about.get("items")
            about = inner if isinstance(inner, dict) else {}
        return about


def _in_order(errors: list[Any]) -> list[Any]:
    """Sort errors: missing keys first, unknown keys last, and those of one value together."""
    places: dict[tuple[str | int, ...], int] = {}
    for error in errors:
        places.setdefault(tuple(error.path), len(places))

    def position(error: Any) -> tuple[bool, bool, int, int, int]:
        return (
            error.validator not in _MISSING,
            error.validator == "additionalProperties",
            len(error.path),
            places[tuple(error.path)],
            _RANKS.get(error.validator, _USUAL_RANK),
        )

    return sorted(errors, key=position)


def _name(path: tuple[str | int, ...]) -> str:
    """Return a path as a dotted name."""
    return ".".join(step for step in path if isinstance(step, str))


def _wrong_value(error: Any, description: str) -> tuple[str, str]:
    """Return what is wrong with a value, and how to put it right."""
    keyword, limit, value = error.validator, error.validator_value, error.instance
    shown = f"`{str(value)[:60]}`"
    in_general = f"is not valid: {_worded(error)[:200]}", description or "Correct the value."
    if isinstance(error.cause, TimeoutError):
        return _TOO_SLOW, _TOO_SLOW_HINT
    if "propertyNames" in error.schema_path:  # the fault is in a key, so the key must be shown
        return in_general
    if keyword == "enum":
        choices = [str(choice) for choice in limit]
        hint = f"{did_you_mean(str(value), choices)}Choose from {', '.join(choices)}."
        return f"cannot be {shown}", hint
    if keyword == "type":
        kinds = [limit] if isinstance(limit, str) else limit
        wanted = " or ".join(name for kind, name in _KIND_NAMES.items() if kind in kinds)
        advice = "Put the value in quotes." if wanted == "text" else f"Write {wanted}."
        return f"must be {wanted}, not {shown}", f"{advice} {description}".strip()
    if keyword == "format" and limit == "date":
        if readings := date_readings(value):
            return f"is ambiguous: {shown} can mean two days", f"Write {' or '.join(readings)}."
        return f"is not a date: {shown}", "Write it as YYYY-MM-DD."
    if keyword == "pattern":
        return f"cannot be {shown}", description or f"It must match {limit}."
    if keyword in _COUNTED:
        return f"has {len(value):,} {_COUNTED[keyword]}, and may have {limit:,}", "Shorten it."
    return in_general


def _worded(error: Any) -> str:
    """Return an error as a sentence, with its values in JSON."""
    wording = _WORDING.get(error.validator)
    if error.validator == "oneOf" and not error.context:
        wording = _FITS_SEVERAL
    if wording is None:
        return str(error.message)
    is_one = error.validator_value == 1
    return wording.format(
        value=_as_json(error.instance),
        limit=_as_json(error.validator_value),
        characters="character" if is_one else "characters",
        items="item" if is_one else "items",
        properties="property" if is_one else "properties",
    )


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
