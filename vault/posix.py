"""Every call that assumes POSIX: locks, signals, process groups, limits, keys and system names.

A port to Windows starts here. This module imports no library, because the launcher uses it to
install them.
"""

import contextlib
import fcntl
import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

# Options for `subprocess.Popen`. The child has no terminal, and a signal to our group misses it.
OWN_SESSION: dict[str, Any] = {"start_new_session": True}

# The exit statuses of a child that went past the limits of `limit_this_process`.
OUT_OF_TIME = -signal.SIGALRM
OUT_OF_MEMORY = 75

# It reads a process group, then waits for the pipe to end, which it does when we die.
_WATCHER_SCRIPT = 'read -r group && ! read -r _ && kill -s KILL -- "-$group"'


def is_macos() -> bool:
    """Return whether this is a Mac."""
    return os.uname().sysname == "Darwin"


def host_name() -> str:
    """Return the name that the system has at this moment."""
    return os.uname().nodename


def processor() -> str:
    """Return the kind of processor, such as `x86_64`."""
    return os.uname().machine


def user_id() -> int:
    """Return the number of the user who runs this process."""
    return os.getuid()


def usable_cores() -> int:
    """Return how many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def try_lock(descriptor: int, *, shared: bool) -> bool:
    """Lock an open file until it is closed. Return False if another holder is in the way."""
    kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def replace_process(command: Sequence[str | Path]) -> NoReturn:
    """Run `command` in place of this process. Its first word is the program's path."""
    os.execv(command[0], [str(word) for word in command])


def leave_session() -> None:
    """Leave the parent's session, so that this process outlives an end to the parent's group."""
    os.setsid()


@contextlib.contextmanager
def single_keys() -> Iterator[Callable[[], str]]:
    """Yield a function that waits for one key at the terminal, with no Enter. "" is its end."""
    import termios  # these two are not needed on the prompt hook's path
    import tty

    terminal = sys.stdin.fileno()

    def read_key() -> str:
        key = os.read(terminal, 1)
        if key == b"\x1b":  # an arrow key, say, whose other bytes would pass for letters
            termios.tcflush(terminal, termios.TCIFLUSH)
        return "" if key == b"\x04" else key.decode(errors="replace")

    earlier = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal, termios.TCSANOW)
        yield read_key
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, earlier)


def ignore_interrupts() -> None:
    """Make this process ignore Ctrl-C, which its parent handles."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextlib.contextmanager
def ending_as_by_ctrl_c() -> Iterator[None]:
    """Make a closed terminal or a plain `kill` raise `KeyboardInterrupt`, so that we tidy up."""
    # One that is ignored, as under nohup, stays so.
    ending = [
        it for it in (signal.SIGHUP, signal.SIGTERM) if signal.getsignal(it) == signal.SIG_DFL
    ]
    for number in ending:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in ending:
            signal.signal(number, signal.SIG_DFL)


def end_group(leader: int, *, force: bool) -> None:
    """End a child that was started in `OWN_SESSION`, and everything that it started.

    Without `force` they may clean up first.
    """
    # macOS denies a signal to a group whose members have all exited.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL if force else signal.SIGTERM)


@contextlib.contextmanager
def group_watcher() -> Iterator[Callable[[int], object]]:
    """Yield a function that names a process group to be killed if we die inside this block.

    No handler of ours runs after a kill, or in a thread at exit, so a shell does the waiting.
    """
    import subprocess  # slow to import, and the prompt hook starts no process

    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb", buffering=0) as pipe:
        shell = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER_SCRIPT],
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


@contextlib.contextmanager
def alarm(seconds: int, on_alarm: Callable[[], object]) -> Iterator[None]:
    """Interrupt the block with a call to `on_alarm` if it takes longer than `seconds`."""
    earlier = signal.signal(signal.SIGALRM, lambda number, frame: on_alarm())
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, earlier)


@contextlib.contextmanager
def alarm_paused() -> Iterator[None]:
    """Stop the clock of `alarm` or `limit_this_process` while the block runs."""
    remaining = signal.alarm(0)
    try:
        yield
    finally:
        signal.alarm(remaining)


def limit_this_process(seconds: int, memory: int) -> None:
    """End this process after `seconds`, and keep it within `memory` bytes.

    The kernel ends it at the alarm, even inside a C library or with no parent left. Past the
    memory, Linux makes Python raise `MemoryError`, and a Mac exits with `OUT_OF_MEMORY`.
    """
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    signal.alarm(seconds)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "darwin":  # which does not enforce a limit on memory
        import threading  # not needed on the prompt hook's path

        threading.Thread(target=_watch_memory, args=(memory,), daemon=True).start()
    else:
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        if ceiling != resource.RLIM_INFINITY:
            memory = min(memory, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (memory, ceiling))


def _watch_memory(limit: int) -> None:
    while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss <= limit:
        time.sleep(0.02)
    os._exit(OUT_OF_MEMORY)
