"""A file's committed versions, to fall back on when the present one is not valid."""

from collections.abc import Iterator
from pathlib import Path

from vault.git import git, git_line, run_git

MAX_VERSIONS = 100


def committed_versions(root: Path, path: str) -> Iterator[bytes | None]:
    """The file's contents in HEAD's history, newest first. None where a commit removed it."""
    if not git_line(root, "rev-parse", "-q", "--verify", "HEAD"):
        return
    options = ("--topo-order", f"--max-count={MAX_VERSIONS}", "HEAD", "--", path)
    for commit in git(root, "rev-list", *options).decode().split():
        result = run_git(root, "cat-file", "blob", f"{commit}:{path}")
        yield None if result.returncode else result.stdout
