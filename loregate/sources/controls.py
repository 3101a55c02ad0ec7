"""What the fields and gauges of a web page show."""

from bs4 import Tag

from loregate.sources.numbering import integer
from loregate.sources.text import check_box

CONTROLS = ("input", "select", "textarea", "progress", "meter")
_UNSHOWN_INPUTS = ("hidden", "password", "submit", "reset", "button", "image", "file", "checkbox")


def shown_by_control(control: Tag) -> str:
    """Return a control's value, its choice or its tick."""
    kind = str(control.get("type", "")).lower()
    value = str(control.get("value", ""))
    if control.name == "select":
        return _choice(control)
    if control.name == "textarea":
        return control.get_text()
    if control.name in ("progress", "meter"):
        return control.get_text().strip() or (value and f"{value}/{control.get('max', '1')}")
    if kind in ("checkbox", "radio") and not control.find_parent("pre"):
        return check_box(control.has_attr("checked"))
    return "" if kind in _UNSHOWN_INPUTS else value


def _choice(select: Tag) -> str:
    options = select.find_all("option")
    chosen = [option for option in options if option.has_attr("selected")]
    if not select.has_attr("multiple") and integer(select.get("size"), 1) <= 1:  # it drops down
        chosen = chosen[-1:] or options[:1]
    return ", ".join(str(each.get("label") or each.text).strip() for each in chosen)
