"""Questions, their follow-ups, and saving an answer. Conversations live only in memory."""

import secrets

from starlette.responses import Response

from loregate.reader.markup.render import render
from loregate.reader.visit import Turn, Visit
from loregate.synthesis.ask.answer import ask
from loregate.synthesis.ask.save import save_answer
from vault.errors import LoreError

MAX_CONVERSATIONS = 30


def conversation(visit: Visit) -> Response:
    """Show the questions and answers so far."""
    known = visit.served.conversations
    return visit.show(
        "ask.html",
        turns=known.get(visit["id"], []),
        earlier={key: turns[0].answer.question for key, turns in reversed([*known.items()])},
        prose=lambda text: render(visit, "", text).html,
    )


def question(visit: Visit) -> Response:
    """Take a posted question."""
    known = visit.served.conversations
    key = visit["id"] if visit["id"] in known else secrets.token_hex(6)
    turns = known.get(key, [])
    turns.append(Turn(ask(visit.wiki, visit["question"], [turn.answer for turn in turns])))
    known[key] = turns
    for old in list(known)[:-MAX_CONVERSATIONS]:
        known.pop(old, None)
    return visit.go("ask", f"#turn-{len(turns) - 1}", id=key)


def save(visit: Visit) -> Response:
    """It saves the answer that the server holds, never one that a request brings."""
    visit.must_own()
    turns, number = visit.served.conversations.get(visit["id"], []), visit.number("turn") or 0
    if number >= len(turns):
        raise LoreError("That answer is no longer kept.", "Ask the question again.")
    turns[number].saved = save_answer(visit.wiki, turns[number].answer, visit["title"].strip())
    return visit.go("ask", f"#turn-{number}", id=visit["id"])
