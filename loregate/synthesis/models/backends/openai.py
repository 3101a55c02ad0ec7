"""The backend for any server that speaks OpenAI's chat completions, such as Ollama or llama.cpp.

The SDK is an extra, so all that uses it is in `openai_client`, which is imported on first use.
"""

import json

from loregate.synthesis.models.protocol import (
    ANOTHER_MODEL,
    Backend,
    BadReply,
    Declined,
    Json,
    MaybeUnreachable,
    ModelSettings,
    Request,
    Unreachable,
    too_long,
)
from vault.environment import require
from vault.errors import LoreError
from vault.text import one_line, text_of

_SMALLEST_CONTEXT = 1000  # a lower count is a placeholder, or leaves out what the server had cached


def missing(settings: ModelSettings) -> str:
    """Return what this backend lacks, or "" if it can be used."""
    return "" if settings["endpoint"] else "lore.toml names no `endpoint` under [model]"


def send(settings: ModelSettings, request: Request) -> str:
    """Send one request, and return the text of the model's reply."""
    try:
        require("openai")
    except LoreError as error:  # so that ingest still makes a draft, and ask shows passages
        raise Unreachable(error.message, error.hint) from None
    from loregate.synthesis.models.backends import openai_client

    schema = {"name": request.task, "strict": True, "schema": _all_required(request.schema)}
    body = _body(settings, request)
    body["response_format"] = {"type": "json_schema", "json_schema": schema}
    data = openai_client.complete(settings, body)
    try:
        completion = json.loads(data)
        choice = completion["choices"][0]
        content = choice["message"].get("content")
        refusal = choice["message"].get("refusal")
        tokens_read = int((completion.get("usage") or {}).get("prompt_tokens") or 0)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        # A gateway may send its provider's error with status 200.
        message = f"{settings['endpoint']} did not answer with a chat completion"
        message += f": {openai_client.reason(settings, text_of(data))}."
        raise MaybeUnreachable(message, openai_client.HINT) from None
    if refusal:
        said = one_line(str(refusal))[:300].rstrip(".")
        raise Declined(f"The model refused: {said}.", ANOTHER_MODEL)
    if choice.get("finish_reason") == "content_filter":
        raise Declined("The server's content filter stopped the answer.", ANOTHER_MODEL)
    _require_read_whole(settings, body, tokens_read)
    if choice.get("finish_reason") == "length":
        cut_off = BadReply("The answer was too long, and was cut off.")
        cut_off.reply = str(content or "")
        raise cut_off
    return content if isinstance(content, str) else ""


def _require_read_whole(settings: ModelSettings, body: Json, tokens_read: int) -> None:
    """Raise if the count of tokens shows that the server read only part of the prompt.

    Ollama cuts a prompt that is longer than its context, and answers as if it had read it all.
    """
    prompt = " ".join(turn["content"] for turn in body["messages"])
    has_more_words = len(prompt.replace(r"\n", " ").split()) > tokens_read  # the material is JSON
    # A context is usually a power of two, and a cut prompt fills it to the last token.
    is_full = tokens_read.bit_count() == 1 and len(prompt.encode()) > 2 * tokens_read
    if tokens_read >= _SMALLEST_CONTEXT and (has_more_words or is_full):
        raise too_long(settings, f"The server cut the question, and read {tokens_read} tokens.")


def _all_required(schema: Json) -> Json:
    """Return a schema with no optional key in it, since a strict server refuses those."""
    if "items" in schema:
        return {**schema, "items": _all_required(schema["items"])}
    if "properties" not in schema:
        return schema
    properties = {key: _all_required(value) for key, value in schema["properties"].items()}
    return {**schema, "properties": properties, "required": list(properties)}


def _body(settings: ModelSettings, request: Request) -> Json:
    """Return the JSON body of a request, without its `response_format`."""
    # The schema is in the text too: a server's grammar constrains a model but tells it nothing.
    system = f"{request.instructions}\n\nThe answer's JSON Schema: {json.dumps(request.schema)}"
    turns = [{"role": "system", "content": system}, {"role": "user", "content": request.material}]
    body: Json = {"messages": turns}
    if settings["name"]:
        body["model"] = settings["name"]
    if settings["max_tokens"]:
        body["max_tokens"] = settings["max_tokens"]
    return body


BACKEND = Backend(missing, send)
