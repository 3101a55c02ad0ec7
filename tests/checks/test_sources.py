"""The gate on citations and on sources."""

import re
import shlex

import pytest

from loregate.gate.engine import gate
from tests.sources.wikis import KILN, cite, ingest, rewrite_text
from vault.snapshot import head_and_staged

PDF, TEXT = "sources/kiln.pdf", "sources/kiln.pdf.md"


@pytest.fixture(autouse=True)
def kiln(wiki, extraction_in_process):
    ingest(wiki, "kiln.pdf", KILN)


def findings(wiki):
    wiki.git("add", "-A")
    return gate(*head_and_staged(wiki))


def errors(wiki):
    return {(found.path, found.rule) for found in findings(wiki) if found.severity == "error"}


@pytest.mark.parametrize(
    ("link", "quote", "rule", "hint"),
    [
        (f"{PDF}#page=2", "The kiln reached 1,200 degrees", None, ""),
        ("kiln.pdf#page=2&selection=1,0,1,9|p. 2", "kiln … by noon", None, ""),
        (TEXT, "dug in spring", None, ""),
        (f"{PDF}#page=1", None, None, ""),
        (f"{PDF}#page=2", "reached 1,300 degrees", "unverified-quote", "page 2 .*reached 1,200"),
        (f"{PDF}#page=1", "reached 1,200 degrees", "unverified-quote", "write #page=2"),
        (PDF, "zzzz", "unverified-quote", "Nothing in"),
        (f"{PDF}#page=3", None, "missing-page", "last page .* is 2"),
        (f"{PDF}#page=two", "by noon", "missing-page", "write #page=2"),
        ("sources/other.pdf#page=1", None, "missing-source", "lore ingest"),
        ("other.pdf", "by noon", "missing-source", "lore ingest"),
        ("Kiln", "by midnight", "missing-source", "mend the link"),
    ],
)
def test_a_citation(wiki, link, quote, rule, hint):
    wiki.write("pages/a.md", cite(link, quote))
    found = [finding for finding in findings(wiki) if finding.severity == "error"]
    assert [(finding.rule, finding.line) for finding in found] == ([(rule, 8)] if rule else [])
    assert all(re.search(hint, finding.hint) for finding in found)


def test_a_hand_added_note_is_its_own_text_and_a_bare_pdf_has_none(wiki):
    wiki.write("sources/note.md", "Glaze\r\nruns.".encode("utf-16"))
    wiki.write("sources/bare.pdf", KILN)
    wiki.write("pages/a.md", cite("sources/note", "Glaze runs"))
    wiki.write("pages/b.md", cite("sources/bare.pdf", "by noon"))
    assert errors(wiki) == {("pages/b.md", "unverified-quote")}


def test_a_session_log_answers_for_its_quotes_but_blocks_no_later_change(wiki):
    log = "projects/studio/session-log/first.md"
    wiki.write(log, cite(PDF, "never said"))
    assert errors(wiki) == {(log, "unverified-quote")}
    wiki.write(log, cite(PDF, "by noon"))
    assert errors(wiki) == set()
    wiki.commit()
    for path in (PDF, TEXT):
        wiki.git("mv", path, path.replace("kiln", "oven"))
    assert errors(wiki) == set()
    wiki.commit()
    wiki.write(log, wiki.read(log) + "\nMore.\n")
    assert errors(wiki) == set()


def test_an_old_false_quote_only_warns(wiki):
    wiki.write("pages/a.md", cite(PDF, "never said"))
    wiki.commit()
    wiki.write("pages/a.md", wiki.read("pages/a.md") + "\nMore.\n")
    assert [(f.rule, f.severity) for f in findings(wiki)] == [("unverified-quote", "warning")]


def test_editing_the_text_cannot_vouch_for_a_quote(wiki):
    wiki.write("pages/a.md", cite(PDF, "by midnight"))
    wiki.write(TEXT, wiki.read(TEXT).replace("noon", "midnight"))
    assert errors(wiki) == {(TEXT, "source-changed"), ("pages/a.md", "unverified-quote")}
    rewrite_text(wiki, TEXT, "", "")
    assert errors(wiki) == {("pages/a.md", "unverified-quote")}
    for path in (PDF, TEXT):
        wiki.git("mv", path, path.replace("kiln", "oven"))
    wiki.write("pages/a.md", cite("sources/oven.pdf", "by midnight"))
    assert errors(wiki) == {("pages/a.md", "unverified-quote")}


def test_a_text_written_beside_a_note_cannot_either(wiki):
    wiki.write("sources/note.md", "Glaze runs.")
    wiki.commit()
    wiki.write("sources/note.md.md", "Glaze sings.")
    wiki.write("pages/a.md", cite("sources/note", "Glaze sings"))
    assert errors(wiki) == {("pages/a.md", "unverified-quote")}


def test_a_changed_or_removed_text_rechecks_untouched_pages(wiki):
    wiki.write("pages/a.md", cite(PDF, "by noon"))
    wiki.commit()
    rewrite_text(wiki, TEXT, "spring", "Spring")
    assert errors(wiki) == set()
    rewrite_text(wiki, TEXT, "noon", "dusk")
    assert errors(wiki) == {("pages/a.md", "unverified-quote")}
    wiki.git("rm", "-qf", PDF, TEXT)
    assert {("pages/a.md", "missing-source"), (PDF, "source-removed")} <= errors(wiki)


@pytest.mark.parametrize(
    ("path", "content", "rule"),
    [
        (PDF, KILN + b"\n", "source-changed"),
        (PDF, None, "source-removed"),
        (TEXT, "No provenance any more.", "source-changed"),
        (TEXT, None, "source-removed"),
    ],
    ids=range(4),
)
def test_a_source_is_immutable_and_the_remedy_works(wiki, path, content, rule):
    wiki.write(path, content) if content else (wiki.root / path).unlink()
    [found] = findings(wiki)
    assert (found.path, found.rule, found.severity) == (path, rule, "error")
    wiki.git(*shlex.split(re.search("`git (.*?)`", found.hint)[1]))
    assert findings(wiki) == []


def test_a_source_may_move_within_sources_but_not_change_on_the_way(wiki):
    for path in (PDF, TEXT):
        wiki.git("mv", path, path.replace("kiln", "oven"))
    assert errors(wiki) == set()
    wiki.write("sources/oven.pdf", KILN + b"\n")
    assert errors(wiki) == {(PDF, "source-removed"), ("sources/oven.pdf", "source-changed")}


def test_a_local_original_forced_into_git_is_refused(wiki):
    wiki.configure("[ingest]\nmax_git_mb = 0")
    wiki.git("add", "-f", ingest(wiki, "big.txt", "Many words").path)
    assert errors(wiki) == {("sources/big.txt", "source-local-only")}
