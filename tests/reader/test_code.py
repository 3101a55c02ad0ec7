"""Citations of code, in the reader."""

import shutil

NOTES = """\
<code:shop/src/retry.py> "MAX_TRIES = 3"
[^2]: <code:shop/src/retry.py>
    ```py
    handlers[attempt](url)  # <!-- [[ -f x ]] 100%% `once
    ```
"""


def test_the_reader_shows_cited_code_and_marks_a_change(shop, wiki, open_reader):
    shop.cite(NOTES)
    wiki.commit()
    site = open_reader(wiki)
    html = site.get("read/pages/retries.md").text
    assert "2 quotes verified" in html
    assert '"cited">handlers[attempt](url)  # &lt;!-- [[ -f x ]] 100%% `once</code>' in html
    assert "<mark" in site.get("read/pages/retries.md", params={"quote": "MAX_TRIES"}).text

    places = ("read/pages/retries.md", "pages", "health", "search?q=payment")
    assert not any("code changed" in site.get(place).text for place in places)
    shop.drift()
    assert all("code changed" in site.get(place).text for place in places)

    shutil.rmtree(shop.root)
    assert "Not checked here" in site.get("read/pages/retries.md").text
