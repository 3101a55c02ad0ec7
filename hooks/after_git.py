"""Git has committed, merged or pulled, which may have changed the wiki's code or its rules."""

from hooks import projection
from loregate.cli.output import warn
from loregate.gate import git_hooks
from loregate.rules.postponed import postpone_projection
from vault.wiki import Wiki


def run(wiki: Wiki) -> None:
    git_hooks.renew(wiki)
    if wiki.settings["hooks"]["enabled"] and not postpone_projection(wiki):
        for line in projection.project(wiki):
            warn(line)
