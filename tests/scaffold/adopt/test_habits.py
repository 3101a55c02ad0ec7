import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.scaffold.adopt.checklist import CHECKLIST
from loregate.scaffold.adopt.configure import with_tables
from tests.wikis import page
from vault.patterns import Patterns, literal

TYPED = {f"pages/{number}.md": page(f"Page {number}") for number in range(8)}


def errors(plan):
    return [(each.path, each.rule) for each in plan.findings if each.severity == "error"]


def test_a_typed_vault_is_exempted_only_where_it_is_loose(plan):
    made = plan(TYPED | {"daily/a.md": "", "daily/old/b.md": "", "pages/[odd] *.md": "Text"})
    assert made.settings["pages"]["front_matter_optional"] == ["/daily/", r"/pages/\[odd] \*.md"]
    assert errors(made) == []


def test_one_slip_is_listed_and_a_habit_is_allowed(plan):
    odd = {f"{name}.md": page(name, confidence="0.8") for name in "ab"}
    made = plan(TYPED | odd | {"c.md": page(evidence_strength="drect")})
    assert made.settings["pages"]["own_fields"] == ["confidence"]
    assert errors(made) == [("c.md", "invalid-field")]
    assert "- [ ] `c.md:5`: " in made.created[CHECKLIST].data.decode()


def test_own_fields_never_cover_a_rule_or_visibility(wiki, lore):
    wiki.configure('[pages]\nown_fields = ["confidence", "visibility_scope"]')
    wiki.write("pages/a.md", page(confidence="0.8", visibility_scope="mine"))
    wiki.write("pages/feedback/b.md", page(confidence="0.8"))
    found = [f for f in lore("lint", "--json").json["findings"] if f["rule"] == "invalid-field"]
    assert [(f["path"], f["line"]) for f in found] == [
        ("pages/a.md", 6),
        ("pages/feedback/b.md", 5),
    ]


@pytest.mark.parametrize(("kind", "has_schema"), [("Glaze Recipe", True), ("../../x", False)])
def test_own_types_get_a_schema_if_they_are_names(plan, kind, has_schema):
    made = plan({"a.md": page(type=kind)})
    schemas = [path for path in made.created if path.startswith("types/") and ".json" in path]
    assert schemas == ["types/glaze recipe.schema.json"] * has_schema
    assert ("unknown-type" in made.settings["severity"]) != has_schema
    assert errors(made) == []


def test_notes_about_templates_stay_pages(plan):
    files = {"code/templates/c++.md": "Generics.", "90 Templates/day.md": "<% tp.date.now() %>"}
    assert plan(files).settings["pages"]["exclude"] == ["/90 Templates/"]


def test_folders_with_our_names_are_reported_and_stay_editable(notes, adopt, gated):
    vault = notes({f"{name}/a.md": "Mine.\n" for name in ("inbox", "sources", "_archive", "ok")})
    said = adopt(vault).out
    assert all(f"`{name}/` holds no pages" in said for name in ("inbox", "sources", "_archive"))
    vault.write("inbox/b.md", "New.\n")
    vault.write("sources/a.md", "Edited.\n")
    assert gated(vault) == []
    assert {"inbox/a.md", "inbox/b.md"} < set(vault.git("ls-files").splitlines())


def test_a_folder_that_was_always_committed_is_not_ignored(plan):
    made = plan({"private/a.md": "Mine.\n"}, git=True)
    assert b"/private/" not in made.created[".loreignore"].data
    assert (made.pages, errors(made)) == (1, [])


def test_the_checklist_leads_to_a_clean_wiki(notes, adopt, lore, gated):
    broken = page("Retries: when", "| a |\n|---|\n| [[1|one]] |\n")
    vault = notes(TYPED | {"pages/retries.md": broken})
    assert "1 error and 1 warning" in adopt(vault).out
    assert "`pages/retries.md:2`" in vault.read(CHECKLIST)
    assert "`lore repair`" in vault.read(CHECKLIST)
    vault.write("pages/retries.md", broken + "\nAn old fault stops no commit.\n")
    assert gated(vault) == []
    lore("repair", "--wiki", vault.root)
    assert lore("lint", "--wiki", vault.root).code == 0


def test_the_checklist_names_no_machine_scoped_page(plan):
    made = plan(TYPED | {"dock.md": page(visibility_scope="machine:x", confidence="so-so")})
    assert errors(made) == [("dock.md", "invalid-field")]
    assert CHECKLIST not in made.created


NAMES = st.text("a*?[]\\!# \"'é\t", min_size=1, max_size=6).filter(lambda name: name[-1] != "\t")


@given(NAMES, NAMES)
def test_any_name_survives_as_a_pattern_in_the_settings(name, other):
    text = with_tables(b"", {"pages": {"exclude": [literal(name)]}})
    patterns = Patterns(tomllib.loads(text.decode())["pages"]["exclude"])
    assert name in patterns
    assert (other in patterns) == (other == name)
