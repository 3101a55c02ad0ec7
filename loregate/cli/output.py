"""Printing. Results go to stdout; warnings, progress and errors to stderr."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from vault.display import count, json_data
from vault.secrets import mask

if TYPE_CHECKING:  # not imported, so that `lore search` loads no part of the gate
    from argparse import Namespace

    from loregate.gate.change import Outcome
    from loregate.gate.check import Finding

_SEVERITY_NOUNS = {"error": "error", "warning": "warning", "info": "note"}


class Warn(NamedTuple):
    """A line of a result that goes to stderr."""

    message: str
    hint: str = ""


Lines = Iterable[str | Warn]


def print_result(args: "Namespace", value: Any, lines: Lines) -> None:
    """Print a command's result: `value` under `--json`, and otherwise `lines`."""
    if args.json:
        print_json(value)
    else:
        print_lines(lines)


def print_json(value: Any) -> None:
    """Print a value as JSON."""
    print(json.dumps(json_data(value), ensure_ascii=False, indent=2, default=str))


def print_lines(lines: Lines) -> None:
    """Print each line to its stream."""
    for line in lines:
        if isinstance(line, Warn):
            sys.stdout.flush()  # so that the order holds in a pipe too
            warn(line.message, line.hint)
        else:
            say(line)


def say(text: str) -> None:
    """Print text to stdout."""
    print(_without_controls(text))


def say_paged(text: str) -> None:
    """Print text; at a terminal, through the user's pager if it is longer than the screen."""
    import pydoc  # these two are slow to load, and seldom needed
    import shutil

    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if at_terminal and text.count("\n") >= shutil.get_terminal_size().lines:
        sys.stdout.flush()
        pydoc.pager(_without_controls(text))
    else:
        say(text)


def warn(message: str, hint: str = "") -> None:
    """Print a message to stderr, with its hint on a line below."""
    text = f"lore: {message}\n  {hint}" if hint else f"lore: {message}"
    print(_without_controls(text), file=sys.stderr)


def finding_lines(findings: Iterable["Finding"]) -> list[str]:
    """Return a line for each finding. The hint is masked, as it can repeat the file's name."""
    return [str(finding._replace(hint=mask(finding.hint))) for finding in findings]


def finding_totals(findings: Iterable["Finding"]) -> str:
    """Return how many findings there are of each severity, as a sentence."""
    totals = Counter(finding.severity for finding in findings)
    parts = [count(totals[kind], noun) for kind, noun in _SEVERITY_NOUNS.items() if totals[kind]]
    return ", ".join(parts) + "." if parts else "No findings."


def write_warnings(outcome: "Outcome") -> Lines:
    """Yield the warnings of a write that went through."""
    for finding in outcome.findings:
        yield Warn(str(finding))
    if outcome.not_committed:
        yield Warn("The files are written, but not committed.", outcome.not_committed)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `report(done, total)`. A bar appears on a terminal, and only once work is reported."""
    bar = None

    def report(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and done < total and sys.stderr.isatty():
            from rich.console import Console  # slow to load, and most runs draw no bar
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True)
            bar.add_task(label)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    try:
        yield report
    finally:
        if bar is not None:
            bar.stop()


def _without_controls(text: str) -> str:
    """Drop control characters, so that text from a page cannot drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
