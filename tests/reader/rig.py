"""The example wiki, a running reader, a browser, and shortcuts for reading its HTML."""

import shutil
import threading
from contextlib import contextmanager

from bs4 import BeautifulSoup

from loregate.reader.server import Reader
from tests.wikis import REPOSITORY, SampleWiki

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# No name resolves, so the browser can reach nothing but our own server's address.
_FLAGS = (
    "--disable-gpu",
    "--disable-lcd-text",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def example_wiki(root):
    shutil.copytree(REPOSITORY / "tests/example", root)
    wiki = SampleWiki(root)
    wiki.git("init", "-q", "--template=")
    wiki.commit("Create the wiki")
    return wiki


@contextmanager
def running(wiki):
    with Reader(wiki, port=0) as reader:
        thread = threading.Thread(target=reader.serve, daemon=True)
        thread.start()
        try:
            yield reader
        finally:
            reader.stop()
            thread.join()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        yield browser
        browser.close()


def parsed(response, status=200):
    assert response.status_code == status, response.text
    return BeautifulSoup(response.text, "html.parser")


def view(client, address, **query):
    """A view as a tree. `address` is one of the site's own links, or is under the wiki's base."""
    whole = client.origin + address if address.startswith("/") else address
    return parsed(client.get(whole, params=query or None))


def texts(tree, selector):
    return [" ".join(found.get_text().split()) for found in tree.select(selector)]


def submit(client, form, action=None, **fields):
    given = {it["name"]: it.get("value", "") for it in form.select("input[name]")}
    return client.post(client.origin + (action or form["action"]), data=given | fields)
