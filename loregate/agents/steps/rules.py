"""The steps that put the committed rules to work: their text, and Claude Code's deny patterns."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from loregate.agents.live_rules import where_live
from loregate.agents.receipt import Receipt
from loregate.agents.settings_document import SettingsEntry
from loregate.agents.settings_file import SettingsFile
from loregate.agents.steps import Diagnosis, Step, how_to_run, ok_or_reinstall
from loregate.rules.denials import LOCAL_SETTINGS, patterns_by_checkout, why_not_writable
from loregate.rules.deny_syntax import find_dead
from loregate.rules.projection import (
    BY_HOOK,
    ProjectionReport,
    deny_patterns,
    project_rules,
    remove_rules,
)
from loregate.rules.rulebook import read_rulebook
from loregate.rules.targets import Destinations
from vault.errors import LoreError
from vault.failures import explain
from vault.files import read_optional, write_atomic
from vault.git import git_line
from vault.secrets import mask

_LOCK_WAIT_SECONDS = 3
_HOOK_REMEDY = (
    "If they are longer, shorten or retire one. If not, switch the hooks or the memory on; "
    "Cursor and Devin get hooks from `lore install --agent claude`."
)
# The line end in front keeps it off a last line that has none, and leaves with it.
_EXCLUSION = f"\n# Holds the deny patterns of `lore` rules.\n/{LOCAL_SETTINGS}\n".encode()


def _write_rules(receipt: Receipt) -> list[str]:
    """Project the rules into the agents' files."""
    report = _project(receipt, write=True)
    receipt.changed += [Path(target.path) for target in report.targets if target.written]
    notices = report.notices()
    return [*notices, "`lore feedback-sync --check` says what to do."] if notices else []


def _remove_rules(receipt: Receipt) -> list[str]:
    changed, notes = remove_rules(receipt.wiki_id, claude_home=receipt.claude_home)
    receipt.changed += changed
    return notes


def _diagnose_rules(receipt: Receipt) -> Iterator[Diagnosis]:
    report = _project(receipt, write=False)
    live = where_live(receipt.wiki, report)
    yield ok_or_reinstall(
        receipt.wiki,
        not report.drifted,
        ok=f"Rules that are live: {len(live)}.",
        error="The agent's rules differ from the wiki's.",
    )
    for notice in report.notices():
        yield Diagnosis("error", notice, how_to_run(receipt.wiki, "feedback-sync --check"))
    for item in report.skipped:
        if item.hint == BY_HOOK and item.rule not in live:
            message = f"The rule `{item.rule}` does not reach the model. {item.reason}"
            yield Diagnosis("warning", message, f"{item.hint} {_HOOK_REMEDY}")


def _project(receipt: Receipt, *, write: bool) -> ProjectionReport:
    destinations = Destinations(claude_home=receipt.claude_home, folder=receipt.session_folder)
    return project_rules(
        receipt.wiki,
        write=write,
        source="head",
        destinations=destinations,
        timeout=_LOCK_WAIT_SECONDS,
    )


RULES_STEP = Step("rules", _write_rules, _remove_rules, _diagnose_rules, follows_wiki=True)


def _write_denials(receipt: Receipt) -> list[str]:
    """Have Claude Code refuse what the global rules deny, and any edit of a source."""
    return _claude_settings(receipt).claim(_wanted_denials(receipt))


def _remove_denials(receipt: Receipt) -> list[str]:
    return _claude_settings(receipt).release()


def _diagnose_denials(receipt: Receipt) -> Iterator[Diagnosis]:
    wanted = _wanted_denials(receipt)
    yield ok_or_reinstall(
        receipt.wiki,
        not _claude_settings(receipt).differs(wanted),
        ok=f"Patterns in `permissions.deny`: {_count_working(wanted, is_global=True)}.",
        error="`permissions.deny` differs from the wiki's rules.",
    )
    for rule in read_rulebook(receipt.wiki, "head").rules:
        if rule.status == "active":
            for dead in rule.dead_patterns:
                yield Diagnosis("warning", mask(f"{rule.path}: {dead.message}"), mask(dead.hint))


def _count_working(entries: list[SettingsEntry], *, is_global: bool) -> int:
    return sum(not find_dead(entry.value, is_global=is_global) for entry in entries)


def _wanted_denials(receipt: Receipt) -> list[SettingsEntry]:
    if not receipt.wiki.settings["hooks"]["deny"]:
        return []
    # The pattern is gitignore's, in which `?` stands for any one character, itself included.
    root = re.sub(r"[][*\\()]", "?", str(receipt.wiki.root))
    patterns = dict.fromkeys([f"Edit(/{root}/sources/**)", *deny_patterns(receipt.wiki)])
    return _deny_entries(patterns)


def _deny_entries(patterns: Iterable[str]) -> list[SettingsEntry]:
    return [SettingsEntry(["permissions", "deny"], pattern) for pattern in patterns]


