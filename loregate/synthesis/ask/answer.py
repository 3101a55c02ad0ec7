"""From a question to an answer whose citations are checked. Nothing here writes to the wiki.

Code can check that a quote was among the passages read, but not that it supports its statement, so
each quote is part of the answer.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from loregate.search.reading import Document
from loregate.sources.quotes import find_quote
from loregate.sources.text import SourceText
from loregate.sources.verify import Quote, invented_quotes, verified_quote
from loregate.synthesis import traces
from loregate.synthesis.ask.evidence import (
    NOT_QUOTED,
    NOT_RETRIEVED,
    PARTIAL,
    PASSAGES,
    SOUND,
    UNKNOWN,
    UNSUPPORTED,
    VERIFIED,
    Answer,
    Citation,
    Retriever,
    Statement,
    answer_from,
)
from loregate.synthesis.models.asking import Model, NoModel, open_model
from loregate.synthesis.models.protocol import TEXT, Json, ModelError, Rejected, list_of, object_of
from vault.display import json_data
from vault.errors import LoreError, UsageError
from vault.files import read_json, write_json
from vault.links.names import split_link
from vault.pages.edits import needs_marks_below
from vault.pages.prose import sub_in_prose
from vault.secrets import mask
from vault.text import one_line, well_formed
from vault.wiki import Wiki

_FAULTS = {
    NOT_RETRIEVED: "cites {path}, which is not among the passages read",
    NOT_QUOTED: "quotes words that are not in what was read of {path}, or too few to check",
}
# Only code may place a citation mark.
_OWN_MARK = re.compile(r" ?\[\^[^\[\]\s]{1,100}\]:?|(?<![\w\]\[]) ?\[\d{1,3}\](?![(\]])")
MAX_QUESTION = 2000
MAX_TURNS = 6
_CONVERSATION = "conversation.json"
DOES_NOT_SAY = "The wiki does not say."
_ROUNDS = 2  # after the first, the model may ask to read more
_BEST_PASSAGES = 5
_EARLIER_ANSWER = 2000  # characters of each earlier answer that the model is shown
_REPLY_SCHEMA = object_of(
    statements=list_of(
        object_of(text=TEXT, citations=list_of(object_of(path=TEXT, quote=TEXT), 8)), 30
    ),
    read=list_of(TEXT, 5),
    search=list_of(TEXT, 3),
)


def ask(
    wiki: Wiki,
    question: str,
    earlier: Sequence[Answer] = (),
    *,
    use_model: bool = True,
    model: Model | None = None,
) -> Answer:
    """Answer a question from the wiki. With no model, return the best passages.

    `earlier` is the conversation so far, oldest first. `model` replaces the wiki's own.
    """
    question = _checked(question)
    earlier = earlier[-MAX_TURNS:]
    with traces.run(wiki, "ask", question):
        if not use_model:
            return _passages(wiki, question)
        try:
            model = model or open_model(wiki)
            return _answered(model, _first_reading(wiki, question, earlier), question, earlier)
        except NoModel as absence:
            return _passages(wiki, question)._replace(note=absence.with_hint)
        except ModelError as error:
            return _passages(wiki, question)._replace(error=error.with_hint)


def last_conversation(wiki: Wiki) -> list[Answer]:
    """Return the answers of this machine's last conversation, oldest first."""
    with suppress(TypeError, KeyError, AttributeError):  # none yet, or a damaged one
        answers = [answer_from(stored) for stored in read_json(wiki.state / _CONVERSATION)]
        if answers:
            return answers
    raise LoreError("No earlier answer is kept on this machine.", "Run `lore ask QUESTION` first.")


def save_conversation(wiki: Wiki, answers: list[Answer]) -> None:
    """Keep the latest answers, for a follow-up or a later save."""
    with suppress(OSError):  # a wiki that cannot be written can still be asked
        write_json(wiki.state / _CONVERSATION, json_data(answers[-MAX_TURNS:]), durable=False)


def _checked(question: str) -> str:
    """Return the question on one line and masked, or raise if it is empty or too long."""
    if len(question) > MAX_QUESTION:
        raise UsageError(f"The question is over {MAX_QUESTION:,} characters.", "Shorten it.")
    if not question.strip():
        raise UsageError("The question is empty.", 'Ask one: lore ask "How hot is the kiln?"')
    return one_line(mask(well_formed(question)))


def _first_reading(wiki: Wiki, question: str, earlier: Sequence[Answer]) -> Retriever:
    """Search for the question.

    A follow-up may name nothing itself, so it also reads what the last answer stood on.
    """
    retriever = Retriever(wiki)
    retriever.search(question)
    if earlier:
        for cited in [one for one in earlier[-1].citations if one.verdict == VERIFIED][:3]:
            retriever.open(cited.path, cited.quote, cited.page)
        retriever.search(f"{question} {earlier[-1].question}"[:MAX_QUESTION])
    return retriever


def _answered(
    model: Model, retriever: Retriever, question: str, earlier: Sequence[Answer]
) -> Answer:
    """Return the model's answer, with each statement checked."""
    turns = [{"question": it.question, "answer": it.answer[:_EARLIER_ANSWER]} for it in earlier]
    language = retriever.wiki.settings["wiki"]["language"]
    catalogue = retriever.catalogue()
    material = {"language": language, "earlier": turns, "catalogue": catalogue}
    said: list[Json] = []
    rounds = _ROUNDS if catalogue or retriever.evidence else 0  # an empty wiki needs no model
    for left in reversed(range(rounds)):
        reply = _reply(model, retriever, question, material | {"can_read_more": bool(left)})
        said = reply["statements"]
        if said or not (left and _read_more(retriever, reply)):
            break
    judged = _CheckedStatements(retriever, question, said)
    statements = judged.statements
    text = "\n\n".join(map(_marked, statements)) or DOES_NOT_SAY
    status = _status(statements)
    return Answer(
        question, status, text, statements, judged.citations, retriever.evidence, model.label
    )


