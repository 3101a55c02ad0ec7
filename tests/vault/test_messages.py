"""What the user is told of an exception, and of JSON that cannot be read."""

import pytest

from tests.wikis import TOKEN
from vault.errors import ProblemError, UsageError
from vault.failures import Bug, explain
from vault.user_json import parse_object


def test_an_expected_error_is_passed_on():
    error = UsageError("No.")
    assert explain(error) is error


def test_a_failure_of_the_system_names_its_file_only_where_allowed():
    error = PermissionError(13, "Permission denied", "/home/ann/kiln.md")
    said = explain(error, "try again").with_hint
    assert said == "/home/ann/kiln.md: Permission denied. Put that right and try again."
    assert explain(error, name_file=False).with_hint == "Permission denied. Put that right."


def test_a_missing_library_is_no_bug_but_a_missing_module_of_ours_is(tmp_path):
    assert "`regex` does not load" in explain(ImportError(name="regex._core")).message
    assert isinstance(explain(ImportError(name="vault.gone"), bug_log=tmp_path / "log"), Bug)


def test_a_bug_is_logged_without_its_secrets(tmp_path):
    bug = explain(KeyError(TOKEN), bug_log=tmp_path / "log")
    assert str(tmp_path / "log") in bug.hint
    assert "KeyError" in (tmp_path / "log").read_text()
    assert TOKEN not in bug.with_hint + (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ('{\n"a": }', {}, "2: The file is not valid JSON"),
        ("{", {"first_line": 7, "sentence": "The line {}."}, "7: The line is not valid JSON"),
        ('{"a": "\n"}', {}, "1: The file is not valid JSON"),
        ("[]", {}, "1: The file is not a JSON object."),
        pytest.param("[" * 100_000, {}, "1: The file is nested too deeply", id="deep"),
        ('{"a": 1, "a": 2}', {"unique_keys": True}, "1: The file has the key `a` twice."),
        ('{"a": NaN}', {"storable": True}, "1: The file holds a number or an escape"),
        ('{"a": "\\ud800"}', {"storable": True}, "1: The file holds a number or an escape"),
    ],
)
def test_bad_json_is_reported_with_its_line(text, options, said):
    with pytest.raises(ProblemError) as caught:
        parse_object(text, "pot.json", "Mend it.", **options)
    assert caught.value.message.startswith(f"pot.json:{said}")
    assert caught.value.hint == "Mend it."


def test_a_raw_line_break_is_read_where_allowed():
    assert parse_object('{"a": "\n"}', "pot.json", "", raw_newlines=True) == {"a": "\n"}
