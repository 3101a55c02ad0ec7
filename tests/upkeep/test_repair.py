import random

import pytest

from loregate.upkeep.duplicates import duplicate_pairs
from loregate.upkeep.repair import repair
from loregate.upkeep.review import waiting
from tests.bench.harness import synthetic_page
from tests.support.upkeep import commit_errors, contents
from tests.wikis import page
from vault.snapshot import working_tree

TABLE = "| A |\n|---|\n| [[a{}|x]] |\n\n[[a|y]]\n"


def test_mechanical_fixes_are_made_at_once(wiki, lore):
    for name in "ab":
        wiki.write(f"pages/{name}.md", page(name))
    wiki.write("index.md", "# Index\n")
    wiki.write("pages/soil-ph.md", page("Acidity", aliases="[Sourness]"))
    links = "[[Soil pH]] [[sourness|it]] [[old/soil-ph]] [x](old/soil-ph.md) [[a++]]\n"
    broken = page("Bread: rye", TABLE.format("") + links, related="[[a]], [[b]]")
    wiki.write("pages/rye.md", broken.replace("\n", "\r\n"))
    before = contents(wiki)
    assert "Would fix pages/rye.md" in lore("repair", "--dry-run").out and contents(wiki) == before
    assert lore("repair").code == 0
    links = "[[soil-ph|Soil pH]] [[soil-ph|it]] [[pages/soil-ph]] [x](soil-ph.md) [[a++]]\n"
    mended = page('"Bread: rye"', TABLE.format("\\") + links, related='["[[a]]", "[[b]]"]')
    assert wiki.read("pages/rye.md") == mended.replace("\n", "\r\n")
    assert "[[pages/rye|Bread: rye]]" in wiki.read("index.md")
    assert lore("repair").out.startswith("Nothing to repair.") and waiting(wiki) == []


def test_links_follow_a_plain_rename_but_no_guess_between_two(wiki, lore):
    wiki.write("pages/kiln.md", page())
    wiki.write("pages/one.md", page("Twin"))
    wiki.write("pages/two.md", page("Twin", "Other.\n"))
    wiki.write("projects/a/hot.md", page("Hot"))
    wiki.write("en/index.md", page("English"))
    unsure = "[[twin]] [[projects/b/hot]] [[ru/index]]"
    wiki.write("pages/notes.md", page("Notes", f"[[kiln|k]] {unsure}\n"))
    wiki.commit()
    wiki.git("mv", "pages/kiln.md", "pages/oven.md")
    assert lore("repair").code == 0
    assert f"[[oven|k]] {unsure}" in wiki.read("pages/notes.md") and waiting(wiki) == []
    assert not commit_errors(wiki)


def test_a_fix_that_the_gate_refuses_holds_up_no_other(wiki, lore):
    wiki.write("pages/a.md", page("Bread: rye"))
    wiki.write("pages/b.md", page("Bread: oat", updated="soon"))
    result = lore("repair", "--json")
    assert result.code == 1 and [fix["path"] for fix in result.json["fixed"]] == ["pages/a.md"]
    assert [each["rule"] for each in result.json["held"]] == ["invalid-field"]


def test_guesses_and_deletions_wait_in_review(wiki, lore):
    text = synthetic_page(1, 1)
    wiki.write("pages/firing.md", text)
    wiki.write("pages/firing-copy.md", text + "\nOne more thing.\n")
    wiki.write("pages/bare.md", "# A bare page\n")
    wiki.write("pages/week-12.md", page("W", "[[fireing]] [[week-13]]\n"))
    wiki.write("pages/other.md", page("O", "[[week-13]]\n"))
    wiki.commit()
    before = contents(wiki)
    lore("repair")
    assert before.items() <= contents(wiki).items() and len(waiting(wiki)) == 3
    assert lore("repair", "--json").json["proposed"] == []
    assert lore("review", "reject", "week").code == 0
    for item in waiting(wiki):
        assert lore("review", "accept", item.id).code == 0
    assert "title: A bare page" in wiki.read("pages/bare.md")
    assert wiki.read("pages/firing.md").count(text.splitlines()[8]) == 1
    assert "One more thing." in wiki.read("pages/firing.md")
    assert lore("repair").code == 0 and waiting(wiki) == []


VERBATIM = [
    "```dataview\nLIST FROM @\n```",
    "<details>\n```dataview\nLIST FROM @\n```\n</details>",
    "> [!note]\n> ```base\n> filters: @\n> ```",
    "```math\n@\n```",
    "`= @.file.name`",
    '`$= dv.pages("@")`',
    "{{query (and @)}}",
    "#+BEGIN_QUERY\n{:query @}\n#+END_QUERY",
    '<% tp.file.include("@") %>',
    '<%*\nconst a = "%%";\n\ntR += "@"\n-%>',
    "{{ link @ }}",
    '{% include "@" %}',
    "{% raw %}\n@\n{% endraw %}",
    "{{#each a}} @ {{/each}}",
    "- Day\n  template:: day\n\t- @",
    "$a@b$",
    "$ a@b $",
    "$$\n@\n$$",
    "a $$x\n\n@ y$$",
    "\\( @ \\)",
    "\\[\n@\n\\]",
    "\\begin{align}\n@\n\\end{align}",
]
# One is mended at once, one by a proposal, and one would follow a merge.
MENDABLE = ["[[Soil pH]]", "[x](old/soil-ph.md)", "[[fireing]]", "[[firing-copy]]"]


