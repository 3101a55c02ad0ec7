"""Finding a page: by its name, past a typo, by tag, folder and date, and at its old address."""

import pytest
from playwright.sync_api import expect

from loregate.reader.views.pages import PART_LENGTH
from loregate.upkeep.move import move
from tests.reader.rig import CHROMIUM, chromium, running, texts, view
from tests.support.reading import add_source
from tests.wikis import page

TITLES = (
    *("Properties", "Properties view", "Bookmarks", "File recovery", "Graph view", "Éclairs"),
    *("Обжиг глины", "陶芸の釉薬", "한국 도자기", "मिट्टी के बर्तन", "İznik", "E-mail", "C", "C++"),
    *("🔥 Ideas", "The way in"),
)
FIRST = {
    **{"p": "Properties", "PROP": "Properties", "properties v": "Properties view"},
    **{"book": "Bookmarks", "file rec": "File recovery", "rec fil": "File recovery"},
    **{"ecl": "Éclairs", "обж": "Обжиг глины", "глин": "Обжиг глины", "釉": "陶芸の釉薬"},
    **{"하": "한국 도자기", "मिट": "मिट्टी के बर्तन", "izn": "İznik", "emai": "E-mail"},
    **{"c": "C", "c+": "C++", "🔥": "🔥 Ideas", "the": "The way in"},
    **{"favou": "Saved", "untit": "untitled-pot", "grpah view": "Graph view"},
    **{"graph veiw": "Graph view", "fraph vi": "Graph view", "file recvo": "File recovery"},
    **{"celdaon atmosphere": "Glaze", "the wya": "The way in", "fle recovery": "File recovery"},
}


def test_a_beginning_or_a_typo_finds_the_page_first(studio, site):
    for number, title in enumerate(TITLES):
        studio.write(f"pages/{number}.md", page(title))
    studio.write("pages/saved.md", page("Saved", aliases="[Favourites]"))
    studio.write("pages/untitled-pot.md", "No title.\n")
    studio.write("pages/noise.md", page("Noise", "A prop, a book, a file, a rec, a view. " * 9))
    studio.write("shop/glaze.md", page("Glaze"))
    found = {it: texts(view(site, "search", q=it, fragment=1), ".hit b")[0] for it in FIRST}
    assert found == FIRST
    assert texts(view(site, "search", q="grpah view"), ".corrected b") == ["graph view"]
    assert not view(site, "search", q="thermocouple").select(".corrected")
    paths = texts(view(site, "search", q="glaz"), ".hit .quiet")
    assert paths[:2] == ["pages/glaze.md", "shop/glaze.md"]
    for typed in ("far", "diar", "unsen", "far unsen", "\0", "%"):
        assert "unseen" not in view(site, "search", q=typed).text


def test_a_path_finds_the_pages_of_its_folder(studio, site):
    for path in ("Études/Maths", "Études/Year 2/Matrices", "Work/Maths", "about/Bats"):
        studio.write(f"{path}.md", "Text.\n")
    studio.write("pages/split.md", page("A/B tests", "Études, ma, work, maths, md."))
    first = {
        **{"etudes/ma": "Études/Maths.md", "wo/ma": "Work/Maths.md", "work/": "Work/Maths.md"},
        **{"Études/Year 2/": "Études/Year 2/Matrices.md", "Work/Maths.md": "Work/Maths.md"},
        **{"bats.md": "about/Bats.md", "a/b": "pages/split.md"},
    }
    assert {it: texts(view(site, "search", q=it), ".hit .quiet")[0] for it in first} == first


