import json
import os
import threading

import pytest

from loregate.synthesis.models.asking import NoModel, open_model
from loregate.synthesis.models.backends import openai
from loregate.synthesis.models.protocol import (
    MAX_REPLY_BYTES,
    TEXT,
    BadReply,
    Declined,
    Rejected,
    Unreachable,
    object_of,
)
from tests.support.models import Raw
from tests.wikis import TOKEN
from vault.errors import LoreError

SCHEMA = object_of(answer=TEXT)
GOOD = {"answer": "yes"}


def headers_of(asked):
    return {name.lower(): value for name, value in asked.headers.items()}


def ask(wiki, check=None, **material):
    return open_model(wiki).ask("ask", material, SCHEMA, check)


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"Sure:\n```json\n{json.dumps(GOOD)}\n```",
        '<think>{hm}</think>{"answer": "y\\u0000es"}',
    ],
)
def test_the_answer_is_found_in_the_reply(wiki, model, reply):
    model.on("ask", reply)
    assert ask(wiki, question="Why?") == GOOD
    (asked,) = model.asked
    assert asked.material == {"language": "en", "question": "Why?"}
    assert "tools" not in asked.body


@pytest.mark.parametrize(
    "bad", ["prose", {"answer": 3}, {}, '{"a":' * 100_000, {**GOOD, "x": 1}], ids=range(5)
)
def test_a_bad_reply_gets_one_more_try(wiki, model, bad):
    model.on("ask", bad, GOOD)
    assert ask(wiki) == GOOD
    assert model.asked[1].material["problems"]
    model.on("ask", bad)
    with pytest.raises(BadReply):
        ask(wiki)
    assert len(model.asked) == 4


def test_a_rejected_answer_is_shown_to_the_model_and_kept(wiki, model):
    model.on("ask", GOOD, "prose")
    with pytest.raises(Rejected) as caught:
        ask(wiki, lambda answer: ["Too short."])
    assert caught.value.answer == model.asked[1].material["last_answer"] == GOOD
    assert model.asked[1].material["problems"] == ["Too short."]


def test_secrets_are_masked_both_ways(wiki, model):
    model.on("ask", {"answer": TOKEN})
    assert "REDACTED" in ask(wiki, pages=[{"text": f"use\n{TOKEN}"}])["answer"]
    assert TOKEN not in json.dumps(model.asked[0].body)


def test_the_key_comes_from_the_environment_and_is_never_shown(wiki, model, monkeypatch):
    wiki.configure('api_key_env = "MY_KEY"\nname = "small"')
    with pytest.raises(Unreachable, match="MY_KEY"):
        ask(wiki)
    monkeypatch.setenv("MY_KEY", "plainword")
    model.on("ask", Raw(401, b"plainword is wrong"))
    with pytest.raises(Unreachable, match=r"401: REDACTED\(key\) is wrong"):
        ask(wiki)
    assert headers_of(model.asked[0])["authorization"] == "Bearer plainword"
    assert model.asked[0].body["model"] == "small"


@pytest.mark.parametrize("line", ['api_key = "x"', 'endpoint = "file:///x"', 'backend = "gpt"'])
def test_bad_settings_are_refused(wiki, line):
    wiki.configure(f"[model]\n{line}")
    with pytest.raises(LoreError) as caught:
        open_model(wiki)
    assert not isinstance(caught.value, NoModel)


def test_no_model(wiki, model_server, monkeypatch):
    with pytest.raises(NoModel, match="`claude` is not on PATH"):
        open_model(wiki)
    wiki.configure(f'[model]\nendpoint = "{model_server.url}"')
    monkeypatch.setenv("LORE_MODEL_BACKEND", "none")
    with pytest.raises(NoModel):
        open_model(wiki)


def test_a_server_without_schemas_or_a_busy_one_still_answers(wiki, model):
    model.on("ask", Raw(429), Raw(400))
    model.on("", GOOD)
    assert ask(wiki) == GOOD
    assert json.dumps(SCHEMA) in model.asked[2].instructions


def completion(usage=None, finish_reason="stop", **message):
    choice = {"message": {"content": json.dumps(GOOD), **message}, "finish_reason": finish_reason}
    return Raw(200, json.dumps({"choices": [choice], "usage": usage}).encode())


def failure(status, message):
    body = json.dumps({"error": {"message": message}}).encode()
    return Raw(status, body, (("retry-after-ms", "1"),))


@pytest.mark.parametrize("status", [408, 429, 500, 504])
def test_a_passing_failure_is_tried_again_after_the_pause_it_asks_for(
    wiki, model, monkeypatch, status
):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    model.on("ask", Raw(status, headers=(("Retry-After", "8"),)), GOOD)
    assert ask(wiki) == GOOD
    assert sum(pauses) == pytest.approx(8, abs=1)


def test_the_limit_goes_by_the_name_that_the_server_wants(wiki, model):
    wiki.configure("max_tokens = 9")
    model.on("ask", failure(400, "Use 'max_completion_tokens' instead."), GOOD)
    assert ask(wiki) == GOOD
    assert model.asked[1].body["max_completion_tokens"] == 9
    assert "max_tokens" not in model.asked[1].body


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (completion(content=None, refusal="I cannot help."), "refused: I cannot help"),
        (completion(finish_reason="content_filter"), "content filter"),
        (failure(400, "Invalid prompt"), "400: Invalid prompt"),
        (failure(500, "Could not decode"), "500: Could not decode"),
        (failure(400, "request exceeds the available context size"), "-c 32768"),
        (completion({"prompt_tokens": 4096}), "OLLAMA_CONTEXT_LENGTH=32768"),
        (completion({"prompt_tokens": 2500}), "read 2500 tokens"),
    ],
)
def test_the_failure_of_one_question_is_not_that_of_the_model(wiki, model, reply, said):
    model.on("ask", reply)
    model.on("", reply)
    with pytest.raises(Declined) as caught:
        ask(wiki, text="Stoneware matures.\n" * 1500)
    assert said in caught.value.with_hint


