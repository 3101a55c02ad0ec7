"""The templates, and the filters that they share. Every value is escaped unless it is Markup."""

import re
import shlex
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from loregate.reader.markup.highlight import plain
from loregate.rules.conflicts import CONFLICT
from vault.display import count

FOLDER = Path(__file__).parent


def html(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    """Render a template as a response."""
    text = _templates.get_template(template).render(values)
    return HTMLResponse(text.encode(errors="replace"), status)


def _with_code(message: str) -> Markup:
    """Return one of our messages as HTML, with what it has in backticks as code."""
    message = message.replace(f"{CONFLICT}: ", "")  # a code that only programs look for
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(message))))


def _moment(when: str | float, seconds: bool = False) -> str:
    """Format an ISO time or a timestamp, in this machine's zone."""
    try:
        if isinstance(when, str):
            moment = datetime.fromisoformat(when)
        else:
            moment = datetime.fromtimestamp(when)
        return moment.astimezone().strftime("%H:%M:%S" if seconds else "%Y-%m-%d %H:%M")
    except (ValueError, OverflowError, OSError):
        return str(when)


def _from_home(path: object) -> str:
    """Return a path with `~` for the home folder."""
    whole = Path(str(path))
    home = Path.home()
    return f"~/{whole.relative_to(home)}" if whole.is_relative_to(home) else str(whole)


_templates = Environment(
    loader=FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    counted=count,
    code=_with_code,
    moment=_moment,
    from_home=_from_home,
    number="{:,}".format,
    plain=plain,
    in_shell=shlex.quote,
    in_query=partial(quote, safe="", errors="replace"),
)
