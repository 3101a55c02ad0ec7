"""Where links lead in a Logseq graph: by a page's name, alias or date, or by a block's id."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from vault.dates import date_readings
from vault.editor_files import is_temporary
from vault.layout import is_markdown, is_source
from vault.links.resolver import Resolver, is_target, link_name
from vault.pages.cached import per_page
from vault.pages.dialects import logseq_name
from vault.pages.page import BLOCK, Link, Page
from vault.snapshot import Snapshot
from vault.text import fold

CONFIG = "logseq/config.edn"

# Logseq takes these for a day too, whichever format is set.
_USUAL_DATES = ("MMM do, yyyy", "yyyy-MM-dd", "yyyy_MM_dd")
_DATE_SETTINGS = ("journal/page-title-format", "journal/file-name-format", "date-formatter")
_DATE_PARTS = {
    "y": r"(?P<year>\d{4})",
    "M": r"(?P<month>\d\d?|[a-z]{3,9})",
    "d": r"(?P<day>\d\d?)",
    "o": "(?:st|nd|rd|th)",
    "E": r"[^\W\d]+",
    "'": "",
}
_UNREAD_PAGES = re.compile(r".*\.org|(?:.*/)?whiteboards/.*\.edn")  # known by file name alone


class PageNames(NamedTuple):
    """The names that a page gives itself, and the ids of its blocks."""

    title: str = ""
    aliases: tuple[str, ...] = ()
    blocks: tuple[str, ...] = ()


class LogseqResolver(Resolver):
    """Finds a page by the name that Logseq gives it, and any other file as Obsidian does."""

    def __init__(self, paths: Iterable[str], pages: Mapping[str, PageNames], config: str) -> None:
        super().__init__(path for path in paths if not is_temporary(path))
        self._pages = pages
        self._config = config
        formats = [*filter(None, (setting(config, key) for key in _DATE_SETTINGS)), *_USUAL_DATES]
        self._dates = list(filter(None, map(_date_pattern, formats)))

    @classmethod
    def of(cls, snapshot: Snapshot) -> "LogseqResolver":
        """Return the resolver for a snapshot. Only pages that are new to the cache are read."""

        def read(paths: list[str]) -> dict[str, PageNames]:
            return {path: _names(page) for path, page in snapshot.pages(paths).items()}

        pages = per_page(snapshot, "logseq-names", snapshot.page_paths, read)
        return cls(snapshot.files, pages, config_text(snapshot))

    def moved(self, moves: Mapping[str, str]) -> Resolver:
        """Return the resolver for after these files have moved."""
        pages = {path: names for path, names in self._pages.items() if path not in moves}
        for old in moves.keys() & self._pages.keys():
            names = self._pages[old]
            if kept := pages.get(moves[old]):  # a merge brings the blocks along, but no name
                names = kept._replace(blocks=kept.blocks + names.blocks)
            pages[moves[old]] = names
        return LogseqResolver(self._paths_after(moves), pages, self._config)

    def needs_no_file(self, link: Link) -> bool:
        """Whether it names a page, which exists once it is named, or what we cannot see."""
        if link.form == BLOCK:
            return self._has_unread_pages
        if link.markdown:  # `[label](page)`, or `@folder/a.png` in a folder outside the graph
            return link.target.startswith("@") or not re.search("[./]", link.target)
        return not is_source(link.target)

    def shortest(self, path: str) -> str:
        """What to write between `[[` and `]]` to reach a file from anywhere."""
        name = self._name(path)
        return name if self.find(name) == path else super().shortest(path)

    def labelled(self, target: str, label: str) -> str:
        """Return a link to `target` that shows these words."""
        path = self.find(target)
        name = self.shortest(path) if path else target
        return f"[[{name}]]" if name == label else f"[{label}]([[{name}]])"

    def link_names(self, path: str) -> set[str]:
        """Return the `link_name` of each way to link to this file, but for a day's other forms."""
        names = self._pages.get(path, PageNames())
        return set(map(link_name, (path, self._name(path), *names.aliases, *names.blocks)))

    def spellings(self, link: Link, source: str, want: str) -> Iterator[str]:
        """Yield the name of the page `want`, with any `#heading` or `|label` that the link had."""
        if not link.markdown and want in self._pages:
            rest = link.target.removeprefix(_before_mark(link.target))
            yield self._name(want) + rest

    def _choose(self, target: str, folder: str, relative_first: bool) -> str | None:
        if relative_first:
            # `../assets/a.png` is the graph's own folder of assets, however deep the page lies.
            from_the_top = re.sub(r"^(?:\.{0,2}/)+(?=assets/)", "", target)
            found = super()._choose(target, folder, True)
            return found or super()._choose(from_the_top, folder, True)
        # A graph that is also opened in Obsidian has `[[page#heading|label]]` too.
        for name in filter(None, (target, _before_mark(target))):
            found = self._by_name.get(self._key(name)) or super()._choose(name, folder, False)
            if found:
                return found
        return None

    def _name(self, path: str) -> str:
        """Return a page's name: its `title::`, or else what its file's name spells."""
        return self._pages.get(path, PageNames()).title or logseq_name(path)

    def _key(self, name: str) -> str:
        """Return what all spellings of a name share. For a journal, that is its ISO date."""
        name = fold(name).strip("/ ")
        for pattern in self._dates:
            if found := pattern.fullmatch(name):
                days = date_readings(f"{found['year']} {found['month']} {found['day']}")
                if days:
                    return days[0]
        return name

    @cached_property
    def _by_name(self) -> dict[str, str]:
        """The file for each name and block id. A page's own name comes before another's alias."""
        paths = sorted(path for path in self._paths if is_target(path) and _is_page(path))
        names = [(self._name(path), path) for path in paths]
        if slash_in_a_file_name(self._config) != "___":  # the oldest graphs have a dot for it
            names += [(logseq_name(path).replace(".", "/"), path) for path in paths]
        for path, page in self._pages.items():
            names += [(name, path) for name in (*page.aliases, *page.blocks)]
        by_name: dict[str, str] = {}
        for name, path in names:
            by_name.setdefault(self._key(name), path)
        return by_name

    @cached_property
    def _has_unread_pages(self) -> bool:
        return any(map(_UNREAD_PAGES.fullmatch, self._paths))


