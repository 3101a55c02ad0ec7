import codecs

import pytest

from loregate.search.access import Access, NotFound, Redactor
from loregate.search.browse import list_entries, neighbours, visible_findings
from loregate.search.reading import PART_BYTES, read
from tests.wikis import TOKEN, page
from vault.errors import UsageError


@pytest.mark.parametrize("name", ["pages/kiln.md", "pages/kiln", "Kiln", "[[kiln#Top|oven]]"])
def test_a_page_is_read_by_path_name_or_link(studio, name):
    found = read(studio, name)
    assert (found.cite, found.path, found.whole) == ("[[pages/kiln]]", "pages/kiln.md", True)
    assert found.text == studio.read("pages/kiln.md")


def test_nothing_hidden_is_reached_by_any_spelling(studio, tmp_path):
    (tmp_path / "outside.md").write_text("unseen")
    for path in (".lore/notes.md", "inbox/letter.md", "review/draft.md", ".git/notes.md"):
        studio.write(path, "unseen")
    targets = ["../../outside.md", "../private/diary.md", "faraway.md", "../inbox/letter.md"]
    targets += ["../.git/config", "../lore.toml", "../sources/payslip.pdf.md", "loop-7.md"]
    links = [f"pages/loop-{number}.md" for number in range(len(targets))]
    for link, target in zip(links, targets, strict=True):
        (studio.root / link).symlink_to(target)
    (studio.root / "pages/up").symlink_to(tmp_path)
    (studio.root / "sources/far.md").symlink_to("../pages/faraway.md")
    names = ["../outside.md", str(tmp_path / "outside.md"), "pages/../private/diary.md", "diary"]
    names += ["private/diary.md", "PRIVATE/diary.md", "pages/faraway.md", "faraway", "lore.toml"]
    names += [".git/config", ".git/notes.md", ".lore/notes.md", "inbox/letter.md", "sources/far.md"]
    names += ["review/draft.md", "sources/payslip.pdf", "sources/payslip.pdf.md", "pages", ""]
    names += ["pages/up/outside.md", "a\0.md", "\ud800.md", "x" * 300 + ".md", "pages/kiln.md/a.md"]
    for name in names + links:
        with pytest.raises(NotFound):
            read(studio, name)


def test_the_parts_of_a_long_page_add_up_and_never_split_a_secret(studio):
    body = "陶" * (PART_BYTES // 3 - 25) + f" {TOKEN} " + "A line of text.\n" * 4000
    studio.write("pages/long.md", page("Long", body))
    parts = [read(studio, "long")]
    while parts[-1].next_offset:
        parts.append(read(studio, "long", parts[-1].next_offset))
    assert all(len(part.text.encode()) <= PART_BYTES and not part.whole for part in parts)
    assert "".join(part.text for part in parts) == studio.read("pages/long.md").replace(
        TOKEN, "REDACTED(github-token)"
    )
    with pytest.raises(UsageError):
        read(studio, "long", 10**6)


@pytest.mark.parametrize("mark, codec", [(codecs.BOM_UTF8, "utf-8"), (b"", "utf-16")])
def test_a_page_reads_the_same_however_it_was_saved(studio, mark, codec):
    clean = read(studio, "kiln")
    for path in ("pages/kiln.md", "pages/faraway.md"):
        studio.write(path, mark + studio.read(path).replace("\n", "\r\n").encode(codec))
    assert read(studio, "kiln")._replace(version=clean.version) == clean
    with pytest.raises(NotFound):
        read(studio, "faraway")


def test_a_source_is_read_from_the_page_that_a_citation_names(studio):
    found = read(studio, "[[sources/manual.pdf#page=2]]")
    assert found.cite == "[[sources/manual.pdf#page=2]]"
    assert found.text.strip().startswith("Replace the thermocouple")
    assert read(studio, "sources/manual.pdf.md").cite == "[[sources/manual.pdf#page=1]]"
    with pytest.raises(UsageError, match="no such page"):
        read(studio, "sources/manual.pdf", page=3)


def test_listings_neighbours_findings_and_the_log_leave_out_what_is_hidden(studio):
    studio.write("pages/loose.md", page("Loose", "[[unwritten]]\n"))
    found = [
        list_entries(studio),
        list_entries(studio, "sources"),
        neighbours(studio, "kiln", 3),
        visible_findings(studio),
        read(studio, "log.md"),
    ]
    for word in ("unseen", "faraway", "diary", "payslip", "nowhere"):
        assert word not in str(found)
    assert [one.path for one in found[1].entries] == ["sources/manual.pdf"]
    assert [(one.path, one.outgoing) for one in found[2].neighbours] == [
        ("pages/glaze.md", ["links_to"])
    ]
    assert "broken-link" in [one.rule for one in found[3].findings]
    assert "[[kiln]]" in found[4].text


def test_a_listing_is_paged(studio):
    first = list_entries(studio, "pages/", "Concept", limit=1)
    second = list_entries(studio, offset=first.next_offset, limit=1)
    assert (first.total, second.next_offset) == (2, None)
    assert first.entries != second.entries


def test_a_message_names_no_hidden_file(studio):
    said = "Did you mean `faraway`? See [[pages/faraway]], private/diary.md and pages/kiln.md."
    assert Redactor(Access(studio)).scrubbed(said) == (
        "Did you mean `(hidden)`? See [[(hidden)]], (hidden) and pages/kiln.md."
    )
