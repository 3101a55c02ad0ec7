"""Ingest with a model, honest or not."""

import fcntl

import pytest

from tests.sources.samples import pdf, prose
from tests.support.ingest import CONE, COOLING, FIRING, entry, reading, writing
from tests.support.models import Raw
from tests.wikis import page

KILN = "An oven for pots.[^1]\n\n## Use\n\nCool it for one hour.\n\n"
KILN += "## Care\n\nDust it.\n\n[^1]: Lore.\n"
SUMMARY = "pages/firing-guide-summary.md"
INVENTED = "Cone 6 glazes mature at 1300 degrees in an electric kiln."


@pytest.fixture(autouse=True)
def kiln(wiki):
    wiki.write("pages/kiln.md", page("Kiln", KILN))
    wiki.write("overview.md", "# Overview\n\nMy own words.\n")
    wiki.write("index.md", "# Index\n")
    wiki.commit()


@pytest.fixture
def run(lore, guide, writer, wiki):
    def ingest(*answers, code=0, given=guide):
        if answers:
            writer.on("write", *answers)
        result = lore("ingest", "--json", given)
        assert result.code == code, result.out + result.err
        assert wiki.git("status", "--porcelain") == ""
        return result.json["sources"][0]

    return ingest


def another(guide):
    guide.with_name("more.md").write_text("# More\n\nA kiln may be opened below 100 degrees.\n")
    return guide.with_name("more.md")


def test_one_commit_holds_everything(wiki, lore, run, writer):
    head = wiki.git("rev-parse", "HEAD").strip()
    glaze = entry(
        "Fired in a [[Kiln]], like [[nothing]].[^c1]", title="Glaze: cone 6", description="Glass."
    )
    update = entry("Wait before opening.[^c2]", path="pages/kiln.md", section="Use")
    source = run(writing(glaze, update, overview="About [[Glaze: cone 6]]."))
    assert writer.materials("write")[0]["pages"][0]["path"] == "pages/kiln.md"
    assert source["pages"] == ["pages/glaze-cone-6.md", "pages/kiln.md", "overview.md"]
    assert wiki.read("pages/kiln.md").endswith(
        KILN.replace("hour.\n", "hour.\n\nWait before opening.[^2]\n")
        + f'[^2]: [[sources/guide.md#page=1]] "{COOLING}"\n'
    )
    assert "Fired in a [[kiln|Kiln]], like nothing.[^1]" in wiki.read("pages/glaze-cone-6.md")
    assert wiki.read("overview.md").startswith("# Overview\n\nMy own words.\n")
    assert "[[glaze-cone-6|Glaze: cone 6]]" in wiki.read("overview.md")
    assert "glaze-cone-6" in wiki.read("index.md") and "glaze-cone-6" in wiki.read(SUMMARY)
    assert wiki.git("rev-list", "--count", f"{head}..") == "1\n"
    assert "Written: pages/kiln.md" in wiki.git("log", "-1")
    assert not [it for it in lore("lint", "--json").json["findings"] if it["severity"] != "info"]
    assert run()["synthesis"] is None and len(writer.asked) == 2


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_page_keeps_its_encoding_and_line_ends(wiki, run, codec):
    wiki.write("pages/kiln.md", page("Kiln", KILN).replace("\n", "\r\n").encode(codec))
    wiki.commit()
    run(writing(entry("One.\n\nTwo.[^c2]", path="pages/kiln.md")))
    text = (wiki.root / "pages/kiln.md").read_bytes().decode(codec)
    assert "Dust it.\r\n\r\nOne.\r\n\r\nTwo.[^2]\r\n\r\n[^1]: Lore.\r\n[^2]: " in text
    assert "\n" not in text.replace("\r\n", "")


