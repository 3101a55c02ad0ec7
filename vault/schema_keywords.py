"""jsonschema's validator, with the keywords that need more care than the library gives them.

Patterns mean what they mean in JSON Schema, and have a time limit. Each missing or unknown key is
an error of its own. Importing jsonschema is slow, so import this module only to validate.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from vault.schemas import Schema

Errors = Iterator[ValidationError]

_REFERENCES = ("$ref", "$dynamicRef")
_DEFINITIONS = ("$defs", "definitions")
_PATTERN_SECONDS = 0.1  # of processor time, for one value
_PATTERN_PART = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$", re.DOTALL)
_ASCII_CLASSES = {r"\d": "0-9", r"\w": "0-9A-Za-z_"}

# The formats that jsonschema passes unchecked, or nearly, unless more libraries are loaded.
_TIME = r"([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)"
_HOST = r"(?!-)[a-z\d-]{1,63}(?<!-)(\.(?!-)[a-z\d-]{1,63}(?<!-))*"
_IN_URI = r"([\w.~:/?#\[\]@!$&'()*+,;=-]|%[\da-f]{2})*"
_IN_IRI = r'[^\s<>"{}|\\^`]*'
_SCHEME = r"[a-z][a-z\d+.-]*:"
_FORMAT_PATTERNS = {
    "date-time": rf"\d{{4}}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])T{_TIME}",
    "duration": r"P(\d+W|(?=.)(\d+Y)?(\d+M)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+S)?)?)",
    "email": rf'([^\s@"]+|"[^"]*")@({_HOST}|\[[\w.:]+\])',
    "hostname": _HOST,
    "iri": _SCHEME + _IN_IRI,
    "iri-reference": _IN_IRI,
    "json-pointer": r"(/([^/~]|~[01])*)*",
    "time": _TIME,
    "uri": _SCHEME + _IN_URI,
    "uri-reference": _IN_URI,
}


def make_validator(schema: Schema) -> Any:
    """Return a jsonschema validator that never fetches a remote `$ref`."""
    return _Validator(_without_dialects(schema), registry=Registry(), format_checker=_formats())


def schema_error(schema: Schema) -> ValidationError | None:
    """Return the first way in which `schema` breaks the rules for schemas."""
    checker = FormatChecker(formats=())
    checker.checks("regex", raises=ValueError)(_is_pattern)
    judge = Draft202012Validator(Draft202012Validator.META_SCHEMA, format_checker=checker)
    return next(judge.iter_errors(schema), None)


def broken_reference(schema: Schema) -> str | None:
    """Return a `$ref` that leads to no schema. The library notices only when a page reaches it."""
    root = DRAFT202012.create_resource(schema)
    waiting = [(root, Registry().resolver_with_root(root))]
    seen = set()
    while waiting:
        part, resolver = waiting.pop()
        if not isinstance(part.contents, dict) or id(part.contents) in seen:
            continue
        seen.add(id(part.contents))
        for reference in filter(None, map(part.contents.get, _REFERENCES)):
            try:
                target = resolver.lookup(reference)
            except (Unresolvable, ValueError, TypeError):
                return str(reference)
            if id(target.contents) not in seen and schema_error(target.contents):
                return str(reference)
            waiting.append((DRAFT202012.create_resource(target.contents), target.resolver))
        # A definition counts only once something refers to it.
        used = {k: v for k, v in part.contents.items() if k not in _DEFINITIONS}
        for contents in DRAFT202012.subresources_of(used):
            inner = DRAFT202012.create_resource(contents)
            waiting.append((inner, resolver.in_subresource(inner)))
    return None


def expands_beyond(schema: Schema, limit: int) -> bool:
    """Return whether the schema holds more than `limit` values with each `$ref` written out.

    A few references that double at each step would make validation run for ever. One to something
    that is already being written out is recursion, and counts once.
    """
    root = DRAFT202012.create_resource(schema)
    address = root.id() or ""
    resolver = Registry().with_resource(address, root).crawl().resolver(address)
    waiting: list[tuple[Any, frozenset[str]]] = [(schema, frozenset())]
    for _ in range(limit):
        value, entered = waiting.pop()
        if isinstance(value, list):
            waiting += [(item, entered) for item in value]
        elif isinstance(value, dict):
            waiting += [(value[key], entered) for key in value if key not in _DEFINITIONS]
            for reference in map(value.get, _REFERENCES):
                if isinstance(reference, str) and reference not in entered:
                    with suppress(Unresolvable, ValueError, TypeError):
                        waiting.append((resolver.lookup(reference).contents, entered | {reference}))
        if not waiting:
            return False
    return True


def _without_dialects(value: Any) -> Any:
    """Return a schema without `$schema`, at which the library would drop our keywords."""
    if isinstance(value, list):
        return [_without_dialects(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without_dialects(item)
        for key, item in value.items()
        if not (key == "$schema" and isinstance(item, str))
    }


@cache
def _formats() -> FormatChecker:
    """Return the library's checker of formats, with `_FORMAT_PATTERNS` added."""
    checker = FormatChecker()
    for name, pattern in _FORMAT_PATTERNS.items():
        checker.checks(name)(partial(_has_format, pattern))
    return checker


