"""Every machine must be able to hold every file. macOS and Windows fold the case of names."""

from collections.abc import Iterable, Iterator
from shlex import quote

from loregate.gate.check import Check, Finding, Rule, Scope
from vault.text import fold


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each path that clashes with another."""
    if not scope.paths:
        return
    for path, twin in _clashes(scope):
        difference = "Unicode form" if twin.lower() != path[: len(twin)].lower() else "letter case"
        message = f"Its path clashes with {twin}: macOS does not tell them apart by {difference}."
        hint = f"On Linux, where both exist, rename one: lore mv {quote(path)} NEW-NAME"
        yield Finding(path, 1, "name-clash", message, hint)


def _clashes(scope: Scope) -> Iterator[tuple[str, str]]:
    """Yield each path to check with another that folds to the same, or to one of its folders.

    Two folders may share a name: they become one, and no file is lost.
    """
    files = scope.now.files
    spellings: dict[str, list[str]] = {fold(n): [] for n in (*scope.paths, *_folders(scope.paths))}
    names = [*files, *_folders(files)]
    # Folded as one text, which is far quicker than name by name.
    for name, folded in zip(names, fold("\0".join(names)).split("\0"), strict=True):
        if folded in spellings:
            spellings[folded].append(name)
    if all(len(found) < 2 for found in spellings.values()):
        return
    for path in scope.paths:
        above = (name for folder in _folders([path]) for name in spellings[fold(folder)])
        if twins := {*spellings[fold(path)], *filter(files.__contains__, above)} - {path}:
            yield path, min(twins)


def _folders(paths: Iterable[str]) -> set[str]:
    """Return every folder above these paths."""
    found = set()
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder:
            found.add(folder)
            folder = folder.rpartition("/")[0]
    return found


CHECK = Check(
    "integrity",
    {"name-clash": Rule("error", "Two paths differ only in letter case or Unicode form.")},
    run,
)
