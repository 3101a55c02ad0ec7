import os
import pty
import sys
import termios

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.cli.arguments import build_parser, parse
from loregate.cli.commands import upkeep
from loregate.gate.change import editing
from loregate.rules.drafts import draft_rule
from loregate.upkeep.compose import composed
from loregate.upkeep.review import propose, waiting
from tests.support.upkeep import commit_errors, contents
from tests.wikis import page

KILN = "pages/kiln.md"


def file_proposals(wiki, *edits, origin="repair"):
    with editing(wiki) as change:
        paths = [propose(change, "Better", origin, {path: text}) for path, text in edits]
        change.apply()
    return paths


def new_pages(wiki, names, **options):
    return file_proposals(wiki, *((f"pages/{it}.md", page(it)) for it in names), **options)


def compose(*texts):
    merged = composed(KILN, *(text.encode() for text in texts))
    return merged and merged.decode()


def test_several_ids_a_kind_and_all(wiki, lore):
    one, two, _ = new_pages(wiki, ["one", "two", "three"])
    new_pages(wiki, ["four", "five"], origin="learn")
    wiki.write("review/idea.md", "An idea.\n")
    assert lore("review", "accept", one, "nothing-like-it").code == 1
    assert lore("review", "accept").code == lore("review", "reject", one, "--all").code == 2
    assert "learn 2" in lore("review", "reject", "--kind", "lern").err
    assert "Would accept 5 items" in lore("review", "accept", "--all", "--dry-run").out
    assert len(waiting(wiki)) == 6
    assert len(lore("review", "accept", one, two, one, "--json").json["decided"]) == 2
    assert "Rejected 2 items" in lore("review", "reject", "--kind", "learn").out
    assert "Left idea" in lore("review", "accept", "--all").out
    assert {path.stem for path in wiki.root.glob("pages/*.md")} == {"one", "two", "three"}
    assert lore("review", "reject", "--all").code == 0 and waiting(wiki) == []
    assert list(wiki.state.glob("removed/*/review/idea.md"))


def test_an_item_that_fails_holds_up_no_other(wiki, lore):
    new_pages(wiki, ["one", "two"])
    file_proposals(wiki, (KILN, "No front matter.\n"), (".gitignore", "*.bak\n"))
    result = lore("review", "accept", "--all", "--json")
    assert result.code == 1 and len(result.json["decided"]) == 2
    assert [each["id"] for each in result.json["failed"]] == [item.id for item in waiting(wiki)]
    assert not (wiki.root / KILN).exists() and wiki.read("log.md").count("accepted") == 2


def test_drafts_of_rules_are_accepted_with_the_rest(wiki, lore):
    decided = {"reason": "Said twice", "scope": "global", "tier": "L1", "priority": 3}
    decided |= {"targets": ["claude-learned"], "promote_to_global": True, "sensitivity": "public"}
    with editing(wiki) as change:
        for rule in ("Use uv", "Write short commits"):
            draft_rule(change, "claude-learned", rule, "learn", decided=decided)
        change.apply()
    new_pages(wiki, ["one"])
    assert "(global): Use uv" in lore("review", "--kind", "rules").out
    result = lore("review", "accept", "--all")
    assert result.code == 0 and "Accepted 3 items" in result.out and waiting(wiki) == []
    (rule,) = wiki.root.glob("**/feedback/use-uv.md")
    assert "status: active" in rule.read_text() and not commit_errors(wiki)


def test_a_draft_keeps_its_reach_and_only_one_without_takes_the_given_scope(wiki, lore):
    with editing(wiki) as change:
        draft_rule(change, "claude-learned", "Use uv, not pip", "CLAUDE.md:3")
        draft_rule(change, "project-memory", "Use pip, not uv", "MEMORY.md:3")
        change.apply()
    result = lore("review", "accept", "--kind", "rule")
    assert result.code == 1 and "--scope project:SLUG" in result.err and "priority 3" in result.out
    assert "scope: global" in wiki.read("pages/feedback/use-uv-not-pip.md")
    result = lore("review", "accept", "--all", "--scope", "project:shop")
    assert result.code == 0 and "may contradict pages/feedback/use-uv-not-pip.md" in result.out
    assert "project:shop" in wiki.read("pages/feedback/use-pip-not-uv.md")


