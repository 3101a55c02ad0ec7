"""Printing. Results go to stdout; warnings, progress and errors to stderr."""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from loregate.gate.check import Finding
from loregate.upkeep.report import Report
from vault.secrets import mask

if TYPE_CHECKING:
    from loregate.gate.change import Outcome


def say(text: str = "") -> None:
    print(_inert(text))


def say_paged(text: str) -> None:
    """At a terminal, what is longer than the screen goes through the user's pager."""
    import shutil

    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if not at_terminal or text.count("\n") < shutil.get_terminal_size().lines:
        return say(text)
    import pydoc

    sys.stdout.flush()
    return pydoc.pager(_inert(text))


def warn(message: str, hint: str = "") -> None:
    print(_inert(f"lore: {message}" + (f"\n  {hint}" if hint else "")), file=sys.stderr)


def agrees(question: str) -> bool:
    """Ask the person at the terminal. Anything but a yes is a no."""
    sys.stdout.flush()
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def print_json(value: Any) -> None:
    """Print JSON, with each NamedTuple as an object."""
    print(json.dumps(plain(value), ensure_ascii=False, indent=2, default=str))


def plain(value: Any) -> Any:
    """The value as dicts and lists. A credential in a finding's file name is masked.

    Nothing else is: a program needs other paths, ids and addresses as they are.
    """
    # Told by its fields, since importing `Finding` would slow every command that prints.
    if getattr(value, "_fields", ())[:3] == ("path", "line", "rule"):
        value = value._replace(path=mask(value.path), hint=mask(value.hint))
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `report(done, total)`. A bar appears on a terminal, and only once work is reported."""
    bars: list[Any] = []

    def report(done: int, total: int) -> None:
        if not bars and done < total and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bars.append(Progress(console=Console(stderr=True), transient=True))
            bars[0].add_task(label)
            bars[0].start()
        for bar in bars:
            bar.update(bar.task_ids[0], completed=done, total=total)

    try:
        yield report
    finally:
        for bar in bars:
            bar.stop()


def _inert(text: str) -> str:
    """Text from a page must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def print_findings(findings: list[Finding]) -> None:
    for finding in findings:
        say(str(finding._replace(hint=mask(finding.hint))))  # a hint can repeat the file's name


def summary(findings: list[Finding]) -> str:
    totals = Counter(finding.severity for finding in findings)
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    parts = [count(totals[severity], noun) for severity, noun in nouns.items() if totals[severity]]
    return ", ".join(parts) + "." if parts else "No findings."


def warn_of(outcome: "Outcome") -> None:
    """Show, on stderr, what a write that went through still has to say."""
    for finding in outcome.findings:
        warn(str(finding))
    if outcome.not_committed:
        warn("The files are written, but not committed.", outcome.not_committed)


def print_plan(report: Report) -> None:
    for step in report.steps:
        say(f"  {step}")
    for note in report.left:
        say(note)


def print_report(report: Report, args: argparse.Namespace) -> int:
    if args.json:
        print_json(report)
        return 0
    if report.steps:
        say("Would:" if args.dry_run else "Done, and not yet committed:")
    print_plan(report)
    for finding in report.findings:
        warn(str(finding))
    return 0
