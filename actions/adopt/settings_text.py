"""Write what adoption has decided into the template's lore.toml."""

import json
import re

from vault.settings import Settings

_WHY = {
    "front_matter_optional": "These need no front matter. Narrow this as you add it.",
    "exclude": "These are not pages: they are checked only for secrets, and are not searched.",
    "own_fields": "You fill these fields in your own way, so their values are not checked.",
    "unknown-type": "Your types are too many or too free to list in types/.",
    "unknown-tag": "Your tags follow no vocabulary. To keep one, list it in SCHEMA.md.",
    "source-changed": "sources/ holds notes of yours, and not only originals.",
}
_COMMENTED_TABLE = re.compile(r"^# \[severity\]\n", re.M)
_WIDTH = 100


def with_tables(template: bytes, tables: Settings) -> bytes:
    """The template ends with an example of [severity], so that table goes first."""
    text = template.decode()
    if severity := _lines(tables.get("severity", {})):
        text = _COMMENTED_TABLE.sub("[severity]\n", text, count=1)
        text += severity if "\n[severity]\n" in text else f"\n[severity]\n{severity}"
    for name, values in tables.items():
        if name != "severity" and (lines := _lines(values)):
            text += f"\n[{name}]\n{lines}"
    return text.encode()


def _lines(values: dict[str, str | list[str]]) -> str:
    return "".join(
        (f"# {_WHY[key]}\n" if key in _WHY else "") + _line(key, value)
        for key, value in values.items()
        if value
    )


def _line(key: str, value: str | list[str]) -> str:
    name = key if re.fullmatch(r"[a-z][a-z_-]*", key) else _quoted(key)
    if isinstance(value, str):
        return f"{name} = {_quoted(value)}\n"
    items = list(map(_quoted, value))
    if len(line := f"{name} = [{', '.join(items)}]\n") <= _WIDTH:
        return line
    return f"{name} = [\n" + "".join(f"  {item},\n" for item in items) + "]\n"


def _quoted(text: str) -> str:
    """A JSON string is a TOML string too, but for DEL and the bytes that were not decoded."""
    decoded = re.sub("[\ud800-\udfff]", "\ufffd", text)
    return json.dumps(decoded, ensure_ascii=False).replace("\x7f", r"\u007f")