def _has_format(pattern: str, value: object) -> bool:
    return not isinstance(value, str) or bool(re.fullmatch(pattern, value, re.ASCII | re.I))


@cache
def _compiled(pattern: str) -> Any:
    """Compile a schema's pattern with `regex`, which unlike `re` takes a time limit."""
    import regex  # slow to import, and few schemas have a pattern

    try:
        return regex.compile(_PATTERN_PART.sub(_in_python, pattern))
    except regex.error as error:
        raise ValueError(error) from None


def _in_python(found: re.Match[str]) -> str:
    r"""Translate one part of a pattern: `\d` and `\w` are ASCII, and `$` is the very end."""
    part = found[0]
    if part.startswith("["):
        return re.sub(r"\\.", lambda escape: _ASCII_CLASSES.get(escape[0], escape[0]), part)
    if characters := _ASCII_CLASSES.get(part.lower()):
        return f"[{characters}]" if part.islower() else f"[^{characters}]"
    return r"\Z" if part == "$" else part


def _is_pattern(value: object) -> bool:
    return not isinstance(value, str) or bool(_compiled(value))


def _matches(pattern: str, text: str) -> bool:
    """Return whether the pattern is found in the text. Raise TimeoutError if it is too slow."""
    return bool(_compiled(pattern).search(text, timeout=_PATTERN_SECONDS, concurrent=False))


# The keywords. jsonschema calls each with itself, the keyword's value, the value and the schema.


def _pattern(validator: Any, pattern: str, value: Any, schema: Schema) -> Errors:
    try:
        if isinstance(value, str) and not _matches(pattern, value):
            yield ValidationError("does not match")
    except TimeoutError as error:
        yield ValidationError("is too slow", cause=error)


def _pattern_properties(validator: Any, patterns: Schema, value: Any, schema: Schema) -> Errors:
    if not isinstance(value, dict):
        return
    for pattern, about in patterns.items():
        for key in value:
            if _matches(pattern, key):
                yield from validator.descend(value[key], about, path=key, schema_path=pattern)


def _additional_properties(validator: Any, about: Any, value: Any, schema: Schema) -> Errors:
    if not isinstance(value, dict):
        return
    known, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for key in value:
        if key in known or any(_matches(pattern, key) for pattern in patterns):
            continue
        if about is False:
            yield ValidationError("is not known", path=[key])
        else:
            yield from validator.descend(value[key], about, path=key)


def _required(validator: Any, keys: list[str], value: Any, schema: Schema) -> Errors:
    if isinstance(value, dict):
        yield from (ValidationError("is missing", path=[key]) for key in keys if key not in value)


def _dependent_required(validator: Any, needs: Schema, value: Any, schema: Schema) -> Errors:
    for key, others in needs.items():
        if isinstance(value, dict) and key in value:
            yield from _required(validator, others, value, schema)


def _properties(validator: Any, known: Schema, value: Any, schema: Schema) -> Errors:
    """As the library's, but the error for a key whose schema is `false` names that key."""
    if not isinstance(value, dict):
        return
    for key in filter(known.__contains__, value):
        for error in validator.descend(value[key], known[key]):
            error.path.appendleft(key)
            yield error


def _multiple_of(validator: Any, step: float, value: Any, schema: Schema) -> Errors:
    """In decimals, as written: in floating point, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("is not a multiple")


_KEYWORDS = {
    "additionalProperties": _additional_properties,
    "dependentRequired": _dependent_required,
    "multipleOf": _multiple_of,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "properties": _properties,
    "required": _required,
}
_Validator = validators.extend(Draft202012Validator, _KEYWORDS)  # type: ignore[no-untyped-call]
