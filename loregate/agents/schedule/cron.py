"""Our lines in the user's crontab. Each ends in a comment that names it; no other is touched."""

import os
import shlex

from loregate.agents.schedule.jobs import NAMES, Job, failure, label, run
from vault.errors import LoreError
from vault.wiki import Wiki

MAX_LINE = 990  # Vixie cron cuts a longer command


def installed(wiki: Wiki) -> list[str]:
    return [line for line in _table() if _is_ours(wiki, line)]


def describe(wiki: Wiki, job: Job) -> str:
    settings = [f"{name}={shlex.quote(value)}" for name, value in job.environment.items()]
    command = f"{' '.join(settings)} {shlex.join(job.command)} >{shlex.quote(str(job.log))} 2>&1"
    if set("\n\r\\") & set(command) or len(os.fsencode(command)) > MAX_LINE - 60:
        message = "The wiki's path is too long for cron, or holds a backslash or a line break."
        raise LoreError(message, "Move the wiki to a plainer path.")
    escaped = command.replace("%", "\\%")  # cron reads a bare one as a line break
    return f"{job.minute} {job.hour} {job.day or '*'} * * {escaped} # {label(wiki, job.name)}"


def replace(wiki: Wiki, jobs: list[Job]) -> None:
    old = _table()
    new = [line for line in old if not _is_ours(wiki, line)] + [describe(wiki, job) for job in jobs]
    if sorted(new) != sorted(old):
        result = run("crontab", "-", stdin=os.fsencode("".join(f"{line}\n" for line in new)))
        if result.returncode:
            raise failure(result)


def _is_ours(wiki: Wiki, line: str) -> bool:
    return line.rstrip().endswith(tuple(f"# {label(wiki, name)}" for name in NAMES))


def _table() -> list[str]:
    """A table that cannot be read must not pass for an empty one: we would then replace it."""
    result = run("crontab", "-l")
    said = result.stderr.lower()
    if result.returncode and b"no crontab" not in said and b"no such file" not in said:
        raise failure(result)
    text = "" if result.returncode else os.fsdecode(result.stdout)
    return text.removesuffix("\n").split("\n") if text else []
