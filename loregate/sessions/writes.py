"""A file that the model wrote in the wiki goes through the gate at once, not at the commit."""

from contextlib import suppress

from loregate.gate.check import Finding, errors
from loregate.gate.engine import gate
from loregate.gate.git_state import is_mid_operation
from loregate.sessions.context import version
from loregate.sessions.session import Session
from vault.git import run_git
from vault.layout import is_hidden
from vault.locks import Busy
from vault.snapshot import committed, working_tree
from vault.visibility import Visibility
from vault.wiki import Wiki

_LOCK_WAIT_SECONDS = 1


def note_write(wiki: Wiki, session: Session, path: str) -> None:
    if is_hidden(path):
        return
    session.versions[path] = version(wiki, path)
    session.table_due |= path.startswith("projects/")
    if path not in session.written:
        session.written.append(path)
    if path == f"projects/{session.project}/session-state.md":
        session.mark_saved()  # by hand, which is as good


def check_write(wiki: Wiki, path: str) -> list[Finding]:
    """What is wrong with a write. A valid file is staged."""
    if not Visibility(wiki).allows(path):
        return []
    findings = findings_of(wiki, [path])
    if not errors(findings) and wiki.settings["hooks"]["stage_writes"]:
        _stage(wiki, path)
    return findings


def findings_of(wiki: Wiki, paths: list[str]) -> list[Finding]:
    """What the changes to these files since the last commit bring in."""
    now, visibility = working_tree(wiki), Visibility(wiki)
    paths = [path for path in paths if path in now.files and visibility.allows(path)]
    before = now.changed(dict.fromkeys(paths) | dict(committed(wiki).read_many(paths)))
    return [finding for finding in gate(before, now) if finding.severity != "info"]


def _stage(wiki: Wiki, path: str) -> None:
    """Only a convenience, since sync commits unstaged files too; so it never waits or fails."""
    with suppress(Busy), wiki.lock(_LOCK_WAIT_SECONDS):
        # In a merge, staging a file would declare its conflict resolved.
        if not is_mid_operation(wiki):
            run_git(wiki.root, "add", "--", path)
