"""Read a set of questions: a JSONL file about one's own wiki, or a collection in BEIR's layout."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import schema
from loregate.search.access import Access, NotFound
from loregate.search.reading import load
from loregate.synthesis.ask.answer import MAX_QUESTION
from vault.errors import LoreError, did_you_mean
from vault.git import git
from vault.layout import SETTINGS_FILE
from vault.pages.escape import as_text
from vault.schemas import Validator
from vault.secrets import mask
from vault.text import Text, decode, one_line, undecodable_line, well_formed
from vault.user_json import parse_object
from vault.wiki import Wiki

MAX_LINE = 1_000_000
_ONE_OBJECT = "Write one JSON object on each line."
MAX_QUESTIONS = 100_000
MAX_DOCUMENTS = 100_000
_JUDGEMENTS = ("qrels/test.tsv", "qrels.tsv", "qrels/dev.tsv")
_LAYOUT = "A BEIR folder holds corpus.jsonl, queries.jsonl, and qrels/test.tsv or qrels.tsv."


class Question(NamedTuple):
    """A question, and what is known of its right answer."""

    text: str
    expected: dict[str, int]  # the paths that answer it, each with its grade of relevance
    unanswerable: bool = False
    reference: str = ""  # a right answer, for the judge


class _Line(NamedTuple):
    """A line of an input file."""

    file: Path
    number: int
    text: str

    def error(self, cause: str, hint: str) -> LoreError:
        """Return an error that names this line."""
        return LoreError(f"{self.file}:{self.number}: {cause}", hint)


class _Record(NamedTuple):
    """A line that holds a JSON object."""

    line: _Line
    fields: dict[str, Any]  # by their names in lower case

    def validate(self, kind: str) -> None:
        """Raise unless it fits the schema of this `kind` in schema/evaluation.json."""
        validator = _validator(kind)
        known = validator.schema["properties"]
        keys = [str(flaw.path[0]) for flaw in validator.flaws(self.fields)]
        if unknown := [key for key in keys if key not in known]:
            hint = f"{did_you_mean(unknown[0], known)}The keys are {', '.join(known)}."
            raise self.line.error(f"`{unknown[0][:50]}` is not a key of a {kind}.", hint)
        if keys:
            about = known[keys[0]]
            raise self.line.error(f"`{keys[0]}` {about['problem']}.", about["hint"])

    def text(self, key: str) -> str:
        """Return a value as text. Ids and short answers are often written as numbers."""
        value = self.fields.get(key)
        return "" if value is None else well_formed(str(value).strip())


def read_questions(wiki: Wiki, file: Path) -> list[Question]:
    """Return the questions of a JSONL file about `wiki`."""
    access = Access(wiki)
    questions: list[Question] = []
    paths: dict[str, str] = {}  # many questions expect one page, which is read once
    for record in _records(file):
        if len(questions) == MAX_QUESTIONS:
            raise record.line.error(f"There are over {MAX_QUESTIONS:,} questions.", "Split them.")
        questions.append(_question(access, record, paths))
    return questions


def read_beir(
    folder: Path, root: Path, language: str, chunk_size: int
) -> tuple[list[Question], dict[str, str]]:
    """Make a wiki at `root`. Returns the judged questions, and the `_id` of each page."""
    corpus = _file(folder, "corpus.jsonl")
    queries = _file(folder, "queries.jsonl")
    judged = _judgements(_file(folder, *_JUDGEMENTS))
    paths = _write_pages(corpus, root)
    questions = []
    for record in _records(queries):
        record.validate("document")
        if grades := judged.get(record.text("_id")):
            record.validate("judged query")
            # A judged document that the corpus lacks can never be found, and counts so.
            expected = {paths.get(name, f"absent/{name}"): grade for name, grade in grades.items()}
            text = one_line(mask(record.text("text")))[:MAX_QUESTION]
            questions.append(Question(text, expected))
    settings = f'[wiki]\nlanguage = "{language}"\n[model]\nchunk_size = {chunk_size}\n'
    (root / SETTINGS_FILE).write_text(settings, encoding="utf-8")
    git(root, "init", "--quiet", "--template=")
    return questions, {path: name for name, path in paths.items()}


@cache
def _validator(kind: str) -> Validator:
    schemas = json.loads((schema.FOLDER / "evaluation.json").read_bytes())
    return Validator(schemas["$defs"][kind])


def _records(file: Path) -> Iterator[_Record]:
    """Yield the JSON object on each line that is not blank."""
    for line in _lines(file):
        value = parse_object(
            line.text,
            file,
            _ONE_OBJECT,
            sentence="The line {}.",
            first_line=line.number,
            raw_newlines=True,
        )
        yield _Record(line, {key.lower(): item for key, item in value.items()})


def _lines(file: Path) -> Iterator[_Line]:
    """Yield the lines that are not blank."""
    with open(file, "rb") as start:
        codec = decode(start.read(2)).codec
    with open(file, encoding=codec, errors="surrogateescape") as opened:
        try:
            for number, text in enumerate(iter(lambda: opened.readline(MAX_LINE + 1), ""), 1):
                line = _Line(file, number, text.removeprefix("\ufeff").strip())
                if len(text) > MAX_LINE:
                    raise line.error(f"The line is over {MAX_LINE:,} characters.", "Shorten it.")
                if undecodable_line(Text(text)):
                    raise line.error("The line is not UTF-8.", "Save the file as UTF-8.")
                if line.text:
                    yield line
        except UnicodeDecodeError:
            raise LoreError(f"{file} is not valid UTF-16.", "Save it as UTF-8.") from None


def _question(access: Access, record: _Record, paths: dict[str, str]) -> Question:
    """Return a line's question. A misspelt label or page is refused: it would change a score."""
    record.validate("question")
    error = record.line.error
    text = record.text("question")
    if len(text) > MAX_QUESTION:
        raise error(f"The question is over {MAX_QUESTION:,} characters.", "Shorten it.")
    given = record.fields.get("expected") or []
    names = [given] if isinstance(given, str) else given
    for name in names:
        if name not in paths:
            paths[name] = _path(access, record, name)
    expected = {paths[name]: 1 for name in names}
    unanswerable = record.fields.get("unanswerable", False)
    if expected and unanswerable:
        raise error("An unanswerable question has `expected` pages.", "Remove one of the two.")
    return Question(one_line(mask(text)), expected, unanswerable, mask(record.text("answer")))


