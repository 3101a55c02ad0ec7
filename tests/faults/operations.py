"""What a user or an agent does. A new operation is one function and a weight."""

import json
import re
import shlex
import subprocess

from loregate.agents.install import refresh
from loregate.sync.run import pull
from tests.faults.world import KILLED, RULE
from tests.wikis import page
from vault.layout import stem
from vault.locks import locked

_DAMAGE = "<<<<<<< damaged\n"
OPERATIONS = {}


def operation(weight):
    def register(function):
        OPERATIONS[function] = weight
        return function

    return register


@operation(8)
def add_page(world, machine):
    mark, other = world.mark(), stem(world.some_page(machine))
    path = f"pages/topic-{world.random.randrange(60)}.md"  # two machines may choose the same
    if not machine.has(path):
        machine.write(path, page(stem(path), f"Line {mark}.\n\nLine two.\n\nSee [[{other}]].\n"))
        world.acknowledge(mark)


@operation(18)
def edit(world, machine):
    path, mark = world.some_page(machine), world.mark()
    lines = machine.read(path).splitlines(keepends=True)
    places = [number for number, line in enumerate(lines) if line.startswith("Line ")]
    if places and world.random.random() < 0.6:
        world.give_up(lines[place := world.random.choice(places)])
        lines[place] = f"Line {mark}.\n"
    else:
        lines.append(f"\nLine {mark}.\n")
    machine.write(path, "".join(lines))
    world.acknowledge(mark)


@operation(3)
def write_beside_generated_text(world, machine):
    path, mark = world.random.choice(["index.md", "hot.md"]), world.mark()
    machine.write(path, f"{machine.read(path)}\nNote {mark}.\n")
    world.acknowledge(mark)


@operation(4)
def rename(world, machine):
    old, new = world.some_page(machine), f"pages/{world.random.choice('az')}-{len(world.story)}.md"
    if world.random.random() < 0.7:
        world.lore(machine, "mv", old, new)
        return
    (machine.root / old).rename(machine.root / new)  # as Obsidian does it
    for path in world.pages(machine):
        machine.write(path, machine.read(path).replace(f"[[{stem(old)}]]", f"[[{stem(new)}]]"))


@operation(1)
def remove(world, machine):
    if len(world.pages(machine)) > 6:
        path = world.some_page(machine)
        world.give_up(machine.read(path))
        (machine.root / path).unlink()


@operation(4)
def record_rule(world, machine):
    mark, topic = world.mark(), f"rule-{world.random.randrange(8)}"
    if world.lore(machine, "feedback", f"Mind {mark}", *RULE, "--topic", topic).code == 0:
        world.acknowledge(mark)


@operation(8)
def close_session(world, machine):
    project, session = world.random.choice(["shop", "garden"]), f"session-{len(world.story)}"
    if world.random.random() < 0.7:
        shown = json.loads(
            world.lore(machine, "resume", project, "--session", session, "--json")[1]
        )
        world.give_up(shown["hot"]["text"])
    marks = {key: world.mark() for key in ("summary", "next", "hot", "log")}
    update = {"page": world.some_page(machine), "append": f"Line {(learned := world.mark())}."}
    file = world.folder / "payload.json"
    file.write_text(
        json.dumps({"project": project, "session": session, "updates": [update], **marks})
    )
    if world.lore(machine, "crystallize", file).code == 0:
        world.acknowledge(learned, *marks.values())


@operation(4)
def ingest(world, machine):
    mark, file = world.mark(), world.folder / f"paper-{world.random.randrange(12)}.txt"
    file.write_text(f"The kiln {mark} is fired twice, and then it cools for a whole day.\n")
    ran = world.lore(machine, "ingest", file, "--no-model", "--json")
    if ran.code == 0:
        world.acknowledge(mark)
        source = json.JSONDecoder().raw_decode(ran.said, ran.said.index('{\n  "sources"'))[0]
        citation = f'[^1]: [[{source["sources"][0]["path"]}]] "{mark} is fired twice"\n'
        machine.write(f"pages/zz-cites-{mark[4:]}.md", page("Cites", f"So.[^1]\n\n{citation}"))


