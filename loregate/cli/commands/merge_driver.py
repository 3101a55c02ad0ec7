"""Merge a log, index.md or hot.md for a plain `git pull`.

Git calls this with three temporary files and the path, and reads the result from the second file.
A log keeps both sides' entries. Generated text stays as it was here, until the next change or sync
brings it up to date.
"""

from pathlib import Path

from loregate.gate.catalogue import blank_regions
from loregate.sync.texts import merge_versions, refilled
from vault.errors import UsageError
from vault.git import run_git
from vault.layout import is_log
from vault.snapshot import committed
from vault.wiki import Wiki

GROUP = None


def main(argv: list[str]) -> int:
    if len(argv) != 4:
        raise UsageError("usage: lore merge-driver BASE OURS THEIRS PATH", "Git calls this itself.")
    base, ours, theirs, path = argv
    here = committed(Wiki(Path.cwd()))
    if is_log(path):
        old, own, other = (Path(file).read_bytes() for file in (base, ours, theirs))
        if (merged := merge_versions(path, old, own, other, [here])) is not None:
            Path(ours).write_bytes(merged)
            return 0
    for file in map(Path, (base, ours, theirs)):
        file.write_bytes(blank_regions(path, file.read_bytes(), [here]))
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    clashes = run_git(Path.cwd(), "merge-file", *labels, ours, base, theirs).returncode
    Path(ours).write_bytes(refilled(path, Path(ours).read_bytes(), here))
    return 1 if clashes else 0
