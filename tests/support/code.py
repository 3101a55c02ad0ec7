"""A project whose checkout is on this machine."""

import subprocess

import pytest

from tests.wikis import page

RETRY = '''\
MAX_TRIES = 3
PATTERN = re.compile(r"\\d+\\n")


def fetch(url, sep=", "):
    """Fetch it, or say "no"."""
    for attempt in range(MAX_TRIES):
        log("try", "again")
        handlers[attempt](url)  # <!-- [[ -f x ]] 100%% `once
    return url.split(" ")
'''


class Shop:
    def __init__(self, wiki, root):
        self.wiki, self.root = wiki, root

    def git(self, *args):
        subprocess.run(["git", "-C", self.root, *args], check=True, capture_output=True)

    def write(self, text, path="src/retry.py"):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def drift(self):
        self.write(RETRY.replace("MAX_TRIES = 3", "MAX_TRIES = 5"))

    def cite(self, note='<code:shop/src/retry.py> "MAX_TRIES = 3"', name="retries", **fields):
        body = f"The {name} of a payment are limited.[^1]\n\n[^1]: {note}\n"
        self.wiki.write(f"pages/{name}.md", page(name.title(), body, **fields))


@pytest.fixture
def shop(wiki, tmp_path, lore):
    made = Shop(wiki, tmp_path / "shop")
    made.write(RETRY)
    made.git("init", "-q")
    made.git("add", "-A")
    made.git("commit", "-qm", "Start")
    assert lore("new", "project", "shop", "--dir", made.root).code == 0
    wiki.commit()
    return made
