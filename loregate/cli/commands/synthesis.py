"""The commands that work with the model: `ingest`, `ask` and `eval`."""

import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from loregate.cli.arguments import positive
from loregate.cli.command import DRY_RUN, JSON, argument, command, switch
from loregate.cli.output import Lines, Warn, print_lines, print_result, progress, warn
from loregate.sources.outcome import SourceOutcome
from loregate.synthesis.ask.answer import ask, last_conversation, save_conversation
from loregate.synthesis.ask.evidence import PARTIAL, UNSUPPORTED, VERIFIED, Answer, Citation
from loregate.synthesis.ask.save import Saved, save_answer
from loregate.synthesis.evaluation.packet import packet_file, write_packet
from loregate.synthesis.evaluation.run import evaluate
from loregate.synthesis.evaluation.scores import MEANINGS, ON_ANSWERS, Score, shortfalls
from loregate.synthesis.ingest.report import IngestStep
from vault.display import count, json_data
from vault.errors import UsageError
from vault.wiki import Wiki, find_wiki


@command(
    "Write",
    argument("inputs", nargs="*", metavar="PATH_OR_URL", help="files, folders or URLs"),
    switch("--no-model", help="write only a draft summary"),
    switch("--no-commit", help="leave the files uncommitted"),
    DRY_RUN,
    JSON,
)
def ingest_command(args: Namespace) -> int:
    """Keep documents as sources, and work what they say into the wiki.

    Each document is one commit: the original, its text, a summary, and the pages that it bears on.
    With no model, the summary is a draft of verbatim passages, which a later run finishes.
    With no argument, it takes inbox/, the URLs in inbox/urls.txt, and the drafts.
    It exits with 1 if an input was refused, or if the model failed.
    """
    from loregate.synthesis.ingest.batch import ingest  # heavy, and `ask` has no use for it

    wiki = find_wiki(args.wiki)
    with _StageBar() as bar:

        def show(result: SourceOutcome) -> None:
            bar.close()
            if not args.json:
                print_lines(_document_lines(result))

        report = ingest(
            wiki,
            args.inputs,
            use_model=not args.no_model,
            dry_run=args.dry_run,
            commit=not args.no_commit,
            folder=Path(),
            progress=bar.advance,
            on_result=show,
        )
    for note in report.notes:
        warn(note)
    if not report.sources:
        lines = ["Nothing is waiting. Put documents in inbox/, or name a file, a folder or a URL."]
    elif args.dry_run:
        lines = ["This was a dry run: nothing was written."]
    else:
        lines = []  # each document was shown when it was done
    print_result(args, json_data(report) | {"wiki": wiki.root}, lines)
    return 0 if report.ok else 1


class _StageBar(ExitStack):
    """One progress bar at a time, for the stage of the ingest that is under way."""

    _label = ""
    _report: Callable[[int, int], None]

    def advance(self, step: IngestStep) -> None:
        name = step.input.rpartition("/")[2][:40].replace("[", "(")  # a bracket is markup to rich
        printable_name = "".join(filter(str.isprintable, name))
        label = f"{step.number}/{step.inputs} {step.stage} {printable_name}"
        if label != self._label:
            self.close()
            self._label = label
            self._report = self.enter_context(progress(label))
        self._report(step.done, step.total)


def _document_lines(result: SourceOutcome) -> Lines:
    if result.status == "added":
        yield f"added: {result.input} -> {result.path}"
    elif result.input in (result.path, result.text_path):  # a source that is stored already
        yield f"{result.status}: {result.path}"
    else:
        yield f"{result.status}: {result.input} ({result.reason})"
    if result.synthesis:
        kind = "draft summary" if result.synthesis == "draft" else "summary"
        yield f"  {kind}: {result.summary or ''}"
    paths_by_label = {
        "written": result.pages,
        "probably affects": result.affects,
        "waits for `lore review`": result.review,
    }
    for label, paths in paths_by_label.items():
        if paths:
            yield f"  {label}: {', '.join(paths)}"
    for note in result.notes:
        yield f"  {note}"
    if result.error:
        yield Warn(result.error)


@command(
    "Find",
    argument("question", nargs="*", metavar="QUESTION", help="the question, in any language"),
    switch("--follow-up", help="continue from the last questions and answers"),
    switch("--no-model", help="only show the best passages"),
    switch("--save", help="keep the verified statements as a page"),
    argument("--title", default="", help="the saved page's title (default: the question)"),
    argument("--into", default="", metavar="PAGE", help="save by adding to this page"),
    JSON,
)
def ask_command(args: Namespace) -> int:
    """Answer a question from the wiki, with every citation checked.

    A statement whose citation fails is marked as unverified. With no model, it shows the best
    passages. `lore ask --save`, with no question, saves the answer that you have just read. It
    exits with 1 if a statement is unverified, or if the model failed.
    """
    if (args.title or args.into) and not args.save:
        raise UsageError("--title and --into say where to save.", "Add --save.")
    wiki = find_wiki(args.wiki)
    if args.save and not args.question:
        _save(wiki, last_conversation(wiki)[-1], args)
        return 0
    answer = _ask(wiki, args)
    if not args.json:
        print_lines(_answer_lines(answer))
    _save(wiki, answer, args)
    return 1 if answer.error or answer.status in (PARTIAL, UNSUPPORTED) else 0


