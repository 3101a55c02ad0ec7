"""A page's properties as HTML."""

import re

from markupsafe import Markup, escape

from loregate.reader.markup.links import Destination, destination
from loregate.reader.markup.slots import Slot
from loregate.reader.visit import Visit
from vault.links.resolver import RELATIONS, SOURCE_FIELDS, find_named
from vault.pages.page import Fields
from vault.pages.parser import link_scanner
from vault.text import LineFinder, clipped

_IN_THE_HEADER = ("title", "type", "updated", "tags", "status", "stale", "description")
_WEB_ADDRESS = re.compile(r"https?://(?:www\.)?(\S+)")


def shown_properties(visit: Visit, path: str, written: Fields) -> dict[str, list[Markup]]:
    """Return the values of each property that the page's header does not show, as HTML."""
    properties = {}
    for key, value in written.items():
        if key.lower() not in _IN_THE_HEADER and (texts := _flattened(value)):
            label = key.replace("_", " ")
            properties[label] = [_value_html(visit, path, key, text[:2000]) for text in texts]
    return properties


def _flattened(value: object) -> list[str]:
    """Return a property's value as a flat list of texts."""
    if isinstance(value, dict):
        return [f"{key}: {', '.join(_flattened(item))}" for key, item in value.items()]
    if isinstance(value, list):
        return [text for item in value for text in _flattened(item)]
    return [] if value in (None, "") else [str(value)]


def _value_html(visit: Visit, path: str, key: str, value: str) -> Markup:
    """Return a property's value as HTML: a web address, a file's name or a wikilink is a link."""
    if address := _WEB_ADDRESS.fullmatch(value):
        name = clipped(address[1], 40)
        return Slot("", Destination(value, name, "external")).html
    field = key.lower()
    if field in RELATIONS + SOURCE_FIELDS and "[[" not in value:
        found = find_named(visit.snapshot.resolver, field, value, path)
        if found and visit.shows(found):
            return Slot("", Destination(visit.link(found), value, "page")).html
    html = Markup()
    position = 0
    scanner = link_scanner(value, LineFinder(value), visit.snapshot.dialect)
    for link in scanner.in_property("", (0, len(value))):
        start, end = link.span
        slot = Slot.of_link(value[start:end], link, destination(visit, path, link, None))
        html += escape(value[position:start]) + slot.html
        position = end
    return html + value[position:]
