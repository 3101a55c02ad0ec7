"""Markdown, snippets and diffs as safe HTML. Start at `render`."""
