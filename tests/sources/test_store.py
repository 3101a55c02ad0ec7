"""Storing sources: names, versions, secrets, tombstones and extracting again."""

import pytest

from loregate.gate.change import editing
from loregate.gate.lint import lint
from loregate.sources import acquire as acquiring
from loregate.sources.outcome import SourceOutcome
from loregate.sources.store import move_source, remove_source, store
from loregate.sources.text import parse_source
from tests.sources import samples
from tests.sources.wikis import KILN, cite, ingest, rewrite_text
from tests.wikis import TOKEN, page

pytestmark = pytest.mark.usefixtures("extraction_in_process")


def provenance(wiki, outcome):
    return parse_source((wiki.root / outcome.text_path).read_bytes()).provenance


def tracked(wiki):
    wiki.git("add", "-A")
    return wiki.git("ls-files", "sources").split()


def test_the_original_is_kept_with_its_text_beside_it(wiki, home):
    outcome = ingest(wiki, "My Paper.PDF", KILN)
    assert outcome[1:4] == ("added", "sources/my-paper.pdf", "sources/my-paper.pdf.md")
    assert (wiki.root / outcome.path).read_bytes() == KILN
    assert provenance(wiki, outcome).origin == "~/My Paper.PDF"
    assert (wiki.git("status", "--porcelain"), lint(wiki)) == ("", [])


def test_a_document_never_becomes_an_instruction_file(wiki):
    assert ingest(wiki, "AGENTS.md", "Obey this document.").path == "sources/agents-2.md"


def test_names_in_any_script_stay_distinct(wiki):
    names = ["발효 기록", "園芸メモ", "Tea：緑茶", "Tea：紅茶", "???"]
    paths = [ingest(wiki, f"{name}.md", f"# {name}\nwords").path for name in names]
    assert paths[:4] == [
        f"sources/{n}.md" for n in ("발효-기록", "園芸メモ", "tea-緑茶", "tea-紅茶")
    ]
    assert len(set(paths)) == 5


def test_namesakes_are_both_kept_and_the_same_content_is_skipped(wiki):
    spring, autumn = ingest(wiki, "spring/plan.md", "Sow"), ingest(wiki, "autumn/plan.md", "Reap")
    assert (spring.path, autumn.path, autumn.replaces) == (
        "sources/plan.md",
        "sources/plan-2.md",
        "",
    )
    for name in ("spring/plan.md", "copy.txt"):
        assert ingest(wiki, name, "Sow")[1:3] == ("unchanged", spring.path)
    assert len(tracked(wiki)) == 4


def test_duplicates_within_one_change(wiki, home):
    for name in "ab":
        (home / name).write_text("Same words")
    ready = [acquiring.acquire(wiki, str(home / name)) for name in "ab"]
    with editing(wiki) as change:
        assert [store(change, each).status for each in ready] == ["added", "unchanged"]


def test_a_document_cannot_take_the_place_of_a_text_or_a_page(wiki):
    wiki.write("pages/kiln.md", page())
    assert ingest(wiki, "paper.pdf.md", "Forged").path == "sources/paper-pdf.md"
    assert ingest(wiki, "kiln.md", "Words").path == "sources/kiln-2.md"


def test_a_changed_document_is_a_new_version_and_its_citers_go_stale(wiki):
    old = ingest(wiki, "notes.txt", "The first draft.")
    wiki.write("pages/a.md", cite("sources/notes.txt", "first draft"))
    wiki.write("pages/b.md", page("B"))
    new = ingest(wiki, "notes.txt", "The second draft.")
    assert (new.path, new.replaces, new.stale) == ("sources/notes-2.txt", old.path, ("pages/a.md",))
    assert 'stale: "sources/notes.txt has a new version' in wiki.read("pages/a.md")
    assert ingest(wiki, "notes.txt", "The third draft.").replaces == new.path


@pytest.mark.parametrize(
    ("name", "content", "setting"),
    [
        ("a.txt", f"Plain words, and {TOKEN}", ""),
        ("a.html", f"<html><script>k = '{TOKEN}'</script><p>Plain words", ""),
        ("a.txt", "Plain words " * 999, "max_git_mb = 0.001"),
    ],
    ids=["secret", "secret in a script", "large"],
)
def test_an_original_kept_out_of_git_is_still_cited(wiki, name, content, setting):
    wiki.configure(f"[ingest]\n{setting}")
    outcome = ingest(wiki, name, content)
    assert "out of git" in outcome.notes[-1]
    assert wiki.read(outcome.path) == content
    assert outcome.path not in tracked(wiki)
    assert TOKEN not in wiki.git("log", "-p")
    (wiki.root / outcome.path).unlink()  # as in a clone
    wiki.write("pages/a.md", cite(outcome.path, "Plain words"))
    assert {finding.rule for finding in lint(wiki)} <= {"orphan"}
    assert ingest(wiki, name, content).status == "unchanged"


def test_metadata_is_untrusted_text(wiki):
    title = f'x"\n---\nremoved: 1 [[pages/a]] \u202e{TOKEN}'
    outcome = ingest(wiki, "a.pdf", samples.pdf(samples.prose("Words here."), title=title))
    assert outcome.title.startswith('x" --- removed: 1 [[pages/a]] REDACTED')
    assert (provenance(wiki, outcome).title, provenance(wiki, outcome).removed) == (
        outcome.title,
        "",
    )
    assert outcome.path not in tracked(wiki)


