"""The states of git in which a write would be dropped: a detached HEAD, a rebase and the like."""

from shlex import join

from vault.git import git_line
from vault.locks import Busy
from vault.snapshot import commit_id
from vault.wiki import Wiki

# What git keeps in its folder during each command. The first match counts, because a rebase
# may stop in a merge or a cherry-pick of its own.
_SIGNS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer/todo": "cherry-pick",  # between two commits of a series; this ends a revert too
    "BISECT_LOG": "bisect",
}
_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")  # with reftable, these two are not files


class Unsettled(Busy):
    """Git is on no branch, or in the middle of a command. Writing has to wait."""


def current_branch(wiki: Wiki) -> str | None:
    """Return the branch that is checked out. None on a detached HEAD."""
    name = git_line(wiki.root, "symbolic-ref", "-q", "HEAD")
    return name.removeprefix("refs/heads/") if name else None


def operation(wiki: Wiki) -> str | None:
    """Return the git command that the user is in the middle of, such as "rebase"."""
    if wiki.git_dir is None:
        return None
    has_reftable = (wiki.git_dir / "reftable").is_dir()
    for sign, command in _SIGNS.items():
        if (wiki.git_dir / sign).exists():
            return command
        if has_reftable and sign in _REFS and commit_id(wiki, sign):
            return command
    return None


def is_mid_operation(wiki: Wiki) -> bool:
    """Whether the user is in the middle of a merge, a rebase or the like."""
    return operation(wiki) is not None


def unsettled(wiki: Wiki) -> Unsettled | None:
    """Return why a write would not be safe now, with the remedy. None if it would be."""
    git = join(["git", "-C", str(wiki.root)])
    if command := operation(wiki):
        if command == "bisect":
            remedy = f"End it with `{git} bisect reset`"
        else:
            remedy = f"Finish it with `{git} {command} --continue` (or `--abort`)"
        message = f"A `git {command}` is under way in the wiki, and could drop what is written."
        return Unsettled(message, f"{remedy}, then try again.")
    # Where git cannot read the repository there is no commit either, and git says why itself.
    if wiki.git_dir and current_branch(wiki) is None and commit_id(wiki):
        message = "No branch is checked out in the wiki (a detached HEAD): a write could be lost."
        return Unsettled(message, f"Run `{git} {_way_back(wiki)}`, then try again.")
    return None


def require_settled(wiki: Wiki) -> None:
    """Raise `Unsettled` unless a write is safe now."""
    if error := unsettled(wiki):
        raise error


def _way_back(wiki: Wiki) -> str:
    """Return the git command that leads to a branch. `switch -` can fail here."""
    newest = ("--sort=-committerdate", "--count=1", "--format=%(refname:lstrip=2)", "refs/heads")
    previous = git_line(wiki.root, "rev-parse", "--symbolic-full-name", "@{-1}") or ""
    if previous.startswith("refs/heads/"):
        return join(["switch", previous.removeprefix("refs/heads/")])
    branch = git_line(wiki.root, "for-each-ref", *newest)
    return join(["switch", branch]) if branch else "switch -c main"
