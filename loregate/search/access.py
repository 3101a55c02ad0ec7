"""Which file a name leads to, if this machine may show it."""

import os
import re
import stat
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar

from loregate.gate.check import Finding
from vault import layout
from vault.errors import LoreError
from vault.layout import TEXT_SUFFIX, find_text, is_source, stem
from vault.links.names import split_link
from vault.pages.cards import cards
from vault.pages.page import Fields, Page
from vault.pages.parser import MAX_PAGE_BYTES, parse_page
from vault.pages.types import PageTypes
from vault.secrets import mask
from vault.snapshot import Snapshot, working_tree
from vault.text import composed, fold, one_line, split_lines
from vault.visibility import Visibility, is_page_for_this_machine
from vault.wiki import Wiki

MAX_PATH = 1000

Value = TypeVar("Value")

HIDDEN = "(hidden)"
_WITHHELD_HINT = "It concerns a file that is not shown here. `lore lint` tells its owner more."
# A path, or a name as a message or a link sets it off.
_NAMED = re.compile(r"(?<=\[\[)[^\[\]|#\n]+|(?<=`)[^`\s\[][^`\n]*(?=`)")


class NotFound(LoreError):
    """Absent, ignored or another machine's. The message does not tell which."""

    def __init__(self, name: str) -> None:
        message = f"There is no page or source text at `{one_line(name)[:200]}`."
        super().__init__(message, "Search for it, and use the path of the hit.")


class Access:
    """Make one for each request. `path in access` says whether a file is on disk, spelt so."""

    def __init__(self, wiki: Wiki) -> None:
        self.wiki, self.visibility = wiki, Visibility(wiki)
        self._listings: dict[str, frozenset[str]] = {}

    def __contains__(self, path: object) -> bool:
        if not (isinstance(path, str) and self._is_plain(path)):
            return False
        try:
            return stat.S_ISREG(os.stat(self.wiki.root / path).st_mode)
        except OSError:
            return False

    @cached_property
    def snapshot(self) -> Snapshot:
        return working_tree(self.wiki)

    def locate(self, name: str) -> str:
        """The file to show for a path, a page's name or a wikilink. For a source, its text."""
        target = split_link(name)[0]
        if found := self._file(name) or self._file(target) or self._file(f"{target}.md"):
            return found
        linked = self._is_relative(target) and self.snapshot.resolver.find(target)
        if found := self._file(linked or ""):
            return found
        raise NotFound(name)

    def shows(self, path: str) -> bool:
        """Whether this very file is a page, a root file or a source's text that may be shown."""
        if path not in self or not self._allows(path):
            return False
        real = os.path.relpath(os.path.realpath(self.wiki.root / path), self.wiki.root)
        if real != path and not self.shows(real):
            return False
        return layout.is_source(path) or is_page_for_this_machine(self._parsed(path))

    def may_hold_page(self, path: str) -> bool:
        """Whether a page may be written here: the place is free, or holds a page that is shown."""
        if not (self._is_plain(path) and self.visibility.allows_page(path)):
            return False
        return self.shows(path) or not os.path.lexists(self.wiki.root / path)

    def _parsed(self, path: str) -> Page:
        with open(self.wiki.root / path, "rb") as file:
            return parse_page(file.read(MAX_PAGE_BYTES + 2))

    def fields_of(self, data: bytes) -> Fields:
        """Return the tidied front matter of a page."""
        return self._types.tidy(parse_page(data).written)

    @cached_property
    def _types(self) -> PageTypes:
        return PageTypes.on_disk(self.wiki.root)

    def _file(self, path: str) -> str | None:
        file = find_text(path, self) if layout.is_source(path) else path
        return file if file and self.shows(file) else None

    def _allows(self, path: str) -> bool:
        if layout.is_source(path):
            return self.visibility.allows_source_text(path, self)
        return self.visibility.allows_page_or_root_file(path)

    def _is_relative(self, path: str) -> bool:
        is_text = len(path) <= MAX_PATH and not re.search("[\0\ud800-\udfff]", path)
        return is_text and {"", ".", ".."}.isdisjoint(path.split("/"))

    def _is_plain(self, path: str) -> bool:
        """macOS opens `Private/a.md` for `private/a.md`, which `.loreignore` would not match."""
        if not self._is_relative(path):
            return False
        folder = str(self.wiki.root)
        for name in path.split("/"):
            if not os.path.lexists(inner := os.path.join(folder, name)):
                break
            if composed(name) not in self._names(folder):
                return False
            folder = inner
        return True

    def _names(self, folder: str) -> frozenset[str]:
        """Composed, as git on macOS lists them whatever their form on disk."""
        if folder not in self._listings:
            names = composed("/".join(os.listdir(folder)))  # far quicker than one at a time
            self._listings[folder] = frozenset(names.split("/"))
        return self._listings[folder]


