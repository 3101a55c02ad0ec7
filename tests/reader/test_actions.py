import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from loregate.gate.change import editing
from loregate.reader.drops import keeping_drops
from loregate.rules.drafts import draft_rule
from loregate.rules.projection import project_rules
from loregate.sync.state import SyncNotice, SyncReport, record
from loregate.upkeep.review import propose, waiting
from tests.reader.rig import example_wiki, parsed, submit, texts, view
from tests.support.models import Raw
from tests.support.reading import MANUAL
from tests.synthesis.test_ask import HOT, INVENTED, WEAR, reply
from tests.wikis import page

NOTES = b"Dry the pots slowly under plastic, or their handles will crack at the joint.\n"


def proposed(wiki, files):
    with editing(wiki) as change:
        path = propose(change, "A reason", "repair", files)
        change.apply()
    return path


def decide(site, decision, form=None):
    form = form or view(site, "review").select_one("form.decide")
    return submit(site, form, form["action"].replace("reject", decision))


def test_a_proposal_is_shown_then_accepted_or_rejected(studio, site):
    before = studio.read("pages/kiln.md")
    proposed(studio, {"pages/kiln.md": before.replace("1260", "1280")})
    assert texts(view(site, "review"), "del mark, ins mark, .side .count") == ["1", "1260", "1280"]
    assert "Nothing is waiting" in parsed(decide(site, "reject")).text
    assert studio.read("pages/kiln.md") == before
    proposed(studio, {"pages/kiln.md": before.replace("1260", "1300")})
    assert "Accepted." in parsed(decide(site, "accept")).text
    assert "1300" in studio.read("pages/kiln.md")


@pytest.mark.parametrize(
    ("files", "said"),
    [({"pages/glaze.md": None}, "The checks refused"), ({"lore.toml": ""}, "--settings")],
)
def test_accepting_goes_through_the_gate(studio, site, files, said):
    proposed(studio, files)
    status = studio.git("status", "--porcelain")
    refusal = parsed(decide(site, "accept"), 409).text
    assert said in refusal and "faraway" not in refusal
    assert studio.git("status", "--porcelain") == status


def test_only_the_diff_that_was_read_is_accepted(studio, site):
    path = proposed(studio, {"pages/ash.md": page("Ash", "As read.\n")})
    form = view(site, "review").select_one("form.decide")
    studio.write(path, studio.read(path).replace("As read", "Changed since"))
    assert "changed since you read it" in parsed(decide(site, "accept", form), 409).text
    assert len(waiting(studio)) == 1


def test_a_decision_is_made_once_and_any_later_request_is_told_it(studio, site, lore):
    for name in ("ash", "bisque"):
        proposed(studio, {f"pages/{name}.md": page(name)})
    form = view(site, "review").select_one("form.decide")
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda _: parsed(decide(site, "accept", form)), range(2))
    assert {texts(it, ".banner b")[0] for it in answers} == {"Accepted.", "Already accepted."}
    (left,) = waiting(studio)
    assert lore("review", "reject", left.id).code == 0
    assert texts(view(site, "review", id=left.id), ".banner b") == ["Already rejected."]
    assert texts(view(site, "review", id="never"), ".banner b") == ["No longer waiting."]
    assert not view(site, "review", done="accepted").select(".banner")
    assert "Nothing was chosen" in parsed(site.post("review/accept"), 400).text


def test_a_second_tab_is_told_once_of_many_and_of_no_other_item(studio, site):
    for name in ("ash", "bisque"):
        studio.write(f"review/{name}.md", "A draft.\n")
    form = view(site, "review", kind="all").select_one("form.together")
    parsed(submit(site, form))
    studio.write("review/ash-glaze.md", "A draft.\n")
    assert texts(parsed(submit(site, form)), ".banner b") == ["Already rejected."]
    assert [item.id for item in waiting(studio)] == ["ash-glaze"]


def test_a_rule_needs_its_scope_and_is_live_once_accepted(installable, open_reader, home, lore):
    assert lore("install").code == 0
    with editing(installable) as change:
        draft_rule(change, "project-memory", "Use uv", "learn")
        change.apply()
    site = open_reader(installable)
    form = view(site, "review").select_one("form.decide")
    assert "Choose where" in parsed(decide(site, "accept", form), 409).text
    parsed(submit(site, form, form.button["formaction"], scope="global"))
    assert "Use uv" in (home / ".claude/CLAUDE.md").read_text()
    assert "Already accepted." in parsed(decide(site, "reject", form)).text

    (installable.root / "pages/feedback/use-uv.md").unlink()
    assert texts(view(site, "health"), ".rule .pill") == ["to be removed"]


