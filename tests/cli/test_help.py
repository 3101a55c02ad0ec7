"""`lore --help`, and completion in a real shell."""

import os
import subprocess

import pytest

from loregate.cli.commands import command_names, load_command
from tests.wikis import REPOSITORY, page

OFFERED = [name for name in command_names() if load_command(name).group]


def test_the_help_fits_a_screen_and_names_every_command(lore):
    lines = lore("--help").out.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert set(OFFERED) <= set(" ".join(lines).replace(",", " ").split())


def test_the_whole_help_describes_every_command(lore):
    described = [line.split()[0] for line in lore("help", "--all").out.splitlines()[1:-1]]
    assert set(OFFERED) <= set(described)


@pytest.mark.parametrize("name", OFFERED)
def test_each_command_explains_itself(lore, name):
    result = lore("help", name)
    assert result.code == 0 and result.out.startswith(f"usage: lore {name}")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("lore fee", ["feedback", "feedback-sync"]),
        ("lore search --ex", ["--expand"]),
        ("lore graph backlinks ki", ["kiln"]),
        ("lore new playb", ["playbook"]),
        ("lore lint pages/k", ["pages/kiln.md"]),
    ],
)
def test_tab_in_bash(wiki, lore, line, expected):
    wiki.write("pages/kiln.md", page())
    script = f"""{lore("completion", "bash").out}
        COMP_LINE=$1 COMP_POINT=${{#1}} COMP_TYPE=9
        _python_argcomplete lore
        printf '%s\n' "${{COMPREPLY[@]}}"
    """
    environment = {**os.environ, "PATH": f"{REPOSITORY}:{os.environ['PATH']}"}
    said = subprocess.check_output(["bash", "-c", script, "-", line], env=environment, text=True)
    assert sorted(said.split()) == expected
