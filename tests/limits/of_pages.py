"""The limits on a wiki's own files, and on search."""

import json

from loregate.gate.catalogue import MAX_LISTED, MAX_PROJECT_ROWS
from loregate.gate.change import MAX_LOG_ENTRY, editing
from loregate.search import language, query
from loregate.search.documents import MAX_SOURCE_BYTES
from loregate.upkeep.proposal import MAX_PROPOSAL_BYTES, Edit, Proposal, proposal_file
from loregate.upkeep.verify import MAX_DAYS
from tests.limits.table import Tried, fill, limit, line, padded, prose, ran, write_sparse
from tests.wikis import REPOSITORY, page
from vault.layout import MAX_HOT_CHARACTERS
from vault.pages.body import MAX_FRONT_MATTER
from vault.pages.escape import MAX_SLUG_BYTES
from vault.pages.parser import MAX_PAGE_BYTES
from vault.pages.types import MAX_SCHEMA_BYTES
from vault.pages.yaml_text import MAX_DEPTH, MAX_EXPANDED
from vault.schemas import MAX_EXPANDED_VALUES
from vault.settings import MAX_SETTINGS_BYTES
from vault.snapshot import MAX_FILE_BYTES


def linted(wiki, lore, path, content):
    wiki.write(path, content)
    return ran(lore("lint"))


@limit("A file in git", MAX_FILE_BYTES, "MiB", "larger than 100 MiB", costly=True)
def file_size(size, wiki, lore):
    write_sparse(wiki.root / "pages/firing.mp4", b"\0\1\2\3" * 2000, size)
    synced = ran(lore("sync"))
    assert ("firing.mp4" in wiki.git("ls-files")) == synced.worked
    return synced


@limit("A page", MAX_PAGE_BYTES, "MiB", "larger than 2 MiB")
def page_size(size, wiki, lore):
    return linted(wiki, lore, "pages/kiln.md", page(body=prose(size - len(page(body="")))))


@limit("Front matter", MAX_FRONT_MATTER, "characters", "longer than 65,536 characters")
def front_matter(size, wiki, lore):
    start = page(body="").strip("-\n") + "\nnotes: "
    return linted(wiki, lore, "pages/kiln.md", f"---\n{padded(start, size - 1)}\n---\n")


@limit("Nesting in front matter", MAX_DEPTH, "levels", "nested more than 20 deep")
def nesting(size, wiki, lore):
    nested = "{a: " * (size - 1) + "x" + "}" * (size - 1)
    return linted(wiki, lore, "pages/kiln.md", page(notes=nested))


@limit("Front matter with its aliases written out", MAX_EXPANDED, "characters", "aliases expand")
def aliases(size, wiki, lore):
    # A key counts its letters, and a value its letters and one more.
    fixed = len("title" + "Kiln " + "type" + "concept " + "updated" + "2026-01-05 " + "ab" + " c ")
    copies, rest = divmod(size - fixed - 1, 1000)
    fields = {"a": "&a " + "x" * 999, "b": f"[{'*a, ' * (copies - 1)}]", "c": "x" * (rest + 1)}
    return linted(wiki, lore, "pages/kiln.md", page(**fields))


@limit("A name made from a title", MAX_SLUG_BYTES, "bytes")
def slug(size, wiki, lore):
    made = lore("new", "concept", "k" * size, "--dry-run", "--json").json
    return Tried(made["path"] == f"pages/{'k' * size}.md")


@limit("`lore.toml`", MAX_SETTINGS_BYTES, "KiB", "larger than 256 KiB")
def settings(size, wiki, lore):
    return linted(wiki, lore, "lore.toml", padded('[wiki]\nid = "testwiki"\n# ', size))


@limit("A type's schema", MAX_SCHEMA_BYTES, "KiB", "larger than 256 KiB")
def type_schema(size, wiki, lore):
    return linted(wiki, lore, "types/pot.schema.json", padded('{"description": "', size, '"}'))


