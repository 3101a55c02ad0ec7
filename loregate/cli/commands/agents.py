"""The commands of this machine: `install`, `uninstall`, `doctor`, `capture`, `schedule`."""

import re
from argparse import ArgumentTypeError, BooleanOptionalAction, Namespace
from itertools import groupby
from pathlib import Path

from loregate.agents import schedule
from loregate.agents.companion import hypomnema
from loregate.agents.companion.capture import CaptureReport, capture, discard
from loregate.agents.companion.proposals import CAPTURED, REFUSED, UNCHANGED, CaptureRequest
from loregate.agents.doctor import areas, diagnose, diagnose_steps
from loregate.agents.hosts import HOSTS, OTHER_NAMES, load_host
from loregate.agents.install import (
    InstallReport,
    finish_install,
    install,
    install_git_only,
    planned_receipt,
    receipt_to_reverse,
    steps_to_reverse,
    uninstall,
)
from loregate.agents.receipt import read_receipt
from loregate.agents.steps.mcp import client_config
from loregate.cli import app
from loregate.cli.asking import can_ask, confirm
from loregate.cli.command import DRY_RUN, JSON, argument, command, one_of, switch
from loregate.cli.output import Lines, Warn, print_result, say, warn
from loregate.search import embedding
from loregate.sessions import background, notices
from loregate.synthesis.learn.history import has_history
from vault.dates import local_minute
from vault.display import count
from vault.errors import UsageError
from vault.wiki import Wiki, find_wiki

_MOST_IN_A_FOLDER = 3
_MEANING_OFFER = (
    "Search by meaning finds pages that share no word with a prompt. It downloads a small model "
    "and its libraries, about 75 MB, and runs on this machine.\nSet it up?"
)
_NOT_INSTALLED = "Nothing is installed."
# The heading of each action of `lore schedule`, and that of its dry run.
_SCHEDULE_HEADINGS = {
    "install": ("Installed:", "Would install:"),
    "remove": ("Removed:", "Would remove:"),
    "status": ("Scheduled:", "Scheduled:"),
}


@command(
    "Set up",
    one_of(
        argument(
            "--agent",
            action="append",
            default=[],
            type=lambda name: OTHER_NAMES.get(name, name),
            choices=sorted(HOSTS),
            help="an agent to connect; repeatable; devin means windsurf (default: claude)",
        ),
        switch("--git-only", help="only arm this clone's git hooks"),
    ),
    argument(
        "--meaning",
        action=BooleanOptionalAction,
        help="fetch a local model for search by meaning, or delete it",
    ),
    switch(
        "--unregister-hypomnema",
        help="take Hypomnema's hooks out of Claude Code's settings, without asking",
    ),
    DRY_RUN,
    JSON,
)
def install_command(args: Namespace) -> int:
    """Connect this machine's agent to the wiki.

    It registers the hooks, the skills and the MCP server, puts `lore` on PATH and projects the
    rules. Claude Code also gets the wiki's extensions, CLAUDE.md text and chosen settings. Your own
    stay as they are, and running it again changes nothing. `lore uninstall` reverses it.
    """
    wiki = find_wiki(args.wiki)
    has_options = args.dry_run or args.json or args.unregister_hypomnema or args.meaning is not None
    if args.git_only and has_options:
        raise UsageError("--git-only takes no other option.", "`lore doctor git` checks the hooks.")
    if args.git_only:
        install_git_only(wiki)
        say(f"Every commit in {wiki.root} is checked.")
        return 0
    if args.dry_run:
        _preview_install(wiki, args)
        return 0
    return _connect(wiki, args)


def _preview_install(wiki: Wiki, args: Namespace) -> None:
    found = diagnose_steps(planned_receipt(wiki, args.agent))
    due = [each for each in found if each.severity == "error"]
    if args.unregister_hypomnema:
        due += [each for each in found if each.area == "hypomnema"]
    lines = [f"To put right: {each.message}" for each in due]
    if args.meaning is not None and args.meaning != bool(embedding.installed_model(wiki)):
        lines.append(f"Would {'fetch' if args.meaning else 'delete'} {embedding.model_name(wiki)}.")
    print_result(args, {"checks": due}, lines or ["Nothing to change."])


def _connect(wiki: Wiki, args: Namespace) -> int:
    earlier = read_receipt()
    was_connected = earlier and earlier.wiki.root == wiki.root and "claude" in earlier.agents
    outcome = install(wiki, args.agent)
    finish_install(outcome, lambda hooks: _should_unregister(hooks, args))
    titles = ", ".join(load_host(agent).title for agent in outcome.agents)
    done = f"{wiki.root} is connected to {titles}."
    if not outcome.changed and args.meaning is None:
        done = f"Nothing to change: {done}"
    lines = list(_outcome_lines(outcome, done))
    if "claude" in outcome.agents and not was_connected:
        lines += [
            "\nFor Claude Desktop, add this to claude_desktop_config.json (Settings > Developer):",
            f"  {client_config(wiki.root)}",
        ]
    if outcome.changed:
        lines += _other_agents(outcome.agents)
    if not earlier and has_history():
        lines.append("\n`lore learn` proposes rules and pages from your past sessions and notes.")
    print_result(args, outcome, lines)
    _set_up_meaning(wiki, args, is_first_install=not earlier)
    return 1 if outcome.problems else 0


