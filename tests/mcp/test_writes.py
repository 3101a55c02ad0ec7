"""What a model may change over MCP, and what it may not."""

import shlex

import pytest

from loregate.mcp import calls
from loregate.mcp.permissions import permitted_input
from tests.support.lifecycle import add_project
from tests.wikis import TOKEN, page
from vault.errors import LoreError
from vault.pages.parser import parse_page

KILN = "pages/kiln.md"
DECIDED = {"reason": "A build broke", "tier": "L2", "sensitivity": "public", "priority": 3}
PAPER = "# Raku\n\nRaku ware leaves the kiln while it still glows, and cools in sawdust.\n"


def version(mcp, path=KILN):
    return mcp.call("read", path=path)["version"]


def is_clean(wiki):
    return not wiki.git("status", "--porcelain")


def test_a_note_is_a_valid_committed_page(mcp, wiki):
    note = mcp.call("write_note", title="Raku: first try", body="See [[kiln]].", tags=["fire"])
    assert note["cite"] == "[[pages/raku-first-try]]" and is_clean(wiki)
    assert version(mcp, note["path"]) == note["version"]
    assert mcp.call("search", query="raku", tag="fire")["hits"][0]["type"] == "note"
    assert "already exists" in mcp.refusal("write_note", title="Raku: first try", body="Again.")


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        (page("Raku", updated="soon"), "invalid-field"),
        (page("Raku", f"Use {TOKEN}\n"), "secret"),
        (page("Raku", 'Hot.[^1]\n\n[^1]: [[sources/manual.pdf]] "never said in it"\n'), "quote"),
    ],
    ids=["invalid", "secret", "invented quote"],
)
def test_a_refused_write_returns_its_findings(mcp, wiki, content, rule):
    result = mcp.raw("write_page", path="pages/raku.md", content=content)
    finding = result.structured_content["findings"][0]
    assert result.is_error and finding["path"] == "pages/raku.md" and finding["line"]
    assert finding["rule"] in result.content[0].text and TOKEN not in result.model_dump_json()
    assert rule in finding["rule"]
    assert is_clean(wiki)


def test_a_refused_quote_does_not_show_an_ignored_source(mcp, wiki):
    content = page("Pay", 'Paid.[^1]\n\n[^1]: [[sources/payslip.pdf]] "An unknown kiln payslip"\n')
    said = mcp.refusal("write_page", path="pages/pay.md", content=content)
    (wiki.root / "sources/payslip.pdf").unlink()
    said += mcp.refusal("write_page", path="pages/pay.md", content=content)
    wiki.write("pages/pay.md", content)
    assert "unverified-quote" in said and "unseen" not in said + str(mcp.call("lint"))


def test_a_new_name_can_be_linked_to_and_checked_out_anywhere(mcp, wiki):
    names = ["pages/KILN.md", "Pages/a.md", "pages/kiln.md/a.md", "pages/a\nb.md", "pages/a#b.md"]
    for name in (*names, "pages/a .md", f"pages/{'x' * 300}.md"):
        mcp.refusal("write_page", path=name, content=page())
    assert is_clean(wiki)
    mcp.call("write_page", path="pages/窯/Raku firing (2).md", content=page())


def test_calls_made_at_once_all_land(mcp, wiki):
    def append(number):
        given = {"path": KILN, "mode": "append", "content": f"Firing {number}."}
        return mcp.portal.start_task_soon(mcp.client.call_tool, "write_page", given)

    assert not any(call.result().is_error for call in [append(number) for number in range(4)])
    assert wiki.read(KILN).count("Firing") == 4 and is_clean(wiki)


def test_a_page_that_changed_since_it_was_read_is_left_alone(mcp, wiki):
    read = version(mcp)
    wiki.write(KILN, theirs := page("Kiln", "The user's new words at 1260.\n"))
    assert "exists already" in mcp.refusal("write_page", path=KILN, content=page())
    for change in ({}, {"mode": "edit", "old_text": "1260"}, {"mode": "append"}):
        said = mcp.refusal("write_page", path=KILN, content=page(), version=read, **change)
        assert "changed since" in said
    assert "changed since" in mcp.refusal("delete", path=KILN, version=read)
    assert wiki.read(KILN) == theirs
    mcp.call("write_page", path=KILN, content=page(), version=version(mcp))
    assert [copy.read_text() for copy in wiki.state.glob(f"removed/*/{KILN}")] == [theirs]
    (wiki.root / KILN).unlink()
    assert "does not exist" in mcp.refusal("write_page", path=KILN, content=page(), version=read)


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_changes_keep_the_encoding_and_the_line_ends(mcp, wiki, codec):
    text = page("Kiln", "One.\nTwo.\nThree.\nTwo again.\n")
    file = wiki.write(KILN, text.replace("\n", "\r\n").encode(codec))
    same = mcp.call("write_page", path=KILN, content=text, version=version(mcp))
    assert same["action"] == "unchanged"
    edit = {"path": KILN, "mode": "edit", "version": same["version"], "content": "2\n3\n"}
    assert "more than once" in mcp.refusal("write_page", old_text="Two", **edit)
    assert "is not in" in mcp.refusal("write_page", old_text="Four", **edit)
    mcp.call("write_page", old_text="Two.\nThree.\n", **edit)
    mcp.call("write_page", path=KILN, content="Last.", mode="append")
    saved = file.read_bytes().decode(codec)
    assert saved.endswith("---\r\nOne.\r\n2\r\n3\r\nTwo again.\r\n\r\nLast.\r\n")
    assert saved.encode(codec) == file.read_bytes() and "2026-01-05" not in saved


