"""Results as every front end shows them: as JSON data, and as counted nouns."""

from typing import Any

_FINDING_FIELDS = {"path", "line", "rule", "hint"}


def json_data(value: Any) -> Any:
    """Return the value as dicts and lists, with each named tuple or dataclass as a dict.

    A credential in a finding's file name is masked. Nothing else is: a program needs other paths,
    ids and addresses as they are.
    """
    if hasattr(value, "_asdict"):
        value = _masked(value._asdict())
    elif hasattr(value, "__dataclass_fields__"):
        value = _masked({name: getattr(value, name) for name in value.__dataclass_fields__})
    if isinstance(value, dict):
        return {key: json_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_data(item) for item in value]
    return value


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 page" or "1,200 pages"."""
    plural = "" if number == 1 else "s"
    return f"{number:,} {noun}{plural}"


def _masked(fields: dict[str, Any]) -> dict[str, Any]:
    """Mask the fields of a finding that can repeat a file's name."""
    if not _FINDING_FIELDS.issubset(fields):
        return fields
    from vault.secrets import mask  # slow to import, and an extractor needs only `count`

    return fields | {"path": mask(fields["path"]), "hint": mask(fields["hint"])}
