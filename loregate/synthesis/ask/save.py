"""Keep an answer as a page. Only statements whose citations still hold are written."""

from contextlib import suppress
from typing import NamedTuple

from loregate.gate.change import Change, Outcome, editing
from loregate.search.access import Access, NotFound
from loregate.search.reading import citation_link, load
from loregate.sources.verify import invented_quotes
from loregate.synthesis.ask.answer import quote_in, with_marks
from loregate.synthesis.ask.evidence import VERIFIED, Answer, Citation, Statement
from loregate.synthesis.page_access import PageNames
from loregate.synthesis.sanitize import sanitized
from loregate.upkeep.new import add_page, new_fields
from vault.errors import LoreError
from vault.layout import is_feedback
from vault.machine import device
from vault.pages.cards import visible_cards
from vault.pages.edits import inserted, last_footnote_number, touched, with_footnotes
from vault.pages.prose import has_open_fence
from vault.text import fold, one_line, text_of
from vault.visibility import is_shared
from vault.wiki import Wiki

_TYPE = "synthesis"
_LONGEST_TITLE = 120


class Saved(NamedTuple):
    """What saving an answer did."""

    path: str
    action: str  # created, merged or unchanged
    left_out: list[str]  # the statements that are not sound, or no longer
    outcome: Outcome


class _Claim(NamedTuple):
    """A statement as it will be written, with its footnotes and the paths that they cite."""

    text: str
    notes: list[str]
    paths: set[str]


def save_answer(wiki: Wiki, answer: Answer, title: str = "", into: str = "") -> Saved:
    """Add an answer to the page `into`, or to the synthesis of that title, or to a new one."""
    title = one_line(title or answer.question)[:_LONGEST_TITLE]
    with editing(wiki) as change:
        access = Access(wiki)
        checked = [(one, _claim(change, access, answer, one)) for one in answer.statements]
        if not (claims := [claim for _, claim in checked if claim]):
            hint = "Only a model's statement whose citations are all verified can be saved."
            raise LoreError("The answer has nothing that can be saved.", hint)
        local = any(not is_shared(load(access, p).fields) for one in claims for p in one.paths)
        if path := _existing(change, access, title, into):
            action = _merge(change, path, answer.question, claims, local)
        else:
            path = _create(change, access, title, claims, local)
            action = "created"
        outcome = change.apply(commit=f"Save an answer in {path}")
    return Saved(path, action, [one.text for one, claim in checked if not claim], outcome)


def _claim(change: Change, access: Access, answer: Answer, said: Statement) -> _Claim | None:
    """Return a statement ready for a page, or None if it is not sound."""
    cited = [one for one in answer.citations if one.number in said.citations]
    notes = [note for one in cited if (note := _footnote(access, one))]
    if said.problem or not notes or len(notes) != len(said.citations):
        return None
    # Its footnotes will vouch for what it quotes, so the words must be in what they cite.
    if any(invented_quotes(said.text, *(load(access, one.path).quotable for one in cited))):
        return None
    text = sanitized(
        said.text, PageNames(change.before), "\n".join(one.text for one in answer.evidence)
    )
    if not text or has_open_fence(text):
        return None
    return _Claim(text, notes, {one.path for one in cited})


def _footnote(access: Access, cited: Citation) -> str:
    """Return a citation's footnote, or "" if it does not hold.

    It is checked again: the page may have changed since, and an answer may come from a client.
    """
    with suppress(NotFound):
        document = load(access, cited.path)
        if cited.verdict == VERIFIED and (quote := quote_in(document, cited.quote, cited.page)):
            return f'{citation_link(document.path, cited.page)} "{quote.text}"'
    return ""


def _existing(change: Change, access: Access, title: str, into: str) -> str | None:
    """Return the page to add the answer to, or None if a new one is needed."""
    if not into:
        cards = visible_cards(change.before).items()
        same = (path for path, it in cards if it.type == _TYPE and fold(it.title) == fold(title))
        return next(same, None)
    if not access.may_hold_page(path := access.locate(into)) or is_feedback(path):
        raise LoreError(f"An answer cannot be added to {path}.", "Name an ordinary page.")
    return path


def _create(change: Change, access: Access, title: str, claims: list[_Claim], local: bool) -> str:
    """Write a new synthesis page, and return its path. If `local`, it is kept to this machine."""
    scope = {"visibility_scope": f"machine:{device()}"} if local else {}
    path = add_page(change, new_fields(change.before.types, _TYPE, title, scope))
    if not access.may_hold_page(path):
        raise LoreError(f"{path} is ignored or excluded.", "Choose another title.")
    change.write(path, _extended(change.read(path) or b"", claims, ""))
    return path


def _merge(change: Change, path: str, question: str, claims: list[_Claim], local: bool) -> str:
    """Add the claims that a page lacks, and return "merged" or "unchanged"."""
    data = change.read(path) or b""
    held = one_line(text_of(data))
    new = [one for one in claims if one.paths != {path} and one_line(one.text) not in held]
    if not new:
        return "unchanged"
    if local and is_shared(change.before.fields(path)):
        message = f"The answer cites a page that is kept to this machine, and {path} is shared."
        raise LoreError(message, "Save it under another title.")
    section = "" if fold(change.before.title(path)) == fold(question) else question
    change.write(path, touched(_extended(data, new, section), path))
    change.log("ask", citation_link(path))
    return "merged"


def _extended(data: bytes, claims: list[_Claim], section: str) -> bytes:
    """Return a page with the claims under `section`, and their footnotes at its end."""
    last = last_footnote_number(text_of(data))
    notes = dict.fromkeys(note for claim in claims for note in claim.notes)
    numbers = {note: number for number, note in enumerate(notes, last + 1)}
    body = "\n\n".join(with_marks(one.text, [numbers[n] for n in one.notes]) for one in claims)
    footnotes = [f"[^{number}]: {note}" for note, number in numbers.items()]
    return with_footnotes(inserted(data, body, section), footnotes)
