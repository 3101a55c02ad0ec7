"""Each page's tags: those of its front matter, and the `#tags` in its text."""

import re
from collections.abc import Iterator

from loregate.reader.markup.syntax import TAG
from vault.pages.body import body_of
from vault.pages.cached import per_page
from vault.pages.cards import shown
from vault.pages.prose import HIDDEN, find_prose
from vault.snapshot import Snapshot

_LINK_OR_HTML = re.compile(r"\[\[[^\[\]]*\]\]|\[[^\[\]]*\]\([^()]*\)|<[A-Za-z][^<>]*>")


def tags_by_page(snapshot: Snapshot) -> dict[str, list[str]]:
    """Return the tags of every page, masked and with no `#`."""

    def read(paths: list[str]) -> dict[str, list[str]]:
        snapshot.pages(paths)  # parses them in one go
        found = {}
        for path, data in snapshot.read_many(paths):
            listed = snapshot.fields(path).get("tags")
            tags = [*(listed if isinstance(listed, list) else []), *_inline(snapshot, data)]
            names = (shown(tag).strip("#/") for tag in tags)
            found[path] = list(dict.fromkeys(filter(None, names)))
        return found

    return per_page(snapshot, "tags", snapshot.page_paths, read)


def _inline(snapshot: Snapshot, data: bytes) -> Iterator[str]:
    body = body_of(data)
    if TAG.search(body):
        prose = find_prose(body, 0, snapshot.dialect).without_formulas()
        for tag in TAG.findall(_LINK_OR_HTML.sub(HIDDEN, prose)):
            if not tag.isdecimal():
                yield tag
