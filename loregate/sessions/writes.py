"""A file that the model wrote in the wiki goes through the gate at once, not at the commit."""

from contextlib import suppress

from loregate.gate.change import editing
from loregate.gate.check import Finding, errors
from loregate.gate.engine import gate
from loregate.gate.git_state import is_mid_operation
from loregate.gate.own_writes import note_own_writes
from loregate.sessions.events import Section
from loregate.sessions.session import Session
from loregate.sessions.watch import page_version
from vault.git import run_git
from vault.layout import is_hidden
from vault.locks import Busy
from vault.snapshot import committed, working_tree
from vault.visibility import Visibility
from vault.wiki import Wiki

_LOCK_WAIT_SECONDS = 1
_MOST_FINDINGS = 10
_FINDINGS_LIMIT = 4_000


def note_write(wiki: Wiki, session: Session, path: str) -> None:
    """Remember that the session wrote a file of the wiki."""
    if is_hidden(path):
        return
    note_own_writes(wiki, [path])
    session.versions[path] = page_version(wiki, path)
    session.table_due |= path.startswith("projects/")
    if path not in session.written:
        session.written.append(path)
    if path == f"projects/{session.project}/session-state.md":
        session.mark_saved()  # by hand, which is as good


def check_write(wiki: Wiki, path: str) -> list[Section]:
    """Return what is wrong with a file that the model wrote. A valid file is staged."""
    settings = wiki.settings["hooks"]
    if not settings["check_writes"] or not Visibility(wiki).allows(path):
        return []
    findings = _findings_of(wiki, [path])
    if not errors(findings) and settings["stage_writes"]:
        _stage(wiki, path)
    return _describe(path, findings) if findings else []


def files_left_with_errors(wiki: Wiki, session: Session) -> list[str]:
    """Return the files that this session brought errors into. Old errors are not its debt."""
    if not session.written:
        return []
    return sorted({finding.path for finding in errors(_findings_of(wiki, session.written))})


def rebuild_hot_table(wiki: Wiki, session: Session) -> None:
    """Regenerate hot.md's table of projects. Sync does too, but later, and it may be off."""
    with suppress(Busy), editing(wiki, _LOCK_WAIT_SECONDS) as change:
        change.apply()
        session.table_due = False


def _describe(path: str, findings: list[Finding]) -> list[Section]:
    """Return a verdict for the model, and the first findings, errors before warnings."""
    if errors(findings):
        verdict = f"Your write to {path} has errors, so it cannot be committed. Fix them now."
    else:
        verdict = f"Your write to {path} is valid, with these warnings."
    worst_first = sorted(findings, key=lambda finding: finding.severity != "error")
    lines = [str(finding) for finding in worst_first[:_MOST_FINDINGS]]
    if len(findings) > _MOST_FINDINGS:
        lines.append("`lore lint` lists the rest.")
    return [Section(verdict), Section("\n".join(lines), "findings", _FINDINGS_LIMIT)]


def _findings_of(wiki: Wiki, paths: list[str]) -> list[Finding]:
    """Return what the changes to these files since the last commit bring in."""
    now = working_tree(wiki)
    visibility = Visibility(wiki)
    paths = [path for path in paths if path in now.files and visibility.allows(path)]
    before = now.changed(dict.fromkeys(paths) | dict(committed(wiki).read_many(paths)))
    return [finding for finding in gate(before, now) if finding.severity != "info"]


def _stage(wiki: Wiki, path: str) -> None:
    """Stage a file, without waiting or failing: sync commits unstaged files too."""
    with suppress(Busy), wiki.lock(_LOCK_WAIT_SECONDS):
        # In a merge, staging a file would declare its conflict resolved.
        if not is_mid_operation(wiki):
            run_git(wiki.root, "add", "--", path)
