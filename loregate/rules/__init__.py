"""Corrections as rules, and their projection into the agents' files."""
