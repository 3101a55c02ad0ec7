import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loregate.reader.markup.diffs import diff_rows
from loregate.reader.views.pages import PART_LENGTH
from tests.reader.rig import example_wiki, parsed, texts, view
from tests.support.reading import add_source
from tests.wikis import page

QUOTE = "Replace the thermocouple after two hundred firings"


@pytest.fixture
def shown(studio, site):
    def show(body, **fields):
        studio.write("pages/note.md", page("Note", body, **fields))
        return view(site, "read/pages/note.md")

    return show


def test_links_resolve_as_the_checks_resolve_them(studio, site, shown):
    studio.write("pages/C# & 100%?.md", page("Odd"))
    studio.write("pages/glaze.md", page("Glaze", "## Two *coats*\n\nDip it. ^dip\n"))
    note = shown(
        "[[KILN]] [[glaze#Two coats|coats]] [[glaze#^dip]] [odd](C%23%20&%20100%25%3F.md) [ref]\n"
        "`[[kiln]]` [[nowhere]] [[faraway]] %%[[kiln]]\n\n%% <!-- [[kiln]] -->\n\n"
        "| a | b |\n|---|--:|\n| [[kiln|bare]] | [[kiln\\|escaped]] |\n\n[ref]: glaze.md\n"
    )
    opened = {}
    for link in note.select(".prose a[href]"):
        address, _, anchor = link["href"].partition("#")
        target = view(site, address)
        opened[link.text] = target.find(id=anchor).text if anchor else target.h1.text
    assert opened == {
        **{"KILN": "Kiln", "coats": "Two coats", "glaze › ^dip": "Dip it.", "odd": "Odd"},
        **{"ref": "Glaze", "bare": "Kiln", "escaped": "Kiln"},
    }
    assert texts(note, ".prose .missing") == ["nowhere", "faraway"]
    assert texts(note, ".prose code") == ["[[kiln]]"]


def test_generated_regions_properties_and_pictures_have_working_links(studio, site, shown):
    studio.write("pages/cone.png", b"picture")
    note = shown(
        "<!-- LORE:X:START -->\n- [[kiln]]\n<!-- LORE:X:END -->\n\n![[cone.png]] ![b](cone.png)\n"
        "![far](https://example.com/a.png)\n",
        related="[glaze]",
        after='"[[kiln]]"',
    )
    assert texts(note, ".prose a[href], dd a[href]") == ["kiln", "far", "glaze", "kiln"]
    pictures = [site.get(site.origin + it["src"]) for it in note.select(".prose img")]
    assert [(it.content, it.headers["Content-Type"]) for it in pictures] == [
        (b"picture", "image/png")
    ] * 2


def test_backlinks_show_their_sentence_and_follow_edits(studio, site):
    studio.write("pages/ash.md", page("Ash", "First. Wood ash melts\ninto a [[glaze]]. Last.\n"))
    assert texts(view(site, "read/glaze"), ".backlinks li") == [
        "Ash Wood ash melts into a glaze.",
        "Kiln",
    ]
    (studio.root / "pages/ash.md").unlink()
    assert texts(view(site, "read/glaze"), ".backlinks li") == ["Kiln"]


def test_a_citation_opens_its_passage_with_the_verdict_of_the_checks(site, shown):
    note = shown(
        "A[^1] B[^2] C[^3] D[^4] E[^5] F[^6]\n\n"
        f'[^1]: [[sources/manual.pdf#page=2]] "{QUOTE}"\n'
        f'[^2]: [[sources/manual.pdf#page=1]] "{QUOTE}"\n'
        '[^3]: [[sources/manual.pdf]] "after three hundred firings"\n'
        '[^4]: [[kiln]] "stoneware at 1260 degrees"\n'
        "[^5]: [[sources/manual.pdf#page=1]]\n"
        '[^6]: [[note]] "only its own footnote says so"\n'
    )
    marks = note.select(".cite")
    states = ["verified", "failed", "failed", "verified", "unquoted", "plain"]
    assert [mark["class"][1] for mark in marks] == states
    right, misplaced, invented, of_a_page = (view(site, it["href"]) for it in marks[:4])
    assert (texts(right, "mark"), texts(right, ".banner b")) == ([QUOTE], ["Verified."])
    assert "The quote is on page 2" in texts(misplaced, ".banner.bad")[0]
    assert (texts(invented, "mark"), texts(invented, ".banner b")) == ([], ["Not verified."])
    assert texts(of_a_page, "mark") == ["stoneware at 1260 degrees"]


