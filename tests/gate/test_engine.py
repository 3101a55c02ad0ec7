"""A commit answers for its own change."""

import pytest

from tests.wikis import page


@pytest.fixture
def check(wiki, lore):
    def run(hook):
        wiki.git("add", "-A")
        return lore("check", hook)

    return run


def test_a_bad_page_is_refused_with_everything_that_is_wrong(wiki, check):
    wiki.write("pages/a.md", page(type="concpet", updated=None, udpated="2026-01-05"))
    wiki.write("pages/b.md", page(confidence="hihg", created="01/02/2026"))
    result = check("schema")
    assert result.code == 1
    for expected in (
        "pages/a.md:3: error: `concpet` is not a type. [unknown-type]",
        "Did you mean `concept`?",
        "Did you mean `updated` for `udpated`?",
        "pages/b.md:5: error: `confidence` cannot be `hihg`",
        "Write 2026-01-02 or 2026-02-01.",
    ):
        assert expected in result.out


def test_the_staged_content_is_checked_and_not_the_working_tree(wiki, lore):
    wiki.write("pages/a.md", "no front matter")
    wiki.git("add", "-A")
    wiki.write("pages/a.md", page())
    assert lore("check", "schema").code == 1
    wiki.git("add", "-A")
    wiki.write("pages/a.md", "no front matter")
    assert lore("check", "schema").code == 0


def test_an_old_error_only_warns_even_after_a_rename(wiki, check):
    body = "one\ntwo\nthree\n"
    wiki.write("pages/a.md", page(body=body, updated=None))
    wiki.write("pages/other.md", "untouched and invalid")
    wiki.commit()
    wiki.git("mv", "pages/a.md", "pages/b.md")
    wiki.write("pages/b.md", page(body=body + "four\n", updated=None))
    result = check("schema")
    assert (result.code, "warning" in result.out, "other.md" in result.out) == (0, True, False)
    wiki.write("pages/b.md", page(body=body, updated=None, confidence="sure"))
    assert check("schema").code == 1


def test_a_copy_of_an_invalid_page_is_new(wiki, check):
    wiki.write("pages/a.md", page(updated=None))
    wiki.commit()
    wiki.write("pages/b.md", page(updated=None))
    assert check("schema").code == 1


def test_own_types_are_enforced_and_a_stricter_one_answers_for_its_pages(wiki, check):
    schema = '{"required": [%s], "properties": {"serves": {"type": "integer"}}}'
    wiki.write("types/recipe.schema.json", schema % '"serves"')
    wiki.write("pages/rye.md", page(type="Recipe", Serves="4"))
    assert check("schema").code == 0
    wiki.commit()
    wiki.write("types/recipe.schema.json", schema % '"serves", "oven"')
    assert "pages/rye.md:1: error: `oven` is missing" in check("schema").out


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"type": 7}', '{"$ref": "other.json"}', "[" * 100_000], ids=len
)
def test_an_unusable_type_is_an_error(wiki, check, content):
    wiki.write("types/recipe.json", content)
    assert "invalid-type-schema" in check("schema").out


def test_severity_is_configurable_and_its_rules_are_checked(wiki, check):
    wiki.write("pages/a.md", page(body="[[nowhere]]"))
    assert check("integrity").code == 0
    wiki.configure('[severity]\nbroken-link = "error"\nbroken-lnik = "off"')
    assert check("integrity").code == 1
    assert "Did you mean `broken-link`?" in check("schema").out


def test_optional_front_matter_and_excluded_files(wiki, check):
    wiki.configure('[pages]\nfront_matter_optional = ["notes/"]\nexclude = ["Templates/"]')
    wiki.write("notes/a.md", "plain")
    wiki.write("notes/b.md", "---\ntags: [x]\n---\n")
    wiki.write("Templates/t.md", "---\ncreated: {{date}}\n---\n")
    assert check("schema") == (0, "", "")
    wiki.write("notes/b.md", "---\nupdated: soon\n---\n")
    assert check("schema").code == 1


def test_tags_outside_the_vocabulary_warn(wiki, check):
    wiki.write("SCHEMA.md", "## 4. Tag Vocabulary\n**Craft**: `pottery`\n## Other\n`glaze`\n")
    wiki.write("pages/a.md", page(tags="Pottery/raku, potery, glaze"))
    result = check("schema")
    assert (result.code, result.out.count("unknown-tag")) == (0, 2)
    assert "Did you mean `pottery`?" in result.out


@pytest.mark.parametrize("path", ["pages/a.md", "hot.md", "log.md", ".pre-commit-config.yaml"])
def test_merge_markers_are_refused(wiki, check, path):
    wiki.write(path, page(body="<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> main\n"))
    assert f"{path}:6: error: A merge left markers" in check("schema").out


def test_ignored_paths_follow_gitignore_syntax(wiki, check, lore):
    wiki.write(".loreignore", "/private\n*.key\n!open.key\n!private/in.md\nd/**\n!d/in.key\n")
    refused = ["private/in.md", "a/b.key", "d/x.txt"]
    for path in (*refused, "pages/private.txt", "open.key", "d/in.key"):
        wiki.write(path, "text")
    assert lore("lint").code == 0
    lines = check("integrity").out.splitlines()[::2]
    assert [line.partition(":")[0] for line in lines] == sorted(refused)


def test_lint_reports_old_errors_and_follows_each_edit(wiki, lore):
    wiki.write("pages/a.md", page(updated=None))
    wiki.write("pages/b.md", page())
    wiki.commit()

    def errors(*paths):
        findings = lore("lint", "--json", *paths).json["findings"]
        return [(each["path"], each["rule"]) for each in findings if each["severity"] == "error"]

    assert errors() == errors() == [("pages/a.md", "missing-field")]
    assert errors("pages/b.md") == []
    wiki.write("pages/a.md", page())
    wiki.write("pages/b.md", page(type="odd"))
    assert errors() == [("pages/b.md", "unknown-type")]
    wiki.write("types/odd.json", "{}")
    assert errors() == []


def test_damaged_caches_are_rebuilt(wiki, lore):
    wiki.write("pages/a.md", page(updated=None))
    first = lore("lint")
    for file in (wiki.state / "cache").iterdir():
        file.write_bytes(b"rubbish" * 1000)
    assert lore("lint") == first
