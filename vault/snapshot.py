"""A wiki at one moment: a commit, the staged files, the working tree, or any of them changed."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from vault import layout
from vault.errors import LoreError, Problem
from vault.files import is_unfinished_write
from vault.git import SUBMODULE, SYMLINK, git, git_line, git_paths, read_blobs
from vault.layout import INBOX_FOLDER
from vault.links.resolver import Resolver
from vault.pages.cached import PageCache
from vault.pages.page import DENDRON, LOGSEQ, Fields, Page
from vault.pages.types import PageTypes
from vault.patterns import Patterns
from vault.settings import Settings
from vault.text import text_of
from vault.wiki import Wiki

MAX_FILE_BYTES = 100 * 2**20  # GitHub refuses a push with a larger one

_BATCH = 500


def blob_id(data: bytes, wiki: Wiki | None = None) -> str:
    """What the wiki's git calls these bytes. With no wiki, an id to compare only with its like."""
    digest = _blob_digest(len(data), wiki)
    digest.update(data)
    return digest.hexdigest()


def _blob_digest(size: int, wiki: Wiki | None) -> "hashlib._Hash":
    algorithm = hashlib.sha256 if wiki and wiki.uses_sha256 else hashlib.sha1
    return algorithm(b"blob %d\0" % size, usedforsecurity=False)


def read_as_git_does(file: str) -> bytes | None:
    """A file's bytes, or where a symlink points: one is never followed."""
    try:
        if os.path.islink(file):
            return os.fsencode(os.readlink(file))
        with open(file, "rb") as opened:
            return opened.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def is_large(file: str) -> bool:
    """Return whether a file is over `MAX_FILE_BYTES`."""
    try:
        return os.lstat(file).st_size > MAX_FILE_BYTES
    except OSError:
        return False


def id_on_disk(file: str, wiki: Wiki) -> str | None:
    """A file's blob id. A large one, such as a video, is never in memory whole."""
    if not is_large(file):
        return None if (data := read_as_git_does(file)) is None else blob_id(data, wiki)
    with open(file, "rb") as opened:
        digest = _blob_digest(os.path.getsize(file), wiki)
        return hashlib.file_digest(opened, lambda: digest).hexdigest()


