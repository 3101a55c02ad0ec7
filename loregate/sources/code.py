"""Look for the code that pages cite, in this machine's checkouts of their projects.

Recall uses this module, so it reads files and starts no program, except to word a refusal.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vault.errors import Problem
from vault.pages.page import CodeCitation
from vault.projects import checkouts, linked_worktrees
from vault.text import clipped, composed, decode, fold, one_line, split_lines
from vault.wiki import Wiki

if TYPE_CHECKING:
    from vault.snapshot import Snapshot

CODE_CHANGED = "code changed"  # the mark that a page gets
MAX_CODE_BYTES = 4 * 2**20

# What a search for a citation comes to.
FOUND = "found"
NO_CHECKOUT = "no checkout"
UNREADABLE = "unreadable"  # too large, or not ours to read
NO_QUOTE = "no quote"
NO_FILE = "no file"
OUTSIDE = "outside"  # the path leads out of the checkout
GONE = (NO_QUOTE, NO_FILE, OUTSIDE)

_BEST_FIRST = (FOUND, UNREADABLE, *GONE)
_STRAIGHT_MARKS = str.maketrans("“”‘’", "\"\"''")
_ELLIPSIS = re.compile(r"(?:^| )(?:\.\.\.|…|\[\.\.\.\])(?: |$)")
_SHORTEST_PART = 8  # shorter parts around an ellipsis would be found in any file
_INSIDE_A_TOKEN = re.compile(r"(?<=\w)\w|(?<=\d)\.\d|(?<=\d\.)\d", re.ASCII)
_SHOWN = 200


class Checkouts:
    """The code of the wiki's projects, as it is on this machine. Each file is read once.

    `folder` is where a session works. If it is in a project's checkout, only that one counts.
    """

    def __init__(self, wiki: Wiki, folder: str = "") -> None:
        self._wiki = wiki
        self._folder = Path(os.path.realpath(folder)) if folder else None
        self._texts: dict[Path, str | None] = {}
        self._roots: dict[str, dict[Path, Path | None]] = {}

    def has_changed(self, citations: Iterable[Sequence[object]]) -> bool:
        """Return whether any of a page's code is gone. Each starts with project, path and quote."""
        cited = (CodeCitation(str(each[0]), str(each[1]), str(each[2])) for each in citations)
        return any(self.state(citation) in GONE for citation in cited)

    def state(self, citation: CodeCitation) -> str:
        """Return whether the cited code is here, leaving out worktrees that have fallen behind."""
        roots = self._roots_of(citation.project)
        current = [root for root, main in roots.items() if not _is_behind(root, main, citation)]
        return self._best_state(current, citation)

    def state_anywhere(self, citation: CodeCitation) -> str:
        """Return whether any checkout or worktree has the cited code, which a new quote needs."""
        return self._best_state(self._roots_of(citation.project), citation)

    def knows(self, project: str) -> bool:
        """Return whether the wiki has this project, here or on another machine."""
        return fold(project) in self._by_project

    def closest_line(self, citation: CodeCitation) -> str:
        """Return a sentence with the real line most like a failed quote, or "" if none is."""
        for root in self._roots_of(citation.project):
            file = _file_in(root, citation.path)
            if not (file and self._text(file)) or _is_private(root, file):
                continue
            if sentence := _closest_line(file, citation.quote):
                return sentence
        return ""

    @cached_property
    def _by_project(self) -> dict[str, list[Path]]:
        return {fold(slug): folders for slug, folders in checkouts(self._wiki).items()}

    def _roots_of(self, project: str) -> dict[Path, Path | None]:
        """Return the folders to look in. A linked worktree comes with its main checkout."""
        if project not in self._roots:
            roots = _roots(self._by_project.get(fold(project), []))
            around = [it for it in roots if self._folder and self._folder.is_relative_to(it)]
            if around:
                # A worktree may lie inside the main checkout, so the nearest folder decides.
                nearest = max(around)
                is_linked = roots[nearest] is not None
                roots = {it: None for it in around if (roots[it] is not None) == is_linked}
            self._roots[project] = roots
        return self._roots[project]

    def _best_state(self, roots: Iterable[Path], citation: CodeCitation) -> str:
        states = (self._state_in(root, citation) for root in roots)
        return min(states, key=_BEST_FIRST.index, default=NO_CHECKOUT)

    def _state_in(self, root: Path, citation: CodeCitation) -> str:
        file = _file_in(root, citation.path)
        if file is None:
            return OUTSIDE
        if not citation.quote:
            return FOUND if os.path.exists(file) else NO_FILE
        if not os.path.isfile(file):
            return NO_FILE
        text = self._text(file)
        if text is None:
            return UNREADABLE
        return FOUND if has_quote(text, citation.quote) else NO_QUOTE

    def _text(self, file: Path) -> str | None:
        """Return a file's code on one line, or None if it cannot be read."""
        if file not in self._texts:
            code = _read(file)
            self._texts[file] = None if code is None else _flat(code)
        return self._texts[file]


def citations_by_page(snapshot: "Snapshot") -> dict[str, tuple[CodeCitation, ...]]:
    """Return the citations of each page that cites code, without loading every page."""
    from vault.pages.cached import per_page

    def read(paths: list[str]) -> dict[str, tuple[CodeCitation, ...]]:
        return {path: page.code_citations for path, page in snapshot.pages(paths).items()}

    cited = per_page(snapshot, "code-citations", snapshot.page_paths, read)
    return {path: citations for path, citations in cited.items() if citations}


