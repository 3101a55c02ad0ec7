"""The check engine, and the one way to change a wiki through it."""
