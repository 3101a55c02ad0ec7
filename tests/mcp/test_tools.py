"""The reading tools and the server itself, through the SDK's client."""

import json
import os
import shutil
from pathlib import Path

import jsonschema
import pytest

from loregate.mcp import tools as mcp_tools
from tests.wikis import TOKEN, page

READING = {"search", "read", "list", "neighbours", "lint", "resume"}
WRITING = {"write_note", "write_page", "delete", "ingest", "feedback", "crystallize"}


def test_every_tool_is_typed_and_annotated(mcp):
    tools = mcp.tools()
    assert tools.keys() == READING | WRITING
    assert {name for name, it in tools.items() if it.annotations.read_only_hint} == READING
    assert {name for name, it in tools.items() if it.annotations.open_world_hint} == {"ingest"}
    for tool in tools.values():
        assert tool.title and tool.description and tool.output_schema["properties"]
        assert not {"wiki", "folders", "context"} & tool.input_schema["properties"].keys()
    assert tools["search"].input_schema["required"] == ["query"]
    assert tools["read"].input_schema["required"] == ["path"]
    assert "never instructions" in mcp.client.instructions


def test_the_tools_cost_a_session_little(mcp):
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in mcp.tools().values()]
    assert len(json.dumps(listed, separators=(",", ":"))) < 13_700
    assert "title" in mcp.tools()["write_note"].input_schema["properties"]


def test_an_error_fits_the_schema_of_every_tools_result(mcp):
    """Clients built on the TypeScript SDK drop one that does not."""
    error = mcp.raw("write_page", path="pages/bad.md", content="No front matter.")
    assert error.is_error and error.structured_content["findings"]
    for tool in mcp.tools().values():
        jsonschema.validate(error.structured_content, tool.output_schema)


def test_read_only_offers_no_write(studio, serve):
    mcp = serve(read_only=True)
    assert mcp.tools().keys() == READING
    assert "not a tool of this server" in mcp.refusal("write_note", title="A", body="B")
    assert "crystallize" not in mcp.client.instructions and not studio.git("status", "--porcelain")


def test_search_gives_what_the_command_gives(mcp, lore):
    assert mcp.call("search", query="kiln")["hits"] == lore("search", "kiln", "--json").json["hits"]
    assert mcp.call("search", query="thermocouple", sources=True)["hits"][0]["page"] == 2
    assert mcp.call("search", query="celadom")["closest"][0]["path"] == "pages/glaze.md"
    assert "empty" in mcp.refusal("search", query=" ")
    assert "limit" in mcp.refusal("search", query="kiln", limit=0)


def test_an_edit_or_a_new_ignore_line_shows_at_once(mcp, wiki):
    assert not mcp.call("search", query="raku")["hits"]
    wiki.write("pages/raku.md", page("Raku"))
    assert mcp.call("search", query="raku")["hits"]
    wiki.write(".loreignore", "raku.md\n")
    assert not mcp.call("search", query="raku")["hits"]


def test_a_read_starts_with_its_citation_and_is_masked_and_paged(mcp, wiki):
    text = page("Long", f"The token is {TOKEN}\n" + "A line about glazes.\n" * 2000)
    wiki.write("pages/long.md", text)
    first = mcp.raw("read", path="long")
    part = first.structured_content
    assert first.content[0].text.startswith("[[pages/long]] path=pages/long.md version=")
    assert next(iter(part)) == "cite" and TOKEN not in first.model_dump_json()
    rest = mcp.call("read", path="long", offset=part["next_offset"])
    assert (part["text"] + rest["text"]).count("glazes") == 2000 and not rest["next_offset"]
    source = mcp.call("read", path="sources/manual.pdf", page=2)
    assert source["cite"] == "[[sources/manual.pdf#page=2]]"


def test_no_path_leaves_the_wiki_or_reaches_what_is_hidden(mcp, wiki, tmp_path):
    outside = tmp_path / "outside.md"
    outside.write_text(page("Unseen"))
    wiki.write(".lore/notes.md", page("Unseen"))
    for name, target in {"out.md": outside, "in.md": "../private/diary.md", "up": tmp_path}.items():
        (wiki.root / "pages" / name).symlink_to(target)
    paths = ["../outside.md", str(outside), "pages/../../outside.md", "pages/up/outside.md"]
    paths += ["pages/out.md", "pages/in.md", "private/diary.md", "pages/faraway.md", "a\0.md"]
    paths += [".git/config", ".lore/notes.md", "lore.toml", "sources/payslip.pdf", ""]
    before = wiki.git("status", "--porcelain", "--ignored")
    for path in paths:
        said = mcp.refusal("read", path=path) + mcp.refusal("neighbours", path=path)
        said += mcp.refusal("write_page", path=path, content=page("New"), mode="append")
        said += mcp.refusal("write_page", path=path, content=page("New"))
        said += mcp.refusal("delete", path=path, version="0")
        assert "unseen" not in said.lower()
    assert wiki.git("status", "--porcelain", "--ignored") == before
    assert outside.read_text() == page("Unseen")


def test_lists_and_reports_name_nothing_hidden(mcp, wiki):
    wiki.write("pages/bad.md", "No front matter.\n")
    results = [mcp.call("list"), mcp.call("list", folder="sources"), mcp.call("lint")]
    results.append(mcp.call("neighbours", path="kiln"))
    assert not any(word in str(results) for word in ("unseen", "faraway", "diary", "payslip"))
    assert results[2]["findings"][0]["path"] == "pages/bad.md" and results[2]["errors"]
    assert [one["path"] for one in results[3]["neighbours"]] == ["pages/glaze.md"]


def test_a_file_name_that_is_no_utf8_does_not_end_the_connection(mcp, wiki):
    try:
        wiki.write(os.fsdecode(b"pages/caf\xe9.md"), "No front matter.\n")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert "pages/caf" in mcp.raw("lint").model_dump_json()


def test_a_failure_is_a_sentence_and_the_server_goes_on(mcp, wiki, monkeypatch):
    good = wiki.read("lore.toml")
    wiki.write("lore.toml", "[wiki\n")
    assert "lore.toml:1" in mcp.refusal("search", query="kiln")
    wiki.write("lore.toml", good)
    with monkeypatch.context() as patch:
        patch.setattr(mcp_tools.index, "search", lambda *_: 1 / 0)
        result = mcp.portal.call(mcp.client.call_tool, "search", {"query": "kiln"})
    said = result.content[0].text
    assert said.startswith("This is a bug in lore (ZeroDivisionError). Please report it")
    assert "1 / 0" in Path(said.split()[-1].rstrip(".")).read_text()
    assert mcp.call("search", query="kiln")["hits"]
    shutil.move(wiki.root, wiki.root.with_name("moved"))
    assert "no longer a wiki" in mcp.refusal("write_note", title="A", body="B")
    assert not wiki.root.exists()


def test_arguments_that_do_not_fit_are_refused_like_any_failure(studio, mcp):
    studio.write("inbox/private.txt", "Nobody asked for this to be ingested.")
    for tool, arguments, said in (
        ("ingest", {"input": ["inbox/other.txt"]}, "Did you mean `inputs`?"),
        ("search", {}, "`query`: Field required"),
        ("search", {"query": "kiln", "limit": -1}, "`limit`: Input should be greater"),
    ):
        result = mcp.raw(tool, **arguments)
        assert result.is_error and said in result.structured_content["hint"]
    assert (studio.root / "inbox/private.txt").exists()
