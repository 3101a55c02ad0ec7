"""Git has merged or pulled, which may have changed the wiki's code or its rules."""

from hooks import projection
from loregate.gate import git_hooks
from vault.wiki import Wiki


def run(wiki: Wiki) -> None:
    git_hooks.renew(wiki)
    projection.run(wiki)
