"""One module for each command, loaded only when it runs. `feedback-sync` is feedback_sync.py.

A module has a docstring, whose first line is its summary, and:

- `GROUP`: its heading in `lore --help`, a key of `loregate.cli.overview.GROUPS`; None hides it.
- `configure(parser)` and `run(args) -> int`; or `main(argv) -> int`, to do without argparse.
- `USAGE_EXIT`, only if misuse must exit with something other than 2.
"""
