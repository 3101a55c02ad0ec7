"""The limits on documents, URLs, quotes and models."""

import gzip
import json
import zipfile

from loregate.sources.archive import MAX_ENTRIES, MAX_UNPACKED
from loregate.sources.code import MAX_CODE_BYTES
from loregate.sources.formats.pdf import MAX_PAGES
from loregate.sources.quotes import MAX_OMISSION, MAX_PARTS, MAX_QUOTE
from loregate.synthesis.ask.answer import MAX_QUESTION
from loregate.synthesis.evaluation.questions import MAX_DOCUMENTS, MAX_LINE, MAX_QUESTIONS
from loregate.synthesis.ingest.inbox import MAX_FOLDER_FILES, MAX_URLS_BYTES, walk
from loregate.synthesis.models.protocol import MAX_REPLY_BYTES
from tests.limits.table import Tried, default, fill, limit, line, padded, prose, ran, stated
from tests.sources import samples
from tests.support.models import Raw
from tests.wikis import page

FILE, IN_GIT, DOWNLOAD = (
    default("ingest", f"max_{name}_mb") * 10**6 for name in ("file", "git", "download")
)
LETTER = samples.docx("<w:p><w:r><w:t>The kiln cools overnight.</w:t></w:r></w:p>")
QUESTION = '{"question": "kiln", "expected": ["pages/kiln.md"]}\n'

stated("Time to extract a document", default("ingest", "extract_seconds"), "seconds")
stated("Memory to extract a document", default("ingest", "extract_memory_mb") * 2**20, "MiB")
stated("Time to fetch a URL", default("ingest", "fetch_seconds"), "seconds")
stated("Time for a model's reply", default("model", "timeout"), "seconds")


