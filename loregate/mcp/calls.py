"""One call of a tool: its arguments, a fresh view of the wiki, its result or its failure."""

import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass, make_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin, get_type_hints

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent
from mcp.types import Tool as ListedTool
from pydantic import ValidationError

from loregate.gate.check import Refused
from loregate.search.access import Access, Redactor
from loregate.search.reading import Reading
from vault.cache import code_has_changed
from vault.display import json_data
from vault.errors import LoreError, did_you_mean
from vault.failures import explain
from vault.secrets import mask
from vault.wiki import Wiki, is_wiki

_MOST_FINDINGS = 50
_MOST_PROBLEMS = 5
_LONGEST_NAME = 100


class Tool(NamedTuple):
    """A tool: its function, and what a client is told of its effects."""

    run: Callable[..., Any]
    title: str
    writes: bool = False
    destroys: bool = False
    fetches: bool = False


class StrictServer(MCPServer):
    """A server that refuses an unknown argument, and says in plain words why a call does not fit.

    The SDK drops an unknown argument, so `ingest(url=...)` would take the whole inbox.
    """

    _arguments_by_tool: dict[str, list[str]] | None = None

    async def list_tools(self) -> list[ListedTool]:
        """Return the tools, with schemas as short as they can be, since every session pays.

        No field of a result is listed as required: an error has other fields, and clients built
        on the TypeScript SDK show the model nothing of an error that fails the schema.
        """
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = _trimmed(tool.input_schema)
            tool.output_schema = _trimmed(tool.output_schema, "required", "description")
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        if self._arguments_by_tool is None:
            self._arguments_by_tool = {
                tool.name: list(tool.input_schema["properties"]) for tool in await self.list_tools()
            }
        known = self._arguments_by_tool.get(name)
        if known is None:
            return _unknown_name(name, "a tool of this server", list(self._arguments_by_tool))
        for key in arguments:
            if key not in known:
                return _unknown_name(key, f"an argument of `{name}`", known)
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            cause = error.__cause__
            if isinstance(error, UnexpectedToolError) or not isinstance(cause, ValidationError):
                raise
            return _invalid_arguments(name, cause)


def _trimmed(schema: Any, *keywords: str) -> Any:
    """Return a JSON Schema without its titles, its empty defaults and the given keywords."""
    if not isinstance(schema, dict):
        return schema
    trimmed = {}
    for keyword, value in schema.items():
        if keyword in ("properties", "$defs"):  # their keys are names, which may be "title" too
            trimmed[keyword] = {name: _trimmed(part, *keywords) for name, part in value.items()}
        elif keyword not in ("title", *keywords) and not (keyword == "default" and not value):
            trimmed[keyword] = value
    return trimmed


def handler(tool: Tool, root: Path, folders: Sequence[Path]) -> Callable[..., CallToolResult]:
    """Return the function that the SDK calls for a tool.

    The SDK reads the tool's schemas from its signature. That leaves out `wiki` and `folders`, which
    are ours to give, not the caller's.
    """
    parameters = inspect.signature(tool.run).parameters
    ours = {"folders": folders} if "folders" in parameters else {}
    theirs = [parameter for name, parameter in parameters.items() if name not in ("wiki", *ours)]
    result_type = get_type_hints(tool.run)["return"]

    def call(**arguments: Any) -> CallToolResult:
        try:
            return _success(result_type, _run(tool, Wiki(root), arguments | ours))
        except Exception as error:
            return _failure(explain(error, "try again", name_file=False))

    returns = Annotated[CallToolResult, _published(result_type)]
    call.__name__ = tool.run.__name__.rstrip("_")
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in theirs}
    vars(call)["__signature__"] = inspect.Signature(theirs, return_annotation=returns)
    return call


@cache
def _published(hint: Any) -> Any:
    """Return a result's type as it is sent, for the SDK to describe and to check.

    A named tuple is sent as an object, but the SDK would describe it as an array.
    """
    if hasattr(hint, "_fields") or is_dataclass(hint):
        fields = [(name, _published(each)) for name, each in get_type_hints(hint).items()]
        return make_dataclass(hint.__name__, fields)
    if not get_args(hint):
        return hint
    container = Union if isinstance(hint, UnionType) else get_origin(hint)
    return container[tuple(map(_published, get_args(hint)))]