def _reply(model: Model, retriever: Retriever, question: str, material: Json) -> Json:
    """Ask the model once. A rejected reply is still returned, to be shown as unverified."""

    def check(reply: Json) -> list[str]:
        return _CheckedStatements(retriever, question, reply["statements"]).problems()

    shown = ("path", "title", "kind", "marks", "text")
    passages = [{key: getattr(one, key) for key in shown} for one in retriever.evidence]
    try:
        return model.ask(
            "ask", material | {"passages": passages, "question": question}, _REPLY_SCHEMA, check
        )
    except Rejected as rejection:
        return rejection.answer


def _read_more(retriever: Retriever, reply: Json) -> bool:
    """Read what the model asked for, and return whether anything was new."""
    before = len(retriever.evidence)
    for path in reply["read"]:
        retriever.open(path)
    for query in filter(str.strip, reply["search"]):
        retriever.search(query.strip()[:MAX_QUESTION])
    return len(retriever.evidence) > before


def _status(statements: list[Statement]) -> str:
    sound = [one for one in statements if not one.problem]
    if not statements:
        return UNKNOWN
    if sound == statements:
        return SOUND
    return PARTIAL if sound else UNSUPPORTED


def _marked(statement: Statement) -> str:
    """Return a statement with its citation marks, and a warning if it is not sound."""
    text = with_marks(statement.text, statement.citations)
    return f"**Unverified.** {statement.problem}\n{text}" if statement.problem else text


def with_marks(text: str, numbers: Sequence[int]) -> str:
    """Return `text` with its footnote marks.

    After a code fence or a table, the marks need a paragraph of their own.
    """
    gap = "\n\n" if needs_marks_below(text) and numbers else ""
    return text + gap + "".join(f"[^{number}]" for number in numbers)


def _passages(wiki: Wiki, question: str) -> Answer:
    """Return an answer of passages alone.

    The best of the pages and of the sources. Each is checked as a model's quote would be.
    Only the question's own words count: with no model, nothing can tell what a follow-up means.
    """
    retriever = _first_reading(wiki, question, ())
    citations: list[Citation] = []
    for kind, most in (("page", 3), ("source", _BEST_PASSAGES)):
        for one in (one for one in retriever.evidence if one.kind == kind and one.best):
            is_real = find_quote(retriever.documents[one.path].quotable, one.best, one.page)
            if is_real and len(citations) < most:
                number = len(citations) + 1
                citations.append(Citation(number, one.path, one.page, one_line(one.best), VERIFIED))
    if not citations:
        return Answer(question, UNKNOWN, DOES_NOT_SAY, [], [], retriever.evidence)
    text = "These passages match best. No model has judged whether they answer the question."
    return Answer(question, PASSAGES, text, [], citations, retriever.evidence)


class _CheckedStatements:
    """A model's statements, with each citation checked against what it was shown."""

    def __init__(self, retriever: Retriever, question: str, said: Sequence[Json]) -> None:
        self._retriever = retriever
        self._question = SourceText(None, question)
        self.citations: list[Citation] = []
        self.statements = [self._statement(one) for one in said if one["text"].strip()]

    def problems(self) -> list[str]:
        """Return what is wrong with each statement, so that the model can try again."""
        numbered = enumerate(self.statements, 1)
        return [f"Statement {number}: {one.problem}" for number, one in numbered if one.problem]

    def _statement(self, said: Json) -> Statement:
        text = sub_in_prose(_OWN_MARK, lambda _: "", said["text"]).strip()
        cited = list(dict.fromkeys(self._cite(**one) for one in said["citations"]))
        return Statement(text, tuple(one.number for one in cited), self._problem(text, cited))

    def _problem(self, text: str, cited: list[Citation]) -> str:
        """Return why a statement is not sound, or "" if it is."""
        if failed := next((one for one in cited if one.verdict != VERIFIED), None):
            return f"It {_FAULTS[failed.verdict].format(path=failed.path)}."
        if not cited:
            return "It cites nothing."
        read = [SourceText(None, one.text) for one in self._retriever.evidence]
        if any(invented_quotes(text, *read, self._question)):
            return "It puts words in quotation marks that no passage has."
        return ""

    def _cite(self, path: str, quote: str) -> Citation:
        """Return the numbered citation for a quote. A repeated one keeps its number."""
        new = self._judged(one_line(path)[:300], one_line(quote))
        if known := next((one for one in self.citations if one[1:] == new[1:]), None):
            return known
        self.citations.append(new)
        return new

    def _judged(self, name: str, words: str) -> Citation:
        """Return a new citation, with its verdict."""
        number = len(self.citations) + 1
        target = split_link(name)[0]
        known = (self._retriever.documents.get(path) for path in (name, target, f"{target}.md"))
        if not (document := next(filter(None, known), None)):
            return Citation(number, name, None, words, NOT_RETRIEVED)
        for shown in (one for one in self._retriever.evidence if one.path == document.path):
            quote = quote_in(document, words, shown.page)
            if quote and find_quote(SourceText(None, shown.text), quote.text):
                return Citation(number, document.path, shown.page, words, VERIFIED)
        return Citation(number, document.path, None, words, NOT_QUOTED)


def quote_in(document: Document, words: str, page: int | None) -> Quote | None:
    """Return the quote as a footnote would hold it, if the document has it and it has no mask."""
    quote = None if "REDACTED(" in words else verified_quote(document.quotable, words)
    is_there = quote and (page in (None, quote.page) or find_quote(document.quotable, words, page))
    return quote if is_there else None
