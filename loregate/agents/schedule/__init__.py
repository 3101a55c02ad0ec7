"""Install, remove and list a wiki's scheduled jobs. Each function returns the entries."""

import platform
import time
from pathlib import Path
from types import ModuleType

from loregate.agents.schedule import cron, launchd
from loregate.agents.schedule.jobs import jobs, log_file
from loregate.sessions import notices
from vault.files import read_json, write_json
from vault.locks import locked
from vault.machine import data_dir
from vault.wiki import Wiki

_RECORD = "scheduled.json"


def installed(wiki: Wiki) -> list[str]:
    return list(_scheduler().installed(wiki))


def install(
    wiki: Wiki, hour: int = 7, minute: int = 0, *, deep: bool = False, dry_run: bool = False
) -> list[str]:
    wanted = jobs(wiki, hour, minute, deep=deep)
    entries = [_scheduler().describe(wiki, job) for job in wanted]
    if not dry_run:
        wiki.state.mkdir(parents=True, exist_ok=True)
        with locked(data_dir() / "schedule.lock"):
            record = _record() | {str(wiki.root): wiki.id}
            _scheduler().replace(wiki, wanted)
            write_json(data_dir() / _RECORD, record)
    return entries


def remove(wiki: Wiki, *, dry_run: bool = False) -> list[str]:
    entries = installed(wiki)
    if not dry_run:
        with locked(data_dir() / "schedule.lock"):
            if entries:
                _scheduler().replace(wiki, [])
            if (record := _record()).pop(str(wiki.root), None):
                write_json(data_dir() / _RECORD, record)
    return entries


def scheduled(wiki_id: str) -> list[Wiki]:
    """Where this wiki was when jobs were installed. It asks no scheduler, as there may be none."""
    return [Wiki(Path(root)) for root, its_id in _record().items() if its_id == wiki_id]


def note_run(wiki: Wiki, job: str, *, failed: bool, is_deep_lint: bool) -> None:
    """Leave a notice of a run that needs the user, since nobody watches a scheduled job."""
    topic = f"{notices.FAILURE}scheduled {job}"
    hint = f"Read {log_file(wiki, job)}."
    if failed:
        notices.post(wiki, topic, f"The scheduled `lore {job}` reported a problem.", hint)
        return
    notices.forget(wiki, topic)
    if is_deep_lint:
        notices.post(wiki, "deep lint", f"The deep lint of {time.strftime('%B')} is done.", hint)


def _record() -> dict[str, str]:
    stored = read_json(data_dir() / _RECORD)
    return stored if isinstance(stored, dict) else {}


def _scheduler() -> ModuleType:
    return launchd if platform.system() == "Darwin" else cron
