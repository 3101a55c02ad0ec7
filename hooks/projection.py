"""Projection: bring the agents' files into line with what the wiki has committed.

It runs after a commit, after a merge, and when a session starts. `refresh` applies each install
step that follows the wiki. How a rule gets into a file is in `loregate/rules/`.
"""

from pathlib import Path

from loregate.agents.install import refresh
from vault.wiki import Wiki


def project(wiki: Wiki, session_folder: str = "") -> list[str]:
    """Project rules, deny patterns and skills, and return the lines to show the user.

    Global rules also reach the memory of `session_folder`, though it belongs to no project.
    """
    return refresh(wiki, Path(session_folder) if session_folder else None)
