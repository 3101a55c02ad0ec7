"""Read the history once, propose what needs no model, and then ask one within a budget."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from loregate.rules.handwritten import Handwritten, read_auto_memory, read_instructions
from loregate.search.index import Progress
from loregate.synthesis.learn.history import (
    Scopes,
    find_history,
    is_auto_memory,
    project_instructions,
)
from loregate.synthesis.learn.lessons import Lesson, Part, Reading, lessons_in
from loregate.synthesis.learn.proposals import (
    Ledger,
    NewPage,
    NewRule,
    Proposed,
    Proposer,
    proposing,
)
from loregate.synthesis.learn.repeats import Corrections, Group
from loregate.synthesis.learn.transcripts import TranscriptReader
from loregate.synthesis.models.asking import Model
from loregate.synthesis.models.protocol import ModelError, Unreachable
from vault.dates import today
from vault.pages.escape import as_code, as_text
from vault.pages.page import Fields
from vault.wiki import Wiki

DEFAULT_BUDGET = 40  # parts of conversations, each one question to the model


@dataclass
class LearnReport:
    """What a run read and proposed."""

    sessions: int = 0
    memory_files: int = 0
    skipped_rows: int = 0
    proposed: list[Proposed] = field(default_factory=list)
    parts_read: int = 0  # by the model
    parts_left: int = 0
    unverified: int = 0  # the model's finds that were dropped for their quotes
    failures: list[str] = field(default_factory=list)


class Learner:
    """One run: `read` comes first, and `ask_model` may follow."""

    def __init__(self, wiki: Wiki, model: Model | None, budget: int, *, dry_run: bool) -> None:
        self.report = LearnReport()
        self._wiki = wiki
        self._model = model
        self._dry_run = dry_run
        self._ledger = Ledger(wiki)
        self._scopes = Scopes(wiki)
        self._reading = Reading(model.chunk_size if model else 0, budget, self._ledger.keys)

    @property
    def parts(self) -> list[Part]:
        """What `ask_model` would send."""
        return self._reading.parts

    def read(self, paths: Sequence[Path], progress: Progress) -> None:
        """Read the history, and propose its repeated corrections and what its memory files say."""
        history = find_history(self._wiki, paths)
        reader = TranscriptReader()
        corrections = Corrections()
        for number, file in enumerate(history.conversations):
            progress(number, len(history.conversations))
            for turn in reader.turns(file):
                corrections.add(turn)
                if self._model:
                    self._reading.add(turn)
        self._reading.end_part()
        self.report.sessions = len(reader.sessions)
        self.report.skipped_rows = reader.skipped_rows
        self.report.failures += reader.unreadable
        self.report.parts_left = len(self.parts) + self._reading.left_over
        in_projects = [] if paths else project_instructions(self._wiki, reader.folders)
        memory = {os.path.realpath(file): file for file in (*in_projects, *history.memory)}
        with proposing(self._wiki, self._ledger, dry_run=self._dry_run) as proposer:
            for group in corrections.repeated():
                proposer.add_rule(self._rule_for(group))
            for file in sorted(memory.values(), key=self._scopes.of_file):  # the global ones first
                self._propose_memory(proposer, file)
        self._note(proposer)

    def ask_model(self, progress: Progress) -> None:
        """Propose each part's decisions and lessons. A part that is done stays done."""
        assert self._model
        for number, part in enumerate(self.parts):
            progress(number, len(self.parts))
            try:
                lessons, unverified = lessons_in(self._model, part)
            except ModelError as error:
                self.report.failures.append(error.with_hint)
                if isinstance(error, Unreachable):
                    return
                continue
            self._ledger.add_key(part.key)
            if lessons:
                with proposing(self._wiki, self._ledger) as proposer:
                    for lesson in lessons:
                        proposer.add_page(self._page_for(lesson))
                self._note(proposer)
            self._ledger.save()
            self.report.unverified += unverified
            self.report.parts_read += 1
            self.report.parts_left -= 1

    def _note(self, proposer: Proposer) -> None:
        self.report.proposed += proposer.proposed
        if proposer.not_committed:
            cause = f"The proposals are written, but not committed. {proposer.not_committed}"
            self.report.failures.append(cause)

    def _rule_for(self, group: Group) -> NewRule:
        """Return the narrowest rule that covers every place in which a correction was made."""
        projects = set(map(self._scopes.of_folder, group.folders))
        evidence = sorted(group.evidence)
        lines = [f"- {said.day or 'Undated'}: {as_text(said.words)}" for said in evidence]
        return NewRule(
            group.summary,
            projects.pop() if len(projects) == 1 else "",
            f"Corrected {group.count} times",
            f"session:{evidence[-1].day or today()}",
            "\n".join(["In the user's words:", "", *lines]),
            [said.words for said in evidence],
        )

    def _propose_memory(self, proposer: Proposer, file: Path) -> None:
        try:
            written = read_auto_memory(file) if is_auto_memory(file) else read_instructions(file)
        except OSError as error:
            self.report.failures.append(f"{file}: {error.strerror}.")
            return
        self.report.memory_files += 1
        project = self._scopes.of_file(file)
        for rule in written.rules:
            reason = f"It was written in {file.name}"
            proposer.add_rule(NewRule(rule.summary, project, reason, file.name, rule.details))
        if written.facts:
            proposer.add_page(_memory_page(file, written, project))

    def _page_for(self, lesson: Lesson) -> NewPage:
        day = lesson.turn.day or today()
        slug = _slug(self._scopes.of_folder(lesson.turn.folder))
        fields: Fields = {"title": lesson.title, "type": "note", "updated": day, "project": slug}
        fields["cues"] = lesson.cues or None
        folder = "pages/"
        if lesson.kind == "lesson":
            fields |= {"type": "learning", "source": f"session:{day}"}
            folder = "pages/learnings/"
        elif slug:
            fields |= {"type": "adr", "source": f"session:{day}", "date": day, "status": "accepted"}
            folder = f"projects/{slug}/decisions/"
        credit = f'The {lesson.turn.role} said, on {day}: "{lesson.quote}"'
        reason = f"A {lesson.kind} from a conversation on {day}: {lesson.title}"
        keys = [f"{slug} {lesson.title}", lesson.quote]
        return NewPage(fields, lesson.text, credit, reason, keys, folder)


def _memory_page(file: Path, written: Handwritten, project: str) -> NewPage:
    """Return the page for the facts in a memory file."""
    where = str(file).replace(f"{Path.home()}/", "~/", 1)
    owner = project.rpartition("-")[2] if project.startswith("-") else project
    fields = {
        "title": written.title or f"Notes from {owner or 'the global'} {file.name}",
        "type": "reference",
        "updated": date.fromtimestamp(file.stat().st_mtime).isoformat(),
        "description": written.description or None,
        "project": _slug(project),
    }
    key = f"{where}\n{written.facts}"
    return NewPage(fields, written.facts, f"From {as_code(where)}.", f"Facts from {where}", [key])


def _slug(project: str) -> str | None:
    """Return a project's name if it is one of the wiki's, and not just the name of a memory."""
    return project if project and not project.startswith("-") else None
