"""Where a link that leads nowhere was meant to lead, and when not to guess."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from vault import layout
from vault.errors import LoreError
from vault.links import editing
from vault.links.editing import Splice
from vault.links.graph import link_graph, needs_links
from vault.links.resolver import Resolver, is_target, link_name
from vault.pages.cards import cards
from vault.pages.page import DENDRON, LOGSEQ, OBSIDIAN, Link
from vault.renames import find_renames
from vault.snapshot import Snapshot
from vault.text import fold

_MIN_TYPO_LENGTH = 5
_MAX_TYPO_LENGTH = 80
# A label such as `dev.ref.python`, `notes/python` or an address, which no one writes as words.
_LIKE_A_TARGET = re.compile(r"\S*\w[./]+\w\S*")
_DIALECT_FILES = {"dendron.yml": DENDRON, "logseq/config.edn": LOGSEQ}


def dialect_doubt(now: Snapshot) -> str:
    """Return why the pages' links may be misread, and what to do, or "" if nothing suggests it."""
    if not now.settings["pages"]["repair_links"]:
        return (
            "`repair_links` is false, under [pages] in lore.toml, as the dialect may be unknown. "
            'Delete it if links are [[note|label]]; set `dialect = "dendron"` if [[label|note]].'
        )
    if now.dialect == OBSIDIAN and not _has_editor(now):
        for file, dialect in _DIALECT_FILES.items():
            if file in now.files:
                return (
                    f"{file} shows that the notes are {dialect.title()}'s. Put `dialect = "
                    f'"{dialect}"` under [pages] in lore.toml, or remove that file if they are not.'
                )
    return ""


def refuse_to_guess_labels(now: Snapshot, paths: Collection[str]) -> None:
    """Raise if the dialect is in doubt, and either side of a link's bar names one of `paths`."""
    doubt = dialect_doubt(now)
    if not doubt or now.dialect != OBSIDIAN or _has_editor(now):
        return
    for path, page in now.pages(editing.linking_files(now)).items():
        for link in (link for link in page.links if link.label and "/" not in link.target):
            sides = (now.resolver.resolve(link, path), named_by_label(now.resolver, link, path))
            if any(side in paths for side in sides):
                shown = f"[[{link.target}|{link.label}]]"
                message = f"{path}:{link.line}: either side of {shown} may be the label."
                raise LoreError(message, doubt)


def named_by_label(resolver: Resolver, link: Link, path: str) -> str | None:
    """Return the file that a link leads to as `[[label|note]]`, in Dendron or GitHub's wikis."""
    name = link.label.partition("#")[0].strip()
    if not name:
        return None
    return resolver.find(name, path) or resolver.find(name.replace(" ", "-"), path)


def _has_editor(now: Snapshot) -> bool:
    """Return whether the folder was opened in Obsidian or Foam, which write `[[note|label]]`."""
    signs = (".obsidian", ".foam", ".vscode/foam.json")
    return any((now.wiki.root / sign).exists() for sign in signs)


