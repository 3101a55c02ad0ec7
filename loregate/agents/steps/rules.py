"""Project the committed rules into the agents' files."""

from collections.abc import Iterator
from pathlib import Path

from loregate.agents.receipt import Receipt
from loregate.agents.steps import Diagnosis, Step, how_to_run, ok_or_reinstall
from loregate.rules.projection import ProjectionReport, project_rules, remove_rules
from loregate.rules.targets import Destinations

_LOCK_WAIT_SECONDS = 3


def _project(receipt: Receipt, *, write: bool) -> ProjectionReport:
    destinations = Destinations(claude_home=receipt.claude_home, folder=receipt.session_folder)
    return project_rules(
        receipt.wiki,
        write=write,
        source="head",
        destinations=destinations,
        timeout=_LOCK_WAIT_SECONDS,
    )


def apply(receipt: Receipt) -> list[str]:
    report = _project(receipt, write=True)
    receipt.changed += [Path(target.path) for target in report.targets if target.written]
    notices = report.notices()
    return [*notices, "`lore feedback-sync --check` says what to do."] if notices else []


def reverse(receipt: Receipt) -> list[str]:
    changed, left = remove_rules(receipt.wiki_id, claude_home=receipt.claude_home)
    receipt.changed += changed
    return left


def diagnose(receipt: Receipt) -> Iterator[Diagnosis]:
    report = _project(receipt, write=False)
    live = {rule for target in report.targets for rule in target.live}
    well, ill = f"Rules that are live: {len(live)}.", "The agent's rules differ from the wiki's."
    yield ok_or_reinstall(receipt.wiki, not report.drifted, well, ill)
    for notice in report.notices():
        yield Diagnosis("error", notice, how_to_run(receipt.wiki, "feedback-sync --check"))


STEP = Step("rules", apply, reverse, diagnose, follows_wiki=True)
