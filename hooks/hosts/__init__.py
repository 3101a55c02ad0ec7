"""One module for each agent, named as in `--agent`. Its `HOST` says all that is known of it."""

HOSTS = ("claude", "codex", "gemini", "copilot", "opencode", "cursor", "windsurf")