class Guesser:
    """Guesses the file that a broken link was meant for. `head` shows what was renamed."""

    def __init__(self, now: Snapshot, head: Snapshot) -> None:
        self.now = now
        self.head = head
        # No page should come to name one that other machines cannot see.
        self.pages = [path for path, card in cards(now).items() if not card.scope]
        self._origins = find_renames(head, now)
        self._renamed = {old: new for new, old in self._origins.items() if new not in now.ignored}
        self._near: dict[str, set[str]] = {}

    def obvious(self, link: Link, path: str) -> str | None:
        """The file that it led to before a plain rename, or the only one of that name or title."""
        if was := self.head.resolver.resolve(link, self._origins.get(path, path)):
            return self._renamed.get(was)  # a deleted page is not to be replaced by a namesake
        if self._may_be_reversed(link, path) or not self._needs_no_review(link, path):
            return None
        # The folder says something, when the name is a common one.
        names = self._by_file_name if "/" in link.target else self._by_name
        return _only(names.get(_plain(link.target), set()), link, path)

    def likely(self, link: Link, path: str) -> str | None:
        """The only page whose name is one slip of the fingers away. Numbers must be the same."""
        if link.form or self._may_be_reversed(link, path):
            return None
        name = _plain(link.target)
        if "/" in link.target and layout.is_root_file(f"{name}.md"):
            return None  # `ru/index` is no slip for `en/index`
        if name not in self._near:
            near = {each for slip in _slips(name) for each in self._by_slip.get(slip, ())}
            digits = re.findall(r"\d+", name)
            self._near[name] = {p for p in near if re.findall(r"\d+", _plain(p)) == digits}
        return _only(self._near[name], link, path)

    def splices(self, link: Link, path: str, want: str, content: str) -> list[Splice]:
        """Point a link at `want`. One that read as words keeps them, as its alias."""
        relative = link.markdown and not link.target.startswith("/")
        style = "relative" if relative else "short"
        target = editing.new_target(link, path, want, self.now.resolver, style)
        if target is None or (not link.markdown and re.search(r"[\[\]|#^]", target)):
            return []
        edits = [Splice(*link.target_span, editing.as_written(link, target, content))]
        is_plain = not (link.markdown or link.embed or link.field or "/" in link.target)
        reads_as_words = " " in link.target or want in self._by_name.get(_plain(link.target), ())
        has_bar = "|" in content[slice(*link.span)]
        if is_plain and reads_as_words and not has_bar and self.now.dialect == OBSIDIAN:
            edits.append(Splice(link.span[1] - 2, link.span[1] - 2, f"|{link.target}"))
        return edits

    def _needs_no_review(self, link: Link, path: str) -> bool:
        """Return whether a link may be mended at once, by its name alone.

        In a dialect, a title is the last part of many names, and an unwritten note is usual. In a
        note with no `type`, from no editor that we know, either side of a bar may be the label.
        """
        if link.markdown:
            return True
        if self.now.dialect != OBSIDIAN:
            return False
        if self.now.fields(path).get("type") or _has_editor(self.now):
            return True
        return not (link.label or self._has_reversed_links)

    @cached_property
    def _has_reversed_links(self) -> bool:
        return any(
            self._may_be_reversed(link, path) for path, link in link_graph(self.now).dangling
        )

    def _may_be_reversed(self, link: Link, path: str) -> bool:
        """Return whether a link may be `[[label|note]]`, whose label must not be overwritten."""
        other = link.label.partition("#")[0].strip()
        if not other or ("/" in link.target and link_name(link.target) == link_name(other)):
            return False
        is_a_file = named_by_label(self.now.resolver, link, path) is not None
        return is_a_file or bool(_LIKE_A_TARGET.fullmatch(other))

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        """The files under each of their names, titles and aliases."""
        others = (path for path in self.now.files if not layout.is_markdown(path))
        seen = filter(is_target, others)
        named = [(_plain(path), path) for path in seen if path not in self.now.ignored]
        self.now.pages(self.pages)
        return _grouped([*named, *(pair for path in self.pages for pair in self._names(path))])

    @cached_property
    def _by_file_name(self) -> dict[str, set[str]]:
        """The files by name alone, less the standard files that many folders have."""
        paths = {path for named in self._by_name.values() for path in named}
        standard = {path for path in paths if layout.is_root_file(path.rpartition("/")[2])}
        own = filter(needs_links, paths - standard)
        return _grouped((_plain(path), path) for path in own)

    def _names(self, path: str) -> Iterator[tuple[str, str]]:
        aliases = self.now.fields(path).get("aliases")
        for name in (path, self.now.title(path), *(aliases if isinstance(aliases, list) else ())):
            yield _plain(path if name is path else str(name).replace("/", " ")), path

    @cached_property
    def _by_slip(self) -> dict[str, set[str]]:
        return _grouped((slip, path) for path in self.pages for slip in _slips(_plain(path)))


def _plain(name: str) -> str:
    """Return a name with spaces, hyphens and underscores made alike. C++ and C stay two."""
    return re.sub(r"[\s_-]+", "-", fold(link_name(name))).strip("-")


def _slips(name: str) -> list[str]:
    """Return a name and its forms with one letter dropped. Names one slip apart share one."""
    if not _MIN_TYPO_LENGTH <= len(name) <= _MAX_TYPO_LENGTH:
        return []
    return [name, *(name[:index] + name[index + 1 :] for index in range(len(name)))]


def _only(found: set[str], link: Link, path: str) -> str | None:
    """Return the only file found. A citation must not come to name a page, nor a link its own."""
    if len(found) != 1 or path in found:
        return None
    (only,) = found
    return only if layout.is_source(only) or not layout.is_source(link.target) else None


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    groups: dict[str, set[str]] = {}
    for key, path in pairs:
        groups.setdefault(key, set()).add(path)
    return groups
