"""Install, remove and list a wiki's scheduled jobs: with launchd on macOS, and cron elsewhere.

An entry is how a job is shown to the user: a line of the crontab, or the path of a launch agent.
"""

import os
import platform
import plistlib
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from loregate.sessions import notices
from vault import posix
from vault.errors import LoreError
from vault.files import read_json, write_atomic, write_json
from vault.locks import locked
from vault.machine import data_dir
from vault.text import digest, one_line
from vault.wiki import Wiki

JOB_NAMES = ("ingest", "lint")
# Vixie cron cuts a line at 990 bytes, and the time and our label take up to 60.
_MAX_CRON_COMMAND_BYTES = 930
_RECORD = "scheduled.json"
_LOCK = "schedule.lock"
# What a job may need to find on its PATH.
_PROGRAMS = ("git", "claude", "node", "tesseract", "python3", "uv")
# Where things are on this machine. No key is among them: a crontab is no place for one.
_VARIABLES = (
    "LORE_CACHE",
    "LORE_DEVICE",
    "LORE_MODEL_BACKEND",
    "CLAUDE_CONFIG_DIR",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
)


@dataclass
class _Job:
    """A command, and when to run it."""

    name: str
    day: int | None  # of the month; None for every day
    hour: int
    minute: int
    command: str  # for a shell


def installed(wiki: Wiki) -> list[str]:
    """Return the entries of this wiki's jobs."""
    return _scheduler(wiki).installed()


def install(
    wiki: Wiki, hour: int = 7, minute: int = 0, *, deep: bool = False, dry_run: bool = False
) -> list[str]:
    """Schedule a daily ingest, and a lint an hour later on the first of each month.

    They replace this wiki's earlier jobs. Return their entries.
    """
    if not os.access(wiki.launcher, os.X_OK):
        raise LoreError(f"{wiki.launcher} is missing or cannot be run.", "`lore doctor` tells why.")
    jobs = [
        _Job("ingest", None, hour, minute, _command(wiki, "ingest")),
        _Job("lint", 1, (hour + 1) % 24, minute, _command(wiki, "lint", deep=deep)),
    ]
    scheduler = _scheduler(wiki)
    entries = [scheduler.entry(job) for job in jobs]
    if dry_run:
        return entries
    wiki.state.mkdir(parents=True, exist_ok=True)  # the logs go there
    with locked(data_dir() / _LOCK):
        record = _read_record()
        record[str(wiki.root)] = wiki.id
        scheduler.replace(jobs)
        write_json(data_dir() / _RECORD, record)
    return entries


def remove(wiki: Wiki, *, dry_run: bool = False) -> list[str]:
    """Remove this wiki's jobs, and return the entries that they had."""
    entries = installed(wiki)
    if dry_run:
        return entries
    with locked(data_dir() / _LOCK):
        if entries:
            _scheduler(wiki).replace([])
        record = _read_record()
        if record.pop(str(wiki.root), None):
            write_json(data_dir() / _RECORD, record)
    return entries


def scheduled_clones(wiki_id: str) -> list[Wiki]:
    """Return the clones of a wiki that jobs were installed for, where they were at that time.

    It asks no scheduler, since this machine may have none.
    """
    return [Wiki(Path(root)) for root, its_id in _read_record().items() if its_id == wiki_id]


def log_file(wiki: Wiki, job: str) -> Path:
    """Return the file that holds the output of a job's last run."""
    return wiki.state / f"scheduled-{job}.log"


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


@dataclass
class _Cron:
    """A wiki's lines in the user's crontab. Each ends in its label; no other line is touched."""

    wiki: Wiki

    def installed(self) -> list[str]:
        """Return this wiki's lines."""
        return [line for line in self._read_table() if self._is_ours(line)]

    def entry(self, job: _Job) -> str:
        """Return the line that runs a job."""
        variables = [f"{name}={shlex.quote(value)}" for name, value in _environment().items()]
        command = " ".join([*variables, job.command])
        if set("\n\r\\") & set(command) or len(os.fsencode(command)) > _MAX_CRON_COMMAND_BYTES:
            message = "The wiki's path is too long for cron, or holds a backslash or a line break."
            raise LoreError(message, "Move the wiki to a plainer path.")
        escaped = command.replace("%", "\\%")  # cron reads a bare one as a line break
        when = f"{job.minute} {job.hour} {job.day or '*'} * *"
        return f"{when} {escaped} # {_label(self.wiki, job.name)}"

    def replace(self, jobs: list[_Job]) -> None:
        """Make these the wiki's only jobs."""
        old = self._read_table()
        new = [line for line in old if not self._is_ours(line)]
        new += [self.entry(job) for job in jobs]
        if sorted(new) == sorted(old):
            return
        table = "".join(f"{line}\n" for line in new)
        result = _run("crontab", "-", stdin=os.fsencode(table))
        if result.returncode:
            raise _failure(result)

    def _is_ours(self, line: str) -> bool:
        return any(line.rstrip().endswith(f"# {_label(self.wiki, name)}") for name in JOB_NAMES)

    def _read_table(self) -> list[str]:
        """Return the crontab's lines. If it cannot be read, raise: we would else replace it."""
        result = _run("crontab", "-l")
        if result.returncode:
            complaint = result.stderr.lower()
            if b"no crontab" in complaint or b"no such file" in complaint:
                return []
            raise _failure(result)
        text = os.fsdecode(result.stdout)
        return text.removesuffix("\n").split("\n") if text else []


