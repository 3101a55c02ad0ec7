"""The one filter between a wiki's files and anything that shows them. It fails closed."""

import os
from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

from vault.files import read_optional
from vault.layout import IGNORE_FILE, TEXT_SUFFIX, is_hidden, is_page, is_root_file, is_text
from vault.machine import device
from vault.pages.page import Fields, Page
from vault.patterns import Patterns
from vault.wiki import Wiki


def is_shared(fields: Fields) -> bool:
    """Whether every machine sees the page. Only such pages may appear in generated text."""
    return bool(fields.get("visibility_scope", "shared") == "shared")


def is_for_this_machine(fields: Fields) -> bool:
    """Return whether tidied fields let this machine show a page. An unknown scope hides it."""
    return is_shared(fields) or fields["visibility_scope"] == f"machine:{device().lower()}"


def is_page_for_this_machine(page: Page) -> bool:
    """Return whether a parsed page's scope lets this machine show it."""
    if "visibility_scope" not in page.key_lines:
        return True
    from vault.pages.types import PageTypes  # few pages have a scope, and hooks must start fast

    # The user's own types have no say in a scope, and reading them would load jsonschema.
    return is_for_this_machine(PageTypes({}).tidy(page.written))


class VisiblePage(NamedTuple):
    """A page that this machine may show: its bytes, and what the parser found in them."""

    data: bytes
    parsed: Page


class Visibility:
    """Decides what may be shown. `page` reads a page if it may be; `allows` judges only a path."""

    def __init__(self, wiki: Wiki) -> None:
        self.wiki = wiki

    @cached_property
    def ignored(self) -> Patterns:
        """What `.loreignore` names."""
        return Patterns(
            self.wiki.fallback.ignore_lines(read_optional(self.wiki.root / IGNORE_FILE))
        )

    @cached_property
    def _excluded(self) -> Patterns:
        return Patterns(self.wiki.settings["pages"]["exclude"])

    def page(self, path: str) -> VisiblePage | None:
        """Read a page or one of the root's own files. None if it is absent or not to be shown."""
        from vault.pages.parser import parse_page  # it loads the YAML library

        if not self.allows_page_or_root_file(path) or not os.path.isfile(self.wiki.root / path):
            return None
        data = read_optional(self.wiki.root / path)
        if data is None:
            return None
        parsed = parse_page(data)
        return VisiblePage(data, parsed) if is_page_for_this_machine(parsed) else None

    def allows(self, path: str) -> bool:
        """Return whether a path is not hidden or ignored, and no symlink leads there or outside."""
        if "\0" in path or path.startswith("/") or is_hidden(path) or path in self.ignored:
            return False
        root = os.path.join(self.wiki.root, "")  # not a `Path`, which is slow for a whole index
        real = os.path.realpath(root + path)
        if not real.startswith(root):
            return False
        inside = real.removeprefix(root)
        return inside == path or not (is_hidden(inside) or inside in self.ignored)

    def allows_page(self, path: str) -> bool:
        """Return whether a path is allowed, and is a page's that `pages.exclude` does not name."""
        return is_page(path) and path not in self._excluded and self.allows(path)

    def allows_page_or_root_file(self, path: str) -> bool:
        """As `allows_page`, but one of the root's own files may be allowed too."""
        return self.allows(path) if is_root_file(path) else self.allows_page(path)

    def allows_source_text(self, path: str, files: Container[str]) -> bool:
        """Return whether a path is allowed, and is the text of an original that is not ignored."""
        original = path.removesuffix(TEXT_SUFFIX)
        return is_text(path, files) and original not in self.ignored and self.allows(path)
