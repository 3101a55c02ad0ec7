"""The tools that change nothing. A docstring here is what the model is told."""

from typing import Annotated, NamedTuple

from pydantic import Field

from loregate.search import browse, reading
from loregate.search import search as index
from loregate.search.hits import Hit, Listed
from vault.wiki import Wiki

Name = Annotated[
    str, Field(description="A path such as pages/kiln.md, a page's name or a [[link]]")
]
Offset = Annotated[int, Field(ge=0, description="The `next_offset` of the last result")]
Limit = Annotated[int, Field(ge=1, le=200)]


class Found(NamedTuple):
    hits: list[Hit]
    closest: list[Listed]


def search(
    wiki: Wiki,
    query: Annotated[str, Field(description="Plain words in any language; no operators")],
    limit: Annotated[int, Field(ge=1, le=50)] = 10,
    type: Annotated[str, Field(description="Only pages of this type")] = "",
    tag: str = "",
    project: Annotated[str, Field(description="Only the pages of the project with this slug")] = "",
    sources: Annotated[bool, Field(description="Search source documents, with no filter")] = False,
    expand: Annotated[bool, Field(description="Add pages linked to the best hits")] = False,
) -> Found:
    """Find pages, best first, each with its best passage.

    `marks` show that a page is out of date. After a miss, `closest` names pages with similar words.
    """
    hits = index.search(wiki, query, limit, type, tag, project, sources, expand).hits
    return Found(hits, [] if hits or sources else index.closest(wiki, query))


def read(
    wiki: Wiki,
    path: Name,
    offset: Offset = 0,
    page: Annotated[int | None, Field(ge=1, description="Start at this page of a source")] = None,
) -> reading.Reading:
    """Read a page, or the text of a source, with secrets masked.

    The result starts with `cite`, the link to cite it by. A long text comes in parts.
    """
    return reading.read(wiki, path, offset, page)


def list_(
    wiki: Wiki,
    folder: Annotated[str, Field(description="Such as `projects`; `sources` lists sources")] = "",
    type: Annotated[str, Field(description="Only pages of this type")] = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> browse.Entries:
    """List pages, newest first."""
    return browse.list_entries(wiki, folder, type, offset, limit)


def neighbours(
    wiki: Wiki,
    path: Name,
    depth: Annotated[int, Field(ge=1, le=3, description="How many links away")] = 1,
    limit: Limit = 100,
) -> browse.Neighbours:
    """List what a page or a source links to, and what links to it, nearest first."""
    return browse.neighbours(wiki, path, depth, limit)


def lint(
    wiki: Wiki,
    path: Annotated[str, Field(description="A file or folder; empty for the whole wiki")] = "",
    offset: Offset = 0,
    limit: Limit = 50,
) -> browse.Findings:
    """Check the wiki for invalid pages, broken links, unverified quotes and more, errors first."""
    return browse.visible_findings(wiki, path, offset, limit)
