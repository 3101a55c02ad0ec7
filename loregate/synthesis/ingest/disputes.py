"""Work a model's correction into a page, so that no cited claim is lost.

The model only points at a passage and gives the new source's words. Code decides by the sources'
dates which claim leads, and keeps the other one below it, in a callout.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from loregate.sources.dates import Dated, later_side, outranks
from loregate.synthesis.ingest.subject import Footnotes
from loregate.synthesis.sentences import (
    LINE_START,
    Sentence,
    differ_in_detail,
    differ_in_one_point,
    give_other_figures,
    plain,
    sentences,
    sides_with,
    sources_of,
)
from vault.pages import edits
from vault.pages.body import body_start
from vault.pages.edits import needs_marks_below
from vault.pages.prose import Span
from vault.pages.quotations import NOTE_MARK
from vault.sentences import STOPS
from vault.snapshot import Snapshot
from vault.text import fold, line_at, text_of, with_text

_EARLIER = "An earlier source disagrees"
_ANOTHER = "Another source disagrees"
_HEAD = rf"> \[!warning\] (?:{_EARLIER}|{_ANOTHER})\n"
_CALLOUT = re.compile(rf"^{_HEAD}(?:>.*\n?)*", re.M)
# Two callouts in a row that are about the same sources.
_TWINS = re.compile(
    rf"^(?P<head>{_HEAD})(?P<new>(?:>.*\n)+?)(?P<foot>>\n>.*\n)\n"
    r"(?P=head)(?P<old>(?:>.*\n)+?)(?P=foot)",
    re.M,
)
_MARKS = rf"(?:{NOTE_MARK.pattern})+"
_ENDS_A_SENTENCE = re.compile(rf"[{STOPS}|][*_)\"”]*\Z")
_RULE = re.compile(r"\|[-:| ]+")
_CUT = "\0"  # stands where a sentence was, until its line is tidied
_EMPTIED_LINE = rf"{LINE_START}{_CUT}[{_CUT} ]*(?:\n|\Z)"


class Dispute(NamedTuple):
    """Claims of a page, and what a new source says in their place."""

    page: str
    old: list[str]
    old_sources: list[Dated]  # none if the claims cite none
    new: str
    source: Dated

    @property
    def later(self) -> str:
        """Which side has the later source: old, new or unknown."""
        return later_side(self.old_sources, [self.source])

    @property
    def old_leads(self) -> bool:
        """Whether the page's claims stay first."""
        return outranks(self.old_sources, self.source)

    @property
    def leading(self) -> str:
        """The words that the page puts first."""
        return " ".join(self.old) if self.old_leads else self.new

    def is_outdated(self, text: str) -> bool:
        """Return whether a text, such as a description, takes the side that does not lead."""
        behind = self.new if self.old_leads else " ".join(self.old)
        return sides_with(text, behind, self.leading)


class Revision(NamedTuple):
    """A page after a correction."""

    data: bytes
    dispute: Dispute | None = None
    doubt: str = ""  # why a person must look at it


def find_rival(data: bytes, words: str, footnotes: Footnotes) -> tuple[Span, Sentence] | None:
    """Return a page's sentence, and one of the words that has another number there, or a "not".

    A model does not always say that it contradicts something.
    """
    text = text_of(data, keep_invalid=True)
    source = footnotes.subject.dated
    said = [it for it in _fresh(text, words, footnotes) if not it.is_heading]
    for old in _outside_callouts(text, sentences(text, body_start(text))):
        if old.is_heading or any(link.target == source.path for link in old.links):
            continue
        for new in said:
            if differ_in_one_point(old.plain, new.plain, harmless=source.date[:4]):
                return (old.start, old.end), new
    return None


def without(text: str, unwanted: list[Sentence]) -> str:
    """Return a text with some of its sentences cut out."""
    return _rewritten(text, dict.fromkeys(unwanted, _CUT)).strip()


def still_new(data: bytes, words: str, footnotes: Footnotes) -> str:
    """Return the words without the sentences that a page has. A table stays whole."""
    fresh = _fresh(text_of(data, keep_invalid=True), words, footnotes)
    if all(it.is_heading for it in fresh):
        return ""
    return without(words, [it for it in sentences(words) if not (it in fresh or it.text[0] == "|")])


