"""The remote: which one it is, and the two calls that use the network."""

import os
import re
from pathlib import Path
from shlex import join
from typing import NamedTuple

from loregate.gate.git_state import current_branch
from vault.errors import LoreError
from vault.files import read_json, write_json
from vault.git import GitError, git, git_line, known_trouble, run_git
from vault.secrets import mask
from vault.snapshot import commit_id
from vault.text import digest
from vault.wiki import Wiki

_NO_PROMPT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_OVERTAKEN = (b"[rejected]", b"cannot lock ref", b"failed to update ref", b"incorrect old value")


class Offline(LoreError):
    """The remote did not answer, or did not let us in."""


class Upstream(NamedTuple):
    """The remote branch that a local branch syncs with."""

    remote: str
    branch: str  # its name there
    local_branch: str
    is_tracked: bool

    @property
    def name(self) -> str:
        """The branch as git names it, such as origin/main."""
        return f"{self.remote}/{self.branch}"


def upstream(wiki: Wiki) -> Upstream | None:
    """Return what the branch tracks; or else its namesake at `origin`, or at the only remote."""
    branch = current_branch(wiki)
    remotes = (git_line(wiki.root, "remote") or "").split()
    if not branch or not remotes:
        return None
    remote = git_line(wiki.root, "config", f"branch.{branch}.remote")
    there = git_line(wiki.root, "config", f"branch.{branch}.merge")
    if remote in remotes and remote and there:
        return Upstream(remote, there.removeprefix("refs/heads/"), branch, True)
    if "origin" in remotes or len(remotes) == 1:
        return Upstream("origin" if "origin" in remotes else remotes[0], branch, branch, False)
    return None


def fetch(wiki: Wiki, source: Upstream, seconds: float | None) -> str | None:
    """Fetch the branch, and return its newest commit; None if the remote lacks it.

    With no `seconds`, git may ask for a password.
    """
    tracking = f"refs/remotes/{source.name}"
    before = commit_id(wiki, tracking)
    options = ("-q", "--no-tags", "--no-recurse-submodules", "--", source.remote)
    said = _call(
        wiki, source, seconds, "fetch", *options, f"+refs/heads/{source.branch}:{tracking}"
    )
    if said is None:
        tip = commit_id(wiki, tracking)
        _remember_tips(wiki, source, before, tip)
        return tip
    if b"couldn't find remote ref" in said.lower():
        return None
    raise known_trouble(wiki.root, os.fsdecode(said)) or _offline(source, _shown(said))


def push(wiki: Wiki, target: Upstream, commit: str, seconds: float | None) -> bool:
    """Send exactly this commit. False if another machine pushed first."""
    options = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no", "--", target.remote)
    said = _call(wiki, target, seconds, "push", *options, f"{commit}:refs/heads/{target.branch}")
    if said is None:
        _remember_tips(wiki, target, commit)
        return True
    if any(sign in said for sign in _OVERTAKEN):
        return False
    if b"failed to push" in said:
        raise GitError(f"The push to {target.name} was refused.", _shown(said))
    raise _offline(target, _shown(said))


def track(wiki: Wiki, target: Upstream) -> None:
    """Make the branch track `target`, so that a plain `git pull` works too."""
    if not target.is_tracked:
        section = f"branch.{target.local_branch}"
        git(wiki.root, "config", f"{section}.remote", target.remote, timeout=60)
        git(wiki.root, "config", f"{section}.merge", f"refs/heads/{target.branch}", timeout=60)


def address_id(wiki: Wiki, source: Upstream) -> str:
    """Return a hash of the remote's address, which may hold a password."""
    return digest(git_line(wiki.root, "remote", "get-url", "--", source.remote) or "", 16)


def earlier_tips(wiki: Wiki, source: Upstream) -> tuple[str, list[str]]:
    """Return the `address_id` at which we last saw the branch, and the tips that we saw."""
    words = str(read_json(_tips_file(wiki, source), "")).split()
    address, *tips = [word for word in words if re.fullmatch("[0-9a-f]+", word)] or [""]
    return address, tips


def _remember_tips(wiki: Wiki, source: Upstream, *seen: str | None) -> None:
    """Record the commits at which the remote was seen, so that a force-push shows.

    Git's own log of them expires, and can be off. Only a rewrite makes the list longer.
    """
    stored = earlier_tips(wiki, source)
    tips = stored[1]
    for new in filter(None, seen):
        if new not in tips:
            is_ancestor = ("merge-base", "--is-ancestor")
            tips = [tip for tip in tips if git_line(wiki.root, *is_ancestor, tip, new) is None]
            tips.append(new)
    address = address_id(wiki, source)
    if (address, tips) != stored:
        write_json(_tips_file(wiki, source), " ".join([address, *tips]))


def _tips_file(wiki: Wiki, source: Upstream) -> Path:
    return wiki.state / f"remote-{digest(source.name, 16)}.json"


def _call(wiki: Wiki, remote: Upstream, seconds: float | None, *args: str) -> bytes | None:
    """Run a git command that uses the network. Return None on success, or else what git said."""
    try:
        result = run_git(wiki.root, *args, env=_NO_PROMPT if seconds else None, timeout=seconds)
    except GitError as error:
        raise _offline(remote, error.message) from None
    return result.stdout + result.stderr if result.returncode else None


def _offline(remote: Upstream, cause: str) -> Offline:
    hint = f"{cause}\nYour commits are safe here, and go with the next sync that gets through."
    return Offline(f"{remote.name} could not be reached.", hint)


def _shown(said: bytes) -> str:
    """Return git's output as it may be shown: short, and with secrets masked."""
    return "\n".join(filter(None, mask(os.fsdecode(said)).splitlines()))[:1000]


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
    """Return what the tips have and `theirs` lacks, newest first. Git may have pruned a tip."""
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
