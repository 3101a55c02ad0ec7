"""Extraction beside markitdown.

Both sides are timed as whole processes, start-up included, and without OCR.
"""

import shutil
import subprocess
import tempfile
import time
from datetime import date, timedelta
from email.message import EmailMessage
from pathlib import Path

import openpyxl

from loregate.sources.document import Refusal
from loregate.sources.extract import extract_limited
from loregate.sources.text import render_sheets
from tests.bench.harness import Row, main
from tests.sources import corpus


def ours(file):
    try:
        return render_sheets(extract_limited(corpus.job(file.read_bytes(), ocr=False)).sheets)
    except Refusal:
        return ""


def theirs(file):
    return subprocess.run(["markitdown", file], capture_output=True).stdout.decode()


def best_of(times, convert, file):
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        text = convert(file)
        seconds.append(time.perf_counter() - start)
    return min(seconds), corpus.comparable(text)


def tries(file):
    """A short PDF takes a tenth of a second, which noise can double."""
    return 2 if file.suffix != ".pdf" else 2 if file.stat().st_size > 200_000 else 9


def made_files():
    """The shared documents have no workbook and no mail."""
    with tempfile.TemporaryDirectory() as folder:
        ledger, mail = Path(folder, "ledger.xlsx"), Path(folder, "mail.eml")
        book = openpyxl.Workbook()
        for number in range(1, 10_001):
            day = date(2020, 1, 1) + timedelta(number // 10)
            book.active.append([day, f"Order {number}", "Clay and glaze", number, number * 1.37])
            book.active.cell(number, 5).number_format = "#,##0.00"
        book.save(ledger)
        message = EmailMessage()
        message["From"], message["Subject"] = "studio@example.com", "Firing"
        message.set_content("<p>The kiln reached 1,200 degrees by noon.</p>\n" * 300, "html")
        mail.write_bytes(bytes(message))
        for file in (ledger, mail):
            (our_time, _), (their_time, text) = (best_of(2, each, file) for each in (ours, theirs))
            ratio = their_time / our_time
            figure = f"{ratio:.1f}× faster" if text else "markitdown did not read it"
            yield Row(f"{file.name}, against markitdown", figure, "1×", ratio >= 1 and bool(text))


def run(bench):
    if not shutil.which("markitdown") or not (bench.shared / "data").is_dir():
        yield Row("Extraction", "not measured: it needs markitdown and the shared documents")
        return
    found = {ours: set(), theirs: set()}
    phrases = {entry["file"]: entry.get("must_contain") for entry in corpus.manifest(bench.shared)}
    for file in corpus.readable_files(bench.shared):
        seconds = {}
        for convert, seen in found.items():
            seconds[convert], text = best_of(tries(file), convert, file)
            seen.update((file, p) for p in phrases[file.name] if corpus.comparable(p) in text)
        if file.suffix == ".odt":  # markitdown does not read it
            continue
        ratio = seconds[theirs] / seconds[ours]
        goal = 10 if file.suffix == ".pdf" else 1
        figure = f"{ratio:.1f}× as fast"
        yield Row(f"{file.name}, against markitdown", figure, f"{goal}×", ratio >= goal)
    yield from made_files()
    total = sum(map(len, filter(None, phrases.values())))
    figure = f"{len(found[ours])} of {total}; markitdown {len(found[theirs])}"
    yield Row("Manifest phrases found", figure, "all it finds", found[ours] >= found[theirs])


if __name__ == "__main__":
    main(run)