def _path(access: Access, record: _Record, name: str) -> str:
    """Return the path of an expected page or source, which must be one that search can find."""
    try:
        document = load(access, name)
    except NotFound as absence:
        raise record.line.error(absence.message, absence.hint) from None
    if document.kind == "root":
        raise record.line.error(f"{document.path} is never searched.", "Name a page or a source.")
    return document.path


def _file(folder: Path, *names: str) -> Path:
    """Return the first of these files that the folder has."""
    if found := next((folder / name for name in names if (folder / name).is_file()), None):
        return found
    raise LoreError(f"{folder} has no {names[0]}.", _LAYOUT)


def _judgements(file: Path) -> dict[str, dict[str, int]]:
    """Return each query's relevant documents, with their grades."""
    judged: dict[str, dict[str, int]] = {}
    for row, line in enumerate(_lines(file)):
        cells = [cell.strip() for cell in line.text.split("\t")]
        if len(cells) == 3 and re.fullmatch(r"-?[0-9]{1,6}(\.0*)?", cells[2]):
            if (grade := int(float(cells[2]))) > 0:
                judged.setdefault(cells[0], {})[cells[1]] = grade
        elif row or len(cells) != 3:  # the first row may be a header
            hint = "Write a query's id, a document's id and a whole number, with tabs between."
            raise line.error("The line is not a judgement.", hint)
    return judged


def _write_pages(corpus: Path, root: Path) -> dict[str, str]:
    """Write each document of the corpus as a page, and return the pages' paths by id.

    An id may be any text, and a file's name is searched, so a page is named by its number.
    """
    (root / "pages").mkdir()
    paths: dict[str, str] = {}
    for record in _records(corpus):
        if len(paths) == MAX_DOCUMENTS:
            raise record.line.error(f"There are over {MAX_DOCUMENTS:,} documents.", "Use a part.")
        record.validate("document")
        name = record.text("_id")
        if name in paths:
            raise record.line.error("An earlier document has this `_id`.", "Remove one of them.")
        path = paths[name] = f"pages/doc{len(paths) + 1}.md"
        words = one_line(record.text("title")) or Path(path).stem
        # JSON is YAML too, and a YAML writer would take longer than the indexing.
        title = json.dumps("".join(filter(str.isprintable, words)), ensure_ascii=False)
        body = "\n".join(map(as_text, record.text("text").splitlines()))
        page = f"---\ntitle: {title}\ntype: reference\nupdated: 2000-01-01\n---\n{body}\n"
        (root / path).write_text(page, encoding="utf-8")
    return paths
