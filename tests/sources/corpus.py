"""The shared documents, and quotes drawn from them. Tests and benchmarks both use this."""

import json
import random
import re
import unicodedata
from functools import cache

from loregate.sources.document import Job
from loregate.sources.extract import extract
from loregate.sources.text import MARKER, SourceText, render_sheets
from tests.wikis import REPOSITORY

_SCHEMA = json.loads((REPOSITORY / "schema/settings/ingest.json").read_text())
DEFAULTS = {key: value["default"] for key, value in _SCHEMA["properties"].items()}
WIDE = "[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"


def job(data, name="document", **settings):
    return Job(data.encode() if isinstance(data, str) else data, name, DEFAULTS | settings)


def manifest(shared):
    return json.loads((shared / "data/documents/manifest.json").read_text())["documents"]


def readable_files(shared):
    entries = (entry for entry in manifest(shared) if "must_contain" in entry)
    return [shared / "data/documents" / entry["file"] for entry in entries]


@cache
def stored_text(file):
    return SourceText(None, render_sheets(extract(job(file.read_bytes(), ocr=False)).sheets))


def comparable(markdown):
    """The manifest's rule for finding a phrase."""
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", markdown).replace("*", "")
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return re.sub(f"(?<={WIDE}) (?={WIDE})", "", text)


def copied_quotes(source, count):
    """(page, quote): runs of 5 to 25 words from anywhere, with whatever markup they hold."""
    chance = random.Random(1)
    pages = [(page.number, page.text) for page in source.pages if page.plain]
    words = {number: list(re.finditer(r"\S+", MARKER.sub("", text))) for number, text in pages}
    for number, _ in chance.choices(pages, [len(text) for _, text in pages], k=count):
        start = chance.randrange(len(words[number]))
        run = words[number][start : start + chance.randint(5, 25)]
        quote = " ".join(word[0] for word in run)[:1000]
        if len(re.findall(r"[^\W_]", quote)) >= 10 and len(quote) < 1000:
            yield number, quote


def altered_quotes(source, count):
    """The same, with one word or number changed, where the result is not in the source too."""
    chance = random.Random(2)
    everything = _bare(source.body)
    for number, quote in copied_quotes(source, count):
        found = list(re.finditer(r"[^\W\d_]+|\d+", quote))
        numbers = [word for word in found if word[0].isdecimal()]
        word = chance.choice(numbers if numbers and chance.random() < 0.5 else found)
        changed = quote[: word.start()] + _altered(word[0], chance) + quote[word.end() :]
        if _bare(changed) not in everything:
            yield number, changed


def _bare(text):
    return " ".join(["", *re.findall(r"[^\W_]+", text.lower()), ""])


def _altered(word, chance):
    if word.isdecimal():
        return chance.choice([str(int(word) + 1), word + "0", f"{word[0]}.{word[1:] or 5}"])
    return chance.choice(["never", "un" + word, word + "s", word[:-1] + "q"])
