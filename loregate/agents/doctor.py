"""Check this machine's set-up: the install, the environment, the remote and the index."""

import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from loregate.agents.install import STEPS, steps_for
from loregate.agents.receipt import Receipt, receipt_of
from loregate.agents.run_hook import is_switched_off
from loregate.agents.steps import Diagnosis, how_to_run
from loregate.agents.steps.machine import diagnose_gate
from loregate.rules import claude
from loregate.rules.rulebook import read_rulebook
from loregate.search import embedding
from loregate.search.hits import refresh
from loregate.search.meaning import vectors_are_due
from loregate.sessions.notices import failures
from loregate.sync import remote
from loregate.sync.state import last_report
from vault import sandbox
from vault.dates import local_minute
from vault.environment import failure_log
from vault.errors import LoreError
from vault.failures import explain
from vault.files import read_optional
from vault.git import require_recent_git
from vault.layout import WORKFLOW_FILE
from vault.machine import CODE_ROOT, cache_dir, installed_wiki, known_wikis
from vault.text import text_of
from vault.wiki import Wiki, is_wiki

_REMOTE_SECONDS = 10
# The first version of each that runs on Node 24. GitHub has retired Node 20.
_OLDEST_ACTIONS = {"checkout": 5, "setup-python": 6, "cache": 5}
# An action that is pinned to a commit has its version in a comment.
_ACTION = re.compile(r"""[ -]*uses: *["']?actions/([\w-]+)@(?:\w{40}["']? *# *)?v(\d+)""")
_IMPORT_LIBRARIES = (
    "import sqlite3, ruamel.yaml.cyaml, jsonschema, regex, markdown_it, pathspec, Stemmer, "
    "pre_commit, tomlkit"
)


# What to ask, by the name of its area.
_Questions = dict[str, Callable[[], Iterable[Diagnosis]]]


def areas() -> list[str]:
    """Return the names of what doctor can check alone."""
    return [*(step.name for step in STEPS), *_HEALTH_CHECKS]


def diagnose(wiki: Wiki, area: str | None = None) -> list[Diagnosis]:
    """Check the install and the wiki's health, or only one area of them."""
    health: _Questions = {name: partial(check, wiki) for name, check in _HEALTH_CHECKS.items()}
    # The settings come first, since a fault in them would be taken for the install's.
    questions = {"settings": health["settings"]} | _install_questions(wiki) | health
    if area:
        questions = {name: questions[name] for name in (area, "install") if name in questions}
    return _ask(questions)


def diagnose_steps(receipt: Receipt) -> list[Diagnosis]:
    """Check each step of an install, whether or not it has been made."""
    return _ask(_step_questions(receipt))


def _ask(questions: _Questions) -> list[Diagnosis]:
    """Return the answers. A question that fails is an error too, and never hides the others."""
    diagnoses = []
    for area, question in questions.items():
        try:
            diagnoses += [diagnosis._replace(area=area) for diagnosis in question()]
        except (LoreError, OSError) as failure:
            error = explain(failure)
            # A fault in lore.toml, for one, makes many questions fail alike.
            is_repeated = any(error.message == earlier.message for earlier in diagnoses)
            if isinstance(failure, OSError) or not is_repeated:
                diagnoses.append(Diagnosis("error", error.message, error.hint, area))
    return diagnoses


def _install_questions(wiki: Wiki) -> _Questions:
    """Ask about each step or, if this wiki is not the installed one, only about its git hooks."""
    if receipt := receipt_of(wiki):
        return _step_questions(receipt)
    return {"git": lambda: [diagnose_gate(wiki)], "install": lambda: [_why_not_installed(wiki)]}


def _step_questions(receipt: Receipt) -> _Questions:
    return {step.name: partial(step.diagnose, receipt) for step in steps_for(receipt.agents)}


def _why_not_installed(wiki: Wiki) -> Diagnosis:
    other = installed_wiki()
    remedy = how_to_run(wiki, "install")
    if other is None:
        return Diagnosis("warning", "No agent is connected to this wiki.", remedy)
    if other == wiki.root:
        return Diagnosis("error", "The install receipt is lost.", remedy)
    if is_wiki(other):
        return Diagnosis("warning", f"The agent is connected to another wiki, {other}.", remedy)
    return Diagnosis("error", f"The installed wiki is no longer at {other}.", remedy)


def _check_environment(wiki: Wiki) -> Iterator[Diagnosis]:
    """Check the launcher, its libraries and git's version."""
    launcher = wiki.launcher
    if not os.access(launcher, os.X_OK):
        restore = f"git -C {shlex.quote(str(wiki.root))} restore --source=HEAD .lore"
        yield Diagnosis("error", f"{launcher} is missing or not executable.", f"Run `{restore}`.")
    elif wiki.root not in (*known_wikis(), CODE_ROOT.parent):  # its code is not ours to run
        remedy = how_to_run(wiki, "install --git-only")
        yield Diagnosis("warning", "This machine does not run this wiki's code yet.", remedy)
    elif not _libraries_load(launcher):
        log = (read_optional(failure_log()) or b"").decode(errors="replace").strip()
        remedy = f"Delete {cache_dir() / 'environments'}; the next command installs them again."
        yield Diagnosis("error", f"The libraries do not load. {log}".strip(), remedy)
    else:
        yield Diagnosis("ok", "The launcher starts, and its libraries load.")
    yield Diagnosis("ok", f"git {require_recent_git()} is recent enough.")


