"""The steps that put the committed rules to work: their text, and Claude Code's deny patterns."""

import re
from collections.abc import Iterator
from pathlib import Path

from loregate.agents.receipt import Receipt
from loregate.agents.settings_document import SettingsEntry
from loregate.agents.settings_file import SettingsFile
from loregate.agents.steps import Diagnosis, Step, how_to_run, ok_or_reinstall
from loregate.rules.projection import ProjectionReport, deny_patterns, project_rules, remove_rules
from loregate.rules.targets import Destinations

_LOCK_WAIT_SECONDS = 3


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
    live = {rule for target in report.targets for rule in target.live}
    yield ok_or_reinstall(
        receipt.wiki,
        not report.drifted,
        ok=f"Rules that are live: {len(live)}.",
        error="The agent's rules differ from the wiki's.",
    )
    for notice in report.notices():
        yield Diagnosis("error", notice, how_to_run(receipt.wiki, "feedback-sync --check"))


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
        ok=f"Patterns in `permissions.deny`: {len(wanted)}.",
        error="`permissions.deny` differs from the wiki's rules.",
    )


def _wanted_denials(receipt: Receipt) -> list[SettingsEntry]:
    if not receipt.wiki.settings["hooks"]["deny"]:
        return []
    # The pattern is gitignore's, in which `?` stands for any one character, itself included.
    root = re.sub(r"[][*\\()]", "?", str(receipt.wiki.root))
    patterns = dict.fromkeys([f"Edit(/{root}/sources/**)", *deny_patterns(receipt.wiki)])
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
