"""Corrections are noticed, and the model is told of one in a single line."""

import json
import random
from pathlib import Path

import pytest

from loregate.rules import corrections
from loregate.rules.corrections import correction_in, gist_of
from tests.support.lifecycle import add_project

UV = "no, use uv not pip"


@pytest.mark.parametrize(
    "prompt",
    [
        UV,
        "Please DON’T USE print for logging",
        "ugh, stop adding emoji to commit messages",
        "From now on run the linter first. Skip the docs for now.",
        "we never commit generated files",
        "앞으로는 pip 말고 uv 써줘",
        "今後はpipではなくuvを使ってください",
        "A partir de ahora usa uv en vez de pip",
        "Benutze ab jetzt immer uv statt pip",
    ],
)
def test_a_lasting_correction_is_noticed(prompt):
    assert correction_in(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "never mind, it works",
        "stop the server",
        "Don't use the cache. Just this once.",
        "why does the job always time out?",
        "fix this:\n```\n# never call this twice\nalways use a lock\n```",
        "what does this mean?\n> Always use a lock.",
        "이 테스트가 항상 실패하는 원인 찾아줘",
        "このテストを直してください",
        "¿por qué siempre falla el test?",
        "Der Test schlägt immer noch fehl",
    ],
)
def test_other_prompts_are_not(prompt):
    assert correction_in(prompt) == ""


def test_the_next_task_is_no_part_of_the_correction():
    assert correction_in("Thanks. Always use uv, not pip. Fix the login page.") == (
        "Always use uv, not pip."
    )


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        (UV, "Always use uv instead of pip", "repeats"),
        (UV, "I told you, stop using pip. Use uv", "repeats"),
        (UV, "pip 말고 uv 써줘", "repeats"),
        ("Never commit without running tests", "Always run the tests before committing", "repeats"),
        (UV, "Use pip, not uv", "contradicts"),
        ("Always squash commits", "Never squash commits", "contradicts"),
        (UV, "no, use pnpm not npm", None),
        ("Never mock the database in tests", "Always run the tests first", None),
    ],
)
def test_two_wordings_are_compared(one, other, verdict):
    for first, second in ((gist_of(one), gist_of(other)), (gist_of(other), gist_of(one))):
        assert first.repeats(second) == (verdict == "repeats")
        assert first.contradicts(second) == (verdict == "contradicts")


def test_every_phrase_of_every_language_can_match():
    for file in Path(corrections.__file__).parent.glob("languages/*/*.json"):
        language = corrections._read_language(str(file))
        for phrase in language.phrases:
            text = phrase.replace("^", ",").replace("*", "test")
            assert phrase in corrections._phrases_in(f"x {text} x", [language]), file.name


def test_any_text_is_judged():
    chance = random.Random(14)
    pieces = [
        "never ",
        "^",
        "```",
        "\n",
        "?",
        ". ",
        "。",
        "말고",
        "\ud800",
        "\0",
        "no, ",
        "x" * 900,
    ]
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=chance.randrange(12)))
        assert len(correction_in(text)) <= 2 * len(text)
        assert not gist_of(text).contradicts(gist_of(text))


def test_most_corrections_of_the_public_set_are_noticed(shared):
    data = json.loads((shared / "data/coding-memory/set.json").read_text())
    noticed = [bool(correction_in(each["prompt"])) for each in data["corrections"]]
    mistaken = [bool(correction_in(prompt)) for prompt in data["not_corrections"]]
    assert sum(noticed) / len(noticed) >= 0.55
    assert sum(mistaken) / len(mistaken) <= 0.10


def offer(agent, prompt):
    lines = [line for line in agent.prompt(prompt).context.splitlines() if "feedback skill" in line]
    assert len(lines) <= 1
    return "".join(lines)


def test_a_repeat_in_a_later_session_is_named(agent, wiki):
    assert "feedback skill" in agent.start().context
    assert offer(agent, "add a login page") == ""
    assert "may be a lasting correction" in offer(agent, UV)
    agent.start(session="two")
    assert "repeats" not in offer(agent, "no, use pip not uv")
    assert f'"{UV}"' in offer(agent, "always use uv instead of pip")
    agent.start(session="three")
    assert "3 times" in offer(agent, UV)
    assert not list(wiki.root.glob("pages/feedback/*.md"))


def test_the_standing_line_comes_again_after_a_compaction(agent):
    assert "feedback skill" in agent.start("compact").context


@pytest.mark.parametrize(
    ("scope", "status", "said"),
    [
        ("project:shop", "active", "which is live here"),
        ("project:kiln", "active", "not live here: it is for the project kiln"),
        ("project:shop", "archived", "not live here: it is archived"),
    ],
)
def test_a_rule_that_says_the_same_is_named(agent, wiki, rules, scope, status, said):
    add_project(wiki, "shop", agent.folder)
    rules.project("kiln")
    rules.add_memory("uv", scope, "Always use uv instead of pip", status=status)
    wiki.commit()
    agent.start()
    line = offer(agent, UV)
    assert "pages/feedback/uv.md" in line
    assert said in line


def test_what_is_kept_is_masked_and_obeys_the_record_switch(agent, wiki):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    agent.prompt(f"never paste {token} in a log")
    (file,) = wiki.state.glob("sessions/*.corrections")
    assert token not in file.read_text()
    file.unlink()
    wiki.configure("[hooks]\nrecord = false")
    assert offer(agent, UV)
    assert not file.exists()
