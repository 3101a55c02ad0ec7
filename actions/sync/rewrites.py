"""Notice that the remote has dropped commits, so that sync does not push them back."""

from shlex import join

from actions.sync.remote import Upstream, address_id, earlier_tips
from vault.errors import LoreError
from vault.git import git, git_line
from vault.snapshots import commit_id
from vault.wiki import Wiki


def refuse_if_rewritten(wiki: Wiki, source: Upstream, theirs: str | None) -> None:
    """Raise for as long as the branch holds a commit that the remote once had and now lacks."""
    if not (head := commit_id(wiki)) or head == theirs:
        return
    address, tips = earlier_tips(wiki, source)
    command = join(["git", "-C", str(wiki.root)])
    if theirs is None:
        if address == address_id(wiki, source):  # at another address, it is a new remote
            push = join(["push", source.remote, f"HEAD:refs/heads/{source.branch}"])
            hint = (
                "If it was emptied to purge something, clone the wiki anew once it is back.\n"
                f"To send this machine's whole history again: `{command} {push}`."
            )
            raise LoreError(f"{source.name} is gone, so nothing was pulled or pushed.", hint)
        return
    if not (only_here := _commits(wiki, [head], theirs)):
        return
    dropped = set(_commits(wiki, [*tips, *_logged_tips(wiki, source)], theirs))
    if newest := next((commit for commit in only_here if commit in dropped), None):
        rebase = join(["rebase", "--autostash", "--onto", source.name, newest[:12]])
        message = f"{source.name} was rewritten by a force-push, so nothing was pulled or pushed."
        hint = (
            "This machine still has commits that were taken out there. To drop them here too,\n"
            f"keeping the work that was never pushed, run `{command} {rebase}`,\n"
            "then `lore sync`. If the rewrite was a mistake, merge and push with git yourself."
        )
        raise LoreError(message, hint)


def _commits(wiki: Wiki, tips: list[str], theirs: str) -> list[str]:
    """What the tips have and `theirs` lacks, newest first. Git may have pruned a tip."""
    revisions = "".join(f"{revision}\n" for revision in [*tips, f"^{theirs}"])
    options = ("--topo-order", "--ignore-missing", "--stdin")
    return git(wiki.root, "rev-list", *options, stdin=revisions.encode()).decode().split()


def _logged_tips(wiki: Wiki, source: Upstream) -> list[str]:
    """Where the remote stood at each fetch and push, the user's own included."""
    tracking = f"refs/remotes/{source.name}"
    tips = (git_line(wiki.root, "rev-list", "--walk-reflogs", tracking, "--") or "").split()
    # A clone writes no entry, so its tip is only the old value of the first one.
    cloned = commit_id(wiki, f"{tracking}@{{{len(tips)}}}")
    return [*tips, cloned] if cloned else tips
