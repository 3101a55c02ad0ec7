"""The index is only a cache: it follows the files, hides what is hidden, and heals itself."""

import os
import sqlite3
import subprocess
import sys

import pytest

from loregate.search import index, tables, update, workers
from loregate.search.hits import list_pages
from loregate.search.search import search
from tests.wikis import REPOSITORY, page

SEARCH = "import sys; from loregate.cli.app import main; main(['search', 'kiln']);"


def found(wiki, query="kiln"):
    return sorted(hit.path for hit in search(wiki, query, limit=1000).hits)


def start_python(code):
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY)}
    return subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=-1, text=True)


def test_it_follows_editors_and_git(wiki):
    file = wiki.write("pages/a.md", page("Kiln"))
    wiki.commit()
    assert found(wiki) == ["pages/a.md"]
    before = file.stat()
    file.write_text(page("Oven"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (found(wiki), found(wiki, "oven")) == ([], ["pages/a.md"])
    wiki.git("checkout", ".")
    wiki.write("pages/new/deep/B.MD", page("Kiln"))
    assert found(wiki) == ["pages/a.md", "pages/new/deep/B.MD"]
    wiki.git("mv", "pages/a.md", "pages/new/c.md")
    (wiki.root / "pages/new/deep/B.MD").unlink()
    assert found(wiki) == ["pages/new/c.md"]


def test_only_what_changed_is_read(wiki, monkeypatch):
    for name in "abc":
        wiki.write(f"pages/{name}.md", page("Kiln"))
    found(wiki)
    read, parse = [], update.parse_page
    monkeypatch.setattr(
        update, "parse_page", lambda data, dialect: read.append(data) or parse(data, dialect)
    )
    wiki.write("pages/b.md", page("Oven"))
    assert found(wiki) == ["pages/a.md", "pages/c.md"]
    assert read == [page("Oven").encode()]


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(b"rubbish" * 999),
        lambda file: os.truncate(file, 9000),
        lambda file: sqlite3.connect(file).executescript("DELETE FROM texts"),
        lambda file: sqlite3.connect(file).executescript("DROP TABLE terms_data"),
    ],
)
def test_a_damaged_index_is_made_again(wiki, damage):
    wiki.write("pages/a.md", page("Kiln"))
    found(wiki)
    damage(index.Index(wiki).file)
    assert found(wiki) == ["pages/a.md"]


def test_an_index_from_other_code_is_made_again(wiki, monkeypatch):
    wiki.write("pages/a.md", page("Kiln"))
    found(wiki)
    sqlite3.connect(index.Index(wiki).file).executescript("DELETE FROM terms")
    assert found(wiki) == []
    monkeypatch.setattr(index, "code_stamp", lambda *folders: "newer")
    assert found(wiki) == ["pages/a.md"]


def test_one_bad_page_never_hides_another(wiki, lore):
    wiki.write("pages/a.md", page("*draft*", "The kiln."))
    wiki.write("pages/b.md", page("B", "The kiln."))
    wiki.write("pages/c.md", b"---\ntitle: [\n\xff kiln \0")
    wiki.write("pages/d.md", page("{a: [1]}", "kiln", tags="[null, {a: b}]", type="[1]"))
    os.mkfifo(wiki.root / "pages/pipe.md")
    for _ in range(2):
        result = lore("search", "kiln", "--json")
        assert sorted(hit["path"][6] for hit in result.json["hits"]) == list("abcd")
        assert "pages/a.md: line 2" in result.err and "pages/b.md" not in result.err


def test_every_way_of_saving_a_page_gives_the_same_hit(wiki):
    text = page("Kiln", "First line.\n\nThe café kiln.\n")
    crlf = text.replace("\n", "\r\n")
    for number, data in enumerate([text, crlf, "\ufeff" + crlf, crlf.encode("utf-16")]):
        wiki.write(f"pages/{number}.md", data)
    hits = search(wiki, "cafe").hits
    assert len(hits) == 4 and len({hit[1:] for hit in hits}) == 1


