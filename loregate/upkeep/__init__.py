"""Keeping pages in order: new, move, merge, remove, repair and review."""
