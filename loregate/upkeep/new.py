"""Make a new page or project. Code fills in the bookkeeping; meaning must be given."""

import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

from loregate.gate.change import Change
from vault.dates import today
from vault.errors import LoreError, UsageError, did_you_mean
from vault.layout import is_markdown, is_page
from vault.machine import portable_path
from vault.pages.body import body_of, with_body
from vault.pages.escape import as_text, slugify, unused_path
from vault.pages.front_matter import read_front_matter
from vault.pages.page import Fields
from vault.pages.parser import parse_page
from vault.pages.types import PageTypes
from vault.pages.writer import mend_quoting, render_page, set_fields
from vault.projects import checkout_root, find_slug, projects, remote_urls
from vault.schemas import Schema
from vault.text import fold, one_line, text_of, with_newlines

# The writer is told these in other ways, or knows them, so a body has no say in them.
_SET_BY_WRITER = ("title", "type", "updated")
_STARTS_TODAY = ("started", "date", "created")
_FIXED_NAMES = {"project-index": "index", "session-state": "session-state", "prd": "prd"}
TEMPLATE_FOLDER = "projects/_template/"

# Obsidian's spelling of a placeholder, and Hypomnema's.
_PLACEHOLDER = re.compile(r"\{\{ ?(title|slug|date) ?\}\}|<(project-name|started|working_dir)>")


class Body(NamedTuple):
    """A text given for a page, split from any front matter that came with it."""

    head: str  # its front matter as typed, with both `---` lines; empty if it has none
    fields: Fields  # what that says
    text: str

    def fields_for(self, types: PageTypes, page: Mapping[str, object]) -> Fields:
        """What it adds to a page that has the fields `page`, or would change. Lists are joined."""
        own = {
            key: value for key, value in self.fields.items() if key.lower() not in _SET_BY_WRITER
        }
        changes: Fields = {}
        for key, value in types.tidy({**own, "type": page.get("type", "")}).items():
            present = page.get(key)
            if isinstance(present, list) and isinstance(value, list):
                value = present + [item for item in value if item not in present]
            if key != "type" and value != present:
                changes[key] = value
        return changes


def split_body(body: str) -> Body:
    """Split off a text's front matter. Prose between two `---` lines stays in the text."""
    data = body.encode(errors="replace")
    content = text_of(mend_quoting(data) or data)
    front = read_front_matter(content)
    if front is None:
        return Body("", {}, body)
    fields = {entry.key: entry.value for entry in front.entries}
    is_closed = front.body_start > front.start
    has_usual_key = any(key.lower() in (*_SET_BY_WRITER, "tags") for key in fields)
    if front.problems and is_closed and has_usual_key:
        raise front.problems[0].error("body")
    if front.problems or not fields:
        return Body("", {}, body)
    head = content[: front.body_start]
    text = content[front.body_start :]
    return Body(head.strip(), fields, text.lstrip("\r\n"))


def new_fields(
    types: PageTypes, kind: str, title: str, given: Mapping[str, object], body: str = ""
) -> Fields:
    """The fields that can be known. `types.flaws` tells which are still missing.

    Front matter in `body` adds to `given`, which wins where they differ. Their lists are joined.
    """
    schema = _schema(types, kind := kind.lower())
    if not (title := one_line(title)):
        raise UsageError("The title is empty.", "Give the page a name.")
    fields: Fields = {"title": title, "type": kind, "updated": today()}
    for key in schema.get("required", ()):
        about = schema.get("properties", {}).get(key)
        if isinstance(about, dict) and "default" in about:
            fields[key] = about["default"]
        elif key in _STARTS_TODAY:
            fields[key] = today()
        elif key == "week":
            fields[key] = date.today().strftime("%G-W%V")
    chosen = types.tidy({"type": kind, **given})
    for key, value in split_body(body).fields_for(types, chosen).items():
        if key not in chosen or isinstance(value, list):
            chosen[key] = value
    return types.tidy({**fields, **chosen})


def add_page(change: Change, fields: Fields, body: str = "", project: str | None = None) -> str:
    """Put a page where its type belongs, and return its path."""
    kind = str(fields["type"])
    title = str(fields["title"])
    folder = _folder(change, _schema(change.before.types, kind), project)
    name = _FIXED_NAMES.get(kind) or slugify(title)
    if kind == "adr":
        name = f"{_next_number(change, folder):04}-{name}"
    path = _free_path(change, f"{folder}/{name}", title, fixed=kind in _FIXED_NAMES)
    change.write(path, _rendered(change.before.types, fields, split_body(body), path))
    change.log("new", f"[[{path[:-3]}]]")
    return path


def _rendered(types: PageTypes, fields: Fields, body: Body, path: str) -> str | bytes:
    """Return the new page. Front matter in the body is edited in place, so its comments stay."""
    text = body.text.strip("\r\n") or f"# {as_text(fields['title'])}"
    if not body.head:
        return render_page(fields, text)
    own = types.tidy({**body.fields, "type": fields["type"]})
    changes = {
        key: value for key, value in fields.items() if key == "type" or own.get(key) != value
    }
    return set_fields(with_newlines(f"{body.head}\n\n{text}\n").encode(), changes, path)


