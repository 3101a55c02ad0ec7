"""Three-way merges of text, whatever its encoding and line ends."""

import tempfile
from pathlib import Path

from vault.git import run_git
from vault.text import text_of, with_text


def merge_cleanly(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' edits, saved the way `ours` is. None if they clash, or are not text."""
    versions = {"ours": ours, "base": base, "theirs": theirs}
    with tempfile.TemporaryDirectory() as folder:
        for name, data in versions.items():
            plain = text_of(data, keep_invalid=True).encode(errors="surrogateescape")
            Path(folder, name).write_bytes(plain)
        result = run_git(Path(folder), "merge-file", "-p", *versions)
    if result.returncode:
        return None
    try:
        return with_text(ours, result.stdout.decode(errors="surrogateescape"))
    except UnicodeError:  # stray bytes cannot go into a UTF-16 file
        return None
