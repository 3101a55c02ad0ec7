"""A formula, a user's words and a body's own front matter are never taken for something else."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from loregate.gate.change import log_entry
from loregate.mcp.pages import write_note, write_page
from loregate.synthesis.page_access import PageNames
from loregate.synthesis.sanitize import sanitized
from tests.wikis import TOKEN, page
from vault.errors import LoreError
from vault.pages.edits import body_of, inserted
from vault.pages.escape import as_code, as_text
from vault.pages.parser import parse_page
from vault.snapshot import working_tree
from vault.text import one_line

MARKDOWN = MarkdownIt("commonmark").enable("strikethrough")
LIVE = "<details> ![a](b.png) [[x]] $y$ &amp;"
INERT = r"\<details> !\[a\](b.png) \[\[x\]\] \$y\$ \&amp;"
PIECES = ["<b>", "![a](b)", "[[x]]", "&lt;", "<!--", "%%", "~~", *"`*_$\\|#a \n"]
WORDS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
OWN = "---\ntitle: Other\nType: concept\ntags: [clay] # mine\ndraft: true\n---\n\nText.\n"


def targets(body):
    return [link.target for link in parse_page(page(body=body).encode()).links]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "formula",
    [
        *("$$R[[x]]$$", "$R[[x]]$", "a $$ R[[x]] $$ b", "$f[x](y)$", "$2R[[x]]$", "($R[[x]]$)"),
        *("$$\nR[[x]]\n- b\n=\n\n[[x]]\n$$", "> $$\n> [[x]]\n> $$", "- $$\n  - [[x]]\n  $$"),
        *("So $$\n[[x]]\n- b\n$$", "$a$$R[[x]]$", "$a +\nR[[x]]$", r"$\$ [[x]]$", "$a %% [[x]]$"),
        *("It is $5, and $R[[x]]$", "| a |\n|---|\n| $R[[x]]$ |", "`$` $R[[x]]$"),
    ],
)
def test_a_formula_holds_no_link_or_heading(formula, newline):
    body = f"[[before]]\n\n{formula}\n\n[[after]] %%\n".replace("\n", newline)
    assert targets(body) == ["before", "after"]
    assert parse_page(body.encode()).headings == ()


@pytest.mark.parametrize(
    "body",
    [
        *("$5 for [[x]] and $10", "$5-[[x]]-$10", "5$ for [[x]] or 6$", "5$, [[x]], 6$."),
        *("US$5 [[x]] US$6", r"\$a [[x]] b\$", "$ [[x]] $", "$a\n\n[[x]] b$", "$$\n[[x]]"),
        *("$5 [[x]] `a$`", "`$a` [[x]] b$", "- A $$ [[x]]\n- B $$", "$$$ [[x]] $$$"),
        *("| a | b |\n|---|---|\n| $a [[x]] | b$ |", "$a$ [[x]] $b$", "$5 [[x|US$]]"),
        *("[a](http://h/$a) [[x]] http://h/$b", "$HOME and [[x]] and $PATH"),
        *("$HOME/[[x]]:$PATH", "${A}:[[x]]:${B}"),
    ],
)
def test_prices_and_stray_dollars_hide_no_link(body):
    assert targets(body + "\n") == ["x"]


def test_a_footnote_s_later_paragraph_is_prose():
    assert targets("[^1]: A.\n\n    [[x]]\n\n        [[code]]\n") == ["x"]


def test_a_merge_marker_in_a_formula_is_found():
    assert parse_page(b"$$\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n$$\n").problems


def test_a_move_and_an_ingest_leave_a_formula_alone(wiki, lore):
    wiki.write("pages/x.md", page("X"))
    wiki.write("pages/a.md", page(body="$$R[[x]]$$ is in [[x]].\n"))
    assert lore("mv", "x", "y").code == 0
    assert wiki.read("pages/a.md").endswith("$$R[[x]]$$ is in [[y]].\n")
    assert sanitized("$R[[t]]$ [[t]]", PageNames(working_tree(wiki))) == "$R[[t]]$ t"


@given(WORDS)
def test_escaped_words_are_shown_as_typed(words):
    tokens = MARKDOWN.parseInline(as_text(words))[0].children
    assert {token.type for token in tokens} <= {"text"}
    assert "".join(token.content for token in tokens) == one_line(words)
    code = MARKDOWN.parseInline(as_code(f"a{words}"))[0].children
    assert [token.type for token in code] == ["code_inline"]


@given(WORDS)
def test_only_our_own_link_is_live_in_the_log(words):
    assert targets(f"- {log_entry('[[ours]]', words * 20)}\n- [[next]]\n") == ["ours", "next"]


def test_a_secret_is_masked_before_it_is_escaped_or_cut():
    assert TOKEN[4:12] not in log_entry("[[a]]", f"{'k' * 270} {TOKEN}")


def test_words_are_inert_in_every_generated_line(wiki, lore, tmp_path):
    wiki.write("index.md", "# Index\n")
    wiki.write("pages/a`<b>.md", page())
    wiki.write("pages/b.md", page(json.dumps(LIVE), description=json.dumps(LIVE)))
    (tmp_path / "payload").write_text(json.dumps({"summary": LIVE, "log": "Done."}))
    assert lore("crystallize", tmp_path / "payload").code == 0
    assert lore("verify", "b", "--note", LIVE).code == 0
    assert lore("rm", "pages/a`<b>.md", "--reason", LIVE).code == 0
    assert lore("rm", "pages/a`<b>.md").code == 0
    assert wiki.read("log.md").count(INERT) == 3
    (session,) = wiki.root.glob("journal/session-log/*.md")
    assert targets(wiki.read("log.md")) == [f"journal/session-log/{session.stem}", "pages/b"]
    for text in (wiki.read("log.md"), wiki.read("index.md"), body_of(session.read_bytes())):
        assert not any(tag in MARKDOWN.render(text) for tag in ("<details", "<img", "<b>"))


def test_a_section_whose_name_needs_escaping_is_added_once():
    assert inserted(inserted(b"", "a", "Why $x?"), "b", "Why $x?").count(b"## ") == 1


@pytest.mark.parametrize("body", [OWN, "\ufeff" + OWN.replace("\n", "\r\n"), "\n\n" + OWN])
def test_a_body_s_front_matter_joins_the_page_s(wiki, body):
    text = wiki.read(write_note(wiki, "Mine", body, ["kiln"]).path)
    fields = parse_page(text.encode()).written
    assert (fields["title"], fields["Type"], fields["tags"]) == ("Mine", "note", ["kiln", "clay"])
    assert text.count("---") == 2 and "draft: true\n" in text and text.endswith("---\n\nText.\n")


def test_rules_around_prose_stay_and_broken_front_matter_is_refused(wiki):
    prose = "---\nJust words.\n---\nMore.\n"
    assert wiki.read(write_note(wiki, "A", prose).path).endswith(prose)
    assert wiki.read(write_note(wiki, "B", "---\ntitle: a: b\n---\nText.").path).count("---") == 2
    with pytest.raises(LoreError, match="body:"):
        write_note(wiki, "C", "---\ntitle: C\n\tx: [\n---\nText.")


def test_appended_front_matter_adds_and_never_replaces(wiki):
    wiki.write("pages/a.md", page(tags="[kiln]", confidence="high"))
    write_page(wiki, "pages/a.md", OWN, mode="append")
    assert wiki.read("pages/a.md").count("---") == 2
    assert working_tree(wiki).fields("pages/a.md")["tags"] == ["kiln", "clay"]
    with pytest.raises(LoreError, match="confidence"):
        write_page(wiki, "pages/a.md", "---\nconfidence: low\n---\nText.", mode="append")


def test_new_takes_required_fields_from_the_body(wiki, lore):
    made = lore("new", "adr", "A", "--body=---\nsource: a talk\nstatus: accepted\n---\nB", "--json")
    fields = working_tree(wiki).fields(made.json["path"])
    assert (fields["source"], fields["status"]) == ("a talk", "accepted")
