"""Keep documents as sources, and work what they say into the wiki.

Each document is one commit: the original, its text, a summary, and the pages that it bears on.
With no model, the summary is a draft of verbatim passages, which a later run finishes.
With no argument, it takes inbox/, the URLs in inbox/urls.txt, and the drafts.
It exits with 1 if an input was refused, or if the model failed.
"""

import argparse
from collections.abc import Callable
from contextlib import ExitStack

from loregate.cli.arguments import add_dry_run, add_json, open_wiki
from loregate.cli.output import print_json, progress, say, warn
from loregate.synthesis.ingest.batch import ingest
from loregate.synthesis.ingest.report import Result, Step

GROUP = "Write"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="*", metavar="PATH_OR_URL", help="files, folders or URLs")
    parser.add_argument("--no-model", action="store_true", help="write only a draft summary")
    parser.add_argument("--no-commit", action="store_true", help="leave the files uncommitted")
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki = open_wiki(args)
    with _Bar() as bar:

        def show(result: Result) -> None:
            bar.close()
            if not args.json:
                _print(result)

        report = ingest(
            wiki,
            args.inputs,
            use_model=not args.no_model,
            dry_run=args.dry_run,
            commit=not args.no_commit,
            progress=bar.advance,
            on_result=show,
        )
    if report.sources or args.dry_run:
        for note in report.notes:
            warn(note)
    if args.json:
        print_json({**report._asdict(), "wiki": wiki.root})
    elif not report.sources:
        say("Nothing is waiting. Put documents in inbox/, or name a file, a folder or a URL.")
    elif args.dry_run:
        say("This was a dry run: nothing was written.")
    return 0 if report.ok else 1


class _Bar(ExitStack):
    """One bar at a time, for the stage that is under way."""

    _label = ""
    _report: Callable[[int, int], None]

    def advance(self, step: Step) -> None:
        name = step.input.rpartition("/")[2][:40].replace("[", "(")  # a bracket is markup to rich
        label = f"{step.number}/{step.inputs} {step.stage} {''.join(filter(str.isprintable, name))}"
        if label != self._label:
            self.close()
            self._label, self._report = label, self.enter_context(progress(label))
        self._report(step.done, step.total)


def _print(result: Result) -> None:
    outcome = f"-> {result.path}" if result.status == "added" else f"({result.reason})"
    is_stored_name = result.input in (result.path, result.text_path) and result.status != "added"
    say(f"{result.status}: {result.path if is_stored_name else f'{result.input} {outcome}'}")
    summary = "draft summary" if result.synthesis == "draft" else "summary"
    lists = {
        summary: [result.summary or ""] if result.synthesis else [],
        "written": result.pages,
        "probably affects": result.affects,
        "waits for `lore review`": result.review,
    }
    lines = [f"{name}: {', '.join(paths)}" for name, paths in lists.items() if paths]
    for line in (*lines, *result.notes):
        say(f"  {line}")
    if result.error:
        warn(result.error)
