"""What a backend is given, how it fails, and how its reply becomes a value that fits a schema."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from vault.errors import LoreError
from vault.schemas import Validator
from vault.secrets import mask
from vault.text import with_newlines

Json = dict[str, Any]
ModelSettings = Mapping[str, Any]
MAX_REPLY_BYTES = 4 * 1024 * 1024
ANOTHER_MODEL = "Another model may take it. Choose one under [model] in lore.toml."
TEXT: Json = {"type": "string"}
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_MAX_FLAWS = 10


class Request(NamedTuple):
    """One question: the task's name, its prompt, the JSON to work on, and the answer's schema."""

    task: str
    instructions: str
    material: str
    schema: Json


class Backend(NamedTuple):
    """A way to reach a model."""

    missing: Callable[[ModelSettings], str]  # what it lacks on this machine, or ""
    send: Callable[[ModelSettings, Request], str]  # the reply's text


class ModelError(LoreError):
    """No usable answer came."""


class Unreachable(ModelError):
    """The backend itself failed, so the next question would fail too."""


class MaybeUnreachable(Unreachable):
    """The backend failed in a way that one question may bring about, such as a timeout."""


class Declined(ModelError):
    """This one question was turned down, for its content or its length. Others may succeed."""


class TooLong(Declined):
    """The question does not fit the model's context."""


class BadReply(ModelError):
    """The model answered, but not with what was asked for. Asking again may help."""

    reply = ""  # what came, when a backend refuses it


class Rejected(ModelError):
    """The last answer had the right shape, and still did not pass the caller's check."""

    def __init__(self, answer: Json, problems: list[str]) -> None:
        super().__init__(f"The model's answer did not pass the checks: {problems[0]}")
        self.answer = answer
        self.problems = problems


def too_slow(seconds: float) -> MaybeUnreachable:
    """Return the error for a model that ran out of time."""
    hint = "Under [model] in lore.toml, raise `timeout`, lower `chunk_size` or set `max_tokens`."
    return MaybeUnreachable(f"The model did not answer in {seconds:g} s.", hint)


def too_long(settings: ModelSettings, cause: str) -> TooLong:
    """Return the error for a question that does not fit the model's context."""
    # A question is at most three chunks, and a token is about three bytes or more.
    tokens = max(8192, 1 << int(settings["chunk_size"]).bit_length())
    hint = (
        f"Raise the model's context to {tokens} tokens (Ollama: start it with "
        f"OLLAMA_CONTEXT_LENGTH={tokens}; llama.cpp: `-c {tokens}`). Or, under [model] in "
        "lore.toml, lower `chunk_size` to about the number of tokens in the context."
    )
    return TooLong(cause, hint)


def object_of(optional: tuple[str, ...] = (), /, **properties: Json) -> Json:
    """Return the schema of an object with just these keys, of which it may lack the `optional`."""
    required = [key for key in properties if key not in optional]
    closed = {"required": required, "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def list_of(items: Json, most: int) -> Json:
    """Return the schema of a list of at most `most` items."""
    return {"type": "array", "items": items, "maxItems": most}


def parse_reply(reply: str, schema: Json) -> Json:
    """Return the JSON object in a reply, or raise `BadReply` if none fits `schema`.

    Small models think aloud first, and wrap their JSON in prose or a code fence.
    """
    text = reply if reply.lstrip().startswith("{") else reply.rpartition("</think>")[2]
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
        answer: Json = each_text(value, safe_text)
        flaws = Validator(schema).flaws(answer)
    except (ValueError, RecursionError):
        raise BadReply("The answer is not a JSON object.") from None
    if flaws:
        raise BadReply(" ".join(flaw.message for flaw in flaws[:_MAX_FLAWS]))
    return answer


def safe_text(text: str) -> str:
    """Return text as it may go to a model or come from one: no credential, no control character."""
    return mask(_UNPRINTABLE.sub("", with_newlines(text)))


def each_text(value: Any, convert: Callable[[str], str]) -> Any:
    """Return a JSON value with `convert` applied to each string in it."""
    if isinstance(value, dict):
        return {key: each_text(item, convert) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [each_text(item, convert) for item in value]
    return convert(value) if isinstance(value, str) else value
