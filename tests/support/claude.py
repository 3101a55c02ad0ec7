"""The real Claude Code client, which tests/setup/clients.sh installs."""

import os

import pytest

from tests.real_client import Sandbox


@pytest.fixture
def claude(tmp_path, home):
    """A sandbox for `tests.real_client.run`. Its HOME is the test's own."""
    if not os.environ.get("CLAUDE_BIN"):
        if os.environ.get("CI"):
            pytest.fail("Claude Code was not installed, and CI must not skip its tests.")
        pytest.skip("Claude Code is not installed; tests/run installs it where there is Node")
    return Sandbox(tmp_path)
