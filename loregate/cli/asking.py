"""Ask the person at the terminal: for a yes or no, or for a page's field."""

import sys

from loregate.cli.output import warn
from vault.errors import UsageError
from vault.pages.types import PageTypes


def can_ask() -> bool:
    """Return whether a person is at a terminal to answer."""
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(question: str) -> bool:
    """Ask a question and return whether the answer is yes. Anything else is a no."""
    sys.stdout.flush()
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def ask_field(types: PageTypes, page_type: str, name: str, about: str = "") -> str:
    """Ask for a field until the answer is valid, so that one slip costs no other answer."""
    about = about or _description(types, page_type, name)
    prompt = f"{name} ({about}): " if about else f"{name}: "
    while True:
        print(prompt, end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not line:
            print(file=sys.stderr)
            raise UsageError(f"`{name}` got no answer, so nothing was written.")
        answer = line.strip()
        if not answer:
            warn(f"`{name}` needs an answer.", "Ctrl-C stops, and writes nothing.")
            continue
        flaws = types.flaws(types.tidy({"type": page_type, name: answer}))
        own = [flaw for flaw in flaws if flaw.path and flaw.path[0] == name and not flaw.missing]
        if not own:
            return answer
        warn(own[0].message, own[0].hint)


def _description(types: PageTypes, page_type: str, name: str) -> str:
    """Return what the type's schema says of a field."""
    validator = types.validator(page_type)
    field = validator.schema.get("properties", {}).get(name) if validator else None
    return str(field.get("description", "")).rstrip(".") if isinstance(field, dict) else ""
