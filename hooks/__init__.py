"""One short script for each agent event, one for git's, one for projection, and `hosts/`.

A script is its event's table of contents: the work lies in `loregate/sessions/` and its kin, and
each piece reads its own switch under `[hooks]` in lore.toml. Scripts are found by their names:

- an event in `loregate.sessions.events.SECONDS` has `handle(wiki, session, event) -> Reply`;
- `after_git` and `daily` have `run(wiki)`.

`prompt` and `stop` run on every turn, so what they import at the top must load no heavy library.
"""

import vault  # noqa: F401 (it forwards the old paths of this package)
