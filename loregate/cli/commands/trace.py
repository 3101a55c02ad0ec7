"""Read what was sent to the model, and what came back.

Runs are recorded only with LORE_TRACE=1. They are masked, and stay on this machine.
With no argument, it lists them.
"""

import argparse

from loregate.cli.arguments import add_json, open_wiki
from loregate.cli.output import count, print_json, say
from loregate.synthesis import traces
from vault.errors import UsageError

GROUP = "Keep"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="a run's id, its start, or `last`")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--text", metavar="HASH", help="print one prompt, reply or chunk")
    choice.add_argument("--clear", action="store_true", help="delete every trace")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.run and (args.text or args.clear):
        raise UsageError("A RUN goes with neither `--text` nor `--clear`.", "Give one of them.")
    wiki = open_wiki(args)
    if args.clear:
        traces.clear(wiki)
        value, lines = dict[str, object](runs=[]), ["The traces are deleted."]
    elif args.text:
        text = traces.text(wiki, args.text)
        value, lines = {"text": text}, [text]
    elif args.run:
        events = traces.events(wiki, args.run)
        value, lines = {"events": events}, [_event_line(event) for event in events]
    else:
        runs = traces.runs(wiki)
        value, lines = {"runs": runs}, [_run_line(each) for each in runs]
    if args.json:
        print_json(value)
    else:
        say("\n".join(lines) or "No traces. Run a command with LORE_TRACE=1 to record one.")
    return 0


def _run_line(run: traces.Run) -> str:
    return f"{run.id}  {run.name}  {count(run.questions, 'question')}  {run.outcome}"


def _event_line(event: traces.Event) -> str:
    details = {key: value for key, value in event.items() if key not in ("time", "event", "texts")}
    details |= {name: digest[:12] for name, digest in event.get("texts", {}).items()}
    pairs = "  ".join(f"{key}={value}" for key, value in details.items())
    return f"{event.get('time', '')[11:19]}  {event['event']:<8} {pairs}"