@limit("A schema with each `$ref` written out", MAX_EXPANDED_VALUES, "values", "references expand")
def references(size, wiki, lore):
    # A use is 1,000 values: itself, its `$ref`, the definition, its list and 996 items.
    uses, rest = divmod(size - 3, 1000)
    schema = {"$defs": {"a": {"examples": [0] * 996}}, "allOf": [{"$ref": "#/$defs/a"}] * uses}
    schema["examples"] = [0] * rest
    return linted(wiki, lore, "types/pot.schema.json", json.dumps(schema))


@limit("`hot.md`", MAX_HOT_CHARACTERS, "characters", "a session is given 4,000")
def hot(size, wiki, lore):
    said = linted(wiki, lore, "hot.md", prose(size)).said
    return Tried("hot-too-long" not in said, said)


@limit("An entry in `log.md`", MAX_LOG_ENTRY, "characters")
def log_entry(size, wiki, lore):
    with editing(wiki) as change:
        change.log("note", "k" * size)
        change.apply()
    return Tried("k" * size in wiki.read("log.md"))


@limit("The catalogue in `index.md`", MAX_LISTED, "pages", "and 1 older", costly=True)
def catalogue(size, wiki, lore):
    wiki.write("index.md", (REPOSITORY / "template/index.md.jinja").read_text())
    fill(wiki, {f"pages/pot{n}.md": page(f"Pot {n}") for n in range(size)})
    lore("repair")
    return Tried(wiki.read("index.md").count("[[pages/pot") == size, wiki.read("index.md"))


@limit("The table in `hot.md`", MAX_PROJECT_ROWS, "projects", "and 1 older")
def project_table(size, wiki, lore):
    wiki.write("hot.md", (REPOSITORY / "template/hot.md").read_text())
    index = page("Shop", type="project-index", status="active", started="2026-01-05")
    fill(wiki, {f"projects/shop{n}/index.md": index for n in range(size)})
    lore("repair")
    return Tried(wiki.read("hot.md").count("[[projects/shop") == size, wiki.read("hot.md"))


@limit("A proposal in `review/`", MAX_PROPOSAL_BYTES, "MiB", "larger than 32 MiB", costly=True)
def proposal(size, wiki, lore):
    edit = Edit("pages/kiln.md", None, page().encode())
    data = proposal_file(Proposal("A new page", "repair", [edit]))[1].decode()
    wiki.write("review/big.md", f"{data}\n{prose(size - len(data) - 1)}")
    return ran(lore("review", "accept", "big"))


@limit("`lore verify --days`", MAX_DAYS, "days", "too far off")
def days(size, wiki, lore):
    wiki.write("pages/kiln.md", page())
    return ran(lore("verify", "kiln", "--days", size))


@limit("A query", query.LONGEST, "characters", "longer than 2,000 characters")
def query_size(size, wiki, lore):
    wiki.write("pages/kiln.md", page())
    return ran(lore("search", line(size)))


@limit("Terms of a query", query._MOST_TERMS, "terms")
def terms(size, wiki, lore):
    wiki.write("pages/kiln.md", page(body="Number 999.\n"))
    words = [*range(100, 100 + size - 1), 999]
    return Tried(bool(lore("search", *words, "--json").json["hits"]))


@limit("A word", language._LONGEST_WORD, "characters")
def word(size, wiki, lore):
    wiki.write("pages/kiln.md", page(body="7" * (size - 1) + "1\n"))
    return Tried(not lore("search", "7" * (size - 1) + "2", "--json").json["hits"])


@limit("A source's text, to search or read", MAX_SOURCE_BYTES, "MiB", "first 32 MiB", costly=True)
def source_text(size, wiki, lore, serve):
    wiki.write("sources/diary.txt", prose(size - 8) + " celadon")
    found = lore("search", "celadon", "--sources")
    assert serve().raw("read", path="sources/diary.txt").is_error == bool(found.err)
    return Tried("sources/diary.txt" in found.out and not found.err, found.err)
