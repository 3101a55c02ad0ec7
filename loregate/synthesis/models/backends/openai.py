"""The backend for any server that speaks OpenAI's chat completions, such as Ollama or llama.cpp.

The SDK is an extra, so all that uses it is in `openai_client`, which is imported on first use.
"""

import json

from loregate.synthesis.models.protocol import (
    Backend,
    BadReply,
    Json,
    ModelSettings,
    Request,
    Unreachable,
)
from vault.environment import require
from vault.errors import LoreError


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
    response_format = {"type": "json_schema", "json_schema": schema}
    data = openai_client.complete(settings, _body(settings, request), response_format)
    try:
        choice = json.loads(data)["choices"][0]
        content = choice["message"]["content"]
    except (ValueError, LookupError, TypeError, RecursionError):
        message = f"{settings['endpoint']} did not answer with a chat completion."
        raise Unreachable(message, openai_client.HINT) from None
    if choice.get("finish_reason") == "length":
        cut_off = BadReply("The answer was too long, and was cut off.")
        cut_off.reply = str(content or "")
        raise cut_off
    return content if isinstance(content, str) else ""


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