class Snapshot:
    """A wiki's files at one moment. `files` maps each path to its blob id."""

    def __init__(
        self,
        wiki: Wiki,
        files: dict[str, str],
        symlinks: frozenset[str] = frozenset(),
        *,
        on_disk: bool = False,
    ) -> None:
        self.wiki = wiki
        self.files = files
        self.symlinks = symlinks
        self._on_disk = on_disk
        self._held: dict[str, bytes] = {}
        self._parsed: dict[str, dict[str, Page]] = {}  # by dialect, and then by blob id
        self._fields: dict[str, Fields] = {}
        self._made_from: tuple[object, list[str]] = (None, [])

    def changed(self, changes: Mapping[str, bytes | None]) -> "Snapshot":
        """This snapshot with files written, or removed where the value is None."""
        written = {path: data for path, data in changes.items() if data is not None}
        ids = {path: blob_id(data, self.wiki) for path, data in written.items()}
        result = self.with_ids(dict.fromkeys(changes) | ids)
        result._held.update(written)
        return result

    def with_ids(
        self, changes: Mapping[str, str | None], symlinks: frozenset[str] = frozenset()
    ) -> "Snapshot":
        """Return this snapshot changed, for content that is already on disk or in git."""
        files = self.files | {path: blob for path, blob in changes.items() if blob}
        for path in (path for path, blob in changes.items() if not blob):
            files.pop(path, None)
        symlinks |= self.symlinks - set(changes)
        result = Snapshot(self.wiki, files, symlinks, on_disk=self._on_disk)
        result._held = {path: data for path, data in self._held.items() if path not in changes}
        result._parsed = self._parsed
        result._made_from = (self.files, list(changes))
        return result

    def differences(self, other: "Snapshot") -> list[str]:
        """The paths that are added, removed or changed between the two."""
        if other is self:
            return []
        base, touched = self._made_from
        paths = touched if base is other.files else self.files.keys() | other.files.keys()
        return sorted(path for path in paths if self.files.get(path) != other.files.get(path))

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if there is no such file."""
        return next((data for _, data in self.read_many([path])), None)

    def text(self, path: str) -> str:
        """Return a file's text, as `text_of` gives it. An absent file is empty."""
        return text_of(self.read(path))

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yield the files that exist with their bytes, in no set order, a batch at a time."""
        in_git = []
        for path in (path for path in paths if path in self.files):
            if (data := self._held.get(path)) is None:
                # The working tree mostly holds the very blob, which saves starting git.
                data = read_as_git_does(os.path.join(self.wiki.root, path))
                if not self._on_disk and not self._holds(path, data):
                    in_git.append(path)
                    continue
            yield path, data or b""
        for start in range(0, len(in_git), _BATCH):
            batch = in_git[start : start + _BATCH]
            blobs = read_blobs(self.wiki.root, [self.files[path] for path in batch])
            yield from zip(batch, blobs, strict=True)

    def _holds(self, path: str, data: bytes | None) -> bool:
        return data is not None and blob_id(data, self.wiki) == self.files[path]

    def large_files(self, paths: Iterable[str]) -> Iterator[str]:
        """Yield the paths over the size limit. One that git holds as an LFS pointer is not."""
        for path in paths:
            file = os.path.join(self.wiki.root, path)
            held = self._held.get(path)
            is_over = is_large(file) if held is None else len(held) > MAX_FILE_BYTES
            if is_over and (held or id_on_disk(file, self.wiki) == self.files[path]):
                yield path

    def start_of_large(self, path: str, size: int) -> bytes:
        """The first bytes of one of `large_files`."""
        if path in self._held:
            return self._held[path][:size]
        with open(os.path.join(self.wiki.root, path), "rb") as opened:
            return opened.read(size)

    def page(self, path: str) -> Page:
        """Return a parsed page. For many, call `pages` first: it loads them in one go."""
        return self._pages.get(self.files[path]) or self.pages([path])[path]

    def pages(self, paths: Iterable[str] | None = None) -> dict[str, Page]:
        """Parse Markdown files; by default, every page."""
        blobs = {path: self.files[path] for path in (self.page_paths if paths is None else paths)}
        if unknown := [blob for blob in blobs.values() if blob not in self._pages]:
            self._pages.update(PageCache(self.wiki.state, self.dialect).get(unknown))
            if unparsed := [path for path, blob in blobs.items() if blob not in self._pages]:
                self._parse(unparsed)
        return {path: self._pages[blob] for path, blob in blobs.items()}

    def _parse(self, paths: list[str]) -> None:
        """Parse pages, and cache them."""
        from vault.pages.parser import parse_page

        parsed = {}
        for path, data in self.read_many(paths):
            # Stored under the id of what was really read: a file on disk may have changed since.
            page = parse_page(data, self.dialect)
            self._pages[self.files[path]] = parsed[blob_id(data, self.wiki)] = page
        PageCache(self.wiki.state, self.dialect).put(parsed, self.files.values())

    def fields(self, path: str) -> Fields:
        """A page's front matter in its clean form."""
        if path not in self._fields:
            self._fields[path] = self.types.tidy(self.page(path).given)
        return self._fields[path]

    def title(self, path: str) -> str:
        """Return a page's title, or else its file's name."""
        title = self.fields(path).get("title")
        return title if isinstance(title, str) and title.strip() else self.file_title(path)

    def file_title(self, path: str) -> str:
        """Return the title that a page's file name spells."""
        if self.dialect == LOGSEQ:
            from vault.pages.dialects import logseq_name

            return logseq_name(path)
        return layout.stem(path)

    def is_page(self, path: str) -> bool:
        """Whether a file here is held to a page's rules."""
        if path not in self.files or path in self.symlinks or not layout.is_page(path):
            return False
        return path not in self._excluded and path not in self.ignored

    def has_links(self, path: str) -> bool:
        """Whether a file's links count: those of pages and the root's own files, but no log's."""
        is_root_file = (
            layout.is_root_file(path) and path in self.files and path not in self.symlinks
        )
        return not layout.is_log(path) and (is_root_file or self.is_page(path))

    @cached_property
    def page_paths(self) -> list[str]:
        """The path of every page, in order."""
        return sorted(filter(self.is_page, self.files))

    @cached_property
    def resolver(self) -> Resolver:
        """Finds where links lead among these files."""
        # Late imports: only a wiki of that dialect pays for them.
        if self.dialect == DENDRON:
            from vault.links.dendron import DendronResolver

            return DendronResolver.of(self)
        if self.dialect == LOGSEQ:
            from vault.links.logseq import LogseqResolver

            return LogseqResolver.of(self)
        return Resolver(self.files)

    @cached_property
    def dialect(self) -> str:
        """The tool whose way of writing links the pages follow."""
        return str(self.settings["pages"]["dialect"])

    @cached_property
    def _pages(self) -> dict[str, Page]:
        return self._parsed.setdefault(self.dialect, {})

    @cached_property
    def types(self) -> PageTypes:
        """The built-in page types, and those in types/."""
        json_files = [path for path in self.files if path.endswith(".json")]
        return PageTypes(dict(self.read_many(filter(layout.is_type_schema, json_files))))

    @cached_property
    def ignored(self) -> Patterns:
        """What `.loreignore` names."""
        return Patterns(self.wiki.fallback.ignore_lines(self.read(layout.IGNORE_FILE)))

    @property
    def settings(self) -> Settings:
        """The settings in force."""
        return self.checked_settings[0]

    @cached_property
    def checked_settings(self) -> tuple[Settings, list[Problem]]:
        """The settings in force, and what is wrong with `lore.toml`."""
        return self.wiki.fallback.settings(self.read(layout.SETTINGS_FILE))

    @cached_property
    def _excluded(self) -> Patterns:
        return Patterns(self.settings["pages"]["exclude"])


