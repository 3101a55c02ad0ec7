"""Characters that a model reads but a person does not see, or that reorder what is shown."""

import re
from bisect import bisect_right
from collections.abc import Callable

_JOINERS = "\u200c\u200d"
_HIDDEN = (
    "\u00ad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f"
)
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_CONTROLS = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"
_ESCAPE = r"\\(?=[_-])"  # editors and converters put it inside words
# Persian, the Indic scripts and emoji need single joiners and selectors; ASCII text never does.
_SUSPECT = (
    f"[{_HIDDEN}{_CONTROLS}]"
    f"|(?<![^\x00-\x7f{_JOINERS}])[{_JOINERS}]"
    f"|(?<![^\x00-\x7f{_SELECTORS}])[{_SELECTORS}](?!\u20e3)"
)


def first_invisible(text: str) -> re.Match[str] | None:
    """Find the first hidden character that no script or emoji accounts for."""
    return re.search(_SUSPECT, text)


def without_invisible(text: str, *, markdown: bool = False) -> tuple[str, Callable[[int], int]]:
    """Return the text as it looks, and a function from its offsets to the original's."""
    unseen = []  # only what may be there, since most texts then need no search
    if not text.isascii():
        unseen.append(f"[{_HIDDEN}{_JOINERS}]")
    if markdown and "\\" in text:
        unseen.append(_ESCAPE)
    pieces = re.split("|".join(unseen), text) if unseen else [text]
    gaps = []
    offset = 0
    for piece in pieces[:-1]:
        offset += len(piece)
        gaps.append(offset)
    return "".join(pieces), lambda position: position + bisect_right(gaps, position)