@operation(4)
def spoil(world, machine):
    path = world.some_page(machine)
    harm = world.random.choice([_DAMAGE + "=======\n>>>>>>> it\n", f"{world.secret()}\n"])
    machine.write(path, f"{machine.read(path)}\n{harm}")


@operation(5)
def mend(world, machine):
    for path in world.pages(machine):
        text = machine.read(path)
        if (mended := re.sub(r"(?m)^(ghp_\w+|[<=>]{7}.*)\n", "", text)) != text:
            machine.write(path, mended)


@operation(1)
def commit_a_secret_unchecked(world, machine):
    if machine.has(".git/index.lock"):  # a killed command's; the file itself says what to do
        assert "`lore sync` removes this file" in machine.read(".git/index.lock")
        return
    path = f"pages/zz-leak-{len(world.story)}.md"
    machine.write(path, page("Leak", f"{world.secret()}\n"))
    machine.git("add", path)
    machine.git("commit", "-q", "--no-verify", "-m", "Unchecked", path)


@operation(4)
def commit_while_an_editor_saves(world, machine):
    """One page is committed by hand, while another has an unstaged edit. Both are saved again."""
    if machine.has(".git/index.lock"):
        return
    staged, unstaged = world.random.sample(world.pages(machine), 2)
    for path in (staged, unstaged):
        machine.write(path, f"{machine.read(path)}\nLine {(mark := world.mark())}.\n")
        world.acknowledge(mark)
    machine.git("add", staged)
    saves = {staged: world.mark(), unstaged: world.mark()}
    script = [rf"printf '\nLine {mark}.\n' >>{shlex.quote(path)}" for path, mark in saves.items()]
    script.append(f"echo {saves[staged]} >.git/saved")
    if signal := world.random.choice(["", "", "HUP", "KILL"]):
        script.append(f"kill -{signal} 0")
    result = subprocess.run(
        ["git", "commit", "-qm", "By hand"],
        cwd=machine.root,
        env=machine.environment | {"MEANWHILE": "; ".join(script)},
        capture_output=True,
        text=True,
        start_new_session=True,  # so that the signal reaches this commit alone
    )
    said = result.stdout + result.stderr
    world.story.append(f"  git commit {signal} -> {result.returncode}\n{said}")
    assert machine.read(".git/saved").strip() == saves[staged], said
    world.acknowledge(*saves.values())
    assert signal or result.returncode == 0 or ": error: " in said, said
    world.counts["commit " + (signal or ("refused" if result.returncode else "made"))] += 1
    # Until its last process has gone, sync would stand aside.
    with locked(machine.state / "commit.lock"):
        pass


@operation(1)
def change_an_extension(world, machine):
    machine.write(f"extensions/commands/{machine.root.name}.md", f"Step {len(world.story)}\n")


@operation(5)
def go_offline_or_back(world, machine):
    set_online(machine, world.random.random() < 0.6)


@operation(5)
def start_session(world, machine):
    with machine.at_home():
        notices = pull(machine).notices
        refresh(machine)
    world.story += [f"  {notice}" for notice in notices]
    world.counts.update(notice.kind for notice in notices if notice.is_event)


@operation(25)
def sync(world, machine, accept=False):
    flags = ["--accept"] * (accept or world.random.random() < 0.4)
    code, said = world.lore(machine, "sync", *flags, "--json")
    if code == KILLED:
        return None
    report = json.JSONDecoder().raw_decode(said, said.index('{\n  "time"'))[0]
    world.counts.update(notice["kind"] for notice in report["notices"])
    for notice in (notice for notice in report["notices"] if notice["kind"] == "failure"):
        remedy = re.search(r"`git (reset \w+)`", notice["hint"])
        assert remedy, notice
        machine.git(*remedy[1].split())
    return report


def set_online(machine, online):
    machine.git("remote", "set-url", "origin", "../remote.git" if online else "../nowhere.git")


def follow_hint(world, machine, notice):
    """Do what a user would about a file that is still held back once its damage is mended."""
    path, message = notice["path"], notice["message"]
    if "[broken-link]" in message and not machine.has(path):
        machine.git("checkout", "HEAD", "--", path)
    elif "[unverified-quote]" in message and machine.has(path):
        machine.write(path, re.sub(r'\]\] ".*"', "]]", machine.read(path)))
