"""Call an endpoint through the `openai` SDK, which decides what is tried again, and when.

The SDK's defaults suit OpenAI's own service. Here only lore.toml decides what is sent and where:
no redirect is followed, no `OPENAI_*` variable is read, and a reply's size and time are limited.
"""

import contextlib
import os
import re
import ssl
import threading
import time
import urllib.request
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2

from loregate.synthesis.models.protocol import (
    MAX_REPLY_BYTES,
    BadReply,
    Declined,
    Json,
    MaybeUnreachable,
    ModelError,
    ModelSettings,
    Unreachable,
    too_long,
    too_slow,
)
from vault.text import one_line

HINT = "Check that the server runs, and `endpoint`, `name` and `api_key_env` under [model]."
_PATH = "/chat/completions"
_RETRIES = 2
_OF_ONE_REQUEST = (400, 413, 422, 500)  # after these statuses, another document may still succeed
_OF_A_GATEWAY = (403, 408, 502, 504)  # its moderation or its time limit, or else an outage
_TOO_LONG = re.compile(r"context.(length|size|window)|too (long|large)", re.IGNORECASE)
_ENVIRONMENT_LOCK = threading.Lock()  # the reader asks from several threads


@contextlib.contextmanager
def _sdk_variables_hidden() -> Iterator[None]:
    """Hide `OPENAI_*` from the SDK, which reads them on import and for each new client."""
    with _ENVIRONMENT_LOCK:
        names = [name for name in os.environ if name.startswith("OPENAI_")]
        hidden = {name: os.environ.pop(name) for name in names}
        try:
            yield
        finally:
            os.environ.update(hidden)


with _sdk_variables_hidden():
    import openai


def complete(settings: ModelSettings, body: Json) -> bytes:
    """Post a chat completion and return the reply's bytes, or raise a `ModelError`."""
    endpoint = settings["endpoint"]
    key = _api_key(settings)
    try:
        with _client(settings, key) as client:
            while True:
                try:
                    return _post(client, body, key)
                except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                    if not (adapted := _adapted(body, error.response.text)):
                        raise
                    body = adapted
    except openai.APIStatusError as error:
        raise _failure(settings, error) from None
    except (openai.APIConnectionError, httpx2.InvalidURL, ValueError) as error:
        cause = re.sub(r"\[Errno -?\d+\] ", "", str(error.__cause__ or error)).rstrip(".")
        raise MaybeUnreachable(f"{endpoint} cannot be reached: {cause}.", HINT) from None


def _adapted(body: Json, complaint: str) -> Json | None:
    """Return the request in a form that a server which has refused it may take, if one is left."""
    adapted = dict(body)
    if "max_tokens" in body and "max_completion_tokens" in complaint:  # its newer name
        adapted["max_completion_tokens"] = adapted.pop("max_tokens")
    elif "response_format" in body and not _TOO_LONG.search(complaint):
        del adapted["response_format"]  # not every server knows it, and each words that its own way
    else:
        return None
    return adapted


def _failure(settings: ModelSettings, error: openai.APIStatusError) -> ModelError:
    """Return the error for a server's last answer: of this one request, or of them all."""
    stated = error.body.get("message") if isinstance(error.body, dict) else None
    said = reason(settings, str(stated or error.response.text))
    message = f"{settings['endpoint']} answered {error.status_code}: {said}."
    if isinstance(error, openai.RateLimitError):
        return Unreachable(message, "Wait, or raise the limits of your account there.")
    if error.status_code in _OF_A_GATEWAY:
        return MaybeUnreachable(message, HINT)
    if error.status_code not in _OF_ONE_REQUEST:
        return Unreachable(message, HINT)
    if error.status_code == 413 or _TOO_LONG.search(error.response.text):
        return too_long(settings, message)
    return Declined(message)