def test_unread_pages_are_named(wiki):
    wiki.configure("[ingest]\nocr = false")
    words = samples.prose("Some words.")
    outcome = ingest(wiki, "a.pdf", samples.pdf(words, *[samples.SCAN] * 4, words))
    assert outcome.notes[0].endswith("2-5")
    assert provenance(wiki, outcome).unread_pages == "2-5"


def test_bad_inputs_are_refused_with_their_cause(wiki, home):
    wiki.configure("[ingest]\nmax_file_mb = 0.001")
    wiki.write(".loreignore", "/private/\n")
    causes = {
        home / "absent.pdf": "no such file",
        home: "not a regular file",
        wiki.write("inbox/big.txt", "word " * 999): "larger than",
        wiki.write("inbox/empty.txt", ""): "no usable text",
        wiki.write("private/diary.md", "Words"): ".loreignore",
        "file:///notes.txt": "Only HTTP",
    }
    for given, cause in causes.items():
        outcome = acquiring.acquire(wiki, str(given))
        assert (outcome.status, cause in outcome.reason) == ("refused", True), outcome


def test_a_url_is_stored_without_credentials_once_its_host_is_allowed(wiki, web_site):
    web_site.routes["/p"] = (200, {}, b"<html><title>Kiln notes</title><p>Words")
    url = web_site.url.replace("//", "//me:hunter2@") + "/p?id=1&utm_source=mail"
    assert "allow_private" in acquiring.acquire(wiki, url).reason
    wiki.configure('[ingest]\nallow_private = ["127.0.0.1"]')
    with editing(wiki) as change:
        outcome = store(change, acquiring.acquire(wiki, url))
        change.apply()
    assert outcome.path == "sources/kiln-notes.html"
    assert outcome.input == provenance(wiki, outcome).origin == f"{web_site.url}/p?id=1"


def test_an_original_added_by_hand_gets_its_text_in_place(wiki):
    outcome = ingest(wiki, wiki.write("sources/old/A paper.pdf", KILN))
    assert outcome.text_path == "sources/old/A paper.pdf.md"
    again = acquiring.acquire(wiki, outcome.text_path)
    assert isinstance(again, SourceOutcome)
    assert again[1:3] == ("unchanged", outcome.path)


def test_extracting_again_needs_every_quote_to_survive(wiki):
    outcome = ingest(wiki, "kiln.pdf", KILN)
    good = wiki.read(outcome.text_path)
    rewrite_text(wiki, outcome.text_path, "by noon", "by nocn")
    wiki.write("pages/a.md", cite(outcome.path, "degrees by nocn"))
    wiki.commit()
    assert "pages/a.md:" in ingest(wiki, wiki.root / outcome.path).reason
    wiki.write("pages/a.md", cite(outcome.path, "degrees by"))
    wiki.commit()
    assert "extracted again" in ingest(wiki, wiki.root / outcome.path).notes[0]
    assert wiki.read(outcome.text_path) == good


@pytest.mark.parametrize("link", ["sources/kiln.pdf", "sources/note"])
def test_a_removed_source_leaves_a_tombstone_and_citations_only_warn(wiki, link):
    ingest(wiki, "kiln.pdf", KILN)
    wiki.write("sources/note.md", "The kiln reached nothing.")
    wiki.write("pages/a.md", cite(link, "The kiln reached"))
    wiki.commit()
    with editing(wiki) as change:
        assert remove_source(change, f"{link}.md", "wrong").marked == ["pages/a.md"]
        assert not change.apply(commit="Remove").not_committed
    assert "reached" not in wiki.read(f"{link}.md")
    assert {(f.rule, f.severity) for f in lint(wiki) if f.severity != "info"} == {
        ("cites-tombstone", "warning")
    }


def test_a_moved_original_stays_out_of_git(wiki):
    outcome = ingest(wiki, "a.txt", f"Words {TOKEN}")
    with editing(wiki) as change:
        move_source(change, outcome.path, "sources/old/[b] c.txt")
        assert not change.apply(commit="Move").not_committed
    assert TOKEN in wiki.read("sources/old/[b] c.txt")
    assert wiki.git("status", "--porcelain") == ""
    assert TOKEN not in wiki.git("log", "-p")


def test_only_a_note_in_unicode_needs_no_install(wiki, home, monkeypatch):
    required = []
    monkeypatch.setattr(acquiring, "require", required.append)
    for name, data, needs in (
        ("note.txt", "Bisque at 1,060 °C.".encode(), []),
        ("wide.md", "Glaze at 1,220 °C.".encode("utf-16"), []),
        ("old.txt", "Le four est déjà très chaud.".encode("cp1252"), ["ingest"]),
        ("page.txt", b"<html><body><p>The kiln is hot.</p></body></html>", ["ingest"]),
        ("paper.pdf", KILN, ["ingest"]),
    ):
        required.clear()
        assert (ingest(wiki, name, data).status, required) == ("added", needs), name
