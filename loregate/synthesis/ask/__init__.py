"""Answer a question from the wiki."""
