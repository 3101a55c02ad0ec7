"""Have the client refuse what the global rules deny, and any edit of a source."""

import re
from collections.abc import Iterator

from loregate.agents.json_document import SettingsEntry
from loregate.agents.receipt import Receipt
from loregate.agents.settings_file import SettingsFile
from loregate.agents.steps import Diagnosis, Step, ok_or_reinstall
from loregate.rules.projection import deny_patterns


def _wanted(receipt: Receipt) -> list[SettingsEntry]:
    if not receipt.wiki.settings["hooks"]["deny"]:
        return []
    # The pattern is gitignore's, in which `?` stands for any one character, itself included.
    root = re.sub(r"[][*\\()]", "?", str(receipt.wiki.root))
    patterns = dict.fromkeys([f"Edit(/{root}/sources/**)", *deny_patterns(receipt.wiki)])
    return [SettingsEntry(["permissions", "deny"], pattern) for pattern in patterns]


def _settings(receipt: Receipt) -> SettingsFile:
    return SettingsFile(receipt, receipt.claude_settings, STEP.name)


def apply(receipt: Receipt) -> list[str]:
    return _settings(receipt).claim(_wanted(receipt))


def reverse(receipt: Receipt) -> list[str]:
    return _settings(receipt).release()


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    wanted = _wanted(receipt)
    well = f"Patterns in `permissions.deny`: {len(wanted)}."
    ill = "`permissions.deny` differs from the wiki's rules."
    yield ok_or_reinstall(receipt.wiki, not _settings(receipt).differs(wanted), well, ill)


STEP = Step("claude-deny", apply, reverse, diagnose, agent="claude", follows_wiki=True)
