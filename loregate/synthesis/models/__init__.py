"""Asking a model, through any backend."""
