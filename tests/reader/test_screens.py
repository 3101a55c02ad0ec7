"""The screens that report and decide, in a browser: none may claim what did not happen."""

import shutil
import time
from unittest.mock import Mock

import pytest
from playwright.sync_api import expect

from loregate.gate.change import editing
from loregate.rules.drafts import draft_rule
from loregate.rules.projection import project_rules
from loregate.sources.text import Provenance, render_source
from loregate.upkeep.review import propose, waiting
from tests.reader.rig import CHROMIUM, chromium, running
from tests.reader.test_browser import PATIENCE_MS, open_view
from tests.wikis import REPOSITORY, page
from vault.errors import LoreError
from vault.text import digest

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
CITING = """\
Old.[^1] New.[^2] Edited.[^3] Gone.[^4] By hand.[^5] See [[sources/faq.txt]].

[^1]: [[sources/faq.txt]] "A refund takes ten days"
[^2]: [[sources/faq-2.txt]] "A refund takes five days"
[^3]: [[sources/terms.txt]] "Postage is paid by the buyer"
[^4]: [[sources/gone.txt]] "Nothing is left of this"
[^5]: [[sources/memo.md]] "Parcels leave on Monday"
"""
LEFT_OUT = "# Claims left out of FAQ\n\n- Refunds are instant\n  The source does not say so.\n"
TWELVE = [{"name": f"note {number}.txt", "mimeType": "", "buffer": b""} for number in range(12)]


def add_text(wiki, path, text, **about):
    wiki.write(path, text)
    about = Provenance(title="FAQ", format="text", sha256=digest(text), **about)
    wiki.write(f"{path}.md", render_source(about, text))


@pytest.fixture
def lived_in(wiki, home, agent, model, monkeypatch):
    """The example wiki, after some weeks in which things have gone wrong. Its model is down."""
    monkeypatch.setenv("LORE_TRACE", "1")
    for folder in ("pages", "projects", "sources"):
        shutil.copytree(
            REPOSITORY / "tests/example" / folder, wiki.root / folder, dirs_exist_ok=True
        )
    index = wiki.read("projects/courier/index.md")
    wiki.write(
        "projects/courier/index.md", index.replace("tags:", f"working_dir: {agent.folder}\ntags:")
    )
    (agent.folder / "send.py").write_text("TRIES = 5\n")
    cites_code = 'Three.[^1]\n\n[^1]: <code:courier/send.py> "TRIES = 3"\n'
    wiki.write("pages/tries.md", page("Three tries", cites_code))
    wiki.write("pages/why-json.md", page("Why JSON", type="adr", project="courier"))
    wiki.write("pages/why-clay.md", page("Why clay", type="adr", project="studio"))
    add_text(wiki, "sources/faq.txt", "A refund takes ten days.\n")
    add_text(wiki, "sources/faq-2.txt", "A refund takes five days.\n", replaces="sources/faq.txt")
    add_text(wiki, "sources/terms.txt", "Postage is paid by the buyer.\n")
    wiki.write("pages/shop.md", page("Shop", CITING))
    wiki.write("sources/memo.md", "Parcels leave on Friday.\n")
    wiki.commit()
    wiki.write("sources/memo.md", "Parcels leave on Monday.\n")
    wiki.commit("Edit a source, past the hooks")
    wiki.write("sources/terms.txt.md", wiki.read("sources/terms.txt.md") + "And by nobody else.\n")

    project_rules(wiki, write=True)
    rule = "pages/feedback/no-force-push.md"
    wiki.write(rule, wiki.read(rule).replace("status: active", "status: archived"))
    file = home / ".claude/CLAUDE.md"
    file.write_text(file.read_text().replace("Run the tests", "Skip the tests"))

    with editing(wiki) as change:
        for name in ("ash", "bisque", "cone", "dust"):
            propose(change, "A lesson.", "learn", {f"pages/{name}.md": page(name.title())})
        for words in ("Use uv, not pip", "Keep commits small"):
            draft_rule(change, "project-memory", words, "learn")
        change.write("review/ingest-faq-unverified.md", LEFT_OUT)
        change.apply()
    agent.start()
    agent.prompt("Add a limit to the retries")
    agent.wrote(agent.folder / "send.py")
    agent.send("Stop", last_assistant_message="Added it. The tests are still to do.")
    return wiki


