"""One launch agent for each job. Unlike cron, launchd makes up for a run missed in sleep."""

import plistlib
import shlex
from pathlib import Path

from loregate.agents.schedule.jobs import NAMES, Job, failure, label, run
from vault import posix
from vault.files import write_atomic
from vault.wiki import Wiki


def installed(wiki: Wiki) -> list[str]:
    return [str(_file(wiki, name)) for name in NAMES if _file(wiki, name).exists()]


def describe(wiki: Wiki, job: Job) -> str:
    return str(_file(wiki, job.name))


def replace(wiki: Wiki, jobs: list[Job]) -> None:
    domain = f"gui/{posix.user_id()}"
    for name in (name for name in NAMES if _file(wiki, name).exists()):
        run("launchctl", "bootout", f"{domain}/{label(wiki, name)}")  # it may not be loaded
        _file(wiki, name).unlink()
    for job in jobs:
        write_atomic(file := _file(wiki, job.name), _plist(wiki, job), mode=0o644)
        if (result := run("launchctl", "bootstrap", domain, str(file))).returncode:
            file.unlink()
            raise failure(result)


def _plist(wiki: Wiki, job: Job) -> bytes:
    when = {"Hour": job.hour, "Minute": job.minute} | ({"Day": job.day} if job.day else {})
    # Through a shell, since launchd's own log would grow for ever.
    script = f"exec {shlex.join(job.command)} >{shlex.quote(str(job.log))} 2>&1"
    agent = {
        "Label": label(wiki, job.name),
        "ProgramArguments": ["/bin/sh", "-c", script],
        "EnvironmentVariables": job.environment,
        "StartCalendarInterval": when,
    }
    return plistlib.dumps(agent)


def _file(wiki: Wiki, name: str) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{label(wiki, name)}.plist"
