"""`lore repair --deep`. It changes no page: everything that it writes waits in review/."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from loregate.gate.change import Change, editing
from loregate.gate.check import Finding, errors
from loregate.gate.engine import gate
from loregate.search.index import Progress
from loregate.search.search import search
from loregate.sources.library import Library
from loregate.sources.text import SourceText
from loregate.sources.verify import invented_quotes
from loregate.synthesis import traces
from loregate.synthesis.cues import ask_for_cues, batches_without_cues
from loregate.synthesis.deep_lint import Issue, audit, incomplete, omissions, over_limit
from loregate.synthesis.ingest.compose import PageEdits, synthesise
from loregate.synthesis.ingest.related import page_excerpts
from loregate.synthesis.ingest.subject import (
    MAX_DESCRIPTION,
    sealed,
    subject_of,
    summaries,
)
from loregate.synthesis.models.asking import Model, ask_once, open_model
from loregate.synthesis.models.protocol import (
    TEXT,
    Json,
    ModelError,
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
from vault.pages.writer import render_page, set_fields
from vault.snapshot import Snapshot, working_tree
from vault.text import one_line
from vault.wiki import Wiki

_CONCEPT = object_of(description=TEXT, text=TEXT)
_MOST_MENTIONS = 5
_ORIGIN = "deep"


class Suggestion(NamedTuple):
    """A page to propose. Its text is made only if it is still wanted."""

    path: str
    reason: str  # in our own words, the same on every run, so that a rejection is remembered
    write: Callable[[], bytes | None]
    asks: bool = False  # whether `write` asks the model


class DeepRepairs(NamedTuple):
    """The proposals that were made, and findings for what was left undone."""

    proposed: list[Fix]
    undone: list[Finding]


def repair_with_model(
    wiki: Wiki, *, dry_run: bool, progress: Progress
) -> tuple[Repairs, list[Finding]]:
    """Make the mechanical repairs, then the deep ones. Return both, and what is left undone."""
    open_model(wiki)  # with no model, refuse before anything is changed
    repairs = repair(wiki, dry_run=dry_run)
    deep = deep_repair(wiki, dry_run=dry_run, progress=progress)
    repairs.proposed.extend(deep.proposed)
    repairs.findings.extend(deep.undone)
    return repairs, deep.undone


def deep_repair(
    wiki: Wiki, *, dry_run: bool = False, progress: Progress | None = None
) -> DeepRepairs:
    """Propose cross-references, fresh summaries, missing pages and cues.

    A dry run still asks the model, whose answers are remembered for the real one.
    """
    model = open_model(wiki)
    now = working_tree(wiki)
    with traces.run(wiki, "repair"):
        result = audit(model, now, progress=progress)
        repairs = DeepRepairs([], list(omissions(result)))
        wanted = [*_cross_references(now, result.issues), *_new_summaries(model, now)]
        wanted += _concepts(model, now, result.issues)
        wanted = [each for each in wanted if not _is_settled(now, each)]
        allowance = wiki.settings["model"]["deep_questions"]
        for number, suggestion in enumerate(wanted):
            if progress:
                progress(number, len(wanted))
            if suggestion.asks:
                allowance -= 1
            if allowance < 0:
                message = f"Pages not yet written, from this one on: {len(wanted) - number:,}."
                repairs.undone.append(over_limit(suggestion.path, message))
                break
            _attempt(now, suggestion, dry_run, repairs)
        _propose_cues(model, now, max(allowance, 0), dry_run, repairs, progress)
    return repairs


def _is_settled(now: Snapshot, suggestion: Suggestion) -> bool:
    """Return whether a suggestion waits in review/ or was rejected, so needs no question."""
    proposal = Proposal(suggestion.reason, _ORIGIN, [Edit(suggestion.path, None, None)])
    start = REVIEW_FOLDER + topic(proposal)
    is_waiting = any(path.startswith(start) for path in now.files)
    return is_waiting or was_rejected(now.read(LOG_FILE), proposal)


def _attempt(now: Snapshot, suggestion: Suggestion, dry_run: bool, repairs: DeepRepairs) -> None:
    """Propose one suggestion, and record in `repairs` how that went."""
    try:
        if filed := _file(now, suggestion, dry_run):
            repairs.proposed.append(Fix(filed, suggestion.reason))
    except (Unreachable, Busy):
        raise
    except LoreError as error:
        message = f"Nothing was proposed. {one_line(error.message)}"
        repairs.undone.append(incomplete(suggestion.path, message, "Run it again."))


def _file(now: Snapshot, suggestion: Suggestion, dry_run: bool) -> str | None:
    """Make a suggestion's page, check it and propose it. Return the proposal's path."""
    path = suggestion.path
    data = suggestion.write()
    if data is None:
        return None
    if refusals := errors(gate(now, now.changed({path: data}))):
        raise LoreError(refusals[0].message)
    with editing(now.wiki) as change:
        if change.before.files.get(path) != now.files.get(path):
            raise LoreError("The page changed while the model was working.")
        filed = propose(change, suggestion.reason, _ORIGIN, {path: data}, once=True)
        change.apply(dry_run=dry_run)
    return filed


def _propose_cues(
    model: Model,
    now: Snapshot,
    allowance: int,
    dry_run: bool,
    repairs: DeepRepairs,
    progress: Progress | None,
) -> None:
    """Propose cues for the pages that lack them: one question and one proposal for each group."""
    batches = batches_without_cues(model, now)
    for number, paths in enumerate(batches):
        if progress:
            progress(number, len(batches))
        if number == allowance:
            left = sum(map(len, batches[number:]))
            message = f"Pages with no cues yet, from this one on: {left:,}."
            repairs.undone.append(over_limit(paths[0], message))
            return
        try:
            repairs.proposed.extend(_file_cues(now, ask_for_cues(model, now, paths), dry_run))
        except ModelError as error:
            message = f"No cues were proposed. {one_line(error.message)}"
            repairs.undone.append(incomplete(paths[0], message, "Run it again."))
            if isinstance(error, Unreachable):
                return


def _file_cues(now: Snapshot, files: dict[str, bytes], dry_run: bool) -> list[Fix]:
    """Propose pages with their cues, less any that the gate refuses or that changed meanwhile."""
    refused = {finding.path for finding in errors(gate(now, now.changed(files)))}
    with editing(now.wiki) as change:
        files = {
            path: data
            for path, data in files.items()
            if path not in refused and change.before.files.get(path) == now.files[path]
        }
        reason = f"Cues for {count(len(files), 'page')}: phrases that help recall find them."
        filed = propose(change, reason, CUES, files)
        change.apply(dry_run=dry_run)
    return [Fix(filed, reason)] if filed else []


def _cross_references(now: Snapshot, issues: list[Issue]) -> Iterator[Suggestion]:
    """Yield a suggestion for each contradiction, answered question and missing link."""
    names = PageNames(now)
    for issue in (issue for issue in issues if issue.other):
        field = "contradicts" if issue.kind == "contradictions" else "related"
        edges = link_graph(now).outgoing(issue.path)
        if not any(edge.target == issue.other and edge.kind == field for edge in edges):
            what = {"contradictions": "disagrees with", "filled": "is answered by"}
            reason = f"{issue.path} {what.get(issue.kind, 'should link to')} {issue.other}."
            yield Suggestion(issue.path, reason, partial(_with_reference, names, issue, field))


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
        yield Suggestion(path, f"No page explains {title}.", write, asks=True)


def _new_summaries(model: Model, now: Snapshot) -> Iterator[Suggestion]:
    """Yield a summary for each source in use whose own is missing, a draft or stale."""
    sources = Library(now).extracted
    known = dict(summaries(now))
    outdated = {provenance.replaces for provenance in sources.values()}
    for source in sorted(sources.keys() - outdated):
        page = known.get(source)
        if f"{source}.md" in now.ignored or (page and not is_readable(now, page)):
            continue
        if not page or "stale" in now.fields(page) or now.fields(page).get("status") == "draft":
            path = subject_of(now, source).summary
            write = partial(_summary, model, source)
            yield Suggestion(path, f"A fresh summary of {source}.", write, asks=True)


def _with_reference(names: PageNames, issue: Issue, field: str) -> bytes:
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
        return data if head else edits.inserted(data, f"See also {link}.")
    listed = now.fields(path).get(field)
    if not isinstance(listed, list):
        listed = [listed] if listed else []
    links = [*listed, link]
    return set_fields(data, {field: links, "updated": today()}, path)


def _concept(
    model: Model, names: PageNames, path: str, title: str, paths: list[str]
) -> bytes | None:
    """Have the model write a page from those that mention its title. None if it has nothing."""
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
        return None
    fields: Json = {"title": title, "type": "concept", "updated": today()}
    fields["description"] = link_label(answer["description"])[:MAX_DESCRIPTION] or None
    fields["related"] = [names.link(page["path"]) for page in pages]
    return sealed(render_page(fields, f"# {as_text(title)}\n\n{words}").encode(), path)


def _summary(model: Model, source: str) -> bytes:
    """Have the model write a source's summary afresh."""
    preview = Change(model.wiki)
    subject = subject_of(preview.after, source)
    synthesis = synthesise(model, preview, subject, lambda *_: None, summary_only=True)
    plan = PageEdits(preview, subject, synthesis)
    if problems := [*synthesis.notes.problems, *plan.problems]:
        raise Rejected(synthesis.answer, problems)
    return set_fields(plan.files[subject.summary], {"stale": None}, subject.summary)
