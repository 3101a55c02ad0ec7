"""`lore repair --deep`. It changes no page: everything that it writes waits in review/."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from loregate.gate.change import Change, editing
from loregate.gate.check import Finding, errors
from loregate.gate.engine import gate
from loregate.search.index import Progress
from loregate.search.search import search
from loregate.sources.text import SourceText
from loregate.sources.verify import invented_quotes
from loregate.synthesis import traces
from loregate.synthesis.cues import ask_for_cues, batches_without_cues
from loregate.synthesis.deep_lint import Issue, audit, incomplete, over_limit
from loregate.synthesis.ingest.compose import PageEdits
from loregate.synthesis.ingest.related import page_excerpts
from loregate.synthesis.ingest.subject import concept_page, current_sources, subject_of, summaries
from loregate.synthesis.ingest.writing import synthesise
from loregate.synthesis.models.asking import Model, ask_once, open_model
from loregate.synthesis.models.protocol import (
    TEXT,
    Json,
    Rejected,
    Unreachable,
    object_of,
)
from loregate.synthesis.page_access import PageNames, free_path, is_ordinary, is_readable
from loregate.synthesis.sanitize import sanitized
from loregate.upkeep.proposal import Edit, Proposal, topic
from loregate.upkeep.repair import Fix, Repairs, repair
from loregate.upkeep.review import CUES, propose, was_rejected
from loregate.upkeep.verbatim import Templates, keeps_verbatim
from vault.dates import today
from vault.display import count
from vault.errors import LoreError
from vault.layout import LOG_FILE, REVIEW_FOLDER
from vault.links.graph import link_graph
from vault.locks import Busy
from vault.pages import edits
from vault.pages.escape import as_text, link_label
from vault.pages.prose import has_open_fence
from vault.pages.writer import set_fields
from vault.snapshot import Snapshot, working_tree
from vault.text import one_line
from vault.wiki import Wiki

_CONCEPT = object_of(description=TEXT, text=TEXT)
_MOST_MENTIONS = 5
Files = dict[str, bytes]


class Suggestion(NamedTuple):
    """Pages to propose together. Their text is made only if they are still wanted."""

    paths: list[str]
    reason: str  # in our own words, the same on every run, so that a rejection is remembered
    write: Callable[[], Files]
    asks: bool = False  # whether `write` asks the model
    origin: str = "deep"


def deep_repair(
    wiki: Wiki, *, dry_run: bool = False, progress: Progress | None = None
) -> tuple[Repairs, list[Finding]]:
    """Make the mechanical repairs, then propose links, fresh summaries, missing pages and cues.

    It returns those, and what is left undone. A dry run still asks the model, whose answers are
    remembered for the real one.
    """
    model = open_model(wiki)  # with no model, refuse before anything is changed
    repairs = repair(wiki, dry_run=dry_run)
    now = working_tree(wiki)
    with traces.run(wiki, "repair"):
        issues, undone = audit(model, now, progress=progress)
        wanted = [*_cross_references(now, issues), *_new_summaries(model, now)]
        wanted += _concepts(model, now, issues)
        wanted += _cues(model, now)
        wanted = [each for each in wanted if not _is_settled(now, each)]
        allowance = wiki.settings["model"]["deep_questions"]
        for number, suggestion in enumerate(wanted):
            if progress:
                progress(number, len(wanted))
            first = suggestion.paths[0]
            if suggestion.asks:
                allowance -= 1
            if allowance < 0:
                left = {path for each in wanted[number:] for path in each.paths}
                undone.append(over_limit(first, "Pages not yet written", len(left)))
                break
            try:
                undone += _file(now, suggestion, dry_run, repairs)
            except Busy:
                raise
            except Unreachable as error:
                if suggestion.origin != CUES:  # they come last, so all else can be reported
                    raise
                undone.append(_not_proposed(first, error.message))
                break
            except LoreError as error:
                undone.append(_not_proposed(first, error.message))
    repairs.findings.extend(undone)
    return repairs, undone


def _is_settled(now: Snapshot, suggestion: Suggestion) -> bool:
    """Return whether a suggestion waits in review/ or was rejected, so needs no question."""
    touched = [Edit(path, None, None) for path in suggestion.paths]
    proposal = Proposal(suggestion.reason, suggestion.origin, touched)
    start = REVIEW_FOLDER + topic(proposal)
    is_waiting = any(path.startswith(start) for path in now.files)
    return is_waiting or was_rejected(now.read(LOG_FILE), proposal)


def _file(now: Snapshot, suggestion: Suggestion, dry_run: bool, repairs: Repairs) -> list[Finding]:
    """Make a suggestion's pages and propose them. Return a finding for each that is left out."""
    files = suggestion.write()
    faults = {it.path: it.message for it in errors(gate(now, now.changed(files)))}
    with editing(now.wiki) as change:
        for path in files:
            if change.before.files.get(path) != now.files.get(path):
                faults[path] = "The page changed while the model was working."
        sound = {path: data for path, data in files.items() if path not in faults}
        filed = propose(change, suggestion.reason, suggestion.origin, sound, once=True)
        change.apply(dry_run=dry_run)
    if filed:
        repairs.proposed.append(Fix(filed, suggestion.reason))
    return [_not_proposed(path, fault) for path, fault in faults.items()]


def _not_proposed(path: str, cause: str) -> Finding:
    return incomplete(path, f"Nothing was proposed. {one_line(cause)}")


