"""`lore lint --deep`: a model reads related pages. It must quote them, and never blocks."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from loregate.gate.check import Finding
from loregate.search.index import Progress
from loregate.search.query import LONGEST
from loregate.search.search import search
from loregate.sources.dates import Dated, later_side
from loregate.sources.quotes import find_quote
from loregate.sources.text import SourceText
from loregate.synthesis import traces
from loregate.synthesis.ingest.related import cited_sources, page_excerpts
from loregate.synthesis.models.asking import Model, best_effort, cached_answer, open_model
from loregate.synthesis.models.protocol import (
    TEXT,
    Json,
    ModelError,
    Unreachable,
    list_of,
    object_of,
)
from loregate.synthesis.page_access import PageNames, is_current, is_ordinary, is_readable
from loregate.synthesis.sanitize import as_field
from loregate.synthesis.sentences import sentences, sources_of
from vault.links.graph import link_graph
from vault.pages.types import SUMMARY_TYPE
from vault.snapshot import Snapshot, working_tree
from vault.text import few, line_at, one_line, text_as_saved
from vault.wiki import Wiki

GROUP_SIZE = 5
_HERE = {"path": TEXT, "passage": TEXT}
_PAIR = object_of(**_HERE, other=TEXT, other_passage=TEXT, why=TEXT)
_SCHEMA = object_of(
    contradictions=list_of(_PAIR, 20),
    gaps=list_of(object_of(**_HERE, title=TEXT, why=TEXT), 20),
    filled=list_of(_PAIR, 20),
    links=list_of(object_of(**_HERE, other=TEXT, why=TEXT), 20),
)
_MAX_WHY = 400
_RULES = {
    "contradictions": ("contradiction", "warning", "This disagrees with {other}:{other_line}."),
    "gaps": ("knowledge-gap", "info", "No page explains `{title}`."),
    "filled": ("gap-filled", "info", "{other}:{other_line} now answers this."),
    "links": ("missing-link", "info", "This could link to {other}."),
}
_HINT = "A model found this. Edit the page, or have `lore repair --deep` propose a change."
_UNREAD_HINT = "Try again, split the page, or change `chunk_size` or the model under [model]."


class Issue(NamedTuple):
    """One thing that the model reported, with its quotes found in the pages."""

    kind: str  # a key of the schema
    path: str
    line: int
    why: str
    other: str = ""
    other_line: int = 0
    title: str = ""  # of a missing page
    order: str = ""  # of a contradiction: which side has the later source, as a sentence


class _Passage(NamedTuple):
    """Where a page has the words that the model quoted, and the sources that they rest on."""

    path: str
    line: int  # 0 if it does not have them
    sources: list[Dated]


def deep_findings(
    wiki: Wiki, within: tuple[str, ...] = ("",), progress: Progress | None = None
) -> list[Finding]:
    """Return what the model finds, as lint findings.

    `within` holds the prefixes of the pages to start from, each ending in a slash.
    """
    issues, undone = audit(open_model(wiki), working_tree(wiki), within, progress)
    return [*map(_finding_of, issues), *undone]


def audit(
    model: Model, now: Snapshot, within: tuple[str, ...] = ("",), progress: Progress | None = None
) -> tuple[list[Issue], list[Finding]]:
    """Have the model read each page together with its nearest ones.

    It returns the issues, and findings for what was not read. An unchanged group costs nothing.
    """
    pages = sorted(path for path in now.pages() if _is_auditable(now, path))
    names = PageNames(now)
    unread: dict[str, str] = {}  # each page that was not read in full, and why
    left = []
    seeds = [path for path in pages if f"{path}/".startswith(within)]
    allowance = model.wiki.settings["model"]["deep_questions"]
    found = {}
    with traces.run(model.wiki, "audit", few(seeds, 3)):
        for seed, group in _groups(now, pages, seeds):
            if progress:
                progress(seeds.index(seed), len(seeds))
            material = {"pages": page_excerpts(now, group, 2 * model.chunk_size)}
            if sources := cited_sources(now, group):
                material["cited_sources"] = sources
            if cached_answer(model, "audit", material, _SCHEMA) is None:
                allowance -= 1
            if allowance < 0:
                left = [over_limit(seed, "Pages not yet read", len(seeds) - seeds.index(seed))]
                break
            for issue in _ask(model, now, material, unread):
                if open_issue := _still_open(names, issue):
                    found[_identity(open_issue)] = open_issue
    undone = [
        incomplete(path, f"The page was not fully checked. {why}", _UNREAD_HINT)
        for path, why in unread.items()
    ]
    return list(found.values()), undone + left


def _groups(now: Snapshot, pages: list[str], seeds: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each seed with its nearest pages, unless all of them were read together already."""
    allowed = set(pages)
    together: set[tuple[str, str]] = set()
    for seed in seeds:
        near = [path for path in _nearest(now, seed) if path in allowed and path != seed]
        group = sorted([seed, *near[: GROUP_SIZE - 1]])
        pairs = set(combinations(group, 2))
        if not pairs or not pairs <= together:
            together |= pairs
            yield seed, group


def _nearest(now: Snapshot, path: str) -> list[str]:
    """Return a page's neighbours: those both linked and alike first, then those that are either."""
    query = f"{now.title(path)} {now.fields(path).get('description', '')}"[:LONGEST]
    alike = [hit.path for hit in search(now.wiki, query, 2 * GROUP_SIZE).hits]
    linked = link_graph(now).neighbours(path)
    both = [other for other in alike if other in linked]
    return list(dict.fromkeys([*both, *alike[:3], *linked, *alike]))


