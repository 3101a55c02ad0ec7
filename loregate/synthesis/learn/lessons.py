"""Ask a model for the decisions and lessons in conversations, and check the words it quotes."""

from collections.abc import Container
from typing import NamedTuple

from loregate.sessions.record import masked
from loregate.sources.text import SourceText
from loregate.sources.verify import invented_quotes, quote_problem, verified_quote
from loregate.synthesis.learn.transcripts import Turn
from loregate.synthesis.models.asking import Model, best_effort
from loregate.synthesis.models.protocol import TEXT, Json, list_of, object_of, safe_text
from vault.text import digest, one_line, well_formed

_LONGEST_TURN = 2_000
_SMALLEST_PART = 40  # bytes; a greeting teaches nothing
_ITEM = object_of(
    kind={"type": "string", "enum": ["decision", "lesson"]},
    title=TEXT,
    text=TEXT,
    quote=TEXT,
    cues=list_of(TEXT, 5),
)
_ANSWER = object_of(items=list_of(_ITEM, 5))


class Part(NamedTuple):
    """As much of one conversation as a model is given at once."""

    key: str
    turns: list[Turn]
    size: int  # in bytes


class Lesson(NamedTuple):
    """A decision or a lesson, with the words that bear it out."""

    kind: str
    title: str
    text: str
    cues: list[str]
    quote: str  # as Markdown
    turn: Turn  # in which those words stand


class Reading:
    """Cuts conversations into parts, and keeps as many unread ones as the budget allows."""

    def __init__(self, part_size: int, budget: int, done: Container[str]) -> None:
        self.parts: list[Part] = []
        self.left_over = 0  # how many unread parts are past the budget
        self._part_size = part_size
        self._budget = budget
        self._done = done
        self._seen: set[str] = set()
        self._turns: list[Turn] = []
        self._size = 0

    def add(self, turn: Turn) -> None:
        """Add the next turn."""
        size = len(well_formed(turn.text[:_LONGEST_TURN]).encode())
        is_full = self._size + size > self._part_size
        if self._turns and (is_full or turn.session != self._turns[0].session):
            self.end_part()
        # More is kept than is sent, so that a credential across the cut is masked whole.
        self._turns.append(turn._replace(text=turn.text[: 10 * _LONGEST_TURN]))
        self._size += size

    def end_part(self) -> None:
        """Close the part that is being filled."""
        key = digest(well_formed("\n".join(turn.text for turn in self._turns)), 16)
        if self._size >= _SMALLEST_PART and key not in self._done and key not in self._seen:
            self._seen.add(key)
            if len(self.parts) < self._budget:
                turns = list(map(_as_sent, self._turns))
                self.parts.append(Part(key, turns, self._size))
            else:
                self.left_over += 1
        self._turns = []
        self._size = 0


def _as_sent(turn: Turn) -> Turn:
    return turn._replace(text=safe_text(masked(turn.text, _LONGEST_TURN)))


def lessons_in(model: Model, part: Part) -> tuple[list[Lesson], int]:
    """Return what a model finds in a part, and how many finds failed the check of their quotes."""
    material = {"conversation": [{"role": turn.role, "text": turn.text} for turn in part.turns]}

    def check(answer: Json) -> list[str]:
        checked = (_checked(item, part) for item in answer["items"])
        return [each for each in checked if isinstance(each, str)]

    items = best_effort(model, "learn", material, _ANSWER, check)["items"]
    lessons = [each for item in items if isinstance(each := _checked(item, part), Lesson)]
    return lessons, len(items) - len(lessons)


def _checked(item: Json, part: Part) -> Lesson | str:
    """Return an item as a lesson, or else what is wrong with it."""
    title = one_line(item["title"])
    cues = [one_line(cue) for cue in item["cues"] if cue.strip()]
    if not (title and item["text"].strip()):
        return "An item needs a title and a text."
    whole = SourceText(None, "\n\n".join(turn.text for turn in part.turns))
    for problem in invented_quotes(f"{title}\n\n{item['text']}", whole):
        return problem
    for turn in part.turns:
        if quote := verified_quote(SourceText(None, turn.text), item["quote"]):
            return Lesson(item["kind"], title, item["text"], cues, quote.text, turn)
    return quote_problem(whole, item["quote"])