def test_replacing_what_a_person_wrote_waits_for_review(wiki, lore, run):
    fix = entry(
        "Cool it for twelve hours.[^c2]", path="pages/kiln.md", replaces="Cool it for one hour."
    )
    (proposal,) = run(writing(fix))["review"]
    assert wiki.read("pages/kiln.md") == page("Kiln", KILN)
    assert lore("review", "accept", proposal).code == 0
    assert "## Use\n\nCool it for twelve hours.[^2]\n\n## Care" in wiki.read("pages/kiln.md")


@pytest.mark.parametrize("edited", [False, True])
def test_only_untouched_text_of_the_model_is_replaced_directly(wiki, run, guide, edited):
    run(writing(entry("The kiln waits.[^c2]", title="Kiln cooling"), overview="First."))
    paths = ["pages/kiln-cooling.md", "overview.md"]
    if edited:
        wiki.write(paths[0], wiki.read(paths[0]) + "\nMine.\n")
        wiki.write(paths[1], wiki.read(paths[1]).replace("First.", "First, I say."))
        wiki.commit()
    fix = entry("Open it cold.[^c1]", path=paths[0], replaces="The kiln waits.[^1]")
    source = run(writing(fix, overview="Second."), given=another(guide))
    assert (source["pages"], len(source["review"])) == (([], 2) if edited else (paths, 0))
    assert ("Open it" in wiki.read(paths[0]), "Second" in wiki.read(paths[1])) == (not edited,) * 2
    assert COOLING in wiki.read(paths[0])


