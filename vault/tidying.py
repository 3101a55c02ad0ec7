"""Tidy a value as it was typed into the form that its JSON Schema asks for.

`Yes` becomes true, `a, b` a list, and `5 Jan 2026` an ISO date. What does not fit is left as it
is, for the validator to report.
"""

import re
from typing import Any

from vault.dates import date_readings
from vault.schemas import Schema

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MAX_REFERENCE_DEPTH = 8


def tidy(value: Any, schema: Any, root: Schema | None = None) -> Any:
    """Return `value` in its clean form. `root` is the whole schema, if `schema` is a part."""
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
    if isinstance(value, str) and parts:
        return _tidy_text(value, parts, kinds)
    return value


def declared_keys(schema: Schema, root: Schema | None = None) -> dict[str, Schema]:
    """Return each key that a schema names, with everything that it says about that key."""
    keys: dict[str, Schema] = {}
    for part in _parts(schema, root or schema):
        for key in part.get("required", ()):
            keys.setdefault(key, {"allOf": []})
        for key, about in part.get("properties", {}).items():
            keys.setdefault(key, {"allOf": []})["allOf"].append(about)
    return keys


def _parts(schema: Any, root: Schema, depth: int = 0, seen: set[int] | None = None) -> list[Schema]:
    """Return a schema and those that it combines or refers to, each once."""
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
    """Return the JSON types that a schema names."""
    kind = part.get("type", [])
    return [kind] if isinstance(kind, str) else list(kind)


def _tidy_mapping(mapping: dict[str, Any], parts: list[Schema], root: Schema) -> dict[str, Any]:
    """Return the mapping with its keys spelled as declared, and without its empty values."""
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
    """Return `a, b` as a list. A comma inside a wikilink belongs to the link."""
    items = re.findall(r"(?:\[\[[^\[\]]*\]\]|[^,])+", text)
    return [item.strip() for item in items if item.strip()]


def _tidy_text(text: str, parts: list[Schema], kinds: set[str]) -> Any:
    """Return the choice, date, flag or number that a text spells, or else the text."""
    word = text.strip().lower()
    for part in parts:
        for choice in _choices(part):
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


def _choices(part: Schema) -> list[Any]:
    """Return the values that a schema lists as the only ones allowed."""
    if "enum" in part:
        return list(part["enum"])
    return [part["const"]] if "const" in part else []
