"""Every limit, under its name in the reference, with a trial that makes an input of any size."""

import shutil
from collections.abc import Callable
from typing import NamedTuple

from vault.settings import settings_schema

_UNITS = {"KiB": 2**10, "MiB": 2**20, "MB": 10**6}


class Tried(NamedTuple):
    worked: bool  # on the whole input: nothing was refused or cut
    said: str = ""


class Limit(NamedTuple):
    value: int
    unit: str
    says: str = ""  # beyond the limit; nothing where the input is only cut
    trial: Callable[..., Tried] | None = None  # takes a size, then fixtures by their names
    costly: bool = False  # only with LORE_TEST_PROFILE=long

    @property
    def figure(self):
        return f"{self.value // _UNITS.get(self.unit, 1):,} {self.unit}"


LIMITS: dict[str, Limit] = {}


def limit(name, value, unit, says="", *, costly=False):
    def register(trial):
        LIMITS[name] = Limit(value, unit, says, trial, costly)
        return trial

    return register


def stated(name, value, unit):
    """A limit with no exact edge, such as a time. The tests of its own feature exceed it."""
    LIMITS[name] = Limit(value, unit)


def default(table, key):
    return settings_schema()["properties"][table]["properties"][key]["default"]


def ran(result):
    return Tried(result.code == 0, result.out + result.err)


def prose(size):
    """Exactly that many ASCII characters, in paragraphs, with no blank at either end."""
    paragraph = "The kiln cools overnight, and the glaze sets by morning. " * 8 + "Done.\n\n"
    return (paragraph * (size // len(paragraph) + 1))[: size - 1] + "x"


def line(size):
    return prose(size).replace("\n\n", "xx").replace("\n", "x")


def padded(start, size, end=""):
    return start + line(size - len(start) - len(end)) + end


def write_sparse(file, start, size):
    """The rest is a hole, which takes no room on disk."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with open(file, "wb") as opened:
        opened.write(start)
        opened.truncate(size)
    return file


def fill(wiki, files):
    """Write these, and remove what an earlier, larger trial left in their top folder."""
    shutil.rmtree(wiki.root / next(iter(files)).partition("/")[0], ignore_errors=True)
    for path, content in files.items():
        wiki.write(path, content)