def _api_key(settings: ModelSettings) -> str:
    """Return the key in the variable that `api_key_env` names, or "" if it names none."""
    name = settings["api_key_env"]
    with _ENVIRONMENT_LOCK:
        key = os.environ.get(name, "").strip()
    if name and not (key and key.isascii() and key.isprintable()):
        hint = "Export it (for an agent, then run `lore install`), or remove `api_key_env`."
        raise Unreachable(f"${name} does not hold a key for the model's endpoint.", hint)
    return key


def _client(settings: ModelSettings, key: str) -> openai.OpenAI:
    """Return a client for one question. Its `timeout` starts to run at once."""
    url = settings["endpoint"].rstrip("/").removesuffix(_PATH)
    http_client = _LimitedClient(url, settings["timeout"])
    with _sdk_variables_hidden():
        return openai.OpenAI(
            base_url=url,
            api_key=key or "none",  # the SDK insists on one; `_post` leaves this one out
            max_retries=_RETRIES,
            default_headers={"User-Agent": "loregate", "Accept-Encoding": "identity"},
            http_client=http_client,
        )


def _post(client: openai.OpenAI, body: Json, key: str) -> bytes:
    """Post `body` as it is. The SDK's typed call needs a `model`, which a local server does not."""
    headers = {} if key else {"Authorization": openai.omit}
    return client.post(_PATH, body=body, cast_to=bytes, options={"headers": headers})


def reason(settings: ModelSettings, text: str) -> str:
    """Return the start of a server's error text, on one line and without the key."""
    said = one_line(text[:2000])
    if key := _api_key(settings):
        said = said.replace(key, "REDACTED(key)")
    return said[:300].rstrip(".") or "no reason"


class _LimitedClient(httpx2.Client):
    """An HTTP client with one deadline for all of its requests, and a limit on each reply."""

    def __init__(self, url: str, seconds: float) -> None:
        # A redirect would take the key and the text to another host.
        super().__init__(
            follow_redirects=False, trust_env=False, proxy=_proxy(url), verify=_tls_context()
        )
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """Send a request and read its whole reply. The SDK does not retry what this raises."""
        for name in list(request.headers):
            if name.startswith("x-stainless-"):  # the SDK's report on this machine
                del request.headers[name]
        request.extensions["timeout"] = httpx2.Timeout(self._seconds_left()).as_dict()
        try:
            with contextlib.closing(super().send(request, stream=True)) as reply:
                content = self._read(reply)
        except httpx2.TimeoutException:
            raise too_slow(self._seconds) from None
        headers = self._retry_headers(reply)
        return httpx2.Response(reply.status_code, headers=headers, content=content, request=request)

    def _seconds_left(self) -> float:
        """Return the time until the deadline, or raise if it has passed."""
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise too_slow(self._seconds)
        return left

    def _read(self, reply: httpx2.Response) -> bytes:
        data = bytearray()
        for piece in reply.iter_raw():
            data += piece
            if time.monotonic() > self._deadline:
                raise too_slow(self._seconds)
            if len(data) > MAX_REPLY_BYTES:
                raise BadReply(f"The answer is larger than {MAX_REPLY_BYTES >> 20} MiB.")
        return bytes(data)

    def _retry_headers(self, reply: httpx2.Response) -> dict[str, str]:
        """Return the headers by which the SDK retries, unless they pause past the deadline."""
        pause = reply.headers.get("retry-after", "")
        if pause.isdecimal() and time.monotonic() + float(pause) >= self._deadline:
            return {"x-should-retry": "false"}
        return {name: value for name, value in reply.headers.items() if "retry" in name}


def _proxy(url: str) -> str | None:
    """Return the system's proxy for `url`. A server on this machine is reached directly."""
    parts = urlsplit(url)
    if parts.hostname in ("localhost", "127.0.0.1", "::1"):
        return None
    proxy = urllib.request.getproxies().get(parts.scheme)
    if not proxy or urllib.request.proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


@cache
def _tls_context() -> ssl.SSLContext:
    """Return Python's default TLS settings, once: loading the certificates is slow."""
    return ssl.create_default_context()