def _is_auditable(now: Snapshot, path: str) -> bool:
    """Return whether a page is knowledge, or a source's summary, that claims to hold today."""
    fields = now.fields(path)
    is_summary = fields.get("type") == SUMMARY_TYPE and "stale" not in fields
    is_wanted = is_ordinary(now, path) or (is_summary and is_readable(now, path))
    return is_wanted and is_current(now, path)


def _ask(model: Model, now: Snapshot, material: Json, unread: dict[str, str]) -> list[Issue]:
    """Return the issues in one group of pages, and add to `unread` what was not checked."""
    paths = [page["path"] for page in material["pages"]]
    cut = (page["path"] for page in material["pages"] if page.get("cut"))
    unread |= dict.fromkeys(cut, "It is longer than `chunk_size` allows, so only its start was.")

    def check(answer: Json) -> list[str]:
        return [it for it in _located(now, paths, answer) if isinstance(it, str)]

    try:
        answer = best_effort(model, "audit", material, _SCHEMA, check)
    except Unreachable:
        raise
    except ModelError as error:  # of this group alone
        unread |= dict.fromkeys(paths, error.message)
        return []
    reports = list(_located(now, paths, answer))
    if problem := next((it for it in reports if isinstance(it, str)), ""):
        unread[paths[0]] = f"A report was dropped. {problem}"
    return [it for it in reports if isinstance(it, Issue)]


def _located(now: Snapshot, paths: list[str], answer: Json) -> Iterator[Issue | str]:
    """Yield each report as an issue, or else what is wrong with it."""
    reports = [(kind, entry) for kind, entries in answer.items() for entry in entries]
    for kind, entry in reports:
        path = entry["path"]
        other = entry.get("other", "")
        if path not in paths or ("other" in entry and (other not in paths or other == path)):
            yield f"`{path}` and `{other}` must be different pages among those given."
            continue
        here = _find(now, path, entry["passage"])
        # A report that quotes no other page points at that page's start.
        there = _Passage(other, 1, [])
        if "other_passage" in entry:
            there = _find(now, other, entry["other_passage"])
        if not here.line:
            yield f"{path} does not say `{entry['passage'][:200]}`."
        elif not there.line:
            yield f"{other} does not say `{entry['other_passage'][:200]}`."
        else:
            why = one_line(entry["why"])[:_MAX_WHY]
            title = as_field(entry.get("title", ""))
            order = _order(here, there) if kind == "contradictions" else ""
            yield Issue(kind, path, here.line, why, other, there.line, title, order)


def _find(now: Snapshot, path: str, passage: str) -> _Passage:
    """Look for a passage in a page. If it cites nothing, it rests on the page's `sources`."""
    content = text_as_saved(now.read(path))
    page = now.page(path)
    found = find_quote(SourceText(None, content[page.body_start :]), passage)
    if not found:
        return _Passage(path, 0, [])
    start, end = page.body_start + found.start, page.body_start + found.end
    quoted = [it for it in sentences(content, page.body_start) if it.start < end and it.end > start]
    cited = sources_of(now, path, [link for sentence in quoted for link in sentence.links])
    listed = sources_of(now, path, [link for link in page.links if link.field == "sources"])
    return _Passage(path, line_at(content, start), cited or listed)


def _order(one: _Passage, other: _Passage) -> str:
    """Return a sentence that says which of two passages has the later source, if that is known."""

    def cited(passage: _Passage) -> str:
        names = ", ".join(source.shown for source in passage.sources)
        return f"{passage.path} cites {names or 'no source'}"

    side = later_side(one.sources, other.sources)
    if side == "unknown":
        return f"It is not known which is the later: {cited(one)}, and {cited(other)}."
    later, earlier = (one, other) if side == "old" else (other, one)
    return f"{cited(later)}, which is the later; {cited(earlier)}."


def _still_open(names: PageNames, issue: Issue) -> Issue | None:
    """Return what is left to do about an issue, if anything.

    A gap that a page fills already is only a missing link, and a link that exists is nothing.
    """
    if issue.kind == "gaps" and (existing := names.find(issue.title)):
        issue = issue._replace(kind="links", other=existing)
    linked = {edge.target for edge in link_graph(names.now).outgoing(issue.path)}
    if issue.kind in ("links", "filled") and issue.other in (issue.path, *linked):
        return None
    return None if issue.kind == "gaps" and not issue.title else issue


def _identity(issue: Issue) -> object:
    """Return a key that all reports of one issue share.

    Groups overlap, so the same thing can be reported twice, and from either side.
    """
    if issue.kind == "contradictions":
        return frozenset({(issue.path, issue.line), (issue.other, issue.other_line)})
    return issue.title.casefold() if issue.kind == "gaps" else (issue.kind, issue.path, issue.other)


def _finding_of(issue: Issue) -> Finding:
    rule, severity, template = _RULES[issue.kind]
    message = f"{template.format_map(issue._asdict())} {issue.why}".strip()
    hint = f"{issue.order} Keep both, each with its source. {_HINT}" if issue.order else _HINT
    return Finding(issue.path, issue.line, rule, message, hint, severity)


def over_limit(path: str, what: str, number: int) -> Finding:
    """Return the finding that a run stopped at `deep_questions`."""
    hint = "Run it again to go on, or raise `deep_questions` under [model]."
    return incomplete(path, f"{what}, from this one on: {number:,}.", hint)


def incomplete(path: str, message: str, hint: str = "Run it again.") -> Finding:
    """Return a finding that some work was left undone."""
    return Finding(path, 1, "deep-incomplete", message, hint, "info")
