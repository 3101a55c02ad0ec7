"""What `lore --help` and `lore --version` print."""

import textwrap

import schema
from loregate.cli.commands import command_names, load_command
from loregate.scaffold.template import RELEASE, running_commit

# Each heading, with the commands that the short help describes. It only names the others, to fit
# one screen.
GROUPS = {
    "Write": ("new", "feedback", "ingest"),
    "Find": ("search", "ask", "serve"),
    "Keep": ("status", "sync", "review"),
    "Set up": ("init", "adopt", "install"),
}
_WIDTH = 80


def overview(*, whole: bool = False) -> str:
    """Return the list of commands; with `whole`, every one has its summary."""
    lines = ["usage: lore [--wiki DIR] COMMAND ..."]
    for group, featured in GROUPS.items():
        about = summaries(group)
        others = [name for name in about if name not in featured]
        lines.append(f"{group}:")
        if whole:
            lines += [f"  {name:<14}{about[name]}" for name in (*featured, *others)]
        else:
            lines += [f"  {name:<10}{about[name]}" for name in featured]
            lines += _also(others)
    more = "" if whole else "; `lore help --all` describes them all"
    lines.append(f"`lore COMMAND --help` explains one{more}.")
    return "\n".join(lines)


def summaries(group: str) -> dict[str, str]:
    """Return the summary of each command under a heading."""
    commands = {name: load_command(name) for name in command_names()}
    return {name: command.summary for name, command in commands.items() if command.group == group}


def version() -> str:
    """Return the line that `lore --version` prints."""
    commit = running_commit() or "unknown"
    return f"lore {RELEASE} (commit {commit}), schema version {schema.version()}"


def _also(names: list[str]) -> list[str]:
    return textwrap.wrap(
        ", ".join(names),
        _WIDTH,
        initial_indent="  also: ",
        subsequent_indent=" " * 8,
        break_on_hyphens=False,
    )