def _schema(types: PageTypes, kind: str) -> Schema:
    """Return the schema of a type. Raise if there is no such type."""
    if validator := types.validator(kind):
        return validator.schema
    names = [*types.names, "project"]
    hint = f"{did_you_mean(kind, names)}The types are {', '.join(sorted(names))}."
    raise UsageError(f"`{kind}` is not a page type.", hint)


def _folder(change: Change, schema: Schema, project: str | None) -> str:
    """Return the folder for a new page: its type's `x-folder`, or its project's."""
    folder = str(schema.get("x-folder", "pages")).strip("/")
    if project is None:
        return "pages" if "{project}" in folder else folder
    if not (slug := find_slug(change.wiki, project)):
        near = did_you_mean(project, [each.slug for each in projects(change.wiki)])
        raise LoreError(f"There is no project `{project}`.", f"{near}`lore new project` makes one.")
    return folder.replace("{project}", slug) if "{project}" in folder else f"projects/{slug}"


def _next_number(change: Change, folder: str) -> int:
    names = (path.rpartition("/") for path in change.after.files)
    numbers = (name.partition("-")[0] for place, _, name in names if place == folder)
    return 1 + max((int(number) for number in numbers if number.isdecimal()), default=0)


def _free_path(change: Change, stem: str, title: str, *, fixed: bool) -> str:
    """Return an unused path. Another title with this name gets a number; the same is refused."""
    now = change.after
    path = unused_path(stem, ".md", now.files)
    if not is_page(path):
        raise LoreError(f"{path} is not a place for a page.", "Correct `x-folder` in its type.")
    for other in now.resolver.namesakes(f"{stem}.md"):
        if fold(other) == fold(f"{stem}.md") and (fixed or fold(now.title(other)) == fold(title)):
            raise LoreError(f"{other} already exists.", "Edit it, or choose another title.")
    if change.read(path) is not None:
        raise LoreError(f"{path} already exists, ignored by git.", "Choose another title.")
    return path


def add_project(change: Change, title: str, code: Path | None = None) -> str:
    """Return the new project's slug. `code` is a checkout that the project should be found by."""
    if not (title := one_line(title)):
        raise UsageError("The title is empty.", "Give the project a name.")
    slug = slugify(title)
    folder = f"projects/{slug}/"
    if any(fold(path).startswith(folder) for path in change.after.files):
        hint = f"Choose another title, or go on with that one: `lore resume {slug}`."
        if code is not None:
            hint += f"\n  Its code is found by `remotes` and `working_dir` in {folder}index.md."
        raise LoreError(f"The project `{slug}` already exists.", hint)
    values = {"title": title, "slug": slug, "working_dir": ""}
    values |= {"date": today(), "started": today()}
    templates = [path for path in change.before.files if path.startswith(TEMPLATE_FOLDER)]
    for path, data in change.before.read_many(templates):
        filled = _filled(data, values, path) if is_markdown(path) else data
        change.write(folder + path.removeprefix(TEMPLATE_FOLDER), filled)
    index = f"{folder}index.md"
    existing = change.read(index) or f"\n# {as_text(title)}\n".encode()
    change.write(index, set_fields(existing, _index_fields(existing, title, code), index))
    change.log("new", f"project [[projects/{slug}/index]]")
    return slug


def _index_fields(existing: bytes, title: str, code: Path | None) -> Fields:
    """Return the fields that a new project's index lacks, and where its code is."""
    needed = {"title": title, "type": "project-index", "status": "active"}
    needed |= {"started": today(), "updated": today()}
    present = parse_page(existing).key_lines
    fields: Fields = {key: value for key, value in needed.items() if key not in present}
    if code is not None:
        root = checkout_root(code) or code.resolve()
        fields |= {"working_dir": portable_path(root), "remotes": remote_urls(root) or None}
    return fields


def _filled(data: bytes, values: dict[str, str], path: str) -> bytes:
    """Return a template with its placeholders filled. Values go in quoted or escaped, as text."""

    def fill(text: str, *, escape: bool = False) -> str:
        words = {**values, "title": as_text(values["title"])} if escape else values
        return _PLACEHOLDER.sub(lambda found: words[_name(found)], text)

    data = mend_quoting(data) or data
    page = parse_page(data)
    body = fill(body_of(data, keep_invalid=True), escape=True)
    changes: Fields = {}
    for key, value in page.written.items():
        if isinstance(value, str) and _PLACEHOLDER.search(value):
            changes[key] = fill(value) or None
        elif isinstance(value, list) and _PLACEHOLDER.search(str(value)):
            changes[key] = [fill(item) if isinstance(item, str) else item for item in value]
    if page.has_front_matter:
        changes["updated"] = today()
    return set_fields(with_body(data, body), changes, path)


def _name(found: re.Match[str]) -> str:
    return "title" if found[2] == "project-name" else found[1] or found[2]
