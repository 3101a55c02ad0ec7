"""The skills and the hooks in the real client, with its default permissions and its sandbox."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.hooks.test_real_client import bash, wiki, write  # noqa: F401 (a fixture)
from tests.mock_model import ToolUse
from tests.real_client import run
from tests.support.scaffold import run as run_process
from tests.wikis import REPOSITORY, page

AWKWARD = 'It\'s "quoted", $HOME, `id`, $(id), {"a": 1} \\ and !x\n# on two lines'


def skill(name):
    return ToolUse("Skill", {"skill": f"lore:{name}"})


def read(file):
    return ToolUse("Read", {"file_path": str(file)})


def crystallize(**more):
    """The skill's own command, with a payload that no shell may touch."""
    text = (REPOSITORY / "loregate/skills/crystallize/SKILL.md").read_text()
    first, last = re.search(r"(?s)```sh\n(.*?\n).*(\n.*?)\n```", text).groups()
    payload = {"summary": "Glazed", "next": AWKWARD, "hot": "Drying.", "log": "Done."} | more
    return bash(first + json.dumps(payload, indent=2) + last)


def failures(result):
    return [each["content"] for each in result.tool_results() if each.get("is_error")]


def test_each_skill_runs_unasked_but_for_the_user_s_decisions(claude, wiki):  # noqa: F811
    (paper := claude.home / "paper.txt").write_text("Tenmoku glaze is rich in iron.\n")
    celadon = wiki.root / "pages/celadon.md"
    edit = {"file_path": str(celadon), "old_string": "1280", "new_string": "1290"}
    note = "lore new synthesis 'Glazes' --body - <<'PAGE'\n---\ncues: [\"a\"]\n---\n{'x'}\nPAGE"
    settings = json.loads((claude.config / "settings.json").read_text())
    settings["permissions"]["ask"] = [f"Read(/{wiki.root}/hot.md)"]
    claude.write_settings(settings)
    asked = [
        bash("lore sync --accept"),
        bash("lore review accept --all"),
        bash("lore feedback --draft review/feedback/a.md"),
        read(wiki.root / "hot.md"),
        write(wiki.root / "pages/feedback/a.md", "x"),
        skill("ingest"),
    ]
    turns = {
        "/lore:resume": [bash("lore resume"), read(celadon)],
        "/lore:graph": [bash("lore graph hubs --format mermaid")],
        "/lore:query glazes": [bash('lore search "celadon glaze" --expand')],
        "yes, keep that": [bash(note)],
        "/lore:verify": [bash("lore verify"), ToolUse("Edit", edit)],
        "tidy up": [skill("lint"), bash("lore repair"), bash("lore mv glazes all-glazes")],
        "no, use uv not pip": [skill("feedback"), bash("lore rules")],
        "yes": [bash("lore feedback 'Use `uv`, it'\\''s $faster' --reason \"Speed\"")],
        f"/lore:ingest {paper}": [
            bash(f'lore ingest --no-model --no-commit --json "{paper}"'),
            read(wiki.root / "sources/paper.txt.md"),
            write(wiki.root / "pages/tenmoku.md", page("Tenmoku")),
            bash("lore lint pages/tenmoku.md"),
            bash("lore sync"),
            *asked,
        ],
        "wrap up": [skill("crystallize"), crystallize(log="Glazed a bowl. " * 1000)],
    }
    script = [reply for steps in turns.values() for reply in (*steps, "Done.")]
    result = run(claude, list(turns), script, timeout=300)
    denials = [each for event in result.events for each in event.get("permission_denials", ())]
    assert [each["tool_input"] for each in denials] == [each.input for each in asked]
    assert len(failures(result)) == len(asked)
    assert AWKWARD.partition("\n")[0] in wiki.read("projects/shop/session-state.md")
    assert "Use `uv`, it's $faster" in wiki.lore("rules").stdout


@pytest.fixture
def can_sandbox(claude):
    probe = ["bwrap", "--ro-bind", "/", "/", "--unshare-all", "--proc", "/proc", "true"]
    if claude.root.is_relative_to("/dev"):
        pytest.skip("the sandbox hides /dev, where the temporary folder is")
    if not (shutil.which("bwrap") and shutil.which("socat")):
        pytest.skip("the sandbox needs bubblewrap and socat")
    if subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this system lets bubblewrap make no namespace")
    with tempfile.TemporaryDirectory() as short:  # a socket's path is limited
        claude.tmp = Path(short)
        yield


def test_in_the_sandbox_the_remedy_makes_writes_work(claude, can_sandbox, wiki):  # noqa: F811
    settings = json.loads((claude.config / "settings.json").read_text())
    claude.write_settings(settings | {"sandbox": {"enabled": True}})
    wiki.write("pages/draft.md", page("Draft"))
    script = [bash("lore search celadon"), bash("lore resume"), crystallize()]
    result = run(claude, ["/lore:crystallize"], script, timeout=180)
    read_only = [
        "bwrap",
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        "--setenv",
        "SANDBOX_RUNTIME",
        "1",
    ]
    status = run_process(*read_only, wiki.launcher, "status", "--wiki", wiki.root).stdout
    assert "not checked in this sandbox" in status and "Failed" not in status
    (refusal,) = failures(result)
    remedy = re.search(r'\{"sandbox.*\}', refusal)[0]
    assert remedy in wiki.lore("doctor", "sandbox").stdout
    claude.write_settings(settings | {"sandbox": json.loads(remedy)["sandbox"] | {"enabled": True}})
    rule = "lore feedback 'Never force-push' --global --deny 'Bash(git push -f*)'"
    script += [skill("feedback"), bash(rule), bash("lore sync")]
    result = run(
        claude,
        ["/lore:ingest it, and never force-push"],
        [skill("crystallize"), *script[2:]],
        timeout=180,
    )
    assert failures(result) == []
    assert wiki.git("status", "--porcelain") == "" and "Glazed" in wiki.git("log", "-p")
    assert "Never force-push" in (claude.config / "CLAUDE.md").read_text()
    assert "git push -f" in (claude.config / "settings.json").read_text()
    assert "lets `lore` write" in wiki.lore("doctor", "sandbox").stdout
