"""Ingest with no model: inputs, drafts and the inbox."""

import json
import os
import re

import pytest

from loregate.synthesis.ingest.batch import ingest
from loregate.synthesis.ingest.inbox import waiting
from tests.sources.samples import pdf, prose
from tests.support.ingest import CONE, COOLING, FIRING
from tests.wikis import TOKEN, page

pytestmark = pytest.mark.usefixtures("extraction_in_process")


def statuses(result):
    return [source["status"] for source in result.json["sources"]]


def test_a_draft_quotes_the_source_and_names_what_it_affects(wiki, lore, guide):
    wiki.write("pages/kiln.md", page("Kiln", "An oven for pots.\n"))
    wiki.write("pages/tea.md", page("Tea", "Steep it for twelve minutes.\n"))
    wiki.write("pages/mine.md", page("Glazes", CONE, visibility_scope=f"machine:{os.uname()[1]}"))
    wiki.commit()
    result = lore("ingest", guide, "--json")
    assert result.code == 0
    assert "There is no model" in result.err
    (source,) = result.json["sources"]
    assert (source["path"], source["text_path"]) == ("sources/guide.md", "sources/guide.md.md")
    assert (source["synthesis"], source["affects"]) == ("draft", ["pages/kiln.md"])
    summary = wiki.read(source["summary"])
    assert "status: draft" in summary and "[[kiln|Kiln]]" in summary
    assert f'[^2]: [[sources/guide.md#page=1]] "{COOLING}"' in summary
    assert wiki.git("status", "--porcelain") == ""
    assert wiki.git("log", "-1", "--format=%s") == "Ingest Firing guide\n"
    assert " ingest: [[sources/guide.md]]" in wiki.read("log.md")
    assert lore("lint").code == 0


def test_namesakes_are_both_kept_and_a_repeat_changes_nothing(wiki, lore, tmp_path):
    for season in ("spring", "autumn"):
        (tmp_path / season).mkdir()
        (tmp_path / season / "plan.md").write_text(f"Sow the beans in {season}, in two rows.\n")
    result = lore("ingest", "--no-model", "--json", tmp_path / "spring", tmp_path / "autumn")
    assert len({source["summary"] for source in result.json["sources"]}) == 2
    head = wiki.git("rev-parse", "HEAD")
    assert lore("ingest", "--no-model", tmp_path / "spring/plan.md").out.startswith("unchanged")
    assert (wiki.git("rev-parse", "HEAD"), wiki.git("status", "--porcelain")) == (head, "")


def test_titles_in_any_script_get_their_own_pages(wiki, lore, tmp_path):
    titles = ["발효 기록", "園芸メモ", "Tea：緑茶", "Tea：紅茶", "???", "a: [[b]] <i> # c"]
    (tmp_path / "in").mkdir()
    for number, title in enumerate(titles):
        (tmp_path / f"in/{number}.md").write_text(
            f"# {title}\n\n緑茶は{number}分で淹れるのがよい。\n"
        )
    sources = lore("ingest", "--no-model", "--json", tmp_path / "in").json["sources"]
    assert len({source["summary"] for source in sources}) == len(titles)
    assert sources[0]["summary"] == "pages/발효-기록-summary.md"
    assert '"緑茶は0分で淹れるのがよい。"' in wiki.read(sources[0]["summary"])
    assert not [it for it in lore("lint", "--json").json["findings"] if it["severity"] != "info"]


def test_one_bad_input_stops_no_other(wiki, lore, guide, tmp_path):
    folder = tmp_path / "in"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/config").write_text("A hidden file that is no document.")
    (folder / "bad.pdf").write_bytes(b"")
    (folder / "link.md").symlink_to(guide)
    result = lore("ingest", "--no-model", "--json", "absent.md", "", folder, wiki.root, guide)
    assert (result.code, statuses(result)) == (1, ["refused"] * 5 + ["added"])
    assert all(source["reason"] for source in result.json["sources"][:5])