def _libraries_load(launcher: Path) -> bool:
    command = [str(launcher), "--python", "-c", _IMPORT_LIBRARIES]
    return subprocess.run(command, capture_output=True).returncode == 0


def _check_settings(wiki: Wiki) -> Iterator[Diagnosis]:
    """Check that lore.toml is valid, and that the hooks are on."""
    if is_switched_off():
        yield Diagnosis("warning", "LORE_HOOKS switches the hooks off.", "Run `unset LORE_HOOKS`.")
    elif not wiki.settings["hooks"]["enabled"]:
        remedy = "Remove `enabled = false` under [hooks] in lore.toml."
        yield Diagnosis("warning", "The hooks are switched off.", remedy)
    else:
        yield Diagnosis("ok", "lore.toml is valid.")


def _check_sandbox(wiki: Wiki) -> Iterator[Diagnosis]:
    """Check that Claude Code's sandbox lets `lore` write, wherever it is on."""
    receipt = receipt_of(wiki, "claude")
    if receipt is None:
        return
    known = [folder for folders in read_rulebook(wiki).checkouts.values() for folder in folders]
    is_on = False
    for folder in (Path.cwd(), *filter(os.path.isdir, known)):
        allowed = claude.sandbox_writable(receipt.claude_home, folder)
        if allowed is None:
            continue
        is_on = True
        for needed in sandbox.needed_folders():
            if not any(needed.resolve().is_relative_to(each) for each in allowed):
                message = f"In {folder}, Claude Code's sandbox keeps `lore` from writing {needed}."
                yield Diagnosis("warning", message, sandbox.remedy())
                return
    yield Diagnosis("ok", "The sandbox lets `lore` write." if is_on else "The sandbox is off.")


def _check_remote(wiki: Wiki) -> Iterator[Diagnosis]:
    """Check that the remote answers, and repeat what the last sync left undone."""
    upstream = remote.upstream(wiki)
    if upstream is None:
        yield Diagnosis("ok", "There is no remote, so the wiki stays on this machine.")
    else:
        try:
            remote.fetch(wiki, upstream, _REMOTE_SECONDS)
            yield Diagnosis("ok", f"{upstream.name} answers.")
        except remote.Offline as error:
            cause = f"{error.message} {error.hint.splitlines()[0]}"
            check = "Check the connection, and the address that `git remote -v` shows."
            yield Diagnosis("warning", cause, f"{check} {how_to_run(wiki, 'sync')}")
    report = last_report(wiki)
    if report is None:
        return
    for notice in report.notices:
        if notice.kind == "offline":  # the fetch above has the later word on that
            continue
        remedy = notice.hint
        if notice.kind == "held-back":
            remedy += f"\nThis is from the last sync. Once it is mended: {how_to_run(wiki, 'sync')}"
        yield Diagnosis("warning", notice.message, remedy.strip())


def _check_workflow(wiki: Wiki) -> Iterator[Diagnosis]:
    """Name the workflow's outdated actions. The file is its owner's, so no upgrade changes it."""
    lines = text_of(read_optional(wiki.root / WORKFLOW_FILE)).split("\n")
    outdated = []
    for number, line in enumerate(lines, 1):
        used = _ACTION.match(line)
        if used and int(used[2]) < (oldest := _OLDEST_ACTIONS.get(used[1], 0)):
            cause = f"actions/{used[1]}@v{used[2]} runs on a Node that GitHub has retired."
            remedy = f"Change it to `actions/{used[1]}@v{oldest}` or later, and commit."
            outdated.append(Diagnosis("warning", f"{WORKFLOW_FILE}:{number}: {cause}", remedy))
    yield from outdated or [Diagnosis("ok", "No GitHub action is known to be outdated.")]


def _check_index(wiki: Wiki) -> Iterator[Diagnosis]:
    """Bring the search index up to date. It is a cache, so to check it is to mend it."""
    indexed = refresh(wiki)
    yield Diagnosis("ok", f"It is up to date: pages {indexed.pages}, sources {indexed.sources}.")


def _meaning(wiki: Wiki) -> Iterator[Diagnosis]:
    """Check search by meaning, which is an option: without it, pages are found by their words."""
    name, folder = embedding.model_name(wiki), embedding.installed_model(wiki)
    if folder is None:
        off = f"Search by meaning is off; `lore install --meaning` sets up {name}."
        yield Diagnosis("ok", off)
        return
    try:
        embedding.load_model(folder)
    except LoreError as error:
        yield Diagnosis("warning", f"{error.message} Only words are searched.", error.hint)
        return
    if vectors_are_due(wiki):
        yield Diagnosis("ok", f"{name} loads. `lore reindex --changed` completes its vectors.")
    else:
        yield Diagnosis("ok", f"{name} loads.")


def _check_failures(wiki: Wiki) -> Iterator[Diagnosis]:
    """List the hooks and the scheduled jobs that have failed in the last week."""
    failed = failures(wiki)
    for notice in failed:
        when = local_minute(notice.time)
        remedy = f"{notice.hint}\nOnce it is mended: {how_to_run(wiki, 'doctor --forget')}".strip()
        yield Diagnosis("warning", f"{when}: {notice.message}", remedy)
    if not failed:
        yield Diagnosis("ok", "No hook has failed in the last week.")


_HEALTH_CHECKS: dict[str, Callable[[Wiki], Iterator[Diagnosis]]] = {
    "environment": _check_environment,
    "settings": _check_settings,
    "sandbox": _check_sandbox,
    "remote": _check_remote,
    "workflow": _check_workflow,
    "index": _check_index,
    "meaning": _meaning,
    "failures": _check_failures,
}