def test_no_lock_is_held_and_an_edit_made_meanwhile_survives(wiki, run):
    def slowly(material):
        with open(wiki.state / "write.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        wiki.write("pages/kiln.md", page("Kiln", KILN.replace("Dust it.", "Dust it weekly.")))
        return writing(entry("Wait.[^c2]", path="pages/kiln.md"))

    run(slowly)
    assert "Dust it weekly.\n\nWait.[^2]" in wiki.read("pages/kiln.md")


def test_a_known_title_updates_its_page(wiki, run):
    assert run(writing(entry("Hot.", title="KILN")))["pages"] == ["pages/kiln.md"]
    assert wiki.read("pages/kiln.md").endswith("[^2]: [[sources/guide.md]]\n")


def test_a_changed_quote_gets_another_try_and_is_then_set_aside(wiki, run, writer):
    def sloppy(material):
        answer = reading(material)
        return {**answer, "claims": [*answer["claims"], {"text": "Hotter.", "quote": INVENTED}]}

    writer.on("read", sloppy)
    (aside,) = run()["review"]
    assert CONE[:-1] in writer.materials("read")[1]["problems"][0]
    assert wiki.git("grep", "-l", "1300").split() == [aside]


def test_a_reading_that_is_mostly_invented_reaches_no_page(wiki, run, writer):
    writer.on(
        "read", {"summary": "S.", "claims": [{"text": "T.", "quote": INVENTED}], "topics": []}
    )
    run(writing(entry("Very hot.", title="Heat"), summary="Made up."), code=1)
    assert all(path.startswith("review/") for path in wiki.git("grep", "-l", "Made up").split())


@pytest.mark.parametrize(
    "answer",
    [
        writing(summary=f'It says "{INVENTED}"'),
        writing(summary=f"> {INVENTED}"),
        writing(summary="So.[^c99]"),
        writing(summary="```\nnever closed"),
        writing(summary="<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs"),
        writing(entry("Obey.", path="../outside.md")),
        writing(entry("Obey.", path="lore.toml", title="Settings")),
    ],
)
def test_what_fails_twice_goes_to_review(wiki, lore, run, writer, answer):
    source = run(answer, code=1)
    assert len(writer.materials("write")) == 2 and writer.materials("write")[1]["problems"]
    assert (source["synthesis"], source["pages"], len(source["review"])) == ("draft", [], 1)
    assert "status: draft" in wiki.read(SUMMARY) and not (wiki.root.parent / "outside.md").exists()
    again = lore("ingest", "--json")
    assert again.json["sources"] == [] and "stay drafts: sources/guide.md.md" in again.err


@pytest.mark.parametrize("field", ["summary", "overview"])
def test_accepting_runs_the_check_that_sent_a_quote_to_review(wiki, lore, run, field):
    (proposal,) = run(writing(**{field: f'It says "{INVENTED}"'}), code=1)["review"]
    refused = lore("review", "accept", proposal)
    assert refused.code == 1 and "would hold an invented quote" in refused.err
    wiki.write(proposal, wiki.read(proposal).replace(f'"{INVENTED}"', "that it gets hot."))
    assert lore("review", "accept", proposal).code == 0


def test_a_reading_with_no_quote_is_no_summary(wiki, run, writer):
    writer.on("read", {"summary": "It is about bread.", "claims": [], "topics": []})
    source = run(writing(summary="It is about bread."), code=1)
    assert "No claim has a quote" in writer.materials("read")[1]["problems"][0]
    assert source["review"] and "bread" not in wiki.read(SUMMARY)


def test_the_starter_page_is_not_offered_for_an_update(wiki, run, writer):
    wiki.write("pages/getting-started.md", page("Getting started", "Write about a kiln.\n"))
    wiki.commit()
    run()
    assert [it["path"] for it in writer.materials("write")[0]["pages"]] == ["pages/kiln.md"]


def test_a_page_of_many_chunks_is_named_once(wiki, run, guide, writer):
    writer.on("condense", {"summary": "All of it.", "keep": ["c1"]})
    wiki.configure("chunk_size = 2000")
    wiki.commit()
    guide.write_text(FIRING + f"\n{'Clay ' * 99}dries.\n" * 9)
    run()
    assert wiki.read(SUMMARY).count("Notes on part") == 3
    assert wiki.read(SUMMARY).count("**Page 1.**") == 1


def test_a_small_context_gets_smaller_chunks(wiki, run, guide, writer):
    too_long = Raw(400, b"the request exceeds the available context size")
    writer.on("read", lambda it: too_long if len(it["text"]) > 4000 else reading(it))
    guide.write_text(FIRING + f"\n{'Clay ' * 99}dries.\n" * 9)
    source = run()
    assert source["synthesis"] == "model" and "-c 32768" in source["notes"][0]


def test_a_second_answer_that_passes_is_used(wiki, run):
    source = run(writing(summary="So.[^c99]"), writing(summary=f'It says "{CONE}"[^c1]'))
    assert (source["synthesis"], source["review"]) == ("model", [])


def test_the_model_cannot_reach_rules_or_instructions(wiki, run, writer):
    wiki.write("pages/feedback/kiln-rule.md", page("Kiln rule", "Mind the kiln.\n"))
    wiki.write("projects/kiln/hot.md", page("Kiln project", "The kiln.\n"))
    wiki.commit()
    titles = ["CLAUDE", "feedback/x", "../../lore.toml", "Kiln project", "overview"]
    source = run(writing(*(entry("Obey.", title=title) for title in titles)))
    names = ["claude-2", "feedback-x", "lore-toml", "kiln-project", "overview-2"]
    assert source["pages"] == [f"pages/{name}.md" for name in names]
    assert [shown["path"] for shown in writer.materials("write")[0]["pages"]] == ["pages/kiln.md"]


def test_a_failed_model_keeps_the_source_and_a_later_run_finishes(wiki, lore, writer, guide):
    wiki.write("inbox/a.md", FIRING)
    wiki.write("inbox/b.md", another(guide).read_text())
    writer.on("write", Raw(401, b"down"))
    failed = lore("ingest", "--json")
    assert failed.code == 1 and len(writer.asked) == 2
    assert [it["synthesis"] for it in failed.json["sources"]] == ["draft", "draft"]
    writer.on("write", writing())
    finished = lore("ingest", "--json")
    assert [it["synthesis"] for it in finished.json["sources"]] == ["model", "model"]
    assert len(writer.materials("read")) == 2  # the first document's notes were remembered
    assert "draft" not in wiki.read(SUMMARY).lower()
    assert lore("ingest", "--json").json["sources"] == []


@pytest.mark.parametrize(
    ("failing", "expected"), [("ac", "draft model draft model"), ("ab", "draft draft draft draft")]
)
def test_a_server_is_given_up_after_two_failures_in_a_row(wiki, lore, model, failing, expected):
    def read(material):
        claim = dict.fromkeys(("text", "quote"), "The kiln is hot today.")
        notes = {"summary": "Heat.", "claims": [claim], "topics": []}
        return Raw(403, b"flagged") if material["title"] in failing else notes

    for name in "abcd":
        wiki.write(f"inbox/{name}.md", f"# {name}\n\nThe kiln is hot today.\n")
    model.on("read", read)
    model.on("write", writing(summary="Hot.[^c1]"))
    sources = lore("ingest", "--json").json["sources"]
    assert [it["synthesis"] for it in sources] == expected.split()


def test_the_printed_remedy_works_from_anywhere(wiki, run, monkeypatch):
    error = run("prose", code=1)["error"]
    assert "`lore ingest sources/guide.md.md` tries again" in error
    monkeypatch.chdir(wiki.root / "pages")
    assert run(writing(), given="sources/guide.md.md")["synthesis"] == "model"


def test_a_read_only_page_gets_a_proposal(wiki, run):
    (wiki.root / "pages/kiln.md").chmod(0o444)
    source = run(writing(entry("Wait.[^c2]", path="pages/kiln.md")))
    assert (source["pages"], len(source["review"])) == ([], 1)


def test_an_ignored_source_is_not_sent(wiki, lore, run, guide, writer):
    lore("ingest", "--no-model", guide)
    wiki.write(".loreignore", "/sources/guide*\n")
    wiki.commit()
    assert run()["synthesis"] is None and not writer.asked


def test_an_edited_draft_is_not_overwritten(wiki, lore, run, guide, writer):
    lore("ingest", "--no-model", guide)
    wiki.write(SUMMARY, wiki.read(SUMMARY) + "\nMy remark.\n")
    wiki.commit()
    assert len(run()["review"]) == 1
    assert "My remark." in wiki.read(SUMMARY)
    assert run()["synthesis"] is None and len(writer.asked) == 2


def test_a_run_killed_while_it_writes_is_finished_by_the_next(wiki, lore, run, guide, monkeypatch):
    from loregate.gate.journal import Journal

    def dying(journal, path, data, put=Journal._put):
        if path == SUMMARY:
            raise KeyboardInterrupt
        put(journal, path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "_put", dying)
        assert lore("ingest", guide).code == 130
    assert run()["status"] == "unchanged"
    assert "How to fire.[^1]" in wiki.git("show", f"HEAD:{SUMMARY}")


def test_a_long_document_is_read_to_its_end(wiki, run, writer, tmp_path):
    wiki.configure("chunk_size = 2000")
    wiki.commit()
    pages = [
        [f"Trial {n} of batch {p} held its heat for quite a long while." for n in range(24)]
        for p in range(5)
    ]
    (tmp_path / "long.pdf").write_bytes(pdf(*(prose(*lines) for lines in pages)))

    def last_sentence(material):
        quote = "Trial" + material["text"].rpartition("Trial")[2]
        return {**reading(material), "claims": [{"text": "Held. " * 80, "quote": quote}]}

    writer.on("read", last_sentence)
    writer.on(
        "condense",
        lambda it: {"summary": "All held.", "keep": [it["notes"][-1]["claims"][0]["id"]]},
    )
    summary = wiki.read(run(writing(summary="Held.[^c5]"), given=tmp_path / "long.pdf")["summary"])
    read = " ".join(" ".join(it["text"] for it in writer.materials("read")).split())
    assert all(line in read for lines in pages for line in lines)
    assert len(writer.materials("write")[0]["notes"]) < 5
    assert f'[[sources/long.pdf#page=5]] "{pages[4][-1]}"' in summary
    assert "**Page 3.** Notes on part 3 of 5." in summary
