"""Read the manifest beside an extension, which `schema/manifest.json` describes."""

import json
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import schema
from loregate.agents.companion.files import line_of, read_object
from vault.cache import Cache, code_stamp
from vault.errors import ProblemError, did_you_mean
from vault.schemas import Validator
from vault.text import digest
from vault.wiki import Wiki

SUFFIX = ".manifest.json"
FILE = "{file}"  # stands for the script in a command line
# These go into the agent's settings as they are.
OPTIONS = ("timeout", "async", "asyncRewake", "once", "if", "statusMessage")
HOOK_KEYS = ("event", "matcher", "run", *OPTIONS)

_SCHEMA = json.loads((schema.FOLDER / "manifest.json").read_bytes())
_FIELDS = Validator(_SCHEMA)
_REGISTRATION = Validator(_SCHEMA["$defs"]["registration"])
_KEYS = list(_SCHEMA["properties"])
_EVENTS = _REGISTRATION.schema["properties"]["event"]["enum"]
_INTERPRETERS = {".mjs": "node", ".cjs": "node", ".js": "node", ".py": "python3", ".sh": "sh"}

Registration = dict[str, Any]  # `event` and `run`, then `matcher` and options where they are set


class Manifest(NamedTuple):
    """What a manifest says."""

    install_name: str = ""
    hooks: list[Registration] | None = None  # None when nothing says how to register it


def read_manifest(wiki: Wiki, path: str, data: bytes, kind: str) -> Manifest:
    """Return the manifest of an extension in the folder `kind`, or raise a `ProblemError`.

    It is cached, because every session's start reads it, and jsonschema is slow to import.
    """
    cache = Cache(wiki.state, "manifests", code_stamp("loregate/agents/companion"))
    key = f"{kind} {digest(data)}"
    manifest: Manifest | None = cache.get(key)
    if manifest is None:
        manifest = _ManifestFile(path, data).read(kind)
        cache.put(key, manifest)
    return manifest


def with_run(hook: Registration, path: str, script: bytes) -> Registration:
    """Return a registration with its command line: the manifest's, or by `#!` line, or suffix."""
    first_line = script[:200].partition(b"\n")[0]
    suffix = PurePosixPath(path).suffix.lower()
    interpreter = _INTERPRETERS.get(suffix)
    if "run" in hook:
        run = hook["run"]
    elif first_line.startswith(b"#!") and interpreter != "node":
        run = FILE
    elif interpreter:
        run = f"{interpreter} {FILE}"
    else:
        hint = f'Start it with a #! line, or put "run": "PROGRAM {FILE}" in its manifest.'
        raise ProblemError(path, 1, "Nothing says how to run this hook.", hint)
    by_shell = run.startswith(FILE) or suffix == ".sh"
    if by_shell and (first_line.endswith(b"\r") or script.startswith((b"\xef\xbb", b"\xff\xfe"))):
        cause = "A shell cannot run a script with CRLF line ends or a byte-order mark."
        raise ProblemError(path, 1, cause, "Save it as plain UTF-8, with LF line ends.")
    return hook | {"run": run}


class _ManifestFile(NamedTuple):
    """A manifest as it was saved."""

    path: str
    data: bytes

    def read(self, kind: str) -> Manifest:
        fields = self._known_fields(read_object(self.path, self.data))
        singular = kind.removesuffix("s")
        if fields.get("type", kind).strip().lower().removesuffix("s") != singular:
            raise self._error("type", f"is not that of {kind}/", f'Write "type": "{singular}".')
        name = fields.get("installName", "")
        if kind != "hooks":
            return Manifest(name)
        listed = fields.get("hooks", [])
        if "event" in fields or "hooks" not in fields:  # the manifest is itself a registration
            listed = [fields, *listed]
        return Manifest(name, [self._registration(each) for each in listed])

    def _registration(self, written: Any) -> Registration:
        if not isinstance(written, dict):
            raise self._error("hooks", "must be a list of objects", 'Write [{"event": "Stop"}].')
        hook = self._known_fields(written)
        if event := _spelled(hook.get("event", ""), _EVENTS):
            hook["event"] = event
        self._validate(hook, _REGISTRATION)
        return {key: hook[key] for key in HOOK_KEYS if key in hook}

    def _known_fields(self, written: dict[str, Any]) -> dict[str, Any]:
        """Return the known keys that have a value. Others are notes, unless they look mistyped."""
        fields = {}
        for key, value in written.items():
            name = _spelled(key, _KEYS)
            if not name and (guess := _did_you_mean(key, _KEYS)):
                raise self._error(key, "is not a key of a manifest", guess.strip())
            if name and value not in (None, ""):
                fields[name] = value
        self._validate(fields, _FIELDS)
        return fields

    def _validate(self, fields: dict[str, Any], validator: Validator) -> None:
        """Raise the first flaw, in the words that the schema has for its key."""
        flaws = validator.flaws(fields)
        if not flaws:
            return
        if not flaws[0].path:  # a value so deep that the validator gave up
            raise ProblemError(self.path, 1, "The file is nested too deeply.", "Flatten it.")
        key = str(flaws[0].path[0])
        about = validator.schema["properties"][key]
        value = str(fields.get(key, ""))[:60]
        cause = "is missing" if flaws[0].missing else about["problem"].replace("VALUE", value)
        guess = _did_you_mean(value, about.get("enum", ()))
        raise self._error(key, cause, guess + about.get("hint", "Correct the value."))

    def _error(self, key: str, cause: str, hint: str) -> ProblemError:
        return ProblemError(self.path, line_of(f'"{key}"', self.data), f"`{key}` {cause}.", hint)


def _spelled(word: str, known: Iterable[str]) -> str | None:
    """Return the known name that `word` is, in whatever letter case."""
    return next((name for name in known if name.lower() == word.strip().lower()), None)


def _did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return `did_you_mean` for names that have capital letters."""
    names = {name.lower(): name for name in known}
    return re.sub(r"(?<=`)\w+(?=`)", lambda found: names[found[0]], did_you_mean(word, names))