def ingested(lore, tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    return ran(lore("ingest", tmp_path / name, "--no-model"))


def pdf_of(size):
    """One line of text. A comment in the page's content makes up the size."""
    text = samples.at(700, f"The kiln weighs {size} grams.")
    rough = len(samples.pdf(f"{text}%{'x' * (size - 1000)}"))
    return samples.pdf(f"{text}%{'x' * (2 * size - 1000 - rough)}")


def fetched(wiki, lore, url):
    wiki.write("lore.toml", '[wiki]\nid = "testwiki"\n[ingest]\nallow_private = ["127.0.0.1"]\n')
    return ran(lore("ingest", url, "--no-model"))


def cited(wiki, lore, source, quote):
    wiki.write("sources/notes.txt", source)
    wiki.write("pages/kiln.md", page(body=f'Hot.[^1]\n\n[^1]: [[sources/notes.txt]] "{quote}"\n'))
    return ran(lore("lint"))


@limit("A file to ingest", FILE, "MB", "larger than 300 MB", costly=True)
def file_size(size, wiki, lore, tmp_path):
    return ingested(lore, tmp_path, "big.pdf", pdf_of(size))


@limit("An original in git", IN_GIT, "MB", "larger than 25 MB", costly=True)
def original_size(size, wiki, lore, tmp_path):
    result = ingested(lore, tmp_path, f"{size}.pdf", pdf_of(size))
    assert result.worked, result.said
    return Tried(f"sources/{size}.pdf" in wiki.git("ls-files").split(), result.said)


@limit("A PDF", MAX_PAGES, "pages", "more than 10,000 pages", costly=True)
def pdf_pages(size, wiki, lore, tmp_path):
    pages = (samples.at(400, f"Firing {n} went to cone {n % 11}.") for n in range(size))
    return ingested(lore, tmp_path, "log.pdf", samples.pdf(*pages))


@limit("Entries of a ZIP container", MAX_ENTRIES, "entries", "10,000 entries", costly=True)
def entries(size, wiki, lore, tmp_path):
    (tmp_path / "a.docx").write_bytes(LETTER)
    with zipfile.ZipFile(tmp_path / "a.docx", "a") as packed:
        for number in range(size - 1):
            packed.writestr(f"word/media/{number}.png", b"")
    return ran(lore("ingest", tmp_path / "a.docx", "--no-model"))


@limit("A ZIP container, unpacked", MAX_UNPACKED, "MB", "more than 500 MB", costly=True)
def unpacked(size, wiki, lore, tmp_path):
    (tmp_path / "a.docx").write_bytes(LETTER)
    with zipfile.ZipFile(tmp_path / "a.docx", "a", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("word/media/a.png", bytes(size - packed.infolist()[0].file_size))
    return ran(lore("ingest", tmp_path / "a.docx", "--no-model"))


@limit("A folder to ingest", MAX_FOLDER_FILES, "files", "more than 10,000 files", costly=True)
def folder(size, wiki):
    """Only the listing: each document would then be a commit of its own."""
    fill(wiki, {f"inbox/{number}.txt": "" for number in range(size)})
    found = walk(wiki, wiki.root / "inbox")
    return Tried(len(found) == size, str(found[0]))


@limit("`inbox/urls.txt`", MAX_URLS_BYTES, "MiB", "larger than 1 MiB")
def url_list(size, wiki, lore):
    wiki.write("inbox/urls.txt", padded("# ", size))
    return ran(lore("ingest", "--no-model"))


@limit("A download", DOWNLOAD, "MB", "larger than 50 MB", costly=True)
def download(size, wiki, lore, web_site):
    web_site.routes["/a.pdf"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(pdf_of(size)))
    return fetched(wiki, lore, f"{web_site.url}/a.pdf")


@limit("Redirects", default("ingest", "max_redirects"), "redirects", "more than 5 times")
def redirects(size, wiki, lore, web_site, extraction_in_process):
    web_site.routes = {f"/{n + 1}": (302, {"Location": f"/{n}"}, b"") for n in range(size)}
    web_site.routes["/0"] = (200, {"Content-Type": "text/plain"}, b"The kiln cools overnight.")
    return fetched(wiki, lore, f"{web_site.url}/{size}")


@limit("A quote", MAX_QUOTE, "characters", "4,000 characters at most")
def quote(size, wiki, lore):
    return cited(wiki, lore, line(size), line(size))


@limit("Parts of a quote", MAX_PARTS, "parts", "50 parts at most")
def quote_parts(size, wiki, lore):
    parts = [f"firing number {number}" for number in range(size)]
    return cited(wiki, lore, " and then ".join(parts), " … ".join(parts))


@limit("What one ellipsis skips", MAX_OMISSION, "letters", "not in its source")
def omission(size, wiki, lore):
    first, last = " ".join(["before"] * 20), " ".join(["after"] * 20)
    return cited(wiki, lore, f"{first} {'k' * size} {last}", f"{first} … {last}")


@limit("A file of code that is quoted", MAX_CODE_BYTES, "MiB", "over 4 MiB")
def quoted_code(size, wiki, lore, shop):
    shop.write("MAX_TRIES = 3".rjust(size))
    shop.cite()
    wiki.git("add", "-A")
    return ran(lore("check", "integrity"))


@limit("A question", MAX_QUESTION, "characters", "over 2,000 characters")
def question(size, wiki, lore):
    wiki.write("pages/kiln.md", page(body=prose(400)))
    return ran(lore("ask", line(size), "--no-model"))


@limit("A reply from an `endpoint`", MAX_REPLY_BYTES, "MiB", "larger than 4 MiB")
def reply(size, wiki, lore, model):
    wiki.write("pages/kiln.md", page(body=prose(400)))
    answer = json.dumps({"statements": [], "read": [], "search": []})
    body = json.dumps({"choices": [{"message": {"content": answer}}]})
    model.on("ask", Raw(200, body.ljust(size).encode()))
    return ran(lore("ask", "When does the kiln cool?"))


@limit("A line for `lore eval`", MAX_LINE, "characters", "over 1,000,000 characters")
def eval_line(size, wiki, lore):
    wiki.write("pages/kiln.md", page())
    return ran(lore("eval", wiki.write("inbox/q.jsonl", QUESTION.rjust(size))))


@limit("A question file", MAX_QUESTIONS, "questions", "over 100,000 questions", costly=True)
def questions(size, wiki, lore):
    wiki.write("pages/kiln.md", page())
    return ran(lore("eval", wiki.write("inbox/q.jsonl", QUESTION * size), "--sample", 10))


@limit("A BEIR corpus", MAX_DOCUMENTS, "documents", "over 100,000 documents", costly=True)
def corpus(size, wiki, lore):
    documents = (f'{{"_id": "{n}", "text": "Firing {n}."}}\n' for n in range(size))
    wiki.write("inbox/corpus.jsonl", "".join(documents))
    wiki.write("inbox/queries.jsonl", '{"_id": "q", "text": "firing 7"}\n')
    wiki.write("inbox/qrels.tsv", "q\t7\t1\n")
    return ran(lore("eval", wiki.root / "inbox"))
