"""What a sync would do. It fetches, and changes no file, branch or record."""

from actions.history.trees import differences
from actions.sync import remote, state
from actions.sync.incoming import unaccepted, waits
from actions.sync.local import preview_commit
from actions.sync.report import Notice, Report
from actions.sync.rewrites import refuse_if_rewritten
from vault.errors import LoreError
from vault.git import git_line
from vault.snapshots import commit_id
from vault.wiki import Wiki


def preview(wiki: Wiki, *, attended: bool = False) -> Report:
    """It merges nothing, so it foretells no conflict."""
    wiki.require_git()
    settings = state.sync_settings(wiki)
    paths, notices = preview_commit(wiki)
    notices = state.with_fallbacks(wiki, notices)
    if not (source := remote.upstream(wiki)):
        return Report(committed=paths, notices=notices)
    report = Report(committed=paths, remote=source.name, notices=notices)
    try:
        theirs = remote.fetch(wiki, source, None if attended else settings["network_seconds"])
        refuse_if_rewritten(wiki, source, theirs)
    except LoreError as error:
        kind = "offline" if isinstance(error, remote.Offline) else "failure"
        return report._replace(notices=[*notices, Notice(kind, error.message, error.hint)])
    if theirs and (guarded := unaccepted(wiki, source, theirs, "")):
        return report._replace(waiting=theirs, notices=[*notices, waits(source, guarded)])
    head = commit_id(wiki)
    base = git_line(wiki.root, "merge-base", head, theirs) if head and theirs else None
    return report._replace(
        pulled=sorted(differences(wiki, base, theirs)) if theirs else [],
        pushed=settings["push"] and bool(paths or head != base),
    )
