"""Run the real Claude Code client against a scripted loopback mock of the Messages API.

Answers "did this text really reach the model?" with no account and no network::

    box = Sandbox(tmp_path)  # client path: argument or $CLAUDE_BIN
    box.write_settings({"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    result = run(box, ["hello", "/compact", "again"], [ToolUse("Bash", {"command": "ls"}), "ok"])
    assert result.reached_model("text printed by the hook")

POSIX only, standard library only. Keep the sandbox outside any git repository or
directory holding a CLAUDE.md: the client searches parent directories for both.
"""

from __future__ import annotations

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tests.mock_model import Json, Reply, mock_api, request_kind, strings


class Sandbox:
    """A throwaway HOME and project directory; reuse one to test `--resume`."""

    def __init__(self, root: Path, client: str | None = None) -> None:
        self.client = os.path.abspath(client or os.environ["CLAUDE_BIN"])
        self.root = root.resolve()
        self.home, self.tmp = self.root / "home", self.root / "tmp"
        self.config, self.project = self.home / ".claude", self.home / "project"
        for path in (self.config, self.project, self.tmp):
            path.mkdir(parents=True, exist_ok=True)

    def write_settings(self, settings: Json) -> None:
        """Replace the user-level settings.json."""
        (self.config / "settings.json").write_text(json.dumps(settings), encoding="utf-8")

    def env(self, base_url: str) -> dict[str, str]:
        """Return the client's whole environment; only PATH and LORE_CACHE are inherited."""
        return {
            **{name: os.environ[name] for name in ["LORE_CACHE"] if name in os.environ},
            "GIT_CONFIG_NOSYSTEM": "1",
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "CLAUDE_CODE_TMPDIR": str(self.tmp),
            "LANG": "C.UTF-8",
            "ANTHROPIC_API_KEY": "dummy-key",
            "ANTHROPIC_BASE_URL": base_url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        }

    @contextlib.contextmanager
    def on_path(self, script: Sequence[Reply] = ()) -> Iterator[tuple[dict[str, str], Result]]:
        """For code that starts `claude` itself: yield an environment whose PATH has the client."""
        with mock_api(script) as api:
            wrapper = self.root / "bin/claude"
            wrapper.parent.mkdir(exist_ok=True)
            wrapper.write_text(f'#!/bin/sh\nexec {shlex.join([*api.prefix, self.client])} "$@"\n')
            wrapper.chmod(0o755)
            env = self.env(api.url)
            yield env | {"PATH": f"{wrapper.parent}:{env['PATH']}"}, Result(api.requests)


@dataclass
class Result:
    """What the model was sent (`requests`) and what the client printed (`events`)."""

    requests: list[Json]
    events: list[Json] = field(default_factory=list)
    stderr: str = ""
    returncode: int = 0

    def sent(self, kind: str = "main") -> list[str]:
        """Return the flattened text of each request of one kind, in order."""
        return ["\n".join(strings(r)) for r in self.requests if request_kind(r) == kind]

    def tool_results(self) -> list[Json]:
        """Return the result of each tool, in order. A refused one has `is_error`."""
        contents = [event["message"]["content"] for event in self.events if event["type"] == "user"]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        return [block for block in blocks if block["type"] == "tool_result"]

    def reached_model(self, text: str, kind: str = "main") -> bool:
        """Tell whether any request of that kind contained `text`."""
        return any(text in request for request in self.sent(kind))


def run(
    box: Sandbox,
    turns: Sequence[str | Callable[[], object]],
    script: Sequence[Reply] = (),
    *,
    args: Sequence[str] = (),
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 60,
) -> Result:
    """Run one headless session. A turn is a prompt, or a callable run between prompts.

    Allow scripted tools with `args=["--allowedTools", "Bash,Write"]`.
    """
    command = [box.client, "-p", "--verbose", "--input-format", "stream-json"]
    command += ["--output-format", "stream-json", *args]
    with mock_api(script) as api, tempfile.TemporaryFile() as errors:
        result = Result(api.requests)
        process = subprocess.Popen(
            [*api.prefix, *command],
            cwd=cwd or box.project,
            env={**box.env(api.url), **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        expired = threading.Event()

        def kill() -> None:
            expired.set()
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        watchdog = threading.Timer(timeout, kill)
        watchdog.start()
        try:
            with contextlib.suppress(BrokenPipeError), process.stdin:
                for turn in turns:
                    if callable(turn):
                        turn()
                        continue
                    prompt = {"type": "user", "message": {"role": "user", "content": turn}}
                    process.stdin.write(json.dumps(prompt).encode() + b"\n")
                    process.stdin.flush()
                    for line in process.stdout:
                        result.events.append(json.loads(line))
                        if result.events[-1]["type"] == "result":
                            break
            result.events += map(json.loads, process.stdout)
            result.returncode = process.wait()
        finally:
            watchdog.cancel()
            if process.poll() is None:
                kill()
                process.wait()
            process.stdout.close()
        errors.seek(0)
        result.stderr = errors.read().decode(errors="replace")
    if expired.is_set():
        raise TimeoutError(f"client still running after {timeout}s: {result.stderr}")
    return result
