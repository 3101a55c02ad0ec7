"""The limits on what an MCP client sends and gets."""

from loregate.mcp.server import build_server  # noqa: F401 (loaded once, before the forks)
from loregate.search.reading import PART_BYTES
from tests.limits.table import Tried, limit, prose
from tests.wikis import page


def called(mcp, tool, **arguments):
    result = mcp.raw(tool, **arguments)
    return Tried(not result.is_error, result.content[0].text)


@limit("One `read`", PART_BYTES, "bytes", "next_offset")
def read(size, wiki, mcp):
    wiki.write("pages/kiln.md", page(body=prose(size - len(page(body="")))))
    said = called(mcp, "read", path="kiln").said
    return Tried("whole=true" in said, said)


@limit("`limit` of `search`", 50, "hits", "less than or equal to 50")
def hits(size, mcp):
    return called(mcp, "search", query="kiln", limit=size)


@limit("`limit` of `list`, `neighbours` and `lint`", 200, "entries", "less than or equal to 200")
def entries(size, mcp):
    tries = [called(mcp, tool, limit=size) for tool in ("list", "lint")]
    tries.append(called(mcp, "neighbours", path="kiln", limit=size))
    assert len({each.worked for each in tries}) == 1
    return tries[0]


@limit("`depth` of `neighbours`", 3, "links", "less than or equal to 3")
def depth(size, mcp):
    return called(mcp, "neighbours", path="kiln", depth=size)


@limit("`title` of `write_note`", 300, "characters", "at most 300 characters")
def title(size, mcp):
    return called(mcp, "write_note", title="k" * size, body="Thrown.")


@limit("`tags` of `write_note`", 50, "tags", "at most 50 items")
def tags(size, mcp):
    return called(mcp, "write_note", title="Pot", body="Hi.", tags=[f"t{n}" for n in range(size)])


@limit("`inputs` of `ingest`", 100, "inputs", "at most 100 items")
def inputs(size, wiki, mcp, extraction_in_process):
    wiki.write("inbox/notes.txt", "The kiln cools overnight.")
    return called(mcp, "ingest", inputs=["inbox/notes.txt"] * size)