def test_each_screen_tells_what_is_so(lived_in, monkeypatch):
    # Twelve real refusals would each start an extractor; test_actions.py has one.
    monkeypatch.setattr("loregate.reader.drops.ingest", Mock(side_effect=LoreError("It is empty.")))
    complaints = []
    expect.set_options(timeout=PATIENCE_MS)
    with running(lived_in) as reader, chromium() as browser:
        tab = browser.new_context(viewport={"width": 390, "height": 800}, has_touch=True).new_page()
        tab.set_default_timeout(PATIENCE_MS)
        tab.on("pageerror", complaints.append)
        with lived_in.lock():  # as during a sync, which makes the status come after its page
            tab.goto(reader.url)
        for step in (home_and_project, health, citations, ask_and_trace, pinch, leave_ingest):
            step(tab)
            assert tab.evaluate("document.documentElement.scrollWidth") == 390, step.__name__
        decide_once(tab, lived_in)
        decide_many(tab, lived_in)
    assert complaints == []


def click(tab, selector):
    with tab.expect_navigation():
        tab.click(selector)


def wait_until(tab, is_so):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not is_so():
        assert time.monotonic() < deadline
        tab.wait_for_timeout(200)


def home_and_project(tab):
    status = tab.locator("main section").first
    for said in ("7 items in review", "1 session not in the wiki", "2 pages to check again"):
        expect(status).to_contain_text(said)
    click(tab, "aside a:text-is('Courier')")
    expect(tab.locator("#handoff b a")).to_have_text(["What comes next", "Where it stands"])
    expect(tab.locator("#unsaved")).to_contain_text("Asked: Add a limit to the retries")
    expect(tab.locator("#changed a")).to_have_text(["pages/tries.md"])
    expect(tab.locator("#decisions b")).to_have_count(2)
    expect(tab.locator("#decisions")).to_contain_text("Why JSON")
    expect(tab.locator("#rules li li", has_text="MEMORY.md").first).to_contain_text("live")


def health(tab):
    open_view(tab, "Health")
    archived = tab.locator(".rule", has_text="Never force-push")
    expect(archived.locator(".pill")).to_have_text("to be removed")
    edited = tab.locator(".rule li", has_text="edited by hand").inner_text()
    assert "--import" in edited and "--discard" in edited and "--write" not in edited
    assert "CONFLICT_" not in tab.inner_text("main")


def citations(tab):
    tab.goto(tab.url.replace("health", "read/pages/shop.md"))
    marks = tab.locator(".cite")
    expect(marks).to_have_class(
        [f"cite {it}" for it in ("outdated", "verified", "failed", "failed", "failed")]
    )
    expect(tab.locator(".prose > p a.source")).to_have_text("FAQ (older version)")
    for number, said in enumerate(("Older version", "Verified", "Source edited", "It is gone")):
        marks.nth(number).click()
        expect(tab.locator("#passage .banner")).to_contain_text(said)
        tab.keyboard.press("Escape")


def ask_and_trace(tab):
    open_view(tab, "Ask")
    tab.fill(".question [name=question]", "   ")
    assert not tab.evaluate("document.querySelector('.question').checkValidity()")
    for question in ("How long does a refund take?", "And what about zebras?"):
        tab.fill(".question [name=question]", question)
        click(tab, ".question button")
    for words, label in (("ten days", "Older version"), ("five days", "Verified")):
        passage = tab.locator("#turn-0 .note:has(a[href*='read/sources'])", has_text=words)
        expect(passage.locator(".verdict")).to_have_text(label)
    expect(tab.locator("#turn-1 .prose")).to_have_text("Nothing in the wiki matches this question.")
    open_view(tab, "Traces")
    expect(tab.locator(".entry .pill")).to_have_text(["failed", "failed"])
    click(tab, ".entry:has-text('How long does a refund take?')")
    expect(tab.locator(".banner.bad")).to_contain_text("404")