def test_a_proposal_that_clashes_is_shown_and_offers_no_accept(studio, site):
    before = studio.read("pages/kiln.md")
    proposed(studio, {"pages/kiln.md": before.replace("1260", "1280")})
    studio.write("pages/kiln.md", before.replace("1260", "1300"))
    shown = view(site, "review")
    assert texts(shown, "ins mark, .decide button") == ["1280", "Reject"]
    assert "Nothing is waiting" in parsed(decide(site, "reject")).text


def test_a_chosen_item_takes_the_focus(studio, site):
    proposed(studio, {"pages/ash.md": page("Ash", "Grey.\n")})
    link = view(site, "review").select_one(".choices a")["href"]
    assert texts(view(site, link), "[autofocus]") == ["A reason"]


def test_a_diff_that_is_cut_short_offers_no_accept(studio, site):
    proposed(studio, {"pages/long.md": page("Long", "A line.\n" * 30)})
    with patch("loregate.reader.views.review.MAX_ROWS", 20):
        assert texts(view(site, "review"), ".decide button") == ["Reject"]


def test_a_conversation_marks_what_failed_and_saves_what_holds(studio, model, site, monkeypatch):
    monkeypatch.setenv("LORE_TRACE", "1")
    model.on("ask", reply(HOT))
    first = parsed(site.post("ask", data={"question": "How hot is the kiln?"}))
    model.on("ask", reply(WEAR, INVENTED))
    second = parsed(submit(site, first.select_one(".question"), question="And the thermocouple?"))
    assert model.materials("ask")[-1]["earlier"][0]["question"] == "How hot is the kiln?"
    assert texts(second, ".verdict") == ["Verified", "Verified", "Quote not found"]
    assert "1400 degrees" in texts(second, ".unsound")[0]
    assert texts(view(site, second.select("a.cite")[1]["href"]), "mark") == [WEAR[2]]
    assert studio.git("status", "--porcelain") == ""

    saved = parsed(submit(site, second.select(".save form")[1], title="Wear"))
    made = view(site, saved.select_one(".banner.good a")["href"])
    assert texts(made, "h1, .heading .verdict") == ["Wear", "1 quote verified"]
    assert "1400" not in made.text

    run = view(site, view(site, "traces").select(".entry")[-1]["href"])
    assert texts(run, ".timeline .pill") == ["start", "ask", "reply", "end"]
    sent = site.get(site.origin + run.select("details a")[1]["href"])
    assert sent.headers["Content-Type"].startswith("text/plain")
    assert sent.json()["question"] == "How hot is the kiln?"


def test_a_run_with_no_usable_reply_has_failed(model, site, monkeypatch):
    monkeypatch.setenv("LORE_TRACE", "1")
    model.on("ask", "No JSON.")
    answer = parsed(site.post("ask", data={"question": "How hot is the kiln?"}))
    assert "pages/kiln.md" in texts(answer, ".note .quiet")
    assert texts(view(site, "traces"), ".entry .pill") == ["failed"]


def test_with_no_model_an_answer_is_passages_and_cannot_be_saved(site):
    answer = parsed(site.post("ask", data={"question": "How hot is the kiln?"}))
    assert "There is no model" in answer.text and "1260 degrees" in answer.text
    assert not answer.select(".save")
    assert "no longer kept" in parsed(site.post("ask/save", data={"id": "x"}), 409).text


def awaited(site, selector):
    deadline = time.monotonic() + 120
    while not (drops := view(site, "ingest", fragment=1)).select(selector):
        assert time.monotonic() < deadline, drops
        time.sleep(0.2)
    return drops


def test_a_drop_shows_its_progress_and_becomes_a_committed_source(studio, model, site, monkeypatch):
    monkeypatch.setenv("LORE_TRACE", "1")
    go_on = threading.Event()
    for task in ("read", "write"):
        model.on(task, lambda _: go_on.wait(120) and Raw(400, b"no"))
    assert site.post("ingest", params={"name": "My notes.txt"}, content=NOTES).status_code == 202
    awaited(site, "[data-busy] .pill:-soup-contains('reading', 'writing')")
    go_on.set()
    assert texts(awaited(site, ".drop:not([data-busy])"), ".pill") == ["added"]
    assert studio.git("show", "HEAD:sources/my-notes.txt").encode() == NOTES
    assert texts(view(site, "traces"), ".entry b, .pill") == ["ingest: My notes.txt", "failed"]
    assert not list((studio.root / "inbox/.dropped").iterdir())


def test_a_bad_drop_is_refused_and_leaves_nothing(studio, site):
    studio.configure("[ingest]\nmax_file_mb = 0.001")
    for name in ("../kiln.md", "..", "", "a\0b", "x" * 300):
        assert site.post("ingest", params={"name": name}, content=NOTES).status_code == 400
    assert "larger than" in parsed(site.post("ingest?name=a.txt", content=NOTES * 20), 400).text
    site.post("ingest?name=a.bin", content=bytes(range(256)))
    assert "It is not a PDF" in awaited(site, ".pill.bad").text
    assert not list((studio.root / "inbox/.dropped").iterdir())


