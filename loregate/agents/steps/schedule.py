"""Install schedules nothing, but uninstall must leave no job running."""

from collections.abc import Iterator

from loregate.agents import schedule
from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step, ok_or_reinstall
from vault.wiki import Wiki, is_wiki


def _moved_from(receipt: Receipt) -> list[Wiki]:
    """Jobs name the wiki's folder, so those from before a move run nothing."""
    return [old for old in schedule.scheduled(receipt.wiki_id) if not is_wiki(old.root)]


def _remove(wikis: list[Wiki]) -> list[str]:
    removed = [wiki.root for wiki in wikis if schedule.remove(wiki)]
    again = "`lore schedule install` adds them again."
    return [f"The scheduled jobs of {root} were removed. {again}" for root in removed]


def apply(receipt: Receipt) -> list[str]:
    return _remove(_moved_from(receipt))


def reverse(receipt: Receipt) -> list[str]:
    here = [one for one in schedule.scheduled(receipt.wiki_id) if one.root == receipt.wiki.root]
    return _remove([*here, *_moved_from(receipt)])


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    for old in _moved_from(receipt):
        yield ok_or_reinstall(
            receipt.wiki, False, "", f"Jobs are scheduled for {old.root}, which is gone."
        )


STEP = Step("schedule", apply, reverse, diagnose)
