"""Ask the person at the terminal for a page's fields."""

import sys

from loregate.cli.output import warn
from vault.errors import UsageError
from vault.pages.types import PageTypes


def ask_field(types: PageTypes, page_type: str, name: str, about: str = "") -> str:
    """Ask until the answer is valid, so that one slip does not cost the other answers."""
    about = about or _description(types, page_type, name)
    while True:
        print(f"{name} ({about}): " if about else f"{name}: ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            print(file=sys.stderr)
            raise UsageError(f"`{name}` got no answer, so nothing was written.")
        if not (answer := line.strip()):
            warn(f"`{name}` needs an answer.", "Ctrl-C stops, and writes nothing.")
            continue
        flaws = types.flaws(types.tidy({"type": page_type, name: answer}))
        own = [flaw for flaw in flaws if flaw.path and flaw.path[0] == name and not flaw.missing]
        if not own:
            return answer
        warn(own[0].message, own[0].hint)


def _description(types: PageTypes, page_type: str, name: str) -> str:
    shape = types.shape(page_type)
    field = shape.schema.get("properties", {}).get(name) if shape else None
    return str(field.get("description", "")).rstrip(".") if isinstance(field, dict) else ""
