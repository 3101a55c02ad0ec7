"""Run someone else's program, so that nothing it starts outlives its time, or us."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from vault import posix


def run_bounded(
    command: list[str],
    folder: Path,
    env: Mapping[str, str],
    timeout: float,
    *,
    stdin: bytes | None = None,
    stderr: int = subprocess.PIPE,
) -> subprocess.CompletedProcess[bytes]:
    """Run `command` in `folder` for at most `timeout` seconds, and return its result.

    Raises `subprocess.TimeoutExpired`, once the program and its children are killed.
    """
    with (
        posix.group_watcher() as end_with_us,
        subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            **posix.OWN_SESSION,
        ) as process,
    ):
        try:
            end_with_us(process.pid)
            output, errors = process.communicate(stdin, timeout)
        except BaseException:  # Ctrl-C too, which does not reach the child's session
            posix.end_group(process.pid, force=True)
            raise
    return subprocess.CompletedProcess(command, process.returncode, output, errors)