def test_no_repair_or_proposal_edits_a_query_a_template_or_a_formula(wiki, lore):
    chance = random.Random(15)
    wiki.write("pages/soil-ph.md", page("Acidity"))
    wiki.write("pages/firing.md", synthetic_page(1, 1))
    wiki.write("pages/firing-copy.md", synthetic_page(1, 1) + "\nOne more thing.\n")
    passages = [form.replace("@", link) for form in VERBATIM for link in MENDABLE]
    passages += [f"| A |\n|---|\n| {cell} |" for cell in ("{{ [[a|b]] }}", "\\( [[a|b]] \\)")]
    chance.shuffle(passages)
    bodies = {}
    for number in range(30):
        body = "\n\n".join(["[[Soil  pH]]", *passages[number::30], "For $5, [[Soil  pH]] or $6.\n"])
        bodies[f"pages/p{number}.md"] = body.replace("\n", chance.choice(["\n", "\r\n"]))
        wiki.write(f"pages/p{number}.md", page(f"P{number}", "") + bodies[f"pages/p{number}.md"])
    whole = {
        "Templates/day.md": "[[Soil pH]] [[fireing]]\n",
        "pages/made.md": '---\ntitle: <% tp.date("a: b") %>: c\ntype: note\n---\n',
    }
    for path, text in whole.items():
        wiki.write(path, text)
    lore("repair", "--front-matter")
    assert waiting(wiki) == []
    for path, body in bodies.items():
        assert wiki.read(path).endswith(body.replace("[[Soil  pH]]", "[[soil-ph|Soil  pH]]"))
    assert {path: wiki.read(path) for path in whole} == whole


def test_what_may_be_a_label_is_never_overwritten(wiki, lore):
    wiki.write("pages/dev.ref.typescript.md", page("Typescript"))
    wiki.write("pages/soil-ph.md", page("Acidity"))
    wiki.write("pages/firing.md", page("F"))
    links = (
        "[[Typescript|dev.ref.typescript]] [[Typescript|dev.unwritten#a]] [[Acidity|Soil pH]]\n"
        "[[Fireing|soil-ph]] [see [[Soil pH]]](https://example.org)\n"
    )
    wiki.write("pages/a.md", page("A", links))
    lore("repair")
    assert wiki.read("pages/a.md") == page("A", links) and waiting(wiki) == []


@pytest.mark.parametrize(
    ("links", "editor", "is_fixed"),
    [
        ("[[Soil pH|acidity]]", "", False),
        ("[[Soil pH|acidity]]", ".obsidian/app.json", True),
        ("[[Soil pH]]", "", True),
        ("[[Soil pH]] [[how to test|soil-ph]]", "", False),
    ],
)
def test_a_link_waits_for_review_if_its_label_may_come_first(wiki, links, editor, is_fixed):
    wiki.write(editor or "other.txt", "{}")
    wiki.write("pages/soil-ph.md", page("Soil pH"))
    wiki.write("pages/home.md", links)
    proposed = [it.what for it in repair(wiki).proposed]
    assert (wiki.read("pages/home.md") != links) is is_fixed
    assert any("may be a slip" in it for it in proposed) is not is_fixed


@pytest.mark.parametrize("file", ["dendron.yml", "logseq/config.edn"])
def test_a_dialect_that_is_not_set_is_named_and_no_link_is_mended(wiki, lore, file):
    wiki.write(file, "{}")
    wiki.write("pages/soil-ph.md", page("Soil pH"))
    wiki.write("pages/home.md", page("Home", "[[Soil pH]]\n"))
    assert "Put `dialect = " in lore("repair").err and "[[Soil pH]]" in wiki.read("pages/home.md")
    assert "Put `dialect = " in lore("mv", "home", "pages/start.md").out


@pytest.mark.parametrize(
    ("one", "other", "is_merged"),
    [
        ("projects/a/prd", "projects/b/prd", False),
        ("clients/a/brief", "clients/b/brief", False),
        ("days/2026-01-05", "days/2026-01-06", False),
        ("pages/plan", "pages/plan-2", True),
    ],
)
def test_pages_of_one_form_are_no_duplicates(wiki, one, other, is_merged):
    form = " ".join(f"question{number}" for number in range(30))
    for path in (one, other):
        wiki.write(f"{path}.md", page(path, form))
    assert bool(list(duplicate_pairs(working_tree(wiki)))) is is_merged