@dataclass
class _Launchd:
    """A wiki's launch agents, one a job. Unlike cron, launchd makes up a run missed in sleep."""

    wiki: Wiki

    def installed(self) -> list[str]:
        """Return the paths of this wiki's launch agents."""
        return [str(file) for file in map(self._file, JOB_NAMES) if file.exists()]

    def entry(self, job: _Job) -> str:
        """Return the path of a job's launch agent."""
        return str(self._file(job.name))

    def replace(self, jobs: list[_Job]) -> None:
        """Make these the wiki's only jobs."""
        domain = f"gui/{posix.user_id()}"
        for name in JOB_NAMES:
            if self._file(name).exists():
                # This fails, and does no harm, if the agent is not loaded.
                _run("launchctl", "bootout", f"{domain}/{_label(self.wiki, name)}")
                self._file(name).unlink()
        for job in jobs:
            file = self._file(job.name)
            write_atomic(file, self._plist(job), mode=0o644)
            result = _run("launchctl", "bootstrap", domain, str(file))
            if result.returncode:
                file.unlink()
                raise _failure(result)

    def _plist(self, job: _Job) -> bytes:
        when = {"Hour": job.hour, "Minute": job.minute}
        if job.day:
            when["Day"] = job.day
        agent = {
            "Label": _label(self.wiki, job.name),
            # A shell redirects the output, since launchd's own log would grow for ever.
            "ProgramArguments": ["/bin/sh", "-c", f"exec {job.command}"],
            "EnvironmentVariables": _environment(),
            "StartCalendarInterval": when,
        }
        return plistlib.dumps(agent)

    def _file(self, job: str) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{_label(self.wiki, job)}.plist"


def _scheduler(wiki: Wiki) -> _Cron | _Launchd:
    return _Launchd(wiki) if platform.system() == "Darwin" else _Cron(wiki)


def _command(wiki: Wiki, job: str, *, deep: bool = False) -> str:
    """Return the shell command that runs a job, and writes its log."""
    words = [str(wiki.launcher), "schedule", "run", job, "--wiki", str(wiki.root)]
    if deep:
        words.append("--deep")
    return f"{shlex.join(words)} >{shlex.quote(str(log_file(wiki, job)))} 2>&1"


def _environment() -> dict[str, str]:
    """Return the variables that a job runs with.

    A scheduler's own PATH is too bare to find `claude`, and the user's is too long for cron.
    """
    needed = {os.path.dirname(path) for path in map(shutil.which, _PROGRAMS) if path}
    on_path = [folder.rstrip("/") for folder in os.get_exec_path()]
    folders = [folder for folder in on_path if folder in needed and os.path.isabs(folder)]
    path = os.pathsep.join(dict.fromkeys([*folders, "/usr/bin", "/bin"]))
    return {"PATH": path} | {name: os.environ[name] for name in _VARIABLES if name in os.environ}


def _label(wiki: Wiki, job: str) -> str:
    """Return the scheduler's name for a job. It goes by the folder, so each clone has its own."""
    return f"loregate.{digest(bytes(wiki.root), 10)}.{job}"


def _read_record() -> dict[str, str]:
    """Return the id of each wiki that has jobs, by its folder."""
    stored = read_json(data_dir() / _RECORD)
    return stored if isinstance(stored, dict) else {}


def _run(*command: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run a scheduler's program, with its messages in English."""
    env = {**os.environ, "LC_ALL": "C"}
    try:
        return subprocess.run(command, input=stdin, capture_output=True, timeout=120, env=env)
    except FileNotFoundError:
        hint = "Install it, or have another scheduler run `lore ingest`."
        raise LoreError(f"`{command[0]}` was not found.", hint) from None
    except subprocess.TimeoutExpired:
        raise LoreError(f"`{command[0]}` did not finish.", "Try again.") from None


def _failure(result: subprocess.CompletedProcess[bytes]) -> LoreError:
    """Return the error for a scheduler's program that failed, with what it said."""
    output = one_line((result.stderr or result.stdout).decode(errors="replace"))
    cause = output or f"exit code {result.returncode}"
    message = f"`{' '.join(result.args[:2])}` failed: {cause}"
    return LoreError(message, "Put that right and run it again.")
