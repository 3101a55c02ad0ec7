"""Validate against JSON Schema 2020-12, and say what to change."""

import json
import re
from functools import cached_property
from typing import Any, NamedTuple

from vault.errors import did_you_mean
from vault.shapes.dates import date_readings
from vault.shapes.expansion import MAX_EXPANDED_VALUES, is_too_large
from vault.shapes.tidy import Schema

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
    path: tuple[str | int, ...]
    message: str
    hint: str
    missing: bool = False


class Shape:
    """A schema, compiled on first use. It never fetches a remote `$ref`."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    @cached_property
    def _validator(self) -> Any:
        from vault.shapes.keywords import make_validator

        return make_validator(self.schema)

    def fault(self) -> str | None:
        """Why this is not a usable schema, if it is not."""
        from vault.shapes.keywords import broken_reference, schema_error

        if is_too_large(self.schema):
            return f"its references expand to more than {MAX_EXPANDED_VALUES:,} values"
        if error := schema_error(self.schema):
            return _worded(error)[:200]
        if reference := broken_reference(self.schema):
            return f"`{reference}` is no schema in this file; keep shared parts under $defs"
        return None

    def flaws(self, value: Any) -> list[Flaw]:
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
        path = tuple(error.path)
        if error.validator in _MISSING:
            return self._missing(path[:-1], path[-1], error.instance)
        if error.validator == "additionalProperties":
            known = self._about(path[:-1]).get("properties", {})
            hint = f"{did_you_mean(path[-1], known)}The known keys are {', '.join(known)}."
            return Flaw(path, f"`{_name(path)}` is not a known key.", hint)
        cause, hint = _wrong_value(error, self._about(path).get("description", ""))
        return Flaw(path, f"`{_name(path)}` {cause}." if path else f"{_worded(error)}.", hint)

    def _missing(self, path: tuple[str | int, ...], key: str, holder: dict[str, Any]) -> Flaw:
        about = self._about((*path, key))
        unknown = [name for name in holder if name not in self._about(path).get("properties", {})]
        typo = next((name for name in unknown if did_you_mean(name, [key])), None)
        choices = about.get("enum") or about.get("items", {}).get("enum")
        hint = f"Did you mean `{key}` for `{typo}`?" if typo else f"Add `{key}:` with its value."
        hint += f" {about['description']}" if "description" in about else ""
        hint += f" Choose from {', '.join(map(str, choices))}." if choices else ""
        return Flaw((*path, key), f"`{_name((*path, key))}` is missing.", hint, missing=True)

    def _about(self, path: tuple[str | int, ...]) -> Schema:
        about: Any = self.schema
        for step in path:
            named = isinstance(step, str)
            about = about.get("properties", {}).get(step) if named else about.get("items")
            about = about if isinstance(about, dict) else {}
        return dict(about)


def _in_order(errors: list[Any]) -> list[Any]:
    """Missing keys come first and unknown keys last. The errors of one value stay together."""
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
    return ".".join(step for step in path if isinstance(step, str))


def _wrong_value(error: Any, description: str) -> tuple[str, str]:
    """What is wrong with a value, and how to put it right."""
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
    """An error as a sentence, with its values in JSON."""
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
