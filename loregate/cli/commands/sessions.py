"""The commands that carry work from one session to the next: `resume`, `crystallize`, `decline`."""

import sys
from argparse import Namespace
from pathlib import Path

from loregate.cli.command import JSON, argument, command, switch
from loregate.cli.output import Lines, print_json, print_lines, print_result, say, write_warnings
from loregate.sessions.crystallize import Crystallized, crystallize
from loregate.sessions.handoff import KEPT_HEADING
from loregate.sessions.payload import MAX_PAYLOAD_BYTES, Payload, payload_schema, read_payload
from loregate.sessions.projects import decline
from loregate.sessions.resume import Resumed, resume
from vault.display import count, json_data
from vault.errors import UsageError
from vault.projects import checkout_root
from vault.wiki import Wiki, find_wiki


@command(
    "Find",
    argument("project", nargs="?", metavar="PROJECT", help="a project's slug"),
    argument("--session", default="", metavar="ID", help="the id that an earlier call printed"),
    JSON,
)
def resume_command(args: Namespace) -> int:
    """Show what comes next in a project, and where it stands.

    Without a name, it takes the project of the current folder. It changes nothing in the wiki.
    """
    wiki = find_wiki(args.wiki)
    resumed = resume(wiki, args.project, Path.cwd(), args.session)
    print_result(args, resumed, _resume_lines(wiki, resumed))
    return 0


def _resume_lines(wiki: Wiki, resumed: Resumed) -> Lines:
    yield f"Wiki: {wiki.root}"
    yield f"Project: {resumed.project or 'none for this folder'}"
    yield f"Session: {resumed.session}"
    if not resumed.project:
        yield ""
        if resumed.projects:
            yield f"`lore resume PROJECT` shows one of: {', '.join(resumed.projects)}."
        yield "`lore new project NAME --dir .` starts one here."
    for page in (resumed.next, resumed.hot):
        if page:
            yield f"\n=== {page.path} ({page.updated})\n{page.text}"
    if resumed.sessions:
        yield "\n=== Latest sessions"
    for log in resumed.sessions:
        yield f"{log.updated} {log.title} ({log.path})"
    for other in resumed.unsaved_sessions:
        yield f"\n=== Unsaved session: {other.age}, {other.state}\n{other.text}"
    if resumed.unsaved:
        yield f"\n=== Earlier in this session\n{resumed.unsaved}"


@command(
    "Write",
    argument(
        "payload", nargs="?", default="-", metavar="FILE", help="the payload (default: stdin)"
    ),
    switch("--minimal", help="require only `summary` and `next`"),
    switch("--check", "--dry-run", help="run every check and write nothing"),
    switch("--schema", help="print the payload's JSON Schema"),
    JSON,
)
def crystallize_command(args: Namespace) -> int:
    """Save what a session learned, and what comes next.

      lore crystallize --minimal <<'JSON'
      {"summary": "Added retries", "next": "- Test the timeout"}
      JSON

    One JSON payload becomes pages, decisions, the project's handoff, a session log and a log line:
    all in one commit, or nothing. Sending the same payload again changes nothing.
    """
    if args.schema:
        print_json(payload_schema())
        return 0
    wiki = find_wiki(args.wiki)
    payload = _read_payload(args.payload)
    done = crystallize(wiki, payload, Path.cwd(), minimal=args.minimal, check=args.check)
    print_lines(write_warnings(done.outcome))
    fields = json_data(done)
    print_result(args, fields.pop("outcome") | fields, _crystallize_lines(done, args))
    return 0


def _read_payload(name: str) -> Payload:
    """Read the payload from a file, or from stdin if the name is `-`."""
    if name != "-":
        with open(name, "rb") as file:
            return read_payload(file.read(MAX_PAYLOAD_BYTES + 1), name)
    if sys.stdin.isatty():
        raise UsageError("There is no payload.", "Name a JSON file, or pipe one in; see --schema.")
    return read_payload(sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1), "stdin")


def _crystallize_lines(done: Crystallized, args: Namespace) -> Lines:
    verb = "Would write" if args.check else "Wrote"
    for path in done.outcome.written:
        yield f"{verb} {path}"
    if not done.outcome.written:
        yield "This is saved already."
    if done.folded:
        yield f"Marked as saved with it: {count(len(done.folded), 'earlier session')}."
    for path in done.kept_both:
        yield f"{path} had text that this session has not read. It is kept, under `{KEPT_HEADING}`."


@command(
    "Set up",
    argument(
        "folder", nargs="?", default=".", metavar="DIR", help="the repository (default: this one)"
    ),
)
def decline_command(args: Namespace) -> int:
    """Stop offering to create a project for a code repository.

    It holds for this machine. `lore new project` still creates one whenever you want.
    """
    root = checkout_root(Path(args.folder).absolute())
    if root is None:
        raise UsageError(f"{args.folder} is not in a git repository.", "Name the code's folder.")
    decline(find_wiki(args.wiki), root)
    say(f"No project will be offered for {root}.")
    return 0
