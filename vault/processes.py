"""Run someone else's program, so that nothing it starts outlives its time, or us."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

# It reads a process group, then waits for the pipe to end, which it does when we die.
_WATCHER = 'read -r group && ! read -r _ && kill -s KILL -- "-$group"'


def run_bounded(
    command: list[str],
    folder: Path,
    env: Mapping[str, str],
    timeout: float,
    *,
    stdin: bytes | None = None,
    stderr: int = subprocess.PIPE,
) -> subprocess.CompletedProcess[bytes]:
    """Raises `subprocess.TimeoutExpired`, once the program and its children are killed."""
    with (
        _watcher() as end_with_us,
        subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        ) as process,
    ):
        try:
            end_with_us(process.pid)
            output, errors = process.communicate(stdin, timeout)
        except BaseException:  # Ctrl-C too, which does not reach the child's session
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


@contextlib.contextmanager
def _watcher() -> Iterator[Callable[[int], object]]:
    """No handler of ours runs after a kill, or in a thread at exit, so another process waits."""
    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb", buffering=0) as pipe:
        shell = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER],
            cwd="/",
            env={},
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            yield lambda group: pipe.write(b"%d\n" % group)
        finally:
            shell.kill()
            shell.wait()