@pytest.mark.parametrize("at_once", [True, False])
def test_three_slips_in_one_line_all_apply(wiki, lore, at_once):
    for name in ("firing", "glazes", "wedging"):
        wiki.write(f"pages/{name}.md", page(name))
    wiki.write(KILN, page(body="[[fireing]], [[glazse]] [[wedgeing]]\n").replace("\n", "\r\n"))
    lore("repair")
    for choice in ["--all"] if at_once else [item.id for item in waiting(wiki)]:
        assert lore("review", "accept", choice).code == 0
    expected = page(body="[[firing]], [[glazes]] [[wedging]]\n")
    assert wiki.read(KILN) == expected.replace("\n", "\r\n")


def test_additions_to_one_list_and_one_place_are_all_kept():
    base = page(body="One.\n", tags="[a, x]")
    own = page(body="One.\n\nTwo.\n", tags="[a, x, b]", updated="2026-03-02")
    new = page(body="One.\n\nThree.\n", tags="[a, c]", updated="2026-03-01")
    both = page(body="One.\n\nTwo.\n\nThree.\n", tags="[a, b, c]", updated="2026-03-02")
    assert compose(base, own, new) == both


def test_two_new_footnotes_of_one_label_keep_their_own_claims():
    own, new = (page(body=f"One.\n\n{it}.[^1]\n\n[^1]: About {it}\n") for it in "AB")
    body = "One.\n\nA.[^1]\n\n[^1]: About A\n\nB.[^2]\n\n[^2]: About B\n"
    assert compose(page(body="One.\n"), own, new) == page(body=body)


@pytest.mark.parametrize(
    "own, new",
    [
        ("It is 2.5 m.", "It is 1.6 m."),
        ("", "It is 1.6 m."),
        ("It is a 1.5 m.", "It is c 1.5 m."),
    ],
)
def test_edits_of_the_same_words_clash(own, new):
    assert compose(*(page(body=f"{it}\n") for it in ("It is 1.5 m.", own, new))) is None


@given(st.lists(st.tuples(st.sampled_from("-op"), st.sampled_from(" \n")), max_size=12))
def test_edits_of_different_words_compose(plan):
    def version(sides):
        words = (
            f"w{n}{side if side in sides else ''} k{n}{gap}" for n, (side, gap) in enumerate(plan)
        )
        return page(body="".join(words) + "end\n")

    assert compose(version(""), version("o"), version("p")) == version("op")


def test_one_key_decides_each_item_at_a_terminal(wiki, monkeypatch, capsys):
    new_pages(wiki, "abcde")
    keyboard, terminal = pty.openpty()
    before = termios.tcgetattr(terminal)
    prompts = iter([b"?a", b"r", b"s", b"q"])
    ask = upkeep._ask_about

    def type_then_ask(*args):
        os.write(keyboard, next(prompts))
        return ask(*args)

    monkeypatch.setattr(upkeep, "_ask_about", type_then_ask)
    with open(terminal) as stdin, open(keyboard, "rb"):
        monkeypatch.setattr(sys, "stdin", stdin)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        assert upkeep.review_command.run(review_arguments(wiki)) == 0
        assert termios.tcgetattr(terminal) == before
    assert "Decided 2 of 5 items" in capsys.readouterr().out
    assert [path.stem for path in wiki.root.glob("pages/*.md")] == ["a"]
    assert [item.files for item in waiting(wiki)] == [[f"pages/{it}.md"] for it in "cde"]


def review_arguments(wiki):
    return parse(build_parser("review", upkeep.review_command), ["--wiki", str(wiki.root)])


def test_rough_notes_get_front_matter_by_the_step_that_the_error_names(wiki, lore):
    for number in range(60):
        wiki.write(f"pages/note-{number}.md", f"# Note: {number}\r\n\r\nText.\r\n")
    wiki.write("pages/tagged.md", "---\ntags: [a]\n---\nText.\n")
    for error in commit_errors(wiki):
        assert "`lore repair --front-matter`" in error.hint, error
        assert "front_matter_optional" in error.hint
    lore("repair")
    (item,) = waiting(wiki)
    assert len(item.files) == 61
    assert lore("repair", "--front-matter").code == 0
    assert not commit_errors(wiki) and waiting(wiki) == []
    assert wiki.read("pages/note-7.md").endswith("---\r\n# Note: 7\r\n\r\nText.\r\n")


def test_rejected_front_matter_does_not_come_back_with_a_new_note(wiki, lore):
    wiki.write("pages/one.md", "One.\n")
    lore("repair")
    lore("review", "reject", "--kind", "front-matter")
    wiki.write("pages/two.md", "Two.\n")
    lore("repair")
    assert lore("review", "accept", "--all").code == 0
    assert contents(wiki)["pages/one.md"] == b"One.\n" and "title: two" in wiki.read("pages/two.md")
