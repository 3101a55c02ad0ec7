"""Check this machine's set-up: the install, the environment, the remote and the index."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from loregate.agents.install import STEPS, steps_for
from loregate.agents.receipt import Receipt, read_receipt
from loregate.agents.run_hook import is_switched_off
from loregate.agents.steps import Diagnosis, git_hooks, how_to_run
from loregate.search import embedding
from loregate.search.hits import refresh
from loregate.search.meaning import vectors_are_due
from loregate.sessions.notices import FAILURE, recent
from loregate.sync import remote
from loregate.sync.state import last_report
from vault.dates import local_minute
from vault.environment import failure_log
from vault.errors import LoreError
from vault.files import read_optional
from vault.git import require_recent_git
from vault.machine import CODE_ROOT, cache_dir, installed_wiki, known_wikis
from vault.wiki import Wiki, is_wiki

_REMOTE_SECONDS = 10
_LIBRARIES = (
    "import sqlite3, ruamel.yaml.cyaml, jsonschema, regex, markdown_it, pathspec, Stemmer, "
    "pre_commit"
)


def environment(wiki: Wiki) -> Iterator[Diagnosis]:
    launcher = wiki.launcher
    if not os.access(launcher, os.X_OK):
        restore = f"git -C {shlex.quote(str(wiki.root))} restore --source=HEAD .lore"
        yield Diagnosis("error", f"{launcher} is missing or not executable.", f"Run `{restore}`.")
    elif wiki.root not in (*known_wikis(), CODE_ROOT.parent):  # its code is not ours to run
        remedy = how_to_run(wiki, "install --git-only")
        yield Diagnosis("warning", "This machine does not run this wiki's code yet.", remedy)
    elif subprocess.run([launcher, "--python", "-c", _LIBRARIES], capture_output=True).returncode:
        said = (read_optional(failure_log()) or b"").decode(errors="replace").strip()
        remedy = f"Delete {cache_dir() / 'environments'}; the next command installs them again."
        yield Diagnosis("error", f"The libraries do not load. {said}".strip(), remedy)
    else:
        yield Diagnosis("ok", "The launcher starts, and its libraries load.")
    yield Diagnosis("ok", f"git {require_recent_git()} is recent enough.")


def settings(wiki: Wiki) -> Iterator[Diagnosis]:
    if is_switched_off():
        yield Diagnosis("warning", "LORE_HOOKS switches the hooks off.", "Run `unset LORE_HOOKS`.")
    elif not wiki.settings["hooks"]["enabled"]:
        remedy = "Remove `enabled = false` under [hooks] in lore.toml."
        yield Diagnosis("warning", "The hooks are switched off.", remedy)
    else:
        yield Diagnosis("ok", "lore.toml is valid.")


def remote_state(wiki: Wiki) -> Iterator[Diagnosis]:
    if (upstream := remote.upstream(wiki)) is None:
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
    for notice in report.notices if report else ():
        if notice.kind != "offline":
            again = f"\nThis is from the last sync. Once it is mended: {how_to_run(wiki, 'sync')}"
            remedy = notice.hint + (again if notice.kind == "held-back" else "")
            yield Diagnosis("warning", notice.message, remedy.strip())


def index(wiki: Wiki) -> Iterator[Diagnosis]:
    """It is a cache, so checking it is also mending it."""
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


def failures(wiki: Wiki) -> Iterator[Diagnosis]:
    failed = [notice for topic, notice in recent(wiki).items() if topic.startswith(FAILURE)]
    for notice in failed:
        when = local_minute(notice.time)
        remedy = f"{notice.hint}\nOnce it is mended: {how_to_run(wiki, 'doctor --forget')}".strip()
        yield Diagnosis("warning", f"{when}: {notice.message}", remedy)
    if not failed:
        yield Diagnosis("ok", "No hook has failed in the last week.")


CHECKS: dict[str, Callable[[Wiki], Iterator[Diagnosis]]] = {
    "environment": environment,
    "settings": settings,
    "remote": remote_state,
    "index": index,
    "meaning": _meaning,
    "failures": failures,
}


Questions = dict[str, Callable[[], Iterable[Diagnosis]]]


def areas() -> list[str]:
    return [*(step.name for step in STEPS), *CHECKS]


def diagnose(wiki: Wiki, area: str | None = None) -> list[Diagnosis]:
    health: Questions = {name: partial(ask, wiki) for name, ask in CHECKS.items()}
    # The settings come first, since a fault in them would be taken for the install's.
    questions = {"settings": health["settings"]} | _of_the_install(wiki) | health
    if area:
        questions = {name: questions[name] for name in (area, "install") if name in questions}
    return _answers(questions)


def diagnose_steps(receipt: Receipt) -> list[Diagnosis]:
    return _answers(_of_the_steps(receipt))


def _of_the_steps(receipt: Receipt) -> Questions:
    return {step.name: partial(step.diagnose, receipt) for step in steps_for(receipt.agents)}


def _of_the_install(wiki: Wiki) -> Questions:
    receipt = read_receipt()
    if receipt and receipt.wiki.root == wiki.root == installed_wiki():
        return _of_the_steps(receipt)
    return {"git": lambda: [git_hooks.diagnose_gate(wiki)], "install": lambda: [_absent(wiki)]}


def _absent(wiki: Wiki) -> Diagnosis:
    other, remedy = installed_wiki(), how_to_run(wiki, "install")
    if other is None:
        return Diagnosis("warning", "No agent is connected to this wiki.", remedy)
    if other == wiki.root:
        return Diagnosis("error", "The install receipt is lost.", remedy)
    if is_wiki(other):
        return Diagnosis("warning", f"The agent is connected to another wiki, {other}.", remedy)
    return Diagnosis("error", f"The installed wiki is no longer at {other}.", remedy)


def _answers(questions: Questions) -> list[Diagnosis]:
    """A question that cannot be answered is a fault too, and never hides the others."""
    found = []
    for area, ask in questions.items():
        try:
            found += [diagnosis._replace(area=area) for diagnosis in ask()]
        except LoreError as error:
            if all(error.message != earlier.message for earlier in found):
                found.append(Diagnosis("error", error.message, error.hint, area))
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}."
            found.append(Diagnosis("error", cause, "Put that right.", area))
    return found
