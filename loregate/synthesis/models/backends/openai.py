"""Any server that speaks OpenAI's chat completions, such as Ollama or llama.cpp."""

import http.client
import json
import os
import time
import urllib.error
import urllib.request
from typing import Any
from urllib.parse import urlsplit

from loregate.synthesis.models.protocol import (
    MAX_REPLY_BYTES,
    Backend,
    BadReply,
    Json,
    ModelSettings,
    Request,
    Unreachable,
    too_slow,
)
from vault.text import one_line

_HINT = "Check that the server runs, and `endpoint`, `name` and `api_key_env` under [model]."
_PATH = "/chat/completions"
_BUSY = (429, 502, 503, 529)
_PAUSES = (1.0, 4.0)


def missing(settings: ModelSettings) -> str:
    return "" if settings["endpoint"] else "lore.toml names no `endpoint` under [model]"


def send(settings: ModelSettings, request: Request) -> str:
    # The schema is in the text too: a server's grammar constrains a model but tells it nothing.
    system = f"{request.instructions}\n\nThe answer's JSON Schema: {json.dumps(request.schema)}"
    turns = [{"role": "system", "content": system}, {"role": "user", "content": request.material}]
    body = {"messages": turns, **({"model": settings["name"]} if settings["name"] else {})}
    body |= {"max_tokens": settings["max_tokens"]} if settings["max_tokens"] else {}
    shape = {"name": request.task, "strict": True, "schema": request.schema}
    strict = {**body, "response_format": {"type": "json_schema", "json_schema": shape}}
    deadline = time.monotonic() + settings["timeout"]
    status, data = _post_patiently(settings, strict, deadline)
    if status in (400, 422):  # not every server knows `response_format`
        status, data = _post_patiently(settings, body, deadline)
    if status != 200:
        said = one_line(data[:2000].decode(errors="replace"))
        said = said.replace(key, "REDACTED(key)") if (key := _key(settings)) else said
        reason = said[:300].rstrip(".") or "no reason"
        raise Unreachable(f"{settings['endpoint']} answered {status}: {reason}.", _HINT)
    return _content(data, settings["endpoint"])


def _content(data: bytes, endpoint: str) -> str:
    try:
        choice = json.loads(data)["choices"][0]
        content, ending = choice["message"]["content"], choice.get("finish_reason")
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Unreachable(f"{endpoint} did not answer with a chat completion.", _HINT) from None
    if ending == "length":
        error = BadReply("The answer was too long, and was cut off.")
        error.reply = str(content or "")
        raise error
    return content if isinstance(content, str) else ""


def _post_patiently(settings: ModelSettings, body: Json, deadline: float) -> tuple[int, bytes]:
    reply = _post(settings, body, deadline)
    for pause in _PAUSES:
        if reply[0] in _BUSY and time.monotonic() + pause < deadline:
            time.sleep(pause)
            reply = _post(settings, body, deadline)
    return reply


def _post(settings: ModelSettings, body: Json, deadline: float) -> tuple[int, bytes]:
    url = settings["endpoint"].rstrip("/").removesuffix(_PATH) + _PATH
    headers = {"Content-Type": "application/json", "User-Agent": "loregate"}
    if key := _key(settings):
        headers["Authorization"] = f"Bearer {key}"
    try:
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        with _opener(url).open(request, timeout=max(deadline - time.monotonic(), 0.01)) as reply:
            return reply.status, _read(reply, deadline)
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        if isinstance(cause, TimeoutError):
            raise too_slow(settings["timeout"]) from None
        raise Unreachable(f"{settings['endpoint']} cannot be reached: {cause}.", _HINT) from None


def _key(settings: ModelSettings) -> str:
    name = settings["api_key_env"]
    key = os.environ.get(name, "").strip()
    if name and not (key and key.isascii() and key.isprintable()):
        hint = "Export it, or remove `api_key_env` from lore.toml."
        raise Unreachable(f"${name} does not hold a key for the model's endpoint.", hint)
    return key


def _opener(url: str) -> urllib.request.OpenerDirector:
    """It follows no redirect, which would take the key and the text to another host."""
    opener = urllib.request.OpenerDirector()
    is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    opener.add_handler(urllib.request.ProxyHandler({} if is_local else None))
    secure = url.startswith("https:")
    opener.add_handler(urllib.request.HTTPSHandler() if secure else urllib.request.HTTPHandler())
    return opener


def _read(reply: Any, deadline: float) -> bytes:
    data = bytearray()
    while piece := reply.read1(65536):
        data += piece
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(data) > MAX_REPLY_BYTES:
            raise BadReply(f"The answer is larger than {MAX_REPLY_BYTES >> 20} MiB.")
    return bytes(data)


BACKEND = Backend(missing, send)
