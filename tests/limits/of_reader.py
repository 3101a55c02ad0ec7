"""The limits on what a browser sends to the reader, and on what one view shows."""

import re
import shutil

from loregate.reader.app import MAX_FORM_BYTES
from loregate.reader.markup.diffs import MAX_ROWS, diff_rows
from loregate.reader.markup.raw_html import MAX_OPEN_TAGS
from loregate.reader.markup.render import MAX_EMBED_DEPTH, MAX_EMBEDS
from loregate.reader.markup.typesetting import MAX_FORMULA, MAX_TYPESET, Typesetter
from loregate.reader.views import pages
from loregate.reader.views.ask import MAX_CONVERSATIONS, MAX_RUNS
from loregate.reader.views.health import MAX_OF_ONE_KIND
from loregate.reader.views.history import MAX_REVISIONS
from loregate.reader.views.pages import MAX_BACKLINKS
from loregate.reader.views.review import MAX_AT_ONCE
from loregate.search.query import LONGEST
from loregate.synthesis import traces as trace
from tests.limits.table import Tried, default, fill, limit, padded, prose, stated
from tests.wikis import REPOSITORY, page
from vault.pages.parser import MAX_PAGE_BYTES

_GROUPING = (REPOSITORY / "loregate/reader/static/graph/groups.js").read_text()

stated("Groups in the graph", int(re.search(r"MOST_GROUPS = (\d+)", _GROUPING)[1]), "groups")

_DRAWING = (REPOSITORY / "loregate/reader/static/prose.js").read_text()
stated("Time to draw a diagram", int(re.search(r"A_DIAGRAM = (\d+)", _DRAWING)[1]), "seconds")


def lacking(words, answer):
    assert answer.is_success, answer.text
    return Tried(words not in answer.text, answer.text)


@limit("A form", MAX_FORM_BYTES, "KiB", "larger than 64 KiB")
def form(size, site):
    answer = site.post("ask", content=padded("question=kiln&rest=", size))
    return Tried(answer.is_success, answer.text)


@limit("A dropped file", default("ingest", "max_file_mb") * 10**6, "MB", "300 MB", costly=True)
def dropped(size, site, monkeypatch):
    monkeypatch.setattr("loregate.reader.drops.Drops.add", lambda _, drop: drop.upload.unlink())
    answer = site.post("ingest", params={"name": "a.pdf"}, content=bytes(size))
    return Tried(answer.is_success, answer.text)


@limit("A query in the reader", LONGEST // 2, "characters")
def query(size, site):
    return Tried("7" * size in site.get("search", params={"q": "7" * size}).text)


@limit("A page, to show it formatted", MAX_PAGE_BYTES, "characters", "<pre", costly=True)
def formatted(size, wiki, open_reader):
    wiki.write("pages/kiln.md", page(body=prose(size)))
    return lacking('class="exact"', open_reader(wiki).get("read/pages/kiln.md"))


@limit("Embeds within embeds", MAX_EMBED_DEPTH, "levels", "too deeply")
def embed_depth(size, wiki, open_reader):
    chain = {f"pots/{n}.md": page(body=f"![[{n + 1}]]") for n in range(size)}
    fill(wiki, chain | {f"pots/{size}.md": page()})
    return lacking("not-embedded", open_reader(wiki).get("read/pots/0.md"))


@limit("Embeds in one view", MAX_EMBEDS, "embeds", "embeds too much")
def embeds(size, wiki, open_reader):
    fill(wiki, {"pots/all.md": page(body="![[one]]\n" * size), "pots/one.md": page()})
    return lacking("not-embedded", open_reader(wiki).get("read/pots/all.md"))


@limit("What one view embeds", MAX_PAGE_BYTES, "characters", "embeds too much", costly=True)
def embedded_text(size, wiki, open_reader):
    # Comments write no HTML, so only what is read counts.
    halves = {"pots/a.md": size // 2, "pots/b.md": size - size // 2}
    files = {path: padded("%%", length, "%%") for path, length in halves.items()}
    fill(wiki, files | {"pots/all.md": page(body="![[a]] ![[b]]")})
    return lacking("not-embedded", open_reader(wiki).get("read/pots/all.md"))


@limit("A formula", MAX_FORMULA, "characters", "5,000 characters")
def formula(size):
    html = Typesetter().formula(
        "{" * (size // 2) + "}" * (size // 2) + "x" * (size % 2), is_block=True
    )
    return Tried(html.startswith("<math"), html)


@limit("Formulas and coloured code in one view", MAX_TYPESET, "characters")
def coloured_code(size):
    return Tried("<span" in Typesetter().code(padded("# ", size), "python"))


@limit("Open HTML tags", MAX_OPEN_TAGS, "tags", "&lt;div&gt;")
def open_tags(size, wiki, open_reader):
    wiki.write("pages/kiln.md", page(body="<div>" * size))
    return lacking("&lt;div&gt;", open_reader(wiki).get("read/pages/kiln.md"))


@limit("A page of a source", pages.PART_LENGTH, "characters", "offset=")
def source_page(size, wiki, open_reader):
    wiki.write("sources/diary.txt", prose(size))
    return lacking("offset=", open_reader(wiki).get("read/sources/diary.txt"))


@limit("Backlinks", MAX_BACKLINKS, "links", "And 1 more", costly=True)
def backlinks(size, wiki, open_reader):
    fill(wiki, {f"pots/{n}.md": page(f"Pot {n}", "[[kiln]]\n") for n in range(size)})
    wiki.write("pages/kiln.md", page())
    return lacking("lists them all", open_reader(wiki).get("read/pages/kiln.md"))


@limit("A page's history", MAX_REVISIONS, "commits", costly=True)
def history(size, wiki, open_reader):
    for number in range(size):
        wiki.write(f"pages/{size}.md", page(body=f"{size} {number}\n" * 50))
        wiki.commit()
    return Tried(open_reader(wiki).get(f"history/pages/{size}.md").text.count("commit=") >= size)


@limit("A diff", MAX_ROWS, "lines", "1 more lines are not shown")
def diff(size):
    last = diff_rows(f"@@ -0,0 +1,{size - 1} @@\n" + "+Hot.\n" * (size - 1))[-1]
    return Tried(last.kind != "note", last.text)


@limit("Items decided together", MAX_AT_ONCE, "items", "1 more follow", costly=True)
def together(size, wiki, open_reader):
    fill(wiki, {f"review/idea-{number}.md": "An idea.\n" for number in range(size)})
    return lacking("more follow", open_reader(wiki).get("review?kind=all"))


@limit("Findings of one kind", MAX_OF_ONE_KIND, "findings", "lists the other 1", costly=True)
def findings(size, wiki, open_reader):
    wiki.write("pages/kiln.md", page(body="".join(f"[[pot {n}]]\n" for n in range(size))))
    return lacking("lists the other", open_reader(wiki).get("health?rule=broken-link"))


@limit("Conversations", MAX_CONVERSATIONS, "conversations", costly=True)
def conversations(size, studio, open_reader):
    site = open_reader(studio)
    for number in range(size):
        site.post("ask", data={"question": f"kiln number{number}."})
    return Tried("number0." in site.get("ask").text)


@limit("Traces", MAX_RUNS, "runs", costly=True)
def traces(size, wiki, open_reader, monkeypatch):
    monkeypatch.setenv("LORE_TRACE", "1")
    shutil.rmtree(wiki.state / "traces", ignore_errors=True)
    for number in range(size):
        with trace.run(wiki, f"number{number}."):
            pass
    return Tried("number0." in open_reader(wiki).get("traces").text)
