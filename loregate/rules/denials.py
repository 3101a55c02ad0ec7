"""Which of Claude Code's settings files take a rule's deny patterns, and what may prevent that."""

import os
from collections import defaultdict
from pathlib import Path

from loregate.rules import claude
from loregate.rules.rule import Rule
from loregate.rules.rulebook import Rulebook
from vault.git import git_line

# The client reads this at the top of the main checkout, from a subfolder or a worktree too.
LOCAL_SETTINGS = ".claude/settings.local.json"
LACKS = "lacks it. `lore install` adds a committed rule's pattern, or says why not."


def patterns_by_checkout(book: Rulebook) -> dict[Path, list[str]]:
    """Return the deny patterns of the projects' active rules, by the top of each checkout."""
    patterns: dict[Path, set[str]] = defaultdict(set)
    for rule in book.rules:
        if rule.status == "active" and rule.patterns_for_client:
            for top in checkout_tops(book, rule.project):
                if not _why_too_wide(book, top):
                    patterns[top].update(rule.patterns_for_client)
    return {top: sorted(found) for top, found in patterns.items()}


def checkout_tops(book: Rulebook, project: str) -> list[Path]:
    """Return the top of each checkout that a project has on this machine."""
    folders = filter(os.path.isdir, book.checkouts.get(project, ()))
    return sorted({claude.memory_root(folder) for folder in folders})


def why_not_writable(top: Path) -> str:
    """Return why writing a checkout's local settings would change what others see, or ""."""
    file = top / LOCAL_SETTINGS
    if os.path.realpath(file) != str(file):
        return f"{file} is reached through a link, so it may be shared."
    if git_line(top, "rev-parse", "--is-bare-repository") == "true":
        return f"{top} is a bare repository."
    if git_line(top, "ls-files", "--", LOCAL_SETTINGS):
        return f"git tracks {file}. To untrack it: git rm --cached {LOCAL_SETTINGS}"
    return ""


def enforcement(book: Rulebook, rule: Rule) -> tuple[list[str], list[str]]:
    """Return the files that hold an active rule's working patterns, and why any other does not."""
    files: list[str] = []
    causes = []
    if not rule.project:
        file = claude.config_dir() / "settings.json"
        if _holds(file, rule):
            files.append(str(file))
        elif rule not in book.global_rules:
            causes.append("A rule for every project is enforced only from the global layer.")
        else:
            causes.append(_lacks(file))
        return files, causes
    tops = checkout_tops(book, rule.project)
    if not tops:
        causes.append(f"No checkout of `{rule.project}` is known on this machine.")
    for top in tops:
        file = top / LOCAL_SETTINGS
        if _holds(file, rule):
            files.append(str(file))
        else:
            causes.append(_why_too_wide(book, top) or why_not_writable(top) or _lacks(file))
    return files, causes


def _why_too_wide(book: Rulebook, top: Path) -> str:
    """Return why a checkout's settings would bind more than one project, or ""."""
    if top == Path.home().resolve():
        return "The project's checkout is your home folder, whose settings reach other projects."
    sharing = [slug for slug in sorted(book.checkouts) if top in checkout_tops(book, slug)]
    if len(sharing) > 1:
        return f"The projects {', '.join(sharing)} share {top}, and so its settings."
    return ""


def _holds(file: Path, rule: Rule) -> bool:
    denied = claude.denied_in(file)
    return all(pattern in denied for pattern in rule.working_patterns)


def _lacks(file: Path) -> str:
    return f"{file} {LACKS}"
