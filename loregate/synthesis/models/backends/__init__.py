"""The ways to reach a model. To add one, write a module with a `BACKEND` and list it here."""

from loregate.synthesis.models.backends import claude, openai

# `auto` takes the first that lacks nothing.
BACKENDS = {"openai": openai.BACKEND, "claude": claude.BACKEND}
