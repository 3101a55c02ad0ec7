"""A wiki that the first release made and installed works straight after an upgrade to this code.

The release's own code runs, taken from git's history. Only commands and files are used, so that
no module's path matters.
"""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.compatibility.freeze import CLOSING, CONE, OWN_FILES
from tests.support.releases import COPIER, copy_checkout
from tests.support.scaffold import RealWiki, run
from tests.wikis import REPOSITORY, TOKEN, isolated_environment, page

RELEASE = "624c56e"
DENY = "Bash(git push --force*)"
DECIDED = ("--reason=It went wrong", "--sensitivity=public", "--priority=4", "--global")
UTF_16_PAGE = page("Töpfern", "Wedging takes the air out.\n").replace("\n", "\r\n").encode("utf-16")
REWRITTEN = (".lore/", ".copier-answers.yml", ".git", ".pre-commit-config.yaml", "index.md")


@pytest.fixture(scope="session")
def history(once, shared_cache):
    """A folder with the release's `wiki`, and its `template`, whose HEAD is this checkout."""
    if run("git", "cat-file", "-e", RELEASE, cwd=REPOSITORY, check=False).returncode:
        pytest.skip(f"this clone's history lacks the release, {RELEASE}")

    def build(folder):
        template = RealWiki(folder / "template")
        run("git", "clone", "-q", "--no-tags", "--no-checkout", REPOSITORY, template.root)
        template.git("checkout", "-q", "-B", "releases", RELEASE)
        environment = isolated_environment(folder / "home")
        run(template.root / "lore", "init", folder / "wiki", "--name=Studio", env=environment)
        write_pages(RealWiki(folder / "wiki"), environment)

        today = copy_checkout(folder / "today")
        template.git("fetch", "-q", today.root)
        template.git("read-tree", "-u", "--reset", "FETCH_HEAD")
        template.git("clean", "-qfdx")
        template.commit("Today")

    return once("history", build)


@pytest.fixture(scope="session")
def wheel(once, history):
    def build(folder):
        options = ("--wheel", "--python", sys.executable, "--out-dir", folder)
        run(sys.executable, "-m", "uv", "build", *options, history / "today")

    (file,) = once("wheel", build).glob("*.whl")
    return file


def write_pages(wiki, environment):
    def lore(*words):
        wiki.lore(*words, env=environment, check=True)

    wiki.write("inbox/manual.txt", f"About this kiln.\n\n{CONE}\n")
    lore("ingest", "--no-model")
    body = f'Fire [[töpfern]] to cone 6.[^1]\n\n[^1]: [[sources/manual.txt]] "{CONE}"\n'
    wiki.write("pages/kiln.md", page("Kiln", body))
    wiki.write("pages/töpfern.md", UTF_16_PAGE)
    lore("feedback", "Never force-push", *DECIDED, f"--deny={DENY}")
    lore("sync")


@pytest.fixture
def old(history, home):
    """That wiki, installed in this test's home by the release, with a project and a session."""
    for path, text in OWN_FILES.items():
        RealWiki(home).write(path, text)
    wiki = RealWiki(shutil.copytree(history / "wiki", home / "my wiki", symlinks=True))
    wiki.lore("install", "--agent=claude", "--agent=codex", check=True)
    wiki.lore("new", "project", "Shop", "--dir", home / "code/shop", check=True)
    wiki.lore("crystallize", stdin=json.dumps(CLOSING), check=True)
    agent_hook(home, "SessionStart", "before", source="startup")
    agent_hook(home, "PostCompact", "before", compact_summary="We were pricing the jugs.")
    wiki.commit()
    return wiki


def agent_hook(home, event, session, **fields):
    """Run the command that install registered for an event, as Claude Code does in the project."""
    (group,) = json.loads((home / ".claude/settings.json").read_text())["hooks"][event]
    folder = home / "code/shop"
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(folder), **fields}
    result = run("sh", "-c", group["hooks"][0]["command"], cwd=folder, stdin=json.dumps(payload))
    assert result.stderr == ""
    return result.stdout


def by_lore(wiki, request):
    wiki.lore("upgrade", "--apply", check=True)


def by_copier(wiki, request):
    run(*COPIER, "update", "--trust", "--quiet", cwd=wiki.root)


def by_wheel(wiki, request):
    wiki.lore(
        "upgrade", "--apply", "--json", "--from", request.getfixturevalue("wheel"), check=True
    )


def upgrade_on_another_machine(wiki):
    remote, other = wiki.root.with_name("remote.git"), RealWiki(wiki.root.with_name("other"))
    run("git", "clone", "-q", "--bare", wiki.root, remote)
    wiki.git("remote", "add", "origin", remote)
    run("git", "clone", "-q", remote, other.root)
    other.lore("upgrade", "--apply", check=True)
    other.commit("Upgrade")
    other.git("push", "-q")


def by_pull(wiki, request):
    """This machine keeps the release's git hooks, and they run the new code."""
    upgrade_on_another_machine(wiki)
    wiki.git("pull", "-q", "--ff-only", "origin", "HEAD")


def by_sync(wiki, request):
    """The release's sync replaces its own code while it runs, and has a page to push."""
    upgrade_on_another_machine(wiki)
    wiki.write("pages/jug.md", page("Jug"))
    wiki.commit()
    wiki.lore("sync", "--accept", check=True)
    assert wiki.git("ls-remote", "origin", "HEAD").split()[0] in wiki.git("rev-parse", "HEAD")