@pytest.mark.parametrize("tokens", [None, 0, 12, 4500])
def test_a_prompt_that_was_read_whole_or_not_counted_passes(wiki, model, tokens):
    model.on("ask", completion({"prompt_tokens": tokens}))
    assert ask(wiki, text="Stoneware matures.\n" * 1500) == GOOD


@pytest.mark.parametrize("named", [False, True])
def test_no_variable_of_the_sdk_is_picked_up(wiki, model, monkeypatch, named):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"ambient-{name}")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient")
    if named:
        wiki.configure('api_key_env = "OPENAI_API_KEY"')
    model.on("ask", GOOD)
    assert ask(wiki) == GOOD
    headers = headers_of(model.asked[0])
    assert headers.pop("authorization", None) == ("Bearer ambient-API_KEY" if named else None)
    assert "ambient" not in str(headers) and "stainless" not in str(headers)
    assert os.environ["OPENAI_ORG_ID"] == "ambient-ORG_ID"


def test_a_pause_past_the_time_limit_is_not_waited_for(wiki, model):
    wiki.configure("timeout = 20")
    model.on("ask", Raw(429, b"slow down", (("Retry-After", "60"),)))
    with pytest.raises(Unreachable, match="429: slow down"):
        ask(wiki)
    assert len(model.asked) == 1


def test_an_error_page_is_limited_too(wiki, model):
    model.on("ask", Raw(401, b" " * (MAX_REPLY_BYTES + 1)))
    with pytest.raises(BadReply, match="larger than"):
        ask(wiki)


def test_a_server_that_has_stopped_is_unreachable(wiki, model):
    model.shutdown()
    model.server_close()
    with pytest.raises(Unreachable, match=r"cannot be reached: Connection refused"):
        ask(wiki)


def test_an_sdk_that_cannot_be_installed_is_a_failure_of_the_model(wiki, model, monkeypatch):
    def offline(extra):
        raise LoreError(f"The {extra} libraries could not be installed.")

    monkeypatch.setattr(openai, "require", offline)
    with pytest.raises(Unreachable, match="openai libraries"):
        ask(wiki)


def test_redirects_and_other_pages_are_failures(wiki, model):
    for reply in (Raw(307, headers=(("Location", model.url),)), Raw(200, b"<html>")):
        model.on("ask", reply)
        with pytest.raises(Unreachable):
            ask(wiki)
    assert len(model.asked) == 2


def test_an_error_that_comes_with_status_200_is_shown(wiki, model):
    model.on("ask", failure(200, "The provider is full"))
    with pytest.raises(Unreachable, match="The provider is full"):
        ask(wiki)


def test_the_time_limit(wiki, model):
    wiki.configure("timeout = 0.1")
    released = threading.Event()
    model.on("ask", lambda material: released.wait(30) and GOOD)
    with pytest.raises(Unreachable, match=r"did not answer in 0\.1 s"):
        ask(wiki)
    released.set()


def test_a_prompt_can_be_replaced_or_extended(wiki, model):
    wiki.configure('[prompts]\nask = "{default} Use {British} spelling."')
    model.on("ask", GOOD)
    ask(wiki)
    assert model.asked[0].instructions.startswith("You answer a")
    assert "Use {British} spelling." in model.asked[0].instructions


def test_a_reply_that_is_cut_off_is_refused_and_traced(wiki, model, lore, monkeypatch):
    wiki.configure("max_tokens = 9")
    monkeypatch.setenv("LORE_TRACE", "1")
    choice = {"message": {"content": '{"answer": "so so so'}, "finish_reason": "length"}
    model.on("ask", Raw(200, json.dumps({"choices": [choice]}).encode()))
    with pytest.raises(BadReply, match="cut off"):
        ask(wiki)
    assert model.asked[0].body["max_tokens"] == 9
    digest = lore("trace", "last", "--json").json["events"][2]["texts"]["reply"]
    assert "so so so" in lore("trace", "--text", digest).out


def test_traces(wiki, model, lore, monkeypatch):
    model.on("ask", GOOD, f"prose {TOKEN}", GOOD)
    ask(wiki)
    assert lore("trace", "--json").json == {"runs": []}
    monkeypatch.setenv("LORE_TRACE", "1")
    ask(wiki, question=TOKEN)
    (run,) = lore("trace", "--json").json["runs"]
    assert (run["name"], run["questions"], run["outcome"]) == ("ask", 2, "done")
    events = lore("trace", run["id"][:8], "--json").json["events"]
    assert [each["event"] for each in events][1:-1] == ["ask", "reply", "refused", "ask", "reply"]
    assert events[1]["texts"]["prompt"] == events[4]["texts"]["prompt"]
    assert events[2]["texts"]["reply"][:12] in lore("trace", "last").out
    assert lore("trace", "--text", events[2]["texts"]["reply"][:12]).out.startswith("prose REDA")
    files = [file for file in (wiki.state / "traces").rglob("*") if file.is_file()]
    assert not any(TOKEN in file.read_text() for file in files)
    assert wiki.git("status", "--porcelain") == ""
    assert lore("trace", "--text", "../../config").code == 1
    assert lore("trace", "last", "--clear").code == 2
    assert lore("trace", "--clear").code == 0
    assert lore("trace", "last").code == 1