def config_text(snapshot: Snapshot) -> str:
    """Return the graph's config.edn without its comments, or "" if it has none."""
    configs = (path for path in snapshot.files if f"/{path}".endswith(f"/{CONFIG}"))
    text = snapshot.text(min(configs, key=len, default=CONFIG))
    return re.sub(r'("(?:[^"\\]|\\.)*")|;.*', r"\1", text)


def setting(config: str, key: str) -> str:
    """Return the string, keyword or inside of the vector that a key has in config.edn, or ""."""
    found = re.search(rf':{key}\s+(?:"([^"]*)"|:([\w-]+)|\[([^\]]*)\])', config)
    return "".join(found.groups("")) if found else ""


def slash_in_a_file_name(config: str) -> str:
    """Return what stands for the slash of a name such as "clay/red"."""
    return "___" if setting(config, "file/name-format") == "triple-lowbar" else "%2F"


def _names(page: Page) -> PageNames:
    blocks = sorted(anchor[1:] for anchor in page.anchors if re.fullmatch(r"\^.{36}", anchor))
    fields = page.implied
    return PageNames(fields.get("title", ""), tuple(fields.get("aliases", ())), tuple(blocks))


def _is_page(path: str) -> bool:
    return (is_markdown(path) and not is_source(path)) or bool(_UNREAD_PAGES.fullmatch(path))


def _before_mark(target: str) -> str:
    """Return a target up to where Obsidian would see a heading or a label begin.

    "C#", "Issue #12" and "Title | Site" are whole names.
    """
    return re.split(r"(?<=\S)(?:\\?\|(?=\S)|#(?=\w|\^))", target, maxsplit=1)[0]


def _date_pattern(date_format: str) -> re.Pattern[str] | None:
    """Return what matches the dates of a format such as "MMM do, yyyy". None if it is no day's."""
    runs = [found[0] for found in re.finditer(r"(.)\1*", date_format)]
    letters = [run[0] for run in runs]
    if any(letters.count(letter) != 1 for letter in "yMd"):
        return None
    return re.compile("".join(_DATE_PARTS.get(run[0], re.escape(fold(run))) for run in runs))
