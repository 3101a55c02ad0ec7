"""Install, uninstall and doctor for the agents other than Claude Code."""

import json
import re
import tomllib

import pytest

from loregate.agents.install import refresh
from loregate.agents.json_document import JsonDocument, without_comments
from loregate.agents.receipt import receipt_file
from loregate.rules.targets import set_installed_agents, stored_agents
from tests.agents.test_install_claude import files_of
from tests.support.lifecycle import lend_code
from tests.support.yaml import load_yaml
from tests.wikis import REPOSITORY, make_wiki

CONFIG, GEMINI = ".codex/config.toml", ".gemini/settings.json"
SERVERS = {
    "codex": CONFIG,
    "gemini": GEMINI,
    "copilot": ".copilot/mcp-config.json",
    "cursor": ".cursor/mcp.json",
    "windsurf": ".codeium/windsurf/mcp_config.json",
}
RULES = [
    ".codex/AGENTS.md",
    ".gemini/GEMINI.md",
    ".codeium/windsurf/memories/global_rules.md",
    ".config/devin/AGENTS.md",
    ".copilot/copilot-instructions.md",
]
EVERY = [f"--agent={agent}" for agent in SERVERS]
THEIRS = {
    CONFIG: '# Mine\r\nmodel = "x"  # why\r\n\r\n[mcp_servers.other]\r\ncommand = "y"',
    ".codex/hooks.json": '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "z"}]}]}}',
    GEMINI: '\ufeff{\n\t// Mine\n\t"theme": "dark" // why\n}\n',
    SERVERS["cursor"]: '{"mcpServers": {"other": {"url": "http://localhost"}}}',
    SERVERS["windsurf"]: "",
    ".agents/skills/query/SKILL.md": "Mine\n",
    **dict.fromkeys(RULES, "# Mine\n"),
}


@pytest.fixture(autouse=True)
def with_a_rule(installable, rules):
    rules.add("gloves")
    installable.commit()


def server(file):
    text = file.read_text("utf-8-sig")
    if file.suffix == ".toml":
        return tomllib.loads(text).get("mcp_servers", {}).get("lore")
    return json.loads(without_comments(text)).get("mcpServers", {}).get("lore")


@pytest.mark.parametrize("theirs", [{}, THEIRS], ids=["new", "used"])
def test_every_agent_is_connected_and_leaves_no_trace(wiki, home, lore, rules, theirs):
    for name, text in theirs.items():
        rules.put(text, home / name)
    before = files_of(home)
    assert "To put right" in lore("install", *EVERY, "--dry-run").out and files_of(home) == before
    first = lore("install", *EVERY)
    assert first.code == 0 and "`/hooks`" in first.err and "`/permissions trust`" in first.err
    for name in SERVERS.values():
        assert server(home / name)["args"] == ["mcp", "--wiki", str(wiki.root)]
    for name in RULES:
        assert rules.entries(home / name) == ["- Always mind gloves [[gloves]]"]
    installed = files_of(home)
    assert not any(".claude" in str(path) for path in installed)
    assert not any(b"trusted_hash" in data for data in installed.values() if type(data) is bytes)
    again = lore("install", "--json").json
    assert (again["changed"], again["notes"], files_of(home)) == ([], [], installed)
    assert lore("doctor").code == 0
    assert (lore("uninstall").code, files_of(home)) == (0, before)


def test_the_skills_follow_the_standard(wiki, home, lore):
    lore("install", "--agent=cursor")
    copies = sorted(home.glob(".agents/skills/*/SKILL.md"))
    assert len(copies) == len([*REPOSITORY.glob("loregate/skills/*/SKILL.md")])
    for file in copies:
        fields = load_yaml((text := file.read_text()).split("---\n")[1])
        assert fields.keys() == {"name", "description"} and 0 < len(fields["description"]) <= 1024
        assert fields["name"] == file.parent.name and re.fullmatch("lore(-[a-z]+)+", fields["name"])
        assert not re.search(r"\$ARGUMENTS|/lore:", text) and f"{wiki.root}/.lore/lore" in text


def test_an_edited_skill_stays_and_a_retired_one_goes(home, lore, rules):
    lore("install", "--agent=cursor")
    edited, skills = home / ".agents/skills/lore-query/SKILL.md", home / ".agents/skills"
    rules.put(edited.read_text(), skills / "lore-retired/SKILL.md")
    rules.edit("Answer briefly", "Answer at length", edited)
    assert "lore-retired" in lore("doctor", "cursor-skills").out
    assert lore("install").code == 0 and not (skills / "lore-retired").exists()
    assert "was edited" in lore("doctor", "cursor-skills").out
    lore("uninstall")
    assert [*skills.iterdir()] == [edited.parent] and "at length" in edited.read_text()


