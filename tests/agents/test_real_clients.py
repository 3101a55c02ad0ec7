"""What reaches the model, through the real Codex, Gemini CLI, Copilot CLI and OpenCode."""

from contextlib import suppress
from pathlib import Path

import pytest

from loregate.sessions.record import recent_entries
from loregate.sessions.session import read_session, sessions_folder
from tests.agents.real_codex import codex, is_subagents
from tests.agents.real_copilot import copilot
from tests.agents.real_gemini import QUIET, gemini, trust
from tests.agents.real_opencode import opencode
from tests.agents.sealed import require
from tests.mock_model import ToolUse, strings
from tests.support.lifecycle import ERROR, EXPLAINS, NAMES, add_code_pages, add_project
from tests.support.scaffold import run, wait_for
from tests.wikis import page

QUESTION = "At what temperature does the celadon glaze mature?"
RULE, RECALLED = "Always mind gloves", "1280 degrees"
START = ("Moving the kiln", "Glaze the bowls", "Always mind shelves")  # the last is shop's rule
SKILL, FINDING = "Answer from the wiki", "pages/bad.md:1: error"
FAILING, STATE = f"echo '{ERROR}' >&2; exit 3", "Glaze the bowls"
KEY = {"KILN_API_KEY": "dummy-key"}
WIDE = "窯" * 3_500  # in bytes, more than Codex takes unless it is asked to


@pytest.fixture
def shop(installable, rules, home):
    wiki = installable
    wiki.configure(
        "[hooks]\nupdate_check = false\nrewrite_hot = true\nsubstantial_prompts = 1\n"
        "[sync]\nautomatic = false\n[model]\napi_key_env = 'KILN_API_KEY'"
    )
    wiki.write("hot.md", f"# Now\n\nMoving the kiln.\n\n{WIDE}\n")
    wiki.write("pages/celadon.md", page("Celadon", "Celadon glaze matures at 1280 degrees."))
    wiki.write("pages/tenmoku.md", page("Tenmoku", "It is rich in iron."))
    rules.add("gloves")
    rules.add_memory("shelves", "project:shop")
    folder = add_project(wiki, "shop", home / "shop")
    add_code_pages(wiki, folder)
    wiki.commit()
    return folder


def connect(wiki, lore, agent):
    require(f"{agent.upper()}_BIN")
    run(wiki.root / ".lore/lore", "mcp")  # a first start needs the network, which the client lacks
    assert lore("install", "--agent", agent).code == 0
    assert lore("reindex").code == 0


