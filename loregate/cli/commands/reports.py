"""The commands that show what is there: `graph`, `stats` and `trace`.

The figures of `stats` need the gate, which is heavy, so only `stats` imports them.
"""

from argparse import Namespace
from typing import Any

from loregate.cli.arguments import positive, wiki_path
from loregate.cli.command import JSON, argument, command, one_of, switch
from loregate.cli.output import Lines, print_result
from loregate.synthesis import traces
from loregate.upkeep.graph import ABOUT_A_PAGE, VIEWS, GraphAnswer, as_dot, as_mermaid, ask_graph
from vault.display import count, json_data
from vault.errors import UsageError
from vault.wiki import Wiki, find_wiki

_DRAWINGS = {"mermaid": as_mermaid, "dot": as_dot}
# The command that deals with each figure of `lore stats`.
_NEXT_STEPS = {
    "orphans": "lore graph orphans",
    "wanted": "lore lint",
    "overdue": "lore verify",
    "stale": "lore verify",
    "in_review": "lore review",
    "uncommitted": "lore sync",
    "errors": "lore lint",
    "warnings": "lore lint",
}


@command(
    "Find",
    argument("view", nargs="?", default="all", choices=(*VIEWS, "neighbors"), help="what to show"),
    argument("page", nargs="?", metavar="PAGE", help="for backlinks and neighbours"),
    argument("--depth", type=positive, default=1, help="how many links away to go"),
    argument("--limit", type=positive, default=10, help="how many hubs to show"),
    argument(
        "--format", choices=("text", "json", *_DRAWINGS), default="text", help="how to write it"
    ),
    JSON,
)
def graph_command(args: Namespace) -> int:
    """Show backlinks, neighbours, hubs or orphans, or write the link graph.

    Edges are links_to, cites, related, supersedes and contradicts. Links in logs and in the
    catalogue do not count. Any view can be written as JSON, Mermaid or DOT.
    """
    wiki = find_wiki(args.wiki)
    view = args.view.replace("neighbors", "neighbours")
    if (view in ABOUT_A_PAGE) != bool(args.page):
        need = "takes no" if args.page else "needs a"
        raise UsageError(f"`lore graph {view}` {need} PAGE.", "Try: lore graph backlinks kiln")
    page = wiki_path(wiki, args.page) if args.page else ""
    answer = ask_graph(wiki, view, page, args.depth, args.limit)
    if args.format == "json":
        args.json = True
    print_result(args, answer, _graph_lines(answer, view, args.format))
    return 0


def _graph_lines(answer: GraphAnswer, view: str, output_format: str) -> Lines:
    if output_format in _DRAWINGS:
        yield _DRAWINGS[output_format](answer.nodes, answer.edges)
        return
    for node in answer.nodes:
        if node.path in answer.notes:
            note = answer.notes[node.path]
            yield f"{node.path}  {node.title}  ({note})" if note else f"{node.path}  {node.title}"
    if view == "all":
        yield f"{count(len(answer.nodes), 'node')} and {count(len(answer.edges), 'edge')}."
        yield "Ask for `backlinks PAGE`, `neighbours PAGE`, `hubs` or `orphans`, or give --format."
    elif not answer.notes:
        yield f"No {view}."


@command(
    "Find",
    argument(
        "--week",
        nargs="?",
        const="",
        metavar="WHEN",
        help="the use in the week of a day, or in one such as 2026-W05 (default: this week)",
    ),
    switch("--write", help="write the week's journal page"),
    JSON,
)
def stats_command(args: Namespace) -> int:
    """Show the wiki's size and health, or a week's use of it.

    lore stats --week                    lookups, hits, ingests, corrections and injected tokens
    lore stats --week 2026-W05 --write   also put them on that week's page in journal/weekly/
    """
    if args.week is not None:
        _print_week(find_wiki(args.wiki), args)
    elif args.write:
        raise UsageError("`--write` goes with `--week`.", "Run `lore stats --week --write`.")
    else:
        from loregate.upkeep.stats import stats

        figures = json_data(stats(find_wiki(args.wiki)))
        print_result(args, figures, _stats_lines(figures))
    return 0


def _print_week(wiki: Wiki, args: Namespace) -> None:
    from loregate.sessions.week import week_page, week_usage, write_week

    week = week_usage(wiki, args.week)
    lines = [f"Week {week.week}, {week.first_day} to {week.last_day}"]
    lines += [f"  {what:<17}{figure}" for what, figure in week.rows()]
    page = None
    if args.write:
        write_week(wiki, week)
        page = week_page(week)
        lines.append(f"Wrote {page}")
    print_result(args, json_data(week) | {"page": page}, lines)


def _stats_lines(figures: dict[str, Any]) -> Lines:
    notes = {name: f"`{next_step}`" for name, next_step in _NEXT_STEPS.items()}
    notes["pages"] = ", ".join(f"{total:,} {kind}" for kind, total in figures["types"].items())
    for name, total in figures.items():
        if isinstance(total, int):
            note = notes.get(name, "") if total else ""
            yield f"{name.replace('_', ' ').capitalize():<12}{total:>8,}  {note}".rstrip()


@command(
    "Keep",
    argument("run", nargs="?", metavar="RUN", help="a run's id, its start, or `last`"),
    one_of(
        argument("--text", metavar="HASH", help="print one prompt, reply or chunk"),
        switch("--clear", help="delete every trace"),
    ),
    JSON,
)
def trace_command(args: Namespace) -> int:
    """Read what was sent to the model, and what came back.

    Runs are recorded only with LORE_TRACE=1. They are masked, and stay on this machine.
    With no argument, it lists them.
    """
    if args.run and (args.text or args.clear):
        raise UsageError("A RUN goes with neither `--text` nor `--clear`.", "Give one of them.")
    wiki = find_wiki(args.wiki)
    none = ["No traces. Run a command with LORE_TRACE=1 to record one."]
    if args.clear:
        traces.clear(wiki)
        print_result(args, {"runs": []}, ["The traces are deleted."])
    elif args.text:
        text = traces.text(wiki, args.text)
        print_result(args, {"text": text}, [text] if text else none)
    elif args.run:
        events = traces.events(wiki, args.run)
        print_result(args, {"events": events}, [_event_line(event) for event in events] or none)
    else:
        runs = traces.runs(wiki)
        print_result(args, {"runs": runs}, [_run_line(run) for run in runs] or none)
    return 0


def _run_line(run: traces.Run) -> str:
    name = f"{run.name}: {run.subject}" if run.subject else run.name
    return f"{run.id}  {name}  {count(run.questions, 'question')}  {run.outcome}"


def _event_line(event: traces.Event) -> str:
    details = {key: value for key, value in event.items() if key not in ("time", "event", "texts")}
    details |= {name: digest[:12] for name, digest in event.get("texts", {}).items()}
    pairs = "  ".join(f"{key}={value}" for key, value in details.items())
    time_of_day = event.get("time", "")[11:19]
    return f"{time_of_day}  {event['event']:<8} {pairs}"
