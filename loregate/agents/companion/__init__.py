"""Keep Claude Code's extensions, instructions and settings the same on every machine.

- From the wiki to this machine: `mirror`, `instructions` and `preferences`. Only what is committed
  is used, and nothing that the user made or edited is overwritten (`vault.reconcile`).
- From this machine to the wiki: `proposals` finds what differs, and `capture` commits it.
"""