@pytest.mark.parametrize("upgrade", [by_lore, by_copier, by_wheel, by_pull, by_sync])
def test_everything_works_straight_after_an_upgrade(old, home, pristine_wiki, upgrade, request):
    tracked = old.git("ls-files", "-z").split("\0")[:-1]
    own = {p: (old.root / p).read_bytes() for p in tracked if not p.startswith(REWRITTEN)}
    skills = {link.name for link in (home / ".claude/commands/lore").iterdir()}

    upgrade(old, request)

    # These come first, because a session's start or a commit would repair the skills.
    assert_skills_work(old, home, skills)
    for area in ("git", "claude-hooks", "codex-hooks"):
        old.lore("doctor", area, check=True)
    assert {path: (old.root / path).read_bytes() for path in own} == own
    assert code_files(old.root) == code_files(pristine_wiki)
    if upgrade not in (by_pull, by_sync):  # git leaves a folder that still holds Python's caches
        assert code_folders(old.root) == code_folders(pristine_wiki)

    assert_pages_work(old, home)
    assert_rules_are_live(old, home)
    assert_agent_hooks_work(old, home)
    assert_mcp_server_starts(home)
    assert_git_hooks_work(old, home)
    assert_uninstall_leaves_only_the_users_files(old, home)


def code_paths(root):
    paths = (path.relative_to(root) for path in (root / ".lore").rglob("*"))
    return [path for path in paths if "__pycache__" not in path.parts]


def code_files(root):
    files = (path for path in code_paths(root) if (root / path).is_file())
    return {path: (root / path).read_bytes() for path in files if path.name != "manifest.json"}


def code_folders(root):
    return {path for path in code_paths(root) if (root / path).is_dir()}


def assert_skills_work(wiki, home, released):
    shipped = {file.parent.name: file for file in wiki.root.glob(".lore/**/skills/*/SKILL.md")}
    assert shipped.keys() >= released >= {"query", "crystallize"}
    links = (home / ".claude/commands/lore").iterdir()
    assert {link.name: (link / "SKILL.md").resolve() for link in links} == shipped
    copies = home.glob(".agents/skills/lore-*/SKILL.md")
    assert {copy.parent.name.removeprefix("lore-") for copy in copies} == shipped.keys()


def assert_pages_work(wiki, home):
    def found(*words):
        result = run(home / ".local/bin/lore", "search", *words, "--json", cwd=home)
        return json.loads(result.stdout)["hits"][0]["path"]

    assert found("wedging") == "pages/töpfern.md"
    assert found(CONE, "--sources").startswith("sources/manual.txt")
    wiki.lore("lint", check=True)


def assert_rules_are_live(wiki, home):
    wiki.lore("feedback-sync", "--check", "--strict", check=True)
    for instructions in (".claude/CLAUDE.md", ".codex/AGENTS.md"):
        assert "Never force-push" in (home / instructions).read_text()
    assert DENY in json.loads((home / ".claude/settings.json").read_text())["permissions"]["deny"]


def assert_agent_hooks_work(wiki, home):
    resumed = wiki.lore("resume", "--session=before", cwd=home / "code/shop", check=True).stdout
    assert "Photograph the teapots" in resumed and "We were pricing the jugs." in resumed
    assert "Photograph the teapots" in agent_hook(home, "SessionStart", "after", source="startup")
    prompt = "Does wedging take the air out? See töpfern."
    recalled = agent_hook(home, "UserPromptSubmit", "after", prompt=prompt)
    assert "Wedging takes the air out." in recalled

    invalid = wiki.write("pages/invalid.md", page("Invalid", updated=None))
    tool = {"tool_name": "Write", "tool_input": {"file_path": str(invalid)}}
    assert "`updated` is missing" in agent_hook(home, "PostToolUse", "after", **tool)
    invalid.unlink()


def assert_mcp_server_starts(home):
    entry = json.loads((home / ".claude.json").read_text())["mcpServers"]["lore"]
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([entry["command"], *entry["args"]], cwd=home, **pipes) as server:
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "tools" in json.loads(server.stdout.readline())["result"]["capabilities"]


def assert_git_hooks_work(wiki, home):
    kiln = wiki.read("pages/kiln.md")
    wiki.write("pages/kiln.md", kiln.replace("1222", "1300"))
    wiki.write("pages/key.md", page("Key", TOKEN))
    refused = wiki.try_commit("Upgrade")
    assert refused.returncode == 1
    assert "pages/kiln.md:" in refused.said and "pages/key.md:" in refused.said

    wiki.write("pages/kiln.md", kiln)
    (wiki.root / "pages/key.md").unlink()
    (rule,) = wiki.root.glob("pages/feedback/*force*.md")
    rule.write_text(rule.read_text().replace("Never force-push", "Never ever force-push"))
    committed = wiki.try_commit("Upgrade")
    assert committed.returncode == 0, committed.said
    assert "Never ever force-push" in (home / ".claude/CLAUDE.md").read_text()


def assert_uninstall_leaves_only_the_users_files(wiki, home):
    wiki.lore("uninstall", check=True)
    for path, text in OWN_FILES.items():
        assert (home / path).read_text() == text
    for folder in (".claude/commands", ".agents", ".codex", ".local/bin"):
        assert [path for path in (home / folder).rglob("*") if not path.is_dir()] == []
    assert not (home / ".claude/commands/lore/query").is_symlink()


def test_loregate_main_starts_the_command_in_the_wheel(wheel, wiki, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    wiki.write("pages/kiln.md", page())
    program = "from loregate import main; main()"
    environment = {"PYTHONPATH": tmp_path / "site"}
    result = run(sys.executable, "-c", program, "search", "kiln", cwd=wiki.root, env=environment)
    assert "pages/kiln.md" in result.stdout
