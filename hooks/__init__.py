"""One short script for each agent event and git stage, and one description of each agent.

Each event in `loregate.sessions.events.SECONDS` has a script here with
`handle(wiki, session, event) -> Reply`. `loregate.agents.run_hook` finds it by its name.
"""

import vault  # noqa: F401 (it forwards the old paths of this package)
