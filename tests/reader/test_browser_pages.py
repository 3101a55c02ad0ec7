"""One page with every kind of markup, in a browser: how it looks, and that it stays inert."""

import io
import shutil
import socket

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.reader.rig import CHROMIUM, chromium, running
from tests.wikis import page

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
PATIENCE_MS = 90_000
# OTHER stands for another origin: a port of the test's own, which nothing may connect to.
ICON = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40" onload="top.ran=1">
<style>@import url(OTHER); circle { fill: teal }</style><circle cx="20" cy="20" r="18"/>
<script>top.ran = 1</script><image href="OTHER"/><foreignObject width="1" height="1">
<link xmlns="http://www.w3.org/1999/xhtml" rel="preconnect" href="OTHER"/></foreignObject></svg>"""
RICH = (
    r"""Heat is $a*b + c*d$, for $5 and $10, and $\frac{1}{$ is broken. #fire/gas
==Mind **the lid**==, press <kbd>Stop</kbd>^[It is *red*.] and add H<sub>2</sub>O.
<span class="skip" style="position: fixed; color: rgb(200, 0, 90)">Styled</span> ![[icon.svg]]

$$
\begin{aligned} Q &= \int_0^T \frac{k A}{d} \, dt \\ &= \begin{pmatrix} a & b \\ c & d \end{pmatrix}
- \boxed{\sum_{i=1}^n \sqrt{x_i}} \end{aligned}
$$

> [!faq]- Can it fold?
> Folded words.

> [!WARNING] Hot *outside*
> Wear gloves.
> > [!done]+
> > Nested words.

> [!unheard-of]

![[glaze]]

```python
def cone(number):  # by the chart
    return "six" if number == 6 else None
```

```mermaid
graph LR
  Clay --> Bisque -->|glaze| Fire["Fire <img src='OTHER' onerror='top.ran=1'>"]
  click Clay "javascript:top.ran=1"
```

```mermaid
graph ??? -->
```

<img src="OTHER" alt="Far away"> ![[tall.png|100]] ![Squat|60x20](tall.png)

![[tall.png]]

<svg width="30" height="10" onload="top.ran=1"><image href="OTHER"/>

<rect width="30" height="10" fill="currentColor"/></svg> `<svg a="b"></svg>` <svg a><g></svg>

## Below the picture

"""
    + "More.\n\n" * 30
)


def rich_wiki(wiki, other):
    wiki.write("pages/rich.md", page("Rich", RICH.replace("OTHER", other)))
    wiki.write("pages/icon.svg", ICON.replace("OTHER", other))
    Image.new("RGB", (600, 900), "tan").save(wiki.root / "pages/tall.png")
    return wiki


def style(tab, selector, name):
    script = "(it, name) => getComputedStyle(it)[name]"
    return tab.locator(selector).first.evaluate(script, name)


def test_a_rich_page(studio):
    expect.set_options(timeout=PATIENCE_MS)
    with socket.create_server(("127.0.0.1", 0)) as other, chromium() as browser:
        rich_wiki(studio, f"http://127.0.0.1:{other.getsockname()[1]}/")
        with running(studio) as reader:
            tab = browser.new_page(viewport={"width": 1280, "height": 720})
            tab.set_default_timeout(PATIENCE_MS)
            tab.goto(reader.url)
            base = tab.url
            tab.goto(f"{base}read/pages/rich.md#h-belowthepicture")
            for step in (diagrams, text, callouts, pictures, dark_and_narrow):
                step(tab)
            assert tab.evaluate("window.ran") is None
            tab.goto(f"{base}image/pages/icon.svg")
            assert tab.locator("main img").evaluate("it => it.naturalWidth") == 40
            assert tab.evaluate("window.ran") is None
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def diagrams(tab):
    good, bad = tab.locator(".diagram").all()
    expect(bad).to_contain_text("Mermaid diagram, shown as its source.")
    expect(bad.locator("pre")).to_be_visible()
    if shutil.which("npm"):
        assert "Bisque" in good.locator("img").get_attribute("src")
        expect(good.locator("pre")).to_be_hidden()
    else:
        expect(good).to_contain_text("npm, which is not installed")
    expect(tab.locator(".prose h2")).to_be_in_viewport()


def text(tab):
    assert tab.locator("mfrac").bounding_box()["height"] > 30
    assert style(tab, "mtd", "textAlign") == "right"
    expect(tab.locator(".prose > p").first).to_contain_text("for $5 and $10")
    assert style(tab, "text=Styled", "color") == "rgb(200, 0, 90)"
    assert style(tab, "text=Styled", "position") == "static"
    tops = [tab.locator(it).bounding_box()["y"] for it in (".tag", ".marked", "text=Styled")]
    assert tops[0] + 15 < tops[1] < tops[2] - 15
    for kind in (".marked strong", ".prose kbd", ".prose sub", ".note em", ".bad-formula"):
        expect(tab.locator(kind)).to_be_visible()
    expect(tab.locator(".embed")).to_contain_text("Celadon needs")
    assert len({style(tab, it, "color") for it in ("pre", ".t-k", ".t-s2", ".t-c1")}) == 4


def callouts(tab):
    expect(tab.get_by_text("Nested words")).to_be_visible()
    expect(tab.get_by_text("Folded words")).to_be_hidden()
    tab.get_by_text("Can it fold?").click()
    expect(tab.get_by_text("Folded words")).to_be_visible()
    kinds = ("faq", "warning", "done", "unheard-of")
    faq, *others = (style(tab, f"[data-callout={it}]", "backgroundColor") for it in kinds)
    assert (faq, len(set(others))) == (others[0], 3)


def pictures(tab):
    boxes = [it.bounding_box() for it in tab.locator(".prose p img").all()]
    sizes = [(box["width"], box["height"]) for box in boxes]
    assert sizes == [(40, 40), (100, 150), (60, 20), (600, 900), (30, 10)]
    expect(tab.locator(".prose")).to_contain_text('<svg a="b"></svg> <svg a><g></svg>')


def dark_and_narrow(tab):
    light = style(tab, ".t-k", "color")
    tab.set_viewport_size({"width": 360, "height": 640})
    tab.click(".theme")
    assert style(tab, ".t-k", "color") != light
    drawing = Image.open(io.BytesIO(tab.get_by_alt_text("Drawing").screenshot()))
    assert drawing.getpixel((15, 5))[:3] == (255, 255, 255)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