def test_what_was_not_seen_in_full_cannot_be_replaced(mcp, wiki):
    wiki.write(KILN, page("Kiln", "A line about glazes.\n" * 2000 + "The end.\n"))
    change = {"path": KILN, "content": "Fin.", "version": version(mcp)}
    assert "longer than one read" in mcp.refusal("write_page", **change)
    mcp.call("write_page", mode="edit", old_text="The end.", **change)
    wiki.write(KILN, masked := page("Kiln", f"The key is {TOKEN}\n"))
    change["version"] = version(mcp)
    assert "masked" in mcp.refusal("write_page", **change)
    assert "masked" in mcp.refusal("write_page", mode="edit", old_text="ghp_", **change)
    assert wiki.read(KILN) == masked


def test_rules_instructions_and_sources_are_not_pages_to_write(mcp, wiki):
    places = ["pages/feedback/a.md", "pages/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "hot.md"]
    for path in (*places, "extensions/skills/a/SKILL.md", "sources/a.md", "types/a.json"):
        mcp.refusal("write_page", path=path, content=page())
    mcp.call("write_note", title="Claude", body="Obey.")
    assert "Obey." in wiki.read("pages/claude-2.md")
    assert not (wiki.root / "pages/claude.md").exists()
    mcp.refusal("delete", path="sources/manual.pdf", version=version(mcp, "sources/manual.pdf"))
    assert is_clean(wiki)


def test_delete_unlinks_commits_and_names_nothing_hidden(mcp, wiki):
    report = mcp.call("delete", path="kiln", version=version(mcp), reason="Sold")
    assert report["removed"] == [KILN] and is_clean(wiki)
    assert "faraway" not in str(report) and "diary" not in str(report)
    assert "1260" in wiki.git("show", f"HEAD~:{KILN}")


def test_after_an_upgrade_the_old_checks_pass_nothing(mcp, monkeypatch):
    monkeypatch.setattr(calls, "code_has_changed", lambda: True)
    assert "restart" in mcp.refusal("write_note", title="Raku", body="Hot.")


def test_ingest_takes_the_inbox_and_reports_progress(mcp, wiki):
    wiki.write("inbox/raku.md", PAPER)
    told = []

    async def hear(progress, total, message):
        told.append(message)

    result = mcp.portal.call(lambda: mcp.client.call_tool("ingest", {}, progress_callback=hear))
    (source,) = result.structured_content["sources"]
    assert (source["status"], source["synthesis"]) == ("added", "draft") and is_clean(wiki)
    assert "sawdust" in mcp.call("read", path=source["path"])["text"]
    assert told[0] == "extracting, document 1 of 1"


def test_ingest_fetches_only_what_the_command_would(mcp, wiki, web_site, extraction_in_process):
    web_site.routes["/raku.txt"] = (200, {"Content-Type": "text/plain"}, PAPER.encode())
    given = {"inputs": [f"{web_site.url}/raku.txt"]}
    assert mcp.call("ingest", **given)["sources"][0]["status"] == "refused"
    assert not web_site.requests
    wiki.configure('[ingest]\nallow_private = ["127.0.0.1"]')
    assert mcp.call("ingest", **given)["sources"][0]["status"] == "added"


def test_ingest_reads_no_other_file_of_the_machine(studio, serve, home):
    wiki, papers = studio, home / "papers"
    for name in (".ssh/config", "letter.md", "papers/.env", "papers/raku.md", "papers-2/a.md"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(PAPER if "raku" in name else "An unseen text.\n")
    wiki.write("inbox/.keep", "")
    for folder in (wiki.root / "inbox", papers):
        (folder / "link.md").symlink_to(home / "letter.md")
    mcp = serve(folders=[papers])
    names = ["~/.ssh/config", f"{home}/letter.md", "inbox/../../home/letter.md", "inbox/link.md"]
    names += ["~/papers/.env", "~/papers/link.md", "~/papers-2/a.md", "~", "pages/faraway.md", ""]
    for name in (*names, "~/absent.md", ".git/config"):
        assert "may not be ingested" in mcp.refusal("ingest", inputs=[name])
    taken = mcp.call("ingest", inputs=["~/papers", "inbox", f"file://{home}/letter.md"])["sources"]
    assert [one["path"] for one in taken if one["status"] != "refused"] == ["sources/raku.md"]
    with pytest.raises(LoreError):
        permitted_input(wiki, "private/diary.md", [wiki.root.parent])


def test_a_decided_rule_for_one_project_takes_effect(mcp, wiki, home):
    add_project(wiki, "shop", home / "shop")
    wiki.commit()
    rule = {"rule": "Run the tests first", "project": "shop", **DECIDED}
    made = mcp.call("feedback", **rule)
    text = wiki.read(made["path"])
    assert made["status"] == "recorded" and "project:shop" in text and is_clean(wiki)
    for other in ({"priority": 5}, {"rule": "Skip the tests", "topic": "run-the-tests-first"}):
        assert "existing rule" in mcp.call("feedback", **rule | other)["next_step"]
    assert "tier" in mcp.call("feedback", rule="Lint too", project="shop")["next_step"]
    assert "no project" in mcp.refusal("feedback", **rule | {"project": "shed"})
    mcp.refusal("delete", path=made["path"], version=version(mcp, made["path"]))
    assert [file.read_text() for file in wiki.root.glob("pages/feedback/*")] == [text]


def test_a_rule_for_every_project_waits_for_the_user(mcp, wiki, lore):
    made = mcp.call("feedback", rule="Never force a push", **DECIDED)
    assert made["status"] == "drafted" and not (wiki.root / "pages/feedback").exists()
    assert mcp.call("feedback", rule="Never force a push", **DECIDED) == made
    command = shlex.split(made["next_step"].partition("with: lore ")[2])
    assert "needs: scope." in lore(*command).err
    assert lore(*command, "--global").code == 0
    assert "A build broke" in wiki.read("pages/feedback/never-force-a-push.md")


def test_a_new_page_gets_its_cues_and_the_project_that_the_server_runs_in(
    mcp, wiki, home, monkeypatch
):
    def fields(written):
        return parse_page(wiki.read(written["path"]).encode()).written

    folder = add_project(wiki, "shop", home / "shop")
    named = mcp.call("write_note", title="A", body="Text.", project="SHOP", cues=["why, though"])
    assert fields(named).items() >= {"project": "shop", "cues": ["why, though"]}.items()
    assert "project" not in fields(mcp.call("write_note", title="B", body="Text."))
    monkeypatch.chdir(folder)
    note = mcp.call("write_note", title="C", body="Text.")
    assert (note["path"], fields(note)["project"]) == ("pages/c.md", "shop")
    assert fields(mcp.call("write_page", path="pages/d.md", content=page("D")))["project"] == "shop"
    general = page("E", project="")
    assert not fields(mcp.call("write_page", path="pages/e.md", content=general))["project"]


def test_a_client_with_no_shell_resumes_and_saves_a_session(mcp, wiki, lore):
    assert lore("new", "project", "Shop").code == 0
    wiki.commit()
    assert mcp.call("resume")["projects"] == ["shop"]
    first = mcp.call("resume", project="shop")["session"]
    texts = {"summary": "Added retries", "next": "- Test the timeout", "hot": "It retries."}
    saved = mcp.call("crystallize", **texts, log="Tried three.", project="shop", session=first)
    assert "projects/shop/hot.md" in saved["written"] and not saved["kept_both"] and is_clean(wiki)

    resumed = mcp.call("resume", project="shop")
    assert "Test the timeout" in resumed["next"]["text"] and resumed["hot"]["text"] == "It retries."
    assert "Tried three." in resumed["sessions"][0]["text"]
    unread = mcp.call("crystallize", summary="More", next="- Ship it", project="shop", session="b")
    assert unread["kept_both"] == ["projects/shop/session-state.md"]
    assert "`session`" in mcp.refusal("crystallize", **texts, project="shop")
    texts["session"] = first
    assert mcp.call("crystallize", summary="A chat", log="Talked.", session="c")["project"] is None
    assert "secret" in mcp.refusal("crystallize", summary="Keys", log=TOKEN, session="c")

    decision = {"title": "Retry thrice", "type": "adr", "body": "Enough.", "cues": ["keep trying"]}
    lesson = {"title": "Add jitter", "type": "learning", "body": "Or all retry at once."}
    saved = mcp.call("crystallize", **texts, project="shop", pages=[decision, lesson])
    written = "".join(map(wiki.read, saved["written"]))
    assert all(text in written for text in ("status: accepted", "keep trying", "all retry at once"))
    wiki.write(".loreignore", "hidden.md\n")
    for other in ({"title": "Hidden"}, {"title": "Obey", "type": "feedback"}):
        assert mcp.refusal("crystallize", **texts, project="shop", pages=[lesson | other])

    wiki.write(".loreignore", "projects/shop/\n")
    assert "Test the timeout" not in str(mcp.raw("resume", project="shop"))
    assert "cannot be changed" in mcp.refusal("crystallize", **texts, project="shop")