def test_a_dry_run_writes_nothing_and_asks_nothing(wiki, lore, model):
    wiki.write("inbox/guide.md", FIRING)
    head = wiki.git("rev-parse", "HEAD")
    result = lore("ingest", "--dry-run", "--json")
    assert statuses(result) == ["added"] and not model.asked
    assert (wiki.git("rev-parse", "HEAD"), wiki.git("status", "--porcelain")) == (head, "")
    assert wiki.read("inbox/guide.md") == FIRING


def test_no_commit(wiki, lore, guide):
    assert lore("ingest", "--no-model", "--no-commit", guide).code == 0
    assert "sources/guide.md.md" in wiki.git("status", "--porcelain", "-uall")


def test_a_new_version_supersedes_the_old_summary(wiki, lore, guide):
    first = lore("ingest", "--no-model", "--json", guide).json["sources"][0]
    guide.write_text(FIRING.replace("1222", "1230"))
    second = lore("ingest", "--no-model", "--json", guide).json["sources"][0]
    assert second["stale"] == [first["summary"]]
    assert first["summary"][:-3] in wiki.read(second["summary"])
    assert "status: superseded" in wiki.read(first["summary"])
    assert "near-duplicate" not in lore("lint").out
    assert wiki.git("status", "--porcelain") == ""


@pytest.mark.parametrize("command", ["ingest", "rm"])
def test_no_citing_page_is_passed_over_and_no_earlier_reason_is_lost(wiki, lore, guide, command):
    lore("ingest", "--no-model", guide)
    wiki.write("pages/broken.md", broken := "---\ntitle: [x\n---\n[[sources/guide.md]]\n")
    wiki.write("pages/old.md", page("Old", "[[sources/guide.md]]\n", stale="prices rose"))
    guide.write_text(FIRING.replace("1222", "1230"))
    result = lore(command, guide if command == "ingest" else "sources/guide.md")
    assert "pages/broken.md cites sources/guide.md, and could not be marked" in result.out
    assert wiki.read("pages/broken.md") == broken
    assert "prices rose; sources/guide.md" in wiki.read("pages/old.md")


def test_in_the_inbox_a_name_alone_makes_no_new_version(wiki, lore):
    def replaced(text):
        wiki.write("inbox/scan.txt", text)
        return lore("ingest", "--no-model", "--json").json["sources"][0]["replaces"]

    assert replaced("The gas bill for March is due on the ninth of April.") == ""
    assert replaced(FIRING) == ""
    assert replaced(FIRING.replace("1222", "1230")) == "sources/scan-2.txt"
    assert replaced("The gas bill for March is due on the tenth of April.") == "sources/scan.txt"


def test_the_steps_of_the_skill_make_one_checked_commit(wiki, lore, guide):
    head = wiki.git("rev-parse", "HEAD").strip()
    [source] = lore("ingest", "--no-model", "--no-commit", "--json", guide).json["sources"]
    body = f'Hot.[^1]\n\n[^1]: [[{source["path"]}#page=1]] "{CONE}"\n'
    wiki.write("pages/glaze.md", page("Glaze", body.replace("1222", "1300")))
    refusal = lore("lint", "pages/glaze.md")
    assert refusal.code == 1 and "mature at 1222 degrees" in refusal.out
    wiki.write("pages/glaze.md", page("Glaze", body))
    assert lore("sync").code == 0
    assert wiki.git("rev-list", "--count", f"{head}..").strip() == "1"
    assert wiki.git("status", "--porcelain") == ""
    found = {(it["path"], it["rule"]) for it in lore("lint", "--json").json["findings"]}
    assert (source["summary"], "orphan") not in found  # now that its source is cited


def test_a_file_dropped_into_sources_is_committed_with_its_text(wiki, lore):
    wiki.write("sources/paper.pdf", pdf(prose(CONE, COOLING)))
    assert statuses(lore("ingest", "--no-model", "--json", "sources")) == ["added"]
    assert wiki.git("status", "--porcelain") == ""
    assert statuses(lore("ingest", "--no-model", "--json", "sources")) == ["unchanged"]


