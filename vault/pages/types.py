"""Page types: the built-in schemas, and the user's own from types/."""

import json
import re
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path

import schema
from vault.errors import Problem, ProblemError
from vault.layout import is_type_schema
from vault.pages.page import Fields, Page
from vault.schemas import Flaw, Schema, Validator
from vault.text import fold, split_lines, text_of
from vault.tidying import tidy
from vault.user_json import parse_object

MAX_SCHEMA_BYTES = 256 * 1024
SUMMARY_TYPE = "source-summary"
_SUFFIX = ".schema.json"
_HEADING = re.compile(r"(?:\d+\.? *)?tag (?:vocabulary|taxonomy)", re.I)


@cache
def _built_in(file: str) -> Validator:
    return Validator(json.loads((schema.FOLDER / file).read_bytes()))


@cache
def built_in_types() -> list[str]:
    """Return the names of the types in schema/."""
    return sorted(file.name.removesuffix(_SUFFIX) for file in schema.FOLDER.glob(f"*{_SUFFIX}"))


class PageTypes:
    """A wiki's types. `own` holds the files in types/, which may replace any but feedback."""

    def __init__(self, own: Mapping[str, bytes]) -> None:
        self.problems: dict[str, Problem] = {}
        self._own: dict[str, Validator] = {}
        self._combined: dict[str, Schema] = {}
        for path, data in own.items():
            name = path.rpartition("/")[2].lower().removesuffix(".json").removesuffix(".schema")
            if isinstance(read := _read_schema(name, data), Validator):
                self._own[name] = read
            else:
                self.problems[path] = read

    @classmethod
    def on_disk(cls, root: Path) -> "PageTypes":
        """Return the types of a wiki's working tree."""
        files = {file.relative_to(root).as_posix(): file for file in root.glob("types/**/*.json")}
        return cls({path: files[path].read_bytes() for path in files if is_type_schema(path)})

    @cached_property
    def names(self) -> list[str]:
        """Every type's name, in order."""
        return sorted({*built_in_types(), *self._own})

    @property
    def common(self) -> Validator:
        """The fields that any page may have."""
        return _built_in("common.json")

    def validator(self, name: object) -> Validator | None:
        """Return the validator of a type, or None if there is no such type."""
        if not isinstance(name, str) or name not in self.names:
            return None
        return self._own.get(name) or _built_in(name + _SUFFIX)

    def tidy(self, written: Fields) -> Fields:
        """The clean form: known keys and enums in their own case, ISO dates, real lists."""
        name = next((str(written[key]) for key in written if key.lower() == "type"), "")
        name = name.strip().lower()
        if name not in self._combined:
            own = validator.schema if (validator := self.validator(name)) else {}
            self._combined[name] = {**own, "allOf": [*own.get("allOf", ()), self.common.schema]}
        fields: Fields = tidy(written, self._combined[name])
        if isinstance(tags := fields.get("tags"), list):
            fields["tags"] = [word for tag in tags for word in _tag_words(tag)]
        return fields

    def flaws(self, fields: Fields) -> list[Flaw]:
        """What the common fields and the page's own type, if it is known, find wrong."""
        validators = [self.validator(fields.get("type")), self.common]
        first: dict[object, Flaw] = {}
        for flaw in (
            flaw for validator in validators if validator for flaw in validator.flaws(fields)
        ):
            first.setdefault(flaw.path or flaw.message, flaw)
        return list(first.values())


def _tag_words(tag: object) -> list[object]:
    """`#a #b` is two tags, as it is in a page's body."""
    if isinstance(tag, str) and tag.startswith("#"):
        return [word.lstrip("#") for word in tag.split()]
    return [tag]


def _read_schema(name: str, data: bytes) -> Validator | Problem:
    """Return the validator of one of the user's types, or why that type is unusable."""
    rule = "invalid-type-schema"
    sentence = f"The type `{name}` is unusable: it {{}}."
    hint = "Make it a JSON Schema (2020-12); .lore/schema/ has examples."
    fault: str | None
    if name == "feedback":
        fault = "the feedback type cannot be replaced"
        hint = "Give the file another name."
    elif len(data) > MAX_SCHEMA_BYTES:
        fault = f"it is larger than {MAX_SCHEMA_BYTES // 1024} KiB"
    else:
        try:
            validator = Validator(parse_object(text_of(data), name, hint, sentence=sentence))
            fault = validator.fault()
        except ProblemError as error:
            return error.problem._replace(rule=rule)
        except (RecursionError, ValueError):
            fault = "it is nested too deeply, or holds too long a number"
        if not fault:
            return validator
    return Problem(1, rule, f"The type `{name}` is unusable: {fault}.", hint)


def tag_vocabulary(data: bytes, page: Page) -> set[str]:
    """Folded tags. Empty when the wiki keeps no vocabulary."""
    lines = split_lines(text_of(data))
    headings = page.headings
    start = next((heading for heading in headings if _HEADING.match(heading.text)), None)
    if start is None:
        return set()
    following = (h.line for h in headings if h.line > start.line and h.level <= start.level)
    section = "".join(lines[start.line : next(following, len(lines) + 1) - 1])
    return {fold(tag).lstrip("#") for tag in re.findall(r"`([^`\s]+)`", section)}
