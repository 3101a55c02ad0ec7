"""Put rules and pages in review/, unless they are in the wiki, were proposed, or were rejected."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from loregate.gate.change import Change, editing
from loregate.rules.corrections import Gist, gist_of
from loregate.rules.drafts import DRAFTS_FOLDER, draft_rule
from loregate.rules.feedback import topic_for
from loregate.rules.rule import GLOBAL, MEMORY, feedback_paths
from loregate.synthesis.page_access import FOLDER, PageNames, free_path
from loregate.synthesis.sanitize import sanitized
from loregate.upkeep.review import REJECTED, propose, waiting
from vault.files import append_line, read_lines
from vault.invisible import without_invisible
from vault.layout import LOG_FILE, is_markdown
from vault.pages.page import SUMMARIES, Fields
from vault.pages.parser import parse_page
from vault.pages.writer import render_page
from vault.secrets import mask
from vault.text import digest, fold, one_line, text_of, with_last_newline, with_text
from vault.wiki import Wiki

ORIGIN = "learn"
_LEDGER = "learned.jsonl"


class NewRule(NamedTuple):
    """A rule to propose."""

    summary: str
    project: str  # "" for every session
    reason: str
    source: str
    details: str = ""  # Markdown
    other_wordings: Sequence[str] = ()


class NewPage(NamedTuple):
    """A page to propose."""

    fields: Fields
    body: str  # Markdown, not yet made safe
    credit: str  # its last paragraph, which says where it comes from
    reason: str
    keys: Sequence[str]  # it is not proposed if any of these ever was
    folder: str = FOLDER


class Proposed(NamedTuple):
    """Something that waits in review/."""

    kind: str  # rule or page
    path: str
    title: str
    project: str  # as a scope names it; "" for none


class Ledger:
    """What this machine has proposed or sent to a model, whatever became of it afterwards."""

    def __init__(self, wiki: Wiki) -> None:
        self._file: Path = wiki.state / _LEDGER
        rows = list(read_lines(self._file))
        self.keys = {str(row["key"]) for row in rows if "key" in row}
        self.rules = [str(row["rule"]) for row in rows if "rule" in row]
        self._unsaved: list[dict[str, str]] = []

    def add_key(self, key: str) -> None:
        """Note a page, or a part of a conversation."""
        self.keys.add(key)
        self._unsaved.append({"key": key})

    def add_rule(self, summary: str) -> None:
        """Note a rule."""
        self.rules.append(summary)
        self._unsaved.append({"rule": summary})

    def save(self) -> None:
        """Store what was noted. It comes after the proposals are written, so none is lost."""
        for row in self._unsaved:
            append_line(self._file, row)
        self._unsaved = []


class Proposer:
    """Adds proposals to one change."""

    def __init__(self, change: Change, ledger: Ledger) -> None:
        self.proposed: list[Proposed] = []
        self.not_committed = ""  # why, if the proposals are written and no more
        self._change = change
        self._ledger = ledger
        self._names = PageNames(change.before)
        # The reason of the proposal that would write each path.
        self._claimed = {path: it.reason for it in waiting(change.wiki) for path in it.files}
        rejected = rf"{REJECTED} `{re.escape(DRAFTS_FOLDER.partition('/')[2])}([^`]+)`"
        self._rejected = set(re.findall(rejected, text_of(change.read(LOG_FILE))))

    def add_rule(self, rule: NewRule) -> None:
        """Draft a rule with every decision made, so that a yes is enough."""
        summary = one_line(_clean(rule.summary))
        gist = gist_of(summary)
        if not gist.words or self._is_known(rule, summary, gist):
            return
        decided: Fields = {"reason": mask(rule.reason), "source": mask(rule.source)}
        if rule.project:
            decided |= {"scope": f"project:{rule.project}", "tier": "L2", "targets": [MEMORY]}
        else:
            decided |= {"scope": "global", "tier": "L1", "targets": [GLOBAL]}
            decided |= {"promote_to_global": True}
        decided |= {"sensitivity": "public", "priority": 3}
        layer = MEMORY if rule.project else GLOBAL
        details = self._safe(rule.details)
        draft = draft_rule(self._change, layer, summary, ORIGIN, details=details, decided=decided)
        self._rules.append((rule.project, gist))
        self._ledger.add_rule(summary)
        self.proposed.append(Proposed("rule", draft.path, summary, rule.project))

    def add_page(self, page: NewPage) -> None:
        """Propose a page or, if it was taken from the same place before, its new lines."""
        keys = [digest(fold(key), 16) for key in page.keys]
        if not self._ledger.keys.isdisjoint(keys):
            return
        for key in keys:
            self._ledger.add_key(key)
        title = one_line(_clean(page.fields["title"]))
        reason = one_line(mask(page.reason))
        body = self._safe(page.body)
        credit = mask(page.credit)
        path = self._names.find(title)
        old = self._change.read(path) if path else None
        if path and credit in (text := text_of(old)):
            lines = [line for line in body.splitlines() if line.strip() not in text]
            if not lines:
                return
            content = with_text(old, "\n".join([with_last_newline(text), *lines, ""]))
        else:
            path = self._free_path(title, page.folder, reason)
            content = render_page({**page.fields, "title": title}, f"{body}\n\n{credit}").encode()
        proposal = propose(self._change, reason, ORIGIN, {path: content}, once=True)
        self._claimed[path] = ""
        if proposal and self._change.before.read(proposal) is None:
            self.proposed.append(Proposed("page", proposal, title, page.fields["project"] or ""))

    def _free_path(self, title: str, folder: str, reason: str) -> str:
        """Return a path under a name that no page has, and no other proposal wants."""
        others = (path for path, why in self._claimed.items() if why != reason)
        taken = tuple(FOLDER + path.rpartition("/")[2] for path in others)
        return folder + free_path(self._change.before, title, taken=taken).removeprefix(FOLDER)

    def _is_known(self, rule: NewRule, summary: str, gist: Gist) -> bool:
        """Return whether a rule like this one was rejected, or is known wherever this one holds."""
        if not self._rejected.isdisjoint(map(topic_for, (summary, *rule.other_wordings))):
            return True
        # A rule that was written down is compared strictly: two of them often share most words.
        same = gist.repeats if rule.other_wordings else gist.restates
        return any(project in ("", rule.project) and same(it) for project, it in self._rules)

    @cached_property
    def _rules(self) -> list[tuple[str, Gist]]:
        """The project and the gist of each rule, draft and earlier proposal."""
        now = self._change.before
        pages = [now.fields(path) for path in feedback_paths(now)]
        drafts = [it for it in now.files if it.startswith(DRAFTS_FOLDER) and is_markdown(it)]
        pages += [parse_page(now.read(path) or b"").written for path in drafts]
        wordings = [
            (str(fields.get("scope", "")).partition(":")[2], str(fields[key]))
            for fields in pages
            for key in SUMMARIES
            if key in fields
        ]
        # A correction that spreads to a second project is still the one that was proposed.
        wordings += [("", summary) for summary in self._ledger.rules]
        wordings += [("", name.replace("-", " ")) for name in self._rejected]
        return [(project, gist_of(words)) for project, words in set(wordings)]

    def _safe(self, markdown: str) -> str:
        return sanitized(_clean(markdown), self._names, markdown)


@contextmanager
def proposing(wiki: Wiki, ledger: Ledger, *, dry_run: bool = False) -> Iterator[Proposer]:
    """Yield a proposer, then write and commit its proposals."""
    with editing(wiki) as change:
        proposer = Proposer(change, ledger)
        yield proposer
        if proposer.proposed:
            outcome = change.apply(dry_run=dry_run, commit="Propose what the history teaches")
            proposer.not_committed = outcome.not_committed or ""
        if not dry_run:
            ledger.save()


def _clean(text: str) -> str:
    return mask(without_invisible(text)[0])