def _other_agents(connected: list[str]) -> Lines:
    """Yield a line for each agent that is left to connect, or that lacks Claude Code's hooks."""
    for agent in HOSTS:
        host = load_host(agent)
        if agent not in connected:
            if host.folder().is_dir():
                yield f"{host.title} is here too. `lore install --agent {agent}` connects it."
        elif host.borrowed_hooks and not host.hooks and "claude" not in connected:
            yield f"{host.title} runs Claude Code's hooks. `lore install --agent claude` adds them."


def _set_up_meaning(wiki: Wiki, args: Namespace, *, is_first_install: bool) -> None:
    """Turn search by meaning on or off, by the flag or by the person's answer."""
    wanted = args.meaning
    if wanted is None and is_first_install and not args.json and can_ask():
        wanted = confirm(_MEANING_OFFER) or None
    if wanted is None:
        return
    if wanted:
        embedding.install_model(wiki)
        background.start(wiki, "reindex", "--changed")
        done = "Search by meaning is on. `lore reindex` waits for its vectors, and shows progress."
    else:
        embedding.remove_models()
        done = "Search by meaning is off."
    if not args.json:
        say(done)


def _should_unregister(hooks: int, args: Namespace) -> bool:
    """Return whether Hypomnema's hooks are to go, by the flag or by the person's answer."""
    if args.unregister_hypomnema:
        return True
    if args.json or not can_ask():
        return False
    question = f"Hypomnema has {count(hooks, 'hook')} registered. {hypomnema.HARM}"
    return confirm(f"{question}\nUnregister them?")


def _outcome_lines(outcome: InstallReport, done: str) -> Lines:
    """Yield what an install or an uninstall changed. Many entries of one folder take one line."""
    heading = "Not every step could be done." if outcome.problems else done
    yield f"{heading} Changed:" if outcome.changed else heading
    for folder, paths in groupby(map(Path, outcome.changed), lambda path: path.parent):
        names = sorted(path.name for path in paths)
        if len(names) > _MOST_IN_A_FOLDER:
            yield f"  {folder}/: {', '.join(names)}"
        else:
            yield from (f"  {folder / name}" for name in names)
    for line in (*outcome.notes, *outcome.problems):
        yield Warn(line)


@command("Set up", DRY_RUN, JSON)
def uninstall_command(args: Namespace) -> int:
    """Disconnect this machine's agents. The wiki is kept.

    It takes out what `lore install` and `lore schedule` put in, and nothing else, even if the wiki
    has moved or is gone.
    """
    if args.dry_run:
        _preview_uninstall(args)
        return 0
    outcome = uninstall()
    if outcome is None:
        print_result(args, InstallReport("", [], [], [], []), [_NOT_INSTALLED])
        return 0
    done = f"{outcome.wiki} is disconnected, and kept."
    print_result(args, outcome, _outcome_lines(outcome, done))
    return 1 if outcome.problems else 0


def _preview_uninstall(args: Namespace) -> None:
    receipt = receipt_to_reverse()
    if receipt is None:
        print_result(args, {"steps": []}, [_NOT_INSTALLED])
        return
    steps = [step.name for step in steps_to_reverse(receipt)]
    line = f"Would disconnect {receipt.wiki.root}: {', '.join(steps)}."
    print_result(args, {"steps": steps}, [line])


@command(
    "Set up",
    argument(
        "area",
        nargs="?",
        choices=areas(),
        metavar="AREA",
        help=f"check only one of: {', '.join(areas())}",
    ),
    switch("--forget", help="first forget past hook failures"),
    JSON,
)
def doctor_command(args: Namespace) -> int:
    """Check this machine's set-up, and say how to put each fault right.

    It looks at the git hooks, the agent's registrations, the projected rules, the environment, the
    remote, the index and the hooks' recent failures. It exits with 1 if it finds an error.
    """
    wiki = find_wiki(args.wiki)
    if args.forget:
        notices.forget(wiki, notices.FAILURE)
    found = diagnose(wiki, args.area)
    lines = []
    for each in found:
        lines.append(f"{each.severity:<8}{each.area:<16} {each.message}")
        lines += [f"{'':<25}{line}" for line in each.remedy.splitlines()]
    print_result(args, {"checks": found}, lines)
    return 1 if any(each.severity == "error" for each in found) else 0


