"""Pages that are pictures of text, and reading them with tesseract."""

import math
import os
import re
from collections.abc import Mapping
from typing import Any

import pypdfium2_raw as pdfium

from loregate.sources.formats.pdf.handles import Page
from loregate.sources.formats.pdf.margins import PAGE_NUMBER
from vault import posix
from vault.text import one_line

STAMP_LETTERS = 20  # as many as a scanner prints on a page

_DPI = 300
_MAX_SIDE = 5000  # pixels


def letters_in(text: str) -> int:
    """Return how many letters and digits a text has, or 0 for a lone page number."""
    return 0 if PAGE_NUMBER.fullmatch(text.strip()) else len(re.sub(r"[\W_]+", "", text))


def is_scan(text: str, picture_share: float) -> bool:
    """Return whether a page is a picture of text.

    A scan may carry a stamp or a page number as real text.
    """
    letters = letters_in(text[:2000])
    if letters >= 200:
        return False
    if letters == 0:
        return True
    share_needed = 0.3 if letters <= STAMP_LETTERS else 0.7
    return picture_share > share_needed


class Scanner:
    """Reads pages with tesseract. `problem` says why one could not be read."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.problem = ""

    @property
    def advice(self) -> str:
        """The hint for a document in which nothing could be read."""
        return f"{self.problem}." if self.problem else "There is nothing that OCR can read either."

    def read(self, page: Page) -> str:
        """Return the text that OCR finds on a page, or ""."""
        import shutil  # like subprocess, slow to import for a PDF that has no scan

        if not pdfium.FPDFPage_CountObjects(page):
            return ""
        if not self._settings["ocr"]:
            self.problem = "Scans are read when `ocr = true` under [ingest] in lore.toml"
        elif program := shutil.which("tesseract"):
            picture = _picture(page)
            with posix.alarm_paused():  # the document's clock stops: this page has its own
                return self._recognise(program, picture)
        else:
            self.problem = "Scans are read when tesseract is installed and on PATH"
        return ""

    def _recognise(self, program: str, picture: bytes) -> str:
        import subprocess

        languages = "+".join(self._settings["ocr_languages"])
        try:
            result = subprocess.run(
                [program, "stdin", "stdout", "-l", languages],
                input=picture,
                capture_output=True,
                check=True,
                timeout=self._settings["extract_seconds"],
                env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # its threads only slow it down
            )
            return result.stdout.decode(errors="replace").strip()
        except subprocess.CalledProcessError as error:
            said = one_line(error.stderr.decode(errors="replace"))[:200]
            self.problem = f"Tesseract failed with `ocr_languages` {languages}: {said}"
        except subprocess.TimeoutExpired:
            self.problem = "Tesseract took longer than `extract_seconds` on a page"
        return ""


def _picture(page: Page) -> bytes:
    """Return the page as a PGM image, which needs no imaging library."""
    size = pdfium.FPDF_GetPageWidthF(page), pdfium.FPDF_GetPageHeightF(page)
    scale = min(_DPI / 72, _MAX_SIDE / max(*size, 1))
    width, height = (math.ceil(side * scale) for side in size)
    pixels = page.render(width, height, (0, 0, width, height, 0), grey=True)
    return b"P5 %d %d 255\n" % (width, height) + pixels