def pinch(tab):
    open_view(tab, "Graph")
    expect(tab.locator("#totals")).to_contain_text("pages")
    tab.evaluate("""async () => {
      const { prototype } = (await import("/static/graph/camera.js")).Camera;
      const { move } = prototype;
      prototype.move = function (...by) { move.apply(window.camera = this, by); };
    }""")
    box = tab.locator("canvas").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    screen = tab.context.new_cdp_session(tab)
    for kind, reach in (("Start", [40]), ("Move", [60]), ("Move", [80]), ("End", [])):
        fingers = [{"x": x + side * it, "y": y, "id": side + 1} for it in reach for side in (-1, 1)]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    assert tab.evaluate("camera.scale / camera.wholeScale") == pytest.approx(2)


def leave_ingest(tab):
    """Leaving is questioned while files are on their way. A failure then shows on any screen."""
    open_view(tab, "Ingest")
    held = []
    tab.route("**/ingest?name=*", lambda route: held.append(route))
    tab.set_input_files(".dropzone input", TWELVE)
    wait_until(tab, lambda: len(held) == len(TWELVE))
    tab.once("dialog", lambda dialog: dialog.dismiss())
    with tab.expect_event("dialog") as asked:
        tab.evaluate("document.querySelector('.side nav a').click()")
    assert asked.value.type == "beforeunload"
    tab.route("**/ingest?fragment=1", lambda route: route.abort())  # so that no result is seen
    for route in held:
        route.continue_()
    expect(tab.locator("#uploads [data-sent]")).to_have_count(12)
    open_view(tab, "Projects")
    wait_until(tab, lambda: "12 failed" in tab.reload().text())
    open_view(tab, "Ingest")
    expect(tab.locator("#drops .pill")).to_have_text(["refused"] * 12)
    tab.set_input_files(".dropzone input", TWELVE[0])
    tab.once("dialog", lambda dialog: dialog.accept())
    open_view(tab, "Projects")
    expect(tab.locator(".side .count.bad")).to_have_count(0)
    expect(tab.locator(".cut-off")).to_contain_text("Drop them again: note 0.txt")


def decide_once(tab, wiki):
    tab.set_viewport_size({"width": 1280, "height": 800})
    open_view(tab, "Review")
    expect(tab.locator(".choices b")).to_contain_text(["ash", "bisque", "cone", "dust"])
    expect(tab.locator(".choices b")).to_contain_text(["Use uv, not pip", "Claims left out of FAQ"])
    expect(tab.locator(".choices")).to_contain_text("are not in the source")
    click(tab, ".choices a:has-text('ash')")
    other = tab.context.new_page()
    other.goto(tab.url)
    with tab.expect_navigation():
        tab.dblclick("button:text-is('Accept')")
    expect(tab.locator(".banner b")).to_have_text("Accepted.")
    # A slower second click finds the next item's button, at the start of its rest.
    tab.evaluate("""() => {
      const form = document.querySelector(".decide");
      form.replaceWith(form.cloneNode(true));
      document.getAnimations().forEach((rest) => rest.pause());
    }""")
    box = tab.locator(".decide .primary").bounding_box()
    tab.mouse.click(box["x"] + 9, box["y"] + 9)
    expect(tab.locator(".decide button:hover")).to_have_count(0)
    click(other, "button:text-is('Reject')")
    expect(other.locator(".banner b")).to_have_text("Already accepted.")
    assert len(waiting(wiki)) == 6 and "Ash" in wiki.read("pages/ash.md")


def decide_many(tab, wiki):
    click(tab, ".kinds a:has-text('all')")
    tab.check("[data-all]")
    tab.uncheck(".one:has-text('left out') input")
    tab.select_option("[name=scope]", "project:courier")
    dust = next(item.path for item in waiting(wiki) if "dust" in item.id)
    wiki.write(dust, wiki.read(dust).replace("title: Dust", "title: Unread"))
    click(tab, "button:text-is('Accept the chosen')")
    expect(tab.locator(".banner.good b")).to_have_text("Accepted 4 items.")
    expect(tab.locator(".banner.bad")).to_contain_text("pages/dust.md. It has changed since")
    assert "scope: project:courier" in wiki.read("pages/feedback/use-uv-not-pip.md")
    # The block that was edited by hand holds up every commit of a rule.
    expect(tab.locator("[role=status]")).to_contain_text("It is saved, but not committed.")
    expect(tab.locator("[role=status]")).not_to_contain_text("commits this")
    assert len(waiting(wiki)) == 2
