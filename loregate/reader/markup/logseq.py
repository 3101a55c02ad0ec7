"""Rewrite a Logseq page as the Markdown that shows the same. Its links are left as they are."""

import re

from vault.pages.page import LOGSEQ
from vault.pages.prose import sub_in_prose

_LITERAL_BLOCK = re.compile(r"(?im)^([ \t]*(?:- )?)#\+(?:BEGIN|END)_(?:QUERY|SRC|EXAMPLE)\b.*")
_REWRITES = {
    # Logseq leaves the dash off a heading at the top level, whose items would then be code.
    r"(?m)^#{1,6} .*(?=(?:\n\S+:: .*){0,20}\n\t)": r"- \g<0>",
    r"(?m)^(?:[ \t]*collapsed:: .*\n?)|\{:(?:height|width) [^{}\n]*\}": "",
    # `id::` stands on a block's second line, and `^id` at the end of its words.
    r"(?:\r?\n[ \t]*|(?<=- ))id:: ([\w-]{36})\r?((?:\n[ \t]*[^-\s`#|>].*)*)": r"\2 ^\1",
}


def as_markdown(text: str) -> str:
    """Return a page with its queries as code, its block ids as anchors, and no bookkeeping."""
    text = _LITERAL_BLOCK.sub(r"\1```", text)
    for pattern, template in _REWRITES.items():
        text = _rewritten(text, pattern, template)
    return text


def _rewritten(text: str, pattern: str, template: str) -> str:
    return sub_in_prose(re.compile(pattern), lambda it: it.expand(template), text, dialect=LOGSEQ)
