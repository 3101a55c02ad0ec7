"""The agent's hooks, as whole processes started by the commands that install registers."""

import json
import statistics
import subprocess
import time
from pathlib import Path

from tests.bench.harness import VOCABULARY, Row, main, measure, synthetic_page
from tests.search.question_sets import everyday_prompts, read_set, write_pages
from tests.support.lifecycle import add_project
from tests.wikis import REPOSITORY, SampleWiki, page

RECALL_FLOORS = 2.5
STOP_FLOORS = 4
MEGABYTES = 40
REPEAT = 31


def install(wiki):
    """Return the registered command of each event."""
    for words in (["install"], ["reindex"], ["sync"], ["sync"]):
        measure([wiki.root / ".lore/lore", *words, "--wiki", wiki.root], repeat=1)
    (wiki.state / "daily.stamp").touch()  # background work would disturb the timing
    hooks = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]
    return {
        name: ["/bin/sh", "-c", group[0]["hooks"][0]["command"]] for name, group in hooks.items()
    }


def payload(session="bench", **fields):
    return json.dumps({"session_id": session, "cwd": str(Path.home()), **fields}).encode()


def injected(command, given):
    printed = subprocess.run(command, input=given, capture_output=True, check=True).stdout
    output = json.loads(printed or b"{}")
    assert "systemMessage" not in output, output
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def answerable_question():
    words = synthetic_page(7, 1).rpartition("\n\n")[2].split()[:-1]
    return f"What about {' '.join(sorted(set(words), key=VOCABULARY.index)[-5:])}?"


def prompt_rows(bench, wiki, pages, command):
    def forget():
        (wiki.state / "sessions/bench.json").unlink(missing_ok=True)

    for what, prompt in (("a hit", answerable_question()), ("everyday", "run the tests again")):
        given = payload(prompt=prompt)
        assert ("note-7.md" in injected(command, given)) == (what == "a hit")
        run = bench.beside_floor(command, stdin=given, repeat=REPEAT, before=forget)
        yield recall_row(bench, f"Prompt hook, {what}, {pages:,} pages", run)


def recall_row(bench, what, run):
    row = bench.in_floors(what, run, RECALL_FLOORS)
    met = row.met and run.megabytes <= MEGABYTES
    return row._replace(target=f"{row.target}, {MEGABYTES} MB", met=met)


def add_checkout(bench, wiki):
    """Return the folder of a project that has a page about one of its files."""
    checkout = add_project(wiki, "shop", bench.folder / "shop")
    subprocess.run(["git", "init", "-q", checkout], check=True)
    wiki.write("projects/shop/retry.md", page("Retries", "`src/retry.py` tries three times."))
    wiki.commit()
    return checkout


def read_row(bench, wiki, pages, commands, checkout):
    injected(commands["SessionStart"], payload("reader", cwd=str(checkout), source="startup"))
    state = wiki.state / "sessions/reader.json"
    at_the_start = state.read_bytes()
    read = {"tool_name": "Read", "tool_input": {"file_path": f"{checkout}/src/retry.py"}}
    given = payload("reader", cwd=str(checkout), **read)
    assert "retry.md" in injected(commands["PostToolUse"], given)
    run = bench.beside_floor(
        commands["PostToolUse"],
        stdin=given,
        repeat=REPEAT,
        before=lambda: state.write_bytes(at_the_start),
    )
    return recall_row(bench, f"Hook after a Read, a hit, {pages:,} pages", run)


def speed_rows(bench, pages):
    wiki = bench.wiki(pages)
    checkout = add_checkout(bench, wiki)
    commands = install(wiki)
    yield from prompt_rows(bench, wiki, pages, commands["UserPromptSubmit"])
    yield read_row(bench, wiki, pages, commands, checkout)
    done = payload(last_assistant_message="Done.")
    stop = bench.beside_floor(commands["Stop"], stdin=done, repeat=REPEAT)
    yield bench.in_floors(f"Stop with nothing to do, {pages:,} pages", stop, STOP_FLOORS)
    write = payload(tool_name="Write", tool_input={"file_path": f"{wiki.root}/pages/note-1.md"})
    for event, given in (
        ("SessionStart", payload(source="startup")),
        ("PostToolUse", write),
        ("SessionEnd", payload(reason="other")),
    ):
        yield bench.in_floors(f"{event}, {pages:,} pages", measure(commands[event], stdin=given))
    yield cold_row(bench, wiki, pages, commands["UserPromptSubmit"])
    measure([wiki.root / ".lore/lore", "uninstall"], repeat=1)


def cold_row(bench, wiki, pages, command):
    (wiki.state / "index/pages.db").unlink()
    run = measure(command, stdin=payload(prompt=answerable_question()), repeat=1)
    while not injected(command, payload("warm", prompt=answerable_question())):
        time.sleep(1)
    return bench.in_floors(f"Prompt hook, no index, {pages:,} pages", run)


def quality_rows(bench):
    documents, questions = read_set(bench.shared / "data/retrieval/xquad-en")
    wiki = SampleWiki(bench.folder / "hooks-xquad")
    measure([REPOSITORY / "lore", "init", wiki.root], repeat=1)
    settings = wiki.read("lore.toml")
    write_pages(wiki, documents, "en")
    wiki.write("lore.toml", settings)
    wiki.commit()
    command = install(wiki)["UserPromptSubmit"]

    def answers(kind, prompts):
        return [injected(command, payload(f"{kind}{n}", prompt=p)) for n, p in enumerate(prompts)]

    contexts = answers("question", (text for text, _ in questions))
    right = statistics.mean(
        any(path in context for path in wanted)
        for context, (_, wanted) in zip(contexts, questions, strict=True)
    )
    yield Row("Hook names the right page, xquad-en", f"{right:.1%}", "85%", right >= 0.85)
    quiet = statistics.mean(not context for context in answers("everyday", everyday_prompts()))
    yield Row("Hook injects nothing, everyday prompts", f"{quiet:.1%}", "90%", quiet >= 0.9)
    measure([wiki.root / ".lore/lore", "uninstall"], repeat=1)


def run(bench):
    for pages in bench.sizes:
        yield from speed_rows(bench, pages)
    if (bench.shared / "data").is_dir():
        yield from quality_rows(bench)


if __name__ == "__main__":
    main(run)
