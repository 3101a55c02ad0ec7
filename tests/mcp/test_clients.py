"""The registration, and the real process as the SDK's client and Claude Code start it."""

import json
import os
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from loregate.agents.receipt import receipt_file
from tests.mock_model import ToolUse
from tests.real_client import run
from tests.wikis import make_wiki, page


def registered(file):
    return json.loads(file.read_text()).get("mcpServers", {}).get("lore")


def test_install_registers_it_and_prints_the_desktop_entry(installable, home, lore):
    printed = json.loads(lore("install").out.splitlines()[-1])
    assert printed == lore("mcp", "--print-config").json
    assert printed["mcpServers"]["lore"].items() <= registered(home / ".claude.json").items()
    assert stat.S_IMODE((home / ".claude.json").stat().st_mode) == 0o600
    assert lore("doctor", "claude-mcp").code == 0
    (home / ".claude.json").write_text('{"numStartups": 3}')
    assert lore("doctor", "claude-mcp").code == 1
    lore("install")
    receipt_file().unlink()
    lore("uninstall")
    assert registered(home / ".claude.json") is None


def test_it_follows_the_clients_config_folder(installable, home, lore, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    lore("install")
    assert registered(home / ".claude/.claude.json") and not (home / ".claude.json").exists()
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    assert lore("uninstall").code == 0 and not (home / ".claude/.claude.json").exists()


def test_the_users_own_entry_stays(installable, home, lore):
    config = home / ".claude.json"
    config.write_text(theirs := '{"mcpServers": {"lore": {"command": "other"}}}')
    assert "stays" in lore("install").err
    assert "not this wiki's" in lore("doctor", "claude-mcp").out
    config.write_text(theirs := lore("mcp", "--print-config", "--read-only").out)
    lore("install")
    assert "is registered" in lore("doctor", "claude-mcp").out
    assert (lore("uninstall").code, config.read_text()) == (0, theirs)


@pytest.mark.parametrize("words", [["--ingest-from", "docs"], ["--read-only", "--ingest-from=/"]])
def test_misuse(wiki, lore, words):
    assert lore("mcp", *words).code == 2


def test_the_first_install_outlives_a_client_that_gives_up(
    real_wiki, fake_program, tmp_path, monkeypatch
):
    assert real_wiki.lore("--version").returncode == 0
    environments = tmp_path / "cache/environments"
    environments.mkdir(parents=True)
    for core in Path(os.environ["LORE_CACHE"]).glob("environments/core-*"):
        if core.is_symlink():
            (environments / core.name).symlink_to(core.resolve())
    monkeypatch.setenv("LORE_CACHE", str(environments.parent))
    os.mkfifo(gate := tmp_path / "gate")
    fake_program("uv", f"open({str(gate)!r}).read()")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([real_wiki.root / ".lore/lore", "mcp"], **pipes) as server:
        assert b"installing the libraries for mcp" in server.stderr.readline()
        with open(gate, "w"):
            os.killpg(server.pid, signal.SIGKILL)
        assert server.communicate() == (b"", b"")  # stderr closes when the install ends
    assert real_wiki.lore("mcp", "--prepare").said == ""


def test_the_printed_entry_serves_its_own_wiki_over_stdio(real_wiki, connect, tmp_path):
    from mcp import StdioServerParameters

    real_wiki.write("pages/kiln.md", page("Kiln", "Fired at 1260 degrees.\n"))
    entry = json.loads(real_wiki.lore("mcp", "--print-config", "--read-only").stdout)
    elsewhere = make_wiki(tmp_path / "another").root
    server = StdioServerParameters(**entry["mcpServers"]["lore"], env={**os.environ}, cwd=elsewhere)
    mcp = connect(server, mode="legacy")
    assert mcp.call("search", query="fired")["hits"][0]["path"] == "pages/kiln.md"
    assert "write_page" not in mcp.tools()


def test_claude_code_searches_reads_and_writes(claude, real_wiki):
    real_wiki.configure("[hooks]\nupdate_check = false")
    real_wiki.write("pages/celadon.md", page("Celadon", "Celadon matures at 1280 degrees.\n"))
    real_wiki.commit()
    assert real_wiki.lore("install").returncode == 0
    calls = {
        "search": {"query": "celadon"},
        "read": {"path": "celadon"},
        "write_page": {"path": "pages/bad.md", "content": "No front matter."},
        "write_note": {"title": "Tenmoku", "body": "Darker than [[celadon]]."},
    }
    script = [ToolUse(f"mcp__lore__{name}", given) for name, given in calls.items()]
    patient = {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "120000", "MCP_TIMEOUT": "120000"}
    allowed = ["--allowedTools", "mcp__lore"]
    result = run(claude, ["hello"], script, args=allowed, env=patient, timeout=240)
    first, searched, read, refused, _ = result.sent()
    assert "The user's own wiki" in first and "1280" not in first
    assert "1280 degrees" in searched and "[[pages/celadon]]" in read
    assert "pages/bad.md:1: error" in refused
    assert "Add pages/tenmoku.md" in real_wiki.git("log", "--format=%s")
    assert real_wiki.lore("doctor", "claude-mcp").returncode == 0
    assert real_wiki.lore("uninstall").returncode == 0
    assert registered(claude.home / ".claude.json") is None