@pytest.mark.parametrize(
    ("agent", "data", "cause"),
    [
        ("codex", b"a = 1\nb = \n", "line 2"),
        ("codex", b"a = 1\n# \xe9\n", ":2: It is not UTF-8"),
        ("codex", b"a = " + b"[" * 5000, "nested too deeply"),
        ("codex", b'mcp_servers = { other = { command = "x" } }\n', "not written as"),
        ("gemini", b'{\n// Mine\n"a": 1,\n}', "It is not valid JSON"),
        ("cursor", b'{"mcpServers": []}', "is not an object"),
        ("windsurf", b"{} // Mine", ":1: It is not valid JSON"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_file_that_cannot_be_edited_is_left_alone(home, lore, rules, agent, data, cause):
    rules.put(data, file := home / SERVERS[agent])
    result = lore("install", "--agent", agent)
    assert result.code == 1 and str(file) in result.err and cause in result.err
    assert (home / ".agents/skills/lore-query").is_dir()
    assert lore("doctor", f"{agent}-mcp").code == 1
    assert (lore("uninstall").code, file.read_bytes()) == (0, data)


def test_doctor_finds_each_missing_part_and_each_switch(home, lore, rules):
    lore("install", *EVERY)
    parts = {f"{agent}-mcp": name for agent, name in SERVERS.items()}
    parts |= {"codex-hooks": ".codex/hooks.json", "gemini-hooks": GEMINI, "rules": RULES[2]}
    parts |= {"windsurf-skills": ".agents/skills/lore-lint/SKILL.md"}
    for name in set(parts.values()):
        (home / name).unlink()
    assert [area for area in parts if lore("doctor", area).code != 1] == []
    lore("install")
    assert lore("doctor").code == 0
    rules.put(
        (home / CONFIG).read_text() + "enabled = false\n[features]\nhooks = false", home / CONFIG
    )
    rules.edit("{", '{"hooksConfig": {"enabled": false},', home / GEMINI)
    said = lore("doctor").out
    assert said.count("is set to run no hooks") == 2 and "The MCP server is off" in said


def test_the_servers_follow_a_moved_wiki_even_without_a_receipt(wiki, home, lore, rules, tmp_path):
    lore("install", *EVERY)
    approval = '\n# Mine\n[mcp_servers.lore.tools.search]\napproval_mode = "approve"\n'
    rules.put((home / CONFIG).read_text() + approval, home / CONFIG)
    assert lore("install", "--json").json["changed"] == []
    moved = wiki.root.rename(tmp_path / 'the "new" wiki')
    receipt_file().unlink()
    assert lore("install", "--wiki", moved).code == 0
    assert {server(home / name)["args"][-1] for name in SERVERS.values()} == {str(moved)}
    receipt_file().unlink()
    assert lore("uninstall").code == 0
    left = [file.read_text() for file in home.glob(".[acg]*/**/*") if file.is_file()]
    assert "lore" not in "".join(left).lower() and "# Mine" in (home / CONFIG).read_text()


@pytest.mark.parametrize("agent", ["codex", "cursor"])
def test_a_server_with_the_users_own_options_stays(wiki, home, lore, rules, agent):
    lore("install", "--agent", agent)
    rules.edit('"mcp",', '"mcp", "--read-only",', file := home / SERVERS[agent])
    assert lore("install").err == "" and "is registered" in lore("doctor", f"{agent}-mcp").out
    assert (
        "was edited, so it stays" in lore("uninstall").err and "--read-only" in server(file)["args"]
    )


def test_moved_folders_are_remembered(wiki, home, lore, rules, monkeypatch):
    with monkeypatch.context() as patch:
        (
            patch.setenv("CODEX_HOME", str(home / "c")),
            patch.setenv("GEMINI_CLI_HOME", str(home / "g")),
        )
        rules.put("Mine\n", override := home / "c/AGENTS.override.md")
        before = files_of(home)
        lore("install", "--agent=codex", "--agent=gemini")
    assert (home / "g/.agents/skills/lore-query").is_dir() and server(home / "c/config.toml")
    rules.add("mask")
    assert lore("feedback-sync", "--write").code == 0
    assert len(rules.entries(override)) == len(rules.entries(home / "g/.gemini/GEMINI.md")) == 2
    assert (lore("uninstall").code, files_of(home)) == (0, before)


def test_agents_add_up_and_go_along_to_another_wiki(wiki, home, lore, tmp_path):
    lore("install", "--agent=codex")
    assert lore("install", "--agent=windsurf", "--json").json["agents"] == ["codex", "windsurf"]
    other = lend_code(make_wiki(tmp_path / "other"))
    assert "left" in lore("install", "--wiki", other.root).err
    assert server(home / SERVERS["windsurf"])["args"][-1] == str(other.root)
    assert str(wiki.root) not in (home / ".codex/hooks.json").read_text()


@pytest.mark.parametrize("agent", ["codex", "gemini", "cursor", "windsurf"])
def test_the_server_is_given_the_variable_with_the_models_key(installable, lore, home, agent):
    file = home / SERVERS[agent]
    assert lore("install", "--agent", agent).code == 0
    installable.configure('[model]\napi_key_env = "KILN_KEY"')
    assert "out of date" in lore("doctor", f"{agent}-mcp").out
    assert lore("install", "--agent", agent).code == 0
    assert "KILN_KEY" in str(server(file)) and lore("doctor", f"{agent}-mcp").code == 0

    file.write_text(file.read_text().replace("KILN_KEY", "MINE"))
    assert "is not given the model's key" in lore("doctor", f"{agent}-mcp").out


def test_doctor_names_a_variable_that_the_client_withholds(installable, lore):
    installable.configure('[model]\napi_key_env = "OPENAI_API_KEY"')
    assert lore("install", "--agent=copilot").code == 0
    assert "keeps $OPENAI_API_KEY from" in lore("doctor", "copilot-mcp").out
    installable.write("lore.toml", installable.read("lore.toml").replace("OPENAI_API", "KILN"))
    assert "is registered" in lore("doctor", "copilot-mcp").out


def test_an_upgrade_adds_a_rules_file_that_the_release_did_not_know(wiki, home, lore, rules):
    before = files_of(home)
    lore("install", "--agent=devin")
    (devin := home / ".config/devin/AGENTS.md").unlink()
    set_installed_agents({"windsurf": stored_agents()["windsurf"]._replace(more_files=())})
    assert refresh(wiki) == [] and rules.entries(devin)
    assert (lore("uninstall").code, files_of(home)) == (0, before)


OPENCODE = ".config/opencode"
SCHEMA = "https://opencode.ai/config.json"


def opencode_settings(file):
    return JsonDocument(file, file.read_bytes(), {}, comments=True, trailing_commas=True).get([])


@pytest.mark.parametrize(
    ("name", "mine"),
    [
        ("opencode.json", None),
        ("opencode.json", '{"$schema": "mine.json", "mcp": {},}'),
        ("opencode.jsonc", '{\r\n\t"mcp": {\r\n\t\t"a": {}, // Mine\r\n\t},\r\n}'),
    ],
)
def test_opencode_is_connected_and_leaves_no_trace(wiki, home, lore, rules, name, mine):
    file = home / OPENCODE / name
    if mine:
        rules.put(mine, file)
        (home / OPENCODE / "plugins").mkdir()
    before = files_of(home)
    installed = lore("install", "--agent=opencode")
    assert (installed.code, installed.err, lore("doctor").code) == (0, "", 0)
    settings = opencode_settings(file)
    command = [str(wiki.launcher), "mcp", "--wiki", str(wiki.root)]
    assert settings["mcp"]["lore"] == {"type": "local", "command": command}
    assert settings["$schema"] in (SCHEMA, "mine.json")  # or the client would edit the file
    assert not (home / OPENCODE / "AGENTS.md").exists()  # which would hide a CLAUDE.md
    assert lore("rules", "--json").out.count(f"{OPENCODE}/lore-rules.md") == 1
    assert lore("install", "--json").json["changed"] == []
    assert (lore("uninstall").code, files_of(home)) == (0, before)


def test_opencodes_settings_may_be_renamed_and_its_plugin_edited(home, lore, rules):
    lore("install", "--agent=opencode")
    (plugin := home / OPENCODE / "plugins/lore.js").unlink()
    assert "not live" in lore("rules").out and "live: 0" in lore("doctor", "rules").out
    assert lore("doctor", "opencode-hooks").code == 1 and lore("install").code == 0
    file = (home / OPENCODE / "opencode.json").rename(home / OPENCODE / "opencode.jsonc")
    rules.edit("15_000", "5_000", plugin)
    assert "was edited" in lore("doctor", "opencode-hooks").out
    assert lore("doctor", "opencode-mcp").code == 0
    assert "was edited, so it stays" in lore("uninstall").err
    assert "5_000" in plugin.read_text() and "lore" not in file.read_text()


def test_install_names_the_agents_that_are_left(home, lore, rules):
    (home / ".copilot").mkdir()
    rules.put("Mine\n", singular := home / ".config/devin/AGENT.md")
    said = lore("install", "--agent=devin").out
    assert "`lore install --agent copilot` connects" in said and "opencode" not in said
    assert "`lore install --agent claude` adds" in said
    assert rules.entries(singular) and not singular.with_name("AGENTS.md").exists()
