"""Write values as YAML that every reader, ours or not, reads back as the same thing."""

import io
import json
import re
import sys
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.tag import Tag

from vault.shapes.dates import date_readings

_PLAIN = re.compile(r"\w[\w ./()'+-]*(?::\w[\w./-]*)?(?<! )")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER_LIKE = re.compile(r"[\d_.]+(?:e[-+]?\d+)?|0o\d+", re.I)  # to YAML 1.2, but not to 1.1
_UNDECODED = re.compile("[\ud800-\udfff]")
_RESOLVER = VersionedResolver(version=(1, 1))


def yaml_line(key: str, value: Any) -> str:
    return f"{yaml_value(key)}: {yaml_value(value)}"


def yaml_value(value: Any) -> str:
    """Always one line."""
    return _emit(list(_events(value)))


def quoted(text: str) -> str:
    return _emit([_scalar(text, style='"')])


def plain_tag(text: str) -> str:
    """The tag that readers of YAML 1.1 give to this text when it has no quotes."""
    if text in ("y", "Y", "n", "N"):  # flags by the standard, but to no reader in common use
        return "tag:yaml.org,2002:str"
    return str(_RESOLVER.resolve(ScalarNode, text, (True, False)))


def _events(value: Any) -> Iterator[events.Event]:
    if isinstance(value, list | tuple):
        yield events.SequenceStartEvent(None, None, implicit=True, flow_style=True)
        for item in value:
            yield from _events(item)
        yield events.SequenceEndEvent()
    elif isinstance(value, dict):
        yield events.MappingStartEvent(None, None, implicit=True, flow_style=True)
        for key, item in value.items():
            yield from _events(key)
            yield from _events(item)
        yield events.MappingEndEvent()
    elif isinstance(value, str):
        yield _scalar(value, style=None if _is_plain(value) else '"')
    else:
        yield _scalar(json.dumps(value), style=None)


def _scalar(text: str, style: str | None) -> events.ScalarEvent:
    tag_is_implied = (True, True, True)
    text = _UNDECODED.sub("\ufffd", text)
    return events.ScalarEvent(None, Tag(), tag_is_implied, text, style=style)


def _emit(value: list[events.Event]) -> str:
    """The value is written as the one item of a list: alone, it would be a whole document."""
    written = io.StringIO()
    yaml = YAML(typ="base", pure=True)
    yaml.width = sys.maxsize
    opening = events.SequenceStartEvent(None, None, implicit=True, flow_style=True)
    document = [events.DocumentStartEvent(), opening, *value, events.SequenceEndEvent()]
    ending = [events.DocumentEndEvent(), events.StreamEndEvent()]
    yaml.emit([events.StreamStartEvent(), *document, *ending], written)
    return written.getvalue().removeprefix("[").removesuffix("]\n")


def _is_plain(text: str) -> bool:
    if not _PLAIN.fullmatch(text) or _NUMBER_LIKE.fullmatch(text):
        return False
    return bool(plain_tag(text).endswith(":str") or (_DATE.fullmatch(text) and date_readings(text)))
