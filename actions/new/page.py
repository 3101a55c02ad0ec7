"""A new page of any type. Code fills in the bookkeeping; meaning must be given."""

from collections.abc import Mapping
from datetime import date

from actions.change import Change
from actions.new.body import Body, split_body
from vault.errors import LoreError, UsageError, did_you_mean
from vault.layout import is_page
from vault.pages.escape import as_text
from vault.pages.model import Fields
from vault.pages.names import slugify, unused_path
from vault.pages.types import PageTypes
from vault.pages.writer import render_page, set_fields
from vault.projects import find_slug, projects
from vault.shapes.dates import today
from vault.shapes.tidy import Schema
from vault.text import fold, one_line, with_newlines

_STARTS_TODAY = ("started", "date", "created")
_FIXED_NAMES = {"project-index": "index", "session-state": "session-state", "prd": "prd"}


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
    kind, title = str(fields["type"]), str(fields["title"])
    folder = _folder(change, _schema(change.before.types, kind), project)
    name = _FIXED_NAMES.get(kind) or slugify(title)
    if kind == "adr":
        name = f"{_next_number(change, folder):04}-{name}"
    path = _free_path(change, f"{folder}/{name}", title, fixed=kind in _FIXED_NAMES)
    change.write(path, _rendered(change.before.types, fields, split_body(body), path))
    change.log("new", f"[[{path[:-3]}]]")
    return path


def _rendered(types: PageTypes, fields: Fields, body: Body, path: str) -> str | bytes:
    """The body's own front matter is edited in place, so its comments and spelling stay."""
    text = body.text.strip("\r\n") or f"# {as_text(fields['title'])}"
    if not body.head:
        return render_page(fields, text)
    own = types.tidy({**body.fields, "type": fields["type"]})
    changes = {
        key: value for key, value in fields.items() if key == "type" or own.get(key) != value
    }
    return set_fields(with_newlines(f"{body.head}\n\n{text}\n").encode(), changes, path)


def _schema(types: PageTypes, kind: str) -> Schema:
    if shape := types.shape(kind):
        return shape.schema
    names = [*types.names, "project"]
    hint = f"{did_you_mean(kind, names)}The types are {', '.join(sorted(names))}."
    raise UsageError(f"`{kind}` is not a page type.", hint)


def _folder(change: Change, schema: Schema, project: str | None) -> str:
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
    """Another title that gives the same name gets a number; the same title is refused."""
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