def test_the_inbox_is_cleared_only_of_what_is_stored(wiki, lore):
    wiki.write("inbox/a/guide.md", FIRING)
    wiki.write("inbox/copy.md", FIRING)
    wiki.write("inbox/bad.pdf", b"")
    wiki.write("inbox/big.pdf.crdownload", "Half of a download.")
    wiki.write("inbox/keys.txt", secret := f"The deploy token for the kiln is {TOKEN} today.\n")
    assert lore("ingest", "--no-model").code == 1
    left = sorted(file.name for file in (wiki.root / "inbox").rglob("*.*"))
    assert left == ["bad.pdf", "big.pdf.crdownload"]
    assert wiki.read("sources/keys.txt") == secret
    assert TOKEN not in wiki.git("log", "-p")
    (wiki.root / "sources/keys.txt").unlink()  # as on another machine
    wiki.write("inbox/keys.txt", secret)
    assert "stays in the inbox" in lore("ingest", "--no-model").out
    assert wiki.read("inbox/keys.txt") == secret


@pytest.mark.parametrize(("codec", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_urls_leave_their_list_once_stored(wiki, lore, web_site, guide, codec, newline):
    wiki.configure('[ingest]\nallow_private = ["127.0.0.1"]')
    web_site.routes["/guide.txt"] = (200, {"Content-Type": "text/plain"}, CONE.encode())
    kept = ["# to read", f"{web_site.url}/gone", str(guide), ""]
    lines = [f"{web_site.url}/guide.txt ; tags=pots", *kept]
    file = wiki.write("inbox/urls.txt", newline.join(lines).encode(codec))
    result = lore("ingest", "--no-model", "--json")
    assert statuses(result) == ["added", "refused", "refused"]
    assert result.json["sources"][2]["input"] == "inbox/urls.txt:4"
    assert file.read_bytes() == newline.join(kept).encode(codec)


def test_urls_may_be_listed_as_in_a_note(wiki):
    forms = ["<{}>", "* {} later", "[A (b)]({})", "- [ ] {}", "1. [A]({}) good", '"{}"']
    urls = [f"https://example.com/{number}_(a)" for number in range(len(forms))]
    wiki.write("inbox/urls.txt", "\n".join(map(str.format, forms, urls)))
    assert waiting(wiki) == urls


def test_sessions_are_taken_only_when_asked_for_and_only_once(wiki, lore):
    def record(text, when):
        with open(file, "a") as opened:
            opened.write("\n" + json.dumps({"time": when, "kind": "prompt", "text": text}))
        os.utime(file, (when, when))

    file = wiki.write(".git/lore/sessions/abc.jsonl", "")
    record(CONE, 1_700_000_000)
    assert statuses(lore("ingest", "--no-model", "--json")) == []
    wiki.configure("[inbox]\nsessions = true")
    assert statuses(lore("ingest", "--no-model", "--json")) == ["added"]
    assert statuses(lore("ingest", "--no-model", "--json")) == []
    record(COOLING, 1_700_009_000)
    (source,) = lore("ingest", "--no-model", "--json").json["sources"]
    assert COOLING in wiki.read(source["path"]) and CONE not in wiki.read(source["path"])


def test_progress(wiki, guide, writer):
    steps = []
    assert ingest(wiki, [str(guide)], progress=steps.append).ok
    stages = list(dict.fromkeys(step.stage for step in steps))
    assert stages == ["extracting", "reading", "writing", "saving"]


@pytest.mark.parametrize("name", ["handbook.docx", "japanese-shift-jis.html", "slides.pptx"])
def test_real_documents_get_drafts_with_quotes(wiki, lore, shared, name):
    result = lore("ingest", "--no-model", "--json", shared / "data/documents" / name)
    assert result.code == 0
    assert re.search(r'^\[\^1\]: .* ".+"$', wiki.read(result.json["sources"][0]["summary"]), re.M)


def test_the_parts_of_a_saved_page_are_no_documents(wiki):
    parts = ["Tariff_files/f.txt", "Ingested-Dateien/site.css"]
    documents = ["Tariff.html", "tax_files/notes.txt"]
    for name in parts + documents:
        wiki.write(f"inbox/{name}", "Words")
    assert waiting(wiki) == [str(wiki.root / "inbox" / name) for name in documents]
