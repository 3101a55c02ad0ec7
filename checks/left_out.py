"""Advice: git says nothing of a file that adoption left out, so lint does."""

import os
from collections.abc import Iterator
from shlex import quote

from loregate.gate.check import ADVICE, Check, Finding, Rule, Scope
from loregate.scaffold.adopt.left_out import left_out


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each file that adoption left out, and that is neither in git nor ignored."""
    now = scope.now
    for path in left_out(now.wiki):
        is_waiting = os.path.isfile(now.wiki.root / path) and path not in now.files
        if is_waiting and path not in now.ignored:
            hint = (
                f"Once it is fit to commit, run `git add --force -- {quote(path)}`.\n"
                "To keep it out for good, name it in .loreignore."
            )
            yield Finding(path, 1, "left-out", "Adoption left this file out of git.", hint)


CHECK = Check(
    ADVICE,
    {"left-out": Rule("warning", "A file that `lore adopt` kept out of git is still not in it.")},
    run,
    external=True,
)