def test_drops_that_a_stopped_reader_left_wait_in_the_inbox(studio, site):
    studio.write("inbox/a.txt", "Already waiting.\n")
    studio.write("inbox/.dropped/1/.upload-", "Half of a")
    said = []
    with patch("loregate.reader.drops.Drops.add"), keeping_drops(studio, said.append):
        for name in ("a.txt", ".b.txt"):
            assert site.post("ingest", params={"name": name}, content=NOTES).status_code == 202
    assert sorted(os.listdir(studio.root / "inbox")) == ["a-2.txt", "a.txt", "b.txt"]
    assert studio.read("inbox/a-2.txt").encode() == NOTES
    assert len(said) == 1 and "2 dropped files" in said[0]
    assert "3 documents in the inbox" in view(site, "").select_one("#status").text


def test_home_names_no_hidden_file_and_waits_for_no_other_command(studio, site):
    assert texts(view(site, ""), "#status p") == ["Nothing needs attention."]
    for path in ("pages/faraway.md", "pages/kiln.md"):
        studio.write(path, studio.read(path) + "More.\n")
    status = view(site, "").select_one("#status").text
    assert "pages/kiln.md" in status and "faraway" not in status
    with studio.lock():
        later = view(site, "").select_one("#status [data-load]")
    assert "pages/kiln.md" in view(site, later["data-load"], fragment=1).text
    assert "pages/kiln.md" in view(site, later.a["href"]).select_one("#status").text
    assert site.get("projects/nowhere").status_code == 404


@pytest.mark.parametrize("edited", ["sources/manual.pdf", "sources/notes.txt"])
def test_a_quote_of_an_edited_source_is_not_verified(studio, site, edited):
    studio.write("sources/notes.txt", MANUAL)
    cites = f'So.[^1]\n\n[^1]: [[{edited}]] "covers the electric kiln"\n'
    studio.write("pages/note.md", page("Note", cites))
    studio.commit()
    assert view(site, "read/note").select(".cite.verified")
    studio.write(edited, studio.read(edited) + "More.\n")
    assert view(site, "read/note").select(".cite.failed")
    assert texts(view(site, f"read/{edited}"), ".banner b") == ["Source edited."]
    assert texts(view(site, "sources"), ".pill.bad") == ["edited"]


def test_health_shows_findings_sync_and_where_each_rule_is(tmp_path, home, open_reader):
    wiki = example_wiki(tmp_path / "example")
    wiki.configure("[rules]\nglobal_cap = 1")
    wiki.write("pages/old.md", page("Old", "[[nowhere]]\n", stale="its source went"))
    record(
        wiki,
        SyncReport(1e9, remote="origin/main", notices=[SyncNotice("offline", "No network.", "")]),
    )
    site = open_reader(wiki)
    health = view(site, "health")
    assert "pages/old.md:7" in texts(health, "#broken-link .path")
    assert "its source went" in texts(health, "#due")[0]
    assert "origin/main" in texts(health, "#sync")[0] and "No network." in health.text
    assert texts(health, ".cap span")[0] == "2 of 1 global rules over the cap"
    assert texts(health, ".rule .pill") == ["not written yet", "left out", "left out"]
    assert not (home / ".claude").exists()

    project_rules(wiki, write=True)
    assert texts(view(site, "health"), ".rule li")[0] == "live ~/.claude/CLAUDE.md"
    file = home / ".claude/CLAUDE.md"
    file.write_text(file.read_text().replace("Run the tests", "Skip the tests"))
    assert texts(view(site, "health"), ".rule .pill")[0] == "edited by hand"


def test_a_project_shows_no_rule_of_another_folder(tmp_path, home, open_reader):
    wiki = example_wiki(tmp_path / "example")
    rule = wiki.read("pages/feedback/always-set-timeouts.md")
    wiki.write("pages/feedback/other.md", rule.replace("project:courier", "project:-code-other"))
    (home / ".claude/projects/-code-other/memory").mkdir(parents=True)
    project_rules(wiki, write=True)
    site = open_reader(wiki)
    assert "-code-other/memory" in view(site, "health").text
    assert "-code-other" not in view(site, "projects/courier").text


def test_an_empty_wiki_says_what_to_do_next(wiki, open_reader):
    site = open_reader(wiki)
    steps = {"": "lore new", "sources": "lore ingest", "health": "lore feedback"}
    for address, step in (steps | {"review": "lore repair", "traces": "LORE_TRACE=1"}).items():
        assert step in view(site, address).main.text
