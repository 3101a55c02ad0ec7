"""How long the reader takes to answer, over loopback, once it has been opened."""

import statistics
import time

import httpx

from tests.bench.harness import VOCABULARY, Row, main
from tests.reader.rig import running
from tests.wikis import page

RICH = """## Part

Heat is $\\frac{k A}{d}$, ==mostly==, at <kbd>Start</kbd>.^[See [[note-2]].] #fire

> [!tip]- Why
> ![[note-3]]

```python
def cone(number):
    return "six" if number == 6 else None
```

"""
VIEWS = {
    "a page": "read/pages/note-1.md",
    "a page with formulas, code and embeds": "read/pages/rich.md",
    "a keystroke of search": f"search?fragment=1&q={VOCABULARY[300][:4]}",
    "a keystroke that begins every title": "search?fragment=1&q=no",
    "a keystroke with a typo": f"search?fragment=1&q=note+x{VOCABULARY[300][1:]}",
    "the list of pages, with tags and folders": "pages",
    "a page's history": "history/pages/note-1.md",
    "the graph's data": "graph.json",
    "home": "",
    "home's status": "?fragment=1",
    "health": "health",
}


def run(bench):
    for size in bench.sizes:
        wiki = bench.wiki(size)
        wiki.write("pages/rich.md", page("Rich", RICH * 5))
        with running(wiki) as reader, httpx.Client(trust_env=False, timeout=600) as client:
            client.base_url = client.get(reader.url, follow_redirects=True).url
            times = {name: _median(client, address) for name, address in VIEWS.items()}

            def edit(wiki=wiki):
                wiki.write("pages/edited.md", page("Edited", f"{time.time()} [[note-1]]\n"))

            times["a page, after an edit"] = _median(client, VIEWS["a page"], edit)
            times["the list of pages, after an edit"] = _median(client, "pages", edit)
        for name in ("edited", "rich"):
            (wiki.root / f"pages/{name}.md").unlink()
        for name, seconds in times.items():
            yield Row(f"Reader, {size:,} pages: {name}", f"{seconds / bench.floor:.1f} F")


def _median(client, address, before=None):
    times = []
    for _ in range(6):
        if before:
            before()
        times.append(client.get(address).raise_for_status().elapsed.total_seconds())
    return statistics.median(times[1:])


if __name__ == "__main__":
    main(run)