def test_a_hit_far_into_a_source_opens_that_part(studio, site):
    add_source(studio, "sources/long.txt", "Some words.\n\n" * (PART_LENGTH // 6) + "A saggar.\n")
    hit = view(site, "search", q="saggar").select_one(".hit")
    assert "A saggar." in view(site, hit["href"]).text


def test_pages_by_tag_folder_and_date(studio, site):
    no_tags = "`#code` [a #link](kiln.md) <b title='a #html'>b</b> $a #b$ #12 a#b\n"
    studio.write("shop/gas/raku.md", page("Raku", f"#fire/gas {no_tags}", updated=None))
    studio.write("shop/pit.md", page("Pit", tags="[Fire, clay]", updated="2020-01-01"))
    studio.write("pages/faraway.md", page("Far", "#unseen", visibility_scope="machine:other"))
    everything = view(site, "pages")
    assert texts(everything, "[aria-label=Folders] .pill") == ["pages 2", "shop 2"]
    assert texts(everything, "[aria-label=Tags] .pill") == ["#fire 2", "#clay 1"]
    fire = view(site, "pages", tag="FIRE")
    assert texts(fire, ".entry b") == ["Raku", "Pit"]
    nested = fire.select_one("[aria-label=Tags] .pill")["href"]
    assert texts(view(site, nested), ".entry b") == ["Raku"]
    assert texts(view(site, "pages", folder="shop"), "[aria-label=Folders] .pill") == ["gas 1"]
    assert texts(view(site, "search", q="#"), ".hit b")[:3] == ["#clay", "#fire", "#fire/gas"]
    assert "unseen" not in everything.text + view(site, "search", q="#uns").text
    studio.write("pages/kiln.md", page("Kiln", "Edited, with its old date.\n"))
    assert texts(view(site, "pages"), ".entry b") == ["Kiln", "Raku", "Glaze", "Pit"]
    assert (
        texts(view(site, ""), ".entry b")[0] == texts(view(site, "search"), ".hit b")[0] == "Kiln"
    )


def test_an_old_address_leads_on_only_to_what_may_be_shown(studio, site):
    move(studio, "sources/manual.pdf", "sources/guide.pdf")
    studio.git("mv", "pages/faraway.md", "pages/further.md")
    studio.git("mv", "private/diary.md", "pages/open.md")
    studio.git("mv", "pages/glaze.md", "private/glaze.md")
    assert site.get("read/sources/manual.pdf?page=2").url.path.endswith("sources/guide.pdf")
    assert site.get("read/sources/manual.pdf?fragment=1").status_code == 404
    for old in ("pages/faraway.md", "private/diary.md", "pages/glaze.md"):
        assert site.get(f"read/{old}", follow_redirects=False).status_code == 404


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
def test_finding_in_a_browser(studio):
    filler = "Nothing to see.\n\n" * 60
    body = f"A saggar.\n\n{filler}> [!faq]- Why\n> Blue **saggars** crack.\n\n{filler}#fire/gas\n"
    studio.write("pages/notes.md", page("Notes", f"{body}\n[g](glaze.md) 青磁の釉薬です\n"))
    studio.write("pages/graph.md", page("Graph view"))
    studio.commit("Write")
    move(studio, "pages/notes.md", "shop/notes.md")
    expect.set_options(timeout=90_000)
    with running(studio) as reader, chromium() as browser:
        tab, errors = browser.new_page(viewport={"width": 360, "height": 640}), []
        tab.set_default_timeout(90_000)
        tab.on("pageerror", errors.append)
        tab.goto(reader.url)
        base = tab.url

        def switch_to(typed):
            tab.keyboard.press("/")
            tab.keyboard.insert_text(typed)
            with tab.expect_navigation():
                tab.keyboard.press("Enter")

        switch_to("grpah vi")
        expect(tab.locator("h1")).to_have_text("Graph view")
        switch_to("blue saggar")
        expect(tab.locator("mark.match")).to_have_text(["saggar", "Blue", "saggars"])
        expect(tab.locator("strong mark.match")).to_be_in_viewport()
        switch_to("釉薬")
        expect(tab.locator("mark.match")).to_be_in_viewport()
        tab.click(".prose a:text-is('#fire/gas')")
        expect(tab.locator(".entry b")).to_have_text(["Notes"])
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.goto(f"{base}history/pages/notes.md#main")
        assert tab.url == f"{base}history/shop/notes.md#main"
        expect(tab.locator(".choices b")).to_have_text(["Not committed yet", "Write"])
        expect(tab.locator("main")).to_contain_text("Came from pages/notes.md")
        assert errors == []
