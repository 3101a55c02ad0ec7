"""Gather a user's corrections into groups that say the same."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from loregate.rules.corrections import Gist, gist_of, is_instruction
from loregate.sessions.offers import masked_correction
from loregate.synthesis.learn.transcripts import USER, Turn
from vault.invisible import without_invisible
from vault.text import well_formed

_MOST_EVIDENCE = 10
# A new wording is compared with few groups, so that the time grows no faster than the history.
_GROUPS_FOR_A_WORD = 50
_GROUPS_COMPARED = 10


class Said(NamedTuple):
    """A correction, in the user's masked words."""

    day: str
    words: str


@dataclass(eq=False, slots=True)
class Group:
    """Corrections that say the same."""

    gist: Gist
    count: int = 0
    evidence: list[Said] = field(default_factory=list)  # the first few that were read
    folders: set[str] = field(default_factory=set)

    @property
    def summary(self) -> str:
        """The wording that reads most like a rule: an instruction, and a short one."""
        wordings = {_without_lead_in(said.words) for said in self.evidence}
        return min(wordings, key=lambda words: (not is_instruction(words), len(words), words))


class Corrections:
    """Every correction in the turns that it was given."""

    def __init__(self) -> None:
        self._groups: list[Group] = []
        self._by_word: dict[str, list[Group]] = defaultdict(list)
        self._seen: set[int] = set()

    def add(self, turn: Turn) -> None:
        """Note a turn, if it is a correction and no copy of one that was noted."""
        found = masked_correction(turn.text) if turn.role == USER else ""
        if not found or self._is_copy(turn, found):
            return
        words = well_formed(without_invisible(found)[0])
        group = self._group_for(gist_of(words))
        group.count += 1
        group.folders.add(turn.folder)
        if len(group.evidence) < _MOST_EVIDENCE:
            group.evidence.append(Said(turn.day, words))

    def repeated(self) -> list[Group]:
        """Return the groups of more than one, the largest first."""
        groups = [group for group in self._groups if group.count > 1]
        return sorted(groups, key=lambda group: group.count, reverse=True)

    def _is_copy(self, turn: Turn, words: str) -> bool:
        """Return whether these words were seen in this session, or in one that it resumes."""
        keys = {hash((turn.session, words))}
        if turn.id:
            keys.add(hash((turn.id, str(turn.time), words)))
        is_copy = not keys.isdisjoint(self._seen)
        self._seen |= keys
        return is_copy

    def _group_for(self, gist: Gist) -> Group:
        words = sorted(gist.words)
        near = Counter(it for word in words for it in self._by_word[word][-_GROUPS_FOR_A_WORD:])
        for group, _ in near.most_common(_GROUPS_COMPARED):
            if gist.repeats(group.gist):
                return group
        group = Group(gist)
        self._groups.append(group)
        for word in words:
            self._by_word[word].append(group)
        return group


def _without_lead_in(words: str) -> str:
    """Return a correction without opening clauses that say nothing, such as "no, I told you,"."""
    while (end := re.search(r"[,.:;!?]\s+", words)) and not gist_of(words[: end.start()]).words:
        words = words[end.end() :]
    first, space, rest = words.partition(" ")
    # The name of a tool keeps its spelling.
    return first.capitalize() + space + rest if first.islower() and is_instruction(first) else words
