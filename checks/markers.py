"""No conflict markers in the wiki's own files, which are not pages."""

from collections.abc import Iterator

from loregate.gate.check import Check, Finding, Rule, Scope
from vault import layout
from vault.text import text_of


def run(scope: Scope) -> Iterator[Finding]:
    """Yield the conflict markers in the wiki's own files."""
    own = [path for path in scope.paths if _is_own(path) and not scope.now.is_page(path)]
    for path, data in scope.now.read_many(own):
        content = text_of(data)
        if "<<<<<<<" in content or ">>>>>>>" in content:
            yield from _markers(path, content)


def _is_own(path: str) -> bool:
    """Return whether the file is in the root, or in a folder that an upgrade merges."""
    return "/" not in path or path.startswith((".lore/", ".github/", "projects/_template/"))


def _markers(path: str, content: str) -> Iterator[Finding]:
    """Yield a file's conflict markers. In Markdown, those in code do not count."""
    from vault.pages.parser import merge_markers
    from vault.pages.prose import find_prose

    text = find_prose(content).text if layout.is_markdown(path) else content
    yield from (Finding.of(path, problem) for problem in merge_markers(text))


CHECK = Check(
    "schema",
    {"merge-marker": Rule("error", "A merge left conflict markers in the file.")},
    run,
    per_file=True,
)