def revised(
    now: Snapshot, path: str, data: bytes, passage: Span, words: str, footnotes: Footnotes
) -> Revision:
    """Return a page in which the model's words stand against a passage.

    Sentences that the words repeat stay where they are, and gain the new source's citation.
    """
    text = text_of(data, keep_invalid=True)
    known = sentences(text, body_start(text))
    old = [it for it in known if it.start < passage[1] and it.end > passage[0]]
    words = _CALLOUT.sub("", words).strip()
    before, after = _rest_of_sentences(text, passage, old, words)
    words = before + words + after
    said = {fold(each.plain): each for each in sentences(words)}
    changes = {it: _confirmed(it, said.get(fold(it.plain)), footnotes) for it in old}
    new = _new_claims(text, words, footnotes, NOTE_MARK.findall(before + after))
    if not new:
        return Revision(with_text(data, _rewritten(text, changes)))
    claims = [it for it in old if not it.is_heading]
    opposed = [it for it in claims if fold(it.plain) not in said]
    opposed = opposed or [it for it in claims if give_other_figures(it.plain, plain(new))]
    opposed = [it for it in opposed if not _agrees(it, new, footnotes)]
    if not opposed:  # it only adds to the passage
        data = with_text(data, _rewritten(text, changes))
        return Revision(edits.inserted_after(data, line_at(text, passage[1] - 1), new))

    standing = _outside_callouts(text, opposed)
    opposed = standing or opposed
    source = footnotes.subject.dated
    links = [link for sentence in opposed for link in sentence.links]
    cited = [it for it in sources_of(now, path, links) if it.path != source.path]
    dispute = Dispute(path, [it.plain for it in opposed], cited, plain(new), source)
    if dispute.old_leads or not standing:
        behind = new
        line = line_at(text, opposed[-1].end - 1)
    else:
        behind = "\n\n".join(sentence.text for sentence in opposed)
        if text[: opposed[0].start].rpartition("\n")[2].strip():  # the line has begun already
            new = re.sub(LINE_START, "", new, count=1)
        changes |= dict.fromkeys(opposed, _CUT) | {opposed[0]: new}
        line = line_at(text, opposed[0].start) + new.count("\n")
    data = with_text(data, _rewritten(text, changes))
    if cited or not standing:
        data = edits.inserted_after(data, line, _callout(dispute, behind))
        data = with_text(data, _TWINS.sub(_joined, text_of(data, keep_invalid=True)))
    return Revision(data, dispute, _doubt(now, dispute, is_recorded=not standing))


def _agrees(old: Sentence, new: str, footnotes: Footnotes) -> bool:
    """Return whether the words only reword a sentence, although the model set them against it.

    Two sources do not disagree in a passage that both of them have, word for word.
    """
    quoted = footnotes.quotes(set(NOTE_MARK.findall(new)) & footnotes.own)
    is_shared = bool(quoted) and quoted == footnotes.quotes(set(old.labels) - footnotes.own)
    if is_shared and not give_other_figures(old.plain, plain(new)):
        return True
    return differ_in_detail(old.plain, plain(new))


def _doubt(now: Snapshot, dispute: Dispute, *, is_recorded: bool) -> str:
    """Return why code cannot settle which claim leads, or ""."""
    if is_recorded:
        return "It disputes a claim that is disputed already."
    if not dispute.old_sources and dispute.page in now.files:
        of_page = sources_of(now, dispute.page, now.page(dispute.page).links)
        if any(source.is_later_than(dispute.source) for source in of_page):
            return "It would replace an uncited claim, which may be from a later source."
    return ""


def _rest_of_sentences(
    text: str, passage: Span, old: list[Sentence], words: str
) -> tuple[str, str]:
    """Return what must stand before and after the words, if they are only part of a sentence."""
    if not old:
        return "", ""
    before = text[old[0].start : passage[0]]
    after = text[passage[1] : old[-1].end]
    if not NOTE_MARK.search(text, max(passage[0], old[-1].start), passage[1]):
        after = re.sub(_MARKS, "", after, count=1)  # it vouched for the words that go
    if not _ENDS_A_SENTENCE.search(plain(words)):
        return before, after
    starts_a_sentence = not (words[0].islower() or words[0].isdigit())
    return ("" if starts_a_sentence else before), ""