def _save(wiki: Wiki, answer: Answer, args: Namespace) -> None:
    """Save the answer if --save asks for it, and print the result."""
    saved = None
    try:
        if args.save:
            saved = save_answer(wiki, answer, args.title, args.into)
    finally:  # a refused save must not cost the answer
        lines = _saved_lines(saved) if saved else []
        print_result(args, json_data(answer) | {"saved": saved}, lines)


def _ask(wiki: Wiki, args: Namespace) -> Answer:
    earlier = last_conversation(wiki) if args.follow_up else []
    answer = ask(wiki, " ".join(args.question), earlier, use_model=not args.no_model)
    save_conversation(wiki, [*earlier, answer])
    for message in (answer.note, answer.error):
        if message:
            warn(message)
    return answer


def _answer_lines(answer: Answer) -> Lines:
    if answer.status == UNSUPPORTED:
        yield "Nothing in this answer could be verified against the wiki.\n"
    yield answer.answer
    if answer.citations:
        yield ""
    for cited in answer.citations:
        yield _citation_text(cited, answer.marks_of(cited))


def _citation_text(cited: Citation, marks: list[str]) -> str:
    place = f"{cited.path}, page {cited.page}" if cited.page else cited.path
    verdict = VERIFIED if cited.verdict == VERIFIED else f"FAILED: {cited.verdict}"
    # A page's own footnote marks would read as the numbers of this list.
    quote = re.sub(r"\[\^[\w-]{1,20}\]:?", "", cited.quote).strip()
    return f'[^{cited.number}] {place} ({", ".join([verdict, *marks])})\n     "{quote}"'


def _saved_lines(saved: Saved) -> Lines:
    yield f"{saved.action}: {saved.path}"
    if saved.left_out:
        yield Warn(f"Left out as unverified: {count(len(saved.left_out), 'statement')}.")
    if saved.outcome.not_committed:
        yield Warn(f"It is not committed. {saved.outcome.not_committed}")


def _minimum(typed: str) -> tuple[str, float]:
    """Return `[SCORE=]VALUE` as a pair. An empty name stands for every score."""
    name, _, number = typed.lower().rpartition("=")
    if name and name not in MEANINGS:
        raise ArgumentTypeError(f"`{name}` is not one of {', '.join(MEANINGS)}")
    if not (number.replace(".", "", 1).isdecimal() and float(number) <= 1):
        raise ArgumentTypeError(f"`{number}` is not a number from 0 to 1")
    return name, float(number)


@command(
    "Find",
    argument("questions", type=Path, metavar="QUESTIONS", help="a JSONL file, or a BEIR folder"),
    switch("--answers", help="also ask the model each question"),
    argument(
        "--sample", type=positive, metavar="N", help="only N questions, the same in every run"
    ),
    argument("--language", default="", help="a BEIR folder's language (default: the wiki's)"),
    argument(
        "--packet", type=Path, metavar="FILE", help="where to write (default: in .git/lore/eval/)"
    ),
    argument(
        "--min",
        action="append",
        default=[],
        type=_minimum,
        metavar="[SCORE=]VALUE",
        help=f"the least that every score, or one, may be; repeatable ({', '.join(MEANINGS)})",
    ),
    JSON,
)
def eval_command(args: Namespace) -> int:
    """Score search and answers on a set of questions.

      lore eval questions.jsonl --answers --min citations=1 --min refused=0.9
      lore eval ~/data/scifact --min ndcg=0.6

    A question file has one JSON object a line:
      {"question": "How hot is the kiln?", "expected": ["pages/kiln.md"]}
      {"question": "Who built the kiln?", "unanswerable": true}

    It writes one Markdown packet for a judge. It exits with 1 below a --min, or if the model
    failed.
    """
    wiki = find_wiki(args.wiki)
    minimums = dict(args.min)
    need_answers = sorted(minimums.keys() & ON_ANSWERS.keys())
    if need_answers and not args.answers:
        raise UsageError(f"`{need_answers[0]}` is a score of answers.", "Add --answers.")
    file = packet_file(wiki, args.packet)
    options = {"answers": args.answers, "sample": args.sample, "language": args.language}
    with progress("Asking") as report:
        found = evaluate(wiki, args.questions, progress=report, **options)
    write_packet(file, found)
    problems = list(shortfalls(found.scores, minimums))
    if failures := found.failures:
        problems.append(f"The model failed on {count(len(failures), 'question')}. {failures[0]}")
    value = {
        "passed": not problems,
        "scores": found.scores,
        "problems": problems,
        "setup": found.setup,
        "packet": file,
    }
    print_result(args, value, _score_lines(found.scores, file, problems))
    return 1 if problems else 0


def _score_lines(scores: dict[str, Score], packet: Path, problems: list[str]) -> Lines:
    for name, score in scores.items():
        yield f"{name:<11}{score.value:.4f}  of {score.of:<6,} {MEANINGS[name]}"
    yield f"The packet is {packet}"
    for problem in problems:
        yield Warn(problem)
