"""How citations of code are read from a page."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.sources.code import has_quote
from vault.pages.escape import as_code
from vault.pages.parser import parse_page
from vault.pages.prose import find_comments

AT = "<code:shop/a.py>"


def parsed(note):
    return parse_page(f'Claim.[^1]\n\n[^1]: {note}\n[^2]: [[b.pdf]] "other words"\n'.encode())


@pytest.mark.parametrize(
    ("note", "quotes"),
    [
        (f'{AT} "x = 3"', ["x = 3"]),
        (f"{AT}: “x = 3”.", ["x = 3"]),
        (f"{AT} 'x = \"a\"'", ['x = "a"']),
        (f'{AT} `x = "a"`, and `y`', ['x = "a"', "y"]),
        (f'`{AT}` "x = 3"', ["x = 3"]),
        ('<code:shop/a.py:12-14> "x = 3"', ["x = 3"]),
        ('<code:shop/a.py#L12> (line 12) "x = 3"', ["x = 3"]),
        (f'{AT} in `retry()`: "x = 3"', ["x = 3"]),
        (f'{AT} "x = 3" (the "limit"), `retry` reads it', ["x = 3"]),
        (f'{AT} "x = 3" and later "y = 4"', ["x = 3", "y = 4"]),
        (f'{AT} "x = 3"; {AT} "y = 4"', ["x = 3", "y = 4"]),
        (f'{AT} "log("a", "b")"', ['log("a", "b")']),
        (f'{AT} "s.split(" ") or x"', ['s.split(" ") or x']),
        (f'{AT} "x = "a""', ['x = "a"']),
        (f'{AT} "log(\\"a\\")"', ['log(\\"a\\")']),
        (f'{AT} "def f():\n    """\n    Doc.\n    """"', ['def f():\n    """\n    Doc.\n    """']),
        (f'{AT} "a = 1\n\n        b = 2"', ["a = 1\n\n        b = 2"]),
        (f'{AT}\n    "x = 3"', ["x = 3"]),
        (f'{AT}\n    ```py\n    x = "a"\n    ```', ['    x = "a"']),
        (f"{AT}:\n\n~~~\nx = 3\n\ny\n~~~", ["x = 3\n\ny"]),
        (f'{AT} "x = 3', ["x = 3"]),
        (f'"x = 3" in {AT}', ["x = 3"]),
        (f'{AT} "a[0](b.c) [[ -f x ]] <!-- %% `"', ["a[0](b.c) [[ -f x ]] <!-- %% `"]),
        (AT, [""]),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_way_to_write_a_quote(note, quotes, newline):
    page = parsed(note.replace("\n", newline))
    assert [each[:4] for each in page.code_citations] == [("shop", "a.py", q, 3) for q in quotes]
    assert [(each.link.target, each.quote) for each in page.citations] == [("b.pdf", "other words")]
    assert [link.target for link in page.links] == ["b.pdf"]


def test_a_footnote_may_cite_code_and_a_source():
    page = parsed(f'{AT} "x = 3" and [[a.pdf]] "the very words"')
    assert [each.quote for each in page.code_citations] == ["x = 3"]
    assert [each.quote for each in page.citations] == ["the very words", "other words"]


@pytest.mark.parametrize(
    "text",
    [f'Write `{AT} "x"`.', f'```\n[^1]: {AT} "x"\n```', f'<!-- {AT} "x" -->', "<code:b>"],
)
def test_an_example_is_no_citation(text):
    assert parse_page(text.encode()).code_citations == ()


def test_a_citation_is_no_comment():
    assert find_comments(f'[^1]: {AT} "<!-- x -->"') == []


@given(st.text("ab =\"'\\`[]()%$\n", min_size=1).filter(str.strip))
def test_any_code_can_be_quoted_as_a_json_string_or_a_code_span(code):
    flat = " ".join(code.split())
    for written in (json.dumps(code), as_code(flat)):
        page = parsed(f"{AT} {written}")
        (citation,) = page.code_citations
        assert has_quote(flat, citation.quote)
        assert len(page.citations) == 1
