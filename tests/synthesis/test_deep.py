"""`lore lint --deep` and `lore repair --deep`."""

import pytest

from loregate.synthesis import traces
from loregate.synthesis.deep_lint import deep_findings
from loregate.synthesis.deep_repair import deep_repair
from loregate.upkeep.review import waiting
from tests.wikis import page

KILN, FIRING, LOG = "pages/kiln.md", "pages/firing.md", "pages/notes.md"
NOTHING = {"contradictions": [], "gaps": [], "filled": [], "links": []}
CLASH = {
    "path": KILN,
    "passage": "Cool the kiln for one hour.",
    "other": FIRING,
    "other_passage": "The kiln cools for twelve hours.",
    "why": "One hour is [[not]] twelve.",
}
EVERYTHING = {
    "contradictions": [CLASH],
    "gaps": [{"path": FIRING, "passage": "Watch the cone.", "title": "Cone", "why": "Needed."}],
    "filled": [
        {**CLASH, "path": LOG, "passage": "How long does the kiln cool?", "why": "It says."}
    ],
    "links": [{"path": FIRING, "passage": "The kiln cools", "other": KILN, "why": "Named."}],
}


@pytest.fixture(autouse=True)
def pages(wiki, model):
    wiki.write(KILN, page("Kiln", "An oven.\n\nCool the kiln for one hour.\n\nDust it.\n"))
    wiki.write(FIRING, page("Kiln firing", "The kiln cools for twelve hours. Watch the cone.\n"))
    wiki.write(LOG, page("Kiln notes", "How long does the kiln cool?\n"))
    wiki.write("pages/hidden.md", page("Kiln", "Private.\n", visibility_scope="machine:other"))
    wiki.commit()
    model.on("audit", EVERYTHING)
    model.on("concept", {"description": "A gauge.", "text": "It bends in a [[Kiln]]."})


def proposed(lore, *flags):
    return [it["what"] for it in lore("repair", "--deep", "--json", *flags).json["proposed"]]


def test_lint_reports_each_kind_at_its_line_and_asks_only_once(wiki, model):
    found = deep_findings(wiki)
    assert [(it.rule, it.path, it.line) for it in found] == [
        ("contradiction", KILN, 8),
        ("knowledge-gap", FIRING, 6),
        ("gap-filled", LOG, 6),
        ("missing-link", FIRING, 6),
    ]
    assert "Private" not in str(model.asked[0].material)
    assert deep_findings(wiki) == found and len(model.asked) == 1
    assert wiki.git("status", "--porcelain") == ""


def test_its_trace_names_the_pages_that_it_started_from(wiki, monkeypatch):
    monkeypatch.setenv("LORE_TRACE", "1")
    deep_findings(wiki)
    (run,) = traces.runs(wiki)
    assert KILN in run.subject and "hidden" not in run.subject


def test_the_remedy_says_which_source_is_the_later(wiki, model):
    wiki.write("sources/guide-2019.md", "Cool it for an hour.\n")
    wiki.write("sources/guide-2024.md", "Cool it for twelve hours.\n")
    wiki.write(KILN, page("Kiln", f"{CLASH['passage']}[^1]\n\n[^1]: [[sources/guide-2019.md]]\n"))
    assert "It is not known which is the later" in deep_findings(wiki)[0].hint
    listed = '["[[sources/guide-2024.md]]"]'
    wiki.write(FIRING, page("Kiln firing", f"{CLASH['other_passage']}\n", sources=listed))
    model.on("audit", {**NOTHING, "contradictions": [{**CLASH, "why": "Other hours."}]})
    wiki.write(LOG, page("Kiln notes", "None yet.\n"))
    assert deep_findings(wiki)[0].hint.startswith(
        f"{FIRING} cites sources/guide-2024.md (2024), which is the later; "
        f"{KILN} cites sources/guide-2019.md (2019)."
    )
    assert [it["date"] for it in model.materials("audit")[-1]["cited_sources"]] == ["2024", "2019"]


def test_a_report_with_an_invented_passage_is_dropped(wiki, model):
    model.on("audit", {**NOTHING, "contradictions": [{**CLASH, "passage": "Cool it for a day."}]})
    assert [it.rule for it in deep_findings(wiki)] == ["deep-incomplete"]
    assert len(model.asked) == 2


def test_the_next_run_goes_on_where_the_limit_stopped(wiki, model):
    wiki.configure("deep_questions = 1")
    wiki.write("pages/tea.md", page("Tea"))
    model.on("audit", NOTHING)
    assert [(it.rule, it.path) for it in deep_findings(wiki)] == [
        ("deep-incomplete", "pages/tea.md")
    ]
    assert deep_findings(wiki) == [] and len(model.asked) == 2


def test_repair_only_proposes_and_every_proposal_can_be_accepted(wiki, lore, writer, guide):
    lore("ingest", "--no-model", guide)
    writer.on("write", {"description": "A guide.", "summary": "How to fire.[^c1]"})
    writer.on("cues", {"pages": [{"path": it, "cues": ["too hot"]} for it in (KILN, FIRING, LOG)]})
    assert len(proposed(lore, "--dry-run")) == 6 and not waiting(wiki)
    assert len(proposed(lore)) == 6
    assert wiki.git("status", "--porcelain") == "?? review/\n"
    asked = len(writer.asked)
    assert proposed(lore) == [] and len(writer.asked) == asked
    for item in waiting(wiki):
        assert lore("review", "accept", item.id).code == 0
    notice = "> [!warning] Disagrees with [[firing|Kiln firing]]\n> One hour is \\[\\[not"
    assert f"one hour.\n\n{notice}" in wiki.read(KILN)
    assert "Answered in" in wiki.read(LOG) and "related:" in wiki.read(FIRING)
    assert "It bends in a [[kiln|Kiln]]." in wiki.read("pages/cone.md")
    assert "How to fire.[^1]" in wiki.read("pages/firing-guide-summary.md")
    assert all("too hot" in wiki.read(path) for path in (KILN, FIRING, LOG))
    assert lore("lint").code == 0


def test_a_rejected_proposal_does_not_come_back(wiki, lore, model):
    model.on("audit", NOTHING)
    wiki.write("pages/tea.md", page("Tea", "See [[Teapot]].\n"))
    assert proposed(lore) == ["No page explains Teapot."]
    lore("review", "reject", waiting(wiki)[0].id)
    assert proposed(lore) == []


@pytest.mark.parametrize("command", ["lint", "repair"])
def test_with_no_model_it_says_so(lore, monkeypatch, command):
    monkeypatch.setenv("LORE_MODEL_BACKEND", "none")
    result = lore(command, "--deep")
    assert result.code == 1 and "There is no model" in result.err


def test_a_contradiction_never_fails_the_lint(lore):
    result = lore("lint", "--deep", "--json", KILN)
    assert result.code == 0 and "contradiction" in [it["rule"] for it in result.json["findings"]]


@pytest.mark.parametrize(
    "form", ["$$\n{}\n\n$$", "<%*\n{}\n\n%>", "{{% if a %}}\n{}\n\n{{% endif %}}"]
)
def test_no_callout_is_proposed_inside_a_formula_or_a_template(wiki, model, form):
    wiki.write(KILN, page("Kiln", form.format(CLASH["passage"]) + "\n"))
    model.on("audit", {**NOTHING, "contradictions": [CLASH]})
    model.on("cues", {"pages": []})
    repairs, undone = deep_repair(wiki)
    assert not repairs.proposed and "would go inside a template" in undone[0].message
