"""`lore.toml`: one table for each schema in schema/settings/, which also holds the defaults."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import schema
from vault.cache import Cache
from vault.errors import Problem
from vault.layout import IGNORE_FILE, SETTINGS_FILE
from vault.text import first_invalid_line, line_at, text_of

Settings = dict[str, dict[str, Any]]

MAX_SETTINGS_BYTES = 256 * 1024
_RULE = "invalid-settings"
_SYNC_SWITCHES = ("push", "automatic")


def settings_schema() -> dict[str, Any]:
    """Return the JSON Schema of the whole of `lore.toml`."""
    files = sorted((schema.FOLDER / "settings").glob("*.json"))
    tables = {file.stem: json.loads(file.read_bytes()) for file in files}
    return {"type": "object", "properties": tables, "additionalProperties": False}


def read_settings(data: bytes | None, state: Path) -> tuple[Settings, list[Problem]]:
    """Return the settings and what is wrong with them. A faulty table keeps its defaults."""
    data = data or b""
    # Cached, because every hook needs the settings and cannot afford a validator.
    return Cache(state, "settings").latest(data[: MAX_SETTINGS_BYTES + 1], lambda: _parse(data))


def line_of_setting(path: tuple[str | int, ...], content: str) -> int:
    """Return the line of a table or key, by following its names down the file.

    tomllib keeps no positions.
    """
    position = 0
    for name in path:
        start = re.compile(rf"""^[ \t\["']*{re.escape(str(name))}\b""", re.I | re.M)
        if isinstance(name, str) and (found := start.search(content, position)):
            position = found.start()
    return line_at(content, position)


def is_blank(data: bytes | None) -> bool:
    """Return whether a file is absent or holds only white space."""
    return not text_of(data).strip()


def is_readable(data: bytes | None) -> bool:
    """Return whether a file is there, and is text."""
    return data is not None and not first_invalid_line(data)


class Fallback:
    """Gives the last valid version of `lore.toml` or `.loreignore`, while it is faulty or gone.

    The defaults would not do: they push, and ignore nothing. A valid file starts no git.
    """

    def __init__(self, root: Path, git_dir: Path | None, state: Path) -> None:
        self.root, self.git_dir, self.state = root, git_dir, state

    def settings(self, data: bytes | None) -> tuple[Settings, list[Problem]]:
        """Return the settings that hold when `lore.toml` is `data`, and its problems."""
        settings, problems = read_settings(data, self.state)
        if not problems and not is_blank(data):
            return settings, problems
        earlier = self._last_valid(SETTINGS_FILE, self._is_valid_settings)
        if earlier is not None:
            settings = read_settings(earlier.encode(), self.state)[0]
        text = text_of(data)
        for key in _SYNC_SWITCHES:
            # The typo may be in the very edit that switches it off.
            is_off = re.search(rf"(?im)^[^#\n]*\b{key}\W*(false|no|off|0)\b", text)
            if is_off or earlier is None:
                settings["sync"][key] = False
        return settings, problems

    def ignore_lines(self, data: bytes | None) -> list[str]:
        """Return the patterns that hold when `.loreignore` is `data`. An empty file is valid."""
        lines = text_of(data).splitlines()
        if is_readable(data):
            return lines
        return [*(self._last_valid(IGNORE_FILE, is_readable) or "").splitlines(), *lines]

    def _is_valid_settings(self, data: bytes | None) -> bool:
        return not is_blank(data) and not read_settings(data, self.state)[1]

    def _last_valid(self, path: str, is_valid: Callable[[bytes | None], bool]) -> str | None:
        """Return the newest committed text that is valid. It is cached until the next commit."""
        if self.git_dir is None:
            return None

        def search() -> str | None:
            from vault.git import committed_versions  # a valid file needs no git

            valid = next(filter(is_valid, committed_versions(self.root, path)), None)
            return None if valid is None else text_of(valid)

        files = [self.git_dir / name for name in ("HEAD", "index", "logs/HEAD")]
        times = [file.stat().st_mtime_ns for file in files if file.exists()]
        return Cache(self.state, f"last-valid-{path}").latest(times, search)


def _parse(data: bytes) -> tuple[Settings, list[Problem]]:
    """Return the settings in `data` over the defaults, and what is wrong with them."""
    # Slow to import, and the cache spares most commands this call.
    from vault.schemas import Validator
    from vault.tidying import tidy

    validator = Validator(settings_schema())
    content, written, problems = _read_toml(data)
    written = tidy(written, validator.schema)
    for flaw in validator.flaws(written):
        problems.append(flaw.as_problem(line_of_setting(flaw.path, content), _RULE))
        written.pop(flaw.path[0], None)
    tables = validator.schema["properties"].items()
    return {name: _defaults(table) | written.get(name, {}) for name, table in tables}, problems


def _read_toml(data: bytes) -> tuple[str, dict[str, Any], list[Problem]]:
    """Return the file's text, its tables, and the problem if it cannot be read."""
    import tomllib  # as in `_parse`

    line, hint = 1, 'Write each setting as `key = "value"` under a [table] heading.'
    content = text_of(data[:MAX_SETTINGS_BYTES])
    if len(data) > MAX_SETTINGS_BYTES:
        cause, hint = f"is larger than {MAX_SETTINGS_BYTES // 1024} KiB", "Shorten it."
    elif bad_line := first_invalid_line(data):
        line, cause, hint = bad_line, "is not UTF-8 text", "Save it as UTF-8."
    else:
        try:
            return content, tomllib.loads(content), []
        except RecursionError:
            cause = "is nested too deeply"
        except ValueError as error:
            place = re.search(r"at line (\d+)", str(error))
            line = int(place[1]) if place else content.rstrip().count("\n") + 1
            cause = f"is not valid TOML: {error}"
    return content, {}, [Problem(line, _RULE, f"The file {cause}.", hint)]


def _defaults(table: dict[str, Any]) -> dict[str, Any]:
    """Return the default of each key in a table's schema."""
    keys = table.get("properties", {})
    return {key: about["default"] for key, about in keys.items() if "default" in about}
