"""What a projection found and did."""

from collections.abc import Sequence
from typing import NamedTuple

from vault.rules.conflicts import Conflict
from vault.rules.plan import Drift
from vault.rules.rule import Skipped


class TargetReport(NamedTuple):
    path: str
    agent: str
    layer: str  # claude-learned or project-memory
    projects: Sequence[str] = ()
    live: Sequence[str] = ()  # the rules that the file holds once the drift is written
    drift: Sequence[Drift] = ()
    conflicts: Sequence[Conflict] = ()
    skipped: Sequence[Skipped] = ()
    notes: Sequence[str] = ()
    error: str = ""
    written: bool = False


class Report(NamedTuple):
    targets: list[TargetReport]
    skipped: list[Skipped]  # for reasons that hold in every target

    @property
    def conflicts(self) -> list[Conflict]:
        return [conflict for target in self.targets for conflict in target.conflicts]

    @property
    def drifted(self) -> bool:
        """Some file still differs from the wiki."""
        return any(target.drift and not target.written for target in self.targets)

    def skipped_as(self, *kinds: str) -> list[Skipped]:
        everywhere = [*self.skipped, *(item for target in self.targets for item in target.skipped)]
        return list(dict.fromkeys(item for item in everywhere if item.kind in kinds))

    def notices(self) -> list[str]:
        """One line for each thing that needs a person; none when all is well."""
        lines = [f"{target.path}: {target.error}" for target in self.targets if target.error]
        lines += [f"{item.path}:{item.line}: {item.message}" for item in self.conflicts]
        invalid = self.skipped_as("invalid")
        lines += [f"The rule `{item.rule}` is invalid. {item.reason}" for item in invalid]
        faults = self.skipped_as("private", "over-cap", "over-limit")
        return lines + [
            f"The rule `{item.rule}` is not projected. {item.reason}" for item in faults
        ]
