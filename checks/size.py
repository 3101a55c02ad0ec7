"""No file enters history that would make every later push fail."""

from collections.abc import Iterator

from loregate.gate.check import Check, Finding, Rule, Scope
from vault.snapshot import MAX_FILE_BYTES

_MESSAGE = f"The file is larger than {MAX_FILE_BYTES >> 20} MiB, which GitHub refuses."
_HINT = (
    "Track it with Git LFS, or name it in .gitignore. If your remote takes such files, set\n"
    '`file-too-large = "off"` under `[severity]` in lore.toml.'
)


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each file that is over the limit."""
    for path in scope.now.large_files(scope.paths):
        yield Finding(path, 1, "file-too-large", _MESSAGE, _HINT)


CHECK = Check(
    "integrity",
    {"file-too-large": Rule("error", f"A file is larger than {MAX_FILE_BYTES >> 20} MiB.")},
    run,
    per_file=True,
)
