"""Installed machines, a bare remote, and a record of every write that was acknowledged."""

import contextlib
import io
import random
import re
import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from loregate.cli.app import main
from loregate.sources.extract import extract
from tests.machines import Network, token
from tests.wikis import REPOSITORY, page
from vault.environment import lore_command
from vault.errors import UsageError
from vault.failures import Bug

MARK = re.compile(r"mark\d{5}")
OWN_ABOVE, OWN_BELOW = b"# Mine \r\n\r\nKeep\tthis.\r\n", b"\r\nAnd this, with no line end"
OWN_SETTINGS = b'{\n\t"theme" :  "dark",\n\t"env": {"A":"\\u00e9"}'
_CONTAINER = b"<learned_behaviors>\r\n</learned_behaviors>\r\n"
RULE = ("--reason", "It broke", "--global", "--sensitivity", "public", "--priority", "3")
KILLED = 137
UNTOUCHED = ("\ufeff" + page("Untouched", "Trailing space  \n").replace("\n", "\r\n")).encode()
# Commands run in this process, so the git hooks have nothing to do, unless a commit names a script
# in $MEANWHILE. Then pre-commit and the checks really run, and that script in the midst of them.
_LAUNCHER = f"""#!/bin/sh
[ -n "$MEANWHILE" ] || exit 0
case "$*" in
--python*) shift; exec {shlex.quote(sys.executable)} "$@" ;;
"check feedback-gate") sh -c "$MEANWHILE" ;;
esac
[ "$1" != check ] || exec {shlex.join(lore_command())} "$@"
"""


class Ran(NamedTuple):
    code: int
    said: str


def in_process(machine, argv):
    """Run one command line as the user of a machine."""
    output = io.StringIO()
    with (
        machine.at_home(),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
        mock.patch("sys.stdin", io.StringIO()),
        mock.patch("loregate.sources.acquire.extract_limited", extract),
    ):
        code = main([*argv, "--wiki", str(machine.root)])
    return Ran(code, output.getvalue())


def refuse_bugs(ran):
    if ran.code == Bug.exit_code:
        log = Path(ran.said.split()[-1].rstrip("."))
        raise AssertionError(log.read_text() if log.is_file() else ran.said)
    assert ran.code != UsageError.exit_code, ran.said
    return ran


class World:
    """Every command goes through `runner(machine, argv) -> Ran`, which may inject a fault."""

    def __init__(self, folder, seed, names="abc"):
        self.folder, self.random, self.runner = folder, random.Random(seed), in_process
        self.acknowledged = {}  # each mark that must survive, and the step that wrote it
        self.secrets, self.story, self.counts = [], [], Counter()
        self._marks = 0
        self.network = Network.create(folder, names, _furnish)
        self.machines = [self.network.machine(name) for name in names]
        for machine in self.machines:
            self.agent_file(machine).parent.mkdir()
            self.agent_file(machine).write_bytes(OWN_ABOVE + _CONTAINER + OWN_BELOW)
            self.agent_file(machine).with_name("settings.json").write_bytes(OWN_SETTINGS + b"\n}")
            self.succeed(machine, "install")

    def home(self, machine):
        return Path(machine.environment["HOME"])

    def agent_file(self, machine):
        return self.home(machine) / ".claude/CLAUDE.md"

    def lore(self, machine, *argv):
        ran = self.runner(machine, [str(word) for word in argv])
        self.story.append(f"  lore {' '.join(map(str, argv))} -> {ran.code}\n{ran.said}")
        return refuse_bugs(ran)

    def succeed(self, machine, *argv):
        ran = self.lore(machine, *argv)
        assert ran.code == 0, ran.said

    def mark(self):
        """A word that is written once, so that it can be looked for at the end."""
        self._marks += 1
        return f"mark{self._marks:05}"

    def secret(self):
        self.secrets.append(token(len(self.secrets)))
        return self.secrets[-1]

    def acknowledge(self, *marks):
        self.acknowledged |= dict.fromkeys(marks, len(self.story))

    def give_up(self, text):
        """The user has read this text, and removes it on purpose."""
        for mark in MARK.findall(text):
            self.acknowledged.pop(mark, None)

    def pages(self, machine):
        files = sorted(machine.root.glob("pages/*.md"))
        return [f"pages/{file.name}" for file in files if file.name != "untouched.md"]

    def some_page(self, machine):
        """Mostly one of a few, so that machines collide."""
        pages = self.pages(machine)
        return self.random.choice(pages[:3] if self.random.random() < 0.6 else pages)


def _furnish(machine):
    machine.write("pages/untouched.md", UNTOUCHED)
    machine.write(".gitignore", "/inbox/\n.lore-*.tmp\n")
    machine.write(".lore/lore", _LAUNCHER).chmod(0o755)
    config = ".pre-commit-config.yaml"
    machine.write(config, (REPOSITORY / f"template/{config}.jinja").read_bytes())
    machine.commit()
