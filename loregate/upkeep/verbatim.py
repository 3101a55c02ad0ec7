"""What `lore repair` never edits: queries, templates and formulas.

Another program reads these, so what looks like a broken link there may be right. When in doubt a
passage counts as one: the cost is only a link that is left for a person.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from vault import layout
from vault.files import read_json
from vault.pages.page import DENDRON
from vault.pages.prose import Span, hide
from vault.patterns import Patterns, literal
from vault.snapshot import Snapshot
from vault.text import text_of

_TEMPLATE_FOLDER = re.compile(r"[\W\d_]*templates?", re.I)
_TEMPLATE_SETTINGS = {
    ".obsidian/templates.json": "folder",
    ".obsidian/plugins/templater-obsidian/data.json": "templates_folder",
    ".obsidian/daily-notes.json": "template",
}
# What opens a passage, and the text that closes it. `\1` is the opener's group.
_DELIMITED = {
    r"<%": "%>",  # Templater
    r"\{%": "%}",  # Liquid
    r"\{\{": "}}",  # Obsidian's and Dendron's templates, and Logseq's macros
    r"\{%-? *(raw|capture|comment|for|if|unless|case|highlight)\b": r"end\1",
    r"\{\{#(each|if|unless|with)\b": r"{{/\1",
    r"(?i)#\+begin_(query|src|export)": r"#+end_\1",
    # The parser skips fences, but sees none within HTML.
    r"(```|~~~)[ \t]*(?:dataview|query|tasks|base|math|latex)": r"\1",
    r"\$\$": "$$",
    r"\\\(": r"\\)",
    r"\\\[": r"\\]",
    r"\\begin\{": r"\\end{",
}
_WHOLE = (
    r"\$(?![\d$])[^$\n]*\$",  # a formula too loosely spaced for Obsidian, and no price
    r"\[[^\[\]\n]*\[\[[^\[\]\n]*\]\][^\[\]\n]*\]\(",  # a Markdown link's label that has brackets
    # A Logseq block with `template::`, and the blocks under it.
    r"(?m)^([ \t]*)- (?:.*\n\1  ){0,20}?template:: .*(?:\n\1[ \t].*)*",
)


def without_verbatim(content: str) -> str:
    """Return a text with the passages that must stay as they are overwritten by `HIDDEN`."""
    return hide(content, sorted(_passages(content)))


class Templates:
    """`path in templates` says whether a whole file is a template."""

    def __init__(self, snapshot: Snapshot) -> None:
        patterns = list(named_templates(snapshot))
        if snapshot.dialect == DENDRON:
            patterns += ["template.*.md", "templates.*.md", "dendron.templates.*.md"]
        self._named = Patterns(patterns)

    def __contains__(self, path: str) -> bool:
        return path in self._named or any(map(is_named_for_templates, layout.parents(path)))


def keeps_verbatim(
    snapshot: Snapshot, files: Mapping[str, bytes | None], templates: Templates
) -> bool:
    """Return whether writing these files keeps every such passage, if only in another of them."""
    before = _texts_of_passages(map(snapshot.text, files))
    after = _texts_of_passages(map(text_of, files.values()))
    return before <= after and not any(path in templates for path in files)


def is_named_for_templates(folder: str) -> bool:
    """Return whether a folder has a name such as `Templates` or `99 templates`."""
    return bool(_TEMPLATE_FOLDER.fullmatch(folder.rpartition("/")[2]))


def named_templates(snapshot: Snapshot) -> Iterator[str]:
    """Yield a pattern for each template or folder of them that Obsidian's settings name."""
    for file, key in _TEMPLATE_SETTINGS.items():
        settings = read_json(snapshot.wiki.root / file)
        named = settings.get(key) if isinstance(settings, dict) else None
        if isinstance(named, str) and (place := named.strip("/ ")):
            if any(path.startswith(f"{place}/") for path in snapshot.files):
                yield f"{literal(place)}/"
            elif (page := f"{place.removesuffix('.md')}.md") in snapshot.files:
                yield literal(page)


def _texts_of_passages(contents: Iterable[str]) -> set[str]:
    return {content[start:end] for content in contents for start, end in _passages(content)}


def _passages(content: str) -> Iterator[Span]:
    """Yield the passages of each kind. Kinds are sought apart, so one cannot hide another."""
    for pattern in _WHOLE:
        yield from (found.span() for found in re.finditer(pattern, content))
    for pattern, closing in _DELIMITED.items():
        opener = re.compile(pattern)
        unclosed = set()  # so that the rest of the text is searched only once for each
        position = 0
        while found := opener.search(content, position):
            position = found.end()
            closer = re.escape(found.expand(closing).lower())
            if closer in unclosed:
                continue
            if closed := re.compile(closer, re.I).search(content, position):
                position = closed.end()
                yield found.start(), position
            else:
                unclosed.add(closer)
