"""What is tried under each fault. A new scenario is one function that prepares a command."""

import json
import shutil
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tests.faults.world import RULE, Ran
from tests.support.scaffold import run
from tests.wikis import page

SCENARIOS = {}


class Plan(NamedTuple):
    argv: Sequence[object]  # for machine a
    writes: Sequence[str] = ()  # the marks that it must have written
    code: int = 0
    rerun: Callable | None = None  # where running it again in this process would prove too little
    afterwards: Callable = lambda: None  # what its user does next


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


@scenario
def projection(world, a, b):
    (code := world.folder / "code").mkdir()
    world.succeed(a, "new", "project", "kiln-code", "--dir", code)
    here = ("--scope", "project:kiln-code", "--tier", "L2", "--targets", "project-memory")
    world.succeed(a, "feedback", "Use tabs", *here, *(word for word in RULE if word != "--global"))
    world.succeed(a, "feedback", "Stay calm", *RULE)
    for path in ("pages/feedback/use-tabs.md", "pages/feedback/stay-calm.md"):
        a.edit(path, "_summary: ", "_summary: Always ")
    return Plan(["feedback-sync", "--write"])


@scenario
def feedback(world, a, b):
    mark = world.mark()
    return Plan(["feedback", f"Mind {mark}", *RULE, "--deny", "Bash(rm -rf*)"], [mark])


@scenario
def crystallize(world, a, b):
    marks = [world.mark() for _ in range(7)]
    payload = dict(zip(("summary", "next", "hot", "log"), marks, strict=False)) | {
        "project": "shop",
        "decisions": [{"title": "Fire twice", "body": marks[4]}],
        "pages": [{"title": "Cooling", "type": "learning", "body": f"{marks[5]} [[kiln]]"}],
        "updates": [{"page": "kiln", "append": marks[6]}],
    }
    (file := world.folder / "payload.json").write_text(json.dumps(payload))
    return Plan(["crystallize", file], marks)


@scenario
def sync(world, a, b):
    """A commit, a clash, a rename, a rule, and a held-back page that the remote changed too."""
    marks = [world.mark() for _ in range(5)]
    b.write("pages/pot.md", page("Pot", "One.\n\nTwo.\n\nThree.\n"))
    world.succeed(b, "sync")
    world.succeed(a, "sync")
    b.edit("pages/kiln.md", "Line 1.", marks[0])
    b.edit("pages/pot.md", "One.", marks[1])
    world.succeed(b, "mv", "glaze", "pages/finishes/glazing.md")
    world.succeed(b, "feedback", f"Mind {marks[2]}", *RULE)
    world.succeed(b, "sync")
    a.edit("pages/kiln.md", "Line 1.", marks[3])
    a.edit("pages/pot.md", "Three.", f"{marks[4]}\n\n{world.secret()}")
    return Plan(["sync"], marks, code=1)


@scenario
def mv(world, a, b):
    marks = [world.mark() for _ in range(3)]
    for mark in marks:
        a.write(f"pages/clay/{mark}.md", page(mark, f"{mark} in the [[kiln]].\n")).chmod(0o600)
        a.write("pages/glaze.md", f"{a.read('pages/glaze.md')}\nOn [[pages/clay/{mark}]].\n")
    world.succeed(a, "sync")
    return Plan(["mv", "pages/clay", "pages/bodies"], marks)


@scenario
def ingest(world, a, b):
    marks = [world.mark() for _ in range(2)]
    for number, mark in enumerate(marks):
        a.write(f"inbox/paper-{number}.txt", f"The kiln {mark} is fired twice, and then cools.\n")
    return Plan(["ingest", "--no-model"], marks)


@scenario
def install(world, a, b):
    world.succeed(a, "uninstall")
    a.write(".git/hooks/pre-commit", "#!/bin/sh\n# The user's own.\n").chmod(0o755)
    a.write(".lore/loregate/skills/query/SKILL.md", "A skill.\n")
    a.commit()
    world.succeed(a, "feedback", "Never force-push", *RULE, "--deny", "Bash(git push --force*)")
    return Plan(["install"], afterwards=lambda: world.succeed(b, "sync", "--accept"))


def synthesis(model):
    def prepare(world, a, b):
        a.configure(f'[model]\nendpoint = "{model.url}"')
        world.succeed(a, "sync")
        a.write(
            "inbox/paper.txt", f"The kiln {(mark := world.mark())} is fired twice, then cools.\n"
        )
        return Plan(["ingest"], [mark])

    return prepare


def upgrade(releases):
    """Machine a has the real code of one release, and its own launcher runs the second try."""

    def prepare(world, a, b):
        shutil.rmtree(a.root / ".lore")
        unwanted = shutil.ignore_patterns("__pycache__")
        shutil.copytree(releases / "fresh/.lore", a.root / ".lore", ignore=unwanted)
        for name in (".copier-answers.yml", ".pre-commit-config.yaml", ".gitignore"):
            shutil.copy(releases / "fresh" / name, a.root)
        commit = ("-c", "core.hooksPath=/dev/null", "commit", "-qm", "Change the code")
        finish = lambda: [a.git("add", "-A"), a.git(*commit)]  # noqa: E731
        finish()
        argv = ["upgrade", "--apply", "--from", releases / "template"]
        return Plan(argv, rerun=_through_the_launcher, afterwards=finish)

    return prepare


def _through_the_launcher(machine, argv):
    launcher = machine.root / ".lore/lore"
    if not launcher.parent.exists():  # killed between the two renames; the git hook advises this
        machine.git("restore", "--source=HEAD", "--staged", "--worktree", ".lore")
    assert launcher.exists(), "the wiki has no launcher"
    ran = run(launcher, *argv, cwd=machine.root, env=machine.environment, check=False)
    return Ran(ran.returncode, ran.said)
