"""Finding and reading pages: the index, ranking and recall."""