def _claude_settings(receipt: Receipt) -> SettingsFile:
    return SettingsFile(receipt, receipt.claude_settings, DENY_STEP.name)


DENY_STEP = Step(
    "claude-deny",
    _write_denials,
    _remove_denials,
    _diagnose_denials,
    agent="claude",
    follows_wiki=True,
)


def _write_project_denials(receipt: Receipt) -> list[str]:
    """Have Claude Code refuse, in each checkout, what its project's rules deny.

    One checkout's failure never holds up another.
    """
    wanted = _wanted_by_checkout(receipt)
    notes = []
    for top in sorted({*wanted, *map(Path, _checkouts(receipt))}):
        try:
            if top in wanted:
                _deny_in_checkout(receipt, top, wanted[top])
            else:
                _release_checkout(receipt, top)
        except (LoreError, OSError) as error:
            cause = explain(error, "run `lore install`").with_hint
            notes.append(f"The deny patterns for {top} are not as its rules ask. {cause}")
    return notes


def _remove_project_denials(receipt: Receipt) -> list[str]:
    for top in list(_checkouts(receipt)):
        _release_checkout(receipt, Path(top))
    return []


def _diagnose_project_denials(receipt: Receipt) -> Iterator[Diagnosis]:
    for top, wanted in _wanted_by_checkout(receipt).items():
        file = _local_settings(receipt, top)
        differs = file.differs(wanted)
        if differs and (cause := why_not_writable(top)):
            yield Diagnosis("warning", f"The deny patterns for {top} are not enforced.", cause)
        else:
            yield ok_or_reinstall(
                receipt.wiki,
                not differs,
                ok=f"Patterns in {file.path}: {_count_working(wanted, is_global=False)}.",
                error=f"{file.path} differs from the project's rules.",
            )


def _wanted_by_checkout(receipt: Receipt) -> dict[Path, list[SettingsEntry]]:
    if not receipt.wiki.settings["hooks"]["deny"]:
        return {}
    patterns = patterns_by_checkout(read_rulebook(receipt.wiki, "head"))
    return {top: _deny_entries(found) for top, found in patterns.items()}


def _deny_in_checkout(receipt: Receipt, top: Path, wanted: list[SettingsEntry]) -> None:
    """Put the entries in a checkout's local settings, unless git would show the change."""
    file = _local_settings(receipt, top)
    if not file.differs(wanted):
        return
    if cause := why_not_writable(top):
        raise LoreError(cause)
    _checkouts(receipt).setdefault(str(top), "")
    # A file that is there already is as ignored, or as untracked, as its owner wants it.
    if not file.path.exists():
        _hide_from_git(receipt, top)
    file.claim(wanted)


def _hide_from_git(receipt: Receipt, top: Path) -> None:
    """Have this clone ignore the local settings, or raise if it will not."""
    name = git_line(top, "rev-parse", "--git-path", "info/exclude")
    if not name or _is_ignored(top):
        return
    exclude = top / name
    found = read_optional(exclude)
    _checkouts(receipt)[str(top)] = str(exclude)
    receipt.will_replace(exclude, found)
    write_atomic(exclude, (found or b"") + _EXCLUSION)
    if not _is_ignored(top):
        _release_checkout(receipt, top)
        hint = "Take out the `!` line that matches it, and run `lore install`."
        raise LoreError(f"A .gitignore would make {top / LOCAL_SETTINGS} show in git.", hint)


def _is_ignored(top: Path) -> bool:
    literal_off = {"GIT_LITERAL_PATHSPECS": "0"}  # check-ignore refuses that setting
    return bool(git_line(top, "check-ignore", "--", LOCAL_SETTINGS, env=literal_off))


def _release_checkout(receipt: Receipt, top: Path) -> None:
    """Take our entries out. The file stays ignored if the client has put settings of its own in."""
    file = _local_settings(receipt, top)
    file.release()
    exclude = _checkouts(receipt)[str(top)]
    if exclude and not file.path.exists():
        found = read_optional(Path(exclude)) or b""
        if found == _EXCLUSION:
            os.unlink(exclude)
        elif _EXCLUSION in found:
            before, _, after = found.partition(_EXCLUSION)
            gap = b"\n" if before and after and not before.endswith(b"\n") else b""
            write_atomic(Path(exclude), before + gap + after)
    del _checkouts(receipt)[str(top)]
    receipt.save()


def _checkouts(receipt: Receipt) -> dict[str, str]:
    """Return each checkout that was written to, with the exclude file that we added to, or ""."""
    return receipt.part("checkouts")


def _local_settings(receipt: Receipt, top: Path) -> SettingsFile:
    return SettingsFile(receipt, top / LOCAL_SETTINGS, PROJECT_DENY_STEP.name)


PROJECT_DENY_STEP = Step(
    "claude-project-deny",
    _write_project_denials,
    _remove_project_denials,
    _diagnose_project_denials,
    agent="claude",
    follows_wiki=True,
)
