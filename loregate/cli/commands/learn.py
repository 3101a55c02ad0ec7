"""The `learn` command, which brings a machine's history in as proposals."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from loregate.cli.asking import can_ask, confirm
from loregate.cli.command import DRY_RUN, JSON, argument, command, switch
from loregate.cli.output import Lines, Warn, print_result, progress, warn
from loregate.synthesis.learn.run import DEFAULT_BUDGET, Learner, LearnReport
from loregate.synthesis.models.asking import Model, NoModel, open_model
from vault.display import count
from vault.errors import UsageError
from vault.wiki import Wiki, find_wiki


@command(
    "Write",
    argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="read only these transcripts, memory files, exports or folders",
    ),
    switch("--no-model", help="send nothing to a model: only rules, and pages from memory files"),
    argument(
        "--budget",
        type=int,
        default=DEFAULT_BUDGET,
        metavar="N",
        help=f"send the model at most N parts of conversations (default: {DEFAULT_BUDGET})",
    ),
    DRY_RUN,
    JSON,
)
def learn_command(args: Namespace) -> int:
    """Propose rules and pages from your past sessions and memory files.

    It reads this machine's Claude Code and Codex transcripts, session records, CLAUDE.md and
    auto-memory files, or the paths that you name, such as the zip of a ChatGPT or Claude export.
    A repeated correction becomes a draft of a rule; a model adds decisions and lessons. All of it
    waits in review/, and another run goes on where this one stopped.

    Exits 1 if a file could not be read, or the model failed.
    """
    if args.budget < 0:
        raise UsageError("--budget cannot be negative.", "Give the number of parts to send.")
    wiki = find_wiki(args.wiki)
    model = None if args.no_model else _model_if_any(wiki)
    learner = Learner(wiki, model, args.budget, dry_run=args.dry_run)
    with progress("Reading") as report_progress:
        learner.read(args.paths, report_progress)
    if model and learner.parts and _may_send(learner, model, args):
        with progress(f"Asking {model.label}") as report_progress:
            learner.ask_model(report_progress)
    report = learner.report
    value = asdict(report) | {"proposed": report.proposed}
    print_result(args, value, _report_lines(report, dry_run=args.dry_run))
    return 1 if report.failures else 0


def _model_if_any(wiki: Wiki) -> Model | None:
    try:
        return open_model(wiki)
    except NoModel as lack:
        warn(lack.message, "Going on without one: it would add decisions and lessons.")
        return None


def _may_send(learner: Learner, model: Model, args: Namespace) -> bool:
    """Say how much would be sent and, at a terminal, ask."""
    kilobytes = max(1, round(sum(part.size for part in learner.parts) / 1000))
    share = f"{len(learner.parts):,} of {count(learner.report.parts_left, 'unread part')}"
    verb = "Would send" if args.dry_run else "About to send"
    warn(
        f"{verb} {kilobytes:,} KB of masked conversation to {model.label}: {share}.",
        "--budget sets how many, and --no-model sends nothing.",
    )
    return not args.dry_run and (not can_ask() or confirm("Send them?"))


def _report_lines(report: LearnReport, *, dry_run: bool) -> Lines:
    yield from map(Warn, dict.fromkeys(report.failures))
    read = f"{count(report.sessions, 'session')} and {count(report.memory_files, 'memory file')}"
    yield f"Read {read}."
    if report.skipped_rows:
        yield f"Skipped {count(report.skipped_rows, 'malformed or overlong row')}."
    for each in report.proposed:
        yield f"  {each.kind}: {each.title}\n    {each.path}"
    if report.unverified:
        yield f"Dropped {report.unverified} of the model's finds, for words that nobody said."
    if not report.proposed:
        yield "There is nothing new to propose."
    elif dry_run:
        yield f"Would make {count(len(report.proposed), 'proposal')}. Nothing was written."
    else:
        yield f"Made {count(len(report.proposed), 'proposal')}. `lore review` lists what waits."
    if any(each.project.startswith("-") for each in report.proposed):
        yield (
            "Some rules are for a folder that is no project of this wiki. "
            "`lore new project NAME --dir FOLDER` makes it one."
        )
    if report.parts_left and not dry_run:
        yield f"The model has {count(report.parts_left, 'part')} left; `lore learn` goes on."
