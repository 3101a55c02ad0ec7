"""Holds no code. It keeps the first release's `actions.*` paths importing: see vault/moved.py."""

import vault  # noqa: F401 (it forwards the old paths)
