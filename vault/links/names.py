"""Find the file that a person or an agent means by a path, a name or a wikilink."""

from vault.errors import LoreError, did_you_mean
from vault.layout import is_source, stem, text_path
from vault.snapshot import Snapshot


class NoSuchFile(LoreError):
    """No file has that name."""


def find_file(snapshot: Snapshot, name: str) -> str:
    """Return the path of the one file that fits a name. Raise if none does, or several."""
    paths = files_named(snapshot, name)
    if not paths:
        hint = f"{suggest_page(snapshot, name)}`lore search` finds pages."
        raise NoSuchFile(f"{name} is not in the wiki.", hint)
    if len(paths) > 1:
        raise LoreError(f"`{name}` fits {', '.join(paths)}.", "Give the whole path.")
    return paths[0]


def find_page(snapshot: Snapshot, name: str) -> str:
    """Return the path of the one page that fits a name, as `find_file` does."""
    path = find_file(snapshot, name)
    if not snapshot.is_page(path):
        raise LoreError(f"{path} is not a page.", "Name a Markdown page, such as pages/kiln.md.")
    return path


def files_named(snapshot: Snapshot, name: str) -> list[str]:
    """Return the files that a name may mean: the one at that path, or those a link could reach."""
    for path in (name, f"{name}.md"):
        if path in snapshot.files:
            return [path]
    namesakes = set(snapshot.resolver.namesakes(name))
    if texts := namesakes & {text_path(path) for path in namesakes if is_source(path)}:
        namesakes -= texts  # a source and its text are one thing
        if len(namesakes) == 1:
            return list(namesakes)
    if "/" not in name and len(namesakes) > 1:
        return sorted(namesakes)
    found = snapshot.resolver.find(name)
    return [found] if found else []


def suggest_page(snapshot: Snapshot, name: str) -> str:
    """Return "Did you mean `x`? " if a page's name is close to this one, or else ""."""
    return did_you_mean(stem(name), map(stem, snapshot.page_paths))


def split_link(name: str) -> tuple[str, str]:
    """Return the target and the anchor of `[[target#anchor|label]]`. The brackets are optional."""
    inside = name.strip().removeprefix("[[").removesuffix("]]")
    target, _, anchor = inside.partition("|")[0].partition("#")
    return target.strip(), anchor
