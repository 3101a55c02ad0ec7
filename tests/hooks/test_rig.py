"""The rig must tell text that reached the model from text that did not."""

import json
import shlex
import socket
import sys

import pytest

from tests.private_network import private_listener
from tests.support.scaffold import run as run_process


def echo(output):
    return {"type": "command", "command": f"echo {shlex.quote(json.dumps(output))}"}


def test_only_the_nested_shape_reaches_the_model(claude):
    nested = {"hookEventName": "SessionStart", "additionalContext": "nested-text"}
    hooks = [echo({"hookSpecificOutput": nested}), echo({"additionalContext": "flat-text"})]
    claude.write_settings({"hooks": {"SessionStart": [{"hooks": hooks}]}})
    with claude.on_path(["the reply"]) as (env, result):
        assert run_process("claude", "-p", "hello", env=env).stdout == "the reply\n"
    assert result.reached_model("nested-text")
    assert not result.reached_model("flat-text")


def test_the_private_network_holds_its_listener_and_no_other():
    with private_listener() as (inside, prefix), socket.create_server(("127.0.0.1", 0)) as outside:
        if not prefix:
            pytest.skip("this system allows no network namespace")

        def reaches(listener):
            call = f"import socket; socket.create_connection({listener.getsockname()})"
            return run_process(*prefix, sys.executable, "-Sc", call, check=False).returncode == 0

        assert reaches(inside)
        assert not reaches(outside) or inside.getsockname() == outside.getsockname()