def test_hidden_pages_stay_hidden_as_the_rules_change(wiki, tmp_path, monkeypatch):
    for path in ("pages/a.md", "pages/_drafts/b.md", "review/c.md", "index.md", ".trash/d.md"):
        wiki.write(path, page("Kiln"))
    wiki.write("pages/laptop.md", page("Kiln", visibility_scope="machine:laptop"))
    (tmp_path / "outside.md").write_text(page("Kiln"))
    (wiki.root / "pages/out.md").symlink_to(tmp_path / "outside.md")
    (wiki.root / "pages/loop").symlink_to(wiki.root)
    assert found(wiki) == ["pages/a.md"]
    monkeypatch.setenv("LORE_DEVICE", "laptop")
    assert found(wiki) == ["pages/a.md", "pages/laptop.md"]
    wiki.write(".loreignore", "a.md\n")
    assert found(wiki) == [listed.path for listed in list_pages(wiki).pages] == ["pages/laptop.md"]
    wiki.configure('[pages]\nexclude = ["laptop.md"]')
    assert found(wiki) == []


def test_no_secret_is_stored(wiki):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    fields = {"tags": f"[{token}]", "aliases": f"[{token}]", "note": token, "status": token}
    wiki.write("pages/a.md", page(f"Kiln {token}", f"# {token}\nkiln {token}", **fields))
    (hit,) = search(wiki, "kiln").hits
    assert "REDACTED" in hit.snippet and "REDACTED" in hit.title
    assert token[4:].lower().encode() not in index.Index(wiki).file.read_bytes().lower()


def test_a_wiki_that_takes_no_index_is_still_searched(wiki):
    wiki.write("pages/a.md", page("Kiln"))
    wiki.write(".git/lore/index", "not a folder")
    assert found(wiki) == ["pages/a.md"]


def test_a_read_only_wiki_keeps_its_index_in_the_cache(wiki, tmp_path, monkeypatch):
    wiki.write("pages/a.md", page("Kiln"))
    monkeypatch.setenv("LORE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(os, "access", lambda *_: False)  # modes do not stop root
    assert found(wiki) == ["pages/a.md"]
    assert list(tmp_path.glob("cache/indexes/*/pages.db"))


def test_a_sqlite_without_fts5_is_explained(wiki, lore, monkeypatch):
    monkeypatch.setattr(tables, "_TABLES", tables._TABLES.replace("fts5(", "absent("))
    result = lore("search", "kiln")
    assert result.code == 1 and "FTS5" in result.err


def test_processes_share_one_first_index_built_on_several_cores(wiki):
    for number in range(450):
        wiki.write(f"pages/{number}.md", page("Kiln"))
    processes = [start_python(SEARCH) for _ in range(3)]
    assert [process.communicate()[0].count("Kiln") for process in processes] == [10] * 3
    assert len(found(wiki)) == 450


def test_the_batch_of_a_dead_worker_is_done_by_the_parent():
    parent = os.getpid()

    def work(batch):
        return os._exit(1) if batch == ["b"] and os.getpid() != parent else batch[0]

    assert list(workers._in_pool(work, [["a"], ["b"], ["c"], ["d"]], 2)) == list("abcd")


def test_a_fresh_index_needs_no_heavy_import(wiki):
    wiki.write("pages/a.md", page("Kiln"))
    found(wiki)
    said = start_python(SEARCH + "import vault.index.recall; print(*sys.modules)").communicate()[0]
    heavy = {
        "ruamel",
        "jsonschema",
        "markdown_it",
        "pathspec",
        "rich",
        "subprocess",
        "tomllib",
    }
    assert "pages/a.md" in said and heavy.isdisjoint(said.split())


def test_reindex_and_the_listing(wiki, lore):
    wiki.write("pages/a.md", page("Old", updated="2020-01-01"))
    wiki.write("pages/b.md", page("New"))
    wiki.write("sources/c.txt", "Text")
    assert lore("reindex").out == "Indexed 2 pages and 1 source.\n"
    assert list_pages(wiki, 1) == ([("pages/b.md", "New", "concept", "2026-01-05")], 2, False)


def test_workers_end_when_their_parent_is_killed():
    process = start_python(
        "import os, time\n"
        "from loregate.search import workers\n"
        "def work(batch):\n"
        "    time.sleep(batch[0])\n"
        "for _ in workers._in_pool(work, [[0], [40], [40]], 2):\n"
        "    print('started', flush=True)\n"
        "    os.kill(os.getpid(), 9)\n"
    )
    # The workers share the pipe, so it ends only when they have all gone.
    assert process.communicate(timeout=20)[0] == "started\n"
