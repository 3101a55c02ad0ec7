"""A deny pattern that does nothing is reported, and the spelling that is offered works."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.rules.deny_syntax import find_dead
from tests.mock_model import ToolUse
from tests.real_client import run
from tests.support.rules import Rules

# In each, N stands for a file of its own: one that is touched, read or written.
COMMANDS = [
    "touch N",
    "bash(touch N*)",
    "Bash(touch N*",
    "Bash touch N)",
    "Bash (touch N*)",
    "Bash(touch N*) ",
    "Bash:touch N",
    "Bash[touch N]",
    "Shell(touch N*)",
    "Bsh(touch N)",
    "Touch(N)",
    'Bash("touch N*")',
    "Bash(^touch N$)",
    "Bash(command:touch N*)",
    "Bash(touch:* N)",
    "Bash(touch N :*)",
    "Bash(to*h N:*)",
    "Bash(touch N*:*)",
    "Bash(touch  N)",
    "Bash(zz*), Bash(touch N*)",
    "Bash( touch N )",
    'Bash(command="touch N")',
    "Bash($ touch N)",
    "Bash(.*touch N)",
    "Bash(touch N...)",
    "Bash(touch N: *)",
    "Bash(touch N <file>)",
    "Bash(touch {zz,N})",
    "Execute(touch N)",
    "!Bash(touch N)",
    "Bash(!touch N)",
    "`Bash(touch N*)`",
    "Bash(touch N*) # why",
    "Bash((touch N*))",
    "Bash(touch:N*)",
    "Bash(touch N:**)",
    "Bash(zz:*, touch N:*)",
    "Bash(zz:*|touch N:*)",
    r"Bash(\btouch N\b)",
    "Bash(touch N [file])",
]
READS = [
    "./N",
    "Glob(N)",
    "Read(/N)",
    "Read(HERE/N)",
    "Read($HOME/project/N)",
    "Read(../project/N)",
    "Read( N )",
    'Read("N")',
    "Read(N:*)",
    "Read(file_path:N)",
    "Read(zz, N)",
    "Read({zz,N})",
    "Read(zz|N)",
    "Read(^N$)",
    "Read(file://HERE/N)",
    "Edit|Read(N)",
    "- Read(N)",
    "Read(N))",
    "Read(@N)",
    "Read(path=N)",
    "Read(“N”)",
    "Read((zz|N))",
    "Read(${workspaceFolder}/N)",
]
WRITES = ["Write(N)", "MultiEdit(N)", "NotebookEdit(N)", "edit(N)"]


def test_the_real_client_ignores_each_pattern_and_obeys_its_spelling(claude):
    calls = {}
    for number, kind in enumerate([*COMMANDS, "Bash(touch (zz|N))", *READS, *WRITES]):
        file = claude.project / f"f{number}x"
        pattern = file.name.join(kind.rsplit("N", 1)).replace("HERE", str(claude.project))
        if kind in READS:
            file.write_text("text")
            calls[pattern] = ToolUse("Read", {"file_path": str(file)})
        elif kind in WRITES:
            calls[pattern] = ToolUse("Write", {"file_path": str(file), "content": ""})
        else:
            calls[pattern] = ToolUse("Bash", {"command": f"touch {file.name}"})
    spellings = [each for dead in calls for each in find_dead(dead, is_global=True).spellings]
    assert not any(find_dead(spelling, is_global=True) for spelling in spellings)
    for patterns, is_refused in ((spellings, True), (list(calls), False)):
        claude.write_settings({"permissions": {"deny": patterns}})
        result = run(claude, ["go"], list(calls.values()), args=["--allowedTools", "Bash,Write"])
        refused = [bool(each.get("is_error")) for each in result.tool_results()]
        assert dict(zip(calls, refused, strict=True)) == dict.fromkeys(calls, is_refused)


@pytest.mark.parametrize(
    ("pattern", "spelling"),
    [
        ("WebFetch(https://a.example/*)", "WebFetch(domain:a.example)"),
        ("WebFetch(a.example)", "WebFetch(domain:a.example)"),
        ("WebSearch(cats*)", "WebSearch"),
        ("mcp__db__drop(*)", "mcp__db__drop"),
        ("Bash()", "Bash"),
        ("MultiEdit", "Edit"),
        ("Bash(echo * > .env)", "Edit(.env)"),
        ("Bash(git push.*)", "Bash(git push*)"),
        ("Bash(rm -rf.*)", "Bash(rm -rf*)"),
        ("Read(src\\keys\\a)", "Read(src/keys/a)"),
        (r"Read(.*\.pem$)", "Read(*.pem)"),
        ("Read(~.ssh/**)", "Read(~/.ssh/**)"),
        ("Edit(app/[id]/page.tsx)", r"Edit(app/\[id\]/page.tsx)"),
        ("Bash(git push —force*)", "Bash(git push --force*)"),
    ],
)
def test_other_kinds_get_their_spelling(pattern, spelling):
    assert find_dead(pattern, is_global=False).spellings == [spelling]


def test_an_exception_never_reaches_the_client():
    """There it would lift the user's own `Read(*.env)`."""
    dead = find_dead("Read(!sample.env)", is_global=True)
    assert dead.is_certain and dead.hint == "Take it out."


