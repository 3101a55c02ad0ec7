"""`lore lint --deep`: a model reads related pages. It must quote them, and never blocks."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from loregate.gate.check import Finding
from loregate.search.index import Progress
from loregate.search.query import LONGEST
from loregate.search.search import search
from loregate.sources.quotes import find_quote
from loregate.sources.text import SourceText
from loregate.synthesis import traces
from loregate.synthesis.ingest.related import page_excerpts
from loregate.synthesis.ingest.subject import is_draft
from loregate.synthesis.models.asking import Model, ask_once, cached_answer, open_model
from loregate.synthesis.models.protocol import TEXT, BadReply, Json, Rejected, list_of, object_of
from loregate.synthesis.page_access import PageNames, is_ordinary, is_readable
from vault.links.graph import link_graph
from vault.pages.cards import RETIRED
from vault.pages.escape import link_label
from vault.pages.types import SUMMARY_TYPE
from vault.snapshot import Snapshot, working_tree
from vault.text import line_at, one_line, text_as_saved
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


class Issue(NamedTuple):
    """One thing that the model reported, with its quotes found in the pages."""

    kind: str  # a key of the schema
    path: str
    line: int
    why: str
    other: str = ""
    other_line: int = 0
    title: str = ""  # of a missing page


class Audit(NamedTuple):
    """The issues that a run found, and the pages that it did not cover."""

    issues: list[Issue]
    unread: dict[str, str]  # each page that was not read in full, and why
    left: list[str]  # pages that are over this run's limit


def deep_findings(
    wiki: Wiki, within: tuple[str, ...] = ("",), progress: Progress | None = None
) -> list[Finding]:
    """Return what the model finds, as lint findings.

    `within` holds the prefixes of the pages to start from, each ending in a slash.
    """
    result = audit(open_model(wiki), working_tree(wiki), within, progress)
    return [*map(_finding_of, result.issues), *omissions(result)]


def audit(
    model: Model, now: Snapshot, within: tuple[str, ...] = ("",), progress: Progress | None = None
) -> Audit:
    """Have the model read each page together with its nearest ones.

    `within` holds path prefixes. Unchanged groups are answered from the cache, at no cost.
    """
    pages = _auditable(now)
    names = PageNames(now)
    result = Audit([], {}, [])
    seeds = [path for path in pages if f"{path}/".startswith(within)]
    allowance = model.wiki.settings["model"]["deep_questions"]
    found = {}
    with traces.run(model.wiki, "audit"):
        for seed, group in _groups(now, pages, seeds):
            if progress:
                progress(seeds.index(seed), len(seeds))
            material = {"pages": page_excerpts(now, group, 2 * model.chunk_size)}
            if cached_answer(model, "audit", material, _SCHEMA) is None:
                allowance -= 1
            if allowance < 0:
                result.left.extend(seeds[seeds.index(seed) :])
                break
            for issue in _ask(model, now, material, result.unread):
                if open_issue := _still_open(names, issue):
                    found[_identity(open_issue)] = open_issue
    return result._replace(issues=list(found.values()))


def _auditable(now: Snapshot) -> list[str]:
    """Return the pages whose knowledge claims to hold today."""
    return sorted(path for path in now.pages() if _is_current_knowledge(now, path))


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


def _is_current_knowledge(now: Snapshot, path: str) -> bool:
    fields = now.fields(path)
    if fields.get("status") in RETIRED or is_draft(now, path):
        return False
    is_summary = fields.get("type") == SUMMARY_TYPE and "stale" not in fields
    return is_ordinary(now, path) or (is_summary and is_readable(now, path))


def _ask(model: Model, now: Snapshot, material: Json, unread: dict[str, str]) -> list[Issue]:
    """Return the issues in one group of pages, and add to `unread` what was not checked."""
    paths = [page["path"] for page in material["pages"]]
    cut = (page["path"] for page in material["pages"] if page.get("cut"))
    unread |= dict.fromkeys(cut, "It is longer than `chunk_size` allows, so only its start was.")

    def check(answer: Json) -> list[str]:
        return [it for it in _located(now, paths, answer) if isinstance(it, str)]

    try:
        answer = ask_once(model, "audit", material, _SCHEMA, check)
    except Rejected as rejection:
        answer = rejection.answer
        unread[paths[0]] = f"A report was dropped. {rejection.problems[0]}"
    except BadReply as error:
        unread |= dict.fromkeys(paths, error.message)
        return []
    return [it for it in _located(now, paths, answer) if isinstance(it, Issue)]


def _located(now: Snapshot, paths: list[str], answer: Json) -> Iterator[Issue | str]:
    """Yield each report as an issue, or else what is wrong with it."""
    reports = [(kind, entry) for kind, entries in answer.items() for entry in entries]
    for kind, entry in reports:
        path = entry["path"]
        other = entry.get("other", "")
        if path not in paths or ("other" in entry and (other not in paths or other == path)):
            yield f"`{path}` and `{other}` must be different pages among those given."
            continue
        line = _line(now, path, entry["passage"])
        # A report that quotes no other page points at that page's start.
        other_line = _line(now, other, entry["other_passage"]) if "other_passage" in entry else 1
        if not line:
            yield f"{path} does not say `{entry['passage'][:200]}`."
        elif not other_line:
            yield f"{other} does not say `{entry['other_passage'][:200]}`."
        else:
            why = one_line(entry["why"])[:_MAX_WHY]
            title = link_label(entry.get("title", ""))
            yield Issue(kind, path, line, why, other, other_line, title[:120])


def _line(now: Snapshot, path: str, passage: str) -> int:
    """Return the line on which a page has `passage`, or 0."""
    content = text_as_saved(now.read(path))
    start = now.page(path).body_start
    found = find_quote(SourceText(None, content[start:]), passage)
    return line_at(content, start + found.start) if found else 0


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
    return Finding(issue.path, issue.line, rule, message, _HINT, severity)


def omissions(result: Audit) -> Iterator[Finding]:
    """Yield a finding for each page that was not fully read, and one if the limit was reached."""
    for path, why in result.unread.items():
        hint = "Try again, split the page, or change `chunk_size` or the model under [model]."
        yield incomplete(path, f"The page was not fully checked. {why}", hint)
    if result.left:
        yield over_limit(
            result.left[0], f"Pages not yet read, from this one on: {len(result.left):,}."
        )


def over_limit(path: str, message: str) -> Finding:
    """Return the finding that a run stopped at `deep_questions`."""
    return incomplete(
        path, message, "Run it again to go on, or raise `deep_questions` under [model]."
    )


def incomplete(path: str, message: str, hint: str) -> Finding:
    """Return a finding that some work was left undone."""
    return Finding(path, 1, "deep-incomplete", message, hint, "info")