def server_has_key(wiki):
    """Whether this wiki's MCP server is running, and was started with the model's key."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended
            if f"mcp\0--wiki\0{wiki.root}\0".encode() in (process / "cmdline").read_bytes():
                return b"KILN_API_KEY=dummy-key" in (process / "environ").read_bytes().split(b"\0")
    return False


def texts(requests):
    return ["\n".join(strings(request)) for request in requests]


def test_codex(shop, wiki, lore, home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    connect(wiki, lore, "codex")
    assert "Not trusted yet" in lore("doctor", "codex-hooks").out
    patch = f"*** Begin Patch\n*** Add File: {wiki.root}/pages/bad.md\n+No.\n*** End Patch\n"
    read = ToolUse("exec_command", {"cmd": "sed -n 1,20p src/retry.py"})
    script = [
        "Untrusted.",
        ToolUse("tool_search", {"query": "lore wiki search"}),
        ToolUse("mcp__lore.search", {"query": "tenmoku"}),
        ToolUse("apply_patch", patch),
        ToolUse("exec_command", {"cmd": "lore resume", "yield_time_ms": 30_000}),
        read,
        read,
        ToolUse("exec_command", {"cmd": FAILING}),
        "Done.",
        "Still done.",
        "Summary.",
        ToolUse("tool_search", {"query": "spawn agent"}),
        ToolUse("multi_agent_v1.spawn_agent", {"message": "Look around"}),
    ]
    with codex(shop, script, [read], KEY) as client:
        client.start()
        client.say(QUESTION)
        assert [hook["trustStatus"] for hook in client.hooks()] == ["untrusted"] * 8
        client.trust_hooks()
        client.start()
        client.wait_for_server()
        assert server_has_key(wiki)
        client.say(QUESTION)
        client.compact()
        client.compact()
        client.say("$lore-query")
        wait_for(lambda: sum(map(is_subagents, client.requests)) >= 2)
    own = texts(request for request in client.requests if not is_subagents(request))
    untrusted, first, tools, found, wrote, resumed, *reads, failed, stopped, _, compacted = own[:12]
    assert RULE in untrusted and not any(text in untrusted for text in (*START, RECALLED))
    assert [first.count(text) for text in (RULE, *START, WIDE, RECALLED)] == [1] * 6
    assert "lore-crystallize" in first and "mcp__lore" in first and "Find pages" in tools
    assert "rich in iron" in found and FINDING in wrote and f"Session: {client.thread}" in resumed
    assert [text.count(NAMES) for text in (resumed, *reads, failed)] == [0, 1, 1, 1]
    assert EXPLAINS not in reads[1] and EXPLAINS in failed
    assert "Before you stop" in stopped
    assert all(text in compacted for text in (RULE, *START, SKILL))
    subagents = texts(filter(is_subagents, client.requests))
    assert [(text.count(STATE), text.count(NAMES)) for text in subagents] == [(1, 0), (1, 1)]
    runs = [(each["eventName"], each["status"]) for each in client.hook_runs()]
    assert [each for each in runs if each[1] != "completed"] == [
        ("stop", "blocked"),
        ("preCompact", "stopped"),
    ]
    assert "Run $lore-lint" in str(client.hook_runs())
    assert read_session(wiki, client.thread).ended

    assert "Not trusted" not in lore("doctor", "codex-hooks").out
    assert "No hook has failed" in lore("doctor", "failures").out
    assert lore("uninstall").code == 0
    with codex(shop) as client:
        assert client.hooks() == [] and client.call("mcpServerStatus/list")["data"] == []


def test_gemini(shop, wiki, lore, rules, home):
    rules.put(QUIET, home / ".gemini/settings.json")
    connect(wiki, lore, "gemini")
    trust(shop, wiki.root)
    read = ToolUse("read_file", {"file_path": "src/retry.py"})
    script = [
        ToolUse("mcp_lore_search", {"query": "tenmoku"}),
        ToolUse("mcp_lore_write_page", {"path": "pages/refused.md", "content": "No."}),
        ToolUse("activate_skill", {"name": "lore-query"}),
        ToolUse("write_file", {"file_path": f"{wiki.root}/pages/bad.md", "content": "No."}),
        read,
        ToolUse("invoke_agent", {"agent_name": "generalist", "prompt": "Look around"}),
        read,
        ToolUse("complete_task", {"result": {"response": "Seen."}}),
        read,
        ToolUse("run_shell_command", {"command": FAILING}),
        lambda: "Done." if server_has_key(wiki) else "The server lacks the key.",
    ]
    args = ["--yolo", f"--include-directories={wiki.root}"]
    sent = texts(gemini(shop, QUESTION, script, args, KEY)[0])
    first, found, refused, skilled, wrote, after_read = sent[:6]
    _, subagent, _, read_again, after_error, stopped = sent[6:]
    assert "pages/refused.md:1" in refused and "-32602" not in refused
    assert [first.count(text) for text in (RULE, *START, WIDE, RECALLED)] == [1] * 6
    assert "Save what this session learned" in first and "mcp_lore_write_page" in first
    assert "rich in iron" in found and SKILL in skilled and FINDING in wrote
    assert after_read.count(NAMES) == read_again.count(NAMES) == 1
    assert "Look around" in subagent and subagent.count(NAMES) == subagent.count(STATE) == 1
    assert EXPLAINS not in read_again and EXPLAINS in after_error
    assert "Before you stop" in stopped
    (session,) = (file.stem for file in sessions_folder(wiki).glob("*.json"))
    recorded = [(entry.kind, entry.text) for entry in recent_entries(wiki, session)]
    assert recorded[0] == ("prompt", QUESTION) and ("reply", "Done.") in recorded
    assert read_session(wiki, session).ended
    assert "No hook has failed" in lore("doctor", "failures").out
    assert (lore("uninstall").code, (home / ".gemini/settings.json").read_text()) == (0, QUIET)


@pytest.fixture
def remote(shop, wiki, tmp_path):
    """The remote to which the end of a turn pushes a page that is not yet committed."""
    wiki.write("lore.toml", wiki.read("lore.toml").replace("automatic = false", ""))
    wiki.commit()
    run("git", "init", "-q", "--bare", bare := tmp_path / "remote.git")
    run("git", "-C", wiki.root, "remote", "add", "origin", bare)
    run("git", "-C", wiki.root, "push", "-qu", "origin", "main")
    return bare


def check_whole_session(wiki, lore, remote, requests):
    """Check a run of: search, write a bad page, write a good one, read, fail, and a subagent."""
    first, found, wrote, _, read, failed, subagent, subagent_read, *_ = texts(requests)
    assert [first.count(text) for text in (RULE, *START, WIDE, RECALLED)] == [1] * 6
    assert "Save what this session learned" in first
    assert "rich in iron" in found and FINDING in wrote
    assert NAMES not in wrote and NAMES in read
    assert EXPLAINS not in read and EXPLAINS in failed
    assert "Look around" in subagent and subagent.count(STATE) == subagent_read.count(NAMES) == 1
    (session,) = (file.stem for file in sessions_folder(wiki).glob("*.json"))
    assert f"Session: {session}" in failed and read_session(wiki, session).ended
    recorded = [(entry.kind, entry.text) for entry in recent_entries(wiki, session)]
    assert [text for kind, text in recorded if kind == "prompt"] == [QUESTION]
    wait_for(lambda: "good.md" in run("git", "-C", remote, "ls-tree", "-r", "main").stdout)
    assert "No hook has failed" in lore("doctor", "failures").out
    return recorded


def test_copilot(remote, shop, wiki, lore, home, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(home / "elsewhere"))
    connect(wiki, lore, "copilot")
    read = ToolUse("view", {"path": f"{shop}/src/retry.py"})
    task = {"agent_type": "general-purpose", "name": "n", "description": "d", "mode": "sync"}
    script = [
        ToolUse("lore-search", {"query": "tenmoku"}),
        ToolUse("create", {"path": f"{wiki.root}/pages/bad.md", "file_text": "No."}),
        ToolUse("create", {"path": f"{wiki.root}/pages/good.md", "file_text": page("Good")}),
        read,
        ToolUse("bash", {"command": f"lore resume | grep Session; {FAILING}", "description": "d"}),
        ToolUse("task", {"prompt": "Look around", **task}),
        read,
        "Seen.",
        ToolUse("skill", {"skill": "lore-query"}),
    ]
    requests, printed = copilot(shop, QUESTION, script, ["--allow-all"])
    check_whole_session(wiki, lore, remote, requests)
    assert all(text in texts(requests)[-1] for text in (SKILL, "Before you stop"))
    assert "lore: This session's work is not in the wiki yet." in printed
    assert lore("uninstall").code == 0
    assert not [*home.glob("elsewhere/hooks"), *home.glob("elsewhere/mcp-config.json")]


def test_opencode(remote, shop, wiki, lore, rules, home):
    mine = '{\n  // Mine\n  "permission": {"external_directory": "allow"},\n}\n'
    rules.put(mine, settings := home / ".config/opencode/opencode.jsonc")
    rules.add("masks"), wiki.commit()
    rules.put("Always wear an apron.\n- Always mind masks [[masks]]\n", home / ".claude/CLAUDE.md")
    connect(wiki, lore, "opencode")
    read = ToolUse("read", {"filePath": f"{shop}/src/retry.py"})
    task = {"subagent_type": "general", "description": "d"}
    script = [
        ToolUse("lore_search", {"query": "tenmoku"}),
        ToolUse("write", {"filePath": f"{wiki.root}/pages/bad.md", "content": "No."}),
        ToolUse("write", {"filePath": f"{wiki.root}/pages/good.md", "content": page("Good")}),
        read,
        ToolUse("bash", {"command": f"lore resume | grep Session; {FAILING}", "description": "d"}),
        ToolUse("task", {"prompt": "Look around", **task}),
        read,
        "Seen.",
        "Done.",
    ]
    requests, _ = opencode(shop, QUESTION, script)
    assert ("reply", "Done.") in check_whole_session(wiki, lore, remote, requests)
    assert [texts(requests)[0].count(text) for text in ("wear an apron", "mind masks")] == [1, 1]
    assert (lore("uninstall").code, settings.read_text()) == (0, mine)
