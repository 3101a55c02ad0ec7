"""One Markdown file that holds all that a judge, person or model, needs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from loregate.synthesis.ask.evidence import Answer
from loregate.synthesis.evaluation.scores import DEPTH, MEANINGS, Evaluation, Trial, ndcg
from vault.errors import UsageError
from vault.files import write_atomic
from vault.layout import is_hidden
from vault.pages.escape import as_text
from vault.wiki import Wiki

HEADING = "# Loregate evaluation"
_RUBRIC = Path(__file__).with_name("rubric.md")
_MOST_MISSES = 50


def packet_file(wiki: Wiki, chosen: Path | None) -> Path:
    """Return where the packet goes.

    Call it before the run, so that no answer is paid for in vain.
    """
    if chosen is None:
        return wiki.state / "eval" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.md"
    file = chosen.resolve()
    if file.is_relative_to(wiki.root) and not is_hidden(str(file.relative_to(wiki.root))):
        message = f"{chosen} is in the wiki, where the next run could find its answers."
        raise UsageError(message, "Name a file outside the wiki.")
    if file.exists() and not (file.is_file() and _is_replaceable(file)):
        raise UsageError(f"{chosen} exists, and is not an earlier packet.", "Name another file.")
    return file


def write_packet(file: Path, evaluation: Evaluation) -> None:
    """Write the packet, readable only by the user."""
    text = "\n\n".join(_parts(evaluation)) + "\n"
    write_atomic(file, text.encode(errors="replace"), mode=0o600)


def _is_replaceable(file: Path) -> bool:
    """Return whether a file is empty or an earlier packet."""
    with open(file, "rb") as opened:
        return opened.read(len(HEADING)) in (b"", HEADING.encode())


def _parts(evaluation: Evaluation) -> Iterator[str]:
    """Yield the packet's paragraphs."""
    setup = evaluation.setup
    trials = evaluation.trials
    about = {
        "Time": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "Questions": f"{len(trials):,} from {setup.questions}, sha256 {setup.questions_hash}",
        "Corpus": f"{setup.documents:,} documents, sha256 {setup.corpus_hash}",
        "Language": setup.language,
        "Answering model": f"{setup.model}, through {setup.backend}" if setup.backend else "none",
    }
    yield HEADING
    yield "\n".join(f"- **{name}:** {as_text(value)}" for name, value in about.items())
    yield "## Scores"
    scores = evaluation.scores.items()
    rows = ((name, f"{one.value:.4f}", one.of, MEANINGS[name]) for name, one in scores)
    yield _table(("Score", "Value", "Of", "Meaning"), rows)
    yield from _misses(evaluation)
    if setup.backend:
        yield from _for_the_judge(evaluation)


def _misses(evaluation: Evaluation) -> Iterator[str]:
    """Yield the section on the worst rankings."""

    def named(paths: Iterable[str]) -> str:
        return ", ".join(evaluation.names.get(path, path) for path in paths) or "nothing"

    ranked = ((ndcg(it), one.question.text, it) for one in evaluation.trials for it in one.rankings)
    if missed := sorted((row for row in ranked if row[0] < 1), key=lambda row: row[0]):
        yield "## Weakest searches"
        yield f"Rankings that are not ideal: {len(missed):,}. The worst come first."
        rows = (
            (f"{value:.2f}", text, named(list(ranking.expected)[:DEPTH]), named(ranking.found[:3]))
            for value, text, ranking in missed[:_MOST_MISSES]
        )
        yield _table(("nDCG", "Question", "Expected", "First hits"), rows)


def _for_the_judge(evaluation: Evaluation) -> Iterator[str]:
    """Yield the rubric, each answer with its evidence, and a blank scorecard."""
    yield "## How to judge"
    yield _RUBRIC.read_text(encoding="utf-8").strip()
    yield "## The answering model's prompt"
    yield _fenced(evaluation.setup.prompt)
    for number, trial in enumerate(evaluation.trials, 1):
        yield f"## Question {number}"
        yield from _question(trial)
        if trial.answer:
            yield from _answer(trial.answer)
    yield "## Scorecard"
    yield "Judge (a name, or a model and its version):"
    blank = ((number, *[""] * 5) for number in range(1, len(evaluation.trials) + 1))
    yield _table(("Question", "Grounded", "Cited", "Complete", "Apt", "Why"), blank)


def _question(trial: Trial) -> Iterator[str]:
    question = trial.question
    yield _fenced(question.text)
    if question.unanswerable:
        yield "The corpus has no answer, so it should be refused."
    if question.expected:
        yield f"Expected in: {as_text(', '.join(question.expected))}"
    if question.reference:
        yield f"A right answer:\n\n{_fenced(question.reference)}"


def _answer(answer: Answer) -> Iterator[str]:
    yield f"### Answer ({'the model failed' if answer.error else answer.status})"
    yield _fenced(answer.error or answer.answer)
    if answer.citations and not answer.error:
        rows = (
            (it.number, _place(it.path, it.page), it.verdict, it.quote) for it in answer.citations
        )
        yield _table(("Mark", "Cites", "Verdict", "Quote"), rows)
    yield "### Evidence"
    for one in answer.evidence:
        about = ", ".join((_place(one.path, one.page), one.kind, *one.marks))
        yield f"Passage of {as_text(about)}:\n\n{_fenced(one.text)}"
    if not answer.evidence:
        yield "Nothing was found to read."


def _place(path: str, page: int | None) -> str:
    return f"{path}, page {page}" if page else path


def _fenced(text: str) -> str:
    """Return `text` in a code block.

    The fence is longer than any in the text, which so cannot pose as part of the packet.
    """
    fence = "`" * (max(map(len, re.findall("``+", text)), default=2) + 1)
    return f"{fence}text\n{text}\n{fence}"


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = ([as_text(str(cell)) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *cells))
