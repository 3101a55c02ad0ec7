"""Make docs/images/reader.png from the example wiki: `python -m tests.reader.screenshot`.

It needs Chromium. The picture in the docs has the Noto fonts.
"""

import io
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from PIL import Image

from tests.reader.rig import chromium, example_wiki, running
from tests.wikis import REPOSITORY, isolated_environment

PICTURE = REPOSITORY / "docs/images/reader.png"


def main(folder):
    with running(example_wiki(folder / "example")) as reader, chromium() as browser:
        tab = browser.new_page(viewport={"width": 1400, "height": 828}, reduced_motion="reduce")
        tab.goto(reader.url)
        tab.goto(f"{tab.url}read/pages/retries.md")
        tab.locator(".cite").first.click()
        tab.wait_for_selector("#passage mark")
        tab.mouse.move(0, 0)
        shot = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
    shot.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(PICTURE, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        environment = isolated_environment(Path(temporary, "home"))
        with patch.dict(os.environ, environment, clear=True):
            main(Path(temporary))
    print(f"Wrote {PICTURE}")
