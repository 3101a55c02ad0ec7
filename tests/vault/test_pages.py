import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.yaml import load_yaml
from tests.wikis import page
from vault.errors import LoreError
from vault.pages.escape import slugify
from vault.pages.parser import MAX_PAGE_BYTES, parse_page
from vault.pages.types import PageTypes
from vault.pages.writer import mend_quoting, render_page, set_fields
from vault.text import decode

CLEAN = page(body="# Firing\n\nSee [[glaze]].\n", tags="[a, b]", confidence="high")
PIECES = [
    *("---\n", "title: ", "tags:", "- ", "[[", "]]", "[", "](", ")", "|", "#", "`", "```", '"'),
    *("<!--", "-->", "%%", "\n", "\r\n", "\r", "  ", "a", "é", "😀", "[^1]: ", "&a ", "*a", "{"),
]
pages = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def fields(data):
    parsed = parse_page(data.encode() if isinstance(data, str) else data)
    assert parsed.problems == ()
    return PageTypes({}).tidy(parsed.written)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        f"\n \n{CLEAN}".encode(),
        CLEAN.replace("title", "Title").replace("concept", "Concept").replace("high", "HIGH"),
        CLEAN.replace("[a, b]", "a, b"),
        CLEAN.replace(": ", ":\u00a0"),
        CLEAN.replace("[a, b]", '"#a #b"'),
        CLEAN.replace(" [a, b]", "\n  - a\n  -\n  - b"),
        CLEAN.replace("2026-01-05", "5 January 2026"),
    ],
)
def test_saved_forms_read_as_the_clean_one(saved):
    assert fields(saved) == fields(CLEAN)
    parsed = parse_page(saved.encode() if isinstance(saved, str) else saved)
    assert ([link.target for link in parsed.links], parsed.anchors) == (["glaze"], {"firing"})


def test_scalars_keep_their_spelling():
    read = fields(page("1.10", aliases="[0x1DA9430, no]", related="[[a, b]]"))
    assert (read["title"], read["aliases"]) == ("1.10", ["0x1DA9430", "no"])
    assert read["related"] == ["[[a, b]]"]


@pytest.mark.parametrize(
    ("line", "corrected"),
    [
        ("title: Soil: pH # notes", 'title: "Soil: pH # notes"'),
        ("title: *draft*", 'title: "*draft*"'),
        ("title: Never commit to #main", 'title: "Never commit to #main"'),
        ('title: "A" and "B"', 'title: "A\\" and \\"B"'),
        ("title: [WIP] Kiln", 'title: "[WIP] Kiln"'),
        ("created: {{date}}", 'created: "{{date}}"'),
        ("related: [[a]], [[b]]", 'related: ["[[a]]", "[[b]]"]'),
    ],
)
def test_a_line_that_lacks_quotes_is_shown_corrected_and_can_be_mended(line, corrected):
    data = f"---\r\ntype: note\r\n{line}\r\nx: é\r\n---\r\nBody".encode()
    (problem,) = parse_page(data).problems
    assert problem.line == 3
    assert problem.hint.endswith(corrected)
    assert mend_quoting(data) == data.replace(line.encode(), corrected.encode())


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 15)
)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"---\ntitle: a\nBody", "never closed"),
        (b"---\ntitle: a\nTitle: b\n---\n", "given twice"),
        (b"---\n- a\n---\n", "key: value"),
        (b"---\na: \x07\n---\n", "control character"),
        (b"---\na:\n  " + b"[" * 21 + b"]" * 21 + b"\n---\n", "nested more than 20"),
        (f"---\n{BOMB}---\n".encode(), "aliases expand"),
        (b"---\na: " + b"x" * 70_000 + b"\n---\n", "longer than"),
        (b"x" * (MAX_PAGE_BYTES + 1), "larger than 2 MiB"),
        (page("Café").encode("cp1252"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_name_their_cause(data, cause):
    assert cause in parse_page(data).problems[0].message


def test_a_fault_does_not_hide_the_other_fields():
    parsed = parse_page(b"---\ntags: [a\nvisibility_scope: machine:x\n---\n[[b]]")
    assert (parsed.written, len(parsed.links)) == ({"visibility_scope": "machine:x"}, 1)


def test_setting_a_field_in_an_unreadable_page_is_refused():
    with pytest.raises(LoreError, match=r"pages/a\.md:2"):
        set_fields(page("Bread: rye").encode(), {"stale": "x"}, "pages/a.md")


def test_setting_fields_changes_no_other_byte():
    before = "\ufeff---\r\nTitle: 😀 # why\r\ntags:\r\n  - a\r\nold: >\r\n  x\r\nz: 1\r\n---\r\nB"
    after = "\ufeff---\r\nTitle: B # why\r\ntags: [b]\r\nz: 1\r\nnew: 3\r\n---\r\nB"
    changes = {"title": "B", "tags": ["b"], "old": None, "new": 3}
    assert set_fields(before.encode(), changes, "a.md") == after.encode()


@given(st.text(min_size=1) | st.sampled_from(["null", "1e3", "yes", "~", "1:30", "a: b #c", "1_0"]))
def test_any_text_is_written_so_that_every_reader_gets_it_back(text):
    written = render_page({"title": text, "aliases": [text]})
    assert parse_page(written.encode()).written == {"title": text, "aliases": [text]}
    assert load_yaml(written[4:-4]) == {"title": text, "aliases": [text]}
    if text not in ("y", "Y", "n", "N"):  # only ruamel.yaml takes these for flags
        assert load_yaml(written[4:-4], (1, 1)) == {"title": text, "aliases": [text]}


@given(st.sampled_from(["", "---\n"]), pages)
def test_any_input_parses_and_offsets_point_at_their_links(start, rest):
    data = (start + rest).encode()
    content = decode(data).content
    for link in parse_page(data).links:
        assert link.markdown or content[slice(*link.target_span)] == link.target


@given(pages)
def test_a_field_is_set_or_refused(front):
    data = f"---\n{front}\n---\nBody".encode()
    try:
        result = set_fields(data, {"stale": "why"}, "a.md")
    except LoreError:
        return
    assert parse_page(result).written == {**parse_page(data).written, "stale": "why"}


def test_titles_in_any_script_get_distinct_names():
    names = [slugify(title) for title in ("발효 기록", "園芸メモ", "Tea：緑茶", "Tea：紅茶", "???")]
    assert names[:4] == ["발효-기록", "園芸メモ", "tea-緑茶", "tea-紅茶"]
    assert names[4] != slugify("!!!")
