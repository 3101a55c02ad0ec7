"""Decide which of the agent's requests for permission the user need not be asked.

A skill's `allowed-tools` cannot say "the pages that may be shown" or "but for this flag". They end
with the turn, and the client disregards them for a here-document that holds JSON. So a hook answers
those requests. It never refuses: whatever it does not approve, the client asks as usual.
"""

import os
import re
import shlex
from fnmatch import fnmatchcase

from loregate.rules.rulebook import read_rulebook
from loregate.search.access import Access
from loregate.sessions.events import Event
from loregate.sessions.session import Session
from vault import layout
from vault.links.names import files_named
from vault.machine import CODE_ROOT
from vault.pages.escape import slugify
from vault.text import text_of
from vault.wiki import Wiki

_EDITING_SKILLS = ("ingest", "lint", "verify")
# Ingest may fetch any URL and copy any file, and a rule instructs every later session. A web page
# could talk the model into either, so the user is asked, unless their own words led there.
_STARTED_BY_THE_USER = ("ingest", "feedback")
# A piece of a word that every shell takes literally: plain, quoted, or an escaped apostrophe.
_LITERAL = r"""[\w./:=,@+-]|'[^']*'|"(?:[^"$`\\]|\\["\\])*"|\\'"""
_WORDS = rf"(?P<words>lore (?:{_LITERAL}| )*)(?: 2>&1)?"
_OPENING = r"""<< ?(?P<quote>['"])(?P<end>\w+)(?P=quote)"""
_DOCUMENT = r" *\n(?P<text>(?s:.*))\n(?P=end)"
_COMMANDS = (
    _WORDS,
    rf"{_WORDS} ?{_OPENING}(?: 2>&1)?{_DOCUMENT}",
    rf"cat {_OPENING} ?\| ?{_WORDS}{_DOCUMENT}",
)
# The start hook names this skill's commands, which only read, and the model may always start it.
_ALWAYS_IN_USE = "resume"


def is_approved(wiki: Wiki, session: Session, event: Event) -> bool:
    """Return whether a request is one that the wiki's skills or hooks have led the model to."""
    if not wiki.settings["hooks"]["approve"]:
        return False
    if event.cause == "skill":
        if event.text in _STARTED_BY_THE_USER:
            return f"/lore:{event.text}" in session.offered
        return event.text in _skills()
    if event.cause == "command":
        return _may_run(wiki, session, event)
    path = event.in_wiki(wiki.root, event.paths[0]) if event.paths else None
    if path is None:
        return False
    if event.cause == "read":
        return Access(wiki).shows(path)
    if event.cause == "write" and path == layout.HOT_FILE:
        return path in session.offered
    is_editing = any(skill in session.skills for skill in _EDITING_SKILLS)
    return event.cause == "write" and is_editing and _is_plain_page(Access(wiki), path)


def _is_plain_page(access: Access, path: str) -> bool:
    """Return whether a path is for a page that is no rule, and that no agent reads as orders."""
    folded = path.lower()
    if layout.is_feedback(folded) or layout.is_instructions(path):
        return False
    return path == "overview.md" or (layout.is_page(folded) and access.may_hold_page(path))


def _may_run(wiki: Wiki, session: Session, event: Event) -> bool:
    """Return whether a command is one that a hook offered, or a step of a skill in use."""
    words = _literal_words(event.text)
    command = shlex.join(words)
    if not words or any(word.startswith("--wiki") for word in words):
        return False
    if command in session.offered:
        return True
    if words[1] == "feedback" and "feedback" in session.skills:
        session.note_skill("feedback")  # its next step is to ask which rule to retire
        return _takes_no_decision(wiki, words[2:])
    if words[1] == "mv" and "lint" in session.skills:
        return _moves_a_plain_page(wiki, event, words[2:])
    skills = (_ALWAYS_IN_USE, *session.skills)
    grants = [grant for skill in skills for grant in _granted_commands(skill)]
    # As in the client, `lore lint *` also stands for `lore lint`.
    return any(fnmatchcase(command, each) or each == f"{command} *" for each in grants)


def _literal_words(command: str) -> list[str]:
    """Return the words of one `lore` command in which the shell expands nothing; or no words.

    Its input may be a quoted here-document, whose text the shell passes on as it is.
    """
    found = next(filter(None, (re.fullmatch(each, command.strip()) for each in _COMMANDS)), None)
    if found is None:
        return []
    # A line that closed it early would make commands of the lines after it.
    if "end" in found.groupdict() and found["end"] in found["text"].split("\n"):
        return []
    words = shlex.split(found["words"])
    return words if len(words) > 1 else []


def _takes_no_decision(wiki: Wiki, arguments: list[str]) -> bool:
    """Return whether `lore feedback` would accept no draft, and change no rule that denies."""
    if any(word.startswith("--draft") for word in arguments):
        return False
    values = [word.partition("=")[2] if word.startswith("--") else word for word in arguments]
    named = {slugify(value.removesuffix(".md")) for value in values}
    for rule in read_rulebook(wiki).rules:
        names = map(slugify, filter(None, (rule.slug, rule.memory_summary, rule.global_summary)))
        if rule.working_patterns and not named.isdisjoint(names):
            return False
    return True


def _moves_a_plain_page(wiki: Wiki, event: Event, arguments: list[str]) -> bool:
    """Return whether `lore mv OLD NEW` takes one plain page to a place for one."""
    if len(arguments) != 2 or os.path.lexists(os.path.join(event.folder, arguments[0], "")):
        return False
    old, new = (word.removeprefix(f"{wiki.root}/") for word in arguments)
    starts_elsewhere = os.path.lexists(os.path.join(event.folder, old))
    if (wiki.root / old).is_dir() or (starts_elsewhere and event.folder != str(wiki.root)):
        return False
    access = Access(wiki)
    found = files_named(access.snapshot, old)
    if len(found) != 1:
        return False
    folder, name = os.path.split(found[0])
    # NEW may be a path, a folder or a name, and each reading must be harmless.
    places = [new]
    if not layout.is_markdown(new):
        places = [os.path.join(new, name), f"{new}.md", os.path.join(folder, f"{new}.md")]
    places = [place for place in places if not place.endswith("/.md")]
    return all(_is_plain_page(access, path) for path in (*found, *places))


def _skills() -> list[str]:
    return os.listdir(CODE_ROOT / "loregate/skills")


def _granted_commands(skill: str) -> list[str]:
    """Return the patterns of the commands in a skill's `allowed-tools`."""
    if skill not in _skills():
        return []
    text = text_of((CODE_ROOT / "loregate/skills" / skill / "SKILL.md").read_bytes())
    return re.findall(r"Bash\((.*?)\)", "".join(re.findall(r"(?m)^allowed-tools:.*", text)))