class Redactor:
    """Removes secrets and the names of hidden files from what is about to be shown."""

    def __init__(self, access: Access) -> None:
        self.access = access

    def findings(self, findings: Iterable[Finding], *, refusal: bool = False) -> list[Finding]:
        """A `refusal` must still say that there was a cause, so it keeps one without details."""
        shown = []
        for finding in findings:
            if finding.path not in self._hidden:
                # A hint about a hidden file may quote it, as the closest passage to a quote.
                is_safe = self._hide_names(finding.hint) == finding.hint
                shown.append(
                    self.scrubbed(finding if is_safe else finding._replace(hint=_WITHHELD_HINT))
                )
            elif refusal and finding.severity == "error":
                message = "The change would break a file that is not shown on this machine."
                hint = "Ask the wiki's owner to make it with the `lore` command."
                shown.append(Finding(HIDDEN, 0, finding.rule, message, hint, "error"))
        return list(dict.fromkeys(shown))

    def visible(self, by_path: dict[str, Value]) -> dict[str, Value]:
        """Return the items whose paths are not hidden."""
        return {path: value for path, value in by_path.items() if path not in self._hidden}

    def scrubbed(self, value: Value) -> Value:
        """Text, or lists and named tuples of it, masked and naming no hidden file."""
        made: Any = value
        if isinstance(value, str):
            made = self._hide_names(mask(value))
        elif hasattr(value, "_make"):
            made = value._make(map(self.scrubbed, made))
        elif isinstance(value, list | tuple):
            kept = (item for item in value if not (isinstance(item, str) and item in self._hidden))
            made = type(value)(map(self.scrubbed, kept))
        result: Value = made
        return result

    def without_hidden_lines(self, text: str) -> str:
        """For the log, whose entries repeat what a page says."""
        return "".join(line for line in split_lines(text) if self._hide_names(line) == line)

    def _hide_names(self, text: str) -> str:
        if not self._hidden:
            return text
        if self._endings.search(text):
            for path in (path for path in self._longest_first if path in text):
                text = re.sub(rf"(?<![\w/.-]){re.escape(path)}(?![\w/-])", HIDDEN, text)
        return _NAMED.sub(lambda it: HIDDEN if fold(it[0]) in self._names else it[0], text)

    @cached_property
    def _hidden(self) -> frozenset[str]:
        now = self.access.snapshot
        ignored = self.access.visibility.ignored
        paths = {p for p in now.files if p in ignored or p.removesuffix(TEXT_SUFFIX) in ignored}
        # A large original is not in git, and is still named.
        paths |= {p.removesuffix(TEXT_SUFFIX) for p in paths if is_source(p)}
        return frozenset(paths | {path for path, card in cards(now).items() if not card.is_visible})

    @cached_property
    def _longest_first(self) -> list[str]:
        return sorted(self._hidden, key=len, reverse=True)

    @cached_property
    def _endings(self) -> re.Pattern[str]:
        """A quick test for a text that names no hidden path, as most do not."""
        return re.compile("|".join({re.escape(path[-3:]) for path in self._hidden}))

    @cached_property
    def _names(self) -> set[str]:
        """A bare name that a visible file has too gives nothing away."""
        visible = {fold(stem(path)) for path in self.access.snapshot.files.keys() - self._hidden}
        names = {fold(stem(path)) for path in self._hidden} - visible
        return names | {fold(path.removesuffix(TEXT_SUFFIX)) for path in self._hidden}
