"""Have the model read a source chunk by chunk, and keep the claims whose quotes are real."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from loregate.sources.text import SourceText
from loregate.sources.verify import Quote, invented_quotes, quote_problem, verified_quote
from loregate.synthesis import traces
from loregate.synthesis.ingest.report import ShowProgress
from loregate.synthesis.ingest.subject import Subject, source_material
from loregate.synthesis.models.asking import Model, ask_once, best_effort
from loregate.synthesis.models.protocol import TEXT, Json, list_of, object_of

_BREAKS = (b"\n\n", b"\n", b". ", "。".encode(), b" ")
_MOST_CLAIMS = 12
_NO_QUOTE = "No claim has a quote, so nothing can be checked against the source."
_CONDENSE = object_of(summary={**TEXT, "minLength": 1}, keep=list_of(TEXT, 40))


class Chunk(NamedTuple):
    """As much of a source as the model reads at once."""

    first_page: int
    last_page: int
    text: str


class Part(NamedTuple):
    """The model's notes on one chunk, or on several condensed into one."""

    first_page: int
    last_page: int
    summary: str
    claims: list[Json]  # each with its id, text and quote

    @property
    def material(self) -> Json:
        """The part as the model is shown it."""
        return {"summary": self.summary, "claims": self.claims}


class Notes(NamedTuple):
    """The model's notes on a whole source."""

    parts: list[Part]
    quotes: dict[str, Quote]  # by claim id
    topics: list[str]
    unverified: list[tuple[str, str]]  # a claim, and what is wrong with its quote

    @property
    def problems(self) -> list[str]:
        """Why the notes cannot be trusted.

        One bad quote costs only its claim. When most are bad, nothing of the model's is safe.
        """
        if len(self.unverified) > len(self.quotes):
            return ["Most of its quotes are not in the source."]
        return [] if self.quotes else [_NO_QUOTE]


def take_notes(model: Model, subject: Subject, show_progress: ShowProgress) -> Notes:
    """Have the model read each chunk of a source, and return its notes."""
    notes = Notes([], {}, [], [])
    all_chunks = chunks(subject.text, model.chunk_size)
    for number, chunk in enumerate(all_chunks, 1):
        show_progress("reading", number - 1, len(all_chunks))
        pages = [chunk.first_page, chunk.last_page]
        traces.record("chunk", {"chunk": chunk.text}, source=subject.path, pages=pages)
        material = {
            "title": subject.title,
            "source": source_material(subject.dated),
            "part": f"{number} of {len(all_chunks)}",
            "text": chunk.text,
        }
        _keep(notes, subject.text, chunk, _read(model, subject.text, material))
    return notes


def condensed(
    model: Model, subject: Subject, parts: list[Part], show_progress: ShowProgress
) -> list[Part]:
    """Return the parts, merged until they fit one question.

    The summary page still gets each part's own paragraph.
    """
    while len(parts) > 1 and sum(map(_size, parts)) > model.chunk_size:
        groups = list(_groups(parts, model.chunk_size))
        parts = []
        for number, group in enumerate(groups):
            show_progress("writing", number, len(groups) + 1)
            parts.append(_merged(model, subject, group) if len(group) > 1 else group[0])
    return parts


def chunks(source: SourceText, size: int) -> list[Chunk]:
    """Cut a source into chunks, of whole pages where they fit.

    `size` is in UTF-8 bytes, which follow tokens in any script.
    """
    groups: list[list[tuple[int, str]]] = []
    bytes_left = 0
    for page in source.pages:
        for piece in pieces(page.plain, size):
            if (needed := len(piece.encode())) > bytes_left:
                groups.append([])
                bytes_left = size
            groups[-1].append((page.number, piece))
            bytes_left -= needed + 2
    return [Chunk(it[0][0], it[-1][0], "\n\n".join(text for _, text in it)) for it in groups]


def pieces(text: str, size: int) -> Iterator[str]:
    """Yield `text` in pieces of at most `size` bytes."""
    data = text.encode(errors="replace")
    start = 0
    while start < len(data):
        end = _cut(data, start, start + size)
        yield data[start:end].decode()
        start = end


def _cut(data: bytes, start: int, limit: int) -> int:
    """Return where a piece ends: at the best break in its second half."""
    if limit >= len(data):
        return len(data)
    for mark in _BREAKS:
        if (at := data.rfind(mark, (start + limit) // 2, limit)) >= 0:
            return at + len(mark)
    while data[limit] & 0xC0 == 0x80:  # inside a character
        limit -= 1
    return limit


def _read(model: Model, source: SourceText, material: Json) -> Json:
    """Return the model's answer for one chunk."""

    def check(answer: Json) -> list[str]:
        quotes = (claim["quote"] for claim in answer["claims"])
        wrong = [
            quote_problem(source, words) for words in quotes if not verified_quote(source, words)
        ]
        if material["part"] == "1 of 1" and not answer["claims"]:
            wrong.append(_NO_QUOTE)
        return [*wrong, *invented_quotes(answer["summary"], source)]

    # What is still wrong in it is set aside, or caught again in the page.
    return best_effort(model, "read", material, _notes_schema(material["text"]), check)


def _notes_schema(text: str) -> Json:
    """Return the schema of the notes on `text`.

    A small model repeats itself until its list is full, so a short text gets short lists.
    """
    most = min(len(text.encode()) // 80 + 2, 40)
    return object_of(
        summary={**TEXT, "minLength": 1},
        claims=list_of(object_of(text=TEXT, quote=TEXT), most),
        topics=list_of(TEXT, min(most + 4, 20)),
    )


def _keep(notes: Notes, source: SourceText, chunk: Chunk, answer: Json) -> None:
    """Add an answer to the notes, giving an id to each claim whose quote is real."""
    claims = []
    for claim in {(it["text"], it["quote"]): it for it in answer["claims"]}.values():
        if quote := verified_quote(source, claim["quote"]):
            claims.append({"id": f"c{len(notes.quotes) + 1}", **claim})
            notes.quotes[claims[-1]["id"]] = quote
        else:
            notes.unverified.append((claim["text"], quote_problem(source, claim["quote"])))
    notes.parts.append(Part(chunk.first_page, chunk.last_page, answer["summary"], claims))
    notes.topics.extend(answer["topics"])


def _size(part: Part) -> int:
    return len(json.dumps(part.material, ensure_ascii=False).encode())


def _groups(parts: list[Part], size: int) -> Iterator[list[Part]]:
    """Yield the parts in groups of about `size` bytes.

    At least two parts each, however long, so that every round makes the notes fewer.
    """
    group: list[Part] = []
    for part in parts:
        if len(group) > 1 and sum(map(_size, [*group, part])) > size:
            yield group
            group = []
        group.append(part)
    yield group


def _merged(model: Model, subject: Subject, group: list[Part]) -> Part:
    """Have the model condense a group of parts into one."""
    material = {"title": subject.title, "notes": [part.material for part in group]}
    answer = ask_once(model, "condense", material, _CONDENSE)
    kept = [claim for part in group for claim in part.claims if claim["id"] in answer["keep"]]
    return Part(group[0].first_page, group[-1].last_page, answer["summary"], kept[:_MOST_CLAIMS])
