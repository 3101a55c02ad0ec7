"""The manual says what the code does."""

import re

import pytest

from loregate.cli.commands import command_names, load_command
from tests.manual.references import FOLDER, arguments_of, references
from tests.wikis import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
SKILLS = sorted(REPOSITORY.glob("loregate/skills/*/SKILL.md"))


def named(file):
    return str(file.relative_to(REPOSITORY))


def code_in(text):
    fenced = re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)
    return "\n".join(fenced).splitlines() + re.findall(r"`([^`\n]+)`", without_fences(text))


def without_fences(text):
    return re.sub(r"^(```+).*?^\1", "", text, flags=re.M | re.S)


def anchors(file):
    headings = re.findall(r"^#+ (.*)", without_fences(file.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_references_are_current():
    wanted = references()
    written = {name: (FOLDER / name).read_text() for name in wanted}
    assert written == wanted, "Run: python -m tests.manual.references"


@pytest.mark.parametrize("file", PAGES, ids=named)
def test_links_lead_somewhere(file):
    prose = re.sub(r"`[^`\n]+`", "", without_fences(file.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = file.parent / path if path else file
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("file", PAGES + SKILLS, ids=named)
def test_commands_and_flags_exist(file):
    for line in code_in(file.read_text()):
        for name, rest in re.findall(r"(?:^|[/(] ?|[|&] )lore ([a-z][a-z-]*)([^|#&]*)", line):
            assert name in [*command_names(), "help"], line
            if name != "help" and not load_command(name).is_internal:
                flags = {flag for each in arguments_of(name) for flag in each.option_strings}
                used = re.findall(r" (--[a-z][a-z-]*)", re.sub(r'"[^"]*"', "", rest))
                assert set(used) <= flags | {"--wiki", "--help"}, line


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert [named(file) for file in PAGES if named(file) not in readme] == ["README.md"]
