"""Record in a built package the commit that it is built from, for `lore --version`."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RecordCommit(BuildHookInterface):
    """Put a file named COMMIT beside the package's copier.yml."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        place = "loregate/source/COMMIT" if self.target_name == "wheel" else "COMMIT"
        record = Path(self.root, "COMMIT")  # there already, if this is an unpacked sdist
        if commit := self._commit():
            record = Path(self.folder.name, "COMMIT")
            record.write_text(f"{commit}\n")
        if record.exists():
            build_data["force_include"][str(record)] = place

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()

    def _commit(self) -> str:
        """Return the name of the checkout's commit, with -dirty if its files have been edited."""
        if not Path(self.root, ".git").exists():
            return ""
        describe = ["git", "describe", "--tags", "--always", "--long", "--dirty"]
        said = subprocess.run(describe, cwd=self.root, capture_output=True, text=True)
        return said.stdout.strip()
