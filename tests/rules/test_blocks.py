import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.rules.blocks import (
    CLOSE,
    END,
    OPEN,
    entry_for,
    find_blocks,
    find_container,
    read_lines,
    render,
    summary_in,
)
from loregate.rules.placement import splice, without_empty_container
from vault.text import Text

AWKWARD = [OPEN, CLOSE, "<!--", "-->", END, "```", "~~~", "---", "@a.md", "\\", "# x", "é", " "]
texts = st.lists(st.sampled_from([*AWKWARD, "\n", "\n", "\r\n"]), max_size=14).map("".join)
# Many of those lines, though never a stray marker of ours.
files = texts.filter(lambda text: END not in text)


def blocks_in(content):
    return list(find_blocks(read_lines(content)))


@given(texts, st.sampled_from(["a", "two words", "정원/물", "100%", "a-->b"]))
def test_any_summary_becomes_one_inert_line_that_reads_back(summary, slug):
    entry = entry_for(f"x{summary}", slug)
    [block] = blocks_in(render("w", slug, entry))
    assert (block.wiki, block.source, block.entry, block.flaw) == ("w", slug, entry, "")
    assert not re.search(rf"\n|<!--|-->|{OPEN}|{CLOSE}|\s@", entry)


@given(files, st.booleans())
def test_splicing_is_stable_and_loses_nothing(content, contained):
    text = Text(content)
    new = [render("w", slug, entry_for("Rule", slug), text.newline) for slug in "ab"]
    once = splice(text, [], new, contained=contained)
    found = blocks_in(once)
    assert [(block.source, block.flaw) for block in found] == [("a", ""), ("b", "")]
    assert splice(Text(once), found, new, contained=contained) == once
    rest = splice(Text(once), found, [], contained=contained)
    if contained:
        container = find_container(once, read_lines(once))
        assert container.start <= found[0].start < found[1].end <= container.end
        if not find_container(content, read_lines(content)):
            assert without_empty_container(rest, text.newline) == content
            return
    assert "".join(rest.split()) == "".join(content.split())


@pytest.mark.parametrize("example", ["```md\n{}```\n", "~~~~\n{}~~~\n~~~~\n"])
def test_a_block_in_a_code_fence_is_an_example(example):
    content = example.format(f"{OPEN}\n{render('w', 'a', '- A [[a]]')}{CLOSE}\n")
    assert blocks_in(content) == []
    assert find_container(content, read_lines(content)) is None


def test_blank_lines_and_indents_from_a_formatter_are_not_edits():
    [block] = blocks_in(render("w", "a", "- A [[a]]").replace("\n", "  \n\n  "))
    assert block.flaw == ""


@pytest.mark.parametrize(
    "entry",
    [
        "- See \\@a.md [[b]] [[a]]",
        "- See @a.md\n- [[b]] [[a]]",
        "- [2026-01-05] See @a.md [[b]] — 근거: [[a]]",
        "- [A](feedback_a.md) — See @a.md [[b]]",
    ],
)
def test_the_words_of_an_edited_entry_come_back_plain(entry):
    assert summary_in(entry, "a") == "See @a.md [[b]]"
