"""Save what a session learned, and what comes next.

  lore crystallize --minimal <<'JSON'
  {"summary": "Added retries", "next": "- Test the timeout"}
  JSON

One JSON payload becomes pages, decisions, the project's handoff, a session log and a log line:
all in one commit, or nothing. Sending the same payload again changes nothing.
"""

import argparse
import sys
from pathlib import Path

from loregate.cli.arguments import add_json, open_wiki
from loregate.cli.output import plain, print_json, say, warn_of
from loregate.sessions.crystallize import Crystallized, crystallize
from loregate.sessions.payload import MAX_PAYLOAD_BYTES, Payload, payload_schema, read_payload
from loregate.sessions.seen import KEPT_HEADING
from vault.errors import UsageError

GROUP = "Write"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("payload", nargs="?", default="-", metavar="FILE", help="the payload (default: stdin)")
    add("--minimal", action="store_true", help="require only `summary` and `next`")
    add("--check", "--dry-run", action="store_true", help="run every check and write nothing")
    add("--schema", action="store_true", help="print the payload's JSON Schema")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.schema:
        print_json(payload_schema())
        return 0
    wiki, payload = open_wiki(args), _payload(args.payload)
    done = crystallize(wiki, payload, Path.cwd(), minimal=args.minimal, check=args.check)
    warn_of(done.outcome)
    if args.json:
        result = plain(done)
        print_json(result.pop("outcome") | result)
    else:
        _show(done, "Would write" if args.check else "Wrote")
    return 0


def _payload(name: str) -> Payload:
    if name != "-":
        with open(name, "rb") as file:
            return read_payload(file.read(MAX_PAYLOAD_BYTES + 1), name)
    if sys.stdin.isatty():
        raise UsageError("There is no payload.", "Name a JSON file, or pipe one in; see --schema.")
    return read_payload(sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1), "stdin")


def _show(done: Crystallized, verb: str) -> None:
    say("\n".join(f"{verb} {path}" for path in done.outcome.written) or "This is saved already.")
    for path in done.kept_both:
        say(f"{path} had text that this session has not read. It is kept, under `{KEPT_HEADING}`.")
