"""Public question sets in BEIR layout, as wikis; and the prompts that should recall nothing."""

import json
from pathlib import Path

from tests.wikis import page


def _records(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def read_set(folder):
    """The documents by page path, and each question with the paths that answer it."""
    documents = {f"pages/{one['_id']}.md": one for one in _records(folder / "corpus.jsonl")}
    answers = {}
    for line in (folder / "qrels.tsv").read_text().splitlines()[1:]:
        question, document, score = line.split("\t")
        if int(score) > 0:
            answers.setdefault(question, set()).add(f"pages/{document}.md")
    asked = (one for one in _records(folder / "queries.jsonl") if one["_id"] in answers)
    return documents, [(one["text"], answers[one["_id"]]) for one in asked]


def write_pages(wiki, documents, language):
    wiki.write("lore.toml", f'[wiki]\nlanguage = "{language}"\n')
    for path, one in documents.items():
        title = json.dumps(one["title"] or one["_id"], ensure_ascii=False)
        wiki.write(path, page(title, one["text"]))


def everyday_prompts():
    lines = Path(__file__).with_name("everyday_prompts.txt").read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def coding_set(file=None):
    """Pages of three invented projects, with prompts that they should and should not inform.

    Pages, cues, prompts and labels are all model-written. The default set is the harder one: its
    cues share few words with its prompts.
    """
    return json.loads((file or Path(__file__).with_name("coding_prompts.json")).read_bytes())


def write_coding_pages(wiki, pages, *, cues):
    for one in pages:
        fields = {"project": one["project"], "cues": json.dumps(one["cues"]) if cues else None}
        text = page(json.dumps(one["title"]), one["body"], type=one["type"], **fields)
        wiki.write(f"pages/{one['slug']}.md", text)
