"""Where links lead in a Dendron workspace: by a note's dotted name, in any of its vaults."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from vault.layout import is_markdown, stem
from vault.links.resolver import Resolver, link_name
from vault.pages.page import TAG, Link
from vault.pages.yaml_text import YamlFault, read_mapping
from vault.snapshot import Snapshot

CONFIG = "dendron.yml"
_SCHEME = "dendron://"


class DendronResolver(Resolver):
    """Knows `dendron://vault/note`, `/assets/`, wildcards and the notes that need no file."""

    def __init__(self, paths: Iterable[str], vaults: Mapping[str, str]) -> None:
        """`vaults` gives the folder of each vault's notes, by the vault's name."""
        super().__init__(paths)
        self._vaults = vaults

    @classmethod
    def of(cls, snapshot: Snapshot) -> "DendronResolver":
        """Return the resolver for a snapshot, with the vaults that its dendron.yml lists."""
        configs = [path for path in snapshot.files if posixpath.basename(path) == CONFIG]
        vaults: dict[str, str] = {}
        # A self-contained vault has one too, but the topmost has the last word.
        for path in sorted(configs, key=len, reverse=True):
            vaults |= dict(_listed_vaults(snapshot.text(path), posixpath.dirname(path)))
        return cls(snapshot.files, vaults)

    def moved(self, moves: Mapping[str, str]) -> Resolver:
        """Return the resolver for after these files have moved."""
        return DendronResolver(self._paths_after(moves), self._vaults)

    def labelled(self, target: str, label: str) -> str:
        """Return a link to `target` that shows these words."""
        return f"[[{label}|{target}]]"

    def needs_no_file(self, link: Link) -> bool:
        """Whether it is a tag, a stub with children, a wildcard, or into a vault that is away."""
        if link.markdown:
            return False
        vault, _ = _split(link.target)
        if vault and self._folder_of(vault) is None:
            return True
        return link.form == TAG or link_name(link.target) in self._stubs or bool(self.matches(link))

    def matches(self, link: Link) -> list[str]:
        """Return the notes that a wildcard, as in `![[journal.2026.*]]`, embeds."""
        if link.markdown or "*" not in link.target:
            return []
        pattern = link_name(link.target)
        names = [name for name in self._named if fnmatchcase(name, pattern)]
        return [path for name in names for path in self._named[name] if is_markdown(path)]

    def spellings(self, link: Link, source: str, want: str) -> Iterator[str]:
        """Yield Dendron's own ways to write a link from `source` to `want`."""
        if link.markdown:
            if link.target.startswith("/"):
                yield "/" + posixpath.relpath(f"/{want}", "/" + posixpath.dirname(source))
        elif is_markdown(want):
            own, _ = _split(link.target)
            here = (name for name in self._vaults if self._folder_of(name) is not None)
            for vault in (own, *here):
                yield f"{_SCHEME}{vault}/{stem(want)}" if vault else stem(want)

    def _choose(self, target: str, folder: str, relative_first: bool) -> str | None:
        vault, note = _split(target)
        if vault:
            home = self._folder_of(vault)
            # A vault that was renamed or published alone still has its old name in its links.
            place = note if home is None else posixpath.join("/", home, note)
            return super()._choose(place, folder, False)
        # `/assets/a.png` starts at the note's vault, and a vault has no folders of notes.
        in_vault = super()._choose(f".{target}", folder, False) if target[0] == "/" else None
        return in_vault or super()._choose(target, folder, relative_first)

    def _folder_of(self, vault: str) -> str | None:
        """Return the folder of a vault's notes, or None if they are not in this wiki."""
        folder = self._vaults.get(vault)
        return folder if folder in self._note_folders else None

    @cached_property
    def _note_folders(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._paths if is_markdown(path)}

    @cached_property
    def _stubs(self) -> set[str]:
        """The name of every level above a note. Dendron shows these, with or without a file."""
        levels = set()
        for name in map(link_name, filter(is_markdown, self._paths)):
            while name := name.rpartition(".")[0]:
                levels.add(name)
        return levels


def _split(target: str) -> tuple[str, str]:
    """Return the vault that a target names, or "", and the note."""
    if not target.startswith(_SCHEME):
        return "", target
    vault, _, note = target.removeprefix(_SCHEME).partition("/")
    return vault, note


def _listed_vaults(config: str, top: str) -> Iterator[tuple[str, str]]:
    """Yield the name and the folder of notes of each vault in a dendron.yml that lies in `top`."""
    try:
        settings: Any = read_mapping(config)
    except YamlFault:
        return
    if isinstance(settings.get("workspace"), dict):  # before version 3, `vaults` is at the top
        settings = settings["workspace"]
    listed = settings.get("vaults")
    if not isinstance(listed, list):
        return
    for vault in listed:
        if isinstance(vault, dict) and isinstance(vault.get("fsPath"), str):
            place = vault["fsPath"].replace("\\", "/").rstrip("/")
            notes = "notes" if vault.get("selfContained") == "true" else ""
            above = f"seeds/{vault['seed']}" if "seed" in vault else str(vault.get("workspace", ""))
            folder = posixpath.normpath(posixpath.join(top, above, place, notes))
            name = str(vault.get("name") or posixpath.basename(place))
            yield name, "" if folder == "." else folder
