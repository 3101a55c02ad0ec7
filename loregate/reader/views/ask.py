"""Asking the model, saving its answer, and the traces of what it was sent.

Conversations live only in memory.
"""

import json
import secrets
from contextlib import suppress
from functools import partial

from starlette.responses import PlainTextResponse, Response

from loregate.reader.markup.render import render
from loregate.reader.visit import Turn, Visit
from loregate.synthesis import traces
from loregate.synthesis.ask.answer import ask
from loregate.synthesis.ask.evidence import NOT_QUOTED, NOT_RETRIEVED, VERIFIED, Answer, Citation
from loregate.synthesis.ask.save import save_answer
from vault.errors import LoreError, UsageError

MAX_CONVERSATIONS = 30
MAX_RUNS = 200
_FAULTS = {NOT_RETRIEVED: "Not among what was read", NOT_QUOTED: "Quote not found"}


def conversation(visit: Visit) -> Response:
    """Show the questions and answers so far."""
    conversations = visit.served.conversations
    return visit.show(
        "ask.html",
        turns=conversations.get(visit["id"], []),
        earlier={
            key: turns[0].answer.question for key, turns in reversed(list(conversations.items()))
        },
        prose=lambda text: render(visit, "", text).html,
        standing=partial(_standing, visit),
    )


def _standing(visit: Visit, answer: Answer, cited: Citation) -> tuple[str, str]:
    """Return the class and the label of a citation, as what it cites stands now."""
    if cited.verdict != VERIFIED:
        return "failed", _FAULTS[cited.verdict]
    if not visit.shows(cited.path):
        return "failed", "Gone since"
    if doubt := visit.doubt(cited.path):
        return ("outdated", "Older version") if doubt.newer else ("failed", "Source edited")
    marks = answer.marks_of(cited)
    return ("outdated", marks[0].capitalize()) if marks else ("verified", "Verified")


def question(visit: Visit) -> Response:
    """Answer a posted question, as a follow-up if it names a conversation."""
    if not visit["question"].strip():
        raise UsageError("The question is empty.", "Go back, and type what you want to know.")
    conversations = visit.served.conversations
    key = visit["id"] if visit["id"] in conversations else secrets.token_hex(6)
    turns = conversations.get(key, [])
    answer = ask(visit.wiki, visit["question"], [turn.answer for turn in turns])
    turns.append(Turn(answer))
    conversations[key] = turns
    for old in list(conversations)[:-MAX_CONVERSATIONS]:
        conversations.pop(old, None)
    return visit.redirect("ask", f"#turn-{len(turns) - 1}", id=key)


def save(visit: Visit) -> Response:
    """Save an answer: the one that the server holds, never one that a request brings."""
    visit.require_own_wiki()
    turns = visit.served.conversations.get(visit["id"], [])
    number = visit.number("turn") or 0
    if number >= len(turns):
        raise LoreError("That answer is no longer kept.", "Ask the question again.")
    turn = turns[number]
    with visit.wiki.lock():  # so that a second click finds the answer saved
        turn.saved = turn.saved or save_answer(visit.wiki, turn.answer, visit["title"].strip())
    return visit.redirect("ask", f"#turn-{number}", id=visit["id"])


def traced_runs(visit: Visit) -> Response:
    """List the traced runs, newest first."""
    return visit.show("traces.html", runs=traces.runs(visit.wiki)[::-1][:MAX_RUNS])


def traced_run(visit: Visit) -> Response:
    """Show one traced run."""
    events = traces.events(visit.wiki, visit["run"])
    return visit.show("trace.html", events=events, run=traces.summary(visit["run"], events))


def traced_text(visit: Visit) -> Response:
    """Show a text that a trace stored."""
    content = traces.text(visit.wiki, visit["digest"])
    with suppress(ValueError, RecursionError):  # a prompt is not JSON, and a reply may not be
        content = json.dumps(json.loads(content), ensure_ascii=False, indent=2)
    return PlainTextResponse(content.encode(errors="replace"))
