"""Which pages a model may see and touch, and its Markdown made able only to link to them."""

import re
from collections.abc import Callable
from functools import cached_property

from vault.layout import is_feedback, is_log, is_root_file, stem
from vault.links.graph import STARTER_PAGE
from vault.pages.escape import link_label, slugify
from vault.pages.prose import HIDDEN, find_prose
from vault.pages.types import SUMMARY_TYPE
from vault.snapshot import Snapshot
from vault.text import fold, one_line
from vault.visibility import is_shared

FOLDER = "pages/"

# Rules and project state reach an agent's context unasked, and records say what happened.
_RESERVED_FOLDERS = ("projects/", "journal/")
_RESERVED_TYPES = ("feedback", "config", "schema", "log", "adr", SUMMARY_TYPE, "source")
_RESERVED_TYPE_PARTS = ("session-", "project-", "-journal")


def is_readable(now: Snapshot, path: str) -> bool:
    """What a model writes is shared, so it reads no page that is kept to one machine."""
    if not now.is_page(path) or is_log(path):
        return False
    return not now.page(path).problems and is_shared(now.fields(path))


def is_ordinary(now: Snapshot, path: str) -> bool:
    if not is_readable(now, path) or is_feedback(path) or path.startswith(_RESERVED_FOLDERS):
        return False
    kind = str(now.fields(path).get("type", ""))
    if kind in _RESERVED_TYPES or any(part in kind for part in _RESERVED_TYPE_PARTS):
        return False
    return path != STARTER_PAGE and not is_root_file(path.rpartition("/")[2])


def free_path(now: Snapshot, title: str, suffix: str = "", taken: tuple[str, ...] = ()) -> str:
    """A name that no file has in any folder, so that it draws no link away from one.

    Nor is it a root file's: macOS would hand pages/claude.md to an agent as its CLAUDE.md.
    """
    start = slugify(title) + suffix
    name, number = f"{start}.md", 1
    while (
        now.resolver.namesakes(name)
        or is_root_file(name)
        or FOLDER + name in taken
        or (now.wiki.root / FOLDER / name).exists()
    ):
        number += 1
        name = f"{start}-{number}.md"
    return FOLDER + name


class Names:
    """Pages by title, alias, name or path, with those that are about to be written."""

    def __init__(self, now: Snapshot) -> None:
        self.now = now
        self.planned: dict[str, str] = {}  # each path with its title

    def find(self, name: str) -> str | None:
        key = fold(one_line(name))
        planned = [
            path
            for path, title in self.planned.items()
            if key in (fold(title), fold(stem(path)), fold(path), fold(path[:-3]))
        ]
        if found := self.ordinary(name) or next(reversed(planned), None):
            return found
        linked = self.now.resolver.find(name.strip())
        return linked if linked and is_readable(self.now, linked) else self._titled.get(key)

    def ordinary(self, name: str) -> str | None:
        places = [self._titled.get(fold(one_line(name))), self.now.resolver.find(name.strip())]
        places += self.now.resolver.namesakes(slugify(name))
        return next((path for path in places if path and is_ordinary(self.now, path)), None)

    def link(self, path: str, label: str = "") -> str:
        is_unique = self.now.resolver.namesakes(path) in ([], [path])
        target = stem(path) if is_unique else path[:-3]
        label = link_label(label or self.planned.get(path) or self.now.title(path))
        return f"[[{target}]]" if label in ("", target) else f"[[{target}|{label}]]"

    @cached_property
    def _titled(self) -> dict[str, str]:
        """An ordinary page wins over a summary of the same title."""
        now, titled = self.now, {}
        readable = (path for path in now.pages() if is_readable(now, path))
        for path in sorted(readable, key=lambda path: is_ordinary(now, path)):
            aliases = now.fields(path).get("aliases")
            for name in (*(aliases if isinstance(aliases, list) else ()), now.title(path)):
                titled[fold(one_line(name))] = path
        return titled


_PERCENTS = "\x01\x01"  # stands in for `%%`, which would hide prose from the scanner
_OURS_TO_WRITE = re.compile(r"\A---\n(?:\w+:.*\n(?:[ -].*\n)*?)+---\n|\A\s*# .*")
_FOOTNOTE = re.compile(r"^[ \t>]*(?:[-*+] )?\[\^[^\[\]\s]+\]:.*\n?", re.M)
_WIKILINK = re.compile(r"!?\[\[([^\[\]\n]{1,300})\]\]")
_WEB_LINK = re.compile(r"!?\[(?!\^)([^\[\]\n]{0,500})\]\(([^()\s]{0,2000}+)[^()\n]{0,200}\)")
# A tag, an image, what is left of a link, and a link's definition.
_ACTIVE = re.compile(
    r"<(?=[A-Za-z/?%!])|(?<=!)\[(?!\^)|(?<=\])\(|(?<=[^\]]\]):(?=\s{0,20}\S{0,200}[/:.]\w)"
)
# Obsidian's Dataview runs these as code.
_SCRIPT = re.compile(r"(?<=```|~~~)[ \t]*dataview\w*|(?<=`)\$=", re.I)


def prose_of(text: str) -> str:
    """The same length, with code overwritten."""
    return find_prose(text).text


def sub_in_prose(
    pattern: re.Pattern[str],
    replace: Callable[[re.Match[str]], str],
    text: str,
    *,
    in_formulas: bool = True,
) -> str:
    prose = prose_of(text) if in_formulas else find_prose(text).without_formulas()
    return pattern.sub(lambda it: it[0] if prose[it.start()] == HIDDEN else replace(it), text)


def tamed(text: str, names: Names, material: str = "") -> str:
    """A link to no page loses its brackets, and an address stays only if `material` has it."""
    text = _OURS_TO_WRITE.sub("", _OURS_TO_WRITE.sub("", text.strip(), 1), 1).strip()
    text = _SCRIPT.sub("", text).replace("<!--", "<\\!--").replace("%%", _PERCENTS)
    text = sub_in_prose(_FOOTNOTE, lambda _: "", text)
    text = sub_in_prose(_WEB_LINK, lambda found: _address(found, material), text)
    text = sub_in_prose(_WIKILINK, lambda found: _link(found, names), text, in_formulas=False)
    text = sub_in_prose(_ACTIVE, lambda found: f"\\{found[0]}", text)
    text = sub_in_prose(re.compile(_PERCENTS), lambda _: "%\\%", text)
    return text.replace("\x01", "%").strip()


def _address(found: re.Match[str], material: str) -> str:
    is_real = found[2].startswith(("http://", "https://")) and found[2] in material
    return f"{found[1]} ({found[2]})" if is_real else found[1]


def _link(found: re.Match[str], names: Names) -> str:
    target, _, label = found[1].replace("\\|", "|").partition("|")
    name = target.strip() if names.find(target) else target.partition("#")[0].strip()
    if not (name and (path := names.find(name))):
        return label or target
    link = names.link(path, label or ("" if "/" in name else name))
    in_table = found.string.startswith("|", found.string.rfind("\n", 0, found.start()) + 1)
    return link.replace("|", "\\|") if in_table else link