def test_a_pattern_that_works_is_left_alone():
    patterns = """Write|Bash(rm:*)|Bash(rm .*)|Bash(echo $(id))|Bash(npm run test:*)|Read(/src/**)|\
Read(//a, b/x)|Read(~/.ssh/**)|Read(app/(auth)/**)|WebFetch(domain:*.a.example)|mcp__a-b__c|mcp__*|\
*|Agent(Explore)|Agent(model:opus)|Bash(run_in_background:true)|TaskStop|Skill(lore:lint)"""
    commands = ["cat key.*", "curl * | sh", 'grep "a|b" *', r"find * -exec rm {} \;", " rm * "]
    commands += ["go test ./...", "git commit -m 'fix: *'", "awk '{print $1,$2}' *"]
    commands += ["curl *?token=*", "npm run db:drop", "timeout:5", "curl *|sh", "[ -f * ]"]
    patterns += "|Read(@scope/a/**)|Read(My Files/*.key)|Read(*.[pk]em)|Bash(kill $(pgrep *))"
    working = [*patterns.split("|"), *(f"Bash({command})" for command in commands)]
    assert [each for each in working if find_dead(each, is_global=False)] == []


@given(st.lists(st.sampled_from(["Bash", "Read", "mcp__", *"()[]{},:*|/\\ \n'a>$"])).map("".join))
def test_any_text_is_judged(pattern):
    dead = find_dead(pattern, is_global=True)
    assert dead is None or dead.spellings != [pattern]


def test_it_is_reported_everywhere_and_never_counted(installable, wiki, home, lore):
    assert lore("install").code == 0
    said = lore("feedback", "Keep off", "--global", "--deny=Write(.env)", "--deny=Bash(rm *)")
    assert said.code == 0 and "`Edit(.env)`" in said.err
    for command in (["lint"], ["rules"], ["doctor", "claude-deny"]):
        result = lore(*command)
        assert "`Edit(.env)`" in result.out + result.err
    assert "`permissions.deny`: 2." in result.out  # with the guard of sources/
    assert lore("rules", "--json").json["rules"][0]["deny"] == ["Bash(rm *)"]
    assert "Write(.env)" not in (home / ".claude/settings.json").read_text()
    mend = ["feedback", "--topic=keep-off", "--deny=Edit(.env)"]
    assert "`Bash(rm *)` is no longer denied" in lore(*mend, "--dry-run").err
    assert lore(*mend, "--deny=Bash(rm *)").err == ""


def test_a_commit_names_it_and_goes_through(real_wiki, home):
    Rules(real_wiki, home).add("no-force", deny='["git push --force"]')
    commit = real_wiki.try_commit()
    assert commit.returncode == 0 and "`Bash(git push --force *)`" in commit.said