def _run(tool: Tool, wiki: Wiki, arguments: dict[str, Any]) -> Any:
    """Run a tool, and return its result as JSON data."""
    if not is_wiki(wiki.root):
        hint = "If it moved, run `lore install` there."
        raise LoreError(f"{wiki.root} is no longer a wiki.", hint)
    if not tool.writes:
        return json_data(tool.run(wiki, **arguments))
    if code_has_changed():
        message = "The wiki's checks were upgraded after this server started; nothing was done."
        raise LoreError(message, "Ask the user to restart the server, or its client.")
    return _run_write(tool, wiki, arguments)


def _run_write(tool: Tool, wiki: Wiki, arguments: dict[str, Any]) -> Any:
    """Run a tool that writes, and keep hidden files out of its result or its error.

    A write is judged on the whole wiki, so what it says may name files that are not shown.
    """
    try:
        result = tool.run(wiki, **arguments)
    except Refused as refusal:
        findings = Redactor(Access(wiki)).findings(refusal.findings, refusal=True)
        findings.sort(key=lambda finding: finding.severity != "error")
        raise Refused(findings[:_MOST_FINDINGS]) from None
    except LoreError as error:
        raise LoreError(*Redactor(Access(wiki)).scrubbed([error.message, error.hint])) from None
    hider = Redactor(Access(wiki))
    data = json_data(result)
    if "findings" in data:
        data["findings"] = json_data(hider.findings(result.findings)[:_MOST_FINDINGS])
    return _without_hidden(data, hider)


def _without_hidden(data: Any, hider: Redactor) -> Any:
    """Return JSON data with secrets masked and no hidden file named, at any depth."""
    if isinstance(data, dict):
        return {key: _without_hidden(value, hider) for key, value in data.items()}
    if isinstance(data, list) and any(isinstance(item, dict) for item in data):
        return [_without_hidden(item, hider) for item in data]
    return hider.scrubbed(data)


def _success(result_type: type, data: Any) -> CallToolResult:
    """Return a result both as data and as text. The text of a read is the page, not its JSON."""
    data = _encodable(data)
    text = _reading_text(Reading(**data)) if result_type is Reading else _json_text(data)
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=data)


def _failure(error: LoreError) -> CallToolResult:
    """Return an error both as data and as text, with secrets masked."""
    message = mask(error.message)
    hint = mask(error.hint)
    findings = error.findings if isinstance(error, Refused) else []
    data = _encodable({"message": message, "hint": hint, "findings": json_data(findings)})
    content = TextContent(type="text", text=_encodable(f"{message} {hint}".strip()))
    return CallToolResult(content=[content], structured_content=data, is_error=True)


def _unknown_name(given: str, what: str, known: list[str]) -> CallToolResult:
    name = mask(given)[:_LONGEST_NAME]
    hint = f"{did_you_mean(name, known)}Use one of: {', '.join(known)}."
    return _failure(LoreError(f"`{name}` is not {what}; nothing was done.", hint))


def _invalid_arguments(tool: str, error: ValidationError) -> CallToolResult:
    """Return which arguments do not fit. Their values may be long or secret, so are left out."""
    problems = [f"`{each['loc'][0]}`: {each['msg']}." for each in error.errors()[:_MOST_PROBLEMS]]
    message = f"The arguments do not fit `{tool}`; nothing was done."
    return _failure(LoreError(message, " ".join(problems)))


def _reading_text(reading: Reading) -> str:
    about = f"{reading.cite} path={reading.path} version={reading.version}"
    more = f" next_offset={reading.next_offset}" if reading.next_offset else ""
    return f"{about} whole={_json_text(reading.whole)}{more}\n\n{reading.text}"


def _json_text(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _encodable(data: Any) -> Any:
    """Replace what UTF-8 cannot carry, as in some file names: it would end the connection."""
    return json.loads(_json_text(data).encode(errors="replace"))