def drift_problem(citation: CodeCitation, state: str) -> Problem:
    """Return what to say of cited code that is gone."""
    if state == NO_QUOTE:
        cause = f'no longer has "{shortened(citation.quote)}"'
    else:
        cause = "is no longer in the checkout"
    hint = "Check that the page still holds. Then quote the code as it is, or drop the citation."
    message = f"Marked `{CODE_CHANGED}`: {citation.address} {cause}."
    return Problem(citation.line, "code-changed", message, hint)


def leaves_checkout(citation: CodeCitation) -> bool:
    """Return whether an address is absolute, or climbs with `..`."""
    parts = citation.address.split("/")
    return ".." in parts or not citation.project or citation.path.startswith(("/", "~/"))


def shortened(code: str) -> str:
    """Return code as a message shows it: on one short line, with no secret."""
    from vault.pages.cards import shown

    return clipped(shown(code), _SHOWN)


# Quotes


def has_quote(flat_code: str, quote: str) -> bool:
    """Return whether code, with its white space collapsed, has a quote in any reading of it."""
    for reading in dict.fromkeys(map(_flat, _readings(quote))):
        if _end_of(flat_code, reading, 0) or _has_parts(flat_code, reading):
            return True
    return False


def _flat(code: str) -> str:
    """Return code with one space for each run of white space, so that layout does not count."""
    return one_line(composed(code))


def _readings(quote: str) -> Iterator[str]:
    """Yield what a quote may stand for. A backslash may be the code's own, or the writer's."""
    yield quote
    yield re.sub(r"\\([\"'])", r"\1", quote)
    yield re.sub(r"\\(?:[nrt]|(\W|_))", lambda escape: escape[1] or " ", quote)
    yield quote.translate(_STRAIGHT_MARKS)
    yield quote.strip("`")


def _has_parts(flat_code: str, quote: str) -> bool:
    """Return whether the code has, in order, the parts of a quote that an ellipsis divides."""
    parts = [part for part in _ELLIPSIS.split(quote) if part]
    position = 0
    for part in parts:
        position = _end_of(flat_code, part, position)
        if not position or len(part) < _SHORTEST_PART:
            return False
    return bool(parts)


def _end_of(flat_code: str, words: str, start: int) -> int:
    """Return where `words` next end as whole tokens, or 0. `= 3` is not in `= 30` or `= 3.5`."""
    at = flat_code.find(words, start) if words else -1
    while at >= 0:
        end = at + len(words)
        if not (_INSIDE_A_TOKEN.match(flat_code, at) or _INSIDE_A_TOKEN.match(flat_code, end)):
            return end
        at = flat_code.find(words, at + 1)
    return 0


def _closest_line(file: Path, quote: str) -> str:
    """Return a sentence with the file's line most like the first line of a quote that it lacks."""
    from difflib import get_close_matches

    from vault.secrets import mask

    # The whole file is masked, since a key of many lines is not known by one of them.
    code = mask(_read(file) or "")
    flat_code = _flat(code)
    quoted = [_flat(line) for line in re.split(r"\n|\\n", quote) if line.strip()] or [quote]
    wanted = next((line for line in quoted if not has_quote(flat_code, line)), quoted[0])
    lines = {_flat(line)[: 2 * _SHOWN] for line in split_lines(code)}
    closest = get_close_matches(wanted[: 2 * _SHOWN], lines, n=1, cutoff=0.4)
    return f"The closest line is: {shortened(closest[0])}" if closest else ""


# Files


def _roots(folders: list[Path]) -> dict[Path, Path | None]:
    """Return a project's folders, and each of their worktrees with the folder that it copies."""
    roots: dict[Path, Path | None] = {}
    home = Path(os.path.realpath(Path.home()))
    for folder in (Path(os.path.realpath(each)) for each in folders):
        # A page names the folder, and must not open all of the user's files to a citation.
        if home.is_relative_to(folder):
            continue
        is_bare = os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects")
        main = None if is_bare else folder
        for worktree in linked_worktrees(folder):
            roots.setdefault(worktree, main)
        if main:
            roots[main] = None
    return dict(sorted(roots.items(), key=lambda root: root[1] is not None))


def _is_behind(worktree: Path, main: Path | None, citation: CodeCitation) -> bool:
    """Return whether the main checkout changed the cited file after a worktree last did.

    A forgotten worktree keeps old code for ever, and must not hide that the project has moved on.
    """
    if main is None:
        return False
    return _last_change(worktree, citation.path) < _last_change(main, citation.path)


def _last_change(root: Path, path: str) -> float:
    """Return when a file was last written or, if it is missing, when its folder last changed."""
    file = _file_in(root, path) or root
    existing = (each for each in (file, *file.parents) if os.path.exists(each))
    return os.path.getmtime(next(existing))


def _file_in(root: Path, path: str) -> Path | None:
    """Return a file of a checkout, with symlinks followed. None if it is outside, or git's own."""
    if "\0" in path or ".." in path.split("/") or os.path.isabs(path):
        return None
    file = Path(os.path.realpath(root / path))
    if not file.is_relative_to(root) or ".git" in map(fold, file.relative_to(root).parts):
        return None
    return file


def _read(file: Path) -> str | None:
    """Return the text of an ordinary file, or None if it is too large or cannot be read."""
    try:
        if not file.is_file() or file.stat().st_size > MAX_CODE_BYTES:
            return None
        return decode(file.read_bytes()).readable
    except OSError:
        return None


def _is_private(root: Path, file: Path) -> bool:
    """Return whether a file is of a kind that holds secrets, so that no line of it is shown."""
    from vault.git import run_git

    if ".env" in (file.name[:4], file.suffix):
        return True
    literal_off = {"GIT_LITERAL_PATHSPECS": "0"}  # check-ignore refuses that setting
    return run_git(root, "check-ignore", "-q", str(file), env=literal_off).returncode == 0
