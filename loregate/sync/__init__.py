"""Commit what is valid, pull, merge and push."""