@command(
    "Set up",
    argument("names", nargs="*", metavar="NAME", help="what to take (default: all)"),
    switch("--machine", help="keep the text or the settings for this machine only"),
    switch("--force", help="replace the wiki's version, even if it has changed too"),
    switch(
        "--discard",
        help="the other way: take the wiki's version, and keep a copy of this machine's",
    ),
    DRY_RUN,
    JSON,
)
def capture_command(args: Namespace) -> int:
    """Bring this machine's Claude Code set-up into the wiki.

    With no NAME it takes every agent, command, hook and skill, the text of CLAUDE.md, and edits of
    the settings that the wiki has already. A NAME is CLAUDE.md, settings.KEY (settings.model,
    settings.permissions.allow) or an extension (skills/notes, standup, hooks). Whatever holds a
    credential is left out. It exits with 1 if anything is refused.
    """
    if args.discard and (args.force or args.machine):
        raise UsageError("--discard goes with neither --force nor --machine.")
    action = discard if args.discard else capture
    request = CaptureRequest(args.names, args.machine, args.force)
    report = action(find_wiki(args.wiki), request, dry_run=args.dry_run)
    items = [
        {"name": item.name, "status": item.status, "reason": item.reason, "paths": list(item.files)}
        for item in report.results
    ]
    print_result(args, {"items": items, "notes": report.notes}, _capture_lines(report, args))
    return 1 if any(item.status == REFUSED for item in report.results) else 0


def _capture_lines(report: CaptureReport, args: Namespace) -> Lines:
    shown = [item for item in report.results if args.names or item.status != UNCHANGED]
    for item in shown:
        yield f"{item.status:<11}{item.name}"
        for line in item.reason.splitlines():
            yield f"{'':<11}{line}"
    for note in report.notes:
        yield Warn(note)
    if not shown:
        yield f"Nothing to {'discard' if args.discard else 'capture'}."
    elif args.dry_run:
        yield "That is the plan; nothing was changed."
    elif any(item.status == CAPTURED for item in shown):
        yield "Committed. `lore sync` sends it to your other machines."


def _time(text: str) -> tuple[int, int]:
    """Return `HH:MM` as the hour and the minute."""
    found = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text)
    if not found:
        raise ArgumentTypeError(f"`{text}` is not a time such as 07:30")
    return int(found[1]), int(found[2])


@command(
    "Set up",
    argument(
        "action",
        nargs="?",
        choices=(*_SCHEDULE_HEADINGS, "run"),
        default="status",
        help="what to do",
    ),
    argument("job", nargs="?", choices=schedule.JOB_NAMES, help="the job to run"),
    argument(
        "--at",
        type=_time,
        metavar="HH:MM",
        help="when to ingest (07:00); the lint is an hour later",
    ),
    switch("--deep", help="have the monthly lint ask the model"),
    DRY_RUN,
    JSON,
)
def schedule_command(args: Namespace) -> int:
    """Install or remove a daily ingest and a monthly lint.

    It uses cron, or launchd on macOS, and leaves your other entries alone. With no action, it shows
    what is installed. The output of each job's last run is in .git/lore/scheduled-<job>.log.
    The scheduler calls `run JOB`, which leaves a notice for your next session if the job needs you.
    """
    wiki = find_wiki(args.wiki)
    if (args.action == "run") != bool(args.job):
        raise UsageError("`run` needs a job, and no other action takes one.", "See `--help`.")
    if args.job:
        return _run_job(wiki, args)
    if args.action == "install":
        entries = schedule.install(wiki, *(args.at or ()), deep=args.deep, dry_run=args.dry_run)
        if name := wiki.settings["model"]["api_key_env"]:
            warn(f"A scheduled run does not get ${name}.", "Set it in the scheduler's environment.")
    elif args.at or args.deep:
        raise UsageError("`--at` and `--deep` go with `install`.", "Run `lore schedule install`.")
    elif args.action == "remove":
        entries = schedule.remove(wiki, dry_run=args.dry_run)
    else:
        entries = schedule.installed(wiki)
    value = {"action": args.action, "entries": entries}
    print_result(args, value, _schedule_lines(wiki, entries, args))
    return 0


def _run_job(wiki: Wiki, args: Namespace) -> int:
    """Run the command of a scheduled job, and return its exit code."""
    is_deep_lint = args.job == "lint" and args.deep
    words = [args.job, "--wiki", str(wiki.root)]
    if is_deep_lint:
        words.append("--deep")
    if args.job == "ingest" and args.dry_run:
        words.append("--dry-run")
    exit_code = app.main(words)
    schedule.note_run(wiki, args.job, failed=exit_code != 0, is_deep_lint=is_deep_lint)
    return exit_code


def _schedule_lines(wiki: Wiki, entries: list[str], args: Namespace) -> Lines:
    if not entries:
        how = "`lore schedule install` adds a daily ingest and a monthly lint."
        yield f"Nothing is scheduled. {how}"
        return
    heading, dry_run_heading = _SCHEDULE_HEADINGS[args.action]
    yield dry_run_heading if args.dry_run else heading
    for entry in entries:
        yield f"  {entry}"
    if args.action == "status":
        for job in schedule.JOB_NAMES:
            yield _last_run(wiki, job)


def _last_run(wiki: Wiki, job: str) -> str:
    log = schedule.log_file(wiki, job)
    if not log.exists():
        return f"The {job} has not run yet."
    return f"The {job} last ran on {local_minute(log.stat().st_mtime)}; its output is in {log}."
