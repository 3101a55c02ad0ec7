"""Start an agent's client where it can reach the mock and nothing else."""

import contextlib
import os
import signal
import subprocess
import threading

import pytest

_INHERITED = ("PATH", "HOME", "LORE_CACHE", "GIT_CONFIG_NOSYSTEM", "CODEX_HOME", "GEMINI_CLI_HOME")
_INHERITED += ("COPILOT_HOME",)
_LONGEST_SECONDS = 240


def require(variable):
    if not os.environ.get(variable):
        if os.environ.get("CI"):
            pytest.fail(f"{variable} was not set by tests/setup, and CI must not skip its tests.")
        pytest.skip(f"{variable} is not set; tests/run installs the client where there is Node")


@contextlib.contextmanager
def sealed_process(api, command, folder, env, stderr=subprocess.STDOUT):
    if not api.prefix:
        pytest.skip("this system gives no private network namespace to run the client in")
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    process = subprocess.Popen(
        [*api.prefix, *command],
        cwd=folder,
        env={**inherited, "LANG": "C.UTF-8", **env},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        start_new_session=True,
    )
    watchdog = threading.Timer(_LONGEST_SECONDS, os.killpg, (process.pid, signal.SIGKILL))
    watchdog.start()
    try:
        yield process
    finally:
        process.stdin.close()
        with process:
            process.stdout.read()
        watchdog.cancel()
