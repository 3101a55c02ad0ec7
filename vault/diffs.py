"""Two versions of a text as a unified diff."""

import difflib
from collections.abc import Iterator

from vault.text import first_invalid_line, split_lines, text_of


def diff_lines(path: str, old: bytes | None, new: bytes | None) -> Iterator[str]:
    """Yield the lines of a unified diff. None stands for an absent file."""
    yield f"--- {'/dev/null' if old is None else path}\n"
    yield f"+++ {'/dev/null' if new is None else path}\n"
    if first_invalid_line(old or b"") or first_invalid_line(new or b""):
        yield f"Not text: {len(old or b''):,} bytes become {len(new or b''):,}.\n"
        return
    before = split_lines(text_of(old))
    after = split_lines(text_of(new))
    for line in list(difflib.unified_diff(before, after))[2:]:
        yield line if line.endswith("\n") else f"{line}\n"
