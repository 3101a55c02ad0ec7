"""What the oldest Python cannot run, and that the tests really run on the Python they name."""

import ast
import contextlib
import re
import sys
import warnings
from re import _parser

import pytest

from tests.support.scaffold import run
from tests.wikis import REPOSITORY

FOLDERS = ("actions", "checks", "frontends", "hooks", "loregate", "schema", "vault")
ONE_CHARACTER = (_parser.LITERAL, _parser.NOT_LITERAL, _parser.IN, _parser.ANY)
# For pieces of an expression, which do not parse alone. Escapes and classes are passed over.
PIECE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(\)(?:[*+?]|\{\d*,?\d*\})\+)", re.DOTALL)


def parts(tree):
    """Each (operator, argument) of a parsed expression."""
    if isinstance(tree, _parser.SubPattern):
        yield from tree
    if isinstance(tree, _parser.SubPattern | list | tuple):
        for branch in tree:
            yield from parts(branch)


def has_possessive_group(text):
    """Python 3.11.2 ends such a group where its last, failed try stopped."""
    if "+" not in text:
        return False
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(re.error):
        for operator, argument in parts(_parser.parse(text)):
            if operator is _parser.POSSESSIVE_REPEAT:
                repeated = argument[2]
                if len(repeated) != 1 or repeated[0][0] not in ONE_CHARACTER:
                    return True
    return any(PIECE.findall(text))


def strings(source):
    """Every literal, since an expression may be kept anywhere and compiled later."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            text = node.value
            yield node.lineno, text.decode("latin-1") if isinstance(text, bytes) else text


@pytest.mark.parametrize("text", [r"1(?:[.,]0++)*+", "(ab)++", "(a|bc)?+", "(ab){2,}+", "b)*+c"])
def test_a_possessive_group_is_recognised(text):
    assert has_possessive_group(text)


@pytest.mark.parametrize("text", [r"[a-z]*+\s++", "(?>(?:ab)*)", r"\)*+", "[)*+]", "(ab)+"])
def test_its_safe_relatives_are_not(text):
    assert not has_possessive_group(text)


def test_no_expression_has_a_possessive_group():
    files = [file for folder in FOLDERS for file in (REPOSITORY / folder).rglob("*.py")]
    found = [
        f"{file.relative_to(REPOSITORY)}:{line}"
        for file in files
        for line, text in strings(file.read_bytes())
        if has_possessive_group(text)
    ]
    assert files and not found, "Write (?>(?:X)*) in place of (?:X)*+."


def test_wikis_run_on_the_same_python_as_the_tests():
    said = run(REPOSITORY / "lore", "--python", "-c", "import sys; print(sys.version)").stdout
    assert said.strip() == sys.version
