"""What `lore --help` and `lore --version` print."""

import textwrap

import schema
from loregate.cli.app import command_names, load_command

# The commands that the short help describes. It only names the others, to fit one screen.
GROUPS = {
    "Write": ("new", "feedback", "ingest"),
    "Find": ("search", "ask", "serve"),
    "Keep": ("sync", "lint", "review"),
    "Set up": ("init", "adopt", "install"),
}
WIDTH = 80


def summaries(group: str) -> dict[str, str]:
    commands = {name: load_command(name) for name in command_names()}
    return {
        name: (command.__doc__ or "").partition("\n")[0].rstrip(".")
        for name, command in commands.items()
        if group == command.GROUP
    }


def overview(*, whole: bool = False) -> str:
    lines = ["usage: lore [--wiki DIR] COMMAND ..."]
    for group, featured in GROUPS.items():
        about = summaries(group)
        shown = [name for name in featured if name in about]
        others = [name for name in about if name not in shown]
        lines.append(f"{group}:")
        if whole:
            lines += (f"  {name:<14}{about[name]}" for name in (*shown, *others))
        else:
            lines += (f"  {name:<10}{about[name]}" for name in shown)
            lines += _also(others)
    more = "" if whole else "; `lore help --all` describes them all"
    return "\n".join([*lines, f"`lore COMMAND --help` explains one{more}."])


def _also(names: list[str]) -> list[str]:
    return textwrap.wrap(
        ", ".join(names),
        WIDTH,
        initial_indent="  also: ",
        subsequent_indent=" " * 8,
        break_on_hyphens=False,
    )


def version() -> str:
    return f"lore, schema version {schema.version()}"
