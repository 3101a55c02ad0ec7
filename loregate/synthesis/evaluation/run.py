"""Put each question to the search, and to the model if there is one, and score the results."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loregate.search.access import Access
from loregate.search.browse import list_entries
from loregate.search.index import Progress
from loregate.search.language import identify
from loregate.search.search import search
from loregate.synthesis import traces
from loregate.synthesis.ask.answer import ask
from loregate.synthesis.evaluation.questions import Question, read_beir, read_questions
from loregate.synthesis.evaluation.scores import (
    DEPTH,
    Evaluation,
    Ranking,
    Setup,
    Trial,
    score,
)
from loregate.synthesis.models.asking import Model, open_model, prompt
from vault.errors import LoreError, UsageError
from vault.layout import TEXT_SUFFIX, is_source
from vault.text import digest
from vault.wiki import Wiki

_CHUNKS = 20 * DEPTH  # a source may have many among the best
_FAILURES_IN_A_ROW = 3
_EVERY = 10**9


def evaluate(
    wiki: Wiki,
    given: Path,
    *,
    answers: bool = False,
    sample: int | None = None,
    language: str = "",
    progress: Progress | None = None,
) -> Evaluation:
    """Run a set of questions, and score the results.

    `given` is a question file about `wiki`, or a BEIR folder, for which it lends its model.
    """
    model = open_model(wiki) if answers else None
    with traces.run(wiki, "eval"), _corpus(wiki, given, language) as (corpus, questions, names):
        questions = _sampled([one for one in questions if answers or one.expected], sample)
        if not questions:
            hint = "Give each its `expected` pages, or add --answers."
            raise LoreError(f"{given} has no question that can be scored.", hint)
        setup = _setup(corpus, given, questions, model)
        trials: list[Trial] = []
        for question in questions:
            if progress:
                progress(len(trials), len(questions))
            answer = ask(corpus, question.text, model=model) if model else None
            trials.append(Trial(question, list(_rankings(corpus, question)), answer))
            _stop_if_down(trials)
    return Evaluation(setup, score(trials), trials, names)


@contextmanager
def _corpus(
    wiki: Wiki, given: Path, language: str
) -> Iterator[tuple[Wiki, list[Question], dict[str, str]]]:
    """Yield the wiki to search, the questions, and for a BEIR folder each page's `_id`."""
    if not given.is_dir():
        if language:
            raise UsageError("--language is for a BEIR folder.", "A wiki's is set in lore.toml.")
        yield wiki, read_questions(wiki, given), {}
        return
    code = identify(language or wiki.settings["wiki"]["language"])[0]
    if language and not code:
        raise UsageError(f"`{language}` is not a known language.", "Give a code, such as `de`.")
    with tempfile.TemporaryDirectory(prefix="lore-eval-") as root:
        chunk_size = wiki.settings["model"]["chunk_size"]
        yield Wiki(Path(root)), *read_beir(given, Path(root), code or "und", chunk_size)


def _sampled(questions: list[Question], size: int | None) -> list[Question]:
    """Return `size` questions, drawn by a hash of their words so that every run takes the same."""
    drawn = sorted(range(len(questions)), key=lambda at: _digest(questions[at].text))[:size]
    return [questions[at] for at in sorted(drawn)]


def _rankings(wiki: Wiki, question: Question) -> Iterator[Ranking]:
    """Yield a ranking of pages and one of sources, where the question expects any."""
    for sources in (False, True):
        graded = question.expected.items()
        if expected := {path: grade for path, grade in graded if is_source(path) == sources}:
            hits = search(wiki, question.text, _CHUNKS if sources else DEPTH, sources=sources).hits
            found = dict.fromkeys(_as_expected(hit.path, expected) for hit in hits)
            yield Ranking(list(found)[:DEPTH], expected)


def _as_expected(path: str, expected: dict[str, int]) -> str:
    """Return a hit's path as the question spells it.

    A search names a source by its text, and a question by its original.
    """
    original = path.removesuffix(TEXT_SUFFIX)
    return original if original in expected else path


def _stop_if_down(trials: list[Trial]) -> None:
    """Raise if the model has failed at each of the last few questions."""
    errors = [one.answer.error for one in trials[-_FAILURES_IN_A_ROW:] if one.answer]
    if len(errors) == _FAILURES_IN_A_ROW and all(errors):
        raise LoreError(f"The model failed {len(errors)} times in a row.", errors[-1])


def _setup(corpus: Wiki, given: Path, questions: list[Question], model: Model | None) -> Setup:
    """Return what identifies this run: hashes of the questions and the corpus, and the model."""
    listed = (list_entries(corpus, folder, limit=_EVERY).entries for folder in ("", "sources"))
    access = Access(corpus)
    paths = sorted(one.path for entries in listed for one in entries)
    files = (access.locate(path) if is_source(path) else path for path in paths)
    hashes = [(file, digest((corpus.root / file).read_bytes())) for file in files]
    language = corpus.settings["wiki"]["language"]
    setup = Setup(given.absolute().name, _digest(questions), len(paths), _digest(hashes), language)
    if model is None:
        return setup
    name = model.wiki.settings["model"]["name"] or "the backend's default"
    return setup._replace(backend=model.backend, model=name, prompt=prompt(model.wiki, "ask"))


def _digest(value: object) -> str:
    return digest(json.dumps(value))
