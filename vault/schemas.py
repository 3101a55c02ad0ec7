"""Tidy a value as it was typed, validate it against a JSON Schema, and say what to change."""

import json
import re
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

from vault.dates import date_readings
from vault.errors import did_you_mean

Schema = dict[str, Any]

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MAX_REFERENCE_DEPTH = 8


def tidy(value: Any, schema: Any, root: Schema | None = None) -> Any:
    root = root or schema
    parts = _parts(schema, root)
    kinds = {kind for part in parts for kind in _kinds(part)}
    if isinstance(value, dict):
        return _tidy_mapping(value, parts, root)
    if isinstance(value, str) and "array" in kinds and "string" not in kinds:
        value = _split(value)
    if isinstance(value, list):
        items = {"allOf": [part["items"] for part in parts if "items" in part]}
        return [tidy(item, items, root) for item in value if item is not None]
    return _tidy_text(value, parts, kinds) if isinstance(value, str) and parts else value


def declared_keys(schema: Schema, root: Schema | None = None) -> dict[str, Schema]:
    """Each key that a schema names, with everything that it says about that key."""
    keys: dict[str, Schema] = {}
    for part in _parts(schema, root or schema):
        for key in part.get("required", ()):
            keys.setdefault(key, {"allOf": []})
        for key, about in part.get("properties", {}).items():
            keys.setdefault(key, {"allOf": []})["allOf"].append(about)
    return keys


def _parts(schema: Any, root: Schema, depth: int = 0, seen: set[int] | None = None) -> list[Schema]:
    """A schema and those that it combines or refers to, each once."""
    seen = seen or set()
    if not isinstance(schema, dict) or depth > _MAX_REFERENCE_DEPTH or id(schema) in seen:
        return []
    seen.add(id(schema))
    inner = [*schema.get("allOf", ()), *schema.get("anyOf", ()), *schema.get("oneOf", ())]
    inner += [schema[branch] for branch in ("then", "else") if branch in schema]
    if schema.get("$ref", "").startswith("#/$defs/"):
        inner.append(root.get("$defs", {}).get(schema["$ref"].removeprefix("#/$defs/")))
    return [schema, *(part for each in inner for part in _parts(each, root, depth + 1, seen))]


def _kinds(part: Schema) -> list[str]:
    kind = part.get("type", [])
    return [kind] if isinstance(kind, str) else list(kind)


def _tidy_mapping(mapping: dict[str, Any], parts: list[Schema], root: Schema) -> dict[str, Any]:
    declared = declared_keys(parts[0], root) if parts else {}
    spellings = {key.lower(): key for key in declared}
    others = {"allOf": [part.get("additionalProperties") for part in parts]}
    tidied = {}
    for written, value in mapping.items():
        key = written if written in declared else spellings.get(written.lower(), written)
        if value is not None:
            tidied[key] = tidy(value, declared.get(key, others), root)
    return tidied


def _split(text: str) -> list[str]:
    """`a, b` as a list. A comma inside a wikilink belongs to the link."""
    items = re.findall(r"(?:\[\[[^\[\]]*\]\]|[^,])+", text)
    return [item.strip() for item in items if item.strip()]


def _tidy_text(text: str, parts: list[Schema], kinds: set[str]) -> Any:
    word = text.strip().lower()
    for part in parts:
        for choice in part.get("enum", [part["const"]] if "const" in part else ()):
            if str(choice).lower() == word:
                return choice
        if part.get("format") == "date" and len(readings := date_readings(text)) == 1:
            return readings[0]
        if part.get("x-ignore-case"):
            return word
    if "boolean" in kinds and word in _FLAGS:
        return _FLAGS[word]
    if kinds & {"integer", "number"} and re.fullmatch(r"[-+]?[0-9]{1,18}(\.[0-9]+)?", word):
        return float(word) if "." in word else int(word)
    return text


MAX_EXPANDED_VALUES = 200_000

_DEFINITIONS = ("$defs", "definitions")


def is_too_large(schema: Schema) -> bool:
    """A `$ref` to something that is already being written out is recursion, and counts once."""
    anchors = _anchors(schema)
    waiting: list[tuple[Any, frozenset[str]]] = [(schema, frozenset())]
    for _ in range(MAX_EXPANDED_VALUES):
        value, entered = waiting.pop()
        if isinstance(value, list):
            waiting += [(item, entered) for item in value]
        elif isinstance(value, dict):
            waiting += [(value[key], entered) for key in value if key not in _DEFINITIONS]
            for reference in (value.get("$ref"), value.get("$dynamicRef")):
                if isinstance(reference, str) and reference not in entered:
                    waiting.append((_target(schema, anchors, reference), entered | {reference}))
        if not waiting:
            return False
    return True


def _anchors(schema: Schema) -> dict[str, Schema]:
    found, values = dict[str, Schema](), list[Any]([schema])
    for value in values:
        if isinstance(value, dict):
            names = (value.get(key) for key in ("$anchor", "$dynamicAnchor", "$id"))
            found |= {name: value for name in names if isinstance(name, str)}
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
    return found


def _target(schema: Schema, anchors: dict[str, Schema], reference: str) -> Any:
    name, _, fragment = reference.partition("#")
    if fragment and not fragment.startswith("/"):
        return anchors.get(fragment)
    value: Any = anchors.get(name, schema)
    for step in unquote(fragment).split("/")[1:]:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, dict):
            value = value.get(step.replace("~1", "/").replace("~0", "~"))
    return value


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


class Validator:
    """A schema, compiled on first use. It never fetches a remote `$ref`."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    @cached_property
    def _validator(self) -> Any:
        from vault.schema_keywords import make_validator

        return make_validator(self.schema)

    def fault(self) -> str | None:
        """Why this is not a usable schema, if it is not."""
        from vault.schema_keywords import broken_reference, schema_error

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
