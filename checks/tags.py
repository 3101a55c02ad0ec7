"""Tags come from the vocabulary in SCHEMA.md, if it has one."""

from collections.abc import Iterator
from functools import cache

from loregate.gate.check import Check, Finding, Rule, Scope
from vault.errors import did_you_mean
from vault.layout import SCHEMA_FILE
from vault.pages.types import tag_vocabulary
from vault.text import fold


def run(scope: Scope) -> Iterator[Finding]:
    """Yield each tag that SCHEMA.md's vocabulary lacks, if it has one."""
    now = scope.now
    tagged = {path: tags for path in scope.pages if (tags := now.fields(path).get("tags"))}
    if not tagged or not (data := now.read(SCHEMA_FILE)):
        return
    known = tag_vocabulary(data, now.page(SCHEMA_FILE))
    nearest = cache(lambda tag: did_you_mean(tag, known))
    for path, tags in tagged.items():
        if not known or not isinstance(tags, list):
            continue
        for tag in map(str, tags):
            if not {fold(tag), fold(tag).partition("/")[0]} & known:
                hint = f"{nearest(tag)}Use a listed tag, or add this one to {SCHEMA_FILE}."
                message = f"The tag `{tag}` is not in the vocabulary."
                yield Finding(path, now.page(path).line_of("tags"), "unknown-tag", message, hint)


CHECK = Check(
    "schema",
    {"unknown-tag": Rule("warning", "A tag is not in the vocabulary in SCHEMA.md.")},
    run,
    per_file=True,
)
