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
from vault.text import decode, undecodable_line, with_newlines

Settings = dict[str, dict[str, Any]]

MAX_SETTINGS_BYTES = 256 * 1024
_RULE = "invalid-settings"
_SWITCHES = ("push", "automatic")  # under [sync]


def settings_schema() -> dict[str, Any]:
    files = sorted((schema.FOLDER / "settings").glob("*.json"))
    tables = {file.stem: json.loads(file.read_bytes()) for file in files}
    return {"type": "object", "properties": tables, "additionalProperties": False}


def read_settings(data: bytes | None, state: Path) -> tuple[Settings, list[Problem]]:
    """Return the settings and what is wrong with them. A faulty table keeps its defaults."""
    data = data or b""
    # Cached, because every hook needs the settings and cannot afford a validator.
    return Cache(state, "settings").latest(data[: MAX_SETTINGS_BYTES + 1], lambda: _parse(data))


def _parse(data: bytes) -> tuple[Settings, list[Problem]]:
    from vault.schemas import Validator, tidy

    shape = Validator(settings_schema())
    content, written, problems = _read_toml(data)
    written = tidy(written, shape.schema)
    for flaw in shape.flaws(written):
        problems.append(
            Problem(line_of_setting(flaw.path, content), _RULE, flaw.message, flaw.hint)
        )
        written.pop(flaw.path[0], None)
    tables = shape.schema["properties"].items()
    return {name: _defaults(table) | written.get(name, {}) for name, table in tables}, problems


def _read_toml(data: bytes) -> tuple[str, dict[str, Any], list[Problem]]:
    import tomllib

    line, hint = 1, 'Write each setting as `key = "value"` under a [table] heading.'
    text = decode(data[:MAX_SETTINGS_BYTES])
    content = with_newlines(text.content)
    if len(data) > MAX_SETTINGS_BYTES:
        cause, hint = f"is larger than {MAX_SETTINGS_BYTES // 1024} KiB", "Shorten it."
    elif bad_line := undecodable_line(text):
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
    keys = table.get("properties", {})
    return {key: about["default"] for key, about in keys.items() if "default" in about}


def line_of_setting(path: tuple[str | int, ...], content: str) -> int:
    """Follow a table's and a key's names down the file; tomllib keeps no positions."""
    position = 0
    for name in path:
        start = re.compile(rf"""^[ \t\["']*{re.escape(str(name))}\b""", re.I | re.M)
        if isinstance(name, str) and (found := start.search(content, position)):
            position = found.start()
    return content.count("\n", 0, position) + 1


def is_blank(data: bytes | None) -> bool:
    return not decode(data or b"").content.strip()


def is_readable(data: bytes | None) -> bool:
    return data is not None and not undecodable_line(decode(data))


class Fallback:
    """While `lore.toml` or `.loreignore` is faulty or gone, its last valid version holds.

    The defaults would not do: they push, and ignore nothing. A valid file starts no git.
    """

    def __init__(self, root: Path, git_dir: Path | None, state: Path) -> None:
        self.root, self.git_dir, self.state = root, git_dir, state

    def settings(self, data: bytes | None) -> tuple[Settings, list[Problem]]:
        """The settings that hold when `lore.toml` is `data`, and what is wrong with `data`."""
        settings, problems = read_settings(data, self.state)
        if not problems and not is_blank(data):
            return settings, problems
        earlier = self._last_valid(SETTINGS_FILE, self._is_valid_settings)
        if earlier is not None:
            settings = read_settings(earlier.encode(), self.state)[0]
        text = decode(data or b"").readable
        for key in _SWITCHES:
            # The typo may be in the very edit that switches it off.
            is_off = re.search(rf"(?im)^[^#\n]*\b{key}\W*(false|no|off|0)\b", text)
            if is_off or earlier is None:
                settings["sync"][key] = False
        return settings, problems

    def ignore_lines(self, data: bytes | None) -> list[str]:
        """The patterns that hold when `.loreignore` is `data`. An empty file is valid."""
        lines = decode(data or b"").readable.splitlines()
        if is_readable(data):
            return lines
        return [*(self._last_valid(IGNORE_FILE, is_readable) or "").splitlines(), *lines]

    def _is_valid_settings(self, data: bytes | None) -> bool:
        return not is_blank(data) and not read_settings(data, self.state)[1]

    def _last_valid(self, path: str, is_valid: Callable[[bytes | None], bool]) -> str | None:
        """Remembered until the next commit, since hooks ask on every turn."""
        if self.git_dir is None:
            return None

        def search() -> str | None:
            from vault.versions import committed_versions

            valid = next(filter(is_valid, committed_versions(self.root, path)), None)
            return None if valid is None else decode(valid).readable

        files = [self.git_dir / name for name in ("HEAD", "index", "logs/HEAD")]
        times = [file.stat().st_mtime_ns for file in files if file.exists()]
        return Cache(self.state, f"last-valid-{path}").latest(times, search)