@pytest.mark.parametrize(
    ("body", "quote"),
    [
        ("Let it **cool\nslowly** for a day.\n", "it cool slowly for"),
        ("Let it cool\n<!-- page 2 -->\nslowly for a day.\n", "it cool slowly for"),
        ("See [the guide](https://example.com/cool) first.\n", "com/cool) first"),
        ("A line of filler.\n" * 5000 + "Let it cool slowly.\n", "it cool slowly"),
    ],
    ids=["emphasis", "two pages", "address", "long"],
)
def test_the_highlight_survives_markup(studio, site, body, quote):
    add_source(studio, "sources/guide.pdf", f"<!-- page 1 -->\n{body}")
    marked = texts(view(site, "read/sources/guide.pdf", page=1, quote=quote), "mark")
    assert " ".join(marked) == quote


def test_a_highlight_that_ends_in_a_list_number_keeps_the_list(studio, site):
    add_source(studio, "sources/guide.pdf", "1. Let it cool.\n2. Open the lid.\n")
    guide = view(site, "read/sources/guide.pdf", quote="1. Let it cool. 2")
    assert texts(guide, "ol li, mark") == ["Let it cool.", "Let it cool.", "Open the lid."]


def test_paging_through_a_source_shows_every_word_once(studio, site):
    words = [f"w{number}" for number in range(PART_LENGTH // 3)]
    body = f"<!-- page 1 -->\n{' '.join(words)}\n<!-- page 2 -->\nend\n"
    add_source(studio, "sources/long.pdf", body)
    parts = [view(site, "read/sources/long.pdf")]
    while following := parts[-1].select_one("[rel=next]"):
        parts.append(view(site, following["href"]))
    assert [word for it in parts for word in texts(it, ".prose")[0].split()] == [*words, "end"]
    assert texts(view(site, parts[1].select_one("[rel=prev]")["href"]), ".prose")[0][:3] == "w0 "
    cut = len(texts(parts[0], ".prose")[0].split())
    across = " ".join(words[cut - 3 : cut + 3])
    assert texts(view(site, "read/sources/long.pdf", quote=across), "mark") == [across]


ACTIVE = [
    "<http://example.com/%EF%B7%90999%EF%B7%91>",
    *("<script>x()</script>", "<img src=x onerror=x()>", '" onclick="x()', "<b style=a>"),
    *("[a](javascript:x())", "[a](data:text/html,x)", "![a](//example.com/a.png)", "<br>"),
    *('[[kiln|<i onclick=x()>"]]', '[^"><i>]', '[^"><i>]: [[kiln]] "<i>"', "[a](lore-link:7)"),
    *("[[", "]]", "![", "](kiln.md)", "`", "```", "==", "\n", "\n\n", "> [!note] ", "# ", "- "),
    *("<div>", "</div>", "</main>", "<table>", "<form>", '<a href="javascript:x()">', "</a>", "$"),
    *('<a title="[[kiln]] $x$" id=main>', "<p title='&#xFDD0;0&#xFDD1;'>", "$\\text{<script>}$"),
    *("<math><style>", "<svg onload=x()>", "^[", "]", "![[note]]", "![[kiln]]", " #tag", "$$"),
    *("\ufdd00\ufdd1", "&#xFDD0;9&#xFDD1;", "%%", "<!--", "|", " ^a", "www.example.com", "- [x] "),
]


def assert_inert(tree):
    main = tree.main
    assert not main.select("script, style, iframe, [style], .prose :is(form, svg, #main)")
    assert not tree.select(".prose aside, body > aside")  # no text leaves its frame
    for tag in main.find_all(True):
        assert not [name for name in tag.attrs if name.startswith("on")]
        assert tag.get("src", "/w/").startswith("/w/")
        assert tag.get("href", "#").startswith(("#", "/w/", "http://", "obsidian://open?path="))


def test_pages_sources_and_names_are_inert(studio, site, shown):
    everything = "\n\n".join(ACTIVE)
    studio.write('pages/<img src=x onerror="x()">.md', page("<script>", "[[note]] <script>\n"))
    studio.write("sources/by-hand.md", everything)
    assert_inert(note := shown(everything, tags="['<script>']", by="'<script>'"))
    assert "<script>x()</script>" in note.text
    studio.commit("<script>")
    for address in (
        "read/sources/by-hand.md",
        "history/note",
        "search?q=script",
        "health",
        "pages",
    ):
        assert_inert(view(site, address))


def test_a_flood_of_open_footnote_marks_is_only_text(shown):
    assert texts(shown("[^a]: A note.\n\n" + "[^" * 5000), ".prose > p") == ["[^" * 5000]


def test_any_mix_of_markup_is_inert(site, shown):
    @given(st.lists(st.lists(st.sampled_from(ACTIVE), max_size=8).map("".join), min_size=8))
    def check(paragraphs):
        assert_inert(shown("\n\n".join(paragraphs)))

    settings(max_examples=max(settings().max_examples // 8, 1))(check)()


def test_a_page_reads_the_same_however_it_was_saved(studio, site):
    text = page("Ofen", "# Ofen\n\n> [!warning] Heiß\n> [[kiln]]\n\n- [x] ==done==\n")
    saved = [text, codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(), text.encode("utf-16")]
    seen = set()
    for data in (*saved, f"\n\n{text}"):
        studio.write("pages/ofen.md", data)
        seen.add(str(article := view(site, "read/ofen").article))
    assert len(seen) == 1
    assert texts(article, "h1, .callout-title, li:has(input) .marked") == ["Ofen", "Heiß", "done"]
    studio.write("pages/ofen.md", "---\ntitle: [open\n---\nStill read.\n")
    assert "Still read." in (broken := view(site, "read/ofen")).text
    assert texts(broken, ".banner.bad b")[0].startswith("Line ")


def test_history_follows_a_rename_and_shows_each_change(studio, site):
    studio.git("config", "log.showSignature", "true")
    studio.write("pages/kiln.md", studio.read("pages/kiln.md").replace("1260", "1280"))
    studio.commit("Fire hotter")
    studio.git("mv", "pages/kiln.md", "pages/oven.md")
    studio.commit("Rename it")
    history = view(site, "history/pages/oven.md")
    assert texts(history, ".choices b") == ["Rename it", "Fire hotter", "Change"]
    hotter = view(site, history.select(".choices a")[1]["href"])
    assert texts(hotter, "del mark, ins mark") == ["1260", "1280"]
    studio.write("pages/new.md", page("New"))
    assert "never been committed" in view(site, "history/new").text


def test_history_keeps_back_what_was_hidden_then(studio, site):
    studio.write("pages/faraway.md", page("Near", "Now for all.\n"))
    studio.git("mv", "private/diary.md", "pages/diary.md")
    studio.commit()
    assert "unseen" not in view(site, "history/faraway").text
    assert "private/" not in view(site, "history/diary").text


def test_a_removed_line_that_looks_like_a_header_stays_a_line():
    rows = diff_rows("--- a.md\n+++ a.md\n@@ -1 +1 @@\n--- old\n+++ new\n")
    assert [row.kind for row in rows] == ["file", "removed", "added"]


@pytest.mark.parametrize("typed", ["cela", "celadon", "Atmospher", "reducin", "needs CELAD"])
def test_search_finds_a_word_that_is_half_typed(site, typed):
    hits = view(site, "search", q=typed, fragment=1)
    assert texts(hits, ".hit b")[0] == "Glaze"
    assert hits.select("mark")


def test_search_reaches_sources_and_lists_filter(studio, site):
    hit = view(site, "search", q="thermoc").select_one(".hit")
    assert QUOTE in view(site, hit["href"]).text
    assert "No page or source" in view(site, "search", q='"*: NOT').text
    studio.write("pages/raku.md", page("Raku", type="playbook", tags="[Fire/gas]"))
    for query in ({"tag": "fire"}, {"type": "playbook"}):
        assert texts(view(site, "pages", **query), ".entry b") == ["Raku"]
    assert "No pages here" in view(site, "pages", start="9" * 12).text


def test_the_example_wiki_is_clean_and_every_link_in_it_opens(tmp_path, lore, open_reader):
    wiki = example_wiki(tmp_path / "example")
    assert lore("lint", "--wiki", wiki.root, "--json").json["findings"] == []
    site = open_reader(wiki)
    assert texts(view(site, "read/retries"), ".heading .verdict") == ["3 quotes verified"]
    for address in ("", "read/index.md", "read/retries"):
        tree = view(site, address)
        assert not tree.select(".missing")
        for link in {it["href"] for it in tree.select(".prose a")}:
            parsed(site.get(site.origin + link))
