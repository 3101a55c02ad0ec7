"""The pages that a file, a failed command or a new subagent brings up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hooks.hosts import claude, codex, gemini
from loregate.search.hits import refresh
from loregate.sessions.events import Event
from loregate.sessions.shell import with_command
from tests.support.lifecycle import ERROR, EXPLAINS, NAMES, add_code_pages, add_project
from tests.wikis import SampleWiki, page


@pytest.fixture
def shop(agent, wiki):
    add_project(wiki, "shop", agent.folder)
    add_code_pages(wiki, agent.folder)
    refresh(wiki)
    agent.start()
    return agent


def failed(agent, error, **fields):
    fields |= {"tool_input": {"command": "make"}, "error": f"Exit code 2\n{error}"}
    return agent.send("PostToolUseFailure", tool_name="Bash", **fields).context


def ran(agent, command, output=""):
    fields = {"tool_input": {"command": command}, "tool_response": {"stdout": output}}
    return agent.send("PostToolUse", tool_name="Bash", **fields).context


def checkout(folder):
    repository = SampleWiki(folder)
    repository.git("init", "-q")
    repository.git("add", ".")
    repository.git("commit", "-qm", "Start")
    return repository


@pytest.mark.parametrize("tool", ["Read", "Edit", "Write"])
def test_a_file_brings_its_page_once_in_a_context(shop, tool):
    file = shop.folder / "src/retry.py"
    said = shop.used(tool, file).context
    assert NAMES in said and "pages/tries.md" in said
    assert not shop.used(tool, file).context and not shop.used("Read", file).context
    shop.start("resume")
    assert not shop.used(tool, file).context
    shop.start("compact")
    assert NAMES in shop.used(tool, file).context


def test_a_page_that_cites_a_file_comes_too(shop, wiki):
    (shop.folder / "src/cart.py").write_text("LIMIT = 9\n")
    text = 'A basket holds nine things.[^1]\n\n[^1]: <code:shop/src/cart.py> "LIMIT = 9"\n'
    wiki.write("pages/basket.md", page("Basket", text))
    refresh(wiki)
    assert "A basket holds nine things" in shop.used("Read", "src/cart.py").context


def test_other_files_and_other_projects_bring_nothing(shop, wiki, home):
    other = add_project(wiki, "mill", home / "mill")
    for file in ("src/cart.py", "lib/retry.py", other / "src/retry.py", wiki.root / "src/retry.py"):
        assert not shop.used("Read", file).context, file


def test_a_page_that_a_prompt_brought_is_not_repeated(shop):
    assert EXPLAINS in shop.prompt(f"I get {ERROR}").context
    assert not failed(shop, ERROR)


def test_a_file_is_found_from_a_subfolder_and_with_no_start(shop):
    shop.folder /= "src"
    assert shop.start(session="two") and NAMES in shop.used("Read", "retry.py").context
    shop.session = "three"
    assert NAMES in shop.used("Read", "../src/retry.py").context


@pytest.mark.parametrize("place", ["../elsewhere", ".claude/worktrees/fix"])
def test_a_file_is_found_in_a_worktree(shop, place):
    checkout(shop.folder).git("worktree", "add", "-q", place)
    assert NAMES in shop.used("Read", f"{place}/src/retry.py").context


def test_a_failed_command_brings_the_page_that_explains_it_once(shop):
    assert not failed(shop, "make: *** No rule to make target 'all'.  Stop.")
    noise = "".join(f"tests/test_{number}.py passed\n" for number in range(500))
    assert EXPLAINS in failed(shop, f"{noise}\x1b[31m{ERROR}\x1b[0m\n{noise}")
    assert not failed(shop, ERROR)


def test_a_command_that_succeeds_brings_nothing_unless_a_pipe_hides_its_failure(shop):
    assert not ran(shop, "./report", ERROR) and not ran(shop, "cat old.log | tail -5", ERROR)
    assert not failed(shop, ERROR, is_interrupt=True)
    assert EXPLAINS in ran(shop, "pytest 2>&1 | tail -5", ERROR)


@pytest.mark.parametrize(
    ("command", "is_shown"),
    [
        ("cat src/retry.py", True),
        ("sed -n '1,20p;30p' \"src/retry.py\" | head", True),
        ("cd src && nl -ba retry.py", True),
        ("ls\n/bin/cat src/retry.py; echo 'unclosed", True),
        ("ls src/retry.py", False),
        ("echo 'cat src/retry.py'", False),
        ("cat src ~nobody-here", False),
    ],
)
def test_a_file_can_be_read_through_the_shell(shop, command, is_shown):
    assert (NAMES in ran(shop, command)) == is_shown


def test_each_host_tells_a_failure_in_its_own_way():
    def by_codex(command, output):
        payload = {"tool_input": {"command": command}, "tool_response": output}
        return codex.read("tool_used", {"tool_name": "Bash", **payload}).text

    def by_gemini(status):
        result = f"<untrusted_context>\nOutput: boom\n{status}Process Group PGID: 7\n"
        payload = {"tool_name": "run_shell_command", "tool_response": {"llmContent": result}}
        return gemini.read("tool_used", payload).text

    assert by_codex("make", ERROR) == ERROR
    assert by_codex("make", "Done.") == by_codex("git diff", ERROR) == ""
    assert (by_gemini("Exit Code: 3\n"), by_gemini("")) == ("boom", "")
    payload = {"tool_name": "Bash", "error": "Exit code 1\nboom"}
    assert claude.read("tool_used", payload).text == "boom"


def test_a_subagent_gets_the_state_and_is_a_context_of_its_own(shop):
    assert "Glaze the bowls" in shop.send("SubagentStart", agent_id="a").context
    for who in ({"agent_id": "a"}, {}, {"agent_id": "b"}):
        assert NAMES in shop.used("Read", "src/retry.py", **who).context
        assert EXPLAINS in failed(shop, ERROR, **who)
    for who in ({"agent_id": "a"}, {}):
        assert not shop.used("Read", "src/retry.py", **who).context


def test_what_a_subagent_was_shown_does_not_count_as_the_sessions(shop, wiki):
    state = "projects/shop/session-state.md"
    wiki.write(state, page("Next", "## Next Up\n- Fire the kiln\n", type="session-state"))
    shop.send("FileChanged", file_path=wiki.root / state)
    assert "Fire the kiln" in shop.send("SubagentStart", agent_id="a").context
    assert f"{state} changed" in shop.prompt("go on").context


@given(st.lists(st.sampled_from(["cat ", "cd ", "git ", "a", "~", *" \n;|&()'\"\\#<"])))
def test_any_command_line_gives_an_event(pieces):
    event = with_command(Event("tool_used", "one", ""), "".join(pieces), "boom", failed=True)
    assert (event.cause, event.text, event.paths) == ("command", "boom", [])