def _cues(model: Model, now: Snapshot) -> Iterator[Suggestion]:
    """Yield a suggestion for each group of pages that lack cues."""
    for paths in batches_without_cues(model, now):
        reason = f"Cues for up to {count(len(paths), 'page')}: phrases that help recall find them."
        write = partial(ask_for_cues, model, now, paths)
        yield Suggestion(paths, reason, write, asks=True, origin=CUES)


def _cross_references(now: Snapshot, issues: list[Issue]) -> Iterator[Suggestion]:
    """Yield a suggestion for each contradiction, answered question and missing link."""
    names = PageNames(now)
    for issue in (issue for issue in issues if issue.other):
        field = "contradicts" if issue.kind == "contradictions" else "related"
        edges = link_graph(now).outgoing(issue.path)
        if not any(edge.target == issue.other and edge.kind == field for edge in edges):
            what = {"contradictions": "disagrees with", "filled": "is answered by"}
            reason = f"{issue.path} {what.get(issue.kind, 'should link to')} {issue.other}."
            yield Suggestion([issue.path], reason, partial(_with_reference, names, issue, field))


def _concepts(model: Model, now: Snapshot, issues: list[Issue]) -> Iterator[Suggestion]:
    """Yield a page for each gap, and for each link to a page that is not yet written."""
    wanted = [(issue.title, issue.path) for issue in issues if issue.kind == "gaps"]
    for path, link in link_graph(now).dangling:
        is_a_name = not link.markdown and not link.embed and not set("/.") & set(link.target)
        if is_a_name and is_readable(now, path):
            wanted.append((link.target, path))
    names = PageNames(now)
    mentions: dict[str, tuple[str, list[str]]] = {}  # by new path: its title, and who wants it
    for title, path in (pair for pair in wanted if not names.find(pair[0])):
        mentions.setdefault(free_path(now, title), (link_label(title), []))[1].append(path)
    for path, (title, paths) in mentions.items():
        write = partial(_concept, model, names, path, title, paths)
        yield Suggestion([path], f"No page explains {title}.", write, asks=True)


def _new_summaries(model: Model, now: Snapshot) -> Iterator[Suggestion]:
    """Yield a summary for each source in use whose own is missing, a draft or stale."""
    known = dict(summaries(now))
    for source in current_sources(now):
        page = known.get(source)
        if f"{source}.md" in now.ignored or (page and not is_readable(now, page)):
            continue
        if not page or "stale" in now.fields(page) or now.fields(page).get("status") == "draft":
            path = subject_of(now, source).summary
            write = partial(_summary, model, source)
            yield Suggestion([path], f"A fresh summary of {source}.", write, asks=True)


def _with_reference(names: PageNames, issue: Issue, field: str) -> Files:
    """Return an issue's page with a link to the other page, in `field` and in a callout."""
    now = names.now
    path = issue.path
    link = names.link(issue.other)
    data = now.read(path) or b""
    heads = {"contradictions": "[!warning] Disagrees with", "filled": "[!note] Answered in"}
    if head := heads.get(issue.kind):
        why = as_text(f"{issue.why} {issue.order}")
        data = edits.inserted_after(data, issue.line, f"> {head} {link}\n> {why}")
    if not keeps_verbatim(now, {path: data}, Templates(now)):
        raise LoreError(f"The link would go inside a template, a query or a formula of {path}.")
    if not now.page(path).has_front_matter:
        return {path: data if head else edits.inserted(data, f"See also {link}.")}
    listed = now.fields(path).get(field)
    if not isinstance(listed, list):
        listed = [listed] if listed else []
    return {path: set_fields(data, {field: [*listed, link], "updated": today()}, path)}


def _concept(model: Model, names: PageNames, path: str, title: str, paths: list[str]) -> Files:
    """Have the model write a page from those that mention its title, if they say enough."""
    now = names.now
    hits = (hit.path for hit in search(now.wiki, title, _MOST_MENTIONS).hits)
    paths = list(dict.fromkeys([*paths, *(hit for hit in hits if is_ordinary(now, hit))]))
    pages = page_excerpts(now, paths[:_MOST_MENTIONS], model.chunk_size)
    known = SourceText(None, "\n\n".join(page["text"] for page in pages))

    def check(answer: Json) -> list[str]:
        words = sanitized(answer["text"], names, known.body)
        is_malformed = "[^" in words or has_open_fence(words)
        problems = ["Write no footnote, and close each code block."] if is_malformed else []
        return [*problems, *invented_quotes(words, known)]

    answer = ask_once(model, "concept", {"title": title, "pages": pages}, _CONCEPT, check)
    if not (words := sanitized(answer["text"], names, known.body)):
        return {}
    related = [names.link(page["path"]) for page in pages]
    return {path: concept_page(path, title, answer["description"], words, related=related)}


def _summary(model: Model, source: str) -> Files:
    """Have the model write a source's summary afresh."""
    preview = Change(model.wiki)
    subject = subject_of(preview.after, source)
    synthesis = synthesise(model, preview, subject, lambda *_: None, summary_only=True)
    plan = PageEdits(preview, subject, synthesis)
    if problems := [*synthesis.notes.problems, *plan.problems]:
        raise Rejected(synthesis.answer, problems)
    path = subject.summary
    return {path: set_fields(plan.files[path], {"stale": None}, path)}
