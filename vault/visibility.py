"""The one filter between a wiki's files and anything that shows them. It fails closed."""

import os
from functools import cached_property
from pathlib import Path

from vault.files import read_optional
from vault.layout import IGNORE_FILE, is_hidden, is_page
from vault.machine import device
from vault.pages.page import Fields
from vault.patterns import Patterns
from vault.wiki import Wiki


def is_shared(fields: Fields) -> bool:
    """Whether every machine sees the page. Only such pages may appear in generated text."""
    return bool(fields.get("visibility_scope", "shared") == "shared")


def is_for_this_machine(fields: Fields) -> bool:
    """`fields` are tidied. A scope that cannot be understood hides the page."""
    return is_shared(fields) or fields["visibility_scope"] == f"machine:{device().lower()}"


class Visibility:
    """A reader shows a file only if `allows(path)` and, for a page, `is_for_this_machine`."""

    def __init__(self, wiki: Wiki) -> None:
        self.wiki = wiki

    @cached_property
    def ignored(self) -> Patterns:
        return Patterns(
            self.wiki.fallback.ignore_lines(read_optional(self.wiki.root / IGNORE_FILE))
        )

    @cached_property
    def _excluded(self) -> Patterns:
        return Patterns(self.wiki.settings["pages"]["exclude"])

    def allows(self, path: str) -> bool:
        """Not hidden or ignored, and no symlink on the way leads there or out of the wiki."""
        if "\0" in path or path.startswith("/") or is_hidden(path) or path in self.ignored:
            return False
        real = Path(os.path.realpath(self.wiki.root / path))
        if not real.is_relative_to(self.wiki.root):
            return False
        inside = real.relative_to(self.wiki.root).as_posix()
        return inside == path or not (is_hidden(inside) or inside in self.ignored)

    def allows_page(self, path: str) -> bool:
        return is_page(path) and path not in self._excluded and self.allows(path)
