"""The limits on what a browser sends to the reader, and on what one view shows."""

import re
import shutil

from loregate.reader.app import MAX_FORM_BYTES
from loregate.reader.markup.diffs import MAX_ROWS, diff_rows
from loregate.reader.views import pages
from loregate.reader.views.ask import MAX_CONVERSATIONS, MAX_RUNS
from loregate.reader.views.health import MAX_OF_ONE_KIND
from loregate.reader.views.history import MAX_REVISIONS
from loregate.reader.views.pages import MAX_BACKLINKS
from loregate.search.query import LONGEST
from loregate.synthesis import traces as trace
from tests.limits.table import Tried, default, fill, limit, padded, prose, stated
from tests.wikis import REPOSITORY, page
from vault.pages.parser import MAX_PAGE_BYTES

_GROUPING = (REPOSITORY / "loregate/reader/static/graph/groups.js").read_text()

stated("Groups in the graph", int(re.search(r"MOST_GROUPS = (\d+)", _GROUPING)[1]), "groups")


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
