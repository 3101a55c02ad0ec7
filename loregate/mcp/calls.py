"""One call of a tool: its arguments, a fresh view of the wiki, its result or its failure."""

import inspect
import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent
from pydantic import BaseModel, ValidationError, create_model

from loregate.gate.check import Refused
from loregate.search.access import Access, Screen
from loregate.search.reading import Reading
from vault.bugs import logged_bug
from vault.cache import code_has_changed
from vault.display import json_data
from vault.errors import LoreError, did_you_mean
from vault.secrets import mask
from vault.wiki import Wiki, is_wiki


@cache
def model_of(kind: type) -> type[BaseModel]:
    """Pydantic would describe a named tuple as an array, whose items have no names."""
    fields: dict[str, Any] = {name: _typed(hint) for name, hint in get_type_hints(kind).items()}
    return create_model(kind.__name__, **fields)


def success(value: Any) -> CallToolResult:
    data = _encodable(json_data(value))
    text = _as_read(Reading(**data)) if isinstance(value, Reading) else _as_json(data)
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=data)


def failure(text: str, data: dict[str, Any]) -> CallToolResult:
    content = TextContent(type="text", text=_encodable(text))
    return CallToolResult(
        content=[content], structured_content=_encodable(json_data(data)), is_error=True
    )


def _typed(hint: Any) -> Any:
    if get_origin(hint) is list:
        return get_origin(hint)[_typed(get_args(hint)[0])]
    return model_of(hint) if hasattr(hint, "_fields") else hint


def _as_json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _encodable(data: Any) -> Any:
    """A file's name may be no UTF-8, and one such string would end the connection."""
    return json.loads(_as_json(data).encode(errors="replace"))


def _as_read(reading: Reading) -> str:
    about = f"{reading.cite} path={reading.path} version={reading.version}"
    more = f" next_offset={reading.next_offset}" if reading.next_offset else ""
    return f"{about} whole={_as_json(reading.whole)}{more}\n\n{reading.text}"


Tool = Callable[..., Any]

_MOST_FINDINGS = 50


def handler(tool: Tool, root: Path, folders: Sequence[Path], *, writes: bool) -> Tool:
    """The tool as the SDK wants it. Its `wiki` and `folders` are ours to give, not the caller's."""
    signature = inspect.signature(tool)
    ours = {"folders": folders} if "folders" in signature.parameters else {}

    def call(**arguments: Any) -> CallToolResult:
        try:
            return _outcome(tool, Wiki(root), writes, arguments | ours)
        except LoreError as error:
            return failed(error)
        except OSError as error:
            return failed(LoreError(f"A file could not be used: {error.strerror or error}."))
        except Exception as error:
            return failed(logged_bug(error))

    theirs = [one for one in signature.parameters.values() if one.name not in ("wiki", *ours)]
    typed = Annotated[CallToolResult, model_of(signature.return_annotation)]
    call.__name__ = tool.__name__.rstrip("_")
    call.__annotations__ = {one.name: one.annotation for one in theirs}
    vars(call)["__signature__"] = inspect.Signature(theirs, return_annotation=typed)
    return call


def _outcome(tool: Tool, wiki: Wiki, writes: bool, arguments: dict[str, Any]) -> CallToolResult:
    if not is_wiki(wiki.root):
        raise LoreError(
            f"{wiki.root} is no longer a wiki.", "If it moved, run `lore install` there."
        )
    if not writes:
        return success(tool(wiki, **arguments))
    if code_has_changed():
        message = "The wiki's checks were upgraded after this server started; nothing was done."
        raise LoreError(message, "Ask the user to restart the server, or its client.")
    # A write is judged on the whole wiki, so what it says may name files that are not shown.
    try:
        result = tool(wiki, **arguments)
    except Refused as refusal:
        findings = Screen(Access(wiki)).findings(refusal.findings, refusal=True)
        findings.sort(key=lambda one: one.severity != "error")
        raise Refused(findings[:_MOST_FINDINGS]) from None
    except LoreError as error:
        raise LoreError(*Screen(Access(wiki)).scrubbed([error.message, error.hint])) from None
    screen = Screen(Access(wiki))
    if hasattr(result, "findings"):
        result = result._replace(findings=screen.findings(result.findings)[:_MOST_FINDINGS])
    return success(screen.scrubbed(result))


def failed(error: LoreError) -> CallToolResult:
    message, hint = mask(error.message), mask(error.hint)
    findings = error.findings if isinstance(error, Refused) else []
    data = {"message": message, "hint": hint, "findings": findings}
    return failure(f"{message} {hint}".strip(), data)


_LONGEST_NAME = 100
_MOST_PROBLEMS = 5


class StrictServer(MCPServer):
    """The SDK drops an unknown argument, so `ingest(url=...)` would take the whole inbox."""

    _takes: dict[str, list[str]] | None = None

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        if self._takes is None:
            tools = await self.list_tools()
            self._takes = {it.name: list(it.input_schema["properties"]) for it in tools}
        if (known := self._takes.get(name)) is None:
            return _unknown(name, "a tool of this server", list(self._takes))
        if strange := [key for key in arguments if key not in known]:
            return _unknown(strange[0], f"an argument of `{name}`", known)
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            cause = error.__cause__
            if isinstance(error, UnexpectedToolError) or not isinstance(cause, ValidationError):
                raise
            return _unfit(name, cause)


def _unknown(given: str, what: str, known: list[str]) -> CallToolResult:
    name = mask(given)[:_LONGEST_NAME]
    hint = f"{did_you_mean(name, known)}Use one of: {', '.join(known)}."
    return failed(LoreError(f"`{name}` is not {what}; nothing was done.", hint))


def _unfit(tool: str, error: ValidationError) -> CallToolResult:
    """The values are left out: they may be long, or hold a secret."""
    problems = (f"`{it['loc'][0]}`: {it['msg']}." for it in error.errors()[:_MOST_PROBLEMS])
    message = f"The arguments do not fit `{tool}`; nothing was done."
    return failed(LoreError(message, " ".join(problems)))