def _confirmed(old: Sentence, repeated: Sentence | None, footnotes: Footnotes) -> str:
    """Return a sentence with the citations of the new source that its repetition has."""
    labels = repeated.labels if repeated else []
    added = [it for it in labels if it in footnotes.own and it not in old.labels]
    is_prose = not (old.is_heading or needs_marks_below(old.text))
    return old.text + "".join(f"[^{label}]" for label in added if is_prose)


def _fresh(text: str, words: str, footnotes: Footnotes) -> list[Sentence]:
    """Return the sentences of the words that a page lacks.

    A claim that was set aside in a callout is new again if the new source makes it.
    """
    known = sentences(text, body_start(text))
    anywhere = {fold(it.plain) for it in known}
    standing = {fold(it.plain) for it in _outside_callouts(text, known)}
    own = footnotes.own
    return [
        it
        for it in sentences(words)
        if fold(it.plain) not in (standing if own.intersection(it.labels) else anywhere)
    ]


def _new_claims(text: str, words: str, footnotes: Footnotes, kept: list[str]) -> str:
    """Return the words without what the page has already, and citing the new source alone.

    Changed words may not borrow the citation of another source, whose own sentence is kept.
    `kept` are the labels in the unchanged rest of a sentence.
    """
    fresh = _fresh(text, words, footnotes)
    if any(footnotes.own.intersection(it.labels) for it in fresh):
        # The others retell the page's side.
        fresh = [it for it in fresh if not it.labels or footnotes.own.intersection(it.labels)]
    if all(it.is_heading for it in fresh):
        return ""
    said = sentences(words)
    # Every table has the same rule under its head, and a new one needs its own.
    fresh += [row for head, row in pairwise(said) if head in fresh and _RULE.fullmatch(row.text)]
    words = without(words, [it for it in said if it not in fresh])
    allowed = footnotes.own.union(kept)
    words = NOTE_MARK.sub(lambda mark: mark[0] if mark[1] in allowed else "", words)
    return footnotes.cited(words)


def _outside_callouts(text: str, found: list[Sentence]) -> list[Sentence]:
    """Return the sentences that are not in the record of an earlier dispute."""
    spans = [callout.span() for callout in _CALLOUT.finditer(text)]
    return [it for it in found if not any(start <= it.start < end for start, end in spans)]


def _rewritten(text: str, changes: dict[Sentence, str]) -> str:
    """Return a text with sentences changed. A line or a paragraph that is left empty goes too."""
    for sentence in sorted(changes, key=lambda it: -it.start):
        text = text[: sentence.start] + changes[sentence] + text[sentence.end :]
    text = re.sub(rf"(?m)(?<=\n\n)(?:{_EMPTIED_LINE})+\n|^{_EMPTIED_LINE}", "", text)
    return re.sub(f" {_CUT}|{_CUT} ?", "", text)


def _joined(twins: re.Match[str]) -> str:
    return f"{twins['head']}{twins['old']}>\n{twins['new']}{twins['foot']}"


def _callout(dispute: Dispute, words: str) -> str:
    """Return the callout that holds the claim which does not lead, and both sources' dates."""

    def named(sources: list[Dated]) -> str:
        return ", ".join(f"[[{source.path}]] ({source.when})" for source in sources)

    old, new = named(dispute.old_sources), named([dispute.source])
    order = {
        "old": f"Earlier: {new}. Later: {old}.",
        "new": f"Earlier: {old}. Later: {new}.",
        "unknown": f"It is not known which is the later: {old or 'the page'} or {new}.",
    }
    is_earlier = dispute.later == ("old" if plain(words) == dispute.new else "new")
    lines = [f"[!warning] {_EARLIER if is_earlier else _ANOTHER}", *words.split("\n")]
    return "\n".join(f"> {line}".rstrip() for line in [*lines, "", order[dispute.later]])
