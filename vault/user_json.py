"""Read JSON that a user, or a user's program, wrote. Our own files go through `read_json`."""

import json
from typing import Any

from vault.errors import ProblemError


class _RepeatedKey(Exception):
    """An object names a key twice."""


def parse_object(
    text: str,
    path: object,
    hint: str,
    *,
    sentence: str = "The file {}.",
    first_line: int = 1,
    raw_newlines: bool = False,
    unique_keys: bool = False,
    storable: bool = False,
) -> dict[str, Any]:
    """Return the JSON object in `text`, or raise a `ProblemError` of the file `path`.

    The message is `sentence`, with a cause such as "is not a JSON object" in place of its `{}`.
    `raw_newlines` allows line breaks and tabs inside strings. `unique_keys` refuses a repeated
    key. `storable` refuses what could not be saved again as UTF-8 JSON: NaN, or half a character.
    """
    line = first_line
    try:
        make_object = _without_repeats if unique_keys else None
        value = json.loads(text, strict=not raw_newlines, object_pairs_hook=make_object)
        if not isinstance(value, dict):
            cause = "is not a JSON object"
        elif storable and not _is_storable(value):
            cause = "holds a number or an escape that JSON does not have"
        else:
            return value
    except json.JSONDecodeError as error:
        line += error.lineno - 1
        cause = f"is not valid JSON ({error.msg})"
    except _RepeatedKey as error:
        cause = f"has the key `{error}` twice"
    except (RecursionError, ValueError):
        cause = "is nested too deeply, or holds too long a number"
    before, _, after = sentence.rpartition("{}")
    raise ProblemError(str(path), line, before + cause + after, hint)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value: dict[str, Any] = {}
    for key, item in pairs:
        if key in value:
            raise _RepeatedKey(key[:100])
        value[key] = item
    return value


def _is_storable(value: dict[str, Any]) -> bool:
    try:
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        return False
    return True