def commit_id(wiki: Wiki, revision: str = "HEAD") -> str | None:
    """Return the id of the commit that a revision names, or None if there is none."""
    if wiki.git_dir is None:
        return None
    return git_line(wiki.root, "rev-parse", "-q", "--verify", f"{revision}^{{commit}}")


def empty_tree(wiki: Wiki) -> str:
    """Return the id of the tree with no files."""
    return git(wiki.root, "hash-object", "-t", "tree", "--stdin").decode().strip()


def merged_revision(wiki: Wiki) -> str | None:
    """The other side of a merge, or of a rebase's conflict, that is being committed."""
    if wiki.git_dir and (wiki.git_dir / "MERGE_HEAD").exists():
        return "MERGE_HEAD"
    if wiki.git_dir and (wiki.git_dir / "rebase-merge/stopped-sha").exists():
        return "REBASE_HEAD"
    # A merge with no conflict runs its hook before it writes that file.
    named = (name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_"))
    return next(named, None)


def committed(wiki: Wiki, revision: str | None = "HEAD") -> Snapshot:
    """A commit or a tree. Empty when there is none, as before the first commit."""
    tree = revision and wiki.git_dir and git_line(wiki.root, "rev-parse", f"{revision}^{{tree}}")
    return _from_listing(wiki, git_paths(wiki.root, "ls-tree", "-r", tree) if tree else [])


def head_and_staged(wiki: Wiki, index: str | Path | None = None) -> tuple[Snapshot, Snapshot]:
    """Return HEAD and the staged files. `git commit -a` names its `index` in GIT_INDEX_FILE."""
    head = commit_id(wiki)
    base = head or empty_tree(wiki)
    env = {"GIT_INDEX_FILE": os.path.abspath(index)} if index else {}
    options = ("--cached", "--no-renames", "--ita-invisible-in-index")
    records = git_paths(wiki.root, "diff-index", *options, base, "--", env=env)
    ids: dict[str, str | None] = {}
    symlinks = set()
    for about, path in zip(records[::2], records[1::2], strict=True):
        _, mode, _, blob, status = about.split()
        if status == "U":
            raise LoreError(f"{path} has a merge conflict.", "Resolve it, then `git add` it.")
        ids[path] = None if status == "D" or mode == SUBMODULE else blob
        if mode == SYMLINK:
            symlinks.add(path)
    before = _from_listing(wiki, git_paths(wiki.root, "ls-tree", "-r", head) if head else [])
    return before, before.with_ids(ids, frozenset(symlinks))


def read_index(wiki: Wiki) -> tuple[Snapshot, list[str]]:
    """Return the files in git's index, and the paths of those that are not merged."""
    entries = git_paths(wiki.root, "ls-files", "-s") if wiki.git_dir else []
    unmerged = [entry.partition("\t")[2] for entry in entries if " 0\t" not in entry]
    return _from_listing(wiki, entries), unmerged


def working_tree(wiki: Wiki, index: tuple[Snapshot, list[str]] | None = None) -> Snapshot:
    """Every file that `git add -A` would stage. `index` spares a call of `read_index`."""
    indexed, unmerged = index or read_index(wiki)
    if wiki.git_dir is None:
        dirty = _walk(wiki.root)
    else:
        dirty = git_paths(wiki.root, "ls-files", "-m", "-o", "--exclude-standard") + unmerged
    files = dict(indexed.files)
    symlinks = set(indexed.symlinks) - set(dirty)
    for path in dirty:
        file = os.path.join(wiki.root, path)
        if (blob := id_on_disk(file, wiki)) is None or is_unfinished_write(path):
            files.pop(path, None)
            continue
        files[path] = blob
        if os.path.islink(file):
            symlinks.add(path)
    return Snapshot(wiki, files, frozenset(symlinks), on_disk=True)


def _from_listing(wiki: Wiki, entries: list[str]) -> Snapshot:
    """Read `ls-tree` or `ls-files -s`. Their columns are fixed, and slicing beats splitting."""
    odd = [entry for entry in entries if entry[1] != "0"]  # not 100644 or 100755
    submodules = {entry for entry in odd if entry.startswith(SUBMODULE)}
    entries = [entry for entry in entries if entry not in submodules] if submodules else entries
    if not entries:
        return Snapshot(wiki, {})
    tab = entries[0].index("\t")
    blob = slice(12, tab) if entries[0][7:12] == "blob " else slice(7, tab - 2)
    files = {entry[tab + 1 :]: entry[blob] for entry in entries}
    symlinks = frozenset(entry[tab + 1 :] for entry in odd if entry.startswith(SYMLINK))
    return Snapshot(wiki, files, symlinks)


def _walk(root: Path) -> list[str]:
    """Return the files of a wiki that has no git, less hidden folders and the inbox."""
    paths = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths += [os.path.relpath(os.path.join(folder, name), root) for name in names]
    return [path for path in paths if not path.startswith(INBOX_FOLDER)]
