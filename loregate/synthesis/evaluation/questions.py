"""Read a set of questions: a JSONL file about one's own wiki, or a collection in BEIR's layout."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from loregate.search.access import Access, NotFound
from loregate.search.reading import load
from loregate.synthesis.ask.answer import MAX_QUESTION
from loregate.synthesis.ask.evidence import Answer
from vault.errors import LoreError, did_you_mean
from vault.git import git
from vault.layout import SETTINGS_FILE
from vault.pages.escape import as_text
from vault.secrets import mask
from vault.text import Text, decode, one_line, undecodable_line, well_formed
from vault.wiki import Wiki

DEPTH = 10  # of a ranking


class Question(NamedTuple):
    text: str
    expected: dict[str, int]  # the paths that answer it, each with its grade of relevance
    unanswerable: bool = False
    reference: str = ""  # a right answer, for the judge


class Ranking(NamedTuple):
    """Pages and sources are searched apart, so a question may have a ranking of each."""

    found: list[str]
    expected: dict[str, int]


class Trial(NamedTuple):
    question: Question
    rankings: list[Ranking]
    answer: Answer | None


class Score(NamedTuple):
    value: float
    of: int  # how many questions, citations or statements it is the mean of


class Setup(NamedTuple):
    """All that decides the scores. Two runs compare only where this says what differs."""

    questions: str
    questions_hash: str
    documents: int
    corpus_hash: str
    language: str
    backend: str = ""
    model: str = ""
    prompt: str = ""


class Evaluation(NamedTuple):
    setup: Setup
    scores: dict[str, Score]
    trials: list[Trial]
    names: dict[str, str]  # for a BEIR folder, each page's `_id`

    @property
    def failures(self) -> list[str]:
        """How the model failed, for each question that it did."""
        return [one.answer.error for one in self.trials if one.answer and one.answer.error]


MAX_LINE = 1_000_000
_ONE_OBJECT = "Write one JSON object on each line."


class Line(NamedTuple):
    file: Path
    number: int
    text: str

    def error(self, cause: str, hint: str) -> LoreError:
        return LoreError(f"{self.file}:{self.number}: {cause}", hint)


class Record(NamedTuple):
    line: Line
    fields: dict[str, Any]  # by their names in lower case

    def text(self, key: str, *, needed: bool = False) -> str:
        """A number counts as text, since ids and short answers are often written as one."""
        value = self.fields.get(key)
        if isinstance(value, bool | list | dict):
            raise self.line.error(f"`{key}` is not text.", "Write it in double quotes.")
        text = "" if value is None else well_formed(str(value).strip())
        if needed and not text:
            raise self.line.error(f"`{key}` is missing or empty.", "Add it, or remove the line.")
        return text


def lines(file: Path) -> Iterator[Line]:
    """Those that are not blank."""
    with open(file, "rb") as start:
        codec = decode(start.read(2)).codec
    with open(file, encoding=codec, errors="surrogateescape") as opened:
        try:
            for number, text in enumerate(iter(lambda: opened.readline(MAX_LINE + 1), ""), 1):
                line = Line(file, number, text.removeprefix("\ufeff").strip())
                if len(text) > MAX_LINE:
                    raise line.error(f"The line is over {MAX_LINE:,} characters.", "Shorten it.")
                if undecodable_line(Text(text)):
                    raise line.error("The line is not UTF-8.", "Save the file as UTF-8.")
                if line.text:
                    yield line
        except UnicodeDecodeError:
            raise LoreError(f"{file} is not valid UTF-16.", "Save it as UTF-8.") from None


def records(file: Path) -> Iterator[Record]:
    for line in lines(file):
        try:
            value = json.loads(line.text, strict=False)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply, or a number is too long")
            raise line.error(f"The line is not valid JSON ({cause}).", _ONE_OBJECT) from None
        if not isinstance(value, dict):
            raise line.error("The line is not a JSON object.", _ONE_OBJECT)
        yield Record(line, {key.lower(): item for key, item in value.items()})


MAX_QUESTIONS = 100_000
_KEYS = ("question", "expected", "unanswerable", "answer", "id")


def read_questions(wiki: Wiki, file: Path) -> list[Question]:
    access, questions = Access(wiki), list[Question]()
    paths: dict[str, str] = {}  # many questions expect one page, which is read once
    for record in records(file):
        if len(questions) == MAX_QUESTIONS:
            raise record.line.error(f"There are over {MAX_QUESTIONS:,} questions.", "Split them.")
        questions.append(_question(access, record, paths))
    return questions


def _question(access: Access, record: Record, paths: dict[str, str]) -> Question:
    """What may be a misspelt label or page is refused, as it would change a score unseen."""
    error = record.line.error
    is_labelled = "expected" in record.fields or "unanswerable" in record.fields
    if not is_labelled and (key := next((one for one in record.fields if one not in _KEYS), "")):
        hint = f"{did_you_mean(key, _KEYS)}The keys are {', '.join(_KEYS)}."
        raise error(f"`{key[:50]}` is not a key of a question.", hint)
    if len(text := record.text("question", needed=True)) > MAX_QUESTION:
        raise error(f"The question is over {MAX_QUESTION:,} characters.", "Shorten it.")
    if not isinstance(unanswerable := record.fields.get("unanswerable", False), bool):
        raise error("`unanswerable` is neither true nor false.", "Write it without quotes.")
    names = _names(record)
    paths.update({name: _path(access, record, name) for name in names if name not in paths})
    expected = {paths[name]: 1 for name in names}
    if expected and unanswerable:
        raise error("An unanswerable question has `expected` pages.", "Remove one of the two.")
    return Question(one_line(mask(text)), expected, unanswerable, mask(record.text("answer")))


def _names(record: Record) -> list[str]:
    given = record.fields.get("expected") or []
    names = [given] if isinstance(given, str) else given
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise record.line.error("`expected` is not a list of paths.", 'Write ["pages/kiln.md"].')
    return names


def _path(access: Access, record: Record, name: str) -> str:
    try:
        document = load(access, name)
    except NotFound as absence:
        raise record.line.error(absence.message, absence.hint) from None
    if document.kind == "root":
        raise record.line.error(f"{document.path} is never searched.", "Name a page or a source.")
    return document.path


MAX_DOCUMENTS = 100_000
_JUDGEMENTS = ("qrels/test.tsv", "qrels.tsv", "qrels/dev.tsv")
_LAYOUT = "A BEIR folder holds corpus.jsonl, queries.jsonl, and qrels/test.tsv or qrels.tsv."


def read_beir(
    folder: Path, root: Path, language: str, chunk_size: int
) -> tuple[list[Question], dict[str, str]]:
    """Make a wiki at `root`. Returns the judged questions, and the `_id` of each page."""
    corpus, queries = _file(folder, "corpus.jsonl"), _file(folder, "queries.jsonl")
    judged = _judgements(_file(folder, *_JUDGEMENTS))
    paths = _page_paths(corpus)
    questions = [
        Question(
            one_line(mask(record.text("text", needed=True)))[:MAX_QUESTION],
            # A judged document that the corpus lacks can never be found, and counts so.
            {paths.get(name, f"absent/{name}"): grade for name, grade in grades.items()},
        )
        for record in records(queries)
        if (grades := judged.get(record.text("_id", needed=True)))
    ]
    settings = f'[wiki]\nlanguage = "{language}"\n[model]\nchunk_size = {chunk_size}\n'
    (root / SETTINGS_FILE).write_text(settings, encoding="utf-8")
    git(root, "init", "--quiet", "--template=")
    _write_pages(corpus, root, paths)
    return questions, {path: name for name, path in paths.items()}


def _file(folder: Path, *names: str) -> Path:
    if found := next((folder / name for name in names if (folder / name).is_file()), None):
        return found
    raise LoreError(f"{folder} has no {names[0]}.", _LAYOUT)


def _judgements(file: Path) -> dict[str, dict[str, int]]:
    judged: dict[str, dict[str, int]] = {}
    for row, line in enumerate(lines(file)):
        cells = [cell.strip() for cell in line.text.split("\t")]
        if len(cells) == 3 and re.fullmatch(r"-?[0-9]{1,6}(\.0*)?", cells[2]):
            if (grade := int(float(cells[2]))) > 0:
                judged.setdefault(cells[0], {})[cells[1]] = grade
        elif row or len(cells) != 3:  # the first row may be a header
            hint = "Write a query's id, a document's id and a whole number, with tabs between."
            raise line.error("The line is not a judgement.", hint)
    return judged


def _page_paths(corpus: Path) -> dict[str, str]:
    """An id may be any text, and a file's name is searched, so a page is named by its number."""
    paths: dict[str, str] = {}
    for record in records(corpus):
        if len(paths) == MAX_DOCUMENTS:
            raise record.line.error(f"There are over {MAX_DOCUMENTS:,} documents.", "Use a part.")
        if (name := record.text("_id", needed=True)) in paths:
            raise record.line.error("An earlier document has this `_id`.", "Remove one of them.")
        paths[name] = f"pages/doc{len(paths) + 1}.md"
    return paths


def _write_pages(corpus: Path, root: Path, paths: dict[str, str]) -> None:
    (root / "pages").mkdir()
    for record, path in zip(records(corpus), paths.values(), strict=True):
        name = one_line(record.text("title")) or Path(path).stem
        # JSON is YAML too, and a YAML writer would take longer than the indexing.
        title = json.dumps("".join(filter(str.isprintable, name)), ensure_ascii=False)
        body = "\n".join(map(as_text, record.text("text").splitlines()))
        page = f"---\ntitle: {title}\ntype: reference\nupdated: 2000-01-01\n---\n{body}\n"
        (root / path).write_text(page, encoding="utf-8")
